// The official MCP clients of both eras, behind one interface, and bare requests for what they would never send.
import {
  Client as StatelessClient,
  StreamableHTTPClientTransport as StatelessHttp,
} from "@modelcontextprotocol/client";
import { StdioClientTransport as StatelessStdio } from "@modelcontextprotocol/client/stdio";
import { Client as SessionClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as SessionStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as SessionHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { fetchTrusting } from "./http.js";
import { environment, program } from "./program.js";

export const eras = ["session", "stateless"];

/**
 * Over HTTP to a Client's address and with its token, or over stdio to the program with these arguments.
 * @param {string} era
 * @param {import("./server.js").Client | {args: string[], env?: Record<string, string>}} target
 */
export async function connect(era, target, path = "/mcp") {
  const isSession = era === "session";
  const info = { name: "test", version: "1" };
  /** @type {any} */
  const client = isSession
    ? new SessionClient(info)
    : new StatelessClient(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  if ("args" in target) {
    const env = /** @type {Record<string, string>} */ ({ ...environment, ...target.env });
    await client.connect(new (isSession ? SessionStdio : StatelessStdio)({ command: program, args: target.args, env }));
  } else {
    const requestInit = target.token ? { headers: { authorization: `Bearer ${target.token}` } } : {};
    const options = { requestInit, ...(target.ca && { fetch: fetchTrusting(target.ca) }) };
    await client.connect(new (isSession ? SessionHttp : StatelessHttp)(new URL(target.url + path), options));
  }
  /** @type {(name: string, args?: object, options?: object) => Promise<any>} */
  const call = (name, args, options) =>
    client.callTool({ name, arguments: args }, ...(isSession ? [undefined, options] : [options]));
  return { client, call };
}

export const acceptsBoth = { accept: "application/json, text/event-stream" };

/**
 * The options of a POST in the stateless era.
 * @param {string} method
 * @param {any} [params]
 */
export function stateless(method, params = {}) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    ...params._meta,
  };
  const name = params.name ?? params.uri;
  return {
    headers: {
      ...acceptsBoth,
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": method,
      ...(name && { "mcp-name": name }),
    },
    json: { jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } },
  };
}

/**
 * The JSON-RPC response in a reply, whether or not that was a stream.
 * @param {{json: any, events: {data: any}[]}} reply
 */
export const responseOf = (reply) => reply.json ?? reply.events.at(-1)?.data;

/**
 * Gives the headers of the session's later requests.
 * @param {import("./server.js").Client} client
 */
export async function openSession(client, protocolVersion = "2025-11-25") {
  const params = { protocolVersion, capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const json = { jsonrpc: "2.0", id: 0, method: "initialize", params };
  const reply = await client.request("POST", "/mcp", { json, headers: acceptsBoth });
  return { ...acceptsBoth, "mcp-session-id": String(reply.headers["mcp-session-id"]) };
}
