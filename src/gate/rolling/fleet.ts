// Whether guests run. It only reads.
import { Clusters, REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import { managedGuests } from "../../project/guests.ts";
import { findGuests, type LocatedGuest } from "../../project/locate-guests.ts";
import type { Project } from "../../project/project.ts";
import { isOnline } from "../../pve/cluster.ts";
import { readGuestStatus } from "../../pve/migration.ts";
import { mapConcurrently } from "../../support/collections.ts";
import { orUserError, UserError } from "../../support/errors.ts";

export interface Running {
  readonly vmid: number;
  readonly node: string;
}

export interface Down {
  /** A clause. */
  readonly why: string;
  /** No wait can help. */
  readonly isFinal?: boolean;
}

/** One answer for each address, in order. */
export type Look = (addresses: readonly string[]) => Promise<(Running | Down)[]>;

/** HA acts a round after it is asked, so in any other state a guest that still runs may be about to stop. */
const SETTLED = [undefined, "started", "ignored", "ignore", "freeze"];

async function conditionOf({ client, cluster, live, problem }: LocatedGuest): Promise<Running | Down> {
  if (problem || !live) return { why: problem?.message ?? "the cluster does not list it" };
  if (!isOnline(cluster, live.node)) return { why: `its node ${live.node} is down` };
  if (!SETTLED.includes(live.haState)) return { why: `its HA state is ${live.haState}` };
  const status = await readGuestStatus(client, live).catch(orUserError);
  if (status instanceof UserError) return { why: status.problem };
  return status.isRunning ? { vmid: live.vmid, node: live.node } : { why: "it is stopped" };
}

/** Looks for the guests that the project's state has. What cannot be read counts as down. */
export function lookAt(project: Project): Look {
  const clusters = new Clusters({ env: project.options.env });
  return async (addresses) => {
    clusters.forget();
    const guests = managedGuests(project).filter(({ address }) => addresses.includes(address));
    const found = await findGuests(project, guests, clusters).catch(orUserError);
    if (found instanceof UserError) return addresses.map(() => ({ why: found.problem }));
    return mapConcurrently(addresses, REQUESTS_AT_ONCE, async (address) => {
      const located = found.find(({ guest }) => guest.address === address);
      return located ? conditionOf(located) : { why: "it is not in state", isFinal: true };
    });
  };
}
