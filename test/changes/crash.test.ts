import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { build } from "rolldown";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pendingEntry, recoverInterrupted } from "../../src/changes/recover.ts";
import { listChanges } from "../../src/changes/undo.ts";
import { writeChange } from "../../src/changes/write.ts";
import { testWith } from "../support/binaries.ts";
import { httpBackend } from "../support/http-backend.ts";
import { cleanEnvironment } from "../support/run.ts";
import { readTree, temporaryTree, writeTree } from "../support/tree.ts";
import {
  appliedProject,
  at,
  atFile,
  changeOf,
  editOf,
  fileProject,
  MAIN,
  move,
  moveInState,
  nodeInState,
  refusal,
  stateText,
  undo,
} from "./fixtures.ts";

let bundle = "";

beforeAll(async () => {
  bundle = mkdtempSync(join(tmpdir(), "tfpx-test-"));
  const input = fileURLToPath(new URL("killed-writer.ts", import.meta.url));
  await build({ input, platform: "node", output: { codeSplitting: false, file: join(bundle, "writer.mjs") } });
});
afterAll(() => rmSync(bundle, { recursive: true }));

async function child(job, killAt = 0) {
  const env = cleanEnvironment({ KILL_AT: String(killAt) });
  const argv = [join(bundle, "writer.mjs"), JSON.stringify({ options: { stateFile: "state.json" }, ...job })];
  return execa(process.execPath, argv, { env, extendEnv: false, reject: false });
}

async function wasKilled(job, killAt) {
  const { signal, exitCode, stderr } = await child(job, killAt);
  if (signal !== "SIGKILL") expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
  return signal === "SIGKILL";
}

const BEFORE = { "main.tf": MAIN, "old.tf": "# old\n", "state.json": stateText() };
const AFTER = { "main.tf": MAIN.replace("alder", "birch"), "new.tf": "# new\n" };
const STATE_AFTER = stateText({ serial: 2 }).replaceAll("alder", "birch");

function wideChange(directory, state = moveInState()) {
  const files = [
    editOf(directory, "main.tf", ["alder", "birch"]),
    { kind: "create", path: join(directory, "new.tf"), text: "# new\n" },
    { kind: "delete", path: join(directory, "old.tf"), text: "# old\n" },
  ];
  return changeOf({ files, state });
}

/** A project whose write was killed after all the files and before the state. */
async function halfWritten() {
  const directory = fileProject(BEFORE);
  await child({ directory, change: wideChange(directory) }, ".state.json.tfpx-tmp");
  expect(readTree(directory)).toMatchObject({ ...AFTER, "state.json": stateText() });
  return directory;
}

test.for([
  ["files and state", moveInState(), STATE_AFTER],
  ["files alone", [], stateText()],
])("a write of %s, killed before each of its steps, ends wholly made or wholly reversed", async ([, state, stored]) => {
  const outcomes = new Set();
  for (let step = 1, killed = true; killed; step++) {
    const directory = fileProject(BEFORE);
    killed = await wasKilled({ directory, change: wideChange(directory, state) }, step);
    const recovery = await recoverInterrupted(atFile(directory));
    outcomes.add(recovery?.outcome);
    const made = listChanges(directory).length === 1;
    if (recovery) expect(recovery.outcome).toBe(made ? "finished" : "reversed");
    expect(readTree(directory), `step ${step}`).toEqual(made ? { ...AFTER, "state.json": stored } : BEFORE);
    if (!made) await writeChange(wideChange(directory, state), atFile(directory));
    await undo(atFile(directory));
    expect(readTree(directory)).toEqual({ ...BEFORE, "state.json": stateText({ serial: state.length ? 3 : 1 }) });
    expect(readdirSync(join(directory, ".tfpx")).filter((name) => /^lock|tmp$/.test(name))).toEqual([]);
  }
  expect(outcomes).toEqual(new Set([undefined, "reversed", "finished"]));
});

test("a recovery that is itself killed before each of its steps can be run again", async () => {
  let step = 1;
  for (let killed = true; killed; step++) {
    const directory = await halfWritten();
    killed = await wasKilled({ directory }, step);
    await recoverInterrupted(atFile(directory));
    expect(readTree(directory), `step ${step}`).toEqual(BEFORE);
  }
  expect(step).toBeGreaterThan(8);
});

test("an interrupted write blocks other writes, and is settled only against its own state", async () => {
  const directory = await halfWritten();
  writeTree(directory, { "copy.json": STATE_AFTER });
  expect(pendingEntry(directory)).toMatchObject({ summary: "move web", location: "--state state.json" });
  const another = changeOf({ state: moveInState() });
  expect(await refusal(() => writeChange(another, atFile(directory)))).toContain("was interrupted");
  expect(await refusal(() => recoverInterrupted(atFile(directory, "copy.json")))).toContain("with --state state.json");
  writeTree(directory, { "state.json": stateText({ lineage: "second" }) });
  expect(await refusal(() => recoverInterrupted(atFile(directory)))).toMatch(/replaced.*000001\.tfstate\.backup/s);
  expect(readTree(directory)).toMatchObject(AFTER);
});

test("recovery keeps what a person and another run did in between", async () => {
  const directory = await halfWritten();
  writeTree(directory, { "main.tf": `# mine\n${AFTER["main.tf"]}`, "state.json": stateText({ serial: 2 }) });
  expect(await recoverInterrupted(atFile(directory))).toMatchObject({ outcome: "reversed" });
  expect(readTree(directory)).toEqual({
    ...BEFORE,
    "main.tf": `# mine\n${MAIN}`,
    "state.json": stateText({ serial: 2 }),
  });
});

test("of several runs at once, exactly one makes the change", async () => {
  const directory = fileProject();
  const changes = ["birch", "cedar", "hazel", "larch"].map((node) => move(directory, "alder", node));
  const results = await Promise.all(changes.map((change) => child({ directory, change })));
  expect(results.filter(({ exitCode }) => exitCode === 0)).toHaveLength(1);
  expect(readTree(directory)["main.tf"]).toContain(await nodeInState(atFile(directory)));
  expect(listChanges(directory)).toHaveLength(1);
});

describe.each(["tofu", "terraform"])("killed around the push of %s", (binary) => {
  const push = `echo "$state" | ${binary} "$@"`;
  testWith(binary).for([
    ["before it", "kill -9 $PPID", "reversed", "alder"],
    ["during it", `kill -9 $PPID; sleep 0.5; ${push}`, "finished", "birch"],
    ["after it", `${push}; kill -9 $PPID`, "finished", "birch"],
  ])("%s", async ([, script, outcome, node]) => {
    const backend = await httpBackend();
    const directory = await appliedProject(binary, { "backend.tf": backend.block });
    const wrapper = join(temporaryTree(), "wrapper");
    writeFileSync(wrapper, `#!/bin/sh\n[ "$2" = push ] || exec ${binary} "$@"\nstate=$(cat)\n${script}\n`, {
      mode: 0o755,
    });
    expect(await wasKilled({ directory, options: { binary: wrapper }, change: move(directory) })).toBe(true);
    expect(await recoverInterrupted(at(directory, { binary }))).toMatchObject({ outcome });
    expect(await nodeInState(at(directory, { binary }))).toBe(node);
    expect(readTree(directory)["main.tf"]).toBe(MAIN.replace("alder", node));
    expect(backend.lock).toBe("");
  });
});
