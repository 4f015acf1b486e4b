import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { testWith } from "../support/binaries.ts";
import { estate } from "../support/estate.ts";
import { writeTree } from "../support/tree.ts";
import { changed, Q, realPlan, vm } from "./real-plan.ts";

const withTofu = testWith("tofu");

const [A, W0, W1, X, Y] = ["a", "w[0]", "w[1]", 'f["x"]', 'f["y"]'].map((name) => `${Q}.${name}`);
const variable = (name, body = "") => `variable "${name}" {\n  ${body}\n}\n`;
const on = (...addresses) => Object.fromEntries(addresses.map((address) => [address, "alder"]));
const marked = { node: "alder", sensitive: ["target_node"] };
const single = variable("node") + vm("a", "target_node = var.node");
const counted = variable("node") + vm("w", "count = 2", "target_node = var.node");
const source = 'terraform {\n  source = "../../mod"\n}\n';

/** Moves one guest to birch and syncs. `view` is a deployment that real tofu plans before and after. */
async function sync({ links = {}, args = [], view, ...options }, moved = Object.keys(options.guests)[0]) {
  const site = await estate(options);
  for (const [link, target] of Object.entries(links)) {
    mkdirSync(dirname(join(site.top, link)), { recursive: true });
    symlinkSync(target, join(site.top, link));
  }
  const before = view && realPlan(site.top, view);
  if (before) expect(before.error).toBeUndefined();
  site.move({ [moved]: "birch" });
  const run = await site.run(["sync-nodes", ...args]);
  return { site, ...run, real: view && changed(before, realPlan(site.top, view)) };
}
const succeeds = ({ status, output }) => expect(status, output).toBe(0);

