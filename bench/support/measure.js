// What the benchmarks share: the release build, timing, and the calls of the base tools.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** @param {string} name a path in the release build */
export const built = (name) => fileURLToPath(new URL(`../../build/${name}`, import.meta.url));

process.env.ETWLENS_BIN ??= built("etwlens");
export const { scratchFolder, until } = await import("../../tests/e2e/support/program.js");
export const { makeCertificate, startServer } = await import("../../tests/e2e/support/server.js");

/** @typedef {Awaited<ReturnType<typeof startServer>>} Server */
/** @typedef {{tool: string, args: Record<string, unknown>}} Call */

/**
 * Milliseconds that the work takes.
 * @param {() => unknown} work
 */
export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/**
 * @param {number[]} values
 * @param {number} [share] from 0 to 1
 */
export const percentile = (values, share = 0.5) =>
  [...values].sort((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))];

/**
 * The median of some runs.
 * @param {number} runs
 * @param {() => Promise<number>} measure
 */
export async function median(runs, measure) {
  const values = [];
  while (values.length < runs) {
    values.push(await measure());
  }
  return percentile(values);
}

/**
 * @param {string} command
 * @param {string[]} args
 */
export const runProgram = (command, args) => execFileSync(command, args, { stdio: ["ignore", "pipe", "inherit"] });

/** @param {Server} server */
export function peakResidentBytes(server) {
  const status = readFileSync(`/proc/${server.running.child.pid}/status`, "utf8");
  return 1024 * Number(status.match(/VmHWM:\s*(\d+)/)?.[1]);
}

/**
 * An upload's time over that of hashing the file and copying it durably.
 * @param {string} path
 */
export async function uploadRatio(path) {
  const copy = join(scratchFolder(), "copy");
  const baselineMs = await timed(() => {
    runProgram("openssl", ["dgst", "-sha256", path]);
    runProgram("dd", [`if=${path}`, `of=${copy}`, "bs=1M", "conv=fsync", "status=none"]);
  });
  rmSync(copy);
  const { cert, flags } = await makeCertificate();
  const server = await startServer(flags);
  const ms = await timed(() => runProgram("curl", ["-sSf", "--cacert", cert, "-T", path, `${server.url}/traces/`]));
  await server.stop();
  rmSync(server.dataDir, { recursive: true });
  return ms / baselineMs;
}

const stackFamilies = `wait ready_thread image_load file_io disk_io hard_fault virtual_alloc heap_alloc net registry
  interrupt alpc clr_alloc clr_exception clr_contention generic_event`.split(/\s+/);
const plainTools = `load_trace list_processes process_create_timing diagnose_slow_startup wait_analysis image_load_top_gaps
  image_load_timing thread_lifetime file_io_top_files hard_fault_by_file net_connections clr_gc_analysis
  clr_gc_heap_stats clr_jit_analysis clr_finalizer_analysis diagnose_symbols`.split(/\s+/);

/**
 * A call of each base tool that reads a trace, on the whole of it and on its busiest process for 1% of its time.
 * A tool gets only the scope arguments that it takes, and one that takes no window has no scoped call.
 * @param {Server} server
 * @param {string} path
 */
export async function baseToolCalls(server, path) {
  const { durationUs } = (await server.api("load_trace", { path })).trace;
  const { rows } = await server.api("list_processes", { path });
  const pid = rows.find((/** @type {{pid: number}} */ row) => row.pid > 4)?.pid ?? 4;
  const startUs = Math.floor(durationUs / 2);
  const window = { startUs, endUs: startUs + Math.ceil(durationUs / 100) };

  /** @type {Call[]} */
  const whole = [
    ...plainTools.map((tool) => ({ tool, args: /^(image_load|thread)_/.test(tool) ? { path, pid } : { path } })),
    { tool: "cpu_top_functions_batch", args: { path, pids: [pid] } },
    { tool: "find_marker", args: { path, nameSubstring: "Read" } },
  ];
  for (const family of ["cpu", ...stackFamilies]) {
    const tool = family === "cpu" ? "cpu_top_functions" : `${family}_top_stacks`;
    const args = { path, ...(family === "generic_event" && { providerName: "Windows Kernel" }) };
    const heaviest = (await server.api(tool, args)).rows[0]?.function ?? "?!?";
    whole.push({ tool, args }, { tool: `${family}_caller_callee`, args: { ...args, function: heaviest } });
  }

  const { paths } = (await server.request("GET", "/openapi.json")).json;
  /** @param {string} tool */
  const argumentsOf = (tool) => paths[`/api/${tool}`].post.requestBody.content["application/json"].schema.properties;
  const scoped = whole
    .filter(({ tool }) => argumentsOf(tool).startUs)
    .map(({ tool, args }) => {
      const takesPid = argumentsOf(tool).pid && !tool.startsWith("interrupt_");
      return { tool, args: { ...args, ...window, ...(takesPid && { pid }) } };
    });
  return { whole, scoped };
}

/**
 * The call whose median time is the longest.
 * @param {Server} server
 * @param {Call[]} calls
 * @param {number} runs
 */
export async function slowestCall(server, calls, runs) {
  let slowest = { tool: "", ms: 0 };
  for (const { tool, args } of calls) {
    const ms = await median(runs, () => timed(() => server.api(tool, args)));
    slowest = ms > slowest.ms ? { tool, ms } : slowest;
    if (process.env.VERBOSE) {
      console.error(`${ms.toFixed(1).padStart(9)} ms  ${tool}`);
    }
  }
  return slowest;
}
