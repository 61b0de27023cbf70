// Programs rely on every name in surface.txt. With UPDATE_SURFACE=1, new names are added to it; none is ever taken out.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { nativePath, needsShared, output, projectFolder, scratchFolder, sharedFile } from "./support/program.js";
import { startServer } from "./support/server.js";

const file = join(projectFolder, "tests/e2e/surface.txt");
const recorded = readFileSync(file, "utf8").split(/\r?\n/).filter(Boolean);

const roots = needsShared.skip ? [] : ["--trace-root", nativePath(sharedFile("traces"))];
const server = await startServer(["--example", "--offline", ...roots]);
after(() => server.stop());
const { paths } = (await server.request("GET", "/openapi.json")).json;
const tools = Object.entries(paths)
  .filter(([path]) => /^\/api\/\w+$/.test(path))
  .map(([path, { post }]) => ({ name: path.slice("/api/".length), ...post.requestBody.content["application/json"] }));

function check(kinds, names) {
  const found = new Set(names);
  const ours = new Set(recorded.filter((line) => kinds.includes(line.split(" ")[0])));
  const added = [...found].filter((name) => !ours.has(name));
  if (process.env.UPDATE_SURFACE) {
    recorded.push(...added);
    writeFileSync(file, `${recorded.sort().join("\n")}\n`);
  } else {
    assert.deepEqual(added, [], "New names: run this test with UPDATE_SURFACE=1");
  }
  const missing = [...ours].filter((name) => !found.has(name));
  assert.deepEqual(missing, [], "These were released, and must stay");
}

function* argumentNames(prefix, schema) {
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    yield `${prefix}${name}`;
    yield* (property.enum ?? []).map((choice) => `${prefix}${name}=${choice}`);
    yield* argumentNames(`${prefix}${name}.`, property.items ?? property);
  }
}

// Their keys come from the trace or from the question.
const OPEN_OBJECTS = ["fields", "arguments", "group", "byState"];

function* fieldNames(prefix, value) {
  if (Array.isArray(value)) {
    for (const item of value) {
      yield* fieldNames(prefix, item);
    }
  } else if (value && typeof value === "object") {
    for (const [name, member] of Object.entries(value)) {
      yield `${prefix}${name}`;
      if (!OPEN_OBJECTS.includes(name)) {
        yield* fieldNames(`${prefix}${name}.`, member);
      }
    }
  }
}

test("routes, tools and arguments stay", () => {
  const routes = Object.entries(paths)
    .filter(([path]) => !/^\/api\/\w+$/.test(path))
    .flatMap(([path, methods]) => Object.keys(methods).map((method) => `route ${method.toUpperCase()} ${path}`));
  const named = tools.flatMap(({ name, schema }) => [`tool ${name}`, ...argumentNames(`argument ${name} `, schema)]);
  check(["route", "tool", "argument"], [...routes, ...named]);
});

test("commands, flags and configuration keys stay", async () => {
  const all = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
  const names = all(await output(["config", "example"]), /^#([a-z-]+) =/gm).map((key) => `key ${key}`);
  for (const command of all(await output(["--help"]), /^ {2}([a-z]+) {2}/gm)) {
    const flags = all(await output([command, "--help"]), /^ {2}(--[a-z-]+)/gm);
    names.push(`command ${command}`, ...flags.map((flag) => `flag ${command} ${flag}`));
  }
  check(["key", "command", "flag"], names);
});

/** A tool's answers: as its example asks, and with less. `known` replaces the example's made-up values. */
async function answersOf({ name, schema, example }, known) {
  const keys = Object.keys(example);
  const isNeeded = (key) => /path|function/i.test(key) || schema.required?.includes(key);
  const answers = [];
  for (const chosen of [keys, keys.filter((key) => isNeeded(key) || key in known), keys.filter(isNeeded)]) {
    const json = Object.fromEntries(chosen.map((key) => [key, known[key] ?? example[key]]));
    const reply = await server.request("POST", `/api/${name}`, { json });
    answers.push(...(reply.status === 200 ? [reply.json] : []));
  }
  return answers;
}

const needsGenerator = { skip: needsShared.skip || (process.platform === "win32" && "needs the Linux build of bench/") };

test("the fields of answers stay", needsGenerator, async () => {
  const busy = join(scratchFolder(), "busy.etl");
  await output([busy, "2"], { command: join(projectFolder, "build/bench/busy_trace") });
  const traces = [
    { path: "example.etl", pid: 1000, tid: 1004 },
    { path: (await server.upload("busy.etl", readFileSync(busy))).traceId, pid: 1000, tid: 20000 },
    { path: "net452-x64.etl.zip", pid: 3676, tid: 3680 },
    { path: "http-server.etl", pid: 4, tid: 0 },
  ];
  const comesLast = ({ name }) => ["unload_trace", "delete_trace"].indexOf(name);
  const names = [];
  for (const { path, pid, tid } of traces) {
    const known = { path, baselinePath: path, pid, pids: [pid], parentPid: pid, tid, function: "?!?" };
    for (const tool of [...tools].sort((a, b) => comesLast(a) - comesLast(b))) {
      for (const answer of await answersOf(tool, tool.name === "set_symbol_path" ? { path: "" } : known)) {
        names.push(...fieldNames(`field ${tool.name} `, answer));
        known.function = known.focusFunction = answer.rows?.[0]?.function ?? known.function;
        known.handoffId = answer.handoffId ?? known.handoffId;
      }
    }
  }
  check(["field"], names);
});
