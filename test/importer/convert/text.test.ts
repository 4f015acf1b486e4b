import { join } from "node:path";
import { expect, test } from "vitest";
import { requirementsOf, TELMATE, TELMATE_2 } from "../../providers-live/support/providers.ts";
import { tfpx } from "../../support/run.ts";
import { readTree, temporaryTree } from "../../support/tree.ts";
import { CONVERT } from "./roots.ts";

const VM = "proxmox_virtual_environment_vm";
const vm = (body = "") => `resource "proxmox_vm_qemu" "a" {\n  name = "a"\n  target_node = "alder"\n${body}\n}\n`;
const output = (value) => `output "o" {\n  value = ${value}\n}\n`;
const optional = (type) => `variable "x" {\n  type = ${type}\n  default = null\n}\n`;

async function run(files, { directory = ".", flags = [] } = {}) {
  const top = temporaryTree({ ...files, ".git/HEAD": "" });
  const result = await tfpx([...CONVERT, "--config-only", "--json", ...flags], { cwd: join(top, directory) });
  return { ...result, files: readTree(top) };
}

const convert = (main, provider = TELMATE, options = {}) =>
  run({ "versions.tf": requirementsOf(provider), "main.tf": main }, options);

test.for([
  ["a size in a template", vm('disk {\nslot = "scsi0"\nstorage = "s"\nsize = "${var.n}G"\n}'), "size = var.n "],
  ["a size in TiB", vm('disk {\nslot = "scsi0"\nstorage = "s"\nsize = "2T"\n}'), "size = 2048 "],
  ["tags that were a list", vm('tags = join(";", var.tags)'), "tags = var.tags "],
  ["tags in one string", vm("tags = var.tags"), 'tags = regexall("[^;, ]+", var.tags)'],
  ["a flag that was a number", vm("agent = var.on ? 1 : 0"), "agent { enabled = var.on }"],
  [
    "a null that meant Telmate's default",
    optional("string") + vm("scsihw = var.x"),
    'scsi_hardware = coalesce(var.x, "lsi")',
  ],
  [
    "a template that may be unset",
    optional("string") + vm("clone = var.x"),
    'dynamic "clone" { for_each = compact([var.x])',
  ],
  ["a VMID of 0", vm("vmid = 0"), `node_name = "alder" migrate`],
  ["a MAC address", vm('network {\nid = 0\nmodel = "virtio"\nmacaddr = "bc:24:11:00:00:0a"\n}'), '"BC:24:11:00:00:0A"'],
  ["an order of starting", vm('startup = "order=2,up=10"'), "startup { order = 2 up_delay = 10 }"],
  ["a snippet", vm('cicustom = "user=local:snippets/${var.f}"'), 'user_data_file_id = "local:snippets/${var.f}"'],
  ["text that looks like a template", vm('tags = "$${a};b"'), 'tags = ["$${a}", "b"]'],
  ["the comment of what is left out", vm('# why\nos_type = "cloud-init" # really'), "# why # really"],
  ["HA that may be unset", optional("string") + vm("hastate = var.x"), "count = var.x != null ? 1 : 0"],
  ["a trigger", vm("force_recreate_on_change_of = var.t"), "replace_triggered_by = [terraform_data.a]"],
  [
    "ignored paths",
    vm('ciuser = "u"\nlifecycle {\nignore_changes = [ciuser, network[0].tag, ssh_host]\n}'),
    "[initialization[0].user_account[0].username, network_device, operating_system]",
  ],
  ["the default comment of a pool", 'resource "proxmox_pool" "p" {}\n', 'comment = "Managed by Terraform."'],
  ["self", vm('provisioner "local-exec" {\ncommand = "echo ${self.vmid}"\n}'), "echo ${self.vm_id}"],
  ["a splat", vm("count = 2") + output("proxmox_vm_qemu.a.*.target_node"), `${VM}.a[*].node_name`],
  [
    "a local that holds guests",
    `${vm("count = 2")}locals {\n  all = concat(proxmox_vm_qemu.a, [])\n}\n${output("local.all[0].vmid")}`,
    "local.all[0].vm_id",
  ],
  [
    "for_each over guests",
    `${vm("for_each = var.m")}resource "terraform_data" "d" {\n  for_each = proxmox_vm_qemu.a\n  input = each.value.vmid\n}\n`,
    "input = each.value.vm_id",
  ],
  [
    "a loop that names attributes of the disks",
    vm() + output("[for disk in proxmox_vm_qemu.a.disk : { size = disk.size }]"),
    'size = "${item.size}G"',
  ],
  [
    "a moved block",
    `${vm()}moved {\n  from = module.m.proxmox_vm_qemu.b\n  to = proxmox_vm_qemu.a\n}\n`,
    `from = module.m.${VM}.b to = ${VM}.a`,
  ],
  [
    "a pool",
    `resource "proxmox_pool" "p" {\n  poolid = "p"\n}\n${vm("pool = proxmox_pool.p.poolid")}`,
    "pool_id = proxmox_virtual_environment_pool.p.pool_id",
  ],
])("converts %s", async ([, main, expected]) => {
  const { status, output: said, files } = await convert(main);
  expect(status, said).toBe(0);
  expect(files["main.tf"].replace(/\s+/g, " ")).toContain(expected);
});

