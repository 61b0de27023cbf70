// The programs that the exports are meant for open them, and find the independent reader's figures.
// tests/checks/55-exports.sh runs this, with DuckDB on PATH.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { runInNewContext } from "node:vm";

import { output, projectFolder, scratchFolder, sharedFile } from "../e2e/support/program.js";
import { startServer } from "../e2e/support/server.js";

const expected = JSON.parse(readFileSync(sharedFile("expected/net452-x64.json"), "utf8"));
const busiest = expected.cpu.topProcess;
const folder = scratchFolder();
const server = await startServer();
after(() => server.stop());
const { traceId } = await server.upload("app.etl.zip", readFileSync(sharedFile("traces/net452-x64.etl.zip")));

async function download(args) {
  const { url, name, sizeBytes } = await server.api("export_trace", { path: traceId, ...args });
  const reply = await fetch(url);
  assert.equal(reply.status, 200);
  const bytes = Buffer.from(await reply.arrayBuffer());
  assert.equal(bytes.length, sizeBytes);
  writeFileSync(join(folder, name), bytes);
  return { name, path: join(folder, name), text: bytes.toString() };
}

// speedscope ships only as a page. Its script is run up to where it has loaded its importer, before any drawing.
function speedscopeImporter() {
  const release = join(projectFolder, "node_modules/speedscope/dist/release");
  const script = readFileSync(join(release, readdirSync(release).find((name) => /^speedscope-.*\.js$/.test(name))), "utf8");
  const module = script.match(/\((\w+),\{importFromFileSystemDirectoryEntry:/)[1];
  const load = script.match(new RegExp(`var \\w+=Promise\\.resolve\\(\\)\\.then\\(\\(\\)=>(\\(\\w+\\(\\),${module}\\))\\)`));
  const anything = new Proxy(function () {}, {
    apply: () => anything,
    construct: () => anything,
    get: (_, key) => (key === Symbol.toPrimitive ? () => "" : anything),
  });
  const page = { self: anything, window: anything, document: anything, navigator: anything, TextDecoder, TextEncoder };
  return runInNewContext(`${script.slice(0, load.index)};return ${load[1]}})()`, page);
}

async function importProfiles(args) {
  const { name, text } = await download(args);
  return (await speedscopeImporter().importProfileGroupFromText(name, text)).profiles;
}

function assertHoldsBusiest(profile) {
  const frames = new Map();
  profile.forEachFrame((frame) => frames.set(frame.name, frame));
  assert.equal(profile.getTotalWeight(), busiest.samples);
  for (const { frame, exclusive, inclusive } of busiest.topExclusive.slice(0, 5)) {
    assert.deepEqual([frames.get(frame).getSelfWeight(), frames.get(frame).getTotalWeight()], [exclusive, inclusive]);
  }
}

test("speedscope imports its own format, with a profile for each process", async () => {
  const profiles = await importProfiles({ format: "speedscope", splitBy: "process" });
  assert.equal(profiles[0].getName(), `${busiest.name} (pid ${busiest.pid})`);
  assertHoldsBusiest(profiles[0]);
  assert.equal(profiles.reduce((sum, profile) => sum + profile.getTotalWeight(), 0), expected.cpu.samples);
});

test("speedscope imports folded stacks", async () => {
  assertHoldsBusiest((await importProfiles({ format: "folded", pid: busiest.pid }))[0]);
});

test("speedscope imports the Trace Event timeline, whose slices must nest", async () => {
  const profiles = await importProfiles({ format: "perfetto", pid: busiest.pid });
  const hottest = busiest.topExclusive[0];
  let us = 0;
  for (const profile of profiles) {
    profile.forEachFrame((frame) => (us += frame.name === hottest.frame ? frame.getSelfWeight() : 0));
  }
  // A slice runs to the next sample, which the timer places within a few percent of its interval.
  assert.ok(Math.abs(us / (hottest.exclusive * expected.cpu.intervalUs) - 1) < 0.05, `${us} us`);
});

const duckdb = async (sql) => JSON.parse(await output(["-json", "-c", sql], { command: "duckdb" }));

for (const format of ["csv", "jsonl"]) {
  test(`DuckDB reads a table and a query as ${format}`, async () => {
    const samples = await download({ format, table: "samples" });
    assert.deepEqual(
      await duckdb(`SELECT pid, count(*) AS samples FROM '${samples.path}' GROUP BY pid ORDER BY 2 DESC LIMIT 3`),
      expected.cpu.byProcess.slice(0, 3).map((row) => ({ pid: row.pid, samples: row.samples })),
    );

    // Command lines are full of quotes, commas and backslashes.
    const sql = "SELECT pid, commandLine FROM processes WHERE commandLine <> '' ORDER BY pid";
    const { rows } = await server.api("query_sql", { path: traceId, sql, top: 1000 });
    assert.ok(rows.some(([, line]) => line.includes('"')));
    const read = await duckdb(`FROM '${(await download({ format, sql })).path}'`);
    assert.deepEqual(read.map(Object.values), rows);
  });
}
