// Usage: node bench/symbols.js [MEGABYTES [ADDRESSES...]]
// Times naming random addresses of a large PDB, against llvm-symbolizer. Each time is that of a whole process.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { built, median, scratchFolder, timed } from "./support/measure.js";

process.env.ETWLENS_LISTED_TRACE ??= built("bench/listed_trace");
const { environment, program } = await import("../tests/e2e/support/program.js");
const { describeImage, writeTrace } = await import("../tests/e2e/support/symbols.js");

const [megabytes = 100, ...counts] = process.argv.slice(2).map(Number);
const FUNCTIONS_PER_OBJECT = 500;
const RUNS = 5;
const folder = scratchFolder();

/** @type {(command: string, args: string[], input?: string) => string} */
const run = (command, args, input) =>
  execFileSync(command, args, { cwd: folder, input, env: environment, encoding: "utf8", maxBuffer: 2 ** 30 });

/** @param {number} copies */
function link(copies) {
  const objects = Array.from({ length: copies }, (_, i) => `copy${i}.obj`);
  objects.forEach((name) => copyFileSync(join(folder, "part.obj"), join(folder, name)));
  run("lld-link", ["/debug", "/nodefaultlib", "/dll", "/noentry", "/opt:noref,noicf", "/out:big.dll", ...objects]);
  return statSync(join(folder, "big.pdb")).size;
}

// Copies of one object whose functions are all static. Their types merge, so the PDB is nearly all procedures, inlined
// calls and lines: the parts that we read whole, where a real one is half types.
function buildLibrary() {
  const functions = Array.from(
    { length: FUNCTIONS_PER_OBJECT },
    (_, i) => `__attribute__((used)) static int component_${i}_process_request(int count, int limit) {
      int total = ${i};
      for (int step = 0; step < count; step++) {
        total += scale(step, limit);
      }
      return clamp(total, limit + ${i});
    }`,
  );
  const helpers = `static volatile int sink;
    static inline __attribute__((always_inline)) int clamp(int value, int limit) {
      sink = value;
      return value > limit ? limit : value;
    }
    static inline __attribute__((always_inline)) int scale(int value, int limit) {
      sink = limit;
      return 3 * clamp(value + sink, limit);
    }`;
  writeFileSync(join(folder, "part.c"), [helpers, ...functions].join("\n"));
  run("clang", ["--target=x86_64-pc-windows-msvc", "-O1", "-g", "-gcodeview", "-c", "part.c", "-o", "part.obj"]);
  const perCopy = link(2) - link(1);
  return link(Math.ceil((1.03 * megabytes * 2 ** 20) / perCopy));
}

const pdbSize = buildLibrary();
const image = describeImage(folder, "big.dll");
const codeSize = parseInt(run("llvm-objdump-19", ["-h", "big.dll"]).match(/\.text +(\w+)/)?.[1] ?? "", 16);

console.log("| PDB | Addresses | llvm-symbolizer | First look-up | From the processed cache |\n|---|---|---|---|---|");
for (const count of counts.length ? counts : [100, 1000, 10_000]) {
  let seed = 1;
  const nextAddress = () => `0x${(0x1000 + ((seed = (seed * 48271) % 2147483647) % codeSize)).toString(16)}`;
  const addresses = Array.from({ length: count }, nextAddress);
  writeTrace(join(folder, "big.etl"), [image], addresses.map((address) => [1, `big+${address}`]));

  const theirs = () => run("llvm-symbolizer-19", ["--relative-address", "--obj=big.dll"], addresses.join("\n"));
  /** @param {string} dataDir */
  const ours = (dataDir) => run(program, ["call", "cpu_top_functions", "path=big.etl", "--data-dir", dataDir]);
  const warm = scratchFolder();
  const [hottest] = JSON.parse(ours(warm)).rows;
  const leaves = theirs().split("\n\n");
  assert.equal(hottest.exclusiveSamples, leaves.filter((frames) => `big!${frames.split("\n")[0]}` === hottest.function).length);

  const theirMs = await median(RUNS, () => timed(theirs));
  const firstMs = await median(RUNS, () => timed(() => ours(scratchFolder())));
  const cachedMs = await median(RUNS, () => timed(() => ours(warm)));
  /** @param {number} ms */
  const compared = (ms) => `${ms.toFixed(0)} ms, ${(theirMs / ms).toFixed(1)} times as fast`;
  const cells = [`${(pdbSize / 2 ** 20).toFixed(0)} MB`, count, `${theirMs.toFixed(0)} ms`, compared(firstMs), compared(cachedMs)];
  console.log(`| ${cells.join(" | ")} |`);
}
