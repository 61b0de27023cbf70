// Requests to the server's public routes.
import { createParser } from "eventsource-parser";

/** @typedef {{tool: string, arguments: Record<string, unknown>}} Call */
/** @typedef {{phase: string, phaseDone: number, phaseTotal: number}} Progress */

export class ServerError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** Where the page was served, which holds a proxy's prefix. It has no last slash. */
export const baseUrl = location.origin + location.pathname.replace(/\/+$/, "");

export const credentials = {
  token: "",
  /** @type {(error: ServerError) => void} */
  onRefused: () => {},
};

/** @returns {Record<string, string>} */
const authorization = () => (credentials.token ? { Authorization: `Bearer ${credentials.token}` } : {});

const unreachable = () => new ServerError("unreachable", "The server did not answer. Check that it is running.");

/**
 * An integer that a double would round stays text.
 * @param {string} text
 */
function parseExactly(text) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keepDigits = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
  return JSON.parse(text, /[:,[]-?\d{16}/.test(text) ? keepDigits : undefined);
}

/**
 * @param {number} status
 * @param {string} body
 */
function refusal(status, body) {
  let error;
  try {
    const { code, message } = JSON.parse(body).error;
    error = new ServerError(code, message);
  } catch {
    error = new ServerError("http", `The server, or a proxy before it, answered with status ${status}.`);
  }
  if (status === 401) {
    credentials.onRefused(error);
  }
  return error;
}

/**
 * @param {string} route
 * @param {RequestInit} [options]
 */
export async function request(route, options = {}) {
  const headers = { ...authorization(), ...options.headers };
  const response = await fetch(baseUrl + route, { ...options, headers }).catch(() => Promise.reject(unreachable()));
  if (!response.ok) {
    throw refusal(response.status, await response.text());
  }
  return response;
}

/**
 * @param {string} route
 * @param {AbortSignal} [signal]
 */
export const getJson = async (route, signal) => parseExactly(await (await request(route, { signal })).text());

/**
 * @param {Call} call
 * @param {{signal?: AbortSignal, onProgress?: (progress: Progress) => void}} [options]
 * @returns {Promise<any>}
 */
export async function callTool(call, { signal, onProgress } = {}) {
  const response = await request(`/api/${encodeURIComponent(call.tool)}`, {
    method: "POST",
    headers: { Accept: "text/event-stream", "Content-Type": "application/json" },
    body: JSON.stringify(call.arguments),
    signal,
  });
  if (!response.body || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
    return parseExactly(await response.text());
  }
  /** @type {any} */
  let result;
  const parser = createParser({
    onEvent: ({ event, data }) =>
      event === "progress" ? onProgress?.(JSON.parse(data)) : (result = parseExactly(data)),
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const next = () => reader.read().catch(() => ({ value: undefined }));
  for (let piece = await next(); piece.value !== undefined; piece = await next()) {
    parser.feed(piece.value);
  }
  if (!result) {
    throw new ServerError("unreachable", "The connection closed before the answer came.");
  }
  if (result.error?.code) {
    throw new ServerError(result.error.code, result.error.message);
  }
  return result;
}

/**
 * Only XMLHttpRequest reports the bytes sent.
 * @param {File} file
 * @param {{isPrivate: boolean, signal: AbortSignal, onProgress: (sent: number) => void}} options
 * @returns {Promise<{traceId: string}>}
 */
export function uploadTrace(file, { isPrivate, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    const upload = new XMLHttpRequest();
    upload.open("PUT", `${baseUrl}/traces/${encodeURIComponent(file.name)}${isPrivate ? "?private" : ""}`);
    Object.entries(authorization()).forEach(([name, value]) => upload.setRequestHeader(name, value));
    upload.upload.onprogress = (event) => onProgress(event.loaded);
    upload.onload = () =>
      upload.status < 300 ? resolve(JSON.parse(upload.response)) : reject(refusal(upload.status, upload.response));
    upload.onerror = () =>
      reject(new ServerError("unreachable", "The upload broke off. The file may be unreadable, or over a size limit."));
    upload.onabort = () => reject(new ServerError("cancelled", "Cancelled."));
    signal.addEventListener("abort", () => upload.abort());
    upload.send(file);
  });
}
