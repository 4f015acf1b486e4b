import { createHash } from "node:crypto";
import { formatProperties, parseProperties } from "./drives.ts";
import { failure } from "./errors.ts";
import { newIdentity } from "./model.ts";

const NIC_MODELS = ["virtio", "e1000", "e1000e", "rtl8139", "vmxnet3"];
const INTEGER_KEYS = new Set(
  `acpi autostart balloon ciupgrade console cores cpuunits freeze kvm localtime memory numa onboot protection reboot
   shares sockets swap tablet template tty unprivileged vcpus`.split(/\s+/),
);

export function newGuest(model, { vmid, type, node, config = {}, status = "stopped" }) {
  const identity = newIdentity(model, String(vmid));
  const pending = { pending: {}, pendingDeletes: new Set() };
  return { identity, vmid: Number(vmid), type, node, status, config, ...pending, broadcasting: true };
}

export const labelOf = (guest) => (guest.type === "lxc" ? "CT" : "VM");

export const nameOf = (guest) => guest.config.name ?? guest.config.hostname ?? `${labelOf(guest)} ${guest.vmid}`;

export const isTemplate = (guest) => Number(guest.config.template) === 1;

/** A wrong node, a wrong type and a deleted guest all give the same error. */
export function guestAt(model, { node, type, vmid }) {
  const guest = model.guests.get(Number(vmid));
  if (guest?.node === node && guest.type === type) return guest;
  const directory = type === "lxc" ? "lxc" : "qemu-server";
  throw failure(`Configuration file 'nodes/${node}/${directory}/${vmid}.conf' does not exist`);
}

export function requireUnlocked(guest) {
  if (guest.config.lock) throw failure(`${labelOf(guest)} is locked (${guest.config.lock})`);
}

export function digestOf({ config, pending, pendingDeletes }) {
  const sections = [Object.entries(config).sort(), Object.entries(pending).sort(), [...pendingDeletes]];
  return createHash("sha1").update(JSON.stringify(sections)).digest("hex");
}

/** The config as it will be after the next start. */
export function mergedConfig(guest) {
  const merged = { ...guest.config, ...guest.pending };
  for (const key of guest.pendingDeletes) delete merged[key];
  return merged;
}

/** A config value with the JSON type that PVE gives it. */
export function typedValue(model, guest, key, value) {
  const isPropertyString = key === "memory" && guest.type === "qemu" && model.major >= 8;
  return INTEGER_KEYS.has(key) && !isPropertyString ? Number(value) : String(value);
}

// UUIDs and MACs derive from the guest's identity, so that a recording is the same each time it is made.
const hexOf = (seed) => createHash("sha1").update(seed).digest("hex");

export const uuidOf = (seed) => hexOf(seed).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");

const macOf = (seed) => `BC:24:11:${hexOf(seed).slice(0, 6).toUpperCase().match(/../g).join(":")}`;

/** A `netN` value in PVE's own spelling, with a MAC address generated if it has none or `renew` is set. */
export function normalNic(guest, key, value, renew = false) {
  const nic = parseProperties(value, "model");
  const macOr = (given) => (!renew && given) || macOf(`${guest.identity}/${key}`);
  if (guest.type === "lxc") return formatProperties({ ...nic, hwaddr: macOr(nic.hwaddr), type: "veth" }, ["name"]);
  const { model = NIC_MODELS.find((name) => name in nic), macaddr, ...rest } = nic;
  return formatProperties({ ...rest, [model]: macOr(macaddr ?? nic[model]) }, [model]);
}

export function normalTags(tags) {
  const list = [tags].flat().flatMap((text) => text.toLowerCase().split(/[;,\s]+/));
  return [...new Set(list.filter(Boolean))].sort().join(";");
}

/** What PVE adds to the config of every new guest. */
export function generatedConfig({ identity, vmid, type }) {
  if (type === "lxc") return { arch: "amd64", ostype: "debian", hostname: `CT${vmid}`, memory: 512, swap: 512 };
  return {
    meta: "creation-qemu=9.2.0,ctime=1750000000",
    smbios1: `uuid=${uuidOf(`${identity}/smbios`)}`,
    vmgenid: uuidOf(`${identity}/vmgenid`),
  };
}
