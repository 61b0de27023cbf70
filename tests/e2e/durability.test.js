// What a crash or a restart of the real program keeps. tests/disk_faults kills it at every single disk call.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { call, isWindowsBuild, nativePath, projectFolder, scratchFolder, until } from "./support/program.js";
import { startServer } from "./support/server.js";
import { sha256 } from "./support/traces.js";

const fixtureTraces = join(projectFolder, "tests/store/fixtures/format-1/traces");
const tracePath = join(fixtureTraces, readdirSync(fixtureTraces).sort()[0]);
const trace = readFileSync(tracePath);
const filesIn = (folder) => (existsSync(folder) ? readdirSync(folder).sort() : []);

// Killing Wine's wrapper need not end the program.
const killing = { skip: isWindowsBuild && process.platform !== "win32" && "cannot kill a program under Wine" };

test("after a kill at any moment, what was acknowledged holds and nothing partial is listed", killing, async () => {
  const dataDir = scratchFolder();
  const [present, deleted] = [new Set(), new Set()];
  let [sent, acknowledged] = [0, 0];

  async function churn(server) {
    for (;;) {
      const body = Buffer.concat([trace, Buffer.alloc(200_000, `${sent++} `)]);
      const { traceId } = await server.upload("churn.etl", body);
      acknowledged++;
      if (acknowledged % 3 === 0) {
        present.add(traceId);
      } else {
        assert.ok((await server.request("DELETE", `/traces/${traceId}`)).status < 300);
        deleted.add(traceId);
      }
    }
  }

  for (let round = 0; round <= 12; round++) {
    const server = await startServer([], { dataDir });
    const { traces } = await server.api("list_traces", { top: 1000 });
    const ids = traces.map((each) => each.traceId).sort();
    assert.deepEqual([...present].filter((id) => !ids.includes(id)), []);
    assert.deepEqual(ids.filter((id) => deleted.has(id)), []);
    assert.deepEqual(filesIn(join(dataDir, "traces")), ids);
    assert.deepEqual(filesIn(join(dataDir, "incoming")), []);
    for (const { traceId, sha256: expected } of traces) {
      assert.equal(sha256(readFileSync(join(dataDir, "traces", traceId))), expected);
    }
    const goal = acknowledged + 2;
    const clients = Promise.allSettled([churn(server), churn(server), churn(server)]);
    await until(() => acknowledged >= goal && present.size && deleted.size);
    await sleep(round);
    await server.kill();
    for (const { reason } of await clients) {
      assert.ok(!(reason instanceof assert.AssertionError), reason);
    }
  }
});

test("a handoff made before a restart reproduces after it", async (t) => {
  const first = await startServer();
  t.after(() => first.stop());
  const { traceId } = await first.upload("app.etl", trace);
  const { handoffId, markdownUrl } = await first.api("create_handoff", {
    path: traceId,
    observation: "All of it is in work.",
    calls: [{ tool: "cpu_top_functions", arguments: { top: 3 } }],
  });
  await first.stop();

  const second = await startServer([], { dataDir: first.dataDir });
  t.after(() => second.stop());
  assert.equal((await second.api("verify_handoff", { handoffId })).reproduced, true);
  assert.equal((await second.request("GET", `/handoffs/${handoffId}`)).json.sha256, sha256(trace));
  const markdown = await second.request("GET", markdownUrl.slice(first.url.length));
  assert.match(markdown.headers["content-type"], /markdown/);
  assert.match(markdown.text, /\| app!work \|/);
});

test("call writes an index under --data-dir, and the next call uses it", async () => {
  const dataDir = scratchFolder();
  const ask = () => call("cpu_top_functions", { path: nativePath(tracePath) }, ["--data-dir", nativePath(dataDir)]);
  const fresh = await ask();
  const index = join(dataDir, "derived", filesIn(join(dataDir, "derived"))[0], "index");
  const written = statSync(index).mtimeMs;
  assert.deepEqual(await ask(), fresh);
  assert.equal(statSync(index).mtimeMs, written);
});
