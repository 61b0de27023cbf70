// The README's curl lines, as they are written.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { needsShared, output, projectFolder, sharedFile } from "./support/program.js";
import { startServer } from "./support/server.js";

const options = { skip: needsShared.skip || (process.platform === "win32" && "needs a POSIX shell") };

test("the README's lines upload a trace, show progress and print its hottest modules", options, async (t) => {
  const server = await startServer(["--example"]);
  t.after(() => server.stop());
  const [, lines] = readFileSync(join(projectFolder, "README.md"), "utf8").match(/```sh\n(id=[^`]*)```/);
  const script = lines.replaceAll("http://127.0.0.1:8642", server.url).replace("../shared", sharedFile(""));
  const printed = await output(["-ec", script], { command: "sh" });
  assert.match(printed, /^event: progress\n[^]*^event: result\n/m);
  const expected = JSON.parse(readFileSync(sharedFile("expected/net452-x64.json"), "utf8")).cpu.byModule.slice(0, 5);
  const { rows } = JSON.parse(printed.trim().split("\n").at(-1));
  assert.deepEqual(
    rows.map((row) => ({ module: row.function, samples: row.exclusiveSamples })),
    expected,
  );
});
