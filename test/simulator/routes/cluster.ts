import { parseSize } from "../drives.ts";
import { badParameter } from "../errors.ts";
import { isTemplate, nameOf } from "../guests.ts";
import { GIB } from "../model.ts";
import { isAvailableOn } from "../storage.ts";
import { isInUse, nodeHaState, serviceState } from "./ha.ts";

const memoryOf = (guest) => (Number(guest.config.memory) || 512) * 2 ** 20;

/** The figures of a guest that pvestatd broadcasts. */
export function guestMetrics(guest) {
  const running = guest.status === "running";
  const { scsi0, virtio0, rootfs, cores = 1, sockets = 1 } = guest.config;
  return {
    name: nameOf(guest),
    status: guest.qmpstatus ?? guest.status,
    template: Number(isTemplate(guest)),
    uptime: running ? 3600 : 0,
    cpu: running ? 0.01 : 0,
    maxcpu: cores * sockets,
    mem: running ? memoryOf(guest) / 2 : 0,
    maxmem: memoryOf(guest),
    disk: 0,
    maxdisk: parseSize(/size=([\w.]+)/.exec(scsi0 ?? virtio0 ?? rootfs)?.[1]) ?? 0,
    netin: 0,
    netout: 0,
    diskread: 0,
    diskwrite: 0,
  };
}

function guestEntries({ model, user }) {
  const visible = [...model.guests.values()].filter((guest) => user.can(`/vms/${guest.vmid}`, "VM.Audit"));
  const showsPools = user.can("/pool", "Pool.Audit");
  return visible
    .sort((a, b) => (`${a.vmid}` < `${b.vmid}` ? -1 : 1))
    .map((guest) => {
      const heard = guest.broadcasting && model.nodes.get(guest.node)?.broadcasting;
      return Object.assign(heard ? guestMetrics(guest) : { status: "unknown" }, {
        id: `${guest.type}/${guest.vmid}`,
        type: guest.type,
        vmid: guest.vmid,
        node: guest.node,
        lock: guest.config.lock,
        tags: guest.config.tags,
        pool: showsPools ? guest.pool : undefined,
        hastate: serviceState(model, guest),
      });
    });
}

/** Unless a test sets `mem`, a node uses 2 GiB plus what its running guests are given. */
function usedMemory(model, node) {
  if (node.mem !== undefined) return node.mem;
  let used = 2 * GIB;
  for (const guest of model.guests.values()) {
    if (guest.node === node.name && guest.status === "running") used += memoryOf(guest);
  }
  return Math.min(used, node.maxmem);
}

function nodeEntry({ model, user }, node) {
  const measured = node.broadcasting && user.can(`/nodes/${node.name}`, "Sys.Audit");
  return {
    id: `node/${node.name}`,
    type: "node",
    node: node.name,
    status: node.online ? (node.broadcasting ? "online" : "unknown") : "offline",
    ...(node.broadcasting && { level: "" }),
    ...(measured && { maxcpu: node.maxcpu, maxmem: node.maxmem, maxdisk: 100 * GIB }),
    ...(measured && node.online && { cpu: node.cpu, mem: usedMemory(model, node), disk: 10 * GIB, uptime: 86400 }),
  };
}

function nodeEntries(request) {
  const { model } = request;
  const showsHa = isInUse(model);
  return [...model.nodes.values()].map((node) => ({
    ...nodeEntry(request, node),
    "cgroup-mode": 2,
    hastate: showsHa && model.major >= 8 ? nodeHaState(node) : undefined,
  }));
}

function storageEntries({ model, user }) {
  const storages = [...model.storages.values()].filter(({ id }) => user.can(`/storage/${id}`, "Datastore.Audit"));
  return [...model.nodes.values()].flatMap((node) =>
    storages
      .filter((storage) => isAvailableOn(storage, node.name))
      .map((storage) => ({
        id: `storage/${node.name}/${storage.id}`,
        type: "storage",
        storage: storage.id,
        node: node.name,
        plugintype: storage.type,
        shared: Number(storage.shared),
        content: storage.content,
        ...(node.online && node.broadcasting && !storage.inactiveOn.includes(node.name)
          ? { status: "available", disk: storage.total / 4, maxdisk: storage.total }
          : { status: "unknown" }),
      })),
  );
}

function poolEntries({ model, user }) {
  const visible = [...model.pools.keys()].filter((pool) => user.can(`/pool/${pool}`, "Pool.Audit"));
  return visible.map((pool) => ({ id: `/pool/${pool}`, type: "pool", pool }));
}

function resources(request) {
  const kinds = { vm: guestEntries, node: nodeEntries, storage: storageEntries, sdn: () => [] };
  const { type } = request.params;
  if (!type) return [poolEntries, ...Object.values(kinds)].flatMap((entries) => entries(request));
  if (!kinds[type]) throw badParameter("type", `value '${type}' does not have a value in the enumeration`);
  return kinds[type](request);
}

function status({ model, user, via }) {
  user.require("/", "Sys.Audit");
  const nodes = [...model.nodes.values()].map((node) => ({
    type: "node",
    id: `node/${node.name}`,
    name: node.name,
    nodeid: model.standalone ? 0 : node.id,
    online: Number(node.online),
    local: Number(node.name === via),
    level: "",
    ip: "127.0.0.1",
  }));
  if (model.standalone) return nodes;
  const { name, quorate } = model;
  return [
    { type: "cluster", id: "cluster", name, nodes: nodes.length, version: 3, quorate: Number(quorate) },
    ...nodes,
  ];
}

function nextId({ model, params }) {
  if (params.vmid !== undefined) {
    if (!(Number(params.vmid) >= 100)) throw badParameter("vmid", "value must have a minimum value of 100");
    if (model.guests.has(Number(params.vmid))) throw badParameter("vmid", `VM ${params.vmid} already exists`);
    return params.vmid;
  }
  let vmid = 100;
  while (model.guests.has(vmid)) vmid++;
  return String(vmid);
}

function replication({ model, user }) {
  return model.replication.filter((job) => user.can(`/vms/${job.guest}`, "VM.Audit"));
}

const version = ({ model }) => ({
  version: model.version,
  release: `${model.major}.${model.minor}`,
  repoid: "0a1b2c3d",
});

export const clusterRoutes = {
  "GET /version": version,
  "GET /nodes/{node}/version": version,
  "GET /cluster/status": status,
  "GET /cluster/resources": resources,
  "GET /cluster/nextid": nextId,
  "GET /cluster/replication": replication,
  "GET /nodes": (request) =>
    [...request.model.nodes.values()].map((node) => ({
      ...nodeEntry(request, node),
      ssl_fingerprint: node.fingerprint,
    })),
};
