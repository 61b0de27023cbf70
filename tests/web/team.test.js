// A team's server, with tokens and behind a path prefix: sign in, upload, look, share.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { after, describe, test } from "node:test";
import { promisify } from "node:util";

import { nativePath, needsShared, output, scratchFolder, sharedFile } from "../e2e/support/program.js";
import { addToken, startServer } from "../e2e/support/server.js";
import { distinctCopy, exampleTrace } from "../e2e/support/traces.js";
import {
  addressOf,
  dragWindow,
  drawnFrames,
  freshPage,
  launchBrowser,
  openView,
  settled,
  tableRows,
} from "./support/browser.js";

const PREFIX = "/tools/etw";

// It serves nothing outside the prefix, so a request that forgets it is a console error. One upload never ends.
const proxy = createServer((incoming, outgoing) => {
  if (!incoming.url.startsWith(PREFIX)) {
    return void outgoing.writeHead(404).end();
  }
  if (incoming.url.endsWith("/held.etl")) {
    return void incoming.resume();
  }
  const { method, headers } = incoming;
  const onward = request(server.url + (incoming.url.slice(PREFIX.length) || "/"), { method, headers });
  onward.on("response", (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)));
  incoming.pipe(onward.on("error", () => outgoing.destroy()));
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
const base = `http://127.0.0.1:${proxy.address().port}${PREFIX}`;

const dataDir = scratchFolder();
const [ann, bob] = [await addToken(dataDir, "ann"), await addToken(dataDir, "bob", "reader")];
const server = await startServer(["--public-url", base], { dataDir, token: ann });
const [browser, example] = await Promise.all([launchBrowser(), exampleTrace()]);

async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
  await page.getByText("Sign out").waitFor();
  await settled(page);
}

const count = (cell) => Number(cell.replaceAll(",", ""));

