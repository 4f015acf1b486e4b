import { isCloudInit, isDriveKey, parseDrive } from "../drives.ts";

const ALWAYS_LIVE = /^(lock|name|onboot|startup|description|protection|hookscript|tags|template|cpulimit|cpuunits)$/;
const VM_LIVE = /^(shares|hotplug|vmstatestorage|ci\w+|ipconfig\d+|nameserver|searchdomain|sshkeys|unused\d+)$/;
const CONTAINER_LIVE = /^(hostname|memory|swap|cores|net\d+|unused\d+)$/;
const RESTART_OPTIONS = ["aio", "cache", "discard", "iothread", "queues", "ro", "ssd"];

function hasFeature({ config: { hotplug = 1 } }, feature) {
  return (String(hotplug) === "1" ? "network,disk,usb" : String(hotplug)).split(",").includes(feature);
}

function canChangeDrive(guest, key, value) {
  const [before, after] = [guest.config[key], value].map((text) => text && parseDrive(text));
  if (before && after && before.volume === after.volume) {
    return RESTART_OPTIONS.every((option) => before[option] === after[option]);
  }
  if (before?.media === "cdrom" && after?.media === "cdrom" && !isCloudInit(after)) return true;
  return /^(scsi|virtio)/.test(key) && hasFeature(guest, "disk");
}

/** Whether a running guest takes this change at once. `value` is undefined for a deletion. */
export function canChangeLive(guest, key, value) {
  if (ALWAYS_LIVE.test(key)) return true;
  if (guest.type === "lxc") return CONTAINER_LIVE.test(key) || (/^mp\d/.test(key) && !guest.config[key]);
  if (VM_LIVE.test(key)) return true;
  if (isDriveKey(key)) return canChangeDrive(guest, key, value);
  if (key === "balloon") return (String(guest.config.balloon) === "0") === (value === "0");
  const feature = { net: "network", usb: "usb", tablet: "usb", memory: "memory", vcpus: "cpu" }[
    key.replace(/\d+$/, "")
  ];
  return feature !== undefined && hasFeature(guest, feature);
}
