// HTTPS, and what a server that other machines can reach insists on.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { connect as connectTcp } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { connect } from "node:tls";

import { request } from "./support/http.js";
import { call, nativePath, output, run, scratchFolder, until } from "./support/program.js";
import { addToken, makeCertificate, startServer } from "./support/server.js";
import { distinctCopy, exampleTrace, sha256 } from "./support/traces.js";

const example = await exampleTrace();
const [folder, dataDir] = [scratchFolder(), scratchFolder()];
const { cert, key, ca, flags } = await makeCertificate(folder);
const token = await addToken(dataDir, "ann");
const server = await startServer(flags, { dataDir, token, ca });
after(() => server.stop());

const openssl = (line) => output(line.split(" "), { command: "openssl", cwd: folder });
const at = (name) => nativePath(join(folder, name));
const serve = (...args) =>
  run(["serve", "--listen", "127.0.0.1:0", "--data-dir", nativePath(scratchFolder()), ...args]);

async function handshake(port, options) {
  const socket = connect({ host: "127.0.0.1", port, ...options });
  await once(socket, "secureConnect");
  const facts = { protocol: socket.getProtocol(), fingerprint: socket.getPeerCertificate().fingerprint };
  socket.destroy();
  return facts;
}

test("TLS 1.2 and 1.3 are served, and nothing older", async () => {
  for (const maxVersion of ["TLSv1.2", "TLSv1.3"]) {
    assert.equal((await handshake(server.port, { ca, maxVersion })).protocol, maxVersion);
  }
  const old = { ca, minVersion: "TLSv1", maxVersion: "TLSv1.1", ciphers: "DEFAULT@SECLEVEL=0" };
  await assert.rejects(handshake(server.port, old), /alert protocol version/);
});

test("curl uploads, streams progress and downloads through it", async () => {
  const bytes = distinctCopy(example, 20 << 20);
  writeFileSync(join(folder, "big.etl"), bytes);
  const curl = (...args) =>
    output(["-sS", "--cacert", cert, "--oauth2-bearer", token, ...args], { command: "curl", cwd: folder });
  const { traceId } = JSON.parse(await curl("-T", "big.etl", `${server.url}/traces/`));
  assert.match(
    await curl("-H", "Accept: text/event-stream", `${server.url}/api/load_trace`, "-d", `path=${traceId}`),
    /event: progress[^]*event: result/,
  );
  assert.equal(sha256((await server.request("GET", `/traces/${traceId}/file`)).bytes), sha256(bytes));
  assert.equal((await server.as(null).request("PUT", "/traces/big.etl", { body: bytes })).status, 401);
});

test("the commands trust the certificate that they are given, and no other", async () => {
  const env = { ETWLENS_TOKEN: token };
  assert.ok((await call("list_traces", {}, ["--url", server.url, "--ca-cert", nativePath(cert)], { env })).traces);
  assert.match((await run(["call", "list_traces", "--url", server.url], { env })).stderr, /not trusted.*--ca-cert/);
});

