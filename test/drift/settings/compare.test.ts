import { describe, expect, test } from "vitest";
import { requirementsOf, TELMATE, TELMATE_2 } from "../../providers-live/support/providers.ts";
import { AUDITOR } from "../../simulator/index.ts";
import { BPG_CONTAINER } from "../../support/states.ts";
import { card, cardBlock, codes, memoryBlock, oneGuest, VM, withMemory } from "./support.ts";

test.each([
  [2048, 2048, 2048, []],
  [2048, 2048, 4096, ["memory cluster"]],
  [4096, 2048, 2048, ["memory configuration"]],
  [4096, 2048, 4096, ["memory state"]],
  [1024, 2048, 4096, ["memory conflict"]],
  ['"2048"', 2048, 2048, []],
])("memory of %s in the configuration, %s in state and %s on the cluster", async (written, stored, live, sides) => {
  const site = await withMemory(written, stored, live);
  expect(await site.sides()).toEqual(sides);
  expect((await site.run(["diff"])).status).toBe(sides.length > 0 ? 2 : 0);
});

test("a row has the three values, the one in force, the side and the place", async () => {
  const site = await withMemory(2048, 2048, 2048);
  await site.cluster.gui.set(100, { memory: 4096 });
  site.move({ [VM]: "birch" });
  const { stdout } = await site.run(["diff"]);
  expect(stdout).toMatch(/vm\.vm +node +alder +alder +birch +cluster +main\.tf:2\n/);
  expect(stdout).toMatch(/vm\.vm +memory +2048 +2048 +4096 \(pending; now 2048\) +cluster +main\.tf:5\n/);
  const { differences, warnings, cures } = await site.json(["diff"]);
  expect(differences[1]).toEqual({
    ...{ address: VM, vmid: 100, setting: "memory", name: "memory", side: "cluster", location: "main.tf:5" },
    ...{ configuration: 2048, state: 2048, cluster: 4096, pending: true, inForce: 2048 },
  });
  expect([warnings.map(({ code }) => code), cures[0].text]).toEqual([
    ["restart-needed"],
    expect.stringMatching(/tfpx sync/),
  ]);
});

test("an applied value that waits for a restart is a warning, and no difference", async () => {
  const site = await withMemory(4096, 4096, 2048);
  await site.cluster.gui.set(100, { memory: 4096 });
  expect(await site.json(["diff"])).toMatchObject({
    status: 0,
    differences: [],
    warnings: [{ code: "restart-needed" }],
  });
});

const CLONE = "  clone {\n    vm_id = 9000\n  }\n";
const CLONED = { clone: [{ vm_id: 9000 }] };
const TEMPLATE = { cluster: { guests: [{ vmid: 9000, template: true, tags: "golden" }] } };
const telmate = (type, provider = TELMATE) => ({ type, files: { "versions.tf": requirementsOf(provider) } });

describe.each([
  [
    "ignore_changes",
    `${memoryBlock(512)}  lifecycle {\n    ignore_changes = [memory]\n  }\n`,
    { memory: [{ dedicated: 512 }] },
  ],
  [
    "a clone's memory and protection",
    CLONE,
    { ...CLONED, memory: [], protection: false },
    { config: { protection: 1 } },
  ],
  [
    "tags and a boot order that are not written",
    "",
    { tags: [], boot_order: ["scsi0"] },
    { config: { tags: "a", boot: "order=net0" } },
  ],
  [
    "a MAC address that is not written",
    cardBlock("vmbr0"),
    { network_device: [card("vmbr0", { mac_address: "02:00:00:00:00:01" })] },
  ],
  ["cards without any block", "", { network_device: [] }],
  ["the order and case of tags", '  tags = ["Web", "db"]\n', { tags: ["db", "web"] }, { config: { tags: "db;web" } }],
  [
    "the space around a description",
    '  description = "a\\r\\nb\\n"\n',
    { description: "a\nb" },
    { config: { description: "a\nb" } },
  ],
  [
    "the template's tags under `tags = []`",
    `  tags = []\n${CLONE}`,
    { ...CLONED, tags: [] },
    { config: { tags: "golden" }, ...TEMPLATE },
  ],
  ["a template's power state", "  template = true\n", { template: true, started: true }, { config: { template: 1 } }],
  [
    "features that are not written",
    "",
    { features: [] },
    { config: { features: "nesting=1" }, ...telmate("proxmox_lxc") },
  ],
  [
    "devices that are written another way",
    "  pcis {}\n",
    { pci: [], pcis: [{}] },
    { config: { hostpci0: "01:00" }, ...telmate("proxmox_vm_qemu") },
  ],
  ["what an old provider's block leaves out", "", { memory: 2048, cores: 4 }, telmate("proxmox_vm_qemu", TELMATE_2)],
])("diff is quiet about %s", (_name, body, stored, options) => {
  test("and sync adopts nothing", async () => {
    const site = await oneGuest(body, stored, options);
    if (site.guest.config.template) site.guest.status = "stopped";
    expect(await site.json(["diff"])).toMatchObject({ status: 0, differences: [] });
    expect(await site.json(["sync"])).toMatchObject({ status: 0, outcome: "nothing" });
  });
});

