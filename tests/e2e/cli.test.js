// The command line: call, help, and the configuration file.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { call, nativePath, output, projectFolder, run, scratchFolder } from "./support/program.js";
import { startServer } from "./support/server.js";
import { exampleTrace } from "./support/traces.js";

const folder = scratchFolder();
const path = nativePath(join(folder, "é a.etl"));
writeFileSync(join(folder, "é a.etl"), await exampleTrace());
const server = await startServer(["--trace-root", nativePath(folder)]);
after(() => server.stop());

function newFile(name, content, encoding) {
  writeFileSync(join(folder, name), content, encoding);
  return nativePath(join(folder, name));
}

test("call takes JSON, words, a file or stdin, here or on a server", async () => {
  const json = JSON.stringify({ path, groupBy: "module", top: 2 });
  const { viewUrl, ...expected } = await server.api("cpu_top_functions", JSON.parse(json));
  assert.equal(expected.rows.length, 2);
  for (const [args, options] of [
    [[json]],
    [["path=é a.etl", "groupBy=MODULE", "top=2"], { cwd: folder }],
    [[`@${newFile("args.json", `\uFEFF${json}\r\n`, "utf16le")}`]],
    [["-"], { input: json }],
    [[JSON.stringify({ path, top: 9 }), "top=2", "groupBy=module"]],
  ]) {
    assert.deepEqual(JSON.parse(await output(["call", "cpu_top_functions", ...args], options)), expected, `${args}`);
  }
  const remote = await call("cpu_top_functions", JSON.parse(json), ["--url", server.url]);
  assert.deepEqual(remote, { ...expected, ...(viewUrl && { viewUrl }) });
});

test("a failed call exits with 1, with JSON on stdout and words on stderr", async () => {
  for (const where of [[], ["--url", server.url]]) {
    for (const [args, code, message] of [
      [["list_proceses"], "not_found", /list_processes/],
      [["list_processes", `path=${path}`, "tpo=1"], "invalid_argument", /tpo.*top/],
      [["list_processes", `path=${path}.gone`], "not_found", /not found/],
      [["list_processes", "{path:a.etl}"], "invalid_argument", /name=value/],
      [["list_processes", "a.etl"], "invalid_argument", /path=a\.etl/],
    ]) {
      const result = await run(["call", ...args, ...where]);
      assert.deepEqual([result.code, JSON.parse(result.stdout).error.code], [1, code], `${args}`);
      assert.match(result.stderr, message);
    }
  }
  const elsewhere = join(scratchFolder(), "mine.etl");
  writeFileSync(elsewhere, "");
  assert.match(
    (await run(["call", "load_trace", `path=${nativePath(elsewhere)}`, "--url", server.url])).stderr,
    /etwlens upload/,
  );
});

test("a comparison's verdict is the exit code, here and on a server", async () => {
  const windows = (baselineEndUs) => [
    `path=${path}`,
    `baselinePath=${path}`,
    `baselineEndUs=${baselineEndUs}`,
    "thresholdPct=10",
  ];
  const { durationUs } = (await server.api("load_trace", { path })).trace;
  for (const where of [[], ["--url", server.url]]) {
    for (const [args, code] of [
      [windows(durationUs + 1), 0],
      [windows(Math.round(durationUs / 4)), 2],
      [[...windows(durationUs), "source=heap_alloc"], 3],
    ]) {
      const result = await run(["call", "compare_traces", ...args, ...where]);
      assert.equal(result.code, code, result.stdout.slice(0, 600));
    }
  }
});

