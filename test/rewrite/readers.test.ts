import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fromPlain } from "../../src/hcl/values.ts";
import { editContextOf } from "../../src/project/neighbours.ts";
import { Project } from "../../src/project/project.ts";
import { reaches } from "../../src/rewrite/proof.ts";
import { codes, diskBlock, diskEstate, PATCH, vmBlock } from "../drift/disks/support.ts";
import { site as importSite } from "../importer/support.ts";
import { BPG, requirementsOf } from "../providers-live/support/providers.ts";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";
import { temporaryTree } from "../support/tree.ts";

const vm = (node, name = "vm", extra = "") => `resource "${BPG_VM}" "${name}" {\n  node_name = ${node}\n${extra}}\n`;
const [VM, OTHER] = [`${BPG_VM}.vm`, `${BPG_VM}.other`];
const VARIABLE = 'variable "node" {\n  default = "alder"\n}\n';
const output = (name, value) => `output "${name}" {\n  value = ${value}\n}\n`;

async function afterMove(files, { guests = { [VM]: "alder" }, flags = [], ...options } = {}) {
  const site = await estate({ files, guests, ...options });
  site.cluster.move(100, "birch");
  const result = await site.json(["sync-nodes", ...flags]);
  return { ...result, site, edit: result.fixes?.[0]?.edit, tree: site.files() };
}

describe("P1: a file that a data source is given", () => {
  const hosts = '{ "vm": "alder" }\n';
  const files = (settings) => ({
    "data/hosts.json": hosts,
    "pick.sh": "cat data/hosts.json\n",
    "main.tf": `${vm('jsondecode(file("data/hosts.json")).vm')}data "external" "pick" {\n  ${settings}\n}\n`,
  });
  test.each([
    'program = ["cat", "${path.module}/data/hosts.json"]',
    'program = ["sh", "-c", "jq . <data/hosts.json"]',
    'program = ["sh", "pick.sh"]',
    'query = { file = "data/hosts.json" }',
    'query = { all = jsonencode({ file = "data/hosts.json" }) }',
    'query = { directory = "${path.module}/data" }',
  ])("is left alone: %s", async (settings) => {
    const { status, edit, tree } = await afterMove(files(settings));
    expect([status, edit, tree["data/hosts.json"]]).toEqual([0, "expression", hosts]);
  });
  test("another file is no obstacle", async () => {
    expect((await afterMove(files('program = ["cat", "old-hosts.json"]'))).edit).toBe("value");
  });
});

