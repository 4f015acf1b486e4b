import { isTrue, parseProperties } from "../drives.ts";
import { failure } from "../errors.ts";
import { digestOf, guestAt, mergedConfig, typedValue } from "../guests.ts";
import { guestMetrics } from "./cluster.ts";

/** The guest that a request names, once the caller is known to hold `privilege` on it. */
export function permittedGuest(request, privilege) {
  request.user.require(`/vms/${request.vmid}`, privilege);
  return guestAt(request.model, request);
}

const reading = (describe) => (request) => describe(permittedGuest(request, "VM.Audit"), request);

function shownValue(model, guest, key, value) {
  if (value === undefined) return undefined;
  return key === "cipassword" ? "**********" : typedValue(model, guest, key, value);
}

/** A snapshot that a test only named is one of the guest as it is. */
export const snapshotConfig = (guest, name) => guest.snapshotConfigs?.[name] ?? guest.config;

function config(guest, { model, params }) {
  if (params.snapshot && !guest.snapshots?.includes(params.snapshot))
    throw failure(`snapshot '${params.snapshot}' does not exist`);
  const own = isTrue(params.current) ? guest.config : mergedConfig(guest);
  const values = Object.entries(params.snapshot ? snapshotConfig(guest, params.snapshot) : own);
  const shown = values.map(([key, value]) => [key, shownValue(model, guest, key, value)]);
  return { ...Object.fromEntries(shown), digest: digestOf(guest) };
}

function pending(guest, { model }) {
  const entries = Object.keys({ ...guest.config, ...guest.pending }).map((key) => ({
    key,
    value: shownValue(model, guest, key, guest.config[key]),
    pending: shownValue(model, guest, key, guest.pending[key]),
    delete: guest.pendingDeletes.has(key) ? 1 : undefined,
  }));
  return [...entries, { key: "digest", value: digestOf(guest) }];
}

const hasAgent = (guest) => isTrue(parseProperties(guest.config.agent ?? "", "enabled").enabled);

function status(guest, { model }) {
  const { maxcpu, template, ...metrics } = guestMetrics(guest);
  return {
    ...metrics,
    status: guest.status,
    vmid: guest.vmid,
    cpus: maxcpu,
    template: template || undefined,
    lock: guest.config.lock,
    tags: guest.config.tags,
    ha: { managed: Number(model.ha.resources.has(guest.vmid)) },
    ...(guest.type === "lxc" ? { type: "lxc" } : { qmpstatus: metrics.status, agent: hasAgent(guest) ? 1 : undefined }),
  };
}

/** Addresses come from the range reserved for documentation. */
function interfacesOf(guest) {
  const nics = Object.entries(guest.config).filter(([key]) => /^net\d+$/.test(key));
  return nics.map(([key, value]) => ({
    name: parseProperties(value, "model").name ?? key.replace("net", "eth"),
    mac: /(\w\w:){5}\w\w/.exec(value)[0].toLowerCase(),
    address: `192.0.2.${(guest.vmid % 250) + 1}`,
  }));
}

const addressEntry = (address, type) => ({ "ip-address": address, "ip-address-type": type, prefix: 24 });

function requireAgent(guest) {
  if (!hasAgent(guest)) throw failure("No QEMU guest agent configured");
  if (guest.status !== "running") throw failure(`VM ${guest.vmid} is not running`);
  if (performance.now() < (guest.agentReadyAt ?? 0)) throw failure("QEMU guest agent is not running");
}

function agentInterfaces(guest) {
  requireAgent(guest);
  const result = interfacesOf(guest).map(({ name, mac, address }) => ({
    name,
    "hardware-address": mac,
    "ip-addresses": [addressEntry(address, "ipv4")],
  }));
  return { result };
}

function containerInterfaces(guest) {
  if (guest.status !== "running") return null;
  return interfacesOf(guest).map(({ name, mac, address }) => ({
    name,
    hwaddr: mac,
    "hardware-address": mac,
    inet: `${address}/24`,
    "ip-addresses": [addressEntry(address, "inet")],
  }));
}

function list(request) {
  const { model, user, node, type } = request;
  return [...model.guests.values()]
    .filter((guest) => guest.node === node && guest.type === type && user.can(`/vms/${guest.vmid}`, "VM.Audit"))
    .map((guest) => status(guest, request));
}

export const guestReadRoutes = {
  "GET /nodes/{node}/{type}": list,
  "GET /nodes/{node}/{type}/{vmid}/config": reading(config),
  "GET /nodes/{node}/{type}/{vmid}/pending": reading(pending),
  "GET /nodes/{node}/{type}/{vmid}/status/current": reading(status),
  "GET /nodes/{node}/{type}/{vmid}/snapshot": reading(({ snapshots = [] }) => [
    ...snapshots.map((name) => ({ name })),
    { name: "current", description: "You are here!" },
  ]),
  "GET /nodes/{node}/{type}/{vmid}/interfaces": reading(containerInterfaces),
  "GET /nodes/{node}/{type}/{vmid}/agent/network-get-interfaces": reading(agentInterfaces),
  "POST /nodes/{node}/{type}/{vmid}/agent/ping": reading((guest) => requireAgent(guest) ?? { result: {} }),
};