test("in version 2, a disk's number is its position among all the blocks", async () => {
  const disk = 'type = "virtio"\nstorage = "s"\nsize = "8G"';
  const main =
    optional("list(any)") + vm(`disk {\n${disk}\n}\ndynamic "disk" {\nfor_each = var.x\ncontent {\n${disk}\n}\n}`);
  const { files } = await convert(main, TELMATE_2);
  expect(files["main.tf"].match(/"virtio.*"/g)).toEqual(['"virtio0"', '"virtio${disk.key + 1}"']);
});

test("every obstacle is listed with its line, and nothing is written", async () => {
  const main = `${vm('smbios {\n}\ndisk {\nslot = "scsi0"\nstorage = "s"\nsize = "1500M"\n}')}resource "proxmox_storage_iso" "i" {}\n${output("proxmox_vm_qemu.a")}`;
  const { status, stdout, files } = await convert(main);
  expect(status).toBe(2);
  expect(files).toEqual({ "versions.tf": requirementsOf(TELMATE), "main.tf": main });
  expect(
    JSON.parse(stdout)
      .problems.map(({ location }) => Number(location.split(":").at(-1)))
      .sort((a, b) => a - b),
  ).toEqual([4, 9, 12, 14]);
});

test.for([
  "proxmox_vm_qemu.a.disk",
  "proxmox_vm_qemu.a.network[0]",
  "{ for i, card in proxmox_vm_qemu.a.network : i => card }",
  "[for disk in proxmox_vm_qemu.a.disk : disk.linked_disk_id]",
])("%s would not keep its value, and is refused", async (value) => {
  const main = vm() + output(value);
  const { status, stdout, files } = await convert(main);
  expect([status, files["main.tf"]]).toEqual([2, main]);
  expect(JSON.parse(stdout).problems).toMatchObject([{ code: "not-convertible", location: "main.tf:7" }]);
});

const ISO = "proxmox_cloud_init_disk.ci[0].id";
const FILE = "proxmox_virtual_environment_file";
const iso = (body = "user_data = var.user") =>
  `resource "proxmox_cloud_init_disk" "ci" {\ncount = 1\nname = "a"\npve_node = "alder"\nstorage = "nfs"\n${body}\n}\n`;
const drive = (value = ISO, slot = "sata0") => `disk {\nslot = "${slot}"\ntype = "cdrom"\niso = ${value}\n}\n`;

