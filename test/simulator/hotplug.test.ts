import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "./index.ts";

async function running(guest) {
  const cluster = await startCluster({ guests: [{ vmid: 101, ...guest }] });
  onTestFinished(() => cluster.close());
  const waiting = () => [...Object.keys(cluster.guest(101).pending), ...cluster.guest(101).pendingDeletes].sort();
  return { cluster, set: (values) => cluster.gui.set(101, values), waiting };
}

const CARD = "virtio=BC:24:11:00:00:01,bridge=vmbr0";
const ALL = { hotplug: "network,disk,usb,memory,cpu", numa: 1, cores: 4, memory: 2048 };

test.for([
  ["memory and cores", {}, { memory: 4096, cores: 3, name: "other", ciuser: "me" }, ["cores", "memory"]],
  ["memory and vcpus with hot-plug", ALL, { memory: 4096, vcpus: 2, cores: 8 }, ["cores"]],
  ["hot-plug of disks", {}, { hotplug: "network" }, []],
  ["hot-plug of memory", {}, { hotplug: "network,memory" }, ["hotplug"]],
  ["a VLAN without hot-plug", { hotplug: 0, net0: CARD }, { net0: `${CARD},tag=5` }, []],
  ["queues without hot-plug", { hotplug: 0, net0: CARD }, { net0: `${CARD},queues=2` }, ["net0"]],
  ["a balloon's size", { balloon: 512 }, { balloon: 256 }, []],
  ["ballooning", {}, { balloon: 0 }, ["balloon"]],
  ["a default that is written out", {}, { kvm: 1, tablet: 1 }, ["kvm"]],
  ["the agent's trim", { agent: "enabled=1" }, { agent: "1,fstrim_cloned_disks=1" }, []],
  ["the agent", { agent: "0" }, { agent: "1" }, ["agent"]],
  ["USB under Linux", { ostype: "l26" }, { usb0: "spice" }, []],
  ["USB under another OS", { ostype: "other" }, { usb0: "spice" }, ["usb0"]],
  ["a card that the VM boots from", { boot: "order=scsi0;net0" }, { delete: "net0" }, ["boot"]],
  ["a new ISO", { boot: "order=scsi0", ide2: "none,media=cdrom" }, { ide2: "local:iso/a.iso,media=cdrom" }, ["boot"]],
])("a running VM and %s", async ([, config, change, pending]) => {
  const { cluster, set, waiting } = await running({ config });
  await set(change);
  expect(waiting()).toEqual(pending);
  await cluster.gui.stop(101);
  expect(waiting()).toEqual([]);
});

test("a running container takes resources and new mount points, and defers the rest", async () => {
  const { set, waiting } = await running({ type: "lxc" });
  await set({ memory: 1024, cores: 2, mp0: "ceph:1,mp=/a", features: "nesting=1", nameserver: "192.0.2.1" });
  expect(waiting()).toEqual(["features", "nameserver"]);
});

test("a pending change goes with a revert or with the value in force, and waits until an update names it", async () => {
  const { set, waiting } = await running({ config: { hotplug: "disk", memory: 2048, cores: 1 } });
  await set({ memory: 4096, cores: 2, net1: CARD });
  await set({ revert: "memory", cores: 1, hotplug: "disk,network" });
  await set({ name: "other" });
  expect(waiting()).toEqual(["net1"]);
});

test("memory hot-plug has a floor, and needs NUMA", async () => {
  const { cluster, set } = await running({ config: ALL });
  await expect(set({ memory: 512 })).rejects.toThrow(/Parameter verification/);
  await set({ revert: "memory", numa: 0 });
  await expect(cluster.gui.restart(101)).rejects.toThrow(/NUMA needs to be enabled/);
});