test("a handshake that stalls holds up nobody, and plain HTTP is told to use HTTPS", async () => {
  const stalled = connectTcp(server.port, "127.0.0.1").on("error", () => {});
  await once(stalled, "connect");
  stalled.write(Buffer.from([22, 3, 1, 2, 0, 1]));
  const reply = await request("GET", `http://127.0.0.1:${server.port}/healthz`);
  assert.match(reply.json.error.message, /https:\/\//);
  assert.equal((await server.request("GET", "/healthz")).status, 200);
  assert.equal(stalled.readyState, "open");
  stalled.destroy();
});

test("a renewed certificate is picked up, and half of one is not", async (t) => {
  const [current, renewed] = [await makeCertificate(), await makeCertificate()];
  const own = await startServer(current.flags);
  t.after(() => own.stop());
  const serves = async (pair) =>
    (await handshake(own.port, { ca: [current.ca, renewed.ca], rejectUnauthorized: false })).fingerprint ===
    new X509Certificate(pair.ca).fingerprint;
  copyFileSync(renewed.cert, current.cert);
  await until(async () => {
    assert.ok(await serves(current));
    return own.log.some(({ message }) => /old certificate stays/.test(message));
  });
  copyFileSync(renewed.key, current.key);
  await until(() => serves(renewed));
});

test("a chain is served from a PFX file, from one PEM file, and with an encrypted key", async () => {
  const newKey = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
  await openssl(`${newKey} -subj /CN=root -keyout root.key -out root.pem`);
  await openssl(`${newKey} -subj /CN=issuer -keyout issuer.key -out issuer.pem -CA root.pem -CAkey root.key`);
  await openssl(
    `${newKey} -subj /CN=box -addext subjectAltName=IP:127.0.0.1 -keyout box.key -out box.pem -CA issuer.pem -CAkey issuer.key`,
  );
  const pfx = "pkcs12 -export -in box.pem -inkey box.key -certfile issuer.pem";
  await openssl(`${pfx} -out new.pfx -passout pass:sesame`);
  await openssl(`${pfx} -out open.pfx -passout pass:`);
  await openssl(`${pfx} -out old.pfx -passout pass:sesame -keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1`);
  await openssl("pkey -in box.key -aes256 -out locked.key -passout pass:sesame");
  const text = (...names) => names.map((name) => readFileSync(join(folder, name), "utf8")).join("");
  writeFileSync(
    join(folder, "all.pem"),
    `\uFEFF${text("box.key", "box.pem", "issuer.pem").replaceAll("\n", "\r\n")}`,
    "utf16le",
  );

  for (const [args, env] of [
    [["--tls-cert", at("new.pfx"), "--tls-password", "sesame"]],
    [["--tls-cert", at("old.pfx")], { ETWLENS_TLS_PASSWORD: "sesame" }],
    [["--tls-cert", at("open.pfx")]],
    [["--tls-cert", at("all.pem")]],
    [["--tls-cert", at("all.pem"), "--tls-key", at("locked.key"), "--tls-password", "sesame"]],
  ]) {
    const own = await startServer(args, { env, ca: text("root.pem") });
    await own.request("GET", "/healthz").finally(() => own.stop());
  }
  assert.match((await serve("--tls-cert", at("new.pfx"), "--tls-password", "wrong")).stderr, /password is wrong/);
  assert.match((await serve("--tls-cert", at("box.pem"), "--tls-key", nativePath(key))).stderr, /key belongs to it/);
  assert.match((await serve("--tls-cert", at("box.pem"))).stderr, /No private key.*--tls-key/);
});

test("etwlens cert covers the names given, is no authority, and replaces nothing unasked", async () => {
  const own = scratchFolder();
  const args = ["cert", "--data-dir", nativePath(own), "--host", "box.example", "--host", "192.0.2.7"];
  await output(args);
  const made = new X509Certificate(readFileSync(join(own, "cert.pem")));
  assert.ok(made.checkHost("box.example") && made.checkHost("localhost") && made.checkIP("192.0.2.7") && !made.ca);
  assert.match((await run(args)).stderr, /exists already.*--force/);
  assert.match((await run([...args, "--force", "--host", "a,DNS:b"])).stderr, /no host name/);
});

// `config check` makes the same checks as `serve`, and opens no port.
test("any address but loopback needs tokens, and TLS or a proxy", async () => {
  writeFileSync(join(folder, "box.conf"), "listen = 0.0.0.0:8642\n");
  const check = (data, ...args) => run(["config", "check", at("box.conf"), "--data-dir", nativePath(data), ...args]);
  assert.match((await check(scratchFolder(), ...flags)).stderr, /needs tokens.*token add/);
  assert.match((await check(dataDir)).stderr, /needs TLS/);
  assert.deepEqual([(await check(dataDir, ...flags)).code, (await check(dataDir, "--behind-proxy")).code], [0, 0]);
  assert.match((await serve("--behind-proxy")).stderr, /needs tokens/);
});
