import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { planUndo } from "../../src/changes/undo.ts";
import { writeChange } from "../../src/changes/write.ts";
import { nextStepOf } from "../../src/support/cure.ts";
import { UserError } from "../../src/support/errors.ts";
import { openState } from "../../src/terraform/open-state.ts";
import { cleanEnvironment } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

export const WEB = "terraform_data.web";
export const PROVIDER = 'provider["terraform.io/builtin/terraform"]';
export const MAIN = 'resource "terraform_data" "web" {\n  input = "alder"\n}\n';

export function stateText(overrides = {}, indent = 2) {
  const held = { value: "alder", type: "string" };
  const attributes = { id: "1", input: held, output: held, triggers_replace: null, disk: [{ size: 8 }] };
  const resource = { mode: "managed", type: "terraform_data", name: "web", provider: PROVIDER };
  const resources = [{ ...resource, instances: [{ schema_version: 0, attributes }] }];
  return `${JSON.stringify({ version: 4, serial: 1, lineage: "first", outputs: {}, resources, ...overrides }, null, indent)}\n`;
}

/** A fresh store, as a new run would have. */
export function at(directory, { env = {}, encrypted = false, ...options } = {}) {
  return {
    directory,
    store: openState({ directory, env: cleanEnvironment(env), ...options }).encryptedIf(() => encrypted),
  };
}

export function atFile(directory, stateFile = "state.json") {
  return at(directory, { stateFile });
}

export function fileProject(files = {}) {
  return temporaryTree({ "main.tf": MAIN, "state.json": stateText(), ...files });
}

export function changeOf(parts) {
  return { summary: "move web", files: [], state: [], intents: [], ...parts };
}

/** Replaces the first occurrence of each text, which must be given in order. */
export function editOf(directory, name, ...pairs) {
  const path = join(directory, name);
  const text = readFileSync(path, "utf8");
  let from = 0;
  const edits = pairs.map(([expected, replacement]) => {
    const start = text.indexOf(expected, from);
    from = start + expected.length;
    return { start, expected, replacement };
  });
  return { kind: "edit", path, edits };
}

export function moveInState(expected = "alder", value = "birch") {
  return ["input", "output"].map((name) => ({ kind: "set", address: WEB, path: [name, "value"], expected, value }));
}

export function move(directory, from = "alder", to = "birch") {
  return changeOf({ files: [editOf(directory, "main.tf", [from, to])], state: moveInState(from, to) });
}

export async function nodeInState({ store }) {
  return (await store.read()).instances.find(({ address }) => address === WEB).attributes.input.value;
}

export async function undo(destination, number) {
  return writeChange((await planUndo(destination, number)).change, destination);
}

/** All that the user would be told. */
export async function refusal(action) {
  const error = await (async () => action())().then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(UserError);
  return `${error.message}\n${nextStepOf(error)}`;
}

export function run(binary, directory, argv, env = {}) {
  const words = binary === "terragrunt" ? ["run", "--", ...argv] : argv;
  return execa(binary, words, { cwd: directory, env: cleanEnvironment(env), extendEnv: false, stdin: "ignore" });
}

export async function appliedProject(binary, files = {}, env = {}) {
  const directory = temporaryTree({ "main.tf": MAIN, ...files });
  await run(binary, directory, ["init"], env);
  await run(binary, directory, ["apply", "-auto-approve"], env);
  return directory;
}
