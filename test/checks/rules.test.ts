import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";
import { writeTree } from "../support/tree.ts";
import { block, checked, container, FAULTY, qemu, requiring, vm } from "./support.ts";

const NODE = 'node_name = "alder"';
const IGNORE = (name) => `lifecycle {\nignore_changes = ${name}\n}`;
const UNSET = 'variable "unset" {}\n';

/** Each case is a name, a main.tf, the lines that must have a finding, and optionally a provider and its version. */
function rule(id, cases) {
  describe(id, () => {
    test.each(cases.map(([name, text, lines, provider]) => [name, text, lines, provider]))(
      "%s",
      async (_name, text, lines, provider) => {
        const versions = provider ? { "versions.tf": requiring(...provider) } : {};
        const { found, errors } = await checked({ "main.tf": text, ...versions });
        expect(errors).toEqual([]);
        expect(found.filter((each) => each.startsWith(id) || each.startsWith("unreadable"))).toEqual(
          lines.map((line) => `${id} main.tf:${line}`),
        );
      },
    );
  });
}

const aliased = (a, b) =>
  `provider "proxmox" { endpoint = "${a}" }\nprovider "proxmox" {\nalias = "b"\nendpoint = "${b}"\n}\n${vm("a", "vm_id = 100")}${vm("b", "provider = proxmox.b\nvm_id = 100")}`;

rule("duplicate-vmid", [
  ["a VM and a container", vm("a", "vm_id = 100") + container("b", 'vm_id = "100"'), [5]],
  ["instances of one block", qemu("a", "count = 3\nvmid = 100"), [3]],
  ["ranges that overlap", vm("a", "count = 3\nvm_id = 100 + count.index") + vm("b", "vm_id = 102"), [6]],
  ["numbers that the provider chooses", qemu("a", "count = 2\nvmid = 0") + vm("b", "count = 2\nvm_id = null"), []],
  ["a guest that may not exist", vm("a", "vm_id = 100") + vm("b", "count = var.unset\nvm_id = 100") + UNSET, []],
  ["two hosts", aliased("https://a:8006", "https://b:8006"), []],
  ["two blocks for one host", aliased("https://a:8006", "https://a:8006/api2/json"), [11]],
]);

const SCSI = 'disk {\ninterface = "scsi0"\niothread = true\n}';
const LISTED = 'disk {\ntype = "scsi"\niothread = 1\n}';
const NESTED = (bus) => `disks {\n${bus} {\n${bus}0 {\ndisk {\niothread = true\n}\n}\n}\n}`;

rule("iothread-controller", [
  ["bpg's default controller", vm("a", SCSI), [4]],
  ["the right controller", vm("a", `scsi_hardware = "virtio-scsi-single"\n${SCSI}`), []],
  ["a clone, which keeps its template's", vm("a", `clone { vm_id = 1 }\n${SCSI}`), []],
  ["a clone that sets another", vm("a", `${SCSI}\nclone { vm_id = 1 }\nscsi_hardware = "lsi"`), [4]],
  ["an unknown controller", vm("a", `scsi_hardware = var.unset\n${SCSI}`) + UNSET, []],
  ["Telmate's old list", qemu("a", LISTED), [4], ["telmate", "2.9.14"]],
  ["Telmate's new list", qemu("a", 'disk {\nslot = "scsi0"\niothread = true\n}'), [4]],
  ["Telmate's nested form", qemu("a", NESTED("scsi")), [6]],
  ["a virtio disk", qemu("a", NESTED("virtio")), []],
  [
    "a dynamic block",
    vm(
      "a",
      'dynamic "disk" {\nfor_each = [false, true]\ncontent {\ninterface = "scsi${disk.key}"\niothread = disk.value\n}\n}',
    ),
    [6],
  ],
]);

test("only Telmate 2.9 is said to fail on the warning", async () => {
  const messageOn = async (version) =>
    (await checked(qemu("a", LISTED) + requiring("telmate", version))).findings[0].message;
  expect(await messageOn("2.9.14")).toContain("already running");
  expect(await messageOn("3.0.1-rc1")).not.toContain("already running");
});

const ha = (id, more = "") => block("proxmox_virtual_environment_haresource", "a", `resource_id = "${id}"\n${more}`);
const HA_LXC = block("proxmox_lxc", "a", 'target_node = "alder"\nhastate = "started"');

