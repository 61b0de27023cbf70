// The parameters that narrow every view of a trace.
import { address, hrefTo, without } from "./address.js";
import { recall, remember } from "./storage.js";

export const PROCESS_KEYS = ["pid", "processStartUs", "processName", "commandLineContains"];
export const THREAD_KEYS = ["tid", "threadStartUs", "threadGeneration"];
export const WINDOW_KEYS = ["startUs", "endUs", "startTime", "endTime"];
export const SCOPE_KEYS = [...PROCESS_KEYS, ...THREAD_KEYS, ...WINDOW_KEYS];

const REMEMBERED_TRACES = 200;

/** @typedef {{startUs: number, endUs: number}} Span */

/** @param {{pid: number, startUs: number}} [process] one lifetime, or none for all */
export const toProcess = (process) => ({
  ...without([...PROCESS_KEYS, ...THREAD_KEYS]),
  pid: process?.pid,
  processStartUs: process?.startUs,
});

/** @param {Partial<Span>} [span] none for the whole trace */
export const toWindow = (span) => ({ ...without(WINDOW_KEYS), startUs: span?.startUs, endUs: span?.endUs });

/** @returns {[path: string, scope: Record<string, string>][]} newest first */
const lastScopes = () =>
  [recall("scopes") ?? []]
    .flat()
    .filter(Array.isArray)
    .map(([path, scope]) => [path, scope]);

/** @param {string} path */
export function rememberScope(path) {
  const scope = Object.fromEntries([...address.value.params].filter(([name]) => SCOPE_KEYS.includes(name)));
  const others = lastScopes().filter(([other]) => other !== path);
  remember("scopes", [[path, scope], ...others].slice(0, REMEMBERED_TRACES));
}

/** @param {string} path */
export const lastScope = (path) => lastScopes().find(([other]) => other === path)?.[1] ?? {};

/** @param {string} path */
export const reopenHref = (path) => hrefTo("trace", { path, ...lastScope(path) });
