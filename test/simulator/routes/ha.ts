import { ApiError, failure } from "../errors.ts";

const DIGEST = "5f1d7c0e9b3a4d6f8e2c1b0a9d8c7e6f5a4b3c2d";
const TIMESTAMP = 1750000000;

export const sidOf = (guest) => `${guest.type === "lxc" ? "ct" : "vm"}:${guest.vmid}`;

export function nodeHaState(node) {
  if (!node.online) return "unknown";
  return node.maintenance ? "maintenance" : "online";
}

/** What the CRM is doing with a guest; nothing if HA does not manage it. */
export function serviceState(model, guest) {
  const resource = model.ha.resources.get(guest.vmid);
  return resource && (resource.crmState ?? resource.state ?? "started");
}

function resourceEntry(model, guest) {
  const { crmState: _state, target: _target, ...settings } = model.ha.resources.get(guest.vmid);
  return { sid: sidOf(guest), type: sidOf(guest).slice(0, 2), digest: DIGEST, ...settings };
}

const managedGuests = (model) => [...model.ha.resources.keys()].map((vmid) => model.guests.get(vmid));
const masterOf = (model) => [...model.nodes.values()].find((node) => node.online).name;
const modeOf = (node) => (node.maintenance ? "maintenance" : "active");
export const isInUse = (model) =>
  model.ha.resources.size > 0 || [...model.nodes.values()].some((node) => node.maintenance);
const vmidOf = (sid) => Number(String(sid).replace(/^\w+:/, ""));

function managerStatus({ model, via }) {
  const quorum = { node: via, quorate: String(Number(model.quorate)) };
  if (!isInUse(model)) return { manager_status: { node_status: {} }, quorum };
  const byNode = (describe) => Object.fromEntries([...model.nodes.values()].map((node) => [node.name, describe(node)]));
  const services = managedGuests(model).map((guest) => [
    sidOf(guest),
    { node: guest.node, state: serviceState(model, guest), target: model.ha.resources.get(guest.vmid).target },
  ]);
  return {
    manager_status: {
      master_node: masterOf(model),
      timestamp: TIMESTAMP,
      node_status: byNode(nodeHaState),
      service_status: Object.fromEntries(services),
    },
    lrm_status: byNode((node) => ({ mode: modeOf(node), state: "active", timestamp: TIMESTAMP })),
    quorum,
  };
}

function currentStatus({ model, via }) {
  const status = model.quorate ? "OK" : `No quorum on node '${via}'!`;
  const quorum = { id: "quorum", type: "quorum", node: via, quorate: Number(model.quorate), status };
  if (!isInUse(model)) return [quorum];
  const daemon = (id, type, node, text) => ({
    id,
    type,
    node,
    timestamp: TIMESTAMP,
    status: `${node} (${text}, Sun Jun 15 15:06:40 2025)`,
  });
  const lrms = [...model.nodes.values()].map((node) => {
    const text = node.online ? (node.maintenance ? "maintenance mode" : "active") : "old timestamp - dead?";
    return daemon(`lrm:${node.name}`, "lrm", node.name, text);
  });
  const services = managedGuests(model).map((guest) => {
    const [sid, state] = [sidOf(guest), serviceState(model, guest)];
    const request_state = model.ha.resources.get(guest.vmid).state ?? "started";
    const entry = { id: `service:${sid}`, type: "service", sid, node: guest.node, state, crm_state: state };
    return { ...entry, request_state, status: `${sid} (${guest.node}, ${state})` };
  });
  return [quorum, daemon("master", "master", masterOf(model), "active"), ...lrms, ...services];
}

function groups({ model }) {
  if (model.major >= 9 && model.ha.groups.size === 0) {
    throw failure("cannot index groups: ha groups have been migrated to rules");
  }
  return [...model.ha.groups.values()].map((group) => ({ type: "group", digest: DIGEST, ...group }));
}

function group(request) {
  const found = groups(request).find((entry) => entry.group === request.name);
  if (!found) throw failure(`no such ha group '${request.name}'`);
  return found;
}

function rules({ model, params }) {
  if (model.major < 9) throw new ApiError(501, "Method 'GET /cluster/ha/rules' not implemented");
  return [...model.ha.rules.values()]
    .map((rule, index) => ({ order: index + 1, digest: DIGEST, ...rule }))
    .filter((rule) => !params.type || rule.type === params.type)
    .filter((rule) => !params.resource || rule.resources.split(",").includes(params.resource));
}

function managedGuest({ model, sid }) {
  const guest = model.guests.get(vmidOf(sid));
  if (!model.ha.resources.has(vmidOf(sid))) throw failure(`no such resource '${guest ? sidOf(guest) : sid}'`);
  return guest;
}

function writeResource(model, vmid, { sid: _sid, type: _type, digest: _digest, delete: deleted = "", ...settings }) {
  const resource = { ...model.ha.resources.get(vmid) };
  for (const [key, value] of Object.entries(settings)) {
    if (value !== "") resource[key] = /^(max_|failback)/.test(key) ? Number(value) : value;
  }
  for (const key of [deleted].flat().join().split(",")) delete resource[key];
  model.ha.resources.set(vmid, resource);
  if (settings.state === "started") model.guests.get(vmid).status = "running";
}

function addResource({ model, params }) {
  const vmid = vmidOf(params.sid);
  if (!model.guests.has(vmid)) throw failure(`resource '${params.sid}' does not exist in cluster`);
  if (model.ha.resources.has(vmid)) {
    throw failure(`create resource failed: resource ID '${sidOf(model.guests.get(vmid))}' already defined`);
  }
  writeResource(model, vmid, params);
}

function removeResource({ model, sid }) {
  if (!model.ha.resources.delete(vmidOf(sid))) throw failure(`cannot delete service '${sid}', not HA managed!`);
}

const needing = (privilege, handler) => (request) => {
  request.user.require("/", privilege);
  return handler(request);
};
const read = (handler) => needing("Sys.Audit", handler);
const write = (handler) => needing("Sys.Console", handler);

export const haRoutes = {
  "GET /cluster/ha/status/current": read(currentStatus),
  "GET /cluster/ha/status/manager_status": read(managerStatus),
  "GET /cluster/ha/groups": read(groups),
  "GET /cluster/ha/groups/{name}": read(group),
  "GET /cluster/ha/rules": read(rules),
  "GET /cluster/ha/resources": read(({ model }) => managedGuests(model).map((guest) => resourceEntry(model, guest))),
  "GET /cluster/ha/resources/{sid}": read((request) => resourceEntry(request.model, managedGuest(request))),
  "POST /cluster/ha/resources": write(addResource),
  "PUT /cluster/ha/resources/{sid}": write((request) =>
    writeResource(request.model, managedGuest(request).vmid, request.params),
  ),
  "DELETE /cluster/ha/resources/{sid}": write(removeResource),
};
