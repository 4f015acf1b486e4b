import type { Cluster, Guest } from "../pve/cluster.ts";
import { isOnline } from "../pve/cluster.ts";
import { readIdentity } from "../pve/guests.ts";
import { mapConcurrently, remember } from "../support/collections.ts";
import { type LiveCluster, REQUESTS_AT_ONCE } from "./clusters.ts";
import { type Comparison, compareGuests, descriptionOf, type GuestDescription, guestsNamed } from "./matching.ts";

const described = new WeakMap<Cluster, Map<number, Promise<GuestDescription>>>();

/** With its UUID and MAC addresses, unless its node is down. Its config is read once for each snapshot. */
function describeLive({ client, cluster }: LiveCluster, guest: Guest): Promise<GuestDescription> {
  const known = remember(described, cluster, () => new Map());
  return remember(known, guest.vmid, async () => ({
    ...descriptionOf(guest),
    ...(isOnline(cluster, guest.node) ? await readIdentity(client, guest) : undefined),
  }));
}

/** Reads the live guest's config only if the other has something to compare with it. */
export async function compareWithLive(known: GuestDescription, where: LiveCluster, guest: Guest): Promise<Comparison> {
  const hasMarks = known.kind === guest.type && (!!known.uuid || !!known.macs?.length);
  return compareGuests(known, hasMarks ? await describeLive(where, guest) : descriptionOf(guest));
}

/** Its verdict is `same` if the UUID or a MAC address proves it, and `unknown` if only the name suggests it. */
export interface Restored extends Comparison {
  readonly guest: Guest;
}

/** The guests without an owner that a state entry's guest may have become, under another VMID. Namesakes are read first. */
export async function findRestored(
  stored: GuestDescription,
  where: LiveCluster,
  isOwned: (vmid: number) => boolean,
): Promise<Restored[]> {
  const compare = (guests: Iterable<Guest>): Promise<Restored[]> =>
    mapConcurrently(
      [...guests].filter(({ type, vmid }) => type === stored.kind && vmid !== stored.vmid && !isOwned(vmid)),
      REQUESTS_AT_ONCE,
      async (guest) => ({ ...(await compareWithLive(stored, where, guest)), guest }),
    );
  const isProved = ({ verdict, by }: Restored): boolean => verdict === "same" && by !== "label";
  const namesakes = await compare(stored.name ? guestsNamed(where.cluster, stored.name) : []);
  const proved = (namesakes.some(isProved) ? namesakes : await compare(where.cluster.guests.values())).filter(isProved);
  return proved.length > 0 ? proved : namesakes.filter(({ verdict, guest }) => verdict !== "other" && !guest.template);
}