describe("P2: an output that is read elsewhere", () => {
  const remote = (path, backend = "local", key = "path") =>
    `data "terraform_remote_state" "up" {\n  backend = "${backend}"\n  config = { ${key} = ${path} }\n}\n`;
  const OUT = "data.terraform_remote_state.up.outputs";
  const BASE = remote('"../base/terraform.tfstate"');
  const base = VARIABLE + vm("var.node") + output("site", '{ node = var.node, name = "x" }');
  const s3 = 'terraform {\n  backend "s3" {\n    key = "base"\n  }\n}\n';
  const unit = (path) =>
    `dependency "up" {\n  config_path = "${path}"\n}\ninputs = {\n  node = dependency.up.outputs.site.node\n}\n`;
  const reader = vm(`${OUT}.site.node`);
  test.each([
    ["remote state", { "app/main.tf": BASE + reader }, "expression"],
    ["a path that is not known", { "app/main.tf": `variable "p" {}\n${remote("var.p")}${reader}` }, "expression"],
    ["the same key", { "base/b.tf": s3, "app/main.tf": remote('"base"', "s3", "key") + reader }, "expression"],
    ["a dependency", { "app/main.tf": VARIABLE + vm("var.node"), "app/terragrunt.hcl": unit("../base") }, "expression"],
    [
      "a root in between",
      {
        "mid/main.tf": BASE + output("site", `${OUT}.site`),
        "app/main.tf": remote('"../mid/terraform.tfstate"') + reader,
      },
      "expression",
    ],
    ["another part of the output", { "app/main.tf": BASE + vm(`${OUT}.site.name`) }, "value"],
    ["another state", { "app/main.tf": remote('"../dns/terraform.tfstate"') + reader }, "value"],
    ["another key", { "base/b.tf": s3, "app/main.tf": remote('"dns"', "s3", "key") + reader }, "value"],
    ["another dependency", { "app/main.tf": VARIABLE + vm("var.node"), "app/terragrunt.hcl": unit("../dns") }, "value"],
  ])("%s", async (_, files, kind) => {
    const { status, edit } = await afterMove({ "base/main.tf": base, ...files }, { directory: "base" });
    expect([status, edit]).toEqual([0, kind]);
  });

  const direct = vm('"alder"') + output("node", `${VM}.node_name`);
  test("a guest elsewhere that reads the attribute itself is named", async () => {
    const files = { "base/main.tf": direct, "app/main.tf": BASE + vm(`${OUT}.node`, "other") };
    const { status, problems, tree } = await afterMove(files, { directory: "base", flags: ["--allow-side-effects"] });
    expect([status, tree]).toEqual([2, files]);
    expect(problems[0].message).toMatch(/other\.node_name in the root module .*app/);
  });
  test("any other reader may be allowed, and the change undone", async () => {
    const files = { "base/main.tf": direct, "app/main.tf": `${BASE}resource "x_y" "z" {\n  a = ${OUT}.node\n}\n` };
    const { site, ...refused } = await afterMove(files, { directory: "base" });
    expect(codes(refused)).toEqual(["side-effects"]);
    expect((await site.run(["sync-nodes", "--allow-side-effects"])).status).toBe(0);
    expect([(await site.run(["undo"])).status, site.files()]).toEqual([0, files]);
  });
});

describe("P3: deployments under unusual names", () => {
  const main = `${VARIABLE}variable "name" {\n  default = "web"\n}\n${vm("var.node", "vm", "  name = var.name\n")}`;
  test.each(["backup.tfvars", "prod.vars", "envs/prod.hcl", ".envs/prod.tfvars"])("%s", async (path) => {
    const files = { "main.tf": main, "own.tfvars": 'name = "web"\n', [path]: 'name = "b"\n' };
    const { status, edit, tree } = await afterMove(files, { flags: ["--var-file", "own.tfvars"] });
    expect([status, edit, tree["main.tf"]]).toEqual([0, "key", main]);
  });
  test("a file beside the given one, with its extension", async () => {
    const files = { "main.tf": main, "a.conf": 'name = "web"\n', "b.conf": 'name = "b"\n' };
    const { status, tree } = await afterMove(files, { flags: ["--var-file", "a.conf"] });
    expect([status, tree["main.tf"]]).toEqual([0, main]);
  });
  test.each([
    [{}, "expression"],
    [{ ".lab/.git": "gitdir: elsewhere\n" }, "value"],
  ])("a root in a hidden directory, with %o", async (more, kind) => {
    const text = vm('yamldecode(file("../site.yaml")).node');
    const files = { "site.yaml": "node: alder\n", "prod/main.tf": text, ".lab/main.tf": text, ...more };
    expect((await afterMove(files, { directory: "prod" })).edit).toBe(kind);
  });
});

describe("P4: a provider that the value chooses", () => {
  const top = 'locals {\n  vms = { a = { node = "alder" } }\n}\n';
  test("of a resource", async () => {
    const main = top + vm("each.value.node", "vm", "  for_each = local.vms\n  provider = proxmox.n[each.value.node]\n");
    const { status, edit } = await afterMove({ "main.tf": main }, { guests: { [`${VM}["a"]`]: "alder" } });
    expect([status, edit]).toEqual([0, "pin"]);
  });
  test("of a module", async () => {
    const call = `module "m" {\n  source = "./m"\n  for_each = local.vms\n  node = each.value.node\n  providers = { proxmox = proxmox.n[each.value.node] }\n}\n`;
    const files = { "main.tf": top + call, "m/main.tf": `variable "node" {}\n${vm("var.node")}` };
    const { status, edit } = await afterMove(files, { guests: { [`module.m["a"].${VM}`]: "alder" } });
    expect([status, edit]).toEqual([0, "pin"]);
  });
});

