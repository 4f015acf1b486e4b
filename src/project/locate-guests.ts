import { setTimeout as sleep } from "node:timers/promises";
import type { StoredGuest } from "../providers/provider.ts";
import type { Guest } from "../pve/cluster.ts";
import { type Identity, readIdentity, transitOf, vmidExists } from "../pve/guests.ts";
import { mapConcurrently } from "../support/concurrency.ts";
import { type Clusters, type LiveCluster, REQUESTS_AT_ONCE } from "./clusters.ts";
import type { ManagedGuest } from "./guests.ts";
import type { Project } from "./project.ts";

/** Why the cluster is no source for a guest. */
export interface LookupProblem {
  readonly kind: "no-quorum" | "in-transit" | "hidden" | "gone" | "vmid-reused" | "unconfirmed";
  readonly reason: string;
  readonly nextStep: string;
}

/** A managed guest as its cluster sees it. With no doubt, `live` is that very guest. */
export interface LocatedGuest extends LiveCluster {
  readonly guest: ManagedGuest;
  readonly live?: Guest | undefined;
  readonly doubt?: LookupProblem | undefined;
}

export { REQUESTS_AT_ONCE };

const POLL_MS = 1000;

/** Undefined if the two have no kind of mark in common. */
function hasSameMarks(stored: StoredGuest, identity: Identity | undefined): boolean | undefined {
  if (stored.uuid && identity?.uuid) return stored.uuid === identity.uuid;
  if (stored.macs.length === 0 || !identity?.macs.length) return undefined;
  return stored.macs.some((mac) => identity.macs.includes(mac));
}

function reused({ vmid }: StoredGuest, evidence: string): LookupProblem {
  return {
    kind: "vmid-reused",
    reason: `VMID ${vmid} now seems to be another guest: ${evidence}`,
    nextStep:
      "Check it in PVE. Then take this instance out of state with `state rm`, and import the right guest or let the plan create one.",
  };
}

/** A guest that is where state says and has its name is believed without another request. */
async function doubtIdentity(
  { stored, type }: ManagedGuest,
  live: Guest,
  { client, cluster }: LiveCluster,
): Promise<LookupProblem | undefined> {
  if (live.type !== type.kind) return reused(stored, `it is a ${live.type === "lxc" ? "container" : "VM"}`);
  const hasMoved = live.node !== stored.node;
  const isRenamed = !!stored.name && !!live.name && stored.name.toLowerCase() !== live.name.toLowerCase();
  if (!hasMoved && !isRenamed) return undefined;
  const isOnline = cluster.nodes.get(live.node)?.online;
  const hasMarks = !!stored.uuid || stored.macs.length > 0;
  const isSame = hasSameMarks(stored, hasMarks && isOnline ? await readIdentity(client, live) : undefined);
  if (isSame === false)
    return reused(
      stored,
      `${isRenamed ? `it is named "${live.name}", and ` : ""}its ${stored.uuid ? "UUID" : "MAC address"} is not the one in state`,
    );
  if (isSame || !hasMoved) return undefined;
  if (isRenamed) return reused(stored, `it is named "${live.name}", not "${stored.name}"`);
  if (live.name || !stored.name) return undefined;
  const nextStep = isOnline
    ? "Run tfpx again in a few seconds."
    : `Run tfpx again once ${live.node} is back or the guest has been recovered.`;
  return {
    kind: "unconfirmed",
    reason: `VMID ${stored.vmid} is on ${live.node}, but the cluster cannot say now which guest that is`,
    nextStep,
  };
}

async function doubtOf(
  guest: ManagedGuest,
  live: Guest | undefined,
  where: LiveCluster,
): Promise<LookupProblem | undefined> {
  const { vmid } = guest.stored;
  if (!where.cluster.quorate) {
    const reason = `${where.client.endpoint} has no quorum, so what it says may be out of date`;
    return { kind: "no-quorum", reason, nextStep: "Restore quorum, or name a node of the majority with --endpoint." };
  }
  if (!live && (await vmidExists(where.client, vmid))) {
    return {
      kind: "hidden",
      reason: `VMID ${vmid} exists, but these credentials cannot see it`,
      nextStep: `Grant them VM.Audit on /vms/${vmid}; the role PVEAuditor has it.`,
    };
  }
  if (!live)
    return {
      kind: "gone",
      reason: `VMID ${vmid} is not on the cluster`,
      nextStep: "Restore it from a backup, or let the next apply create it anew.",
    };
  const transit = transitOf(live);
  if (transit)
    return {
      kind: "in-transit",
      reason: transit,
      nextStep: "Run tfpx again when it has arrived, or pass --wait SECONDS.",
    };
  return doubtIdentity(guest, live, where);
}

/** Finds each guest on its cluster, waiting up to `waitSeconds` for those in transit. */
export async function findGuests(
  project: Project,
  guests: readonly ManagedGuest[],
  clusters: Clusters,
  waitSeconds = 0,
): Promise<LocatedGuest[]> {
  const deadline = Date.now() + waitSeconds * 1000;
  const connections = guests.map(({ provider, instance, state }) =>
    project.connectionFor(provider, instance, state.provider),
  );
  for (;;) {
    const places = await Promise.all(connections.map((connection) => clusters.read(connection)));
    const found = guests.map((guest, index) => {
      const where = places[index] as LiveCluster;
      return { ...where, guest, live: where.cluster.guests.get(guest.stored.vmid) };
    });
    if (Date.now() >= deadline || !found.some(({ live }) => live && transitOf(live))) {
      return mapConcurrently(found, REQUESTS_AT_ONCE, async (each) => ({
        ...each,
        doubt: await doubtOf(each.guest, each.live, each),
      }));
    }
    await sleep(Math.min(POLL_MS, deadline - Date.now()));
    clusters.forget();
  }
}
