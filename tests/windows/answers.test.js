// The Windows build, over HTTPS, must answer as the Linux build does.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { Agent } from "node:https";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";

import { nativePath, needsShared, projectFolder, scratchFolder, sharedFile } from "../e2e/support/program.js";
import { addToken, makeCertificate, startServer } from "../e2e/support/server.js";

// They change the server, or describe it rather than a trace.
const unfit = /^(annotate_|delete_|create_|export_|set_|add_|unload_|list_traces|.*handoff)/;
// The facts of one run.
const varying = /^(loadMs|elapsedMs|memoryBytes|.*At)$/;

async function startOverHttps(options, flags) {
  const dataDir = scratchFolder();
  const certificate = await makeCertificate();
  const token = await addToken(dataDir, "ann");
  return startServer([...certificate.flags, ...flags], { dataDir, token, ca: certificate.ca, ...options });
}

// Under Wine a handshake costs more than most answers.
const connections = new Agent({ keepAlive: true });

async function ask(server, tool, args) {
  const { status, text } = await server.request("POST", `/api/${tool}`, { json: args, agent: server.ca && connections });
  const plain = text.replaceAll(server.url, "URL").replaceAll(`Z:${server.dataDir}`, "DATA").replaceAll(server.dataDir, "DATA");
  return { status, answer: JSON.parse(plain, (key, value) => (varying.test(key) ? undefined : value)) };
}

describe("Windows against Linux", needsShared, () => {
  let windows, linux, tools;

  before(async () => {
    const manifests = sharedFile("traces/manifests");
    windows = await startOverHttps({}, ["--manifest-dir", nativePath(manifests)]);
    // Without the drive that the helpers put before each path, the last --data-dir holds.
    const dataDir = scratchFolder();
    const command = join(projectFolder, "build/etwlens");
    linux = await startServer(["--data-dir", dataDir, "--manifest-dir", manifests], { dataDir, command });
    const { paths } = (await linux.request("GET", "/openapi.json")).json;
    tools = Object.keys(paths).flatMap((path) => path.match(/^\/api\/(\w+)$/)?.[1] ?? []).filter((name) => !unfit.test(name));
  });
  after(() => {
    connections.destroy();
    return Promise.all([windows.stop(), linux.stop()]);
  });

  async function same(tool, args) {
    const [got, wanted] = await Promise.all([ask(windows, tool, args), ask(linux, tool, args)]);
    assert.deepEqual(got, wanted, `${tool} ${JSON.stringify(args)}`);
    return got;
  }

  const names = needsShared.skip ? [] : readdirSync(sharedFile("traces")).filter((name) => /\.(etl|zip|7z)$/.test(name));
  for (const name of names) {
    test(name, async () => {
      const bytes = readFileSync(sharedFile(`traces/${name}`));
      const [{ traceId: path }] = await Promise.all([windows.upload(name, bytes), linux.upload(name, bytes)]);
      const { answer } = await same("list_processes", { path });
      let answered = 0;
      for (const tool of tools) {
        const { status } = await same(tool, { path });
        // Some tools need to be told where to look.
        const pid = status === 400 && answer.rows?.[0]?.pid;
        answered += status === 200 || (pid && (await same(tool, { path, pid })).status === 200);
      }
      assert.ok(answered > 30, `Only ${answered} tools answered.`);
    });
  }

  test("functions get their names from the PDBs in a trace's archive", async () => {
    const { answer } = await same("cpu_top_functions", { path: "net45-x86-ngen.etl.zip", sortBy: "inclusive", top: 200 });
    assert.ok(answer.rows.some((row) => /^mscorlib\.ni!System\./i.test(row.function)), JSON.stringify(answer.rows));
  });
});
