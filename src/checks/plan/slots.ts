import { type DiskHazards, hazardsOf } from "../../providers/disk-hazards.ts";
import type { DeclaredDisk } from "../../providers/disks/declared.ts";
import { disksIn } from "../../providers/disks/read.ts";
import { type Drive, kindOf } from "../../pve/drives.ts";
import { unique } from "../../support/collections.ts";
import type { JsonObject } from "../../terraform/state.ts";
import type { Suspect } from "./evidence.ts";

/** One slot of a guest that is updated in place, from every side. */
export interface Slot {
  readonly slot: string;
  /** Only a drive that holds data: not a CD-ROM, nor cloud-init. */
  readonly live: Drive | undefined;
  /** In state before the refresh, after it, and after the apply. */
  readonly stored: DeclaredDisk | undefined;
  readonly found: DeclaredDisk | undefined;
  readonly planned: DeclaredDisk | undefined;
  readonly hazards: DiskHazards;
}

export function slotsOf({ change, drift, disks, version }: Suspect): Slot[] {
  if (!disks) return [];
  const read = (attributes: JsonObject | undefined): Map<string, DeclaredDisk> =>
    new Map(disksIn(change.type, attributes ?? {}, disks)?.map((disk) => [disk.slot, disk]));
  const [stored, found, planned] = [read(drift?.before ?? change.before), read(change.before), read(change.after)];
  return unique([...disks.slots.keys(), ...planned.keys()]).map((slot) => {
    const drive = disks.slots.get(slot)?.drive;
    return {
      slot,
      live: drive && ["volume", "host"].includes(kindOf(drive)) ? drive : undefined,
      stored: stored.get(slot),
      found: found.get(slot),
      planned: planned.get(slot),
      hazards: hazardsOf(change, version, slot),
    };
  });
}