describe("what an edit must not harm", () => {
  test("a Terragrunt input that also names the state is not edited", async () => {
    const unit = `locals {\n  n = "alder"\n}\n${source}remote_state {\n  backend = "local"\n  config = {\n    path = "\${local.n}/s.tfstate"\n  }\n}\ninputs = {\n  node = local.n\n}\n`;
    const { site } = await sync({
      directory: "live/a",
      files: { "mod/main.tf": single, "live/a/terragrunt.hcl": unit },
      guests: on(A),
    });
    expect(site.files()["live/a/terragrunt.hcl"]).toContain('n = "alder"');
  });
  test("a sibling unit whose remote module is not fetched still counts", async () => {
    const inputs = 'inputs = {\n  node = yamldecode(file("../c.yaml")).node\n}\n';
    const remote = 'terraform {\n  source = "git::https://example.invalid/m.git?ref=v1"\n}\n';
    const { site } = await sync({
      directory: "live/a",
      guests: on(A),
      files: {
        "mod/main.tf": single,
        "live/c.yaml": "node: alder\n",
        "live/a/terragrunt.hcl": source + inputs,
        "live/b/terragrunt.hcl": remote + inputs,
      },
    });
    expect(site.files()["live/c.yaml"]).toBe("node: alder\n");
  });
  withTofu("the deployment without a var-file is unchanged", async () => {
    const { real } = await sync({
      guests: on(A),
      args: ["--var-file", "lab.tfvars"],
      view: {},
      files: {
        "main.tf": variable("node") + variable("name") + vm("a", "target_node = var.node", "desc = var.name"),
        "terraform.tfvars": 'node = "alder"\nname = "prod"\n',
        "lab.tfvars": 'name = "lab"\n',
      },
    });
    expect(real).toEqual([]);
  });
  withTofu("common.tfvars is not edited when lab.tfvars overrides more of it than of prod.tfvars", async () => {
    const { real } = await sync({
      guests: on(A),
      args: ["--var-file", "common.tfvars", "--var-file", "prod.tfvars"],
      view: { args: ["-var-file=common.tfvars", "-var-file=lab.tfvars"] },
      files: {
        "main.tf":
          variable("node") +
          variable("cores") +
          variable("mem") +
          variable("name") +
          vm("a", "target_node = var.node", "desc = var.name"),
        "common.tfvars": 'node = "alder"\ncores = 1\nmem = 2\n',
        "prod.tfvars": 'name = "p"\n',
        "lab.tfvars": 'cores = 2\nmem = 1\nname = "l"\n',
      },
    });
    expect(real).toEqual([]);
  });
  withTofu("a shared var-file counts for a root that declares only some of its variables", async () => {
    const { real } = await sync({
      directory: "prod",
      guests: on(A),
      args: ["--var-file", "../common.tfvars"],
      view: { directory: "dns", args: ["-var-file=../common.tfvars"] },
      files: {
        "prod/main.tf": variable("p") + single,
        "dns/main.tf": single,
        "common.tfvars": 'node = "alder"\np = 1\n',
      },
    });
    expect(real).toEqual([]);
  });
  withTofu("a root that picks its data file by an unset variable still counts", async () => {
    const { real } = await sync({
      directory: "p",
      guests: on(A),
      view: { directory: "q", args: ["-var", "env=prod"] },
      files: {
        "c/prod.yaml": "node: alder\n",
        "p/main.tf": vm("a", 'target_node = yamldecode(file("../c/prod.yaml")).node'),
        "q/main.tf": variable("env") + vm("a", 'target_node = yamldecode(file("../c/${var.env}.yaml")).node'),
      },
    });
    expect(real).toEqual([]);
  });
  test("a forgotten --var-file does not turn a move into a deliberate one", async () => {
    const { site } = await sync({
      guests: on(X),
      files: {
        "main.tf": variable("g", "default = {}") + vm("f", "for_each = var.g", "target_node = each.value.node"),
        "prod.tfvars": 'g = { x = { node = "alder" } }\n',
      },
    });
    await site.run(["sync-nodes", "--var-file", "prod.tfvars"]);
    expect(site.files()["prod.tfvars"]).toContain("birch");
  });
  test("a forgotten --var-file does not drop the pins of guests that are still in state", async () => {
    const { site } = await sync({
      guests: on(W0, W1),
      args: ["--var", "n=2"],
      files: { "main.tf": variable("n", "default = 0") + vm("w", "count = var.n", 'target_node = "alder"') },
    });
    await site.run(["sync-nodes"]);
    expect(site.files()["tfpx_pins.tf"]).toBeDefined();
  });
  test("a forgotten --var-file does not edit the default that it overrides", async () => {
    const { site } = await sync({
      guests: on(A),
      files: {
        "main.tf": variable("n", 'default = "alder"') + vm("a", "target_node = var.n"),
        "prod.tfvars": 'n = "alder"\n',
      },
    });
    await site.run(["sync-nodes", "--var-file", "prod.tfvars"]);
    expect((await site.json(["status", "--var-file", "prod.tfvars"])).guests[0].plan).toBe("nothing");
  });
  test("apply-patch does not override an edit made since it was saved", async () => {
    const { site } = await sync({
      guests: on(A, `${Q}.b`),
      args: ["--out", "p.json"],
      files: { "main.tf": single + vm("b", "target_node = var.node"), "terraform.tfvars": 'node = "alder"\n' },
    });
    writeTree(site.top, { "terraform.tfvars": 'node = "cedar"\n' });
    expect((await site.run(["apply-patch", "p.json"])).status).toBe(2);
  });
  withTofu("a sensitive wrapper does not mark another caller's guests", async () => {
    const call = (name, node) => `module "${name}" {\n  source = "./m"\n  node = ${node}\n}\n`;
    const { real } = await sync({
      view: {},
      guests: { [`module.m.${W0}`]: marked, [`module.m.${W1}`]: marked, ...on(`module.p.${W0}`, `module.p.${W1}`) },
      files: {
        "m/main.tf": counted,
        "main.tf": variable("n", 'default = "alder"\n  sensitive = true') + call("m", "var.n") + call("p", '"alder"'),
      },
    });
    expect(real.filter((line) => line.startsWith("module.p"))).toEqual([]);
  });
  withTofu("an inserted key keeps the sensitive mark", async () => {
    const { real } = await sync({
      view: {},
      guests: { [X]: marked, [Y]: marked },
      files: {
        "main.tf":
          variable("n", 'default = "alder"\n  sensitive = true') +
          vm("f", "for_each = { x = {}, y = {} }", 'target_node = lookup(each.value, "node", var.n)'),
      },
    });
    expect(real).toEqual([`${X}: ["alder",null,true] -> ["birch",null,true]`]);
  });
  withTofu("a postcondition on self does not start to fail", async () => {
    const { real } = await sync({
      view: {},
      guests: on(A, `${Q}.b`),
      files: {
        "main.tf":
          variable("n", 'default = "alder"') +
          vm(
            "a",
            "target_node = var.n",
            "lifecycle {",
            "postcondition {",
            "condition = self.target_node == var.n",
            'error_message = "x"',
            "}",
            "}",
          ) +
          vm("b", "target_node = var.n"),
      },
    });
    expect(real.join()).not.toContain("postcondition failed");
  });
  test("a data file that a data source reads by path is not edited", async () => {
    const { site } = await sync({
      guests: on(X),
      files: {
        "g.yaml": "x:\n  node: alder\n",
        "main.tf": `${vm("f", 'for_each = yamldecode(file("g.yaml"))', "target_node = each.value.node")}data "local_file" "i" {\n  filename = "\${path.module}/g.yaml"\n}\nresource "terraform_data" "t" {\n  triggers_replace = data.local_file.i.content\n}\n`,
      },
    });
    expect(site.files()["g.yaml"]).toContain("alder");
  });
  test("a YAML file that does not parse is not taken for a computed node", async () => {
    const { status } = await sync({
      guests: on(X),
      files: {
        "g.yaml": "x:\n  node: alder\n  b: @oops\n",
        "main.tf": vm("f", 'for_each = yamldecode(file("g.yaml"))', "target_node = each.value.node"),
      },
    });
    expect(status).toBe(2);
  });
  withTofu("a key added under map(any) does not turn other numbers into strings", async () => {
    const { real } = await sync({
      view: {},
      guests: on(X, Y),
      files: {
        "main.tf":
          variable("g", "type = map(any)") +
          vm("f", "for_each = var.g", 'target_node = lookup(each.value, "node", "alder")', "desc = each.value.cores"),
        "terraform.tfvars": "g = {\n  x = { cores = 2 }\n  y = { cores = 4 }\n}\n",
      },
    });
    expect(real).toEqual([`${X}: ["alder",2,null] -> ["birch",2,null]`]);
  });
});

