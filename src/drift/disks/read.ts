import { REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import type { LocatedGuest } from "../../project/locate-guests.ts";
import type { Guest } from "../../pve/cluster.ts";
import { isOnline } from "../../pve/cluster.ts";
import { kindOf, storageOf } from "../../pve/drives.ts";
import { PveError, UnreachableError } from "../../pve/errors.ts";
import { type GuestDisks, readGuestDisks } from "../../pve/guest-disks.ts";
import { readVolumeSizes, volumeKey } from "../../pve/volumes.ts";
import { groupBy, mapConcurrently, remember, unique } from "../../support/collections.ts";
import type { Advice } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import type { ObserveOptions } from "../engine.ts";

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

/** Under any other lock, the list of disks may be half made. */
const HARMLESS_LOCKS = new Set([undefined, "backup", "snapshot", "suspended"]);

/** Asks each node one question before any other, so that a dead one costs one timeout. */
class Nodes {
  private readonly first = new Map<string, Promise<unknown>>();
  private readonly silent = new Set<string>();

  /** Undefined if the node does not answer. */
  async ask<Answer>(
    { client, cluster }: LocatedGuest,
    node: string,
    send: () => Promise<Answer>,
  ): Promise<Answer | PveError | undefined> {
    const key = `${cluster.name ?? client.endpoint} ${node}`;
    const earlier = this.first.get(key);
    if (earlier) await earlier;
    if (this.silent.has(key) || !isOnline(cluster, node)) return undefined;
    const answer = send().catch((error) => {
      if (error instanceof PveError && !error.isNodeDown) return error;
      if (!(error instanceof PveError || error instanceof UnreachableError)) throw error;
      this.silent.add(key);
      return undefined;
    });
    if (!earlier) this.first.set(key, answer);
    return answer;
  }
}

type GuestDrives = Omit<Reading, "trueSizes">;

async function readGuest(each: LocatedGuest, nodes: Nodes): Promise<GuestDrives | Diagnostic> {
  const { guest, live, client } = each;
  if (each.problem || !live) return each.problem as Diagnostic;
  const unread = (why: string, advice: Advice): Diagnostic =>
    problem("unread", guest.address, `its disks are unread, because ${why}`, advice);
  const disks = await nodes.ask(each, live.node, () => readGuestDisks(client, live));
  if (!disks) return unread(`${live.node} does not answer`, "Run tfpx again once the node is back.");
  if (disks instanceof PveError) return unread(disks.message, disks.cures);
  if (!HARMLESS_LOCKS.has(disks.lock))
    return unread(`it is locked (${disks.lock})`, "Run tfpx again when that has ended.");
  return { ...each, live, disks };
}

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

/** One request for each guest, and one for each storage on each node that has it to itself. */
export async function readDisks(
  located: readonly LocatedGuest[],
  progress?: ObserveOptions["progress"],
): Promise<Readings> {
  const nodes = new Nodes();
  let done = 0;
  const results = await mapConcurrently(located, REQUESTS_AT_ONCE, async (each) => {
    const result = await readGuest(each, nodes);
    progress?.(++done, located.length);
    return result;
  });
  const reached = results.filter((result) => "disks" in result);
  const sizes = new Map<GuestDrives, Map<string, number>>();
  const storages = [...groupBy(reached.flatMap(usesOf), storageKeyOf).values()];
  const warnings = await mapConcurrently(storages, REQUESTS_AT_ONCE, (uses) => measure(uses, nodes, sizes));
  return {
    readings: reached.map((each) => ({ ...each, trueSizes: sizes.get(each) ?? new Map() })),
    unread: results.filter((result) => "severity" in result),
    warnings: warnings.flat(),
  };
}
