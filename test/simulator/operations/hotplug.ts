// Which changes a running guest takes at once, as `vmconfig_hotplug_pending` decides in qemu-server and pve-container.
import { isDriveKey, isTrue, parseDrive, parseProperties } from "../drives.ts";

const FAST_PLUG = /^(lock|onboot|startup|description|protection|hookscript|tags)$/;
const VM_FAST_PLUG =
  /^(name|shares|vmstatestorage|migrate_(speed|downtime)|ci\w+|ipconfig\d+|nameserver|searchdomain|sshkeys)$/;
const CONTAINER_FAST_PLUG = /^(hostname|cores)$/;
const RESTART_OPTIONS = ["aio", "cache", "discard", "iothread", "product", "queues", "ro", "ssd", "vendor"];
const STATIC_MEMORY = 1024;

export function hasFeature({ config: { hotplug = 1 } }, feature) {
  return (String(hotplug) === "1" ? "network,disk,usb" : String(hotplug)).split(/[,;\s]+/).includes(feature);
}

/** These are put in force by any update, and the rest only by one that names them. */
export function isFastPlug({ type }, key) {
  return FAST_PLUG.test(key) || (type === "lxc" ? CONTAINER_FAST_PLUG : VM_FAST_PLUG).test(key);
}

function canChangeDrive(guest, key, value) {
  if (/^(efidisk|tpmstate)/.test(key)) return false;
  const [before, after] = [guest.config[key], value].map((text) => text && parseDrive(text));
  if (before?.media === "cdrom" && after?.media === "cdrom") return true;
  if (before && after && before.volume === after.volume)
    return RESTART_OPTIONS.every((option) => before[option] === after[option]);
  return /^(scsi|virtio)/.test(key) && hasFeature(guest, "disk");
}

/** The bridge, the VLAN, the firewall, the rate and the link change on the host, with no hot-plug. */
function canChangeCard(guest, key, value) {
  if (hasFeature(guest, "network")) return true;
  if (!value || !guest.config[key]) return false;
  const [before, after] = [guest.config[key], value].map((text) => {
    const { bridge, queues, mtu } = parseProperties(text, "model");
    return bridge && [text.split(",")[0], queues, mtu].join();
  });
  return !!before && before === after;
}

function canChangeAgent({ config: { agent = "0" } }, _key, value) {
  const [before, after] = [agent, value].map((text) => {
    const { enabled, fstrim_cloned_disks: _, ...rest } = parseProperties(text, "enabled");
    return JSON.stringify([isTrue(enabled), Object.entries(rest).sort()]);
  });
  return value !== undefined && String(agent) !== "0" && before === after;
}

const VM_RULES = {
  agent: canChangeAgent,
  balloon: ({ config }, _key, value) => (String(config.balloon) === "0") === (value === "0"),
  cpulimit: () => true,
  cpuunits: () => true,
  hotplug: ({ config }, _key, value) => !/cpu|memory/.test(`${config.hotplug} ${value}`),
  memory: (guest) => hasFeature(guest, "memory"),
  net: canChangeCard,
  tablet: (guest) => hasFeature(guest, "usb"),
  usb: (guest) => hasFeature(guest, "usb") && /^(l26|win(8|1\d))$/.test(guest.config.ostype),
  vcpus: (guest) => hasFeature(guest, "cpu"),
};

/** Whether a running guest takes this change at once. `value` is undefined for a deletion. */
export function canChangeLive(guest, key, value) {
  if (isFastPlug(guest, key) || key.startsWith("unused")) return true;
  if (guest.type === "lxc")
    return /^(mp|dev)\d/.test(key) ? !guest.config[key] : /^(memory|swap|cpulimit|cpuunits|net\d+)$/.test(key);
  if (isDriveKey(key)) return canChangeDrive(guest, key, value);
  return VM_RULES[key.replace(/\d+$/, "")]?.(guest, key, value) ?? false;
}

const memoryOf = (value = 512) => Number(parseProperties(value, "current").current);

/** Why a hot-plug that PVE attempts fails. The change then stays pending. */
export function hotplugFault({ type, config }, key, value) {
  if (type !== "qemu") return undefined;
  if (key === "memory" && memoryOf(value) < STATIC_MEMORY) return `memory can't be lower than ${STATIC_MEMORY} MB`;
  const isTooMany = key === "vcpus" && Number(value) > (config.cores ?? 1) * (config.sockets ?? 1);
  return isTooMany ? "you can't add more vcpus than maxcpus" : undefined;
}

/** Why a VM with memory hot-plug cannot start. */
export function startFault(guest) {
  if (guest.type !== "qemu" || !hasFeature(guest, "memory")) return undefined;
  if (!isTrue(guest.config.numa)) return "NUMA needs to be enabled for memory hotplug";
  return memoryOf(guest.config.memory) < STATIC_MEMORY ? `minimum memory must be ${STATIC_MEMORY}MB` : undefined;
}