describe("pins", () => {
  test("over a resource's result go when the guest returns to it", async () => {
    const { site } = await sync({
      guests: on(W0, W1),
      resources: [{ address: "random_shuffle.p", attributes: { result: ["alder"] } }],
      files: {
        "main.tf": `resource "random_shuffle" "p" {}\n${vm("w", "count = 2", "target_node = random_shuffle.p.result[0]")}`,
      },
    });
    site.move({ [W0]: "alder" });
    succeeds(await site.run(["sync-nodes"]));
    expect(Object.keys(site.files())).toEqual(["main.tf"]);
  });
  const pinned = () =>
    sync({
      guests: on(W0, W1),
      files: {
        "main.tf": variable("n", 'default = "p"') + vm("w", "count = 2", 'target_node = "alder"', "name = var.n"),
      },
    });
  test("survive a rename with a moved block", async () => {
    const { site } = await pinned();
    writeTree(site.top, {
      "main.tf": `${site.files()["main.tf"].replace('" "w"', '" "n"')}moved {\n  from = ${Q}.w\n  to = ${Q}.n\n}\n`,
    });
    site.move({ [W0]: "alder" });
    succeeds(await site.run(["sync-nodes"]));
  });
  test("of target_nodes go when the guest returns", async () => {
    const guest = {
      node: "alder",
      attributes: { target_node: null, current_node: "alder", target_nodes: ["alder", "cedar"] },
    };
    const { site } = await sync({
      guests: { [W0]: guest, [W1]: guest },
      files: { "main.tf": vm("w", "count = 2", 'target_nodes = ["alder", "cedar"]') },
    });
    site.move({ [W0]: "alder" });
    await site.run(["sync-nodes"]);
    expect(site.files()["tfpx_pins.tf"]).toBeUndefined();
  });
  test("tfpx_pins.auto.tfvars holds only pins, and goes with the last", async () => {
    const { site } = await sync({
      guests: on(W0, W1),
      files: {
        "main.tf": variable("node", 'default = "alder"') + vm("w", "count = 2", "target_node = var.node"),
        "examples/x/main.tf": 'module "m" {\n  source = "../.."\n}\n',
      },
    });
    for (const moves of [{ [W1]: "birch" }, on(W0, W1)]) {
      site.move(moves);
      succeeds(await site.run(["sync-nodes"]));
    }
    expect(Object.keys(site.files()).sort()).toEqual(["examples/x/main.tf", "main.tf"]);
  });
});

