// Each view, reached by a tool's link or by hand, against the tool's own answer.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, describe, test } from "node:test";

import { nativePath, scratchFolder } from "../e2e/support/program.js";
import { startServer } from "../e2e/support/server.js";
import { buildHot, lineOf, needsLlvm, startSymbolServer, writeTrace } from "../e2e/support/symbols.js";
import { endlessFlags, endlessTrace, exampleTrace, needsSparseFiles } from "../e2e/support/traces.js";
import {
  addressOf,
  dragWindow,
  drawnFrames,
  enter,
  freshPage,
  launchBrowser,
  openView,
  settled,
  tableRows,
} from "./support/browser.js";

const path = "example.etl";
const root = scratchFolder();
const store = await startSymbolServer();
const flags = ["--example", "--trace-root", nativePath(root), "--symbol-allow", store.url, ...endlessFlags];
const [server, browser] = await Promise.all([startServer(flags), launchBrowser()]);
const { page, errors } = await freshPage(browser);

async function open(url) {
  await page.goto(url);
  await settled(page);
}

const visit = (params) => open(`${server.url}/#/trace?${new URLSearchParams({ path, ...params })}`);

async function follow(tool, args) {
  const answer = await server.api(tool, { path, ...args });
  await open(answer.viewUrl);
  return answer;
}

const column = async (table, at) => (await tableRows(page, table)).map((row) => row[at]);

/** The browser itself logs a request that the server refuses. */
async function expectRefusal(message) {
  assert.match(await page.getByRole("alert").textContent(), message);
  errors.splice(0).forEach((error) => assert.match(error, /^Failed to load resource: .* 40[04] /));
}

const commas = (number) => number.toLocaleString("en");

