import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isStrictlyValid } from "../../../src/hcl/edit/strict.ts";
import { requirementsOf, TELMATE } from "../../providers-live/support/providers.ts";
import { BPG_CONTAINER } from "../../support/states.ts";
import { diskBlock, diskEstate, entry, vmBlock } from "../disks/support.ts";
import { card, cardBlock, codes, memoryBlock, oneGuest, withMemory } from "./support.ts";

/** A VM that has moved, and whose disk and memory have grown. */
async function changedThreeWays() {
  const main = vmBlock(`  name = "guest-0"\n${memoryBlock(2048)}${diskBlock("scsi0", 8)}`);
  const site = await diskEstate(main, { attributes: { disk: [entry("scsi0", 8)], memory: [{ dedicated: 2048 }] } });
  site.cluster.move(100, "birch");
  await site.gui.resize(100, "scsi0", "20G");
  site.cluster.guest(100).config.memory = 4096;
  site.cluster.clearRecord();
  return { ...site, main, adopted: main.replace("alder", "birch").replace("2048", "4096").replace("= 8", "= 20") };
}

test("a node, a disk and a setting are one change with one undo, from one reading of the guest", async () => {
  const site = await changedThreeWays();
  const before = site.stored("vm");
  expect((await site.json(["diff"])).differences.map(({ name }) => name)).toEqual(["node", "scsi0.size", "memory"]);
  site.cluster.clearRecord();
  const { status, adopted } = await site.json(["sync"]);
  expect([status, adopted.map(({ setting }) => setting)]).toEqual([0, ["node", "disks", "memory"]]);
  expect([site.writes(), site.cluster.requests.filter(({ path }) => /\/(config|pending)$/.test(path)).length]).toEqual([
    [],
    1,
  ]);
  expect([site.read(), (await site.run(["diff"])).status]).toEqual([site.adopted, 0]);
  expect((await site.run(["undo"])).status).toBe(0);
  expect([site.read(), site.stored("vm")]).toEqual([site.main, before]);
});

test.each([
  ["memory", ["node", "scsi0.size"]],
  ["node,disks", ["memory"]],
  ["net, cores", ["node", "scsi0.size", "memory"]],
])("--only %s", async (only, left) => {
  const site = await changedThreeWays();
  expect((await site.run(["sync", "--only", only])).status).toBe(0);
  expect((await site.json(["diff"])).differences.map(({ name }) => name)).toEqual(left);
});

test("--only refuses a name that is no setting, and lists those that are", async () => {
  const { status, stderr } = await (await withMemory(1, 1, 1)).run(["sync", "--only", "dedicated"]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/"dedicated" is no setting[\s\S]*node, disks, .*memory/)]);
});

test("--dry-run writes nothing, and --config-only leaves state for the next sync", async () => {
  const site = await changedThreeWays();
  const state = site.stateText();
  expect(await site.json(["sync", "--dry-run"])).toMatchObject({ status: 0, outcome: "dry-run" });
  expect(site.read()).toBe(site.main);
  const { status, stdout } = await site.run(["sync", "--config-only"]);
  expect([status, stdout]).toEqual([0, expect.stringContaining("Run `tfpx sync` after the merge")]);
  expect([site.read(), site.stateText()]).toEqual([site.adopted, state]);
  expect(await site.json(["sync"])).toMatchObject({ status: 0, outcome: "written", files: [] });
  expect((await site.run(["diff"])).status).toBe(0);
});

test("a saved change is made only while the guest still has what it adopts", async () => {
  const site = await changedThreeWays();
  await site.run(["sync", "--out", "change.json"]);
  const { config } = site.cluster.guest(100);
  config.memory = 8192;
  expect(codes(await site.json(["apply-patch", "change.json"]))).toEqual(["settings-changed-again"]);
  Object.assign(config, { memory: 4096, cores: 7 });
  expect(await site.json(["apply-patch", "change.json"])).toMatchObject({ status: 0, outcome: "written" });
  expect(site.read()).toBe(site.adopted);
});

test.each([
  ["the owner's edit", 4096, 2048, 0],
  ["a conflict", 1024, 4096, 2],
])("%s stays, unless the cluster is preferred", async (_name, written, live, status) => {
  const site = await withMemory(written, 2048, live);
  expect(await site.json(["sync"])).toMatchObject({ status, outcome: "nothing" });
  expect(await site.json(["sync", "--prefer", "cluster"])).toMatchObject({ status: 0, outcome: "written" });
  expect([site.read(), await site.sides()]).toEqual([expect.stringContaining(`= ${live}\n`), []]);
});

test("the owner's edit of a card stays while another of its options is adopted", async () => {
  const config = { net0: "virtio=02:00:00:00:00:01,bridge=vmbr0,tag=7" };
  const site = await oneGuest(cardBlock("vmbr9"), { network_device: [card("vmbr0")] }, { config });
  expect((await site.run(["sync"])).status).toBe(0);
  expect([site.read(), await site.sides()]).toEqual([
    expect.stringMatching(/vlan_id += 7/),
    ["net0.bridge configuration"],
  ]);
});

