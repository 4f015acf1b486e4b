import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { BIN, cleanEnvironment, tfpx } from "../support/run.ts";
import { readTree, temporaryTree } from "../support/tree.ts";

const run = (...argv) => tfpx(argv, { cwd: temporaryTree({ "main.tf": "" }) });

test("a reader that leaves early does not stop the command", async () => {
  const cwd = temporaryTree();
  const child = spawn(process.execPath, [BIN, "init", "placement"], { cwd, env: cleanEnvironment() });
  child.stdout.destroy();
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "close")]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(Object.keys(readTree(cwd))).toContain("modules/tfpx-place/variables.tf");
});

test.each(["status", "nodes", "check", "doctor"])("%s refuses a file as --chdir", async (name) => {
  expect(await run(name, "--chdir", "main.tf")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("main.tf: not a directory"),
  });
});

test.each(["nodes --json=true", "check apply --json", "--chdir exec status -json"])(
  "the error of `%s` is a JSON document too",
  async (line) => {
    const { status, stdout } = await run(...line.split(" "));
    expect({ status, ...JSON.parse(stdout) }).toMatchObject({ status: 1, version: 1, error: {} });
  },
);

test("an error leaves the stdout of external empty", async () => {
  expect(await run("external", "nodes", "--json")).toMatchObject({ status: 1, stdout: "" });
});

test.each([[[]], [["check"]], [["disk", "push"]]])("help %j is the same as --help", async (words) => {
  expect(await run("help", ...words)).toEqual(await run(...words, "--help"));
});
