// The program under test, and the files that tests give it.
//
// ETWLENS_BIN names it. If that is a wrapper that starts etwlens.exe under Wine, also set ETWLENS_PATH_PREFIX=Z:.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const projectFolder = fileURLToPath(new URL("../../../", import.meta.url));
export const program = resolve(process.env.ETWLENS_BIN ?? join(projectFolder, "build/sanitize/etwlens"));

const pathPrefix = process.env.ETWLENS_PATH_PREFIX ?? "";

/** Whether the program is the Windows build, be it under Wine. */
export const isWindowsBuild = pathPrefix !== "" || process.platform === "win32";

/**
 * A path of this machine, as the program spells it.
 * @param {string} path
 */
export const nativePath = (path) => pathPrefix + resolve(path).replaceAll("\\", "/");

const scratchRoot = realpathSync.native(mkdtempSync(join(tmpdir(), "etwlens-e2e-")));

/** @type {Set<import("node:child_process").ChildProcess>} */
const children = new Set();

process.on("exit", () => {
  children.forEach((child) => child.kill("SIGKILL"));
  rmSync(scratchRoot, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => process.exit(1));
}

/** A new empty folder, removed when the test file ends. */
export const scratchFolder = () => mkdtempSync(join(scratchRoot, "t"));

const sharedFolder = resolve(process.env.ETWLENS_SHARED ?? join(projectFolder, "../shared"));

/**
 * A public test file, such as "traces/process.etl". Give its test the options `needsShared`.
 * @param {string} name
 */
export const sharedFile = (name) => join(sharedFolder, name);

/** Test options that skip where the public test files are absent, except in CI. */
export const needsShared = { skip: !process.env.CI && !existsSync(sharedFile("traces")) && "needs ../shared/traces" };

// No test may reach the user's data, symbol servers or proxy.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(_NT_|WPRMCP_|ETWLENS_(TOKEN|TLS_PASSWORD)$|(https?|all|no)_proxy$)/i.test(name),
);
const userData = scratchFolder();
export const environment = {
  ...Object.fromEntries(inherited),
  XDG_DATA_HOME: userData,
  LOCALAPPDATA: nativePath(userData),
};

/**
 * @typedef {object} RunOptions
 * @property {Record<string, string | undefined>} [env] added to the environment
 * @property {string} [cwd]
 * @property {string | Uint8Array} [input] all of stdin
 * @property {string} [command] another program to start
 */

/**
 * Starts the program, which is killed when the test file ends at the latest.
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export function start(args, { env, cwd, command = program } = {}) {
  const child = spawn(command, args, { env: { ...environment, ...env }, cwd });
  const printed = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (printed.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (printed.stderr += text));
  child.stdin.on("error", () => {}); // a program need not read its input
  children.add(child);
  /** @type {Promise<{code: number | null, stdout: string, stderr: string}>} */
  const ended = new Promise((done, failed) => {
    child.on("error", failed).on("close", (code) => {
      children.delete(child);
      done({ code, ...printed });
    });
  });
  return { child, output: printed, ended };
}

/**
 * A sanitizer exits with 1, as an ordinary error does.
 * @param {string} stderr
 */
export function assertNoSanitizerReport(stderr) {
  const at = stderr.search(/^.*(Sanitizer|runtime error:)/m);
  assert.ok(at < 0, stderr.slice(at, at + 8000));
}

/**
 * Runs the program to its end.
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export async function run(args, options = {}) {
  const { child, ended } = start(args, options);
  child.stdin.end(options.input);
  const result = await ended;
  assertNoSanitizerReport(result.stderr);
  return result;
}

/**
 * The same where it must succeed. Gives stdout.
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export async function output(args, options) {
  const { code, stdout, stderr } = await run(args, options);
  assert.equal(code, 0, `${args.join(" ")}\n${stdout}${stderr}`);
  return stdout;
}

/**
 * `etwlens call`, which must succeed. Gives the answer.
 * @param {string} tool
 * @param {object} args
 * @param {string[]} [flags]
 * @param {RunOptions} [options]
 */
export async function call(tool, args, flags = [], options = {}) {
  return JSON.parse(await output(["call", tool, "-", ...flags], { ...options, input: JSON.stringify(args) }));
}

/**
 * Asks until the answer is truthy, and gives it. The time limit only ends a test that has already failed.
 * @template T
 * @param {() => T | Promise<T>} ask
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(ask) {
  const deadline = Date.now() + 120_000;
  for (let pause = 5; Date.now() < deadline; pause = Math.min(pause * 1.5, 200)) {
    const answer = await ask();
    if (answer) {
      return answer;
    }
    await new Promise((done) => setTimeout(done, pause));
  }
  assert.fail(`This never held: ${ask}`);
}
