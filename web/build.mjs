// Usage: node build.mjs FOLDER
// Writes the whole page as FOLDER/index.html, and the Content-Security-Policy that admits it as FOLDER/policy.txt.
// One file names no other, so it works at any path that a proxy puts it under.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { buildSync } from "esbuild";

const sources = fileURLToPath(new URL("src/", import.meta.url));

/** @param {string} entry */
function bundle(entry) {
  const { outputFiles } = buildSync({
    entryPoints: [join(sources, entry)],
    bundle: true,
    minify: true,
    write: false,
    jsx: "automatic",
    jsxImportSource: "preact",
    tsconfigRaw: {},
  });
  const text = outputFiles[0].text;
  if (/<!--|<\/(script|style)/i.test(text)) {
    throw new Error(`${entry} holds text that would end its element early.`);
  }
  return text;
}

/** @param {string} text */
const hashOf = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const script = bundle("main.jsx");
const style = bundle("styles/index.css");
const icon = readFileSync(join(sources, "icon.svg")).toString("base64");
const page = readFileSync(join(sources, "index.html"), "utf8")
  .replace("icon.svg", `data:image/svg+xml;base64,${icon}`)
  .replace("<style></style>", () => `<style>${style}</style>`)
  .replace("<script></script>", () => `<script>${script}</script>`);
const policy = [
  "default-src 'none'",
  `script-src ${hashOf(script)}`,
  `style-src ${hashOf(style)}`,
  "connect-src 'self'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const folder = process.argv[2];
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, "index.html"), page);
writeFileSync(join(folder, "policy.txt"), policy.join("; "));
