import { expect, test } from "vitest";
import { runChild } from "../../src/terraform/child.ts";
import { temporaryTree } from "../support/tree.ts";

const node = (script, options = {}) =>
  runChild(process.execPath, ["-e", script], { cwd: temporaryTree(), env: {}, ...options });

test("a child gets only the environment given, and its output comes back byte for byte", async () => {
  const script = 'console.log(Object.keys(process.env).join(), "é".repeat(99999)); console.error("why")';
  const stdout = `ONLY ${"é".repeat(99_999)}\n`;
  expect(await node(script, { env: { ONLY: "1", UNSET: undefined } })).toEqual({ ending: 0, stdout, stderr: "why\n" });
});

test("a child that fails before it has read its input says why itself", async () => {
  const result = await node('console.log("locked"); process.exit(3)', { input: "x".repeat(2 ** 22) });
  expect(result).toEqual({ ending: 3, stdout: "", stderr: "locked\n" });
});

test("a child that a signal ended gives that signal", async () => {
  expect((await node('process.kill(process.pid, "SIGTERM")')).ending).toBe("SIGTERM");
});

test("while a child runs, tfpx has no handler that would pass a signal on to it", async () => {
  const counts = [process.listenerCount("SIGTERM")];
  await node("", { onStart: () => counts.push(process.listenerCount("SIGTERM")) });
  expect(counts[1]).toBe(counts[0]);
});

test("a program that cannot start is named without its arguments", async () => {
  const cwd = temporaryTree({ plain: "" });
  const start = (program) => runChild(program, ["-var=password=hunter2"], { cwd, env: {} });
  await expect(start("./absent")).rejects.toThrow(/^\.\/absent was not found$/);
  await expect(start("./plain")).rejects.toThrow(/^\.\/plain cannot be started \(EACCES\)$/);
});
