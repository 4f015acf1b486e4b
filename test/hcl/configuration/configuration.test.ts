import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { loadConfiguration } from "../../../src/hcl/configuration/configuration.ts";
import { diskFiles } from "../../../src/hcl/files.ts";
import { toPlain } from "../../../src/hcl/values.ts";
import { testWith } from "../../support/binaries.ts";
import { cleanEnvironment } from "../../support/run.ts";
import { temporaryTree } from "../../support/tree.ts";

function load(files, { variables = [], env = {}, dialect = "tofu" } = {}) {
  const directory = temporaryTree(files);
  return loadConfiguration(diskFiles(), { directory, workspace: "default", variables, env, dialect });
}

const LAYERS = ["default", "env", "tfvars", "tfvars_json", "auto_upper", "auto_lower", "file", "flag"];
/** Each layer sets its own variable, and those of all stronger layers too. */
const setBy = (layer) => Object.fromEntries(LAYERS.slice(LAYERS.indexOf(layer)).map((name) => [name, layer]));
const asHcl = (values) =>
  Object.entries(values)
    .map(([name, value]) => `${name} = "${value}"\n`)
    .join("");

const FILES = {
  "variables.tf": LAYERS.map((name) => `variable "${name}" {\n  default = "default"\n}\n`).join(""),
  "terraform.tfvars": asHcl(setBy("tfvars")),
  "terraform.tfvars.json": JSON.stringify(setBy("tfvars_json")),
  "Z.auto.tfvars": asHcl(setBy("auto_upper")),
  "a.auto.tfvars.json": JSON.stringify(setBy("auto_lower")),
  "given.tfvars": asHcl(setBy("file")),
  "main.tf": `
variable "typed" {
  type = map(object({ n = number, tags = optional(set(string), ["b", "a"]), inner = optional(object({ x = optional(bool, true) }), {}) }))
}
locals {
  replaced = "base"
}
module "child" {
  source   = "./child"
  for_each = var.typed
  size     = each.value.n
  name     = null
}
resource "terraform_data" "all" {
  input = {
    layers = [${LAYERS.map((name) => `var.${name}`).join(", ")}]
    typed  = var.typed
    child  = module.child["k"].names
    locals = [local.replaced, local.from_json, local.dialect]
  }
}
`,
  "child/main.tf": `
variable "size" { type = number }
variable "name" {
  default  = "fallback"
  nullable = false
}
resource "terraform_data" "item" {
  count = var.size
  input = "\${var.name}-\${count.index}-\${path.module}"
}
output "names" { value = terraform_data.item[*].input }
`,
  "more.tf.json": JSON.stringify({ locals: { from_json: "${upper(local.replaced)}-$${literal}" } }),
  "a_override.tf": 'locals {\n  replaced = "override"\n}\n',
  "dialect.tf": 'locals {\n  dialect = "tf"\n}\n',
  "dialect.tofu": 'locals {\n  dialect = "tofu"\n}\n',
  ".hidden.tf": "not HCL",
};

describe.each(["tofu", "terraform"])("%s", (dialect) => {
  testWith(dialect)("plans the values that the evaluator gives", async () => {
    const given = { ...setBy("env"), typed: '{ k = { n = "2", dropped = 1 } }' };
    const env = Object.fromEntries(Object.entries(given).map(([name, value]) => [`TF_VAR_${name}`, value]));
    const variables = [
      { kind: "var-file", value: "given.tfvars" },
      { kind: "var", value: "flag=flag" },
    ];
    const { instances, deployment } = load(FILES, { variables, env, dialect });
    const run = execa({ cwd: deployment.directory, env: cleanEnvironment(env), extendEnv: false });
    await run`${dialect} init`;
    await run`${dialect} plan -out=plan ${variables.map(({ kind, value }) => `-${kind}=${value}`)}`;
    const { resource_changes: changes } = JSON.parse((await run`${dialect} show -json plan`).stdout);
    expect(changes).toHaveLength(3);
    for (const { address, change } of changes)
      expect(toPlain(instances.get(address).argument("input"))).toEqual(change.after.input);
    expect(toPlain(instances.get("terraform_data.all").argument("input")).layers).toEqual(LAYERS);
  });
});

test("a cycle is an error in its own values alone", () => {
  const { root } = load({ "main.tf": "locals {\n  a = local.b\n  b = local.a\n  c = 1\n}\n" });
  expect([root.named("local.a").cause, toPlain(root.named("local.c"))]).toEqual(["error", 1]);
});

const chain = Array.from({ length: 200 }, (_, index) => `  l${index} = local.l${index + 1}\n`).join("");

test.each([
  [
    "a module that calls itself",
    { "main.tf": 'module "m" {\n  source = "./"\n}\n' },
    "main.tf:1: modules are nested more than 30 deep",
  ],
  [
    "a huge count",
    { "main.tf": 'resource "a_b" "c" {\n  count = 1000000000\n}\n' },
    "main.tf:2: the configuration takes more than the limit",
  ],
  [
    "an endless chain",
    { "main.tf": `locals {\n${chain}}\nresource "a_b" "c" {\n  count = local.l0\n}\n` },
    "more than 150 references",
  ],
  [
    "a name declared twice",
    { "a.tf": 'variable "v" {}\n', "b.tf": '\nvariable "v" {}\n' },
    "b.tf:2: var.v is also declared at",
  ],
  ["an override that does not parse", { "main.tf": "", "override.tf": "locals {" }, "override.tf:1"],
])("%s is refused with its place", (_, files, message) => {
  expect(() => load(files)).toThrow(message);
});
