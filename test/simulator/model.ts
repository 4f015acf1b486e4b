import { failure } from "./errors.ts";
import { createClock } from "./timing.ts";

export const GIB = 2 ** 30;

const VERSIONS = { 7: "7.4-20", 8: "8.4.21", 9: "9.2.11" };
const SHARED_TYPES = new Set(["nfs", "cifs", "rbd", "cephfs", "iscsi", "zfs"]);

export const DEFAULT_STORAGES = [
  { id: "local", type: "dir", content: "iso,vztmpl,backup,snippets,import,images,rootdir" },
  { id: "local-lvm", type: "lvmthin" },
  { id: "ceph", type: "rbd" },
  { id: "nas", type: "nfs", content: "iso,vztmpl,snippets,import,images,rootdir" },
];

function newNode(spec, index) {
  return {
    id: index + 1,
    online: true,
    silent: false,
    maintenance: false,
    broadcasting: true,
    cpu: 0.05,
    maxcpu: 16,
    bridges: ["vmbr0"],
    maxmem: 64 * GIB,
    ...(typeof spec === "string" ? { name: spec } : spec),
  };
}

function newStorage(spec) {
  return { content: "images,rootdir", shared: SHARED_TYPES.has(spec.type), total: 4096 * GIB, inactiveOn: [], ...spec };
}

/** All that the cluster knows, as plain data that routes and controls share. */
export function createModel(options) {
  const { version = 8, standalone = false, nodes, storages = DEFAULT_STORAGES, name = "grove", timing } = options;
  const specs = nodes ?? (standalone ? ["alder"] : ["alder", "birch", "cedar"]);
  const fullVersion = VERSIONS[version] ?? version;
  const [major, minor] = fullVersion.split(/[.-]/).map(Number);
  return {
    name,
    version: fullVersion,
    major,
    minor,
    standalone,
    quorate: true,
    nodes: new Map(specs.map(newNode).map((node) => [node.name, node])),
    storages: new Map(storages.map((spec) => [spec.id, newStorage(spec)])),
    /** Volumes by name, for each storage if it is shared and else for each storage and node. */
    shelves: new Map(),
    guests: new Map(),
    pools: new Map(),
    ha: { resources: new Map(), groups: new Map(), rules: new Map() },
    replication: [],
    /** The nodes of each mapped device. */
    mappings: new Map(),
    haRoundMs: options.haRoundMs,
    clock: createClock(timing),
    locks: new Map(),
    tasks: new Map(),
    record: { starts: [], stops: [], restarts: [], destroyed: [], freed: [], failedTasks: [] },
    /** How often each VMID and each volume name has been given out. */
    uses: new Map(),
    ...structuredClone(options.snapshot),
  };
}

/** What the cluster holds, apart from its nodes, credentials and tasks. */
export function snapshotOf({ shelves, guests, pools, ha, replication, uses }) {
  return structuredClone({ shelves, guests, pools, ha, replication, uses });
}

/** `101` for the first thing of that name, then `101#2`, and so on. */
export function newIdentity(model, name) {
  const count = (model.uses.get(name) ?? 0) + 1;
  model.uses.set(name, count);
  return count === 1 ? name : `${name}#${count}`;
}

export function nodeNamed(model, name) {
  const node = model.nodes.get(name);
  if (!node) throw failure(`no such cluster node '${name}'`);
  return node;
}

export function requireQuorum(model) {
  if (!model.quorate) throw failure("cluster not ready - no quorum?");
}
