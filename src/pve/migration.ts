import * as z from "zod/mini";
import type { PveClient } from "./client.ts";
import type { Guest } from "./cluster.ts";
import { ifUnavailable } from "./errors.ts";
import { optionalNumber, optionalText } from "./schemas.ts";
import type { Reader } from "./session.ts";
import { upidSchema } from "./tasks.ts";

type Place = Pick<Guest, "node" | "type" | "vmid">;

const statusSchema = z.object({ status: z.string(), maxmem: optionalNumber });

export interface GuestStatus {
  /** A paused VM counts. */
  readonly isRunning: boolean;
  /** In bytes. */
  readonly memory: number;
}

/** From the guest's own node, since the cluster's list is up to ten seconds behind. */
export async function readGuestStatus(client: Reader, { node, type, vmid }: Place): Promise<GuestStatus> {
  const { status, maxmem } = await client.get(["nodes", node, type, vmid, "status", "current"], statusSchema);
  return { isRunning: status !== "stopped", memory: maxmem ?? 0 };
}

const namesSchema = z.array(z.object({ name: z.coerce.string() }));

export async function hasSnapshots(client: Reader, { node, type, vmid }: Place): Promise<boolean> {
  return (await client.get(["nodes", node, type, vmid, "snapshot"], namesSchema)).some(
    ({ name }) => name !== "current",
  );
}

const interfacesSchema = z.array(z.object({ iface: z.string() }));

/** A node's bridges and SDN networks. PVE leaves out those that the credentials may neither audit nor use. */
export async function readBridges(client: Reader, node: string): Promise<Set<string>> {
  const found = await client
    .get(["nodes", node, "network"], interfacesSchema, { type: "any_bridge" })
    .catch(ifUnavailable([]));
  return new Set(found.map(({ iface }) => iface));
}

const preconditionsSchema = z.object({
  not_allowed_nodes: z.optional(
    z.record(z.string(), z.object({ "unavailable-resources": z.optional(z.array(z.string())) })),
  ),
  "mapped-resource-info": z.optional(z.record(z.string(), z.object({ "live-migration": optionalNumber }))),
});

/** What PVE says about a VM's mapped devices, by their keys in its config. */
export interface Mappings {
  readonly missingOnTarget: readonly string[];
  readonly liveMigratable: readonly string[];
}

/** Undefined where PVE does not say. */
export async function readMappings(client: Reader, guest: Place, target: string): Promise<Mappings | undefined> {
  const reply = await client
    .get(["nodes", guest.node, "qemu", guest.vmid, "migrate"], preconditionsSchema, { target })
    .catch(ifUnavailable(undefined));
  const mapped = Object.entries(reply?.["mapped-resource-info"] ?? {});
  return (
    reply && {
      missingOnTarget: reply.not_allowed_nodes?.[target]?.["unavailable-resources"] ?? [],
      liveMigratable: mapped.flatMap(([key, info]) => (info["live-migration"] ? key : [])),
    }
  );
}

/** A running container is shut down and started again: PVE cannot move one otherwise. */
export function requestMigration(
  client: PveClient,
  { node, type, vmid }: Place,
  target: string,
  how: { readonly isRunning: boolean; readonly hasLocalDisks: boolean },
): Promise<string | null> {
  const running = type === "lxc" ? { restart: 1 } : { online: 1, ...(how.hasLocalDisks && { "with-local-disks": 1 }) };
  return client.post(["nodes", node, type, vmid, "migrate"], upidSchema, { target, ...(how.isRunning && running) });
}

const tasksSchema = z.array(
  z.object({ upid: z.string(), node: z.string(), type: z.string(), id: optionalText, status: optionalText }),
);

export interface MigrationTask {
  readonly upid: string;
  readonly node: string;
  readonly vmid: number;
  /** Absent while it runs. */
  readonly exitStatus: string | undefined;
}

/** The recent tasks that move a guest, whoever started them. HA's own `hamigrate` only queues one. */
export function readMigrationTasks(client: Reader): Promise<MigrationTask[]> {
  return readGuestTasks(client, /^(qm?|vz)migrate$/);
}

/** The cluster's recent tasks of these types. */
export async function readGuestTasks(client: Reader, types: RegExp): Promise<MigrationTask[]> {
  const tasks = await client.get(["cluster", "tasks"], tasksSchema).catch(ifUnavailable([]));
  return tasks
    .filter(({ type }) => types.test(type))
    .map(({ upid, node, id, status }) => ({
      upid,
      node,
      vmid: Number(id),
      exitStatus: status && status !== "RUNNING" ? status : undefined,
    }));
}
