import assert from "node:assert/strict";
import { X509Certificate, createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { isWindowsBuild, projectFolder, scratchFolder } from "./support/program.js";
import { addToken, makeCertificate, startServer } from "./support/server.js";

const dataDir = scratchFolder();
const { flags, ca } = await makeCertificate();
const server = await startServer(flags, { dataDir, ca, token: await addToken(dataDir, "ann", "reader") });
const anyone = server.as(null);
after(() => server.stop());

test("the set-up line pins a self-signed key, and its script knows the server", async () => {
  const key = new X509Certificate(ca).publicKey.export({ type: "spki", format: "der" });
  const pin = `sha256//${createHash("sha256").update(key).digest("base64")}`;
  assert.ok((await anyone.request("GET", "/setup")).text.includes(`--pinnedpubkey '${pin}' '${server.url}/setup.ps1'`));
  const { text } = await anyone.request("GET", "/setup.ps1");
  assert.ok(text.includes(`$served = @{ Url = '${server.url}'; Pin = '${pin}'; Certificate = '${ca}' }`));
});

test("a Host header cannot write code into the script", async () => {
  const reply = await anyone.request("GET", "/setup.ps1", { headers: { host: "localhost:1'+(calc)+'" } }).catch(() => {});
  assert.equal(reply?.status, 400);
});

test("the capture files are handed out as they are, and nothing else is", async () => {
  for (const name of ["etwlens.wprp", "capture.ps1", "nightly.ps1"]) {
    const { bytes } = await anyone.request("GET", `/capture/${name}`);
    assert.deepEqual(bytes, readFileSync(join(projectFolder, "deploy/capture", name)));
  }
  assert.equal((await anyone.request("GET", "/capture/..%2Fwindows%2Fsetup.ps1")).status, 404);
});

test("the program needs a token, and only the Windows build has one to give", async () => {
  assert.equal((await anyone.request("GET", "/setup/etwlens.exe")).status, 401);
  const { bytes, text } = await server.request("GET", "/setup/etwlens.exe");
  assert.match(isWindowsBuild ? bytes.toString("latin1", 0, 2) : text, isWindowsBuild ? /^MZ$/ : /--windows-exe/);
});
