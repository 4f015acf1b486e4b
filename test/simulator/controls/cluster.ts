import { isTemplate } from "../guests.ts";
import { nodeNamed } from "../model.ts";
import { sidOf } from "../routes/ha.ts";
import { relocate } from "../volumes.ts";
import { existingGuest } from "./guests.ts";

/** Spreads a node's guests over the healthy nodes in turn. Templates stay, since HA does not manage them. */
function evacuate(model, name, to) {
  const healthy = [...model.nodes.values()].filter((node) => node.online && !node.maintenance && node.name !== name);
  const guests = [...model.guests.values()].filter((guest) => guest.node === name && !isTemplate(guest));
  for (const [index, guest] of guests.entries()) relocate(model, guest, to ?? healthy[index % healthy.length].name);
  return guests.map((guest) => guest.vmid);
}

export function nodeControls(model, servers) {
  const update = (name, changes) => Object.assign(nodeNamed(model, name), changes);
  function setOffline(name, { silent = false } = {}) {
    update(name, { online: false, silent });
    servers.get(name).dropConnections();
  }
  return {
    node: (name) => nodeNamed(model, name),
    storage: (id) => model.storages.get(id),
    setOffline,
    setOnline: (name) => update(name, { online: true, broadcasting: true }),
    failOver(name, { to, ...options } = {}) {
      setOffline(name, options);
      return evacuate(model, name, to);
    },
    removeNode(name) {
      setOffline(name);
      model.nodes.delete(name);
    },
    setMaintenance: (name, maintenance = true) => update(name, { maintenance }),
    expireBroadcast: (name) => update(name, { broadcasting: false }),
    addMapping: (name, nodes) => model.mappings.set(name, nodes),
    duringMigration(action) {
      model.duringMigration = action;
    },
    setQuorum(quorate) {
      model.quorate = quorate;
    },
  };
}

const flags = (settings) =>
  Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [key, typeof value === "boolean" ? Number(value) : value]),
  );

export function haControls(model) {
  const { resources, groups, rules } = model.ha;
  const asSid = (entry) => (typeof entry === "number" ? sidOf(existingGuest(model, entry)) : entry);
  return {
    setHaState(vmid, crmState, target = undefined) {
      resources.set(existingGuest(model, vmid).vmid, { state: "started", ...resources.get(vmid), crmState, target });
    },
    addHaGroup({ group, nodes, ...settings }) {
      groups.set(group, { group, nodes: [nodes].flat().join(","), ...flags(settings) });
    },
    addHaRule({ rule, type = "node-affinity", nodes, resources: members = [], ...settings }) {
      const lists = { nodes: nodes && [nodes].flat().join(","), resources: [members].flat().map(asSid).join(",") };
      rules.set(rule, { rule, type, ...lists, ...flags(settings) });
    },
    addReplication({ vmid, target, ...settings }) {
      const jobnum = model.replication.filter((job) => job.guest === vmid).length;
      const job = { id: `${vmid}-${jobnum}`, type: "local", guest: vmid, jobnum, target, schedule: "*/15" };
      model.replication.push({ ...job, source: existingGuest(model, vmid).node, ...flags(settings) });
    },
  };
}
