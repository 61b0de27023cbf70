// --manifest-dir reaches the tools.
import assert from "node:assert/strict";
import { test } from "node:test";

import { call, nativePath, needsShared, scratchFolder, sharedFile } from "./support/program.js";

test("a manifest folder names and decodes a provider's events", needsShared, async () => {
  const [trace, manifests] = [sharedFile("traces/http-server.etl"), sharedFile("traces/manifests")];
  const args = { path: nativePath(trace), event: "2", top: 1 };
  const flags = ["--data-dir", nativePath(scratchFolder())];

  const bare = await call("query_events", args, flags);
  assert.equal(bare.rows[0].eventName, "EventID(2)");
  assert.match(bare.warnings.join(), /--manifest-dir/);

  const decoded = await call("query_events", args, [...flags, "--manifest-dir", nativePath(manifests)]);
  assert.equal(decoded.rows[0].fields.Url, "http://georgis2:80/windir.txt");
});
