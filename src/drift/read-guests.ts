import { REQUESTS_AT_ONCE } from "../project/clusters.ts";
import type { LocatedGuest } from "../project/locate-guests.ts";
import { type Guest, isOnline } from "../pve/cluster.ts";
import { PveError, UnreachableError } from "../pve/errors.ts";
import { type GuestEntries, readGuestEntries } from "../pve/guest-config.ts";
import { mapConcurrently } from "../support/collections.ts";
import type { Advice } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";

/** A managed guest with its config. */
export interface ReadGuest extends LocatedGuest, GuestEntries {
  readonly live: Guest;
}

export interface ReadGuests {
  readonly reached: readonly ReadGuest[];
  /** A problem for each guest that was not read. */
  readonly unread: readonly Diagnostic[];
  /** It remembers which of them did not answer. */
  readonly nodes: Nodes;
}

export type Progress = (done: number, total: number) => void;

/** Under any other lock, the config may be half made. */
const HARMLESS_LOCKS = new Set([undefined, "backup", "snapshot", "suspended"]);

/** Asks each node one question before any other, so that a dead one costs one timeout. */
export class Nodes {
  private readonly first = new Map<string, Promise<unknown>>();
  private readonly silent = new Set<string>();

  /** Undefined if the node does not answer. */
  async ask<Answer>(
    { client, cluster }: LocatedGuest,
    node: string,
    send: () => Promise<Answer>,
  ): Promise<Answer | PveError | undefined> {
    const key = `${cluster.name ?? client.endpoint} ${node}`;
    const earlier = this.first.get(key);
    if (earlier) await earlier;
    if (this.silent.has(key) || !isOnline(cluster, node)) return undefined;
    const answer = send().catch((error) => {
      if (error instanceof PveError && !error.isNodeDown) return error;
      if (!(error instanceof PveError || error instanceof UnreachableError)) throw error;
      this.silent.add(key);
      return undefined;
    });
    if (!earlier) this.first.set(key, answer);
    return answer;
  }
}

async function readGuest(each: LocatedGuest, nodes: Nodes): Promise<ReadGuest | Diagnostic> {
  const { guest, live, client } = each;
  if (each.problem || !live) return each.problem as Diagnostic;
  const unread = (why: string, advice: Advice): Diagnostic =>
    problem("unread", guest.address, `its config is unread, because ${why}`, advice);
  const entries = await nodes.ask(each, live.node, () => readGuestEntries(client, live));
  if (!entries) return unread(`${live.node} does not answer`, "Run tfpx again once the node is back.");
  if (entries instanceof PveError) return unread(entries.message, entries.cures);
  const { lock } = entries.disks;
  if (!HARMLESS_LOCKS.has(lock)) return unread(`it is locked (${lock})`, "Run tfpx again when that has ended.");
  return { ...each, live, ...entries };
}

/** One request for each guest. */
export async function readGuests(located: readonly LocatedGuest[], progress?: Progress): Promise<ReadGuests> {
  const nodes = new Nodes();
  let done = 0;
  const results = await mapConcurrently(located, REQUESTS_AT_ONCE, async (each) => {
    const result = await readGuest(each, nodes);
    progress?.(++done, located.length);
    return result;
  });
  return {
    reached: results.filter((result) => "disks" in result),
    unread: results.filter((result) => "severity" in result),
    nodes,
  };
}
