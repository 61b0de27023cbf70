// Windows' spellings of a path, against a trace root. Wine has no junctions, and shares only as local links.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { call, nativePath, run, scratchFolder, start, until } from "../e2e/support/program.js";
import { makeCertificate, startServer } from "../e2e/support/server.js";

const top = scratchFolder();
const root = join(top, "Träces 日本");
const deep = Array(8).fill("a-folder-with-a-rather-long-name-indeed").join("/");
const share = join(process.env.WINEPREFIX, "dosdevices/unc/files");
for (const folder of [join(root, deep), `${root}-other`, join(top, "shared"), join(top, "unshared"), share]) {
  mkdirSync(folder, { recursive: true });
}
symlinkSync(join(top, "shared"), join(share, "traces"));
symlinkSync(join(top, "unshared"), join(share, "secrets"));

const server = await startServer(["--example", "--trace-root", nativePath(root), "--trace-root", "\\\\files\\traces"]);
after(() => server.stop());
const example = join(server.dataDir, "generated-example/example.etl");
for (const folder of [root, join(root, deep), `${root}-other`, join(top, "shared"), join(top, "unshared"), top]) {
  copyFileSync(example, join(folder, "Slow Start.etl"));
}

const backslashed = (path) => nativePath(path).replaceAll("/", "\\");
const file = backslashed(join(root, "Slow Start.etl"));
const shortName = (path) => execFileSync("winepath", ["--short", path], { encoding: "utf8" }).trim();
const ask = (path) => server.request("POST", "/api/list_processes", { json: { path } });

test("a file in a root opens by every spelling", async () => {
  const { rows } = await server.api("list_processes", { path: "example.etl" });
  const short = shortName(file).split("\\").at(-1);
  assert.match(short, /~/);
  for (const path of [
    file,
    `"${file}"`,
    file.toUpperCase(),
    file.toLowerCase().replaceAll("\\", "/"),
    `\\\\?\\${file}`,
    "slow start.ETL",
    `${backslashed(root)}\\${short}`,
    `${backslashed(root)}\\nothing\\..\\Slow Start.etl`,
    backslashed(join(root, deep, "Slow Start.etl")),
    "\\\\files\\traces\\Slow Start.etl",
    "\\\\?\\UNC\\FILES\\traces\\Slow Start.etl",
  ]) {
    const reply = await ask(path);
    assert.equal(reply.status, 200, `${path}: ${reply.text}`);
    assert.deepEqual(reply.json.rows, rows);
  }
});

test("whatever is outside the roots, or no plain file, is refused whether or not it exists", async () => {
  for (const path of [
    backslashed(join(top, "Slow Start.etl")),
    backslashed(join(top, "missing.etl")),
    shortName(backslashed(join(top, "Slow Start.etl"))),
    `${backslashed(root)}-other\\Slow Start.etl`,
    `${backslashed(root)}\\..\\Slow Start.etl`,
    `${backslashed(root)}\\.. \\Slow Start.etl`,
    "..\\Slow Start.etl",
    `${file}:stream`,
    `${file}::$DATA`,
    `${file}.`,
    `${backslashed(root)}\\NUL`,
    `${backslashed(root)}\\com1.etl`,
    `\\\\.\\${file}`,
    "\\\\files\\secrets\\Slow Start.etl",
    "\\\\files\\traces\\..\\secrets\\..\\..\\secrets\\x:y",
  ]) {
    const reply = await ask(path);
    assert.equal(reply.status, 403, `${path}: ${reply.text.slice(0, 300)}`);
  }
});

test("a trace that another program is still writing opens, and is reported as unfinished", async () => {
  const endTimeAt = 120;
  writeFileSync(join(root, "live.etl"), readFileSync(example).fill(0, endTimeAt, endTimeAt + 8));
  // The redirection holds the file open for writing for as long as the command runs.
  const live = backslashed(join(root, "live.etl"));
  const batch = join(top, "hold.cmd");
  writeFileSync(batch, "@echo held 1>&2\r\n@set /p line=\r\n");
  const writer = start(["cmd", "/c", backslashed(batch), ">>", "live.etl"], { command: "wine", cwd: root });
  await until(() => writer.output.stderr.includes("held"));
  const { warnings } = await server.api("list_processes", { path: live });
  writer.child.stdin.end("\n");
  await writer.ended;
  assert.match(warnings.join("\n"), /unfinished/);
});

test("a non-ASCII path survives the command line", async () => {
  const { stdout } = await run(["call", "list_processes", `path=${file}`]);
  assert.deepEqual(JSON.parse(stdout).rows, (await call("list_processes", { path: nativePath(example) })).rows);
});

test("outgoing HTTPS trusts the Windows certificate store, for the names in a certificate alone", async (t) => {
  const { flags, ca } = await makeCertificate();
  const secure = await startServer(flags);
  const misnamed = await startServer([...flags, "--listen", "127.0.0.2:0"]);
  t.after(() => Promise.all([secure.stop(), misnamed.stop()]));
  const list = ({ url }) => run(["call", "list_traces", "--url", url]);
  assert.match((await list(secure)).stderr, /is not trusted/);

  // A store keeps a certificate as property 32 of a registry value that is named for its hash.
  const { raw, fingerprint } = new X509Certificate(ca);
  const blob = Buffer.concat([Buffer.from(new Uint32Array([32, 1, raw.length]).buffer), raw]).toString("hex");
  const key = `HKCU\\Software\\Microsoft\\SystemCertificates\\Root\\Certificates\\${fingerprint.replaceAll(":", "")}`;
  execFileSync("wine", ["reg", "add", key, "/v", "Blob", "/t", "REG_BINARY", "/d", blob]);
  const trusted = await list(secure);
  assert.equal(trusted.code, 0, trusted.stderr);
  assert.match((await list(misnamed)).stderr, /is not trusted/);
});
