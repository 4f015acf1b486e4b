// Deprecated and alternative ways to write a setting, and blocks that the provider reads in another order than it writes.
import { expect, test } from "vitest";
import { BPG, BPG_OLD, liveRoot, TELMATE, TELMATE_2, TELMATE_RC6 } from "./support/index.ts";

const block = (name, ...lines) => `${name} {\n${lines.join("\n")}\n}\n`;
const usb = (id, host) => block("usb", `id = ${id}`, `host = "${host}"`);
const OLD_NAMES =
  'desc = "notes"\nonboot = true\nstartup = "order=2"\ncores = 2\nsockets = 2\nvcpus = 3\nnuma = true\n';
const HOSTPCI = block("hostpci", 'host = "0000:01:00"', "rombar = 1");
const PCIS = block("pcis", block("pci0", block("raw", 'raw_id = "0000:01:00"')));
const USBS = block("usbs", block("usb0", block("device", 'device_id = "1234:5678"')));

const telmateVm = (vmid, body) =>
  block(
    `resource "proxmox_vm_qemu" "g${vmid}"`,
    `name = "g${vmid}"\nvmid = ${vmid}\ntarget_node = "alder"\npxe = true\nboot = "order=net0"`,
    "clone_wait = 0\nadditional_wait = 0\ndefine_connection_info = false",
    body,
  );

const differences = async (root) => JSON.parse((await root.tfpx(["diff", "--json"])).stdout).differences;

test.for([
  [TELMATE.label, TELMATE, [`${OLD_NAMES}cpu_type = "kvm64"\n${usb(0, "1234:5678")}${usb(1, "1-2")}`, PCIS + USBS]],
  [TELMATE_RC6.label, TELMATE_RC6, [`${OLD_NAMES}cpu = "kvm64"\n${usb(0, "1234:5678")}`, HOSTPCI]],
  [TELMATE_2.label, TELMATE_2, [`${OLD_NAMES}cpu = "kvm64"\n${block("usb", 'host = "1234:5678"')}${HOSTPCI}`]],
])("%s: old names give a quiet diff, and sync keeps them", async ([, provider, bodies], context) => {
  const main = bodies.map((body, index) => telmateVm(101 + index, body)).join("");
  const root = await liveRoot(context, provider, { files: { "main.tf": main } });
  await root.apply();
  expect(await differences(root)).toEqual([]);
  if (provider !== TELMATE) return;
  root.cluster.guest(101).config.usb0 = "host=1-4";
  await root.tfpx(["sync"]);
  expect(root.configuration()["main.tf"]).toBe(main.replace("1234:5678", "1-4"));
  expect(await differences(root)).toEqual([]);
  expect((await root.plan()).text).not.toMatch(/[~+-] (host|device_id|port_id) /);
});

test.for([BPG_OLD, BPG])("$label: deprecated arguments give a quiet diff", async (provider, context) => {
  const dns = block("dns", 'server = "192.0.2.53"');
  const main =
    block(
      'resource "proxmox_virtual_environment_vm" "vm"',
      'node_name = "alder"\nvm_id = 101\nstarted = false',
      provider === BPG_OLD ? block("initialization", dns) : "",
      block("network_device", "enabled = true"),
    ) +
    block(
      'resource "proxmox_virtual_environment_container" "ct"',
      'node_name = "alder"\nvm_id = 201\nstarted = false',
      block("initialization", 'hostname = "ct"', dns),
      block("operating_system", 'template_file_id = "local:vztmpl/debian-12.tar.zst"'),
      block("network_interface", 'name = "eth0"', "enabled = true"),
    );
  const root = await liveRoot(context, provider, { files: { "main.tf": main } });
  await root.apply();
  expect(await differences(root)).toEqual([]);
});

test("bpg moves an address to a card without one, unless the import's advice is followed", async (context) => {
  const config = {
    net0: "name=eth0,bridge=vmbr0,ip=192.0.2.5/24",
    net1: "name=eth1,bridge=vmbr1",
    net2: "name=eth2,bridge=vmbr2,ip=198.51.100.5/24",
  };
  const guests = [201, 202].map((vmid) => ({ vmid, name: `g${vmid}`, type: "lxc", status: "stopped", config }));
  const root = await liveRoot(context, BPG, { cluster: { guests } });
  const { stdout, stderr } = await root.tfpx(["import", "--all"]);
  expect(stdout + stderr).toContain("ip=manual");
  await root.apply();
  await root.cluster.gui.set(202, { net1: `${root.cluster.guest(202).config.net1},ip=manual` });
  const sync = await root.tfpx(["sync"]);
  expect(sync.status, sync.stdout + sync.stderr).toBe(0);
  root.write({ "imported.tf": root.configuration()["imported.tf"].replaceAll('"vmbr0"', '"vmbr1"') });
  await root.apply();
  const addresses = (vmid) =>
    Object.keys(config).map((key) => /ip=([^,]*)/.exec(root.cluster.guest(vmid).config[key])?.[1]);
  expect(addresses(201)).toEqual(["192.0.2.5/24", "198.51.100.5/24", undefined]);
  expect(addresses(202)).toEqual(["192.0.2.5/24", "manual", "198.51.100.5/24"]);
  expect((await root.plan()).actions).toEqual({});
});
