import { setTimeout as sleep } from "node:timers/promises";
import type { Guest } from "../pve/cluster.ts";
import { isOnline } from "../pve/cluster.ts";
import { PveError, UnreachableError } from "../pve/errors.ts";
import { awaitsRecovery, transitOf, vmidExists } from "../pve/guests.ts";
import { mapConcurrently } from "../support/collections.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { type Clusters, type LiveCluster, REQUESTS_AT_ONCE } from "./clusters.ts";
import type { ManagedGuest } from "./guests.ts";
import { compareWithLive } from "./identities.ts";
import { explainUnreadable } from "./incomplete.ts";
import type { Project } from "./project.ts";
import { explainLost } from "./reattach.ts";

/** A managed guest as its cluster sees it. With no problem, `live` is that very guest. */
export interface LocatedGuest extends LiveCluster {
  readonly guest: ManagedGuest;
  readonly live?: Guest | undefined;
  /** Why the cluster is no source for it: no-quorum, in-transit, hidden, gone, vmid-reused, unconfirmed or state-unreadable. */
  readonly problem?: Diagnostic | undefined;
}

const POLL_MS = 1000;
/** For a guest that moves between two requests, whether or not the run may wait. */
const MOST_LOOKS = 3;
const WHEN_ARRIVED = "Run tfpx again when it has arrived, or pass --wait SECONDS.";

export function explainNoQuorum({ client }: LiveCluster, subject: string): Diagnostic {
  const message = `${client.endpoint} has no quorum, so what it says may be out of date`;
  return problem("no-quorum", subject, message, "Restore quorum, or name a node of the majority with --endpoint.");
}

export function explainHidden(vmid: number, subject: string): Diagnostic {
  const advice = `Grant them VM.Audit on /vms/${vmid}; the role PVEAuditor has it.`;
  return problem("hidden", subject, `VMID ${vmid} exists, but these credentials cannot see it`, advice);
}

/** A guest that is where state says and has its name is believed without another request. */
async function checkIdentity(project: Project, where: LocatedGuest, live: Guest): Promise<Diagnostic | undefined> {
  const { address, stored, type } = where.guest;
  const hasMoved = live.node !== stored.node;
  const isRenamed = !!stored.name && !!live.name && stored.name.toLowerCase() !== live.name.toLowerCase();
  if (live.type === type.kind && !hasMoved && !isRenamed) return undefined;
  const { verdict, by, evidence } = await compareWithLive({ ...stored, kind: type.kind }, where, live);
  if (verdict === "other" || (verdict === "unknown" && hasMoved && isRenamed)) {
    const { remark, cures } = await explainLost(project, where.guest, where, live);
    const named = isRenamed && by !== "label" ? `it is named "${live.name}", and ` : "";
    const message = `VMID ${stored.vmid} now seems to be another guest: ${named}${evidence}${remark}`;
    return problem("vmid-reused", address, message, cures);
  }
  if (verdict === "same" || !hasMoved || live.name || !stored.name) return undefined;
  const advice = isOnline(where.cluster, live.node)
    ? "Run tfpx again in a few seconds."
    : `Run tfpx again once ${live.node} is back or the guest has been recovered.`;
  const message = `VMID ${stored.vmid} is on ${live.node}, but the cluster cannot say now which guest that is`;
  return problem("unconfirmed", address, message, advice);
}

async function problemOf(project: Project, where: LocatedGuest): Promise<Diagnostic | undefined> {
  const { guest, live } = where;
  const [{ address }, { vmid }] = [guest, guest.stored];
  if (!where.cluster.quorate) return explainNoQuorum(where, address);
  if (!live) {
    if (await vmidExists(where.client, vmid)) return explainHidden(vmid, address);
    const { remark, cures } = await explainLost(project, guest, where);
    return problem("gone", address, `VMID ${vmid} is not on the cluster${remark}`, cures);
  }
  const transit = transitOf(live);
  if (!transit) return (await checkIdentity(project, where, live)) ?? explainUnreadable(project, guest);
  return problem("in-transit", address, transit, WHEN_ARRIVED);
}

function mayPass(error: unknown): boolean {
  return error instanceof UnreachableError
    ? !error.isLasting
    : error instanceof PveError && error.status >= 500 && error.status !== 501;
}

function isUnsettled({ cluster, live }: LocatedGuest): boolean {
  return !cluster.quorate || (!!live && (!!transitOf(live) || awaitsRecovery(cluster, live)));
}

/** With `isOutdated`, a guest was no longer where the snapshot has it. */
async function examine(project: Project, where: LocatedGuest): Promise<LocatedGuest & { isOutdated?: boolean }> {
  try {
    return { ...where, problem: await problemOf(project, where) };
  } catch (error) {
    if (!(error instanceof PveError && error.isGuestAbsent)) throw error;
    const message = "guests kept moving while tfpx was identifying it";
    return { ...where, problem: problem("in-transit", where.guest.address, message, WHEN_ARRIVED), isOutdated: true };
  }
}

/**
 * Finds each guest on its cluster. It waits up to `waitSeconds` for guests that are in transit or that HA is about to
 * recover, and for a cluster that has no quorum or does not answer.
 */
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
  let outdatedLooks = 0;
  /** Undefined if another look is due. */
  const look = async (mayWait: boolean): Promise<LocatedGuest[] | undefined> => {
    const places = await Promise.all(connections.map((connection) => clusters.read(connection)));
    const listed = guests.map((guest, index) => {
      const where = places[index] as LiveCluster;
      return { ...where, guest, live: where.cluster.guests.get(guest.stored.vmid) };
    });
    if (mayWait && listed.some(isUnsettled)) return undefined;
    const found = await mapConcurrently(listed, REQUESTS_AT_ONCE, (each) => examine(project, each));
    if (found.some(({ isOutdated }) => isOutdated) && (++outdatedLooks < MOST_LOOKS || mayWait)) return undefined;
    // A node that is up names its guests within seconds.
    const willBeNamed = ({ problem, cluster, live }: LocatedGuest): boolean =>
      problem?.code === "unconfirmed" && isOnline(cluster, live?.node ?? "");
    return mayWait && found.some(willBeNamed) ? undefined : found;
  };
  for (clusters.forgetIfOld(); ; clusters.forget()) {
    const found = await look(Date.now() < deadline).catch((error: unknown) => {
      if (Date.now() < deadline && mayPass(error)) return undefined;
      throw error;
    });
    if (found) return found;
    await sleep(Math.max(0, Math.min(POLL_MS, deadline - Date.now())));
  }
}
