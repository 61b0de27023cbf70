// The first minute: the generated example, and the curl line that the server prints for it.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import { output, until } from "./support/program.js";
import { startServer } from "./support/server.js";

const server = await startServer(["--example"]);
after(() => server.stop());

test(
  "the example says that it is generated, and its curl line answers",
  { skip: process.platform === "win32" },
  async () => {
    const [line] = await until(() => server.running.output.stdout.match(/curl .*\n/));
    assert.match(server.running.output.stdout, /generated/);
    const answer = JSON.parse(await output(["-c", line], { command: "sh" }));
    assert.ok(answer.totalSamples > 0 && answer.rows.length > 0, JSON.stringify(answer));
  },
);
