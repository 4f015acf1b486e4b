import type { ChangeSet } from "../../changes/change-set.ts";
import type { LocatedGuest } from "../../project/locate-guests.ts";
import { disksIn } from "../../providers/disks.ts";
import { formatDrive, kindOf, ownerOf } from "../../pve/drives.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import type { Plan } from "../../terraform/plan.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { isAboutSettings } from "../settings/recheck.ts";
import { fits, meant } from "./attributes.ts";
import type { Comparison } from "./compare.ts";
import { comparable, isForeign, isStale } from "./differences.ts";
import { type Reading, readDisks } from "./read.ts";

/** The guest's own data disks and those in `slots`. Others' disks come and go, and do not outdate a change. */
export function drivesOf({ disks, live }: Reading, slots: readonly string[]): Record<string, string> {
  const entries = [...disks.slots.values()].flatMap(({ slot, drive }) => {
    const isOwn = drive && kindOf(drive) === "volume" && (ownerOf(drive.volume) ?? live.vmid) === live.vmid;
    return drive && (isOwn || slots.includes(slot)) ? [[slot, formatDrive(drive)]] : [];
  });
  return Object.fromEntries(entries);
}

export async function recheckDisks({ intents }: ChangeSet, guests: readonly LocatedGuest[]): Promise<Diagnostic[]> {
  const saved = new Map(
    intents
      .filter((intent) => !isAboutSettings(intent))
      .flatMap(({ address, observed }) => (observed ? [[address, observed] as const] : [])),
  );
  const { readings, unread } = await readDisks(guests.filter(({ guest }) => saved.has(guest.address)));
  const outdated = readings.flatMap((reading) => {
    const [{ address }, then = {}] = [reading.guest, saved.get(reading.guest.address)];
    const now = drivesOf(reading, Object.keys(then));
    const changed = Object.keys({ ...then, ...now }).filter((slot) => now[slot] !== then[slot]);
    const message = `${listed(changed)} changed on the cluster after the change was saved`;
    const advice = cure`Run ${tfpx("disk", "patch", address)} again.`;
    return changed.length > 0 ? problem("disks-changed-again", address, message, advice) : [];
  });
  return [...unread, ...outdated];
}

function faultsOf({ guest, disks, slots, live }: Comparison, after: JsonObject): string[] {
  const planned = disksIn(guest.state.type, after, disks) ?? [];
  const lacking = planned
    .filter(({ slot, kind }) => kind === "volume" && !disks.slots.get(slot)?.drive)
    .map(({ slot }) => `has ${slot || "a blank disk"}, which the guest lacks`);
  const differing = slots.flatMap((sides) => {
    const { slot, schema, attached, differences, isCloudInit } = sides;
    const disk = planned.find((each) => each.slot === slot);
    if (!attached || isCloudInit || disk?.kind === "other" || differences.some(({ side }) => side === "ignored"))
      return [];
    if (!disk)
      return slot === "rootfs" || isForeign(attached, live.vmid) || isStale(sides)
        ? []
        : [`lacks ${slot}, which the guest has`];
    // A stale note is reported by itself, and only a push cures it.
    return comparable(schema)
      .filter((field) => !(field.role === "size" && isStale(sides)))
      .filter((field) => !fits(field, meant(disk, field), field.read(attached)))
      .map(({ name }) => `has another ${name} for ${slot} than the guest`);
  });
  return [...lacking, ...differing].map((fault) => `the plan for ${guest.address} ${fault}`);
}

/** Where the disks that a plan ends with are not the guests' own. Some such plans are empty. */
export function plannedDiskFaults(comparisons: readonly Comparison[], { changes }: Plan): string[] {
  const planned = new Map(changes.filter(({ isDeposed }) => !isDeposed).map(({ address, after }) => [address, after]));
  return comparisons.flatMap((comparison) => {
    const after = planned.get(comparison.guest.address);
    return after ? faultsOf(comparison, after) : [];
  });
}
