// Every link between the project's own pages and files leads somewhere.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../../", import.meta.url));
const pagesIn = (folder) =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(root, folder, name));

const proseOf = (page) => readFileSync(page, "utf8").replace(/^ *```[^]*?^ *```/gm, "");

/** As GitHub spells them: a repeated heading gets "-1", "-2" and so on. */
function anchorsOf(page) {
  const anchors = new Set();
  for (const [, heading] of proseOf(page).matchAll(/^#+ (.*)/gm)) {
    const plain = heading.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");
    let anchor = plain;
    for (let repeat = 1; anchors.has(anchor); repeat++) {
      anchor = `${plain}-${repeat}`;
    }
    anchors.add(anchor);
  }
  return anchors;
}

function linksOf(page) {
  return [...proseOf(page).replace(/`[^`]*`/g, "").matchAll(/\]\(([^)\s]+)\)/g)]
    .map(([, link]) => link)
    .filter((link) => !/^https?:/.test(link))
    .map((link) => {
      const [path, anchor] = link.split("#");
      return { page, link, file: path ? join(dirname(page), path) : page, anchor };
    });
}

test("each link names a file that exists, and a heading in it", () => {
  const links = [...pagesIn("."), ...pagesIn("docs")].flatMap(linksOf);
  assert.ok(links.some(({ anchor }) => anchor));
  const broken = links.filter(({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).has(anchor)));
  assert.deepEqual(
    broken.map(({ page, link }) => `${page}: ${link}`),
    [],
  );
});

test("the README links to every page of docs", () => {
  const linked = new Set(linksOf(join(root, "README.md")).map(({ file }) => file));
  assert.deepEqual(
    pagesIn("docs").filter((page) => !linked.has(page)),
    [],
  );
});
