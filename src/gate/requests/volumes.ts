import { isSlot, kindOf, parseDrive, storageOf } from "../../pve/drives.ts";

/** A guest's own volume, in its config or in a request. */
export interface Volume {
  readonly slot: string;
  readonly id: string;
  readonly storage: string;
  readonly isCloudInit: boolean;
  /** Asks PVE to allocate: `ceph:32`, `ceph:cloudinit`. */
  readonly isRequest: boolean;
  readonly isImport: boolean;
}

export function isUnused(key: string): boolean {
  return /^unused\d+$/.test(key);
}

export function holdsDrive(key: string): boolean {
  return isSlot(key) || isUnused(key);
}

/** Leaves out ISOs, empty drives and host paths. */
export function volumesIn(settings: Readonly<Record<string, string>>): Volume[] {
  return Object.entries(settings).flatMap(([slot, text]) => {
    if (!holdsDrive(slot)) return [];
    const drive = parseDrive(text);
    const [id, storage, kind] = [drive.volume, storageOf(drive.volume), kindOf(drive)];
    if (!storage || kind === "cdrom") return [];
    const [isRequest, isImport] = [/:([\d.]+|cloudinit)$/.test(id), "import-from" in drive.options];
    return { slot, id, storage, isCloudInit: kind === "cloudinit", isRequest, isImport };
  });
}
