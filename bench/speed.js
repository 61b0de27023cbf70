// Usage: node bench/speed.js [MEGABYTES | FILE]...
// Prints the speed table for generated traces of those sizes (256 and 2560 by default) and for the files given.
// VERBOSE=1 lists every tool's time.
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { Agent, request } from "node:http";
import { basename, dirname, join, resolve } from "node:path";

import * as measure from "./support/measure.js";

const { built, median, runProgram, scratchFolder, startServer, timed } = measure;
const RUNS = 5;
const CLIENTS = 32;

/** @param {number} megabytes */
function generate(megabytes) {
  const path = join(scratchFolder(), `busy-${megabytes}.etl`);
  runProgram(built("bench/busy_trace"), [path, String(megabytes)]);
  runProgram("sync", [path]);
  return path;
}

/** @param {string} path */
const checksumMs = (path) => median(3, () => timed(() => runProgram("md5sum", [path])));

/** @param {string} folder */
const hasIndex = (folder) => readdirSync(folder, { recursive: true }).some((name) => /index$/.test(String(name)));

/**
 * A first answer from a new server, and then one after a restart.
 * @param {string} path
 */
async function measureOpening(path) {
  const flags = ["--trace-root", dirname(path)];
  let server = await startServer(flags);
  const firstMs = await timed(() => server.api("cpu_top_functions", { path }));
  await measure.until(() => hasIndex(server.dataDir));
  const peakBytes = measure.peakResidentBytes(server);
  await server.stop();
  server = await startServer(flags, { dataDir: server.dataDir });
  const reopenMs = await timed(() => server.api("load_trace", { path }));
  await server.stop();
  rmSync(server.dataDir, { recursive: true });
  return { firstMs, peakBytes, reopenMs };
}

/**
 * A call on a kept connection whose answer is not parsed, since the clients share the server's processors.
 * @param {Agent} agent
 * @param {string} url
 * @param {object} args
 */
const callOver = (agent, url, args) =>
  new Promise((done, failed) => {
    const outgoing = request(url, { method: "POST", agent }, (reply) =>
      reply.statusCode === 200 ? reply.resume().on("end", done) : failed(new Error(`${url}: ${reply.statusCode}`)),
    );
    outgoing.on("error", failed).end(JSON.stringify(args));
  });

/**
 * The 99th percentile of scoped calls from many clients, while another trace loads.
 * @param {measure.Server} server
 * @param {measure.Call[]} calls
 * @param {string} otherPath
 */
async function crowdedMs(server, calls, otherPath) {
  /** @type {number[]} */
  const times = [];
  const agent = new Agent({ keepAlive: true });
  let isLoading = true;
  const clients = Array.from({ length: CLIENTS }, async (_, first) => {
    for (let turn = first; isLoading; turn++) {
      const { tool, args } = calls[turn % calls.length];
      times.push(await timed(() => callOver(agent, `${server.url}/api/${tool}`, args)));
    }
  });
  await server.api("load_trace", { path: otherPath });
  isLoading = false;
  await Promise.all(clients);
  agent.destroy();
  return measure.percentile(times, 0.99);
}

/**
 * @param {string} path
 * @param {string} reference the 256 MB trace
 */
async function measureQuestions(path, reference) {
  const otherPath = join(scratchFolder(), "other.etl");
  runProgram("cp", [reference, otherPath]);
  const server = await startServer(["--trace-root", dirname(path), "--trace-root", dirname(otherPath)]);
  const calls = await measure.baseToolCalls(server, path);
  await measure.until(() => hasIndex(server.dataDir));
  const whole = await measure.slowestCall(server, calls.whole, 3);
  const scoped = await measure.slowestCall(server, calls.scoped, RUNS);
  const crowded = await crowdedMs(server, calls.scoped, otherPath);
  await server.stop();
  [server.dataDir, otherPath].forEach((each) => rmSync(each, { recursive: true }));
  return { whole, scoped, crowded };
}

/**
 * @param {string} name
 * @param {number} ratio
 * @param {number} target
 * @param {string} [note]
 */
function printRow(name, ratio, target, note = "") {
  console.log(`| ${name} | ${ratio.toPrecision(2)} | ${target} | ${ratio <= target ? "met" : "missed"} | ${note} |`);
}

const reference = generate(256);
const referenceMs = await checksumMs(reference);
/** @type {number | undefined} */
let referenceMsPerByte;

for (const argument of process.argv.length > 2 ? process.argv.slice(2) : ["256", "2560"]) {
  const isFile = existsSync(argument);
  const path = isFile ? resolve(argument) : argument === "256" ? reference : generate(Number(argument));
  const bytes = statSync(path).size;
  const md5Ms = await checksumMs(path);
  const openings = [];
  while (openings.length < (bytes < 2 ** 30 ? RUNS : 3)) {
    openings.push(await measureOpening(path));
  }
  const firstMs = measure.percentile(openings.map((each) => each.firstMs));
  const reopenMs = measure.percentile(openings.map((each) => each.reopenMs));
  const peakBytes = Math.max(...openings.map((each) => each.peakBytes));
  const { whole, scoped, crowded } = await measureQuestions(path, reference);

  console.log(`\n${basename(path)}: ${(bytes / 2 ** 20).toFixed(0)} MB, ${isFile ? "given" : "generated"}; md5sum takes ${md5Ms.toFixed(0)} ms\n`);
  console.log("| Measure | Ratio | Target | | Measured |\n|---|---|---|---|---|");
  printRow("First load and `cpu_top_functions` / md5sum", firstMs / md5Ms, 1, `${firstMs.toFixed(0)} ms`);
  printRow("Peak resident memory / file", peakBytes / bytes, bytes < 2 ** 31 ? 0.6 : 0.5, `${(peakBytes / 2 ** 20).toFixed(0)} MB`);
  if (path === reference) {
    referenceMsPerByte = firstMs / bytes;
  } else if (referenceMsPerByte && !isFile) {
    printRow("Time per byte / that at 256 MB", firstMs / bytes / referenceMsPerByte, 1.25);
  }
  printRow("Reopening with its index / md5sum", reopenMs / md5Ms, 0.1, `${reopenMs.toFixed(0)} ms`);
  printRow("Slowest base tool, whole trace / md5sum", whole.ms / md5Ms, 0.25, `${whole.ms.toFixed(0)} ms, \`${whole.tool}\``);
  printRow("Slowest base tool, scoped / md5sum of 256 MB", scoped.ms / referenceMs, 0.02, `${scoped.ms.toFixed(1)} ms, \`${scoped.tool}\``);
  printRow(`${CLIENTS} clients during a load, 99th percentile / md5sum of 256 MB`, crowded / referenceMs, 0.25, `${crowded.toFixed(0)} ms`);
  printRow("Upload over HTTPS / SHA-256 and a synced copy", await median(3, () => measure.uploadRatio(path)), 1.5);
  if (!isFile && path !== reference) {
    rmSync(path);
  }
}
