// A loopback relay in front of a test's own server, which stands in for a network that breaks or stalls.
import { connect, createServer } from "node:net";

/**
 * Once `allowance` bytes have gone to the server it cuts that connection, or with `stalls` holds it until `release`.
 * `sent` counts the bytes that went to the server.
 * @param {number} port the server's
 */
export async function startGate(port) {
  /** @type {Set<import("node:net").Socket>} */
  const sockets = new Set();
  const gate = {
    url: "",
    allowance: Infinity,
    stalls: false,
    sent: 0,
    release() {
      gate.allowance = Infinity;
      sockets.forEach((socket) => socket.resume());
    },
    close() {
      sockets.forEach((socket) => socket.destroy());
      listener.close();
    },
  };
  const listener = createServer((outside) => {
    const inside = connect(port, "127.0.0.1");
    sockets.add(outside);
    inside.on("error", () => outside.destroy()).pipe(outside);
    outside.on("error", () => {});
    outside.on("close", () => sockets.delete(outside) && inside.end());
    outside.on("data", (bytes) => {
      inside.write(bytes);
      gate.sent += bytes.length;
      gate.allowance -= bytes.length;
      if (gate.allowance < 0 && gate.stalls) {
        outside.pause();
      } else if (gate.allowance < 0) {
        gate.allowance = Infinity;
        outside.destroy();
      }
    });
  });
  await new Promise((done) => listener.listen(0, "127.0.0.1", () => done(undefined)));
  gate.url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (listener.address()).port}`;
  return gate;
}
