// Usage: node bench/web.js [MEGABYTES]
// With a busy trace of that size loaded (1024 by default), drags windows on the page's timeline in Chromium, and times
// each from the mouse's release until the view has been drawn again. It fails if a median passes the target.
import assert from "node:assert/strict";
import { join } from "node:path";

import { dragWindow, freshPage, launchBrowser, settled } from "../tests/web/support/browser.js";
import { built, percentile, runProgram, scratchFolder, startServer } from "./support/measure.js";

const TARGET_MS = 500;
const DRAGS = 7;
const WINDOW_SHARES = [0.01, 0.1, 0.5];

const megabytes = process.argv[2] ?? "1024";
const [root, path] = [scratchFolder(), "busy.etl"];
runProgram(built("bench/busy_trace"), [join(root, path), megabytes]);
const server = await startServer(["--trace-root", root]);
const browser = await launchBrowser();
const { page, errors } = await freshPage(browser);

/** Runs in the page. A timer set in an animation frame fires once that frame has been painted. */
function timeNextRedraw() {
  const frame = () => new Promise(requestAnimationFrame);
  const released = new Promise((done) =>
    addEventListener("pointerup", (event) => done(event.timeStamp), { once: true }),
  );
  const elapsed = released.then(async (start) => {
    do {
      await frame();
    } while (document.querySelector('[aria-busy="true"]'));
    await new Promise((done) => setTimeout(done));
    return performance.now() - start;
  });
  return { elapsed };
}

/**
 * @param {number} share of the trace
 * @param {number} drag no two have the same window
 */
async function redrawMs(share, drag) {
  const [before, timing] = [page.url(), await page.evaluateHandle(timeNextRedraw)];
  const from = ((1 - share) * (drag + 0.5)) / DRAGS;
  await dragWindow(page, from, from + share);
  const ms = await timing.evaluate(({ elapsed }) => elapsed);
  assert.notEqual(page.url(), before);
  assert.deepEqual([errors, await page.getByRole("alert").allTextContents()], [[], []]);
  return ms;
}

const [{ function: hottest }] = (await server.api("top_stacks", { path })).rows;
const [{ tid }] = (await server.api("cpu_precise_analysis", { path })).rows;
const views = {
  Overview: {},
  "Flame graph, CPU": { view: "flame" },
  "Flame graph, waits": { view: "flame", source: "wait" },
  Functions: { view: "functions" },
  Callers: { view: "callers", function: hottest },
  "Critical path": { view: "critical-path", tid },
  Events: { view: "events" },
};

console.log(
  `| Redraw with ${megabytes} MB loaded: median (worst) ms | ${WINDOW_SHARES.map((share) => `${100 * share}% window`).join(" | ")} |`,
);
console.log(`|---|${"---|".repeat(WINDOW_SHARES.length)}`);
for (const [name, params] of Object.entries(views)) {
  await page.goto(`${server.url}/#/trace?${new URLSearchParams({ path, ...params })}`);
  await settled(page);
  const cells = [];
  for (const share of WINDOW_SHARES) {
    const times = [];
    while (times.length < DRAGS) {
      times.push(await redrawMs(share, times.length));
    }
    const isMissed = percentile(times) > TARGET_MS;
    cells.push(`${percentile(times).toFixed(0)} (${Math.max(...times).toFixed(0)})${isMissed ? " (missed)" : ""}`);
    process.exitCode ||= Number(isMissed);
  }
  console.log(`| ${name} | ${cells.join(" | ")} |`);
}
await browser.close();
await server.stop();
