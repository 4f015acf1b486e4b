import { REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import type { LocatedGuest } from "../../project/locate-guests.ts";
import { kindOf, storageOf } from "../../pve/drives.ts";
import { PveError } from "../../pve/errors.ts";
import { type ListedVolume, readVolumes, volumeKey } from "../../pve/volumes.ts";
import { groupBy, mapConcurrently, remember, unique } from "../../support/collections.ts";
import type { Advice } from "../../support/cure.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import { type Nodes, type ReadGuest, type ReadGuests, readGuests } from "../read-guests.ts";
import { type Detached, readDetached, withListing } from "./detached.ts";

/** A managed guest's disks, as its cluster has them. */
export interface Reading extends Omit<ReadGuest, "withPending"> {
  /** By volume, where the storage would say. */
  readonly trueSizes: ReadonlyMap<string, number>;
  readonly detached: readonly Detached[];
}

export interface Readings {
  readonly readings: readonly Reading[];
  /** A problem for each guest that was not read. */
  readonly unread: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
}

type GuestDrives = Omit<Reading, "trueSizes">;

interface VolumeUse {
  readonly guest: GuestDrives;
  readonly volume: string;
  readonly storage: string;
}

function usesOf(guest: GuestDrives): VolumeUse[] {
  const attached = [...guest.disks.slots.values()].flatMap(({ drive }) =>
    drive && kindOf(drive) === "volume" ? drive : [],
  );
  return [...attached, ...guest.detached].map(({ volume }) => ({ guest, volume, storage: storageOf(volume) ?? "" }));
}

/** A shared storage is the same from every node. */
function storageKeyOf({ guest: { cluster, client, live }, storage }: VolumeUse): string {
  const isShared = cluster.storages.get(live.node)?.get(storage)?.shared;
  return [cluster.name, client.endpoint, storage, isShared ? "" : live.node].join(" ");
}

/** Fills in `listings`, and says what kept any size from being known. */
async function measure(
  uses: readonly VolumeUse[],
  nodes: Nodes,
  listings: Map<GuestDrives, Map<string, ListedVolume>>,
): Promise<Diagnostic[]> {
  const { guest, storage } = uses[0] as VolumeUse;
  const kinds = unique(
    uses.map((use) => (use.guest.live.type === "lxc" ? "rootdir" : "images") as "rootdir" | "images"),
  );
  const { node } = guest.live;
  const found = await nodes.ask(guest, node, () =>
    readVolumes(guest.client, node, storage, kinds.length === 1 ? kinds[0] : undefined),
  );
  const unmeasured = (why: string, advice: Advice): Diagnostic[] => [
    warning("sizes-unread", undefined, `${why}, so a stale size= there would go unseen`, advice),
  ];
  if (!found) return unmeasured(`${node} did not list ${storage}`, "Run tfpx again once it does.");
  if (found instanceof PveError) return unmeasured(`${storage} cannot be listed: ${found.message}`, found.cures);
  for (const use of uses) {
    const entry = found.get(volumeKey(use.volume));
    if (entry) remember(listings, use.guest, () => new Map()).set(use.volume, entry);
  }
  const volumes = uses.map(({ volume }) => volume);
  const hidden = volumes.filter((volume) => !found.has(volumeKey(volume)));
  const damaged = volumes.filter((volume) => found.get(volumeKey(volume))?.isDamaged);
  const needed = `True sizes need the privilege VM.Config.Disk on the guest, or Datastore.Allocate on /storage/${storage}; PVEAuditor has neither. With one of them, a volume that is not shown is gone.`;
  return [
    ...(hidden.length > 0 ? unmeasured(`${storage} does not show ${listed(hidden)}`, needed) : []),
    ...(damaged.length > 0
      ? unmeasured(`PVE cannot read the size of ${listed(damaged)}`, `The image may be damaged. Check it on ${node}.`)
      : []),
  ];
}

/**
 * One request for each storage on each node that has it to itself.
 * @param directory The root module, if the volumes that tfpx has detached there matter.
 */
export async function measureDisks({ reached, unread, nodes }: ReadGuests, directory?: string): Promise<Readings> {
  const guests = reached.map((each) => ({ ...each, detached: directory ? readDetached(directory, each) : [] }));
  const listings = new Map<GuestDrives, Map<string, ListedVolume>>();
  const storages = [...groupBy(guests.flatMap(usesOf), storageKeyOf).values()];
  const warnings = await mapConcurrently(storages, REQUESTS_AT_ONCE, (uses) => measure(uses, nodes, listings));
  const readings = guests.map((each): Reading => {
    const listing = listings.get(each);
    const trueSizes = new Map([...(listing ?? [])].flatMap(([volume, { bytes }]) => (bytes ? [[volume, bytes]] : [])));
    return { ...each, trueSizes, detached: each.detached.flatMap((one) => withListing(one, listing?.get(one.volume))) };
  });
  return { readings, unread, warnings: warnings.flat() };
}

export async function readDisks(located: readonly LocatedGuest[], directory?: string): Promise<Readings> {
  return measureDisks(await readGuests(located), directory);
}