describe("the page on a team's server", async () => {
  const { page, errors } = await freshPage(browser, { permissions: ["clipboard-read", "clipboard-write"] });
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  after(async () => {
    await browser.close();
    proxy.closeAllConnections();
    proxy.close();
    await server.stop();
  });

  test("admits only its own script, and asks for a token", async () => {
    const reply = await page.goto(base); // with no last slash
    const policy = reply.headers()["content-security-policy"];
    assert.match(
      policy,
      /^default-src 'none'; script-src 'sha256-[^ ]+'; style-src 'sha256-[^ ]+'; connect-src 'self';/,
    );
    assert.doesNotMatch(policy, /unsafe|\*|https?:/);

    await page.getByLabel("Token").fill("not-a-token");
    await page.keyboard.press("Enter");
    assert.match(await page.getByRole("alert").textContent(), /token/i);
    assert.match(errors.splice(0).join("|"), /^[^|]*401[^|]*$/);

    await signIn(page, ann);
    await page.getByText("No traces yet").waitFor();
    await button("Connect").click();
    await page.getByText("setup.ps1").waitFor();
    const lines = await page.getByRole("dialog").textContent();
    assert.ok(
      lines.includes(`${base}/mcp --header "Authorization: Bearer $ETWLENS_TOKEN"`) && !lines.includes(ann),
      lines,
    );
    await page.keyboard.press("Escape");
    assert.deepEqual(errors, []);
  });

  test("uploads a real trace, selects a window, zooms, and a teammate's link shows the same", needsShared, async () => {
    await page.locator("input[type=file]").setInputFiles(sharedFile("traces/net45-x86-ngen.etl.zip"));
    await page.getByRole("heading", { name: "net45-x86-ngen.etl.zip" }).waitFor();
    const { path } = await addressOf(page);
    const processes = await tableRows(page, "Processes");
    const samples = processes.map((row) => count(row[2]));
    assert.ok(samples[0] > 1000);
    assert.deepEqual(
      samples,
      [...samples].sort((a, b) => b - a),
    );
    assert.deepEqual(await page.locator(".panel h2").allTextContents(), ["Health", "Findings", "Processes"]);
    await page.getByText("None lost").waitFor();

    await page.getByRole("link", { name: processes[0][0], exact: true }).click();
    await openView(page, "Flame graph");
    const whole = await drawnFrames(page);
    await dragWindow(page, 0.4, 0.2);
    const { pid, startUs, endUs } = await addressOf(page);
    const { durationUs } = (await server.api("load_trace", { path })).trace;
    assert.deepEqual(
      [pid, (startUs / durationUs).toFixed(2), (endUs / durationUs).toFixed(2)],
      [processes[0][1], "0.20", "0.40"],
    );
    const expected = await server.api("cpu_top_functions", { path, pid, startUs, endUs, top: 100 });
    const windowed = await drawnFrames(page);
    assert.equal(windowed[0][0], `All, ${expected.totalSamples.toLocaleString("en")} samples`);
    assert.notEqual(windowed[0][0], whole[0][0]);

    const narrow = windowed.findLastIndex(([, , width]) => parseFloat(width) > 20 && parseFloat(width) < 80);
    await page.locator('div[role="treeitem"]').nth(narrow).click();
    const zoomed = await drawnFrames(page);
    assert.ok(zoomed.some(([label, , width]) => label === windowed[narrow][0] && width === "100%"));
    assert.notDeepEqual(zoomed, windowed);
    await button("Copy link").click();
    const link = await page.evaluate(() => navigator.clipboard.readText());

    const teammate = await freshPage(browser);
    await teammate.page.goto(link);
    await signIn(teammate.page, bob);
    assert.deepEqual(await drawnFrames(teammate.page), zoomed);
    await openView(teammate.page, "Functions");
    assert.deepEqual(
      (await tableRows(teammate.page, "Top functions")).map((row) => [row[4], count(row[0]), count(row[2])]),
      expected.rows.map((row) => [row.function, row.exclusiveSamples, row.inclusiveSamples]),
    );
    assert.equal(await teammate.page.getByText("Add to handoff").count(), 0, "a reader cannot make one");

    await page.goBack();
    assert.deepEqual(await drawnFrames(page), windowed);
    await page.getByRole("link", { name: "Open the module report" }).click();
    assert.ok((await tableRows(page, "Modules")).some((row) => row[0] === "clr" && row[3] === "Not found"));

    await page.getByRole("link", { name: "Traces" }).click();
    await page.getByRole("link", { name: "net45-x86-ngen.etl.zip" }).click();
    const reopened = await addressOf(page);
    assert.deepEqual([reopened.pid, reopened.startUs, reopened.endUs], [pid, startUs, endUs]);

    await output(["token", "revoke", "bob", "--data-dir", nativePath(dataDir)]);
    assert.deepEqual([errors, teammate.errors], [[], []]);
    await teammate.page.goBack();
    await teammate.page.getByLabel("Token").waitFor();
    await teammate.context.close();
  });

  test("shows a process, a function, a file and a note named with HTML as text", async () => {
    const [program, method, file] = ["<img src=x>", "<b id='b'>x</b>", "<i>trace.etl"];
    const swap = (bytes, from, to, encoding) => {
      const [old, next] = [from, to].map((text) => Buffer.from(text, encoding).toString("latin1"));
      assert.ok(old.length === next.length && bytes.includes(old, "latin1"));
      return Buffer.from(bytes.toString("latin1").replaceAll(old, next), "latin1");
    };
    const trace = swap(swap(example, "scansvc.exe", program, "latin1"), "MatchSignatures", method, "utf16le");
    await page.goto(`${base}#/`);
    await page.getByText("Drop a trace here").waitFor();
    await settled(page);
    await page.evaluate(
      ([name, base64]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
      },
      [file, trace.toString("base64")],
    );
    await page.getByRole("heading", { name: "trace.etl" }).waitFor();
    const injected = () => page.locator("main :is(img, b, i, script)").count();

    assert.equal((await tableRows(page, "Processes"))[0][0], program);
    assert.equal(await injected(), 0);
    await openView(page, "Flame graph");
    assert.equal(await page.getByRole("treeitem").filter({ hasText: method }).count(), 1);
    assert.equal(await injected(), 0);
    await openView(page, "Functions");
    await page.getByRole("link", { name: method }).click();
    assert.match((await tableRows(page, "Called by"))[0][2], /ScanImage/);
    assert.equal(await injected(), 0);

    // The name's quotes survive a real shell.
    await button("curl", page.getByRole("region", { name: "Callers and callees" })).click();
    const line = await page.getByRole("figure", { name: "sh", exact: true }).locator("pre").textContent();
    const { stdout } = await promisify(execFile)("sh", ["-c", line], {
      env: { PATH: process.env.PATH, ETWLENS_TOKEN: ann },
    });
    assert.ok(JSON.parse(stdout).focusFunction.includes(method) && JSON.parse(stdout).focusInclusiveMetric > 0, stdout);
    await page.keyboard.press("Escape");

    await button("Add to handoff", page.getByRole("region", { name: "Callers and callees" })).click();
    await button("Handoff (1)").click();
    await page.getByLabel("What you found").fill("<script>alert(1)</script> is slow");
    await button("Save the handoff").click();
    await button("Verify").click();
    await page.getByText("Reproduced: every call").waitFor();
    assert.equal(await page.locator("blockquote").textContent(), "<script>alert(1)</script> is slow");
    assert.equal(await injected(), 0);
    await page.getByRole("link", { name: "Open this view" }).click();
    assert.match((await tableRows(page, "Called by"))[0][2], /ScanImage/);
    assert.deepEqual(errors, []);
  });

  test("searches, annotates, pins and deletes", async () => {
    const { traceId } = await server.upload("nightly build.etl", distinctCopy(example));
    const entry = async () => (await server.request("GET", `/traces/${traceId}`)).json;
    await page.goto(`${base}#/`);
    await page.getByRole("searchbox").pressSequentially("nightly");
    assert.equal((await tableRows(page, "Traces")).length, 1);

    await button("Notes").click();
    await page.getByLabel("Symptom").fill("Links are slow");
    await page.getByLabel("Tags, split").fill("ci, arm64");
    await page.getByLabel("Private", { exact: true }).check();
    await button("Save").click();
    await page.getByRole("link", { name: "arm64" }).waitFor();
    await button("Pin").click();
    await button("Unpin").waitFor();
    const { symptom, tags, pinned, private: isPrivate } = await entry();
    assert.deepEqual([symptom, tags.sort(), pinned, isPrivate], ["Links are slow", ["arm64", "ci"], true, true]);

    await button("Delete").click();
    await button("Delete for good").click();
    await page.getByText("No trace matches").waitFor();
    assert.equal((await entry()).error.code, "not_found");
    assert.deepEqual(errors, []);
  });

  test("shows an upload's progress until it is cancelled, and a cut trace's health", async () => {
    const choose = (name, buffer) => page.locator("input[type=file]").setInputFiles({ name, mimeType: "", buffer });
    await choose("held.etl", example);
    await page.locator(`progress[value="${example.length}"]`).waitFor();
    await button("Cancel").click();
    await page.locator("progress").waitFor({ state: "detached" });

    await choose("cut.etl", example.subarray(0, 300_001));
    await page.getByRole("link", { name: "Incomplete" }).waitFor();
    await page.getByRole("group", { name: "Events" }).getByText("The file is incomplete").waitFor();
    await page.goBack();
    await page.getByText("Drop a trace here").waitFor();
    assert.deepEqual(errors, []);
  });

  test("says why a file is no trace, and forgets the token on signing out", async () => {
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "notes.etl", mimeType: "text/plain", buffer: Buffer.from("no trace".repeat(999)) });
    assert.match(await page.getByRole("alert").textContent(), /not an? (ETL|ETW|trace)/i);
    await button("Sign out").click();
    await page.reload();
    await page.getByLabel("Token").waitFor();
    assert.ok(!(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).includes(ann));
  });
});
