// What can be checked in the files themselves, where Windows is not there to run them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { projectFolder } from "../e2e/support/program.js";
import { powershell, quote } from "./powershell.js";

const read = (path) => readFileSync(join(projectFolder, path), "utf8");
const filesUnder = (folder, ending) =>
  readdirSync(join(projectFolder, folder), { recursive: true }).filter((name) => name.endsWith(ending)).map((name) => `${folder}/${name}`);
const captured = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const profileFile = join(projectFolder, "deploy/capture/etwlens.wprp");
const select = (xpath) => captured(execFileSync("xmllint", ["--xpath", xpath, profileFile], { encoding: "utf8" }), /"(.*?)"/g);
const profiles = ["Cpu", "FileIO", "Memory", "Network", "DotNet", "Everything"];

test("each profile has both modes, and each reference a target", () => {
  const wanted = profiles.flatMap((name) => [`${name}.Verbose.File`, `${name}.Verbose.Memory`]);
  assert.deepEqual(select("//Profile[@Id = concat(@Name, '.', @DetailLevel, '.', @LoggingMode)]/@Id"), wanted);
  for (const kind of ["System", "Event", "HeapEvent"].flatMap((start) => [`${start}Collector`, `${start}Provider`])) {
    const defined = select(`//${kind}/@Id`);
    assert.deepEqual(new Set(select(`//${kind}Id/@Value | //${kind}/@Base`)), new Set(defined), kind);
  }
});

test("capture.ps1 takes every profile, and each one that an answer recommends", () => {
  assert.deepEqual(captured(read("deploy/capture/capture.ps1").match(/ValidateSet\('Cpu.*/)[0], /'(\w+)'/g), profiles);
  const advice = filesUnder("src/tools", ".c").map(read).join("");
  const named = [...captured(advice, /-Profile (\w+)/g), ...captured(advice, /\[HAS_\w+\] = \{".*", .*"(\w+)(?: -\w+ \S+)?"\},/g)];
  assert.ok(named.length > 20);
  assert.deepEqual(named.filter((name) => !profiles.includes(name)), []);
});

test("the scripts are ASCII, and use none of the syntax and variables that came after PowerShell 5.1", async () => {
  const scripts = [...filesUnder("deploy", ".ps1"), "tests/windows/on-windows.ps1"];
  assert.deepEqual(scripts.filter((path) => /[^\n\r -~]|\$Is(Windows|Linux)|-AsByteStream|-AsHashtable|utf8NoBOM/i.test(read(path))), []);
  const { stdout, stderr } = await powershell(`foreach ($path in ${scripts.map((path) => quote(join(projectFolder, path)))}) {
    $tokens = $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseFile($path, [ref] $tokens, [ref] $errors)
    $errors
    $tokens | Where-Object Kind -in AndAnd, OrOr, QuestionMark, QuestionQuestion, QuestionQuestionEquals, QuestionDot, QuestionLBracket
    $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true) |
      Where-Object { $_.GetCommandName() -eq 'curl' -or ($_.GetCommandName() -eq 'Join-Path' -and $_.CommandElements.Count -gt 3) }
  }`);
  assert.equal(stdout + stderr, "");
});
