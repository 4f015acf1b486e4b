// The requests behind each decision. None is made for a guest that the snapshot already shows.

import { setTimeout as sleep } from "node:timers/promises";
import type { PveClient } from "../pve/client.ts";
import { type Cluster, type Guest, readCluster } from "../pve/cluster.ts";
import { hiddenVmids, transitOf } from "../pve/guests.ts";
import { readHaGroups, withMaintenance } from "../pve/ha.ts";
import { findBlindSpot, withNames } from "../pve/visibility.ts";
import { UserError } from "../support/errors.ts";
import { type Capacity, type Filters, judgeNodes, type Verdict } from "./eligibility.ts";
import { findExisting, hiddenGuest } from "./existing.ts";
import { locateGuest, type Search } from "./locate.ts";
import { placeGuests, type WantedGuest } from "./place.ts";
import { placementWarnings } from "./warnings.ts";

const POLL_MS = 1000;
/** HA acts every ten seconds, so a recovery that can succeed has done so by then. */
const USUAL_WAIT_SECONDS = 12;

export interface Placement {
  readonly nodes: ReadonlyMap<string, string>;
  readonly warnings: readonly string[];
}

export async function askNodes(
  client: PveClient,
  filters: Filters,
): Promise<{ cluster: Cluster; verdicts: Verdict[] }> {
  const capacity = await readCapacity(client, await readQuorate(client), [filters]);
  return { cluster: capacity.cluster, verdicts: judgeNodes(capacity, filters) };
}

/**
 * A guest between nodes gets the one that it is listed on, which is the one that the provider will read a moment later.
 * If it arrived in that moment the two would differ, so a move that is about to end is first given time to.
 */
export async function askPlace(
  client: PveClient,
  wanted: readonly WantedGuest[],
  waitSeconds: number = USUAL_WAIT_SECONDS,
): Promise<Placement> {
  const deadline = Date.now() + waitSeconds * 1000;
  let { cluster, existing } = await findIn(client, await readQuorate(client), wanted);
  const isMoving = ({ vmid }: Guest): boolean => {
    const guest = cluster.guests.get(vmid);
    return !!guest && !!transitOf(guest);
  };
  const first = cluster;
  while (Date.now() < deadline && [...existing.values()].some(isMoving)) {
    await sleep(Math.min(POLL_MS, deadline - Date.now()));
    cluster = await readQuorate(client);
  }
  if (cluster !== first) ({ cluster, existing } = await findIn(client, cluster, wanted));
  const filters = wanted.filter(({ key }) => !existing.has(key)).map((guest) => guest.filters);
  const capacity = filters.length === 0 ? { cluster, groups: [] } : await readCapacity(client, cluster, filters);
  const nodes = placeGuests(wanted, existing, capacity);
  return { nodes, warnings: placementWarnings(wanted, existing, nodes, capacity.cluster) };
}

async function findIn(
  client: PveClient,
  snapshot: Cluster,
  wanted: readonly WantedGuest[],
): Promise<{ cluster: Cluster; existing: Map<string, Guest> }> {
  const goesByName = wanted.some(({ vmid }) => vmid === undefined);
  const cluster = goesByName ? await withNames(client, snapshot) : snapshot;
  const existing = findExisting(wanted, cluster, {
    path: goesByName ? await findBlindSpot(client, cluster) : undefined,
    vmids: await hiddenVmids(
      client,
      cluster,
      wanted.map(({ vmid }) => vmid),
    ),
  });
  return { cluster, existing };
}

export async function askLocate(client: PveClient, search: Search): Promise<Guest> {
  const cluster = await withNames(client, await readQuorate(client));
  const [hidden] = await hiddenVmids(client, cluster, [search.vmid]);
  if (hidden !== undefined) throw hiddenGuest("vmid", hidden);
  return locateGuest(search, cluster);
}

async function readQuorate(client: PveClient): Promise<Cluster> {
  const cluster = await readCluster(client);
  if (cluster.quorate) return cluster;
  throw new UserError(
    `${client.endpoint} has no quorum, so it may be wrong about which nodes are up and where guests are`,
    "Restore quorum, or add a node from the other side of the split to the endpoints.",
  );
}

async function readCapacity(client: PveClient, cluster: Cluster, filters: readonly Filters[]): Promise<Capacity> {
  return {
    cluster: await withMaintenance(client, cluster),
    groups: filters.some(({ group }) => group !== undefined) ? await readHaGroups(client) : [],
  };
}
