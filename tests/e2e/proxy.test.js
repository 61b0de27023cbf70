// Behind a real nginx with the example configuration, under a path prefix.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, describe, test } from "node:test";

import { connect, eras } from "./support/mcp.js";
import { nativePath, output, projectFolder, scratchFolder, start, until } from "./support/program.js";
import { addToken, Client, makeCertificate, startServer } from "./support/server.js";
import { distinctCopy, endlessFlags, endlessTrace, exampleTrace, sha256 } from "./support/traces.js";

const example = await exampleTrace();
const { cert, key, ca } = await makeCertificate();
const root = scratchFolder();

async function listen(handler) {
  const listener = createServer(handler).listen(0, "127.0.0.1");
  await once(listener, "listening");
  return listener;
}

async function startNginx(port, serverUrl, stripsPrefix) {
  const folder = scratchFolder();
  const site = readFileSync(join(projectFolder, "deploy/linux/nginx.conf"), "utf8")
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace(/ssl_certificate .*/, `ssl_certificate ${cert};`)
    .replace(/ssl_certificate_key .*/, `ssl_certificate_key ${key};`)
    .replace("location /", "location /tools/etw/")
    .replace("http://127.0.0.1:8642", serverUrl + (stripsPrefix ? "/" : ""))
    .replace('Prefix ""', stripsPrefix ? "Prefix /tools/etw" : 'Prefix ""')
    .replace("proxy_buffering off;", ""); // the server's own header must be enough
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    .map((kind) => `${kind}_temp_path ${folder};`)
    .join("");
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid pid; events {} http { access_log off; ${temporary}\n${site} }`,
  );
  return start(["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { command: "/usr/sbin/nginx" });
}

async function startBox(stripsPrefix) {
  const issuer = await listen((_, response) => response.writeHead(404).end());
  const reserved = await listen();
  const { port } = reserved.address();
  const url = `https://localhost:${port}/tools/etw`;
  const issuerUrl = `http://127.0.0.1:${issuer.address().port}`;
  const dataDir = scratchFolder();
  const client = new Client(url, { ca, token: await addToken(dataDir, "ann") });
  const flags = [
    "--behind-proxy",
    "--trace-root",
    nativePath(root),
    "--oidc-issuer",
    issuerUrl,
    "--oidc-audience",
    "etwlens",
    "--oidc-scope",
    "a b",
  ];
  const server = await startServer([...flags, ...endlessFlags, ...(stripsPrefix ? [] : ["--public-url", `${url}/`])], {
    dataDir,
  });
  await new Promise((done) => reserved.close(done));
  const nginx = await startNginx(port, server.url, stripsPrefix);
  after(async () => {
    nginx.child.kill();
    await server.stop().finally(() => issuer.close());
  });
  await until(() =>
    client.request("GET", "/healthz").catch(() => assert.equal(nginx.child.exitCode, null, nginx.output.stderr)),
  );
  return { client, server, issuerUrl, stripsPrefix };
}

const boxes = process.platform === "win32" ? [] : [await startBox(true), await startBox(false)];

for (const { client, server, issuerUrl, stripsPrefix } of boxes) {
  describe(
    stripsPrefix
      ? "nginx takes the prefix off, and names it in a header"
      : "nginx passes on the prefix of --public-url",
    () => {
      for (const era of eras) {
        test(`the ${era} client gets progress while the load still runs`, async (t) => {
          const mcp = await connect(era, client);
          t.after(() => mcp.client.close());
          assert.ok((await mcp.client.listTools()).tools.length > 0);
          const cancel = new AbortController();
          const options = { signal: cancel.signal, onprogress: () => cancel.abort("seen") };
          await assert.rejects(mcp.call("load_trace", { path: endlessTrace(root, example) }, options), /seen/);
          await until(async () => (await client.metric("loads_running")) === 0);
          assert.ok((await mcp.call("list_traces")).structuredContent.traces);
        });
      }

      test("curl and etwlens upload work, and links carry the prefix", async () => {
        const file = join(scratchFolder(), "a.etl");
        const bytes = distinctCopy(example, 3 << 20);
        writeFileSync(file, bytes);
        const { url } = await client.api("create_upload_url", { name: "a.etl" });
        assert.ok(url.startsWith(`${client.url}/upload/`), url);
        assert.equal(
          JSON.parse(await output(["-sS", "--cacert", cert, "-T", file, url], { command: "curl" })).sha256,
          sha256(bytes),
        );
        const args = ["upload", nativePath(file), "--url", client.url, "--ca-cert", nativePath(cert)];
        assert.equal(JSON.parse(await output(args, { env: { ETWLENS_TOKEN: client.token } })).sha256, sha256(bytes));
      });

      test("only the public origin is let in, and the log has the proxy's request id", async () => {
        const from = (origin) => client.request("GET", "/whoami", { headers: { origin } });
        assert.equal((await from("https://other.example")).status, 403);
        const { json, headers } = await from(new URL(client.url).origin);
        assert.equal(json.baseUrl, client.url);
        assert.match(headers["x-request-id"], /^[0-9a-f]{32}$/);
        await until(() => server.log.some((line) => line.requestId === headers["x-request-id"]));
      });

      test("a challenge leads to the metadata that starts a sign-in", async () => {
        const nobody = client.as(null);
        for (const path of ["/mcp", "/mcp/core"]) {
          const { status, headers } = await nobody.request("POST", path, { json: {} });
          const [, metadataUrl] = headers["www-authenticate"].match(/resource_metadata="(.*?)"/);
          assert.deepEqual([status, metadataUrl], [401, `${client.url}/.well-known/oauth-protected-resource${path}`]);
          const { json } = await nobody.request("GET", metadataUrl.slice(client.url.length));
          assert.deepEqual(
            [json.resource, json.authorization_servers, json.scopes_supported],
            [client.url + path, [issuerUrl], ["a", "b"]],
          );
        }
      });
    },
  );
}
