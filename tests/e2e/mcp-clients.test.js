// The official clients of both eras, over each way to reach etwlens.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { connect, eras } from "./support/mcp.js";
import { nativePath, scratchFolder, until } from "./support/program.js";
import { addToken, makeCertificate, startServer } from "./support/server.js";
import { distinctCopy, endlessFlags, endlessTrace, exampleTrace, needsSparseFiles } from "./support/traces.js";

const example = await exampleTrace();
const [root, dataDir] = [scratchFolder(), scratchFolder()];
const rootFlags = ["--trace-root", nativePath(root), ...endlessFlags];
const { flags, ca, cert } = await makeCertificate();
const token = await addToken(dataDir, "ann");
const plain = await startServer(rootFlags);
const secure = await startServer([...rootFlags, ...flags], { dataDir, ca, token });
after(() => Promise.all([plain.stop(), secure.stop()]));

const ways = {
  HTTP: { target: plain, server: plain },
  "HTTPS with a token": { target: secure, server: secure },
  stdio: { target: { args: ["stdio", ...rootFlags] } },
  "the stdio bridge": {
    target: { args: ["stdio", "--url", secure.url, "--ca-cert", nativePath(cert)], env: { ETWLENS_TOKEN: token } },
    server: secure,
  },
};

await plain.upload("example.etl", example);
const expected = await plain.api("cpu_top_functions", { path: "example.etl", groupBy: "module" });

for (const [way, { target, server }] of Object.entries(ways)) {
  for (const era of eras) {
    test(`the ${era} client over ${way}`, async (t) => {
      const { client, call } = await connect(era, target);
      t.after(() => client.close());
      const path = `${era} ${way} é.etl`;
      writeFileSync(join(root, path), distinctCopy(example));

      await t.test("lists annotated tools", async () => {
        const { tools } = await client.listTools();
        assert.equal(tools.find((tool) => tool.name === "cpu_top_functions").annotations.readOnlyHint, true);
        assert.equal(tools.find((tool) => tool.name === "delete_trace").annotations.destructiveHint, true);
        assert.match(client.getInstructions().slice(0, 250), /ETW.*\.etl.*slow.*CPU/);
      });

      await t.test("gets the answer that /api gives, in both forms", async () => {
        const result = await call("cpu_top_functions", { path, groupBy: "module" });
        assert.ok(expected.totalSamples > 0);
        assert.deepEqual(result.structuredContent.rows, expected.rows);
        assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
      });

      await t.test("gets a failure as a result that says so", async () => {
        const result = await call("list_processes", { path, procesName: "x" });
        assert.equal(result.isError, true);
        assert.match(result.content[0].text, /list_processes failed.*procesName.*processName/);
        await assert.rejects(call("list_proceses", {}), { code: -32602 });
      });

      await t.test("reads prompts and a trace's summary", async () => {
        const { messages } = await client.getPrompt({ name: "hang", arguments: { path } });
        assert.ok(messages[0].content.text.includes(path));
        const { uri } = (await client.listResources()).resources.find((resource) => resource.name === path);
        const { contents } = await client.readResource({ uri });
        assert.equal(JSON.parse(contents[0].text).complete, true);
      });

      await t.test("receives rising progress, and cancels the load", needsSparseFiles, async () => {
        const cancel = new AbortController();
        const steps = [];
        const onprogress = (step) => steps.push(step.progress) === 3 && cancel.abort("enough");
        const args = { path: endlessTrace(root, example) };
        await assert.rejects(call("load_trace", args, { onprogress, signal: cancel.signal }), /enough/);
        assert.ok(steps[0] < steps[1] && steps[1] < steps[2], `${steps}`);
        await until(async () => !server || (await server.metric("loads_running")) === 0);
        assert.equal((await call("list_processes", { path })).isError, undefined);
      });
    });
  }
}
