import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planArguments } from "../../src/terraform/arguments.ts";
import { Binary } from "../../src/terraform/binary.ts";
import { chooseBinary } from "../../src/terraform/choose-binary.ts";
import { parsePlan } from "../../src/terraform/plan.ts";
import { currentWorkspace, localWorkspaces } from "../../src/terraform/workspaces.ts";
import { refusal } from "../changes/fixtures.ts";
import { temporaryTree } from "../support/tree.ts";

const lock = (host) => `provider "registry.${host}/bpg/proxmox" {\n}\n`;
const state = (host) => JSON.stringify({ resources: [{ provider: `provider["registry.${host}/bpg/proxmox"]` }] });

test.for([
  [{ "terragrunt.hcl": "", ".terraform.lock.hcl": lock("terraform.io") }, "terragrunt"],
  [{ ".terraform.lock.hcl": lock("terraform.io"), "bin/tofu": "" }, "terraform"],
  [{ ".terraform.lock.hcl": lock("opentofu.org"), "bin/terraform": "" }, "tofu"],
  [
    { ".terraform.lock.hcl": `# This file is maintained automatically by "tofu init".\n${lock("terraform.io")}` },
    "tofu",
  ],
  [{ "terraform.tfstate": state("terraform.io"), "bin/tofu": "" }, "terraform"],
  [{ "terraform.tfstate": state("opentofu.org"), "bin/terraform": "" }, "tofu"],
  [{ "main.tofu": "", "bin/terraform": "" }, "tofu"],
  [{ "bin/terraform": "" }, "terraform"],
  [{ "bin/terraform": "", "bin/tofu": "" }, "tofu"],
])("the owner of a directory (%#)", ([files, owner]) => {
  const directory = temporaryTree(files);
  expect(chooseBinary({ directory, env: { PATH: join(directory, "bin") } })).toEqual([owner]);
});

test("--binary comes before TFPX_BINARY, and either may have arguments", () => {
  const options = { directory: "/unit", cwd: "/start", env: { TFPX_BINARY: "mise exec -- tofu" } };
  expect(chooseBinary(options)).toEqual(["mise", "exec", "--", "tofu"]);
  expect(chooseBinary({ ...options, binary: "'./my tools/tofu'" })).toEqual(["/start/my tools/tofu"]);
});

function script(body, options = {}, name = "wrapper") {
  const directory = temporaryTree({ [name]: `#!/bin/sh\n${body}\n` });
  chmodSync(join(directory, name), 0o755);
  return new Binary({ directory, cwd: directory, env: {}, binary: `./${name}`, ...options });
}

test("Terragrunt's own flags go between run and --", async () => {
  const binary = script('echo "$@"', { binary: "./terragrunt --tf-path terraform" }, "terragrunt");
  expect(await binary.statePull()).toBe("run --tf-path terraform -- state pull\n");
});

test("a missing binary names the ways out", async () => {
  const binary = new Binary({ directory: temporaryTree(), env: { PATH: "/nonexistent" } });
  expect(await refusal(() => binary.statePull())).toMatch(/tofu was not found\n.*--binary.*--state/);
});

test("an error is quoted without secrets or terminal codes", async () => {
  const said = "Error: \\033[31mno\\033[0m https://me:in-url@db/x?sig=in-query from-env from-flag from-token";
  const env = { TF_VAR_a: "from-env", TF_HTTP_PASSWORD: "from-token" };
  const variables = [{ kind: "var", value: "b=from-flag" }];
  const binary = script(`[ "$1" = version ] && exit; printf '${said}' >&2; exit 3`, { env, variables });
  expect(await refusal(() => binary.statePull())).toMatch(
    /status 3 .*\n {2}Error: no https:\/\/me:\(hidden\)@db\/x\?\(hidden\)( \(hidden\)){3}\n/,
  );
});

test("planArguments orders and unquotes as Terraform does", () => {
  const env = { TF_CLI_ARGS: `-var 'a=x y' -no-color`, TF_CLI_ARGS_plan: `--var-file=my\\ file -var="b=\\"q\\""` };
  expect(planArguments(env)).toEqual([
    { kind: "var-file", value: "my file" },
    { kind: "var", value: 'b="q"' },
    { kind: "var", value: "a=x y" },
  ]);
  expect(() => planArguments({ TF_CLI_ARGS: "-var 'a=x" })).toThrow("TF_CLI_ARGS has an unclosed quote");
});

test("workspaces are found without a binary", () => {
  const files = { ".terraform/environment": "lab", "data/environment": "prod\n", "terraform.tfstate.d/lab/x": "" };
  const directory = temporaryTree(files);
  const environments = [{}, { TF_DATA_DIR: "data" }, { TF_DATA_DIR: "none" }, { TF_WORKSPACE: "test" }];
  expect(environments.map((env) => currentWorkspace(directory, env))).toEqual(["lab", "prod", "default", "test"]);
  expect(localWorkspaces(directory)).toEqual(["default", "lab"]);
});

test("a plan gives replacements and drift, and a state does not pass for one", () => {
  const resource = { address: "t.n", mode: "managed", type: "t" };
  const change = { actions: ["delete", "create"], before: { a: 1 }, after: { a: 2 }, replace_paths: [["a"]] };
  const json = {
    format_version: "1.2",
    planned_values: {},
    resource_changes: [{ ...resource, change }],
    resource_drift: [{ ...resource, change: { actions: ["delete"], after: null } }],
  };
  expect(parsePlan(JSON.stringify(json), "plan")).toMatchObject({
    changes: [{ address: "t.n", actions: ["delete", "create"], after: { a: 2 }, replacePaths: [["a"]] }],
    drift: [{ actions: ["delete"], after: undefined }],
  });
  expect(() => parsePlan('{"format_version":"1.0","values":{}}', "plan")).toThrow("not a plan");
});

test.for([
  ["Terraform v1.14.3", "[]", "[]"],
  ["Terraform v1.15.0", "['-var=a=b']", "[]"],
  ["OpenTofu v1.8.0", "['-var=a=b']", "['-var=a=b']"],
])("O7: %s gets variables only where it takes them", async ([release, onPull, onList]) => {
  const variables = [{ kind: "var", value: "a=b" }];
  const body = `[ "$1" = version ] && echo "${release}" || echo "* [$TF_CLI_ARGS_state_pull$TF_CLI_ARGS_workspace_list]"`;
  const binary = script(body, { variables });
  expect([await binary.statePull(), await binary.workspaceList()]).toEqual([`* ${onPull}\n`, [onList]]);
});
