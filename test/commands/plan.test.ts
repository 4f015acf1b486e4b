import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { testWith } from "../support/binaries.ts";
import { tfpx } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

const MAIN = `variable "word" { default = "default" }
resource "terraform_data" "a" { input = var.word }
resource "terraform_data" "b" {}
`;

describe.each(["tofu", "terraform"])("with %s", (binary) => {
  function root() {
    const cwd = temporaryTree({ "main.tf": MAIN });
    const run = ([name, ...argv], options) =>
      tfpx([name, "--binary", binary, "-no-color", ...argv], { cwd, ...options });
    const inState = () =>
      JSON.parse(readFileSync(join(cwd, "terraform.tfstate"), "utf8")).resources.map(({ name }) => name);
    return { cwd, run, inState };
  }

  testWith(binary)("plan writes nothing, takes its own variable, and exits 2 for a change only if asked", async () => {
    const { cwd, run } = root();
    const env = { TF_CLI_ARGS_plan: "-var=word=planned", TF_CLI_ARGS_apply: "-destroy" };
    const { status, stdout } = await run(["plan"], { env });
    expect([status, stdout]).toEqual([0, expect.stringMatching(/"planned".*2 to add.*Impact: no guest is touched/s)]);
    expect((await run(["plan", "-detailed-exitcode"])).status).toBe(2);
    expect((await run(["plan", "-var=missing=1"])).status).toBe(1);
    expect(readdirSync(cwd)).toEqual(["main.tf"]);
  });

  testWith(binary)("plan saves a plan for apply, and keeps stdout to Markdown or to JSON lines", async () => {
    const { cwd, run, inState } = root();
    const { stdout, stderr } = await run(["plan", "--format", "markdown", "-out", "saved"]);
    expect([stdout, stderr]).toEqual(["### Impact: no guest is touched.\n", expect.stringContaining("2 to add")]);
    expect([existsSync(join(cwd, "saved")), (await run(["apply", "saved"])).status, inState()]).toEqual([
      true,
      0,
      ["a", "b"],
    ]);
    const lines = await run(["plan", "-json", "-detailed-exitcode"]);
    expect([
      lines.status,
      lines.stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).type),
    ]).toEqual([0, expect.arrayContaining(["change_summary"])]);
  });

  testWith(binary)("destroy asks, whatever is set for apply, and takes a target", async () => {
    const { run, inState } = root();
    await run(["apply", "--yes"]);
    const refused = await run(["destroy"], { env: { TF_CLI_ARGS_apply: "-auto-approve" }, stdin: "no\n" });
    expect([refused.status, refused.stdout, inState()]).toEqual([
      1,
      expect.stringContaining("Destroy cancelled"),
      ["a", "b"],
    ]);
    await run(["destroy", "-target", "terraform_data.a"], { env: { TF_CLI_ARGS_destroy: "-auto-approve" } });
    expect(inState()).toEqual(["b"]);
  });
});

testWith("terragrunt", "tofu")("plan saves the plan of a Terragrunt unit in the unit", async () => {
  const cwd = temporaryTree({ "unit/main.tf": MAIN, "unit/terragrunt.hcl": "" });
  const { status, output } = await tfpx(["--chdir", "unit", "plan", "-out=saved"], { cwd });
  expect([status, existsSync(join(cwd, "unit/saved"))], output).toEqual([0, true]);
});

test.for(["plan", "destroy"])("%s takes no saved plan", async (name) => {
  const result = await tfpx([name, "saved"], { cwd: temporaryTree({ "main.tf": MAIN }) });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("no saved plan") });
});
