import type { ResolvedConnection } from "../providers/connection/resolve.ts";
import { PveClient } from "../pve/client.ts";
import { type Cluster, readCluster } from "../pve/cluster.ts";
import type { ClientOptions } from "../pve/transport/channel.ts";
import { remember } from "../support/collections.ts";

/** PVE has three workers on each node. */
export const REQUESTS_AT_ONCE = 4;

/** HA acts once in this time. */
const SNAPSHOT_LIFE_MS = 10_000;

export interface LiveCluster {
  readonly client: PveClient;
  readonly cluster: Cluster;
}

/** Two endpoints may lead to one cluster. */
export function identityOf({ name, nodes }: Cluster): string {
  return [name, ...nodes.keys()].join();
}

/** Asks each cluster once, however many provider blocks and root modules name it. */
export class Clusters {
  private readonly clients = new Map<string, PveClient>();
  private readonly snapshots = new Map<string, Promise<LiveCluster>>();

  private firstReadAt: number | undefined;

  constructor(private readonly options: ClientOptions) {}

  read(connection: ResolvedConnection): Promise<LiveCluster> {
    this.firstReadAt ??= Date.now();
    const client = remember(this.clients, connection.key, () => new PveClient(connection, this.options));
    return remember(this.snapshots, connection.key, async () => ({ client, cluster: await readCluster(client) }));
  }

  /** Makes the next reads ask again. */
  forget(): void {
    this.snapshots.clear();
    this.firstReadAt = undefined;
  }

  /** For a run that comes to one root module long after another. */
  forgetIfOld(): void {
    if (Date.now() - (this.firstReadAt ?? Date.now()) > SNAPSHOT_LIFE_MS) this.forget();
  }
}
