// What the clients of the load test do. Each deed checks all that it is told.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { readReply } from "../../tests/e2e/support/http.js";
import { openSession, responseOf, stateless } from "../../tests/e2e/support/mcp.js";
import { sha256 } from "../../tests/e2e/support/traces.js";

/**
 * @typedef {object} Question
 * @property {string} tool
 * @property {object} args without a path
 * @property {string} answer as a quiet server gave it
 *
 * @typedef {object} Actor
 * @property {import("../../tests/e2e/support/server.js").Client} client
 * @property {(below: number) => number} random
 * @property {() => Buffer} newTrace the small trace, with a hash that no other has
 * @property {{paths: string[], questions: Question[], bytes: Buffer}} small
 * @property {{paths: string[], questions: Question[]}} large
 */

/**
 * An answer without the parts that name its trace.
 * @param {object} answer
 */
export const comparable = (answer) =>
  JSON.stringify(answer, (key, value) => (key === "path" || key === "viewUrl" ? undefined : value));

/**
 * @template T
 * @param {Actor} actor
 * @param {T[]} items
 */
const pick = (actor, items) => items[actor.random(items.length)];

/**
 * Asks over /api, a stream or MCP. Gives the answer or the error.
 * @param {Actor} actor
 * @param {string} name
 * @param {object} json
 * @returns {Promise<any>}
 */
async function ask({ client, random }, name, json) {
  const way = random(3);
  if (way === 0) {
    const call = stateless("tools/call", {
      name,
      arguments: { ...json, waitMs: 600_000 },
      _meta: { progressToken: 1 },
    });
    return responseOf(await client.request("POST", "/mcp", call)).result.structuredContent;
  }
  const headers = { accept: way === 1 ? "text/event-stream" : "*/*" };
  return responseOf(await client.request("POST", `/api/${name}`, { json, headers }));
}

/**
 * @param {Actor} actor
 * @param {Question[]} questions
 * @param {string} path
 * @param {string[]} [mayFailWith] error codes
 */
async function check(actor, questions, path, mayFailWith = []) {
  const { tool, args, answer } = pick(actor, questions);
  const given = await ask(actor, tool, { ...args, path });
  if (!mayFailWith.includes(given.error?.code)) {
    assert.equal(comparable(given), answer, `${tool} on ${path}: ${comparable(given).slice(0, 400)}`);
  }
}

/**
 * @param {Actor} actor
 * @param {string} path
 * @param {{json: object, headers?: Record<string, string>}} options
 */
function post({ client }, path, { json, headers }) {
  const request = client.open("POST", path, { headers: { "content-type": "application/json", ...headers } });
  request.outgoing.end(JSON.stringify(json));
  return request;
}

/** @type {Record<string, {weight: number, run: (actor: Actor) => Promise<unknown>}>} */
export const deeds = {
  query: { weight: 30, run: (actor) => check(actor, actor.small.questions, pick(actor, actor.small.paths)) },

  // An unload cancels the load that others wait for.
  "query a large trace": {
    weight: 10,
    run: (actor) => check(actor, actor.large.questions, pick(actor, actor.large.paths), ["cancelled"]),
  },

  unload: { weight: 3, run: (actor) => actor.client.api("unload_trace", { path: pick(actor, actor.large.paths) }) },

  list: {
    weight: 5,
    async run({ client, small }) {
      const { traces } = (await client.request("GET", "/traces")).json;
      assert.ok(small.paths.every((path) => traces.some((/** @type {{name: string}} */ trace) => trace.name === path)));
    },
  },

  "upload, query, download and delete": {
    weight: 12,
    async run(actor) {
      const bytes = actor.newTrace();
      const { traceId } = await actor.client.upload("own.etl", bytes, actor.random(2) ? "?private" : "");
      await check(actor, actor.small.questions, traceId);
      assert.equal(sha256((await actor.client.request("GET", `/traces/${traceId}/file`)).bytes), sha256(bytes));
      await actor.client.api("delete_trace", { path: traceId });
      assert.equal((await ask(actor, "load_trace", { path: traceId })).error?.code, "not_found");
    },
  },

  "the same with bytes that others upload and delete too": {
    weight: 8,
    async run(actor) {
      const { traceId } = await actor.client.upload("contested.etl", actor.small.bytes);
      await check(actor, actor.small.questions, traceId, ["not_found", "cancelled"]);
      const { status, text } = await actor.client.request("DELETE", `/traces/${traceId}`);
      assert.ok([200, 403, 404].includes(status), text);
    },
  },

  "break off an upload and resume it": {
    weight: 5,
    async run({ client, random, newTrace }) {
      const bytes = newTrace();
      const tus = { "tus-resumable": "1.0.0", "content-type": "application/offset+octet-stream" };
      const { headers } = await client.request("POST", "/tus", { headers: { ...tus, "upload-length": bytes.length } });
      const path = new URL(String(headers.location)).pathname;
      const { outgoing } = client.open("PATCH", path, { headers: { ...tus, "upload-offset": 0 } });
      outgoing.write(bytes.subarray(0, random(bytes.length)));
      await sleep(random(300));
      outgoing.destroy();
      let reply;
      do {
        const offset = (await client.request("GET", path)).json.receivedBytes;
        reply = await client.request("PATCH", path, {
          headers: { ...tus, "upload-offset": offset },
          body: bytes.subarray(offset),
        });
      } while (reply.status === 409);
      assert.equal(reply.headers["etwlens-trace-id"], sha256(bytes).slice(0, 32), reply.text);
      await client.api("delete_trace", { path: sha256(bytes) });
    },
  },

  disconnect: {
    weight: 10,
    async run(actor) {
      const json = { path: pick(actor, actor.large.paths) };
      const { outgoing } = actor.random(2)
        ? post(actor, "/api/cpu_top_functions", { json })
        : post(actor, "/mcp", stateless("tools/call", { name: "wait_top_stacks", arguments: json }));
      await sleep(actor.random(300));
      outgoing.destroy();
    },
  },

  "cancel in a session": {
    weight: 6,
    async run(actor) {
      const headers = await openSession(actor.client);
      const params = { name: "wait_top_stacks", arguments: { path: pick(actor, actor.large.paths) } };
      const stream = await post(actor, "/mcp", {
        json: { jsonrpc: "2.0", id: 1, method: "tools/call", params },
        headers,
      }).incoming;
      const json = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
      await actor.client.request(actor.random(2) ? "POST" : "DELETE", "/mcp", {
        json,
        headers: { ...headers, "transfer-encoding": "chunked" },
      });
      assert.ok((await readReply(stream)).events.length <= 1);
    },
  },

  "stall while sending": {
    weight: 1,
    async run({ client, newTrace }) {
      const { outgoing, incoming } = client.open("PUT", "/traces/stalled.etl");
      outgoing.write(newTrace().subarray(0, 10_000));
      await assert.rejects(incoming);
    },
  },

  "stall while reading": {
    weight: 1,
    async run(actor) {
      const { outgoing, incoming } = actor.client.open("GET", `/traces/${pick(actor, actor.large.paths)}/file`);
      outgoing.end();
      (await incoming).on("error", () => {});
      await sleep(actor.random(15_000));
      outgoing.destroy();
    },
  },
};
