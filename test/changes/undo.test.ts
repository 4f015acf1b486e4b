import { chmodSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { recoverInterrupted } from "../../src/changes/recover.ts";
import { listChanges, planUndo } from "../../src/changes/undo.ts";
import { writeChange } from "../../src/changes/write.ts";
import { readTree, temporaryTree, writeTree } from "../support/tree.ts";
import {
  atFile,
  changeOf,
  editOf,
  fileProject,
  MAIN,
  move,
  nodeInState,
  refusal,
  stateText,
  undo,
} from "./fixtures.ts";

test("edits change only their spans, and undo restores every byte", async () => {
  const text = fc.string({
    unit: fc.constantFrom("a", " ", "\n", "\r\n", "é", "🙂", "\uFEFF", '"', "$&"),
    maxLength: 8,
  });
  const pieces = fc.array(fc.record({ kept: text, expected: text, replacement: text }), { maxLength: 5 });
  const property = fc.asyncProperty(pieces, text, async (parts, last) => {
    const joined = (side) => parts.map((part) => part.kept + part[side]).join("") + last;
    fc.pre(joined("expected") !== joined("replacement"));
    let end = 0;
    const edits = parts.map(({ kept, expected, replacement }) => {
      end += kept.length + expected.length;
      return { start: end - expected.length, expected, replacement };
    });
    const directory = fileProject({ "x.tf": joined("expected") });
    await writeChange(changeOf({ files: [{ kind: "edit", path: join(directory, "x.tf"), edits }] }), atFile(directory));
    expect(readTree(directory)["x.tf"]).toBe(joined("replacement"));
    await undo(atFile(directory));
    expect(readTree(directory)["x.tf"]).toBe(joined("expected"));
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("goes back through history, and lists what it has undone", async () => {
  const directory = fileProject();
  await writeChange(
    { ...move(directory), summary: "one", undoNote: "The cluster is not reverted." },
    atFile(directory),
  );
  await writeChange({ ...move(directory, "birch", "cedar"), summary: "two" }, atFile(directory));
  await undo(atFile(directory));
  expect(listChanges(directory)).toMatchObject([
    { number: 2, summary: "two", undone: true },
    { number: 1, summary: "one", undone: false, files: ["main.tf"], addresses: ["terraform_data.web"] },
  ]);
  expect((await planUndo(atFile(directory))).record.undoNote).toBe("The cluster is not reverted.");
  await undo(atFile(directory));
  expect(readTree(directory)).toEqual({ "main.tf": MAIN, "state.json": stateText({ serial: 5 }) });
  expect(await planUndo(atFile(directory))).toBeUndefined();
});

test("undoes an earlier change by its number, and gives a deleted file its mode back", async () => {
  const directory = fileProject({ "x.tfvars": "a = 1\n" });
  const path = join(directory, "x.tfvars");
  chmodSync(path, 0o600);
  await writeChange(changeOf({ files: [{ kind: "delete", path, text: "a = 1\n" }] }), atFile(directory));
  await writeChange(move(directory), atFile(directory));
  await undo(atFile(directory), 1);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(await nodeInState(atFile(directory))).toBe("birch");
});

test("restores the state when the file has already been put back", async () => {
  const directory = fileProject();
  await writeChange(move(directory), atFile(directory));
  writeTree(directory, { "main.tf": MAIN });
  await undo(atFile(directory));
  expect(readTree(directory)).toEqual({ "main.tf": MAIN, "state.json": stateText({ serial: 3 }) });
});

test.for([
  ["state.json", (text) => text.replace("birch", "cedar"), /has another input\.value.*tfstate\.backup/s],
  ["state.json", (text) => text.replace("first", "second"), /deleted or replaced/],
  ["copy.json", (text) => text, /Run undo with --state state\.json/],
])("refuses a state that is not the one it left (%#)", async ([name, alter, cause]) => {
  const directory = fileProject();
  await writeChange(move(directory), atFile(directory));
  writeTree(directory, { [name]: alter(readTree(directory)["state.json"]) });
  expect(await refusal(() => planUndo(atFile(directory, name)))).toMatch(cause);
});

const block = (name, node, memory = 1) => `vm "${name}" {\n  node = "${node}"\n  memory = ${memory}\n}\n`;
const item = (name, node) => `  {\n    node = "${node}"\n    name = "${name}"\n  },\n`;
const list = (...items) => `vms = [\n${items.join("")}]\n`;

async function editedAfterWrite(original, later) {
  const directory = fileProject({ "x.tf": original });
  await writeChange(changeOf({ files: [editOf(directory, "x.tf", ["alder", "birch"])] }), atFile(directory));
  writeTree(directory, { "x.tf": later });
  return directory;
}

test.for([
  ["a comment above", (node) => `# note\n${block("web", node)}${block("db", "birch")}`],
  ["the next line", (node) => block("web", node, 2) + block("db", "birch")],
  ["a like block before", (node) => block("new", "birch") + block("web", node) + block("db", "birch")],
  ["a like item before", (node) => list(item("new", "birch"), item("web", node)), list(item("web", "alder"))],
  ["another block removed", (node) => block("web", node)],
])("keeps an unrelated later edit: %s", async ([, later, original = block("web", "alder") + block("db", "birch")]) => {
  const directory = await editedAfterWrite(original, later("birch"));
  await undo(atFile(directory));
  expect(readTree(directory)["x.tf"]).toBe(later("alder"));
});

test.for([
  ["the line itself", block("web", "alder"), block("web", "cedar")],
  ["its block removed", block("web", "alder") + block("db", "birch"), block("db", "birch")],
  ["its block renamed", block("web", "alder"), block("www", "birch")],
  ["its item removed", list(item("web", "alder"), item("db", "birch")), list(item("db", "birch"))],
  ["its item replaced", list(item("web", "alder")), list(item("new", "birch"))],
  ["items swapped", list(item("web", "alder"), item("db", "birch")), list(item("db", "birch"), item("web", "birch"))],
])("refuses when a later edit leaves doubt: %s", async ([, original, later]) => {
  const directory = await editedAfterWrite(original, later);
  expect(await refusal(() => planUndo(atFile(directory)))).toContain("x.tf: has been edited since");
});

test("after guests are added, removed or reordered, undo changes the right guest or refuses", async () => {
  const names = ["a", "b", "c", "d", "web"];
  const styles = [
    (vms) => vms.map(([name, node]) => `- node: ${node}\n  name: ${name}\n`).join(""),
    (vms) =>
      JSON.stringify(
        vms.map(([name, node]) => ({ node, name })),
        null,
        2,
      ),
    (vms) => vms.map((vm) => block(...vm)).join(""),
    (vms) => list(...vms.map((vm) => item(...vm))),
  ];
  const order = fc.shuffledSubarray(names).filter((each) => each.includes("web"));
  const property = fc.asyncProperty(
    order,
    fc.shuffledSubarray(names),
    fc.constantFrom(...styles),
    async (old, now, style) => {
      const text = (vms, node) => style(vms.map((name) => [name, name === "web" ? node : "birch"]));
      const directory = await editedAfterWrite(text(old, "alder"), text(now, "birch"));
      const refused = await undo(atFile(directory)).then(
        () => false,
        () => true,
      );
      expect(readTree(directory)["x.tf"]).toBe(text(now, refused ? "birch" : "alder"));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(["000001.json", "pending.json"])(
  "%s reaches outside the repository only while it is private",
  async (name) => {
    const top = temporaryTree({
      "repository/.git/HEAD": "",
      "repository/state.json": stateText(),
      "my.tfvars": "alder",
    });
    const directory = join(top, "repository");
    await writeChange(changeOf({ files: [editOf(top, "my.tfvars", ["alder", "birch"])] }), atFile(directory));
    const entry = join(directory, ".tfpx", name);
    renameSync(join(directory, ".tfpx/000001.json"), entry);
    const follow = async () => {
      await recoverInterrupted(atFile(directory));
      await undo(atFile(directory));
    };

    chmodSync(entry, 0o644);
    expect(await refusal(follow)).toMatch(/would change .*my\.tfvars, which is not.*\n.*chmod 600/);
    expect(readTree(top)["my.tfvars"]).toBe("birch");
    chmodSync(entry, 0o600);
    await follow();
    expect(readTree(top)["my.tfvars"]).toBe("alder");
  },
);