rule("ha-fixed-node", [
  ["by VMID", vm("a", `${NODE}\nvm_id = 100`) + vm("b", `${NODE}\nvm_id = 101`) + ha("vm:100"), [2]],
  ["by reference", vm("a", NODE) + vm("b", NODE) + ha(`vm:\${${BPG_VM}.b.id}`), [5]],
  ["by one unknown value", vm("a", `${NODE}\nvm_id = var.unset`) + ha("vm:${var.unset}") + UNSET, [2]],
  ["a container", container("a", `${NODE}\nvm_id = 100`) + ha("ct:100"), [2]],
  ["migrate", vm("a", `${NODE}\nvm_id = 100\nmigrate = true`) + ha("vm:100"), []],
  ["an ignored node", vm("a", `${NODE}\nvm_id = 100\n${IGNORE("[node_name]")}`) + ha("vm:100"), []],
  ["a guest that HA ignores", vm("a", `${NODE}\nvm_id = 100`) + ha("vm:100", 'state = "ignored"'), []],
  [
    "a computed node",
    `data "external" "n" {}\n${vm("a", "node_name = data.external.n.result.a\nvm_id = 100")}${ha("vm:100")}`,
    [],
  ],
  ["an old Telmate container", HA_LXC, [2], ["telmate", "2.9.14"]],
  ["a new Telmate container", HA_LXC, [], ["telmate", "3.0.2-rc07"]],
  ["a Telmate VM, which migrates back", qemu("a", 'target_node = "alder"\nhastate = "started"'), []],
]);

rule("ignored-node", [
  ["a bpg container", container("a", `${NODE}\n${IGNORE("[tags, node_name]")}`), [4]],
  ["a cloned VM", block("proxmox_cloned_vm", "a", `${NODE}\n${IGNORE("[node_name]")}`), [4]],
  ["a VM", vm("a", `${NODE}\n${IGNORE("[node_name]")}`), []],
  ["a VM of 0.22", vm("a", `${NODE}\n${IGNORE("[node_name]")}`), [4], ["bpg", "0.22.0"]],
  ["a Telmate container", block("proxmox_lxc", "a", IGNORE("[target_node]")), []],
  ["all", container("a", `${NODE}\n${IGNORE("all")}`), []],
]);

const FILE = "proxmox_virtual_environment_file";
const withFile = (own, files, more = "") =>
  `${vm("a", `node_name = ${own}\ninitialization {\nuser_data_file_id = ${FILE}.f.id\n}\n${more}`)}${block(FILE, "f", `node_name = ${files}`)}${UNSET}locals {\na = "alder"\nb = "alder"\n}\n`;

rule("file-shares-node", [
  ["one local", withFile("local.a", "local.a"), [4]],
  ["one variable without a value", withFile("var.unset", "var.unset"), [4]],
  ["the file's own argument", withFile(`${FILE}.f.node_name`, '"alder"'), [4]],
  ["two equal values", withFile("local.a", "local.b"), []],
  ["an ignored argument", withFile("local.a", "local.a", IGNORE("[initialization]")), []],
  ["a template", withFile("local.a", "local.a", "template = true"), []],
  [
    "an argument that changes in place",
    withFile("local.a", "local.a").replace("initialization {\nuser_data_", "cdrom {\n"),
    [],
  ],
]);

test("a value from the environment is shared too", async () => {
  const { found } = await checked(withFile("var.unset", "var.unset"), [], { TF_VAR_unset: "alder" });
  expect(found).toEqual(["file-shares-node main.tf:4"]);
});

rule("clone-source-node", [
  ["unset", FAULTY, [3]],
  ["null", container("a", "clone {\nvm_id = 1\nnode_name = null\n}"), [2]],
  ["set", vm("a", `clone {\nvm_id = 1\n${NODE}\n}`), []],
  ["unknown", vm("a", "clone {\nvm_id = 1\nnode_name = var.unset\n}") + UNSET, []],
  ["perhaps no clone at all", vm("a", 'dynamic "clone" {\nfor_each = var.unset\ncontent { vm_id = 1 }\n}') + UNSET, []],
  ["a cloned VM", block("proxmox_cloned_vm", "a", "clone = { source_vm_id = 1 }"), [2]],
  ["Telmate, which searches the cluster", qemu("a", 'clone = "template"'), []],
]);