describe("what is fixed and not declined", () => {
  const unit = (text, extra, module = counted, guests = on(W0, W1)) => ({
    directory: "live/a",
    guests,
    files: { "mod/main.tf": module, "live/a/terragrunt.hcl": source + text, ...extra },
  });
  const parent = { "live/c.hcl": 'locals {\n  node = "alder"\n}\ninputs = {}\n' };
  const reads = 'locals {\n  c = read_terragrunt_config("../c.hcl")\n}\n';
  const named = variable("n") + vm("w", "count = 2", 'target_node = "alder"', "name = var.n");
  const call = 'module "m" {\n  source = "./m"\n  node = "alder"\n}\n';
  const reader = (expression) => ({
    guests: on(X, Y),
    files: {
      "main.tf": `${vm("f", 'for_each = { x = "alder", y = "alder" }', "target_node = each.value", "name = each.key")}resource "terraform_data" "t" {\n  input = ${expression}\n}\n`,
    },
  });
  test("an input that a decrypted file might override", async () => {
    succeeds(
      await sync(
        unit(
          'locals {\n  s = yamldecode(sops_decrypt_file("s.yaml"))\n}\ninputs = merge({ node = "alder" }, local.s)\n',
          { "live/a/s.yaml": "a: ENC\n" },
          single,
          on(A),
        ),
      ),
    );
  });
  test.each(
    Object.entries({
      "a stray tfvars file and a run without --var-file": {
        guests: on(W0, W1),
        files: { "main.tf": named, "terraform.tfvars": 'n = "p"\n', "tests/ci.tfvars": 'n = "l"\n' },
      },
      "inputs = merge(references)": unit(`${reads}inputs = merge(local.c.locals, local.c.inputs)\n`, parent),
      "inputs = reference": unit(`${reads}inputs = local.c.locals\n`, parent),
      "inputs = yamldecode": unit('inputs = yamldecode(file("v.yaml"))\n', { "live/a/v.yaml": "node: alder\n" }),
      "a linked module directory": {
        directory: "prod",
        guests: on(`module.m.${W0}`, `module.m.${W1}`),
        links: { "prod/m": "../mod", "lab/m": "../mod" },
        files: { "mod/main.tf": counted, "prod/main.tf": call, "lab/main.tf": call },
      },
      "JSON var-files": {
        guests: on(W0, W1),
        args: ["--var-file", "p.tfvars.json"],
        files: { "main.tf": named, "p.tfvars.json": '{"n":"p"}', "l.tfvars.json": '{"n":"l"}' },
      },
      flatten: reader(`[for v in flatten([values(${Q}.f)]) : v.name]`),
      lookup: reader(`lookup(${Q}.f["x"], "default_ipv4_address", "")`),
      try: reader(`try(${Q}.f["x"], null).name`),
      coalesce: reader(`coalesce(${Q}.f["x"], null).name`),
      merge: reader(`merge(${Q}.f["x"], { role = "a" }).name`),
      "!= null": reader(`${Q}.f["x"] != null ? 1 : 0`),
      "a repeated remote module that omits the argument": {
        guests: on(`module.m["x"].${A}`, `module.m["y"].${A}`),
        files: {
          "main.tf": 'module "m" {\n  for_each = toset(["x", "y"])\n  source = "git::https://example.invalid/m"\n}\n',
          ".terraform/modules/m/main.tf": variable("node", 'default = "alder"') + vm("a", "target_node = var.node"),
          ".terraform/modules/modules.json": JSON.stringify({
            Modules: [{ Key: "m", Source: "git::https://example.invalid/m", Dir: ".terraform/modules/m" }],
          }),
        },
      },
    }),
  )("%s", async (_, options) => {
    const { site, ...run } = await sync(options);
    succeeds(run);
    site.move(on(Object.keys(options.guests)[0]));
    succeeds(await site.run(["sync-nodes", ...(options.args ?? [])]));
    expect(Object.values(site.files()).join("")).not.toMatch(/tfpx|\{\s*\}\)/);
  });
});

test("status says why a node cannot be evaluated, and forecasts nothing", async () => {
  const files = { "main.tf": vm("a", 'target_node = jsondecode(file("g.json")).node'), "g.json": '{"node": "alder",}' };
  const site = await estate({ guests: on(A), files });
  expect(await site.json(["status"])).toMatchObject({
    guests: [{ plan: "unknown" }],
    warnings: [{ code: "node-unknown", location: "g.json:1" }],
  });
});
