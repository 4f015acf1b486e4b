import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";

const vm = (node, extra = "", name = "vm") => `resource "${BPG_VM}" "${name}" {\n  node_name = ${node}\n${extra}}\n`;
const VM = `${BPG_VM}.vm`;
const VARIABLE = 'variable "node" {\n  default = "alder"\n}\n';

async function afterMove(files, { guests = { [VM]: "alder" }, flags = [], ...options } = {}) {
  const site = await estate({ files, guests, ...options });
  site.cluster.move(100, "birch");
  return { ...(await site.json(["sync-nodes", ...flags])), tree: site.files() };
}

test.each([
  ["a function that tfpx lacks", 'resource "terraform_data" "x" {\n  input = provider::a::b(var.node)\n}\n'],
  ["a data source", 'data "x_y" "z" {\n  name = "on-${var.node}"\n}\n'],
  ["a provider block", 'provider "x" {\n  host = upper(var.node)\n}\n'],
  ["a block with an unknown count", 'variable "n" {}\nresource "x_y" "z" {\n  count = var.n\n  host = var.node\n}\n'],
  [
    "a loop over an unknown list",
    'variable "l" {}\nresource "x_y" "z" {\n  hosts = [for x in var.l : "${x}.${var.node}"]\n}\n',
  ],
  [
    "a dynamic block",
    'resource "x_y" "z" {\n  dynamic "d" {\n    for_each = var.node == "alder" ? [1] : []\n    content {}\n  }\n}\n',
  ],
  ["a module that is not installed", 'module "m" {\n  source = "acme/thing/x"\n  host = var.node\n}\n'],
  ["a lookup that would fail", 'output "ip" {\n  value = { alder = "10.0.0.1" }[var.node]\n}\n'],
  [
    "a precondition",
    'resource "x_y" "z" {\n  lifecycle {\n    precondition {\n      condition = var.node != "birch"\n    }\n  }\n}\n',
  ],
  ["a file that does not parse", 'resource "x_y" "z" {\n  host = var.node +\n'],
])("the source is left alone when it also feeds %s", async (_, other) => {
  const { status, tree } = await afterMove({ "main.tf": VARIABLE + vm("var.node"), "other.tf": other });
  expect([status, tree["main.tf"]]).toEqual([0, VARIABLE + vm('"birch"')]);
});

test.each([
  ["an output", { "other.tf": 'output "node" {\n  value = var.node\n}\n' }],
  ["an unset variable elsewhere", { "other.tf": 'variable "key" {}\nresource "x_y" "z" {\n  key = var.key\n}\n' }],
  ["a missing file elsewhere", { "other.tf": 'resource "x_y" "z" {\n  key = file("absent")\n}\n' }],
  ["an encrypted file", { "secret.tf": Buffer.from([0, 0x47, 0xff, 0xfe]) }],
  ["a variable file that only adds secrets", { "other.tf": 'variable "key" {}\n', "secrets.tfvars": 'key = "k"\n' }],
  ["an example variable file", { "example.tfvars": 'node = "x"\n' }],
])("the source is edited despite %s", async (_, files) => {
  const { status, tree } = await afterMove({ "main.tf": VARIABLE + vm("var.node"), ...files });
  expect([status, tree["main.tf"]]).toEqual([0, VARIABLE.replace("alder", "birch") + vm("var.node")]);
});

test("a value that a validation would reject is not written", async () => {
  const variable =
    'variable "node" {\n  default = "alder"\n  validation {\n    condition = contains(["alder"], var.node)\n  }\n}\n';
  expect((await afterMove({ "main.tf": variable + vm("var.node") })).tree["main.tf"]).toBe(variable + vm('"birch"'));
});

test("an unreadable tfvars file may hold the node, so the guest is declined", async () => {
  const { status, problems } = await afterMove({
    "main.tf": VARIABLE + vm("var.node"),
    "terraform.tfvars": 'a = 1\nnode = "x\n',
  });
  expect([status, problems[0].message]).toEqual([2, expect.stringContaining("terraform.tfvars:2")]);
});

test("a data file that another root module reads is left alone", async () => {
  const read = 'yamldecode(file("../site.yaml")).node';
  const files = { "site.yaml": "node: alder\n", "a/main.tf": vm(read), "b/main.tf": vm(read) };
  expect((await afterMove(files, { directory: "a" })).tree).toEqual({ ...files, "a/main.tf": vm('"birch"') });
});

test("a default that another variable file relies on is overridden in this one", async () => {
  const main = `${VARIABLE}variable "name" {}\n${vm("var.node", "  name = var.name\n")}`;
  const files = { "main.tf": main, "prod.tfvars": 'name = "p"', "lab.tfvars": 'name = "l"' };
  const { tree } = await afterMove(files, { flags: ["--var-file", "prod.tfvars"] });
  expect(tree).toEqual({ ...files, "prod.tfvars": 'name = "p"\nnode = "birch"' });
});

const REMOTE = {
  ".terraform/modules/modules.json": JSON.stringify({
    Modules: [{ Key: "m", Source: "acme/vm/proxmox", Dir: ".terraform/modules/m" }],
  }),
};

