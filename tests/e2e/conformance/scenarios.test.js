// The official MCP conformance suite: each scenario that needs no fixture of its own. It takes Node 22.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, describe, test } from "node:test";

import { output, projectFolder, scratchFolder } from "../support/program.js";
import { startServer } from "../support/server.js";

const suite = join(projectFolder, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const baseline = join(projectFolder, "tests/e2e/conformance/baseline.yml");
const inBoth = [
  "tools-list",
  "prompts-list",
  "resources-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];
const scenarios = {
  "2025-11-25": ["server-initialize", "server-session-lifecycle", "ping", ...inBoth],
  "2026-07-28": ["server-stateless", "http-header-validation", "caching", "sep-2164-resource-not-found", ...inBoth],
};

const server = await startServer(["--example"]);
after(() => server.stop());
const env = { NODE_COMPILE_CACHE: scratchFolder() };

describe("conformance", { concurrency: 3 }, () => {
  for (const [version, names] of Object.entries(scenarios)) {
    for (const name of names) {
      test(`${name} at ${version}`, async () => {
        const args = [
          "--url",
          `${server.url}/mcp`,
          "--spec-version",
          version,
          "--scenario",
          name,
          "--expected-failures",
          baseline,
        ];
        // A run that skips every check succeeds too.
        assert.match(
          await output([suite, "server", ...args], { command: process.execPath, cwd: scratchFolder(), env }),
          /Passed: [1-9]/,
        );
      });
    }
  }
});