test("each command has --help, and mistakes get the nearest name", async () => {
  const commands = [...(await output(["--help"])).matchAll(/^ {2}(\w+) /gm)].map(([, name]) => name);
  assert.ok(
    ["serve", "call", "stdio", "upload", "token", "cert", "config", "tools"].every((name) => commands.includes(name)),
  );
  for (const name of commands) {
    assert.match(await output([name, "--help"]), new RegExp(`^Usage: etwlens ${name} `));
  }
  assert.match(await output(["call", "list_processes", "--help"]), /processName/);
  assert.match(await output(["tools"]), /^# [^]*cpu_top_functions/);
  assert.equal(await output(["--version"]), `etwlens ${(await server.request("GET", "/healthz")).json.version}\n`);
  for (const [args, message] of [
    [["sevre"], /nearest is 'serve'/],
    [["serve", "--lisen", "x"], /Did you mean --listen/],
    [["serve", "--workers"], /--workers.*value|value.*--workers/],
    [["serve", "--max-upload", "lots"], /max-upload cannot be 'lots'/],
    [
      ["serve", "--listen", `127.0.0.1:${server.port}`, "--data-dir", nativePath(scratchFolder())],
      /Cannot listen.*--listen/,
    ],
  ]) {
    const { code, stdout, stderr } = await run(args);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, message);
  }
});

test("a server takes its settings from a file, whose paths start at its folder, and flags win", async (t) => {
  mkdirSync(join(folder, "etc"));
  const text = '\uFEFF# Saved by PowerShell\r\ntrace-root = ".."\r\nmax-upload = 1.5 GB\r\nmemory-limit = 1G\r\n';
  const own = await startServer(["--config", newFile("etc/a.conf", text, "utf16le"), "--memory-limit=512m"]);
  t.after(() => own.stop());
  assert.equal((await own.api("load_trace", { path: "é a.etl" })).complete, true);
  assert.equal((await own.request("OPTIONS", "/tus")).headers["tus-max-size"], String(1.5 * 2 ** 30));
  assert.equal(await own.metric("memory_limit_bytes"), 512 << 20);
});

test("the example configuration holds every flag of serve, and its defaults pass the check", async () => {
  const sample = await output(["config", "example"]);
  const flags = [...(await output(["serve", "--help"])).matchAll(/^ {2}--([\w-]+)/gm)].map(([, name]) => name);
  assert.deepEqual(
    flags.filter((name) => !sample.includes(`\n#${name} = `)),
    ["config"],
  );
  const defaults = sample.replace(/^#([\w-]+ = [a-z0-9][^|\n]*)$/gm, (line, setting) =>
    setting.includes("true") ? line : setting,
  );
  assert.match(await output(["config", "check", newFile("example.conf", defaults)]), /^listen = 127\.0\.0\.1:8642$/m);
});

test("config check names the line at fault, shows no secret and creates nothing", async () => {
  const check = (text) => run(["config", "check", newFile("check.conf", text)]);
  for (const [text, message] of [
    ["\n\nmax-uplaod = 1G", /line 3.*max-uplaod.*max-upload/],
    ["workers = many", /line 1.*workers cannot be 'many'/],
    ["workers = 1\nworkers = 2", /line 2.*twice/],
    ['{"listen": "x"}', /line 1.*key = value/],
    ["trace-root = no such folder", /no such folder/],
    ["listen = 99999", /HOST:PORT/],
    ["oidc-issuer = http://127.0.0.1:1", /--oidc-audience/],
    ["oidc-issuer = https://localhost\noidc-audience = a\noidc-role = x=boss", /x=boss/],
  ]) {
    const { code, stderr } = await check(text);
    assert.equal(code, 1, text);
    assert.match(stderr, message);
  }
  const { code, stdout } = await check("tls-password = sesame\ndata-dir = unmade");
  assert.ok(code === 0 && !stdout.includes("sesame") && !readdirSync(folder).includes("unmade"), stdout);
});

test("the docs name every route and every setting", async () => {
  const docs = (...names) => names.map((name) => readFileSync(join(projectFolder, "docs", name), "utf8")).join();
  const routes = Object.keys((await server.request("GET", "/openapi.json")).json.paths).filter(
    (route) => !route.startsWith("/api/"),
  );
  assert.deepEqual(
    routes.filter((route) => !docs("api.md").includes(`${route}\``)),
    [],
  );
  const keys = [...(await output(["config", "example"])).matchAll(/^#([\w-]+) = /gm)].map(([, key]) => key);
  assert.deepEqual(
    keys.filter((key) => !docs("configuration.md", "symbols.md").includes(key)),
    [],
  );
});
