import { byteOrder } from "../support/text.ts";
import { parseSize } from "./sizes.ts";

/** The value of a key such as `scsi0` or `mp1` in a guest's config. */
export interface Drive {
  /** `STORAGE:NAME`, a path on the host, `none` or `cdrom`. */
  readonly volume: string;
  /** As written. */
  readonly options: Readonly<Record<string, string>>;
}

const FAMILIES = ["rootfs", "mp", "ide", "sata", "scsi", "virtio", "efidisk", "tpmstate"];
const SLOT = /^(?:(?:ide|sata|scsi|virtio|mp)\d+|efidisk0|tpmstate0|rootfs)$/;

/** Whether a config key holds an attached drive, which `scsihw`, `virtiofs0` and `unused0` do not. */
export function isSlot(key: string): boolean {
  return SLOT.test(key);
}

/** Whether a config key holds a detached volume. */
export function isUnused(key: string): boolean {
  return /^unused\d+$/.test(key);
}

/** Whether a config key holds a drive, attached or unused. */
export function holdsDrive(key: string): boolean {
  return isSlot(key) || isUnused(key);
}

/** `scsi` for `scsi12`. */
export function familyOf(slot: string): string {
  return slot.replace(/\d+$/, "");
}

export function numberOf(slot: string): number {
  return Number(slot.slice(familyOf(slot).length));
}

/** By bus and then by number, which is also the order of both providers. */
export function slotOrder(a: string, b: string): number {
  return FAMILIES.indexOf(familyOf(a)) - FAMILIES.indexOf(familyOf(b)) || numberOf(a) - numberOf(b);
}

export function parseDrive(text: string): Drive {
  const parts = text.split(",").filter((part) => part.trim() !== "");
  const entries = parts.map((part): [string, string] => {
    const at = part.indexOf("=");
    return at < 0 ? ["volume", part] : [part.slice(0, at), part.slice(at + 1)];
  });
  const { file, volume = file ?? "", ...options } = Object.fromEntries(entries);
  return { volume, options };
}

/** In PVE's order: the volume, a mount point's path, then the rest by name. */
export function formatDrive({ volume, options }: Drive): string {
  const names = Object.keys(options).sort((a, b) => Number(b === "mp") - Number(a === "mp") || byteOrder(a, b));
  const key = volume.includes("=") ? `${"mp" in options ? "volume" : "file"}=` : "";
  return [key + volume, ...names.map((name) => `${name}=${options[name]}`)].join(",");
}

/** The `size=` in bytes. It is only a note, which the volume may have outgrown. */
export function notedSize({ options }: Drive): number | undefined {
  return parseSize(options.size);
}

/** `volume` is a data disk on a storage; `host` is a device or a directory that is passed through. */
export function kindOf({ volume, options }: Drive): "volume" | "host" | "cloudinit" | "cdrom" {
  if (/^[^/]+:(?:.*\/)?(?:vm-\d+-)?cloudinit(?:\.\w+)?$/.test(volume)) return "cloudinit";
  if (options.media === "cdrom" || volume === "none" || volume === "cdrom") return "cdrom";
  return storageOf(volume) ? "volume" : "host";
}

export function storageOf(volume: string): string | undefined {
  return /^([^/:]+):/.exec(volume)?.[1];
}

/** The VMID in a volume's name. A linked clone's name begins with its base's, so the last part counts. */
export function ownerOf(volume: string): number | undefined {
  const match = /^[^/:]+:(?:.*\/)?(?:vm|base|subvol|basevol)-(\d{1,9})-[^/]*$|^[^/:]+:(?:.*\/)?(\d{1,9})\/[^/]+$/.exec(
    volume,
  );
  return match ? Number(match[1] ?? match[2]) : undefined;
}

/** The option, or else the file's extension. Block storage is raw. */
export function formatOf({ volume, options }: Drive): string {
  return options.format ?? /\.(qcow2|vmdk)$/.exec(volume)?.[1] ?? "raw";
}