describe("the views", () => {
  afterEach(() => assert.deepEqual(errors.splice(0), []));
  after(() => Promise.all([browser.close(), server.stop(), store.stop()]));

  test("a tool's link keeps every filter, and shows those that have no control", async () => {
    const args = {
      processName: "build",
      groupBy: "module",
      sortBy: "inclusive",
      exclude: ["nothing", "Serve"],
      waitReason: "UserRequest",
    };
    const all = await server.api("wait_top_stacks", { path, groupBy: "module", sortBy: "inclusive" });
    const { rows } = await follow("wait_top_stacks", args);
    assert.ok(rows.length && rows.length < all.rows.length);
    assert.deepEqual(
      await column("Top functions", 4),
      rows.map((row) => row.function),
    );
    assert.equal(await page.getByLabel("Drop").inputValue(), "nothing; Serve");
    await page.getByRole("link", { name: "waitReason: UserRequest" }).waitFor();

    await page.getByLabel("Source", { exact: true }).selectOption("cpu");
    const cpu = await server.api("cpu_top_functions", { path, ...args, waitReason: undefined });
    assert.deepEqual(
      await column("Top functions", 2),
      cpu.rows.map((row) => commas(row.inclusiveSamples)),
    );
  });

  test("the keys alone set a window, and walk, zoom and search the flame graph", async () => {
    await visit({ view: "flame", startUs: 0, endUs: 800_000 });
    await page.getByRole("application").focus();
    await page.keyboard.press("+");
    await page.keyboard.press("ArrowRight");
    const { startUs, endUs } = await addressOf(page);
    assert.deepEqual([startUs, endUs], ["400000", "800000"]);
    const { nodes, totalWeight } = await server.api("call_tree", { path, startUs, endUs });
    const before = await drawnFrames(page);

    await page.getByRole("tree").focus();
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter"]) {
      await page.keyboard.press(key);
    }
    const second = nodes.filter(({ depth }) => depth === 2)[1];
    assert.deepEqual((await drawnFrames(page))[3], [`${second.function}, ${second.weight} samples`, "0%", "100%"]);
    await page.keyboard.press("Escape");
    assert.deepEqual(await drawnFrames(page), before);

    await page.getByRole("searchbox").fill("scan.");
    const matching = await server.api("call_tree", { path, startUs, endUs, include: "scan." });
    const pct = ((100 * matching.totalWeight) / totalWeight).toFixed(1);
    assert.equal(await page.getByText("Matches:").textContent(), `Matches: ${pct}%`);
  });

  test("a window given as times of day is drawn, zoomed to, and replaced by a drag", async () => {
    const start = Date.parse((await server.api("load_trace", { path })).startTimeUtc);
    const [startTime, endTime] = [200, 600].map((ms) => new Date(start + ms).toISOString());
    await follow("call_tree", { startTime, endTime });
    assert.equal(await page.locator(".selection").textContent(), "400 ms");
    await page.getByRole("button", { name: "Zoom in" }).click();
    await settled(page);
    await dragWindow(page, 0.25, 0.5);
    const address = await addressOf(page);
    assert.deepEqual(
      [Math.round(address.startUs / 1e4), Math.round(address.endUs / 1e4), address.startTime],
      [30, 40, undefined],
    );
  });

  test("a tool with no view of its own links to its rows, but a link cannot run one that writes", async () => {
    const { rows } = await follow("file_io_top_files", { endUs: 300_000 });
    assert.ok(rows.length > 1);
    assert.deepEqual(
      await column("Rows", 0),
      rows.map((row) => row.file),
    );
    await visit({ view: "answer", tool: "annotate_trace", symptom: "planted" });
    assert.match(await page.getByRole("alert").textContent(), /only run a tool that reads/);
    assert.equal((await server.api("list_traces", { search: "planted" })).totalCount, 0);
  });

  test("a finding opens its evidence", async () => {
    const { findings } = await follow("triage");
    await page.getByText(findings[0].summary).waitFor();
    await page.getByRole("button", { name: "Evidence" }).first().click();
    await page.getByRole("region", { name: findings[0].evidence.tool }).getByRole("table").first().waitFor();
  });

  test("the critical path has a lane for each thread, and its segments tile the window", async () => {
    const { segments } = await follow("critical_path", { tid: 1004, startUs: 3000, endUs: 53_000 });
    const lanes = await page.locator(".path-lanes .lane-name").allTextContents();
    assert.deepEqual(
      lanes.map((lane) => lane.split(" · ").slice(0, 2).join()),
      ["build,1004", "scansvc,2004"],
    );
    const widths = await page
      .locator(".track > div")
      .evaluateAll((all) => all.map(({ style }) => parseFloat(style.width)));
    assert.deepEqual([widths.length, widths.reduce((a, b) => a + b).toFixed(2)], [segments.length, "100.00"]);
    await page.locator(".track > .state-disk").click();
    await page
      .getByRole("group", { name: "The chosen segment" })
      .getByText(segments.find(({ file }) => file).file)
      .waitFor();
    await page.keyboard.press("ArrowRight");
    assert.equal(Number((await addressOf(page)).segment), segments.find(({ file }) => file).endUs);
  });

  test("the differential graph has the comparison's totals, and colours what grew", async () => {
    const { traceId } = await server.upload("earlier.etl", await exampleTrace());
    const windows = { startUs: 0, endUs: 1_200_000, baselineStartUs: 0, baselineEndUs: 300_000 };
    const { total, rows } = await follow("compare_traces", { baselinePath: traceId, pid: 2000, ...windows });
    assert.deepEqual((await column("Changes", 1)).slice(0, 2), [`+${total.delta}`, `+${rows[0].delta}`]);
    const details = page.locator(".flame-details");
    assert.ok((await details.textContent()).includes(`${total.baseline} → ${total.current} samples (+${total.delta})`));
    const colour = () => page.getByRole("treeitem", { name: rows[0].function }).getAttribute("class");
    assert.match(await colour(), /^grew shade-[34]/);

    await page.getByLabel("Per second").check();
    await page.getByLabel("Widths").selectOption("baseline");
    assert.equal((await drawnFrames(page))[0][0], `All, ${total.baseline} samples`);
    assert.doesNotMatch(await colour(), /grew|shrank/, "the load is steady, so its rate has not changed");
  });

  test("event counts lead to rows, which page", async () => {
    const { groups } = await server.api("query_events", { path, groupBy: "eventName" });
    await visit({ view: "events" });
    assert.deepEqual(
      await column("Event counts", 0),
      groups.map((group) => commas(group.count)),
    );
    await page.getByRole("link", { name: groups[0].key, exact: true }).click();
    await settled(page);
    await page.getByRole("button", { name: "Next" }).click();
    const { rows } = await server.api("query_events", { path, event: groups[0].key, offset: 100, top: 100 });
    assert.deepEqual(
      (await column("Events", 0)).map((ms) => Number(ms.replace(/\D/g, ""))),
      rows.map((row) => row.timeUs),
    );

    const { counts } = await follow("find_marker", { nameSubstring: "Process", mode: "count_by_process" });
    assert.deepEqual(
      await column("Event counts", 2),
      counts.map(({ key }) => key),
    );
  });

  test("SQL runs in the window, keeps 64-bit integers, and shows its errors", async () => {
    await visit({ view: "sql", endUs: 500_000 });
    const run = async (sql) => {
      await page.getByLabel("SQL query").fill(sql);
      await page.keyboard.press("Control+Enter");
    };
    await run("SELECT count(*), 9007199254740993, NULL FROM samples");
    const { totalSamples } = await server.api("cpu_top_functions", { path, endUs: 500_000 });
    assert.deepEqual(await tableRows(page, "Result"), [[String(totalSamples), "9007199254740993", "NULL"]]);
    await run("SELECT * FROM nowhere");
    await expectRefusal(/nowhere/);
    assert.equal(await page.getByRole("table").count(), 0);
  });

  test(
    "a failed symbol load leads to its log; mended, the source and the instructions show their heat",
    needsLlvm,
    async () => {
      const hot = buildHot();
      const stack = (leaf) => `hot+0x${leaf.toString(16)}<hot+0x${hot.afterCall.toString(16)}`;
      writeTrace(
        join(root, "hot.etl"),
        [hot.image],
        [
          [7, stack(hot.divide)],
          [3, stack(hot.multiply)],
        ],
      );
      await visit({ path: "hot.etl", view: "functions" });
      await page.getByRole("link", { name: "Open the module report" }).click();
      await enter(page, "Also look in", store.url);
      await page.getByRole("table", { name: "Modules" }).locator("summary").click();
      await page.getByRole("list", { name: "Places tried" }).getByText(`${store.url}/${hot.pdbKey}`).first().waitFor();
      assert.ok((await column("Remembered failures", 0)).includes(`${store.url}/${hot.pdbKey}`));

      store.files.set(`/${hot.pdbKey}`, hot.pdb);
      await page.getByRole("button", { name: "Forget them and ask again" }).click();
      await page.getByText("Loaded", { exact: true }).waitFor();
      await page.locator("input[type=file]").setInputFiles(join(hot.folder, "hot.exe"));
      await page.getByText("hot.exe: 1 file stored.").waitFor();

      await openView(page, "Source");
      await page.getByRole("link", { name: "hot!hot", exact: true }).click();
      assert.deepEqual(
        (await tableRows(page, "Source lines")).map((row) => row.slice(0, 4)),
        [
          ["7", "7", "hot.c", String(lineOf("divides"))],
          ["", "3", "hot.c", String(lineOf("inlines"))],
        ],
      );
      await openView(page, "Disassembly");
      const heated = (await tableRows(page, "Instructions")).filter((row) => row[1]);
      assert.deepEqual(
        heated.map((row) => [row[1], row[3].split(" ")[0]]),
        [
          ["7", "div"],
          ["3", "imul"],
        ],
      );
    },
  );

  test("every view says so when the scope is empty, and fits a small laptop", async () => {
    await page.setViewportSize({ width: 1024, height: 700 });
    const extras = {
      callers: { function: "a!b" },
      compare: { baselineEndUs: 1000 },
      sql: { sql: "SELECT * FROM samples" },
    };
    for (const view of [
      "overview",
      "flame",
      "functions",
      "callers",
      "source",
      "disassembly",
      "critical-path",
      "compare",
      "events",
      "sql",
      "symbols",
    ]) {
      await visit({ view, pid: 99_999, ...extras[view] });
      assert.ok(await page.locator(".empty").count(), view);
      assert.deepEqual(await page.getByRole("alert").allTextContents(), [], view);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), view);
    }
  });

  test("a load shows its progress, and a missing trace its error", needsSparseFiles, async () => {
    await page.goto(`${server.url}/#/trace?path=${endlessTrace(root, await exampleTrace())}`);
    await page.locator("progress[value]").waitFor({ state: "attached" });
    await visit({ path: "absent.etl" });
    await expectRefusal(/absent\.etl/);
  });
});
