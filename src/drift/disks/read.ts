import { REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import type { LocatedGuest } from "../../project/locate-guests.ts";
import type { Guest } from "../../pve/cluster.ts";
import { kindOf, storageOf } from "../../pve/drives.ts";
import { PveError } from "../../pve/errors.ts";
import type { GuestDisks } from "../../pve/guest-disks.ts";
import { readVolumeSizes, volumeKey } from "../../pve/volumes.ts";
import { groupBy, mapConcurrently, remember, unique } from "../../support/collections.ts";
import type { Advice } from "../../support/cure.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import { type Nodes, type ReadGuests, readGuests } from "../read-guests.ts";

/** A managed guest's disks, as its cluster has them. */
export interface Reading extends LocatedGuest {
  readonly live: Guest;
  readonly disks: GuestDisks;
  /** By volume, where the storage would say. */
  readonly trueSizes: ReadonlyMap<string, number>;
}

export interface Readings {
  readonly readings: readonly Reading[];
  /** A problem for each guest that was not read. */
  readonly unread: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
}

type GuestDrives = Omit<Reading, "trueSizes">;

interface AttachedVolume {
  readonly guest: GuestDrives;
  readonly volume: string;
  readonly storage: string;
}

function usesOf(guest: GuestDrives): AttachedVolume[] {
  return [...guest.disks.slots.values()].flatMap(({ drive }) =>
    drive && kindOf(drive) === "volume"
      ? [{ guest, volume: drive.volume, storage: storageOf(drive.volume) ?? "" }]
      : [],
  );
}

/** A shared storage is the same from every node. */
function storageKeyOf({ guest: { cluster, client, live }, storage }: AttachedVolume): string {
  const isShared = cluster.storages.get(live.node)?.get(storage)?.shared;
  return [cluster.name, client.endpoint, storage, isShared ? "" : live.node].join(" ");
}

/** Fills in `sizes`, and says what kept any from being known. */
async function measure(
  uses: readonly AttachedVolume[],
  nodes: Nodes,
  sizes: Map<GuestDrives, Map<string, number>>,
): Promise<Diagnostic[]> {
  const { guest, storage } = uses[0] as AttachedVolume;
  const kinds = unique(
    uses.map((use) => (use.guest.live.type === "lxc" ? "rootdir" : "images") as "rootdir" | "images"),
  );
  const { node } = guest.live;
  const found = await nodes.ask(guest, node, () =>
    readVolumeSizes(guest.client, node, storage, kinds.length === 1 ? kinds[0] : undefined),
  );
  const unmeasured = (why: string, advice: Advice): Diagnostic[] => [
    warning("sizes-unread", undefined, `${why}, so a stale size= there would go unseen`, advice),
  ];
  if (!found) return unmeasured(`${node} did not list ${storage}`, "Run tfpx again once it does.");
  if (found instanceof PveError) return unmeasured(`${storage} cannot be listed: ${found.message}`, found.cures);
  for (const use of uses) {
    const bytes = found.get(volumeKey(use.volume));
    if (bytes) remember(sizes, use.guest, () => new Map()).set(use.volume, bytes);
  }
  const hidden = uses.filter(({ volume }) => !found.has(volumeKey(volume))).map(({ volume }) => volume);
  if (hidden.length === 0) return [];
  return unmeasured(
    `${storage} does not show ${listed(hidden)}`,
    `True sizes need the privilege VM.Config.Disk on the guest, or Datastore.Allocate on /storage/${storage}; PVEAuditor has neither. With one of them, a volume that is not shown is gone.`,
  );
}

/** One request for each storage on each node that has it to itself. */
export async function measureDisks({ reached, unread, nodes }: ReadGuests): Promise<Readings> {
  const sizes = new Map<GuestDrives, Map<string, number>>();
  const storages = [...groupBy(reached.flatMap(usesOf), storageKeyOf).values()];
  const warnings = await mapConcurrently(storages, REQUESTS_AT_ONCE, (uses) => measure(uses, nodes, sizes));
  return {
    readings: reached.map((each) => ({ ...each, trueSizes: sizes.get(each) ?? new Map() })),
    unread,
    warnings: warnings.flat(),
  };
}

export async function readDisks(located: readonly LocatedGuest[]): Promise<Readings> {
  return measureDisks(await readGuests(located));
}
