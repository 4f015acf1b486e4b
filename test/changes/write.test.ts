import { chmodSync, chownSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { digestOf } from "../../src/changes/file-edits.ts";
import { recoverInterrupted } from "../../src/changes/recover.ts";
import { listChanges } from "../../src/changes/undo.ts";
import { writeChange } from "../../src/changes/write.ts";
import { readTree, temporaryTree, writeTree } from "../support/tree.ts";
import {
  at,
  atFile,
  changeOf,
  editOf,
  fileProject,
  MAIN,
  move,
  moveInState,
  PROVIDER,
  refusal,
  stateText,
  undo,
  WEB,
} from "./fixtures.ts";

const modeOf = (...path) => statSync(join(...path)).mode & 0o777;

async function expectRefused(directory, change, cause) {
  const before = readTree(directory);
  expect(await refusal(() => writeChange(change, atFile(directory)))).toContain(cause);
  expect(readTree(directory)).toEqual(before);
  expect(existsSync(join(directory, ".tfpx"))).toBe(false);
}

test.for([0, 2, "\t"])("a state file changes only in its values and its serial (indent %j)", async (indent) => {
  const odd = (text) =>
    text.replace('"1"', '9007199254740993.10, "\\u003c": 1').replace('"outputs"', '"future": 1, $&');
  const directory = fileProject({ "state.json": odd(stateText({}, indent)) });
  await writeChange(move(directory), atFile(directory));
  expect(readTree(directory)["state.json"]).toBe(odd(stateText({ serial: 2 }, indent)).replaceAll("alder", "birch"));
});

test("the journal is private and ignored, and has the state but no neighbouring text", async () => {
  const directory = fileProject({ "main.tf": `${MAIN}# hunter2\n` });
  const { backup } = await writeChange(move(directory), atFile(directory));
  expect([modeOf(directory, ".tfpx"), modeOf(backup), modeOf(directory, ".tfpx/000001.json")]).toEqual([
    0o700, 0o600, 0o600,
  ]);
  const journal = readTree(join(directory, ".tfpx"));
  expect(journal).toMatchObject({ ".gitignore": "*\n", "000001.tfstate.backup": stateText() });
  expect(journal["000001.json"]).not.toContain("hunter2");
});

test("only the last ten backups are kept", async () => {
  const directory = fileProject();
  for (let round = 0; round < 6; round++) {
    await writeChange(move(directory), atFile(directory));
    await undo(atFile(directory));
  }
  expect(listChanges(directory).map(({ backup }) => backup !== undefined)).toEqual([
    true,
    true,
    true,
    true,
    true,
    false,
  ]);
});

test("modes, owners and symbolic links stay", async () => {
  const directory = temporaryTree({ "real/main.tf": MAIN, "real/state.json": stateText() });
  const [uid, gid] = process.getuid() === 0 ? [1234, 5678] : [process.getuid(), process.getgid()];
  for (const name of ["main.tf", "state.json"]) {
    symlinkSync(join("real", name), join(directory, name));
    chmodSync(join(directory, name), 0o760);
    chownSync(join(directory, name), uid, gid);
  }
  await writeChange(move(directory), atFile(directory));
  for (const name of ["main.tf", "state.json"]) {
    expect(lstatSync(join(directory, name)).isSymbolicLink()).toBe(true);
    expect(statSync(join(directory, name))).toMatchObject({ mode: 0o100760, uid, gid });
    expect(readFileSync(join(directory, "real", name), "utf8")).toContain("birch");
  }
});

test("a change that changes nothing creates nothing", async () => {
  const directory = fileProject();
  const files = [editOf(directory, "main.tf", ["alder", "alder"])];
  for (const change of [changeOf({}), changeOf({ files })])
    expect(await writeChange(change, atFile(directory))).toBeUndefined();
  expect(await recoverInterrupted(atFile(directory))).toBeUndefined();
  expect(existsSync(join(directory, ".tfpx"))).toBe(false);
});

test("elements, attributes and instances are added and removed, and a deposed object is left alone", async () => {
  const state = JSON.parse(stateText());
  const deposed = { ...structuredClone(state.resources[0].instances[0]), deposed: "00000001" };
  state.resources[0].instances.unshift(deposed);
  const directory = fileProject({ "state.json": stateText(state) });
  const added = { kind: "add-instance", provider: PROVIDER, instance: { attributes: { id: "2" } } };
  const changes = [
    { kind: "insert-element", address: WEB, path: ["disk", 0], element: { size: 4 } },
    { kind: "remove-element", address: WEB, path: ["disk", 1], element: { size: 8 } },
    { kind: "set", address: WEB, path: ["disk", 0, "ssd"], value: true },
    { kind: "set", address: WEB, path: ["triggers_replace"], expected: null },
    { ...added, address: 'module.a["d.b"].t.n["x"]' },
    { ...added, address: 'module.a["d.b"].t.n["y"]' },
  ];
  await writeChange(changeOf({ state: changes }), atFile(directory));
  const [web, other] = JSON.parse(readTree(directory)["state.json"]).resources;
  expect(web.instances[0]).toEqual(deposed);
  expect(web.instances[1].attributes.disk).toEqual([{ size: 4, ssd: true }]);
  expect(web.instances[1].attributes).not.toHaveProperty("triggers_replace");
  expect(other).toMatchObject({ module: 'module.a["d.b"]', instances: [{ index_key: "x" }, { index_key: "y" }] });
  await undo(atFile(directory));
  expect(JSON.parse(readTree(directory)["state.json"])).toEqual({ ...state, serial: 3 });
});

test("a state file is created, private, where that is allowed", async () => {
  const directory = temporaryTree();
  const state = [{ kind: "add-instance", address: "t.n", provider: PROVIDER, instance: { attributes: {} } }];
  await writeChange(changeOf({ state }), at(directory, { stateFile: "state.json", mayCreate: true }));
  expect(await atFile(directory).store.read()).toMatchObject({ serial: 1, instances: [{ address: "t.n" }] });
  expect(modeOf(directory, "state.json")).toBe(0o600);
});

test.for([
  [moveInState("cedar")[0], "has another input.value"],
  [moveInState("cedar", "alder")[0], "already has its new input.value"],
  [{ ...moveInState()[0], address: "terraform_data.web[0]" }, "is not in state"],
  [{ kind: "set", address: WEB, path: ["disk", 1], value: 1 }, "no place for disk[1]"],
  [{ kind: "set", address: WEB, path: ["id", "x"], value: 1 }, "no place for id.x"],
  [{ kind: "insert-element", address: WEB, path: ["disk", 1], element: { size: 8 } }, "already has the element"],
  [{ kind: "insert-element", address: WEB, path: ["disk", 2], element: {} }, "no place for disk[2]"],
  [{ kind: "remove-element", address: WEB, path: ["disk", 0], element: { size: 9 } }, "has another disk[0]"],
  [{ kind: "add-instance", address: WEB, provider: PROVIDER, instance: {} }, "is already in state"],
  [{ kind: "add-instance", address: `${WEB}[1]`, provider: "other", instance: {} }, "has another provider"],
  [{ kind: "remove-instance", address: WEB, provider: PROVIDER, instance: { attributes: {} } }, "has other attributes"],
])("nothing is written when state is not as expected (%#)", async ([stateChange, cause]) => {
  const directory = fileProject();
  await expectRefused(directory, { ...move(directory), state: [stateChange] }, cause);
});

test("nothing is written when a file is not as expected", async () => {
  const directory = fileProject();
  const path = join(directory, "main.tf");
  const evaluated = { path, text: `# since removed\n${MAIN}` };
  const edit = editOf(directory, "main.tf", ["alder", "birch"]);
  for (const [files, cause] of [
    [[{ ...edit, edits: [{ ...edit.edits[0], expected: "cedar" }] }], "main.tf:2: no longer holds"],
    [[{ ...edit, edits: [...edit.edits, ...edit.edits] }], "overlap"],
    [[edit, edit], "named twice"],
    [[{ ...edit, digest: digestOf(evaluated.text) }], "is not the text"],
    [[{ kind: "create", path, text: "" }], "already exists"],
    [[{ kind: "delete", path, text: "" }], "has been edited"],
    [[{ ...edit, path: join(directory, "gone.tf") }], "no longer exists"],
    [[{ kind: "create", path: join(path, "below.tf"), text: "" }], "ENOTDIR"],
  ]) {
    await expectRefused(directory, changeOf({ files, state: moveInState() }), cause);
  }
});

test("a run in progress on a state file is respected", async () => {
  const directory = fileProject({ ".state.json.lock.info": "{}" });
  await expectRefused(directory, move(directory), "locked by a run");
});

test("a file that cannot be written takes the others back with it", async () => {
  const directory = fileProject();
  symlinkSync("nowhere", join(directory, "dangling"));
  const change = move(directory);
  const files = [...change.files, { kind: "create", path: join(directory, "dangling/new.tf"), text: "" }];
  await expectRefused(directory, { ...change, files }, "new.tf: cannot be written");
});

test("a claim from another host holds the lock until it expires", async () => {
  const directory = fileProject();
  writeTree(directory, { ".tfpx/lock.1.a.elsewhere": "" });
  expect(await refusal(() => writeChange(move(directory), atFile(directory)))).toContain("process 1 on elsewhere");
  utimesSync(join(directory, ".tfpx/lock.1.a.elsewhere"), 0, 0);
  expect(await writeChange(move(directory), atFile(directory))).toMatchObject({ number: 1 });
});
