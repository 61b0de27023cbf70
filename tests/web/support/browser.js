// Chromium, as found on PATH or named by CHROMIUM, with pages that note every console error.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

// The time limit only ends a test that has already failed.
const PATIENCE_MS = 60_000;

export function launchBrowser() {
  const places = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = places.flatMap((place) => names.map((name) => join(place, name))).find(existsSync);
  const executablePath = process.env.CHROMIUM ?? found;
  assert.ok(executablePath, "There is no chromium on PATH. Install it, or set CHROMIUM.");
  // No name resolves, so neither the browser nor a page can reach beyond this machine.
  const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath, args });
}

/**
 * A page in a profile of its own, at a laptop's size.
 * @param {import("playwright-core").Browser} browser
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function freshPage(browser, options) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  /** @type {string[]} */
  const errors = [];
  context.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  context.on("weberror", (error) => errors.push(String(error.error().stack)));
  return { page: await context.newPage(), context, errors };
}

/**
 * Waits until nothing has been loading for two frames.
 * @param {Page} page
 */
export async function settled(page) {
  await page.waitForFunction(async () => {
    const frame = () => new Promise(requestAnimationFrame);
    for (let calm = 0; calm < 2; calm += document.querySelector('[aria-busy="true"], .loading') ? -calm : 1) {
      await frame();
    }
    return true;
  });
}

/**
 * Drags across the timeline.
 * @param {Page} page
 * @param {number} from a share of its width
 * @param {number} to
 */
export async function dragWindow(page, from, to) {
  const box = await page.getByRole("application", { name: "Time window" }).boundingBox();
  assert.ok(box);
  await page.mouse.move(box.x + box.width * from, box.y + 10);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * to, box.y + 10);
  await page.mouse.up();
}

/**
 * The text of each cell of a table's body.
 * @param {Page} page
 * @param {string} name
 */
export async function tableRows(page, name) {
  await settled(page);
  const table = page.getByRole("table", { name, exact: true });
  return table.evaluate((/** @type {HTMLTableElement} */ { tBodies }) =>
    [...tBodies[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent.trim())),
  );
}

/**
 * Each named frame of the flame graph, as its name with its weight, and its place.
 * @param {Page} page
 */
export async function drawnFrames(page) {
  await settled(page);
  return page
    .locator('div[role="treeitem"]')
    .evaluateAll((frames) => frames.map(({ ariaLabel, style }) => [ariaLabel, style.left, style.width]));
}

/**
 * The parameters of a page's address. The page is asked, since page.url() hears of a change later.
 * @param {Page} page
 */
export const addressOf = (page) =>
  page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.split("?")[1])));

/**
 * @param {Page} page
 * @param {string} name
 */
export async function openView(page, name) {
  await page.locator("nav.tabs").getByText(name, { exact: true }).click();
  await settled(page);
}

/**
 * Sets a field, as Enter does.
 * @param {Page} page
 * @param {string} label
 * @param {string} text
 */
export async function enter(page, label, text) {
  const field = page.getByLabel(label, { exact: true });
  await field.fill(text);
  await field.press("Enter");
  await settled(page);
}
