import { join } from "node:path";
import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { previewChange } from "../../src/changes/preview.ts";
import { temporaryTree } from "../support/tree.ts";
import { changeOf, editOf, fileProject, move, WEB } from "./fixtures.ts";

function preview(name, text, ...pairs) {
  const directory = temporaryTree({ [name]: text });
  const change = changeOf({ files: [editOf(directory, name, ...pairs)] });
  return previewChange(change, { relativeTo: directory })
    .slice(1)
    .map((line) => line.text);
}

test("shows files and then state, with no neighbouring line", () => {
  const directory = fileProject();
  expect(previewChange(move(directory), { relativeTo: directory })).toEqual([
    { kind: "header", text: "main.tf" },
    { kind: "hunk", text: "@@ -2 +2 @@" },
    { kind: "removed", text: '-  input = "alder"' },
    { kind: "added", text: '+  input = "birch"' },
    { kind: "header", text: `state of ${WEB}` },
    { kind: "added", text: '  input.value: "alder" -> "birch"' },
    { kind: "added", text: '  output.value: "alder" -> "birch"' },
  ]);
});

test.for([
  ["a.tfvars", 'host = "alder"\r\nx = "hunter2"\r\n', 'host = "birch"'],
  ["a.tfvars", '\uFEFFhost = "alder" # hunter2', 'host = "birch" …'],
  ["a.tfvars", 'wiki = { host = "alder", x = "hunter2" }', 'wiki = { host = "birch", …'],
  ["a.tfvars", 'wiki = { x = "hunter2", host = "alder" }', 'wiki = … host = "birch" }'],
  ["a.tfvars", 'hosts = ["hunter2", "alder"]', 'hosts = …"birch"]'],
  ["a.tfvars", 'x = "a hunter2:alder"', 'x = …birch"'],
  ["a.json", '{"x":"hunter2","vm":{"host":"alder","y":"hunter2"}}', '… "host":"birch", …'],
  ["a.tf.json", '{"x":"hunter2","host":"alder"}', '… "host":"birch"}'],
  ["a.yaml", "  - host: alder # hunter2\n", "  - host: birch …"],
  ["a.csv", "name,x,host\nhunter2=,hunter2,alder,hunter2\n", "…,birch,…"],
  ["terragrunt.hcl", 'inputs = { x = "hunter2", host = "alder" }', 'inputs = … host = "birch" }'],
  ["a.tf", 'a = { api_token = "hun\\"ter2", host = "alder" }', 'a = { api_token = (hidden), host = "birch" }'],
  ["a.tf", 'a = { host = "alder", password = "${f("hunter2")}" }', 'a = { host = "birch", password = (hidden)'],
  ["a.tf", 'a = { host = "alder", "rootPass" = trim("hunter2") }', 'a = { host = "birch", "rootPass" = (hidden)'],
  ["a.tf", 'a = { password = var.password, host = "alder" }', 'a = { password = var.password, host = "birch" }'],
  ["a.tf", 'a = "https://me:hunter2@alder/"', 'a = "https://me:(hidden)@birch/"'],
  ["a.tf", 'a = "alder" # \u001b[2J', 'a = "birch" # \\u001b[2J'],
])("%s: %j", ([name, text, shown]) => {
  expect(preview(name, text, ["alder", "birch"]).slice(1)).toEqual([
    `-${shown.replace("birch", "alder")}`,
    `+${shown}`,
  ]);
});

test("an inserted line stands alone, and realigned lines are counted", () => {
  const text = 'vm = {\n  x = "hunter2"\n  y = "hunter2"\n}\n';
  const pairs = [
    [' = "', '    = "'],
    ["\n}", '\n  node = "birch"\n}'],
  ];
  expect(preview("a.tfvars", text, ...pairs)).toEqual(["@@ -3,0 +4 @@", '+  node = "birch"', "1 line realigned"]);
});

test("a line that is edited and realigned keeps its key", () => {
  expect(preview("a.tfvars", 'host = "alder"\n', [" ", "   "], ["alder", "birch"]).at(-1)).toBe('+host = "birch"');
});

test("a change of spacing inside a string is shown", () => {
  expect(preview("a.tf", 'a = "b c"\n', ["b c", "bc"]).at(-1)).toBe('+a = "bc"');
});

test("shows new files and state values, without their secrets", () => {
  const directory = temporaryTree();
  const files = [{ kind: "create", path: join(directory, "new.tf"), text: 'a = 1\npassword = "hunter2"\n' }];
  const state = [
    { kind: "set", address: WEB, path: ["user", 0, "password"], value: "hunter2" },
    { kind: "insert-element", address: WEB, path: ["user", 1], element: { name: "me", token: "hunter2" } },
    { kind: "add-instance", address: "t.n", provider: "p", instance: { attributes: { x: "hunter2" } } },
  ];
  expect(previewChange(changeOf({ files, state }), { relativeTo: directory }).map(({ text }) => text)).toEqual([
    "new.tf (new file)",
    "@@ -0,0 +1,2 @@",
    "+a = 1",
    "+password = (hidden)",
    `state of ${WEB}`,
    '  user[0].password: (absent) -> "(hidden)"',
    '+ user[1]: {"name":"me","token":"(hidden)"}',
    "state of t.n",
    "+ added to state",
  ]);
});

test("the hunks of a .tf file are a patch that gives the edited text", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "\n"), maxLength: 6 });
  const pieces = fc.array(fc.record({ kept: text, expected: text, replacement: text }), { maxLength: 6 });
  const property = fc.property(pieces, (parts) => {
    const joined = (side) => `${parts.map((part) => part.kept + part[side]).join("")}\n`;
    let end = 0;
    const edits = parts.map(({ kept, expected, replacement }) => {
      end += kept.length + expected.length;
      return { start: end - expected.length, expected, replacement };
    });
    const directory = temporaryTree({ "a.tf": joined("expected") });
    const change = changeOf({ files: [{ kind: "edit", path: join(directory, "a.tf"), edits }] });
    const patch = previewChange(change, { relativeTo: directory })
      .slice(1)
      .map((line) => `${line.text}\n`);
    expect(applyPatch(joined("expected"), patch.join(""))).toBe(joined("replacement"));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