test("a remote module is fixed through its call", async () => {
  const call = 'module "m" {\n  source = "acme/vm/proxmox"\n}\n';
  const files = { ...REMOTE, "main.tf": call, ".terraform/modules/m/main.tf": VARIABLE + vm("var.node") };
  const { tree } = await afterMove(files, { guests: { [`module.m.${VM}`]: "alder" } });
  expect(tree).toEqual({ "main.tf": call.replace("}", '  node   = "birch"\n}') });
});

test.each([
  ["with the node written inside it", { ...REMOTE, ".terraform/modules/m/main.tf": vm('"alder"') }, "fetched module"],
  ["that is not installed", {}, "is not installed"],
])("a remote module %s is declined", async (_, files, reason) => {
  const result = await afterMove(
    { ...files, "main.tf": 'module "m" {\n  source = "acme/vm/proxmox"\n}\n' },
    { guests: { [`module.m.${VM}`]: "alder" } },
  );
  expect(result).toMatchObject({
    status: 2,
    outcome: "nothing",
    problems: [{ message: expect.stringContaining(reason) }],
  });
});

test("a generated file is not edited", async () => {
  const result = await afterMove({ "main.tf": `// GENERATED AUTOMATICALLY DO NOT EDIT\n${vm('"alder"')}` });
  expect(result).toMatchObject({ status: 2, outcome: "nothing" });
});

test("a guest is found under the name that a pending `moved` block gives it", async () => {
  const moved = `moved {\n  from = ${VM}\n  to = ${BPG_VM}.renamed\n}\n`;
  expect((await afterMove({ "main.tf": vm('"alder"', "", "renamed") + moved })).tree["main.tf"]).toContain('"birch"');
});

test("moves that are safe only together are proved together", async () => {
  const main = `locals {\n  nodes = { a = "alder", b = "birch" }\n}\nresource "x_file" "image" {\n  for_each = toset([for n in local.nodes : "on-\${n}"])\n}\n${vm("each.value", "  for_each = local.nodes\n")}`;
  const site = await estate({
    files: { "main.tf": main },
    guests: { [`${VM}["a"]`]: "alder", [`${VM}["b"]`]: "birch" },
  });
  site.move({ [`${VM}["a"]`]: "birch", [`${VM}["b"]`]: "alder" });
  await site.run(["sync-nodes"]);
  expect(site.files()).toEqual({ "main.tf": main.replace('a = "alder", b = "birch"', 'a = "birch", b = "alder"') });
});

test("of many guests, only those whose literal has side effects are pinned", async () => {
  const keys = Array.from({ length: 40 }, (_, index) => `g${index}`);
  const entries = keys.map((key, index) => `    ${key} = { node = "alder", label = ${index % 4 === 0} }\n`).join("");
  const main = `locals {\n  all = {\n${entries}  }\n}\n${vm("each.value.node", '  for_each = local.all\n  description = each.value.label ? "on ${each.value.node}" : ""\n')}`;
  const site = await estate({
    files: { "main.tf": main },
    guests: Object.fromEntries(keys.map((key) => [`${VM}["${key}"]`, "alder"])),
  });
  site.cluster.failOver("alder", { to: "birch" });
  const { fixes } = await site.json(["sync-nodes"]);
  expect(fixes.map(({ edit }) => edit)).toEqual(keys.map((_, index) => (index % 4 === 0 ? "pin" : "value")));
});

test("a linked file stays a link, and keeps its mode", async () => {
  const site = await estate({
    files: { "root/main.tf": VARIABLE + vm("var.node"), values: 'node = "alder"\n' },
    guests: { [VM]: "alder" },
    directory: "root",
  });
  const [target, link] = [join(site.top, "values"), join(site.cwd, "terraform.tfvars")];
  chmodSync(target, 0o600);
  symlinkSync(target, link);
  site.cluster.move(100, "birch");
  await site.run(["sync-nodes"]);
  expect([lstatSync(link).isSymbolicLink(), statSync(target).mode & 0o777, readFileSync(target, "utf8")]).toEqual([
    true,
    0o600,
    'node = "birch"\n',
  ]);
});

test("an edit changes its span and no other byte", async () => {
  const gap = fc.constantFrom("", " ", "\t", "   ", " /* alder */ ");
  const noise = fc.constantFrom(
    "",
    "# alder 榛\n",
    "\n\n",
    'locals {\n t = <<E\nnode_name = "alder"\nE\n}\n',
    '// 🌳 "alder"\n',
  );
  const layouts = fc.record({
    before: noise,
    left: gap,
    right: gap,
    end: gap,
    eol: fc.constantFrom("\n", "\r\n"),
    bom: fc.boolean(),
    last: fc.boolean(),
  });
  for (const { before, left, right, end, eol, bom, last } of fc.sample(layouts, { seed: 7, numRuns: 25 })) {
    const text = (node) =>
      (bom ? "\ufeff" : "") +
      `${before}resource "${BPG_VM}" "vm" {\nnode_name${left}=${right}"${node}"${end}\n}${last ? "\n" : ""}`.replaceAll(
        "\n",
        eol,
      );
    expect((await afterMove({ "main.tf": text("alder") })).tree).toEqual({ "main.tf": text("birch") });
  }
});
