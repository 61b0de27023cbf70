// Who is signed in.
import { signal } from "@preact/signals";

import { loadSchemas } from "./schemas.js";
import { credentials, getJson, ServerError } from "./server.js";
import { recall, remember } from "./storage.js";

/** @typedef {{name: string, role: string, needsToken: boolean, baseUrl: string}} User */
/** @typedef {{state: "starting" | "unreachable" | "signed-out" | "ready", user?: User, error?: Error}} Session */

export const session = signal(/** @type {Session} */ ({ state: "starting" }));

export const canWrite = () => session.value.user?.role !== "reader";

/** @param {Error} [error] why, if it was not the user's wish */
export function signOut(error) {
  credentials.token = "";
  remember("token", null);
  remember("token", null, "sessionStorage");
  session.value = { state: "signed-out", error };
}
credentials.onRefused = signOut;

async function enter() {
  const [user] = await Promise.all([getJson("/whoami"), loadSchemas()]);
  session.value = { state: "ready", user };
}

/**
 * @param {string} typed
 * @param {boolean} stays beyond this tab, so that a link from an agent opens at once
 */
export async function signIn(typed, stays) {
  const token = typed.trim().replace(/^Bearer\s+/i, "");
  if (!/^[!-~]+$/.test(token)) {
    throw new ServerError("unauthenticated", "A token has no spaces or special letters. Paste it again.");
  }
  credentials.token = token;
  await enter();
  remember("token", token, stays ? "localStorage" : "sessionStorage");
}

export async function resumeSession() {
  try {
    const { needsToken } = await getJson("/healthz");
    credentials.token = needsToken ? (recall("token", "sessionStorage") ?? recall("token") ?? "") : "";
    if (needsToken && !credentials.token) {
      signOut();
    } else {
      await enter();
    }
  } catch (error) {
    if (session.value.state !== "signed-out") {
      session.value = { state: "unreachable", error: /** @type {Error} */ (error) };
    }
  }
}