test("a clone's tags are drift once they are not its template's", async () => {
  const site = await oneGuest(
    `  tags = []\n${CLONE}`,
    { ...CLONED, tags: [] },
    { config: { tags: "golden;hot" }, ...TEMPLATE },
  );
  expect(await site.sides()).toEqual(["tags cluster"]);
});

test("a block that is new on a clone is the owner's change, even where it has the provider's default", async () => {
  const site = await oneGuest(
    `${CLONE}  cpu {\n    cores = 4\n  }\n`,
    { ...CLONED, cpu: [] },
    { config: { cpu: "host" } },
  );
  expect(await site.sides()).toEqual(["cpu configuration", "cores configuration"]);
});

test("an old name that the owner has removed is the owner's change", async () => {
  const stored = { onboot: true, start_at_node_boot: false };
  const site = await oneGuest("", stored, { config: { onboot: 1 }, ...telmate("proxmox_vm_qemu") });
  expect(await site.sides()).toEqual(["onboot configuration"]);
});

const TWO = [card("vmbr0"), card("vmbr1")];
test.each([
  ["added on the cluster", ["vmbr0"], [card("vmbr0")], "vmbr1", ["net1 cluster"]],
  ["added by the owner", ["vmbr0", "vmbr1"], [card("vmbr0")], undefined, ["net1 configuration"]],
  ["added on both sides", ["vmbr0", "vmbr1"], [card("vmbr0")], "vmbr1", ["net1 state"]],
  [
    "added differently on both sides",
    ["vmbr0", "vmbr1"],
    [card("vmbr0")],
    "vmbr2",
    ["net1 state", "net1.bridge conflict"],
  ],
  ["removed on the cluster", ["vmbr0", "vmbr1"], TWO, undefined, ["net1 cluster"]],
  ["removed by the owner", ["vmbr0"], TWO, "vmbr1", ["net1 configuration"]],
  ["removed on both sides", ["vmbr0"], TWO, undefined, ["net1 state"]],
  ["removed by the owner and changed on the cluster", ["vmbr0"], TWO, "vmbr2", ["net1 conflict"]],
  ["changed by the owner and removed on the cluster", ["vmbr0", "vmbr2"], TWO, undefined, ["net1 conflict"]],
])("a card that was %s", async (_name, written, stored, live, sides) => {
  const config = live && { net1: `virtio=02:00:00:00:00:02,bridge=${live}` };
  const site = await oneGuest(
    written.map((bridge) => cardBlock(bridge)).join(""),
    { network_device: stored },
    { config },
  );
  expect(await site.sides()).toEqual(sides);
});

test("a container's cards are known by their names when the first is gone", async () => {
  const body = ["eth0", "eth1"].map((name) => `  network_interface {\n    name = "${name}"\n  }\n`).join("");
  const stored = { network_interface: [{ name: "eth0" }, { name: "eth1" }], initialization: [] };
  const site = await oneGuest(body, stored, { type: BPG_CONTAINER, config: { net1: "name=eth1,bridge=vmbr0" } });
  for (const key of ["net0", "hostname"]) delete site.guest.config[key];
  expect(await site.sides()).toEqual(["net0 cluster"]);
});

test("a value that cannot be evaluated is named only where the guest has left state behind", async () => {
  const site = await withMemory("var.memory", 2048, 2048, { files: { "variables.tf": 'variable "memory" {}\n' } });
  expect(await site.sides()).toEqual([]);
  site.guest.config.memory = 4096;
  expect(await site.sides()).toEqual(["memory unknown"]);
  expect(codes(await site.json(["sync", "--prefer", "cluster"]))).toEqual(["setting-not-adopted"]);
});

test("a pool that the credentials cannot see is not taken for none", async () => {
  const site = await oneGuest('  pool_id = "prod"\n', { pool_id: "prod" });
  expect(await site.sides()).toEqual(["pool cluster"]);
  const env = {
    TFPX_API_TOKEN: site.cluster.addToken({ privileges: AUDITOR.filter((name) => name !== "Pool.Audit") }),
  };
  expect(await site.json(["sync"], { env })).toMatchObject({
    outcome: "nothing",
    warnings: [{ code: "settings-unread" }],
  });
});

