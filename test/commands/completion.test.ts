import { execa } from "execa";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/commands/index.ts";
import { testWith } from "../support/binaries.ts";
import { tfpx } from "../support/run.ts";

const run = (...argv) => tfpx(argv, { cwd: "/" });

testWith("bash").each([
  ["syn", "sync sync-nodes"],
  ["--chdir x doc", "doctor"],
  ["sync-nodes --c", "--config-only --chdir --ca-file"],
  ["sync-nodes --no", "--no-pins"],
  ["check --format s", "sarif"],
  ["init git", "github gitlab"],
  ["disk p", "patch push"],
  ["disk push --y", "--yes"],
  ["check mai", ""],
])("bash completes `tfpx %s`", async (typed, offered) => {
  const { stdout: script } = await run("completion", "bash");
  const input = `${script}\nCOMP_WORDS=(tfpx ${typed}); COMP_CWORD=${typed.split(" ").length}; _tfpx; echo "\${COMPREPLY[*]}"`;
  expect((await execa("bash", { input })).stdout).toBe(offered);
});

test.each(COMMANDS.map(({ usage }) => usage.split(" ")[0]))(
  "%s has examples in its help, and completions",
  async (name) => {
    expect(await run(name, "--help")).toMatchObject({ status: 0, stdout: expect.stringContaining("Examples:") });
    expect((await run("completion", "fish")).stdout).toContain(`-a ${name} `);
  },
);

test("a mistyped command gets a suggestion, and --version a number", async () => {
  expect(await run("doctr")).toMatchObject({ status: 1, stderr: expect.stringContaining("Did you mean doctor?") });
  expect((await run("--version")).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});
