import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { writeChange } from "../../src/changes/write.ts";
import { Binary } from "../../src/terraform/binary.ts";
import { withoutNeedlessPulls } from "../../src/terraform/local-state.ts";
import { appliedProject, at, move, nodeInState, refusal, run } from "../changes/fixtures.ts";
import { testWith } from "../support/binaries.ts";
import { temporaryTree, writeTree } from "../support/tree.ts";

const stateAt = (serial, rest = { resources: [] }) => JSON.stringify({ version: 4, serial, lineage: "l", ...rest });

/** A stand-in for the binary, which counts its pulls. It keeps the state in `path`. */
function open(files = {}, { path = "terraform.tfstate", store = (text) => text } = {}) {
  const directory = temporaryTree({ "terraform.tfstate": stateAt(1), ...files });
  const file = join(directory, path);
  const binary = {
    pulls: 0,
    async pull() {
      binary.pulls++;
      return readFileSync(file, { encoding: "utf8", flag: "a+" });
    },
    push: async (text) => writeFileSync(file, store(text)),
  };
  return { binary, directory, file, state: withoutNeedlessPulls(binary, directory, {}) };
}

test("a write to the local backend takes one pull", async () => {
  const { binary, state } = open();
  expect([await state.pull(), await state.pull()]).toEqual([stateAt(1), stateAt(1)]);
  await state.push(stateAt(2));
  expect([await state.pull(), binary.pulls]).toEqual([stateAt(2), 1]);
});

test.each([
  ["destroyed", (file) => rmSync(file), ""],
  ["edited under the same serial", (file) => writeFileSync(file, stateAt(1, { x: 1 })), stateAt(1, { x: 1 })],
  ["restored", (file) => writeFileSync(file, stateAt(0)), stateAt(0)],
])("a state that was %s is pulled again, also after a push", async (_name, meddle, expected) => {
  for (const pushes of [false, true]) {
    const { binary, file, state } = open();
    await state.pull();
    if (pushes) await state.push(stateAt(2));
    meddle(file);
    expect([await state.pull(), binary.pulls]).toEqual([expected, 2]);
  }
});

test.each([
  ["a copy beside a backend", { remote: stateAt(1), ".terraform/terraform.tfstate": "{}" }],
  ["a file of another serial than the pull", { remote: stateAt(7) }],
])("%s is not taken for the state", async (_name, files) => {
  const { file, state } = open(files, { path: "remote" });
  await state.pull();
  writeFileSync(file, stateAt(9));
  expect(await state.pull()).toBe(stateAt(9));
});

test("a backend or a workspace that is chosen meanwhile ends the trust in the file", async () => {
  for (const files of [{ ".terraform/terraform.tfstate": "{}" }, { ".terraform/environment": "lab" }]) {
    const { binary, directory, state } = open();
    await state.pull();
    writeTree(directory, files);
    await state.pull();
    expect(binary.pulls).toBe(2);
  }
});

test.each([
  ["left the file as it was", () => stateAt(1)],
  ["encrypted the file", () => stateAt(2, { encrypted_data: "x" })],
  ["failed", () => JSON.parse("")],
])("a push that %s is read back through the binary", async (_name, store) => {
  const { binary, state } = open({}, { store });
  await state.pull();
  await state.push(stateAt(2)).catch(() => {});
  await state.pull();
  expect(binary.pulls).toBe(2);
});

describe.each(["tofu", "terraform"])("the real %s", (binary) => {
  testWith(binary)("pulls once for a write, and a destroy meanwhile still stops one", async () => {
    const directory = await appliedProject(binary);
    const pulls = vi.spyOn(Binary.prototype, "statePull");
    onTestFinished(() => pulls.mockRestore());
    await writeChange(move(directory), at(directory, { binary }));
    expect(pulls).toHaveBeenCalledTimes(1);
    expect(await nodeInState(at(directory, { binary }))).toBe("birch");

    const other = await appliedProject(binary);
    const destination = at(other, { binary });
    await destination.store.read();
    await run(binary, other, ["destroy", "-auto-approve"]);
    expect(await refusal(() => writeChange(move(other), destination))).toContain("written by another run");
  });
});