test("a cloud-init ISO becomes snippets, and its drive a cloud-init drive", async () => {
  const user = "<<EOT\n#cloud-config\nusers:\n  - name: ${var.name}\nEOT\n";
  const contents = `user_data = ${user}# static\nnetwork_config = var.network\nvendor_data = <<EOT\nEOT`;
  const { status, output: said, files } = await convert(vm(drive()) + iso(contents));
  expect(status, said).toBe(0);
  expect(said).toMatch(/converted-differently[\s\S]*must allow snippets.*SSH/);
  expect(files["main.tf"]).toContain(user);
  const text = files["main.tf"].replace(/\s+/g, " ");
  const idOf = (name) =>
    `"\${${FILE}.${name}[0].datastore_id}:snippets/\${${FILE}.${name}[0].source_raw[0].file_name}"`;
  expect(text).toContain(
    `interface = "sata0" type = "nocloud" user_data_file_id = ${idOf("ci")} network_data_file_id = ${idOf("ci_network")}`,
  );
  expect(text).toContain(
    `"${FILE}" "ci_network" { count = 1 node_name = "alder" datastore_id = "nfs" content_type = "snippets"`,
  );
  expect(text).toContain('# static source_raw { data = var.network file_name = "tf-ci-a-network.yaml" }');
  expect(text).not.toMatch(/cdrom|vendor|dhcp/);
});

test("a VM whose ISO has no network config keeps DHCP", async () => {
  expect((await convert(vm(drive()) + iso())).files["main.tf"]).toContain('address = "dhcp"');
});

test.for([
  ["its id is an output", iso() + output(ISO), /has no id/],
  ["its id is in an expression", iso() + vm(drive(`var.on ? ${ISO} : null`)), /has no id/],
  ["it has no user data", iso("") + vm(drive()), /user_data may be unset/],
  ["a file may be null", optional("string") + iso('user_data = "u"\nmeta_data = var.x'), /meta_data may be unset/],
  ["the VM has snippets too", iso() + vm(`${drive()}cicustom = "user=a:snippets/b"`), /one drive for both/],
  ["the VM has it twice", iso() + vm(drive() + drive(ISO, "sata1")), /one drive for both/],
  [
    "the VM has a cloud-init drive too",
    iso() + vm(`${drive()}disk {\nslot = "ide2"\ntype = "cloudinit"\nstorage = "s"\n}`),
    /one drive for both/,
  ],
])("a cloud-init ISO is refused when %s", async ([, main, message]) => {
  const { status, stdout, files } = await convert(main);
  expect([status, files["main.tf"]]).toEqual([2, main]);
  expect(stdout).toMatch(message);
});

test("a module that another root calls is copied with its files, and one that none does is converted in place", async () => {
  const call = (name) => `module "${name}" {\n  source = "../modules/${name}"\n}\n`;
  const module = requirementsOf(TELMATE) + vm();
  const before = {
    "prod/main.tf": requirementsOf(TELMATE) + call("shared") + call("own"),
    "test/main.tf": requirementsOf(TELMATE) + call("shared"),
    "modules/shared/main.tf": module,
    "modules/shared/files/motd": "hello\n",
    "modules/own/main.tf": module,
  };
  const { status, files } = await run(before, { directory: "prod" });
  expect(status).toBe(0);
  expect(files["prod/main.tf"]).toContain('"../modules/shared-bpg"');
  expect(files["modules/own/main.tf"]).toContain(VM);
  expect(files).toMatchObject({
    "test/main.tf": before["test/main.tf"],
    "modules/shared/main.tf": module,
    "modules/shared-bpg/main.tf": files["modules/own/main.tf"],
    "modules/shared-bpg/files/motd": "hello\n",
  });
});

test("--provider-version is required exactly, and --dry-run writes nothing", async () => {
  expect((await convert(vm(), TELMATE, { flags: ["--provider-version", "0.110.0"] })).files["versions.tf"]).toContain(
    '"0.110.0"',
  );
  expect((await convert(vm(), TELMATE, { flags: ["--dry-run"] })).files["main.tf"]).toBe(vm());
});

test.for([["--provider-version", "0.57.0"], ["--provider-version", "latest"], ["--out", "saved"], ["--verify"]])(
  "refuses %s %s",
  async (flags) => {
    const { status, files } = await convert(vm(), TELMATE, { flags });
    expect([status, files["main.tf"]]).toEqual([1, vm()]);
  },
);