test("a new block spells out the guest's other values, which its defaults would change", async () => {
  const site = await oneGuest("", { cpu: [] }, { config: { cores: 4, cpu: "host" } });
  expect((await site.run(["sync", "--only", "cores"])).status).toBe(0);
  expect([site.read(), await site.sides()]).toEqual([expect.stringMatching(/type += "host"\n +cores += 4/), []]);
});

test("a block that the owner wrote for a clone goes into state, where the provider would not read it", async () => {
  const site = await oneGuest(`  clone {\n    vm_id = 9000\n  }\n${memoryBlock(2048)}`, {
    clone: [{ vm_id: 9000 }],
    memory: [],
  });
  expect(await site.json(["sync"])).toMatchObject({ status: 0, files: [] });
  expect(site.stored("vm").memory).toMatchObject([{ dedicated: 2048, floating: 0 }]);
});

test("a setting is adopted under the old name that its block uses", async () => {
  const site = await oneGuest(
    "  cores = 1\n  onboot = false\n",
    { cores: 1, sockets: 1, cpu: [], onboot: false, start_at_node_boot: false },
    { type: "proxmox_vm_qemu", config: { cores: 4, onboot: 1 }, files: { "versions.tf": requirementsOf(TELMATE) } },
  );
  expect((await site.run(["sync"])).status).toBe(0);
  expect(site.read()).toMatch(/cores += 4\n +onboot += true\n}/);
  expect(site.stored("vm")).toMatchObject({ cores: 4, cpu: [], onboot: true, start_at_node_boot: false });
});

test("cards that are numbered with a gap are declined, since their blocks have no numbers", async () => {
  const config = { net1: "virtio=02:00:00:00:00:02,bridge=vmbr1" };
  const site = await oneGuest(
    cardBlock("vmbr0") + cardBlock("vmbr1"),
    { network_device: [card("vmbr0"), card("vmbr1")] },
    { config },
  );
  delete site.guest.config.net0;
  const result = await site.json(["sync"]);
  expect([result.outcome, codes(result)]).toEqual(["nothing", ["setting-not-adopted"]]);
});

test("--config-only declines an edit that would replace the guest until state follows", async () => {
  const site = await oneGuest('  pool_id = "a"\n', { pool_id: "a" }, { type: BPG_CONTAINER });
  site.guest.pool = "b";
  const result = await site.json(["sync", "--config-only", "--only", "pool"]);
  expect([result.outcome, codes(result)]).toEqual(["nothing", ["setting-not-adopted"]]);
});

const SENSITIVE = { "variables.tf": 'variable "note" {\n  sensitive = true\n  default   = "hunter1"\n}\n' };
test.each([
  ["a password in the notes", '"hunter1"', "root password: hunter2", {}],
  ["a URL with credentials", '"hunter1"', "see https://me:hunter2@example.invalid/", {}],
  ["a sensitive variable", "var.note", "hunter2", { files: SENSITIVE }],
  ["an attribute that state marks", '"hunter1"', "hunter2", { sensitive: ["description"] }],
])("%s is neither shown nor adopted", async (_name, written, description, options) => {
  const config = { description, cipassword: "hunter3", memory: 4096 };
  const stored = { description: "hunter1", memory: [{ dedicated: 2048 }] };
  const site = await oneGuest(`  description = ${written}\n${memoryBlock(2048)}`, stored, { config, ...options });
  const commands = [
    ["diff"],
    ["diff", "--json"],
    ["status"],
    ["sync", "--prefer", "cluster", "--out", "change.json"],
    ["sync", "--json"],
  ];
  const printed = [];
  for (const argv of commands) printed.push(Object.values(await site.run(argv)));
  const saved = readFileSync(join(site.cwd, "change.json"), "utf8");
  expect(JSON.stringify([printed, saved])).not.toMatch(/hunter/);
  expect(site.read() + site.stateText()).not.toMatch(/hunter[23]/);
  expect(await site.sides()).toEqual(["description cluster"]);
});

test("a guest whose node is down is told of once for its disks and settings", async () => {
  const site = await withMemory(2048, 2048, 4096);
  site.cluster.setOffline("alder");
  expect(codes(await site.json(["sync"])).sort()).toEqual(["node-down", "unread"]);
});

test("a new key with a number, which is spared the strict parser, passes it", async () => {
  const guest = 'variable "guest" {\n  type = object({ memory = optional(number, 2048) })\n}\n';
  const files = { "variables.tf": guest, "terraform.tfvars": "guest = {}\n" };
  const site = await withMemory("var.guest.memory", 2048, 4096, { files });
  await site.run(["sync"]);
  const text = site.read("terraform.tfvars");
  expect([text, isStrictlyValid(text)]).toEqual([expect.stringMatching(/memory = 4096/), true]);
});
