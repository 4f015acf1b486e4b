import { describeGuests, guestsNamed } from "../project/matching.ts";
import type { Cluster, Guest } from "../pve/cluster.ts";
import { groupBy, unique } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { counted, listed } from "../support/text.ts";

/** A guest of the configuration, known by its VMID if it has one and otherwise by its name. */
export interface GuestIdentity {
  readonly key: string;
  readonly vmid?: number;
  readonly name?: string;
}

/** What the snapshot may be leaving out. */
export interface HiddenGuests {
  /** VMIDs that are taken although the snapshot lacks them. */
  readonly vmids: ReadonlySet<number>;
  /** An ACL path under which guests may be hidden. */
  readonly path?: string;
}

/**
 * Each guest that exists, by key. Any that is left out is certainly new:
 * an uncertain one is an error, since a guest taken for a new one gets another node, and so is replaced.
 */
export function findExisting(
  wanted: readonly GuestIdentity[],
  cluster: Cluster,
  hidden: HiddenGuests,
): Map<string, Guest> {
  refuseTwins(wanted);
  const claimed = new Set(wanted.map(({ vmid }) => vmid));
  const found = new Map<string, Guest>();
  for (const { key, vmid, name } of wanted) {
    const subject = guestSubject(key);
    const guest =
      vmid === undefined ? findByName(subject, name ?? "", cluster, claimed, hidden) : cluster.guests.get(vmid);
    if (vmid !== undefined && !guest && hidden.vmids.has(vmid)) throw hiddenGuest(subject, vmid);
    if (guest) found.set(key, guest);
  }
  return found;
}

export function guestSubject(key: string): string {
  return `guests[${JSON.stringify(key)}]`;
}

function refuseTwins(wanted: readonly GuestIdentity[]): void {
  for (const [identity, twins] of groupBy(wanted, ({ vmid, name }) =>
    vmid === undefined ? `name ${name}` : `vmid ${vmid}`,
  )) {
    if (twins.length === 1) continue;
    const keys = listed(twins.map(({ key }) => guestSubject(key)));
    throw new UserError(`${keys} have the same ${identity}`, "Give each a vmid of its own.");
  }
}

/** @param claimed The VMIDs that other keys give. */
function findByName(
  subject: string,
  name: string,
  cluster: Cluster,
  claimed: ReadonlySet<number | undefined>,
  hidden: HiddenGuests,
): Guest | undefined {
  if (hidden.path) {
    throw new UserError(
      `${subject}: cannot be found by name, because the credentials may not see every guest (no VM.Audit on ${hidden.path})`,
      `Give it a vmid, or grant the role PVEAuditor on ${hidden.path}.`,
    );
  }
  const isUnclaimed = ({ vmid }: Guest): boolean => !claimed.has(vmid);
  const namesakes = guestsNamed(cluster, name);
  const exact = namesakes.filter((guest) => guest.name === name);
  const named = exact.length > 0 ? exact : namesakes;
  const [matches, nameless] = [named.filter(isUnclaimed), guestsNamed(cluster, undefined).filter(isUnclaimed)];
  // The other key may be a new guest that was given this one's VMID by mistake.
  if (matches.length === 0 && named.length > 0) {
    throw new UserError(
      `${subject}: ${describeGuests(named)} has its name, but another key has that vmid`,
      "Give each a vmid of its own.",
    );
  }
  if (matches.length > 1) {
    throw new UserError(
      `${subject}: ${matches.length} guests are named ${name}: ${describeGuests(matches)}`,
      "Give it a vmid.",
    );
  }
  if (matches.length === 0 && nameless.length > 0) {
    throw new UserError(
      `${subject}: no guest is known as ${name}, but ${namesLost(nameless)}`,
      "Give it a vmid, or wait for the node.",
    );
  }
  return matches[0];
}

export function hiddenGuest(subject: string, vmid: number): UserError {
  return new UserError(
    `${subject}: guest ${vmid} exists, but the credentials may not see it`,
    `Grant VM.Audit on /vms/${vmid}, as the role PVEAuditor on / does. If that guest is someone else's, choose another vmid.`,
  );
}

export function namesLost(nameless: readonly Guest[]): string {
  const [nodes, vmids] = [unique(nameless.map(({ node }) => node)), nameless.map(({ vmid }) => String(vmid))];
  return `the cluster has lost the names of ${counted(nameless.length, "guest")} on ${listed(nodes)} (${listed(vmids)})`;
}
