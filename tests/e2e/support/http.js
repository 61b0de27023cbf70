// An HTTP client that, unlike fetch, takes a certificate to trust and sends any header as it is given.
import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";

/**
 * @typedef {object} RequestOptions
 * @property {string | null} [token]
 * @property {string} [ca] PEM text
 * @property {Record<string, string | number>} [headers]
 * @property {string | Uint8Array} [body]
 * @property {unknown} [json] a body to send as JSON
 * @property {AbortSignal} [signal]
 * @property {http.Agent | false} [agent] to share connections between requests
 */

/**
 * Opens a request on a connection of its own, for a test that sends the body or reads the reply piece by piece.
 * The path is sent as it is written, with any ".." in it.
 * @param {string} method
 * @param {string} url
 * @param {RequestOptions} [options]
 */
export function openRequest(method, url, { token, ca, headers, signal, agent = false } = {}) {
  const { origin, protocol, hostname, port } = new URL(url);
  const outgoing = (protocol === "https:" ? https : http).request({
    hostname,
    port,
    method,
    path: url.slice(origin.length) || "/",
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    ca,
    signal,
    agent,
  });
  /** @type {Promise<http.IncomingMessage>} */
  const incoming = new Promise((done, failed) => outgoing.on("response", done).on("error", failed));
  incoming.catch(() => {}); // a test that cuts the request off waits for no reply
  return { outgoing, incoming };
}

/**
 * The server-sent events in a text, each with its data read as JSON.
 * @param {string} text
 * @returns {{event: string, data: any}[]}
 */
export function parseEvents(text) {
  return [...text.matchAll(/^event: (.*)\ndata: (.*)\n\n/gm)].map(([, event, data]) => ({
    event,
    data: JSON.parse(data),
  }));
}

/** @param {http.IncomingMessage | Promise<http.IncomingMessage>} incoming */
export async function readReply(incoming) {
  const message = await incoming;
  const bytes = await buffer(message);
  const text = bytes.toString();
  const type = message.headers["content-type"] ?? "";
  return {
    status: message.statusCode ?? 0,
    headers: message.headers,
    bytes,
    text,
    json: text && type.startsWith("application/json") ? JSON.parse(text) : undefined,
    events: type.startsWith("text/event-stream") ? parseEvents(text) : [],
  };
}

/**
 * One whole request and its whole reply.
 * @param {string} method
 * @param {string} url
 * @param {RequestOptions} [options]
 */
export function request(method, url, options = {}) {
  const isJson = options.json !== undefined;
  const headers = { ...(isJson && { "content-type": "application/json" }), ...options.headers };
  const { outgoing, incoming } = openRequest(method, url, { ...options, headers });
  outgoing.end(isJson ? JSON.stringify(options.json) : options.body);
  return readReply(incoming);
}

/**
 * Node 18's Readable.toWeb throws when a reader cancels.
 * @param {http.IncomingMessage} message
 */
function webStreamOf(message) {
  const chunks = message[Symbol.asyncIterator]();
  return new ReadableStream({
    pull: (stream) => chunks.next().then(({ done, value }) => (done ? stream.close() : stream.enqueue(value))),
    cancel: () => void message.destroy(),
  });
}

/**
 * A fetch that trusts this certificate, for the MCP clients.
 * @param {string} [ca]
 * @returns {(url: string | URL, init?: RequestInit) => Promise<Response>}
 */
export function fetchTrusting(ca) {
  return async (url, { method = "GET", headers, body, signal } = {}) => {
    const options = { ca, headers: Object.fromEntries(new Headers(headers)), signal: signal ?? undefined };
    const { outgoing, incoming } = openRequest(method, String(url), options);
    outgoing.end(body);
    const message = await incoming;
    return new Response(webStreamOf(message), {
      status: message.statusCode,
      headers: /** @type {Record<string, string>} */ (message.headers),
    });
  };
}
