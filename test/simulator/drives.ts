const DRIVE_KEY = /^((ide|sata|scsi|virtio|mp|unused)\d+|efidisk0|tpmstate0|rootfs)$/;
const FLAGS = ["acl", "backup", "iothread", "pre-enrolled-keys", "quota", "replicate", "ro", "shared", "ssd"];
const UNITS = ["", "K", "M", "G", "T"];

export const isDriveKey = (key) => DRIVE_KEY.test(key);

export const isTrue = (value) => /^(1|on|yes|true)$/i.test(String(value));

/** A property string as an object; the part without `=` goes under `defaultKey`. */
export function parseProperties(text, defaultKey) {
  const entries = String(text)
    .split(",")
    .filter(Boolean)
    .map((part) => /^([^=]+)=(.*)$/.exec(part)?.slice(1) ?? [defaultKey, part]);
  return Object.fromEntries(entries);
}

/** PVE's order: the leading keys, then the rest sorted. */
export function formatProperties(properties, leading = []) {
  const keys = new Set([...leading, ...Object.keys(properties).sort()]);
  const present = [...keys].filter((key) => properties[key] !== undefined);
  return present.map((key) => `${key}=${properties[key]}`).join(",");
}

export function parseDrive(text) {
  const { file, ...drive } = parseProperties(text, "volume");
  for (const key of FLAGS) if (key in drive) drive[key] = isTrue(drive[key]) ? "1" : "0";
  return { volume: file, ...drive };
}

export function formatDrive({ volume, ...options }) {
  return [volume, formatProperties(options, ["mp"])].filter(Boolean).join(",");
}

export function drivesOf(config) {
  const keys = Object.keys(config).filter(isDriveKey).sort();
  return keys.map((key) => [key, parseDrive(config[key])]);
}

export const isCloudInit = (drive) => /[:/](vm-\d+-)?cloudinit(\.\w+)?$/.test(drive.volume);

/** True for a volume that a storage holds for a guest: not an ISO, a device or a bind mount. */
export const isGuestVolume = (drive) => isCloudInit(drive) || (drive.media !== "cdrom" && /^[^/]+:/.test(drive.volume));

export const storageIdOf = (volid) => volid.slice(0, volid.indexOf(":"));

export function parseSize(text) {
  const match = /^(\d+(?:\.\d+)?)([KMGT]?)$/.exec(text ?? "");
  return match ? Math.floor(Number(match[1]) * 1024 ** UNITS.indexOf(match[2])) : undefined;
}

export function formatSize(bytes) {
  const power = UNITS.findLastIndex((_unit, index) => bytes % 1024 ** index === 0);
  return `${bytes / 1024 ** power}${UNITS[power]}`;
}
