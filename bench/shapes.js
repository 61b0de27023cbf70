// Usage: node bench/shapes.js [SHAPE]...
// Times a first answer and the slowest tool on generated traces of awkward shapes, at two scales. Linear growth is 4.
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";

import { baseToolCalls, built, runProgram, scratchFolder, slowestCall, startServer, timed } from "./support/measure.js";

const SHAPES = ["processes", "processors", "unique-stacks", "small-events", "methods", "compressed"];
const SCALE = 100_000;
const OTHER_TOOLS = ["triage", "timeline", "call_tree", "inspect_trace", "cpu_precise_analysis", "query_events"];

/**
 * @param {string} shape
 * @param {number} scale
 */
async function measureShape(shape, scale) {
  const folder = scratchFolder();
  const path = join(folder, `${shape}.etl`);
  runProgram(built("bench/shaped_trace"), [path, shape, String(scale)]);
  const server = await startServer(["--trace-root", folder]);
  const firstMs = await timed(() => server.api("cpu_top_functions", { path }));
  const { whole } = await baseToolCalls(server, path);
  const slowest = await slowestCall(server, [...whole, ...OTHER_TOOLS.map((tool) => ({ tool, args: { path } }))], 1);
  const megabytes = statSync(path).size / 2 ** 20;
  await server.stop();
  [folder, server.dataDir].forEach((each) => rmSync(each, { recursive: true }));
  return { megabytes, firstMs, slowest };
}

console.log("| Shape | Size | First answer | Growth | Slowest tool | Growth |\n|---|---|---|---|---|---|");
for (const shape of process.argv.length > 2 ? process.argv.slice(2) : SHAPES) {
  const small = await measureShape(shape, SCALE / 4);
  const { megabytes, firstMs, slowest } = await measureShape(shape, SCALE);
  const cells = [
    shape,
    `${megabytes.toFixed(0)} MB`,
    `${firstMs.toFixed(0)} ms`,
    (firstMs / small.firstMs).toFixed(1),
    `${slowest.ms.toFixed(0)} ms, \`${slowest.tool}\``,
    (slowest.ms / small.slowest.ms).toFixed(1),
  ];
  console.log(`| ${cells.join(" | ")} |`);
}