describe("P5: attributes that change without an edit", () => {
  const IGNORES = "  lifecycle {\n    ignore_changes = [node_name]\n  }\n";
  const guests = { [VM]: "alder", [OTHER]: "alder" };
  test.each([
    ["", 2, "alder"],
    [IGNORES, 0, "birch"],
  ])("a guest that ignores its node is read by another with %j", async (extra, wanted, node) => {
    const main = vm('"alder"', "vm", IGNORES) + vm(`${VM}.node_name`, "other", extra);
    const { status, site } = await afterMove({ "main.tf": main }, { guests });
    expect([status, site.stored("vm").node_name]).toEqual([wanted, node]);
  });

  const disks = diskBlock("scsi0", 8) + diskBlock("scsi1", 4) + diskBlock("scsi2", 5);
  const reading = (index) => `${vmBlock(disks)}resource "x_y" "z" {\n  a = ${VM}.disk[${index}].path_in_datastore\n}\n`;
  const ignoring = (index) => vmBlock(`${disks}  lifecycle {\n    ignore_changes = [disk[${index}].size]\n  }\n`);
  test.each([
    ["a reader of a later position", reading(1), "scsi1", 2],
    ["a reader of an earlier position", reading(0), "scsi1", 0],
    ["P7: ignore_changes of a later position", ignoring(2), "scsi1", 2],
    ["P7: ignore_changes of the last disk, which goes", ignoring(2), "scsi2", 0],
  ])("a disk goes, with %s", async (_, main, slot, wanted) => {
    const place = await diskEstate(main, { sizes: { scsi0: 8, scsi1: 4, scsi2: 5 } });
    await place.gui.detach(100, slot);
    const { status, output: text } = await place.run(PATCH);
    expect([status, place.read() === main], text).toEqual([wanted, wanted === 2]);
  });
});

test("P6: undo does not take a newer guest along", async () => {
  const { site } = await afterMove({ "main.tf": VARIABLE + vm("var.node") });
  const saved = join(site.top, "undo.json");
  expect((await site.run(["undo", "--out", saved])).status).toBe(0);
  writeFileSync(join(site.top, "new.tf"), vm("var.node", "other"));
  site.cluster.move(100, "alder");
  const before = [site.files(), site.stateText()];
  for (const argv of [["undo"], ["apply-patch", saved]]) {
    const { status, output: text } = await site.run(argv);
    expect([status, text]).toEqual([1, expect.stringContaining(`also change ${OTHER}.node_name`)]);
  }
  expect([site.files(), site.stateText()]).toEqual(before);
  expect((await site.run(["sync-nodes"])).status).toBe(0);
  expect(site.files()["main.tf"]).toBe(VARIABLE.replace("alder", "birch") + vm('"alder"'));
});

describe("P7: marks of sensitivity", () => {
  const secret = (name, value) => `variable "${name}" {\n  default   = ${value}\n  sensitive = true\n}\n`;
  test("a size keeps its mark", async () => {
    const other = 'resource "x_y" "z" {\n  a = var.size\n}\n';
    const place = await diskEstate(secret("size", 8) + vmBlock(diskBlock("scsi0", "var.size")) + other);
    await place.gui.resize(100, "scsi0", "20G");
    expect([(await place.run(PATCH)).status, place.read()]).toEqual([0, expect.stringContaining("= sensitive(20)")]);
  });
  test("a node does not get one from a new key", async () => {
    const main = secret("nodes", "{}") + vm('try(var.nodes["vm"], "alder")');
    const { status, tree } = await afterMove({ "main.tf": main });
    expect([status, tree["main.tf"]]).toEqual([0, main.replace("alder", "birch")]);
  });
});

