import * as z from "zod/mini";
import { mapConcurrently, unique } from "../support/collections.ts";
import { type Cluster, type Guest, isOnline } from "./cluster.ts";
import { ifUnavailable, PveError } from "./errors.ts";
import type { Reader } from "./session.ts";

const HA_TRANSITS = new Map([
  ["migrate", "HA is migrating it"],
  ["relocate", "HA is relocating it"],
  ["request_start_balance", "HA is choosing a node to start it on"],
  ["fence", "HA is fencing its node"],
  ["recovery", "HA is recovering it onto another node"],
]);

/** Why the guest's node is about to change, as a clause: "HA is migrating it". */
export function transitOf(guest: Guest): string | undefined {
  return guest.lock === "migrate" ? "it is being migrated" : HA_TRANSITS.get(guest.haState ?? "");
}

/** HA leaves a guest where it is in these states, even on a dead node. */
const NOT_RECOVERED = new Set(["disabled", "error", "freeze", "ignore", "ignored"]);

/** A node is offline a minute or more before HA fences it, and until then its guests keep their old HA state. */
export function awaitsRecovery(cluster: Cluster, { node, haState }: Guest): boolean {
  return haState !== undefined && !NOT_RECOVERED.has(haState) && !isOnline(cluster, node);
}

/** HA does not start a guest in these states. */
const NOT_STARTED = new Set(["disabled", "ignore", "ignored", "request_stop", "stopped"]);

/** Whether someone meant its power state. A backup changes that for a while, and HA starts a guest only some time after a failover. */
export function isPowerChosen({ template, lock, status, haState = "ignored" }: Guest): boolean {
  const isWantedByHa = !NOT_STARTED.has(haState);
  return !template && !lock && status !== "unknown" && !(status === "stopped" && isWantedByHa);
}

const nextIdSchema = z.coerce.number();

/** Ignores permissions, so it tells a guest that is gone from one that the credentials cannot see. */
export async function vmidExists(client: Reader, vmid: number): Promise<boolean> {
  try {
    await client.get(["cluster", "nextid"], nextIdSchema, { vmid });
    return false;
  } catch (error) {
    if (error instanceof PveError && error.parameters.vmid?.includes("already exists")) return true;
    throw error;
  }
}

/** Another connection costs a handshake, which only many requests repay. */
const VMIDS_PER_CONNECTION = 25;
const MOST_CONNECTIONS = 4;

/** Those that are taken although the snapshot lacks them. PVE refuses the question for an id below 100. */
export async function hiddenVmids(
  client: Reader,
  cluster: Cluster,
  vmids: readonly (number | undefined)[],
): Promise<Set<number>> {
  const absent = unique(vmids).flatMap((vmid = 0) => (vmid >= 100 && !cluster.guests.has(vmid) ? vmid : []));
  const connections = Math.min(Math.ceil(absent.length / VMIDS_PER_CONNECTION), MOST_CONNECTIONS);
  const exists = await mapConcurrently(absent, connections, (vmid) => vmidExists(client, vmid));
  return new Set(absent.filter((_, index) => exists[index]));
}

/** What tells a guest from a later one with the same VMID. All in lower case. */
export interface Identity {
  /** From `smbios1`, which containers lack. */
  readonly uuid?: string;
  readonly macs: readonly string[];
}

const guestConfigSchema = z.record(z.string(), z.unknown());

export function identityIn(config: Readonly<Record<string, unknown>>): Identity {
  const cards = Object.entries(config).filter(([key]) => /^net\d+$/.test(key));
  return {
    uuid: /(?:^|,)uuid=([^,]+)/.exec(String(config.smbios1))?.[1]?.toLowerCase(),
    macs: cards.flatMap(([, card]) => MAC.exec(String(card).toLowerCase()) ?? []).sort(),
  };
}

/** Undefined if the guest's node is down. PVE takes seconds to find that out, so do not ask about an offline node. */
export async function readIdentity(
  client: Reader,
  { node, type, vmid }: Pick<Guest, "node" | "type" | "vmid">,
): Promise<Identity | undefined> {
  try {
    return identityIn(await client.get(["nodes", node, type, vmid, "config"], guestConfigSchema));
  } catch (error) {
    if (error instanceof PveError && error.isNodeDown) return undefined;
    throw error;
  }
}

/** A whole value, so that part of an IPv6 address does not pass for one. */
const MAC = /(?<==)(?:[0-9a-f]{2}:){5}[0-9a-f]{2}(?=,|$)/;

export interface ReplicationJob {
  /** `VMID-NUMBER`. */
  readonly id: string;
  readonly vmid: number;
  /** PVE turns a job round when its guest moves to the target. */
  readonly target: string;
}

const replicationSchema = z.array(z.object({ id: z.string(), target: z.string() }));

/** Empty where the endpoint lacks the call or the credentials may not make it. */
export async function readReplicationJobs(client: Reader): Promise<ReplicationJob[]> {
  const jobs = await client.get(["cluster", "replication"], replicationSchema).catch(ifUnavailable([]));
  return jobs.map((job) => ({ ...job, vmid: Number.parseInt(job.id, 10) }));
}
