import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recoverInterrupted } from "../../src/changes/recover.ts";
import { loadChange, saveChange } from "../../src/changes/saved.ts";
import { listChanges, planUndo } from "../../src/changes/undo.ts";
import { writeChange } from "../../src/changes/write.ts";
import { StateStore } from "../../src/terraform/state-store.ts";
import { readTree, temporaryTree, writeTree } from "../support/tree.ts";
import {
  atFile,
  changeOf,
  editOf,
  fileProject,
  MAIN,
  move,
  nodeInState,
  PROVIDER,
  refusal,
  stateText,
  undo,
  WEB,
} from "./fixtures.ts";

const MOVED = {
  "main.tf": MAIN.replace("alder", "birch"),
  "state.json": stateText({ serial: 2 }).replaceAll("alder", "birch"),
};

/** Written by the first release, and never to be regenerated. */
function released(name) {
  return readFileSync(new URL(`version-1/${name}`, import.meta.url), "utf8");
}

async function saved(change, destination) {
  const file = join(temporaryTree(), "change.json");
  await saveChange(change, file, destination);
  return file;
}

function load(text, destination) {
  return loadChange(join(temporaryTree({ "change.json": text }), "change.json"), destination);
}

test("a saved change holds only its spans, and applies once in another checkout", async () => {
  const files = {
    ".git/HEAD": "",
    "shared/a.tfvars": 'vm = { x = "hunter2", host = "alder" }\n',
    "root/state.json": stateText(),
  };
  const [first, second] = [temporaryTree(files), temporaryTree(files)];
  const change = changeOf({
    files: [editOf(first, "shared/a.tfvars", ["alder", "birch"])],
    intents: [{ address: WEB }],
  });
  const file = await saved(change, atFile(join(first, "root")));
  expect(readFileSync(file, "utf8")).not.toMatch(new RegExp(`hunter2|${first}`));
  expect(existsSync(join(first, "root/.tfpx"))).toBe(false);
  const destination = atFile(join(second, "root"));
  const loaded = await loadChange(file, destination);
  expect(loaded.intents).toEqual(change.intents);
  await writeChange(loaded, destination);
  expect(readTree(second)["shared/a.tfvars"]).toContain('host = "birch"');
  expect(await refusal(() => loadChange(file, destination))).toContain("is not the text that this change was made for");
});

test.for([
  ["as written", (text) => text],
  ["with a BOM and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
])("a saved change of version 1 applies %s", async ([, alter]) => {
  const directory = fileProject();
  await writeChange(await load(alter(released("saved.json")), atFile(directory)), atFile(directory));
  expect(readTree(directory)).toEqual(MOVED);
});

test("a journal entry of version 1 is recovered and undone", async () => {
  const directory = fileProject({ ...MOVED, ".tfpx/pending.json": released("entry.json") });
  expect(await recoverInterrupted(atFile(directory))).toMatchObject({ outcome: "finished" });
  writeTree(directory, { "main.tf": `# later\n${MOVED["main.tf"]}` });
  await undo(atFile(directory));
  expect(readTree(directory)["main.tf"]).toBe(`# later\n${MAIN}`);
  expect(await nodeInState(atFile(directory))).toBe("alder");
});

test("a saved undo marks its change as undone when it is applied", async () => {
  const directory = fileProject();
  await writeChange(move(directory), atFile(directory));
  const file = await saved((await planUndo(atFile(directory))).change, atFile(directory));
  await writeChange(await loadChange(file, atFile(directory)), atFile(directory));
  expect(listChanges(directory)).toMatchObject([{ undone: true }]);
});

test.for([
  ['"version": 1', '"version": 2', "Upgrade tfpx"],
  ['"format"', '"other"', "not a tfpx saved change"],
  ["{", "", "invalid JSON"],
  [/"start": \d+/, '"start": -1', "files.0.edits.0.start is missing or invalid"],
  ['"value": "birch"', `"value": ${"[".repeat(5000)}${"]".repeat(5000)}`, "missing or invalid"],
  ['"first"', '"second"', "saved for another state"],
  ['"main.tf"', '"../main.tf"', "cannot reach outside"],
  ['"main.tf"', '"/main.tf"', "cannot reach outside"],
  ['"main.tf"', '"link/main.tf"', "cannot reach outside"],
  ['"main.tf"', '"x/../.git/config"', "cannot reach into .git"],
  ['"main.tf"', '".terraform/modules/m/main.tf"', "cannot reach into .terraform"],
  ['"main.tf"', '"main.tf/x"', "ENOTDIR"],
  ['"main.tf"', '"a\\u0000b"', "files.0.path is missing or invalid"],
])("refuses a saved change that is not fit (%#)", async ([from, to, cause]) => {
  const directory = fileProject({ ".git/config": MAIN });
  symlinkSync(fileProject(), join(directory, "link"));
  expect(await refusal(() => load(released("saved.json").replace(from, to), atFile(directory)))).toContain(cause);
});

test("a saved change is bound to its workspace", async () => {
  const directory = fileProject();
  const inWorkspace = (workspace) => ({
    directory,
    store: new StateStore({ ...atFile(directory).store.backend, location: { workspace } }),
  });
  const file = await saved(move(directory), inWorkspace("lab"));
  expect(await refusal(() => loadChange(file, inWorkspace("default")))).toContain('saved for workspace "lab"');
});

test("--out replaces a saved change and nothing else", async () => {
  const directory = fileProject();
  const file = await saved(move(directory), atFile(directory));
  await saveChange(move(directory, "alder", "cedar"), file, atFile(directory));
  expect(readFileSync(file, "utf8")).toContain("cedar");
  writeFileSync(file, stateText());
  expect(await refusal(() => saveChange(move(directory), file, atFile(directory)))).toContain("is not a saved change");
  expect(readFileSync(file, "utf8")).toBe(stateText());
});

test("a change that carries a secret is not saved", async () => {
  const directory = fileProject();
  const instance = { attributes: { user: [{ password: "hunter2" }] } };
  for (const parts of [
    { state: [{ kind: "add-instance", address: "t.n", provider: PROVIDER, instance }] },
    { files: [editOf(directory, "main.tf", ['input = "alder"', 'password = "hunter2"'])] },
  ]) {
    expect(await refusal(() => saved(changeOf(parts), atFile(directory)))).toContain("looks like a secret");
  }
});