describe("P8: the id of an import block", () => {
  const main = (block) => VARIABLE + vm("var.node") + vm('"alder"', "other") + block;
  const single = `import {\n  to = ${OTHER}\n  id = "\${var.node}/101"\n}\n`;
  test.each([
    ["pending", {}, "expression"],
    ["done", { [OTHER]: "alder" }, "value"],
  ])("that is %s", async (_, more, kind) => {
    const { edit } = await afterMove({ "main.tf": main(single) }, { guests: { [VM]: "alder", ...more } });
    expect(edit).toBe(kind);
  });
  test("with for_each", async () => {
    const block = `import {\n  for_each = { a = var.node }\n  to = ${BPG_VM}.many[each.key]\n  id = "\${each.value}/102"\n}\n`;
    const files = {
      "main.tf": VARIABLE + vm("var.node") + vm('"alder"', "many", '  for_each = toset(["a"])\n') + block,
    };
    expect((await afterMove(files)).edit).toBe("expression");
  });
});

describe("P9: a dynamic block that a switch turns on", () => {
  const content = diskBlock("scsi1", 4).replace("disk {", "content {");
  const main = (isOn) =>
    `variable "data" {\n  default = ${isOn}\n}\n${vmBlock(`${diskBlock("scsi0", 8)}  dynamic "disk" {\n  for_each = var.data ? [1] : []\n${content}  }\n`)}`;
  test("the switch goes on", async () => {
    const place = await diskEstate(main(false));
    await place.gui.set(100, { scsi1: "ceph:4" });
    expect([(await place.run(PATCH)).status, place.read()]).toEqual([0, main(true)]);
  });
  test("the switch goes off", async () => {
    const place = await diskEstate(main(true), { sizes: { scsi0: 8, scsi1: 4 } });
    await place.gui.detach(100, "scsi1");
    expect([(await place.run(PATCH)).status, place.read()]).toEqual([0, main(false)]);
  });
  test("a switch that something else reads stays, and so do its arms", async () => {
    const text = `${main(true)}resource "x_y" "z" {\n  a = var.data\n}\n`;
    const place = await diskEstate(text, { sizes: { scsi0: 8, scsi1: 4 } });
    await place.gui.detach(100, "scsi1");
    expect([(await place.run(PATCH)).status, place.read()]).toEqual([2, text]);
  });
});

describe("P10: where import writes", () => {
  async function imported(files) {
    const place = await importSite({ provider: BPG, files, guests: [{ vmid: 101, name: "web" }] });
    expect((await place.run(["import", "--vmid", "101"])).status).toBe(0);
    return place.files();
  }
  test.each([`moved {\n  from = ${BPG_VM}.web\n  to = ${OTHER}\n}\n`, `removed {\n  from = ${BPG_VM}.web\n}\n`])(
    "the name is free of %j",
    async (text) => expect((await imported({ "main.tf": text }))["imported.tf"]).toContain('"web_101"'),
  );
  test("the import block names a provider with another local name", async () => {
    const tree = await imported({ "versions.tf": requirementsOf(BPG).replace("proxmox = {", "pve = {") });
    expect(tree["imported.tf"]).toMatch(/^import \{[^}]*provider = pve/);
  });
  test("a .tofu file that hides the .tf file gets the blocks", async () => {
    const tree = await imported({ "imported.tofu": "# mine\n" });
    expect([tree["imported.tf"], tree["imported.tofu"]]).toEqual([undefined, expect.stringContaining('"web"')]);
  });
});

test.each([
  ["target_nodes", ["b", "a"], true],
  ["target_nodes", ["a", "a"], false],
  ["boot_order", ["b", "a"], false],
  ["boot_order", ["a", "b"], true],
])("only a list of nodes has no order: %s = %j", async (argument, wanted, isReached) => {
  const directory = temporaryTree({ "main.tf": 'resource "proxmox_vm_qemu" "a" {}\n' });
  const context = await editContextOf(new Project({ directory, cwd: directory, env: {}, variables: [] }));
  const goal = { address: "proxmox_vm_qemu.a", argument, value: fromPlain(wanted) };
  expect(reaches(context, fromPlain(["a", "b"]), goal)).toBe(isReached);
});