const disks = (key, ...slots) => slots.map((slot) => `disk { ${key} = "${slot}" }`).join("\n");
const numbered = (...slots) => slots.map((slot) => `disk {\ntype = "scsi"\nslot = ${slot}\n}`).join("\n");

rule("disk-order", [
  ["Telmate's list", qemu("a", disks("slot", "scsi0", "ide2")), [2]],
  ["the same, in order", qemu("a", disks("slot", "ide2", "scsi2", "scsi10")), []],
  ["the same, ignored", qemu("a", `${disks("slot", "scsi0", "ide2")}\n${IGNORE("[disk]")}`), []],
  ["slots that Telmate 2.9 overrules", qemu("a", numbered(0, 2)), [6]],
  ["slots that it agrees with", qemu("a", numbered(0, 1)), []],
  ["old bpg", vm("a", disks("interface", "virtio0", "scsi0")), [2], ["bpg", "0.53.1"]],
  ["newer bpg", vm("a", disks("interface", "virtio0", "scsi0")), [], ["bpg", "0.57.0"]],
]);

const query = (entries, program = '"tfpx", "external", "nodes"') =>
  `data "external" "a" {\nprogram = [${program}]\nquery = {\n${entries}\n}\n}\nvariable "pve_password" {}\n${UNSET}`;

rule("query-secret", [
  ["by its key", query('group = "a"\napi_token = var.unset'), [5]],
  ["by another key", query('api_key = "hunter2"'), [4]],
  ["by its shape", query('group = "root@pam!a=hunter2"'), [4]],
  ["in a URL", query('endpoint = "https://root:hunter2@pve:8006"'), [4]],
  ["by its variable", query("endpoint = var.pve_password"), [4]],
  ["none", query('endpoint = var.unset\ngroup = "passive"'), []],
  ["another program", query("api_token = var.unset", '"sh", "x.sh"'), []],
]);

test("a secret is not repeated", async () => {
  expect((await checked(query('group = "root@pam!a=hunter2"'))).stdout).not.toContain("hunter2");
});

test("a pin is stale once no variable file gives its guest", async () => {
  const keys = (...names) => `keys = ${JSON.stringify(names)}\n`;
  const { run, json, move, top } = await estate({
    files: {
      "main.tf": `variable "keys" {}\n\n${vm("a", '  for_each  = toset(var.keys)\n  node_name = "alder"')}`,
      "terraform.tfvars": keys("x", "y"),
    },
    guests: { [`${BPG_VM}.a["x"]`]: "alder", [`${BPG_VM}.a["y"]`]: "alder" },
  });
  move({ [`${BPG_VM}.a["y"]`]: "birch" });
  await run(["sync-nodes"]);
  const findings = async () => (await json(["check", "--offline"])).findings;
  expect(await findings()).toEqual([]);
  writeTree(top, { "terraform.tfvars": keys("x") });
  const [stale, ...more] = await findings();
  expect([stale.rule, stale.path, more]).toEqual(["stale-pin", "tfpx_pins.tf", []]);
  expect(readFileSync(`${top}/tfpx_pins.tf`, "utf8").split("\n")[stale.line - 1]).toContain("birch");
  writeTree(top, { "prod.tfvars": keys("x", "y") });
  expect(await findings()).toEqual([]);
});

test("an edit is offered only if every instance of the block needs it", async () => {
  const stepsFor = async (iothread) =>
    (await checked(vm("a", `count = 2\n${SCSI.replace("true", iothread)}`))).findings[0].cures[0].steps;
  expect(await stepsFor("true")).toMatchObject([{ kind: "edit", path: "main.tf" }]);
  expect(await stepsFor("count.index == 0")).toEqual([]);
});

test("H13: a Proxmox type that tfpx does not know is named as unchecked", async () => {
  const { status, findings } = await checked(block("proxmox_guest", "a", NODE) + block("random_id", "a", ""));
  expect([status, findings]).toMatchObject([0, [{ rule: "unchecked-type", addresses: ["proxmox_guest.a"] }]]);
});
