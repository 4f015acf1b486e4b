// The requests behind each decision. None is made for a guest that the snapshot already shows.

import type { PveClient } from "../pve/client.ts";
import { type Cluster, type Guest, readCluster } from "../pve/cluster.ts";
import { vmidExists } from "../pve/guests.ts";
import { readHaGroups, withMaintenance } from "../pve/ha.ts";
import { findBlindSpot, withNames } from "../pve/visibility.ts";
import { mapConcurrently } from "../support/concurrency.ts";
import { UserError } from "../support/errors.ts";
import { type Capacity, type Filters, judgeNodes, type Verdict } from "./eligibility.ts";
import { findExisting, hiddenGuest } from "./existing.ts";
import { locateGuest, type Search } from "./locate.ts";
import { placeGuests, type WantedGuest } from "./place.ts";

/** Another connection costs a handshake, which only many requests repay. */
const VMIDS_PER_CONNECTION = 25;
const MOST_CONNECTIONS = 4;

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
    vmids: await hiddenAmong(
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
  const [hidden] = await hiddenAmong(client, cluster, [search.vmid]);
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

async function hiddenAmong(
  client: PveClient,
  cluster: Cluster,
  vmids: readonly (number | undefined)[],
): Promise<Set<number>> {
  const absent = vmids.filter((vmid): vmid is number => vmid !== undefined && !cluster.guests.has(vmid));
  const connections = Math.min(Math.ceil(absent.length / VMIDS_PER_CONNECTION), MOST_CONNECTIONS);
  const exists = await mapConcurrently(absent, connections, (vmid) => vmidExists(client, vmid));
  return new Set(absent.filter((_, index) => exists[index]));
}