test("a guest that a backup has started is not taken for a running one", async () => {
  const site = await oneGuest("  started = false\n", { started: false });
  expect(await site.sides()).toEqual(["status cluster"]);
  site.cluster.setLock(100, "backup");
  expect(await site.sides()).toEqual([]);
});

test("a guest that HA has yet to start is not taken for one that someone stopped", async () => {
  const site = await oneGuest("", { started: true });
  site.guest.status = "stopped";
  site.cluster.setHaState(100, "stopped");
  expect(await site.sides()).toEqual(["status cluster"]);
  site.cluster.setHaState(100, "started");
  expect([site.cluster.guest(100).status, await site.sides()]).toEqual(["stopped", []]);
});

test("status and check warn of a drifted setting, and keep their exit statuses", async () => {
  const site = await withMemory(2048, 2048, 4096);
  for (const argv of [["status"], ["check", "--require-cluster"], ["check", "--timeout", "60"]]) {
    const { status, stdout } = await site.run(argv);
    expect([status, stdout], argv.join()).toEqual([
      0,
      expect.stringMatching(/memory changed on the cluster[\s\S]*tfpx sync`/),
    ]);
  }
});

test("check keeps its findings about nodes when the time runs out among the settings", async () => {
  const site = await withMemory(2048, 2048, 4096);
  site.move({ [VM]: "birch" });
  site.cluster.inject({ path: /pending$/, hang: true });
  const { status, stdout, stderr } = await site.run(["check", "--timeout", "6"]);
  expect([status, stdout + stderr]).toEqual([2, expect.stringMatching(/node-drift/)]);
  expect(stdout + stderr).toMatch(/settings were not compared: the time ran out/);
});

test("a container's addresses are not adopted while a card without one shifts their blocks", async () => {
  const cards = ["eth0", "eth1"].map((name) => `  network_interface {\n    name = "${name}"\n  }\n`).join("");
  const address =
    '  initialization {\n    hostname = "guest-0"\n    ip_config {\n      ipv4 {\n        address = "dhcp"\n      }\n    }\n  }\n';
  const stored = {
    network_interface: [{ name: "eth0" }, { name: "eth1" }],
    initialization: [{ hostname: "guest-0", ip_config: [{ ipv4: [{ address: "dhcp" }] }] }],
  };
  const config = { net0: "name=eth0,bridge=vmbr0", net1: "name=eth1,bridge=vmbr0,ip=dhcp" };
  const site = await oneGuest(cards + address, stored, { type: BPG_CONTAINER, config });
  expect(await site.sides()).toEqual([]);
  site.guest.config.net1 = "name=eth1,bridge=vmbr0,ip=10.0.0.5/24";
  expect(await site.json(["sync"])).toMatchObject({ outcome: "nothing", problems: [{ code: "setting-not-adopted" }] });
});

test("status says that it only assumes a node that a data source gives", async () => {
  const site = await oneGuest("", {}, { files: { "data.tf": 'data "terraform_remote_state" "site" {}\n' } });
  site.edit('"alder"', "data.terraform_remote_state.site.outputs.node");
  expect((await site.run(["status"])).stdout).toMatch(/\(unknown\).*keep its node, if that value is unchanged/);
});

describe("a Telmate USB device that is written as host", () => {
  const usb = (argument, host, usb0) =>
    oneGuest(
      `  usb {\n    id = 0\n    ${argument}\n  }\n`,
      { usb: [{ id: 0, host, device_id: "", port_id: "", mapping_id: "", usb3: false }] },
      { config: { usb0 }, ...telmate("proxmox_vm_qemu") },
    );

  test.each([
    ['host = "1234:5678"', "1234:5678"],
    ['host = "1-2"', "1-2"],
    ["host = data.external.usb.result.port", "1-2"],
    ['device_id = "1234:5678"', "1234:5678"],
    ['port_id = "1-2"', "1-2"],
  ])("agrees with its guest under %s", async (argument, host) => {
    expect(await (await usb(argument, host, `host=${host}`)).sides()).toEqual([]);
  });

  test.each(["1234:9999", "1-3"])("takes %s in the same argument", async (host) => {
    const site = await usb('host = "1234:5678"', "1234:5678", `host=${host}`);
    const before = site.read();
    expect(await site.sides()).toEqual(["usb0.device cluster"]);
    await site.run(["sync"]);
    expect(site.read()).toBe(before.replace("1234:5678", host));
  });
});
