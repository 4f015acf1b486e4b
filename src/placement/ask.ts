// The requests behind each decision. None is made for a guest that the snapshot already shows.

import type { PveClient } from "../pve/client.ts";
import { type Cluster, type Guest, readCluster } from "../pve/cluster.ts";
import { hiddenVmids } from "../pve/guests.ts";
import { readHaGroups, withMaintenance } from "../pve/ha.ts";
import { findBlindSpot, withNames } from "../pve/visibility.ts";
import { UserError } from "../support/errors.ts";
import { type Capacity, type Filters, judgeNodes, type Verdict } from "./eligibility.ts";
import { findExisting, hiddenGuest } from "./existing.ts";
import { locateGuest, type Search } from "./locate.ts";
import { placeGuests, type WantedGuest } from "./place.ts";

export async function askNodes(
  client: PveClient,
  filters: Filters,
): Promise<{ cluster: Cluster; verdicts: Verdict[] }> {
  const capacity = await readCapacity(client, await readQuorate(client), [filters]);
  return { cluster: capacity.cluster, verdicts: judgeNodes(capacity, filters) };
}

export async function askPlace(client: PveClient, wanted: readonly WantedGuest[]): Promise<Map<string, string>> {
  const snapshot = await readQuorate(client);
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
  const filters = wanted.filter(({ key }) => !existing.has(key)).map((guest) => guest.filters);
  return filters.length === 0 ? existing : placeGuests(wanted, existing, await readCapacity(client, cluster, filters));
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
