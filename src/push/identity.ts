import { compareWithLive } from "../project/identities.ts";
import type { LocatedGuest } from "../project/locate-guests.ts";
import { descriptionOf, type GuestDescription } from "../project/matching.ts";
import { type Cluster, type Guest, isOnline } from "../pve/cluster.ts";
import { readIdentity } from "../pve/guests.ts";
import { remember } from "../support/collections.ts";
import { mention, tfpx } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";

export type FoundGuest = LocatedGuest & { readonly live: Guest };

const noted = new WeakMap<Guest, Promise<GuestDescription>>();

/** What tells the guest from a later one with its VMID, as it was first read. Call it before the question. */
export function noteIdentity({ client, live }: FoundGuest): Promise<GuestDescription> {
  return remember(noted, live, async () => ({ ...descriptionOf(live), ...(await readIdentity(client, live)) }));
}

/** The same guest in a later snapshot, on whichever node it is by then. Throws if its VMID is another guest's now. */
export async function findAgain<Found extends FoundGuest>(found: Found, cluster: Cluster): Promise<Found> {
  const { client, live: before } = found;
  const refuse = (why: string): UserError =>
    new UserError(why, `${mention(tfpx("status"))} says where the guest stands now.`);
  if (!cluster.quorate) throw refuse(`${client.endpoint} has lost its quorum`);
  const live = cluster.guests.get(before.vmid);
  if (!live) throw refuse(`VMID ${before.vmid} is no longer on the cluster`);
  if (!isOnline(cluster, live.node)) throw refuse(`its node ${live.node} has gone down`);
  const { verdict, evidence } = await compareWithLive(await noteIdentity(found), { client, cluster }, live);
  const isRenamed = !!before.name && !!live.name && before.name !== live.name;
  if (verdict === "other" || (verdict === "unknown" && isRenamed))
    throw refuse(`VMID ${live.vmid} has become another guest since tfpx read it: ${evidence}`);
  return { ...found, cluster, live };
}

export function movedMeanwhile(node: string): UserError {
  return new UserError(`it has moved to ${node} meanwhile`, "Check that you still want the push.");
}
