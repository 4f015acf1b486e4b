import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { testWith } from "../support/binaries.ts";
import { BIN, tfpx } from "../support/run.ts";
import { readTree, temporaryTree } from "../support/tree.ts";

const MODULE = "modules/tfpx-place/main.tf";

test("the bundle copies a template, and a second run changes nothing", async () => {
  const cwd = temporaryTree();
  await execa(process.execPath, [BIN, "init", "placement"], { cwd });
  expect(readTree(cwd)[MODULE]).toContain('["tfpx", "external", "place"]');
  const again = await tfpx(["init", "placement", "--json"], { cwd });
  expect(again.status).toBe(0);
  expect(JSON.parse(again.stdout).files).toEqual(
    Object.keys(readTree(cwd)).map((path) => ({ path, outcome: "unchanged" })),
  );
});

test("nothing is overwritten, not even through a dangling link", async () => {
  const cwd = temporaryTree({ [MODULE]: "# mine\n" });
  symlinkSync("../../elsewhere.tf", join(cwd, "modules/tfpx-place/variables.tf"));
  const { status, stdout } = await tfpx(["init", "placement"], { cwd });
  expect([status, readTree(cwd)[MODULE], readTree(cwd)["elsewhere.tf"]]).toEqual([2, "# mine\n", undefined]);
  expect(stdout).toContain(`kept      ${MODULE}`);
  expect(stdout).toContain("created   modules/tfpx-locate/main.tf");
});

test("a dry run, an unknown template and a file in the way write nothing", async () => {
  const cwd = temporaryTree();
  expect((await tfpx(["init", "placement", "--dry-run"], { cwd })).stdout).toContain(MODULE);
  expect(await tfpx(["init", "placment"], { cwd })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('"placement"'),
  });
  expect(readTree(cwd)).toEqual({});
  const blocked = temporaryTree({ modules: "a file" });
  expect((await tfpx(["init", "placement"], { cwd: blocked })).status).toBe(1);
  expect(readTree(blocked)).toEqual({ modules: "a file" });
});

testWith("tofu")("what is copied passes fmt", async () => {
  const cwd = temporaryTree();
  await tfpx(["init", "placement"], { cwd });
  expect((await execa("tofu", ["fmt", "-check", "-recursive"], { cwd, reject: false })).exitCode).toBe(0);
});
