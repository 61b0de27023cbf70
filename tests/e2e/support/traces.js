// Traces for tests of the server, all made from the generated example.
import { createHash } from "node:crypto";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { startServer } from "./server.js";

/** @param {Uint8Array} bytes */
export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

export async function exampleTrace() {
  const server = await startServer(["--example"]);
  await server.stop();
  return readFileSync(join(server.dataDir, "generated-example/example.etl"));
}

let copies = 0;

/**
 * The same events in a file with a hash of its own: blank room at the end is no part of a trace.
 * @param {Uint8Array} trace
 * @param {number} [room] in bytes, at least
 */
export const distinctCopy = (trace, room = 0) => Buffer.concat([trace, Buffer.alloc(room + ++copies)]);

/** Server flags that let two endless loads run at once. */
export const endlessFlags = ["--memory-limit", "8T"];

/** Test options for endlessTrace, since Node makes no sparse file on NTFS. */
export const needsSparseFiles = { skip: process.platform === "win32" && "needs sparse files" };

/**
 * A trace followed by a terabyte of blank room that takes no disk. Its load goes on until the test cancels it, so a
 * test can prove what happens meanwhile without a clock.
 * @param {string} folder
 * @param {Uint8Array} trace
 * @returns {string} its name in the folder
 */
export function endlessTrace(folder, trace) {
  const name = `endless-${++copies}.etl`;
  writeFileSync(join(folder, name), trace);
  truncateSync(join(folder, name), 2 ** 40);
  return name;
}
