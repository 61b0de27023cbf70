// Usage: node bench/upload.js [MEGABYTES]
// Uploads that much (5120 by default) over HTTPS in each way, and prints what it adds to the server's peak memory.
// Then it times `curl -T` against hashing and copying the file. It needs twice that much disk, and fails on a miss.
import { randomBytes } from "node:crypto";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";

import * as measure from "./support/measure.js";

const { built, makeCertificate, median, runProgram, scratchFolder, startServer } = measure;
const MB = 1 << 20;
const MEMORY_TARGET_MB = 32;
const TIME_TARGET = 1.5;

const megabytes = Number(process.argv[2] ?? 5120);
const path = join(scratchFolder(), "upload.etl");
runProgram(built("bench/busy_trace"), [path, "1"]);
const filler = randomBytes(MB); // an upload is not parsed
for (let written = 1; written < megabytes; written++) {
  appendFileSync(path, filler);
}
runProgram("sync", [path]);

const { cert, flags } = await makeCertificate();
/** @param {string[]} args */
const curl = (...args) => runProgram("curl", ["-sSf", "--cacert", cert, ...args]);
/** @type {Record<string, (url: string) => unknown>} */
const ways = {
  "curl -T": (url) => curl("-T", path, `${url}/traces/`),
  "curl -F": (url) => curl("-F", `file=@${path}`, `${url}/traces`),
  chunked: (url) => curl("-T", path, "-H", "Transfer-Encoding: chunked", `${url}/traces/`),
  "etwlens upload (tus)": (url) => runProgram(built("etwlens"), ["upload", path, "--url", url, "--ca-cert", cert]),
};

/**
 * @param {string} name
 * @param {number} value
 * @param {number} target
 */
function printRow(name, value, target) {
  console.log(`| ${name} | ${value.toFixed(2)} | ${target}${value > target ? " (missed)" : ""} |`);
  process.exitCode ||= Number(value > target);
}

console.log(`| Upload of ${megabytes} MB over HTTPS | Measured | At most |\n|---|---|---|`);
for (const [name, upload] of Object.entries(ways)) {
  const server = await startServer(flags);
  const before = measure.peakResidentBytes(server);
  upload(server.url);
  printRow(`${name}: MB added to peak memory`, (measure.peakResidentBytes(server) - before) / MB, MEMORY_TARGET_MB);
  await server.stop();
  rmSync(server.dataDir, { recursive: true });
}
printRow("curl -T: time / SHA-256 and a synced copy", await median(3, () => measure.uploadRatio(path)), TIME_TARGET);
