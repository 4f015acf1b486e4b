import type { ChangeSet } from "../../changes/change-set.ts";
import type { Clusters } from "../../project/clusters.ts";
import { managedGuests } from "../../project/guests.ts";
import { findGuests } from "../../project/locate-guests.ts";
import type { Project } from "../../project/project.ts";
import { formatDrive, kindOf, ownerOf } from "../../pve/drives.ts";
import { unique } from "../../support/collections.ts";
import { cure, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import { type Reading, readDisks } from "./readings.ts";

/** The guest's own data disks and those in `slots`. Others' disks come and go, and do not outdate a change. */
export function observe({ disks, live }: Reading, slots: readonly string[]): Record<string, string> {
  const entries = [...disks.slots.values()].flatMap(({ slot, drive }) => {
    const isOwn = drive && kindOf(drive) === "volume" && (ownerOf(drive.volume) ?? live.vmid) === live.vmid;
    return drive && (isOwn || slots.includes(slot)) ? [[slot, formatDrive(drive)]] : [];
  });
  return Object.fromEntries(entries);
}

function changesSince(observed: Readonly<Record<string, string>>, reading: Reading): Diagnostic[] {
  const now = observe(reading, Object.keys(observed));
  const changed = unique([...Object.keys(observed), ...Object.keys(now)]).filter(
    (slot) => now[slot] !== observed[slot],
  );
  if (changed.length === 0) return [];
  const message = `${listed(changed)} changed on the cluster after the change was saved`;
  return [
    problem(
      "disks-changed-again",
      reading.guest.address,
      message,
      cure`Run ${tfpx("disk", "patch", reading.guest.address)} again.`,
    ),
  ];
}

/** A guest's disks may have changed again since a change was saved. A cluster that cannot be asked is only a warning. */
export async function outdatedDisks(
  project: Project,
  clusters: Clusters,
  { intents }: ChangeSet,
): Promise<Diagnostic[]> {
  const seen = new Map(intents.flatMap(({ address, observed }) => (observed ? [[address, observed] as const] : [])));
  if (seen.size === 0) return [];
  const guests = managedGuests(project).filter(({ address }) => seen.has(address));
  try {
    const { readings, unread } = await readDisks(await findGuests(project, guests, clusters));
    return [...unread, ...readings.flatMap((reading) => changesSince(seen.get(reading.guest.address) ?? {}, reading))];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const message = `the change was not checked against the cluster: ${error.message}`;
    return [warning("cluster-not-asked", undefined, message, `Run ${mention(tfpx("disk", "diff"))} before you apply.`)];
  }
}
