// Runs each `etwlens call` of the walk-throughs, and checks its answer against the JSON that the page shows for it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { nativePath, needsShared, output, projectFolder, scratchFolder, sharedFile } from "./support/program.js";
import { startServer } from "./support/server.js";

/** The part of `actual` that `shown` names. A list in a page shows the first items, unless it is empty. */
function cutLike(actual, shown) {
  if (Array.isArray(shown) && Array.isArray(actual) && shown.length > 0) {
    return shown.map((item, index) => cutLike(actual[index], item));
  }
  if (shown?.constructor === Object && actual?.constructor === Object) {
    return Object.fromEntries(Object.keys(shown).map((key) => [key, cutLike(actual[key], shown[key])]));
  }
  return actual;
}

async function walkThrough(page, adapt, options) {
  const text = readFileSync(join(projectFolder, "docs", page), "utf8").replaceAll("\r\n", "\n");
  const steps = [...text.matchAll(/```sh\netwlens (call .*)\n```\n\n```json\n([^`]*)```/g)];
  assert.ok(steps.length > 0);
  assert.equal(steps.length, text.match(/^etwlens call/gm).length, "a command has no answer after it");
  for (const [, command, json] of steps) {
    const shown = JSON.parse(json);
    const answer = JSON.parse(await output(adapt(command.split(" ")), options));
    assert.deepEqual(cutLike(answer, shown), shown, command);
  }
}

test("the example's walk-through gives the answers that it shows", async (t) => {
  const server = await startServer(["--example"]);
  t.after(() => server.stop());
  await walkThrough("example.md", (words) => words.map((word) => word.replace("http://127.0.0.1:8642", server.url)));
});

test("the PowerPoint walk-through gives the answers that it shows", needsShared, async () => {
  const flags = ["--data-dir", nativePath(scratchFolder())];
  await walkThrough("ui-delay.md", (words) => [...words, ...flags], { cwd: sharedFile("traces") });
});
