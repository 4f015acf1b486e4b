import { disksIn, hazardsOf } from "../../../providers/disks.ts";
import type { DeclaredDisk, DiskHazards } from "../../../providers/schema.ts";
import { type Drive, kindOf } from "../../../pve/drives.ts";
import { unique } from "../../../support/collections.ts";
import type { JsonObject } from "../../../terraform/state.ts";
import type { AffectedGuest } from "../evidence.ts";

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

export type GuestWithDisks = Pick<AffectedGuest, "change" | "history" | "disks" | "version">;

export function declaredDisks({ change, disks }: GuestWithDisks, attributes: JsonObject = {}): DeclaredDisk[] {
  return disksIn(change.type, attributes, disks) ?? [];
}

export function slotsOf(guest: GuestWithDisks): Slot[] {
  const { change, history, disks, version } = guest;
  if (!disks) return [];
  const read = (attributes: JsonObject | undefined): Map<string, DeclaredDisk> =>
    new Map(declaredDisks(guest, attributes).map((disk) => [disk.slot, disk]));
  const [stored, found, planned] = [read(history.stored), read(change.before), read(change.after)];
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
