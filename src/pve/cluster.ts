import type * as z from "zod/mini";
import { byteOrder } from "../support/text.ts";
import type { PveClient } from "./client.ts";
import { type GuestEntry, type NodeEntry, resourcesSchema, type StorageEntry, statusSchema } from "./schemas.ts";

export interface ClusterNode {
  readonly name: string;
  /** A member of the cluster at this moment. A node in maintenance is still online. */
  readonly online: boolean;
  /** PVE says so here from 8.2.9 on. */
  readonly maintenance: boolean;
  /** In bytes. Absent while the node sends no statistics. */
  readonly memory?: { readonly used: number; readonly total: number };
  /** The share of its processors in use, from 0 to 1. */
  readonly load?: number;
}

export interface Guest {
  readonly vmid: number;
  readonly type: "qemu" | "lxc";
  readonly node: string;
  /** Absent, like `template`, for a guest's first seconds, and from five minutes after its node died. */
  readonly name?: string;
  readonly template?: boolean;
  /** `running`, `stopped` or `unknown`. It outlives a dead node by five minutes. */
  readonly status: string;
  readonly tags: readonly string[];
  readonly pool?: string;
  readonly lock?: string;
  /** Set for guests that HA manages. */
  readonly haState?: string;
}

/** A storage as one node sees it. */
export interface Storage {
  readonly name: string;
  readonly node: string;
  readonly shared: boolean;
  readonly available: boolean;
  /** Such as `images`, `rootdir`, `iso` and `snippets`. */
  readonly content: readonly string[];
  /** Such as `lvmthin` or `rbd`. */
  readonly type?: string;
  /** In bytes. */
  readonly free?: number;
}

/** What one node knew at one moment. Guests and storages that the credentials may not see are missing. */
export interface Cluster {
  /** A standalone host has none. */
  readonly name?: string;
  /** Without quorum, the rest may be out of date. A standalone host always has it. */
  readonly quorate: boolean;
  /** In order of name. */
  readonly nodes: ReadonlyMap<string, ClusterNode>;
  readonly guests: ReadonlyMap<number, Guest>;
  /** By node, then by name. */
  readonly storages: ReadonlyMap<string, ReadonlyMap<string, Storage>>;
}

/** Two requests. A node without quorum is believed only if no endpoint has it. */
export function readCluster(client: PveClient): Promise<Cluster> {
  return client.readTogether(
    async (reader) => {
      const status = await reader.get(["cluster", "status"], statusSchema);
      return toCluster(status, await reader.get(["cluster", "resources"], resourcesSchema));
    },
    (cluster) => cluster.quorate,
  );
}

function toCluster(status: z.infer<typeof statusSchema>, resources: z.infer<typeof resourcesSchema>): Cluster {
  const summary = status.find((entry) => entry.type === "cluster");
  const members = status.filter((entry) => entry.type === "node").sort((a, b) => byteOrder(a.name, b.name));
  const statistics = new Map<string, NodeEntry>();
  const guests = new Map<number, Guest>();
  const storages = new Map(members.map(({ name }) => [name, new Map<string, Storage>()]));
  for (const entry of resources) {
    if (entry.type === "node") statistics.set(entry.node, entry);
    else if (entry.type === "storage") storages.get(entry.node)?.set(entry.storage, toStorage(entry));
    else if (entry.type !== "other") guests.set(entry.vmid, toGuest(entry));
  }
  return {
    name: summary?.name ?? undefined,
    quorate: !summary || summary.quorate === 1,
    nodes: new Map(members.map(({ name, online }) => [name, toNode(name, online === 1, statistics.get(name))])),
    guests,
    storages,
  };
}

function toNode(name: string, isMember: boolean, entry: NodeEntry | undefined): ClusterNode {
  return {
    name,
    online: isMember && entry?.status !== "offline",
    maintenance: entry?.hastate === "maintenance",
    memory: entry?.maxmem && typeof entry.mem === "number" ? { used: entry.mem, total: entry.maxmem } : undefined,
    load: entry?.cpu ?? undefined,
  };
}

/** PVE allows no line break in these, and messages quote them inside their lines. */
function label(text: string | null | undefined): string | undefined {
  return text?.replaceAll("\n", "\\n");
}

function toGuest(entry: GuestEntry): Guest {
  const status = entry.status ?? "unknown";
  return {
    vmid: entry.vmid,
    type: entry.type,
    node: entry.node,
    name: label(entry.name),
    template: typeof entry.template !== "number" && status === "unknown" ? undefined : entry.template === 1,
    status,
    tags: splitList(entry.tags),
    pool: label(entry.pool),
    lock: label(entry.lock),
    haState: entry.hastate ?? undefined,
  };
}

function toStorage(entry: StorageEntry): Storage {
  return {
    name: entry.storage,
    node: entry.node,
    shared: entry.shared === 1,
    available: entry.status === "available",
    content: splitList(entry.content),
    type: entry.plugintype ?? undefined,
    free: entry.maxdisk ? entry.maxdisk - (entry.disk ?? 0) : undefined,
  };
}

export function isOnline({ nodes }: Cluster, node: string): boolean {
  return nodes.get(node)?.online ?? false;
}

/** PVE takes commas, semicolons and spaces alike between the items of a list. */
export function splitList(text: string | null | undefined): string[] {
  return text?.match(/[^,;\s]+/g) ?? [];
}
