// Each setting that `sync` adopts, as a change by hand to a guest of its own.
import { formatProperties, parseProperties } from "../../simulator/drives.ts";

const VMS = ["bpg-vm", "telmate-vm"];
const CONTAINERS = ["bpg-container", "telmate-container"];

const SECOND_CARD = { bridge: "vmbr1", vlan: 0, ip: "10.1.0.5/24" };

/** What a guest has unless its case says otherwise. */
export const USUAL = {
  description: "",
  tags: ["base"],
  pool: "one",
  cores: 1,
  cpu_type: "kvm64",
  memory: 512,
  balloon: 0,
  swap: 0,
  onboot: true,
  order: -1,
  boot: ["scsi0"],
  agent: false,
  running: true,
  protection: false,
  cards: [{ bridge: "vmbr0", vlan: 0, ip: "10.0.0.5/24" }],
  dns: ["10.0.0.2"],
  domain: "lab.example",
  nesting: true,
  keyctl: false,
};

const setting = (settings) => (cluster, vmid) => cluster.gui.set(vmid, settings);

const option = (key, options) => (cluster, vmid) => {
  const old = parseProperties(cluster.guest(vmid).config[key], "model");
  return cluster.gui.set(vmid, { [key]: formatProperties({ ...old, ...options }, []) });
};

const inPool = (pool) => (cluster, vmid) => Object.assign(cluster.guest(vmid), { pool });

/** `[name, the keys that differ, the change, {start, only, back, unread}]`. `unread` lists the types that never read it. */
const CASES = [
  ["name", "name", setting({ name: "renamed" }), { only: VMS }],
  ["hostname", "hostname", setting({ hostname: "renamed" }), { only: CONTAINERS }],
  ["description-new", "description", setting({ description: 'Say "${hi}" 100%{\nto Zoë' })],
  ["description-gone", "description", setting({ delete: "description" }), { start: { description: "old" } }],
  ["tag-added", "tags", setting({ tags: "base;added" })],
  ["tag-first", "tags", setting({ tags: "first" }), { start: { tags: [] } }],
  ["tag-removed", "tags", setting({ tags: "web" }), { start: { tags: ["web", "base"] } }],
  ["pool", "pool", inPool("two"), { unread: ["bpg-container"] }],
  ["cores", "cores", setting({ cores: 4 })],
  ["cpu-type", "cpu", setting({ cpu: "x86-64-v3" }), { only: VMS }],
  ["memory", "memory", setting({ memory: 4096 }), { start: { memory: 1024 } }],
  ["memory-default", "memory", setting({ memory: 2048 })],
  ["balloon", "balloon", setting({ balloon: 256 }), { only: VMS, back: setting({ balloon: 0 }) }],
  ["onboot", "onboot", setting({ delete: "onboot" })],
  ["order-new", "startup", setting({ startup: "order=3" })],
  ["order-gone", "startup", setting({ delete: "startup" }), { start: { order: 2 } }],
  ["boot", "boot", setting({ boot: "order=scsi0;net0" }), { only: VMS }],
  ["agent", "agent", setting({ agent: 1 }), { only: VMS, back: setting({ agent: 0 }) }],
  ["stopped", "status", (cluster, vmid) => cluster.gui.stop(vmid), { unread: ["telmate-container"] }],
  ["protection", "protection", setting({ protection: 1 })],
  ["bridge", "net0", option("net0", { bridge: "vmbr7" })],
  ["vlan", "net0", option("net0", { tag: 20 })],
  [
    "card-added",
    "net1 ipconfig1",
    setting({ net1: "virtio,bridge=vmbr1,tag=30", ipconfig1: "ip=10.1.0.5/24" }),
    { only: VMS },
  ],
  ["card-added", "net1", setting({ net1: "name=eth1,bridge=vmbr1,tag=30,ip=10.1.0.5/24" }), { only: CONTAINERS }],
  [
    "card-removed",
    "net1 ipconfig1",
    setting({ delete: "net1,ipconfig1" }),
    { only: VMS, start: { cards: [...USUAL.cards, SECOND_CARD] } },
  ],
  [
    "card-removed",
    "net1",
    setting({ delete: "net1" }),
    { only: CONTAINERS, start: { cards: [...USUAL.cards, SECOND_CARD] } },
  ],
  ["address", "ipconfig0", setting({ ipconfig0: "ip=10.0.0.77/24" }), { only: VMS }],
  ["address", "net0", option("net0", { ip: "10.0.0.77/24" }), { only: CONTAINERS }],
  ["dns", "nameserver", setting({ nameserver: "10.0.0.2 10.0.0.3" })],
  ["domain", "searchdomain", setting({ searchdomain: "other.example" })],
  [
    "features",
    "features",
    setting({ features: "keyctl=1,nesting=1" }),
    { only: CONTAINERS, back: setting({ features: "keyctl=0,nesting=1" }) },
  ],
  ["swap", "swap", setting({ swap: 1024 }), { only: CONTAINERS }],
];

/** A clone's block that has none of these leaves the setting to the template, before or after the change. */
const LEFT_TO_TEMPLATE = {
  "bpg-vm": { before: ["order-new"], after: ["description-gone", "order-gone"] },
  "bpg-container": { before: [], after: ["description-gone"] },
};

export function casesOf(type, shape) {
  const { before = [], after = [] } = shape === "clones" ? LEFT_TO_TEMPLATE[type] : {};
  return CASES.filter(([name, , , { only } = {}]) => (!only || only.includes(type)) && !before.includes(name)).map(
    ([name, keys, change, { start = {}, back, unread = [] } = {}], index) => ({
      name,
      vmid: 200 + index,
      keys: keys.split(" ").sort(),
      start,
      change,
      back,
      isRead: !unread.includes(type) && !after.includes(name),
    }),
  );
}
