import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { Project } from "../../src/project/project.ts";
import { Binary } from "../../src/terraform/binary.ts";
import { refusal } from "../changes/fixtures.ts";
import { testWith } from "../support/binaries.ts";
import { cleanEnvironment } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";
import { gitModule } from "./git-module.ts";

const RESOURCE = 'resource "terraform_data" "a" {}\n';
const env = cleanEnvironment();

testWith("terraform")("O7: every call gets the const variables, and no message has their values", async () => {
  const directory = temporaryTree({
    "main.tf": 'variable "path" {\n  type  = string\n  const = true\n}\nmodule "m" {\n  source = var.path\n}\n',
    "m/main.tf": RESOURCE,
    "prod.tfvars": 'path = "./m"\n',
  });
  for (const argv of [["init"], ["apply", "-auto-approve"]])
    await execa("terraform", [...argv, "-var-file=prod.tfvars"], { cwd: directory, env, extendEnv: false });
  const given = (...variables) => new Binary({ directory, env, binary: "terraform", variables });
  const binary = given({ kind: "var-file", value: "prod.tfvars" });
  await binary.statePush(await binary.statePull());
  await binary.probeLock();
  expect(await binary.workspaceList()).toEqual(["default"]);
  expect((await binary.plan()).changes).toMatchObject([{ address: "module.m.terraform_data.a", actions: ["no-op"] }]);

  const lacking = await refusal(() => given().statePull());
  expect([lacking.includes("--var-file"), /encrypt/.test(lacking)]).toEqual([true, false]);
  const wrong = await refusal(() => given({ kind: "var", value: "path=hunter2" }).statePull());
  expect([wrong.includes("(hidden)"), wrong.includes("hunter2")]).toEqual([true, false]);
});

testWith("terragrunt", "tofu", "git").for([
  ["a local source", 'terraform {\n  source = "../code/app"\n}\n', "code/app"],
  ["a source with a subdirectory", 'terraform {\n  source = "../code//app"\n}\n', "code/app"],
  ["no source", "", "unit"],
])("O8: a remote module is found in a unit with %s", async ([, unit, code]) => {
  const top = temporaryTree({
    "unit/terragrunt.hcl": unit,
    [`${code}/main.tf`]: `module "m" {\n  source = "${gitModule(RESOURCE)}"\n}\n`,
  });
  const directory = join(top, "unit");
  const hasResource = () =>
    new Project({ directory, cwd: directory, env, variables: [], connection: {} }).configuration.instances.has(
      "module.m.terraform_data.a",
    );
  expect(hasResource()).toBe(false);
  await execa("terragrunt", ["init"], { cwd: directory, env, extendEnv: false });
  expect(hasResource()).toBe(true);
});
