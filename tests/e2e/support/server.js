// A server on a free loopback port, with a data folder of its own.
//
//   const server = await startServer(["--example"]);
//   after(() => server.stop());
//   const { rows } = await server.api("list_processes", { path: "example.etl" });
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { openRequest, request } from "./http.js";
import { assertNoSanitizerReport, nativePath, output, scratchFolder, start, until } from "./program.js";

/** @typedef {import("./http.js").RequestOptions} RequestOptions */

/**
 * Adds a token, whether or not a server is running on the folder.
 * @param {string} dataDir
 * @param {string} name
 * @param {string} [role]
 */
export async function addToken(dataDir, name, role = "writer") {
  return (await output(["token", "add", name, "--role", role, "--data-dir", nativePath(dataDir)])).trim();
}

/** A self-signed certificate for loopback. */
export async function makeCertificate(folder = scratchFolder()) {
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const flags = ["--tls-cert", nativePath(cert), "--tls-key", nativePath(key)];
  await output(["cert", "--force", ...flags]);
  return { cert, key, flags, ca: readFileSync(cert, "utf8") };
}

/** Whoever talks to one address with one token. */
export class Client {
  /**
   * @param {string} url
   * @param {{token?: string | null, ca?: string}} [defaults]
   */
  constructor(url, { token, ca } = {}) {
    this.url = url;
    this.token = token;
    this.ca = ca;
  }

  /**
   * The same address with another token, or none.
   * @param {string | null} token
   */
  as(token) {
    return new Client(this.url, { token, ca: this.ca });
  }

  /**
   * Gives {status, headers, bytes, text, json, events}, whatever the status.
   * @param {string} method
   * @param {string} path
   * @param {RequestOptions} [options]
   */
  request(method, path, options) {
    return request(method, this.url + path, { token: this.token, ca: this.ca, ...options });
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {RequestOptions} [options]
   */
  open(method, path, options) {
    return openRequest(method, this.url + path, { token: this.token, ca: this.ca, ...options });
  }

  /**
   * A tool call that must succeed. Gives the answer.
   * @param {string} tool
   * @param {object} [args]
   */
  async api(tool, args = {}) {
    const reply = await this.request("POST", `/api/${tool}`, { json: args });
    assert.equal(reply.status, 200, `${tool}: ${reply.text}`);
    return reply.json;
  }

  /**
   * An upload that must succeed. Gives {traceId, name, sizeBytes, sha256}.
   * @param {string} name
   * @param {Uint8Array} body
   * @param {string} [query] such as "?private"
   */
  async upload(name, body, query = "") {
    const reply = await this.request("PUT", `/traces/${encodeURIComponent(name)}${query}`, { body });
    assert.ok(reply.status === 200 || reply.status === 201, reply.text);
    return reply.json;
  }

  /**
   * The value of a line of /metrics, named without "etwlens_".
   * @param {string} name
   */
  async metric(name) {
    const { text } = await this.request("GET", "/metrics");
    const line = text.split("\n").find((each) => each.startsWith(`etwlens_${name} `));
    assert.ok(line, `There is no metric ${name} in ${text}`);
    return Number(line.split(" ").at(-1));
  }
}

export class Server extends Client {
  /**
   * @param {ReturnType<typeof start>} running
   * @param {string} url
   * @param {{dataDir: string, token?: string, ca?: string}} options
   */
  constructor(running, url, options) {
    super(url, options);
    this.running = running;
    this.dataDir = options.dataDir;
    this.port = Number(new URL(url).port);
  }

  /** The log so far, an object for each line. */
  get log() {
    const lines = this.running.output.stderr.split("\n").slice(0, -1);
    return lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
  }

  /** Asks it to stop, and checks that it ends cleanly. It may have stopped already. */
  async stop() {
    const { child, ended } = this.running;
    if (!child.killed) {
      child.kill("SIGINT"); // Wine turns this one into Ctrl+C
    }
    const { code, stderr } = await ended;
    assertNoSanitizerReport(stderr);
    // On Windows itself, Node can only terminate a process.
    assert.ok(code === 0 || child.signalCode === "SIGKILL" || process.platform === "win32", stderr.slice(-4000));
  }

  /** Ends it at once, as a crash would. */
  async kill() {
    this.running.child.kill("SIGKILL");
    await this.running.ended;
  }
}

/**
 * `token` and `ca` become the defaults of its requests. Give the `dataDir` of a stopped server to restart that one.
 * @param {string[]} [flags]
 * @param {{dataDir?: string, token?: string, ca?: string} & import("./program.js").RunOptions} [options]
 */
export async function startServer(flags = [], options = {}) {
  const dataDir = options.dataDir ?? scratchFolder();
  const running = start(["serve", "--listen", "127.0.0.1:0", "--data-dir", nativePath(dataDir), ...flags], options);
  let hasEnded = false;
  const note = () => (hasEnded = true);
  running.ended.then(note, note);
  await until(() => hasEnded || running.output.stdout.includes("\n"));
  const url = running.output.stdout.match(/^listening on (\S+)\n/)?.[1];
  assert.ok(url, `${hasEnded ? (await running.ended).stderr : running.output.stdout}`);
  return new Server(running, url, { ...options, dataDir });
}
