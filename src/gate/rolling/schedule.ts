// The order of a rolling apply.
import { actionOf } from "../../providers/planned.ts";
import { groupBy, remember, unique } from "../../support/collections.ts";
import { withoutKeys } from "../../terraform/address.ts";
import type { Plan } from "../../terraform/plan.ts";
import { changesOf } from "./held.ts";

/** A running guest goes down and `returns`, or `leaves` for good. One that is not running, or is new, `arrives`. */
export type Passage = "returns" | "leaves" | "arrives";

/** A plan, with what the forecast and the configuration add to it. All is by address. */
export interface Outlook {
  readonly plan: Plan;
  readonly passages: ReadonlyMap<string, Passage>;
  /** The instances that one reads directly. */
  reads(address: string): readonly string[];
}

export interface Batch {
  /** They must run and pass the health check before the next batch begins. */
  readonly guests: readonly string[];
  /** Those of them that change, and what changes with them. With none, the guests are only checked. */
  readonly targets: readonly string[];
}

export interface Schedule {
  readonly batches: readonly Batch[];
  /** These go down for good, after the last batch. */
  readonly leaving: readonly string[];
  /** The approved plan keeps within the limit as it is, and so is applied whole. */
  readonly isWhole: boolean;
}

function reachable(start: string, next: (from: string) => readonly string[]): Set<string> {
  const found = new Set(next(start));
  for (const each of found) for (const further of next(each)) found.add(further);
  found.delete(start);
  return found;
}

/** `-target` takes along every instance of each block that its target depends on, so the order is one of blocks. */
export class Dependencies {
  private readonly stored: Map<string, string[]>;
  private readonly changed: Map<string, string[]>;
  private readonly known = new Map<string, Set<string>>();

  constructor(private readonly outlook: Outlook) {
    const entries = groupBy(outlook.plan.dependencies ?? [], ([address]) => withoutKeys(address));
    this.stored = new Map([...entries].map(([block, all]) => [block, unique(all.flatMap(([, blocks]) => blocks))]));
    this.changed = groupBy(changedAddresses(outlook.plan), withoutKeys);
  }

  /** Of a block that is not in state yet, only what it reads is known, and not its `depends_on`. */
  areKnownFor(address: string): boolean {
    return this.stored.has(withoutKeys(address));
  }

  blocksBehind(address: string): ReadonlySet<string> {
    const direct = (block: string): string[] =>
      this.stored.get(block) ??
      (this.changed.get(block) ?? []).flatMap((each) => this.outlook.reads(each).map(withoutKeys));
    return remember(this.known, withoutKeys(address), () => reachable(withoutKeys(address), direct));
  }

  isBehind(other: string, address: string): boolean {
    return this.blocksBehind(address).has(withoutKeys(other));
  }

  instancesBehind(address: string): ReadonlySet<string> {
    return reachable(address, this.outlook.reads);
  }
}

export function changedAddresses(plan: Plan): string[] {
  return unique(changesOf(plan).map(({ address }) => address));
}

/** Guests that are down already come first, as far as their dependencies allow. */
function inGroups(outlook: Outlook, dependencies: Dependencies, limit: number, unchecked: readonly string[]): Batch[] {
  const { passages } = outlook;
  const changed = new Set(changedAddresses(outlook.plan));
  const having = (passage: Passage): string[] =>
    [...changed].filter((address) => passages.get(address) === passage && !unchecked.includes(address));
  const healthy = having("returns");
  if (healthy.length + unchecked.length === 0) return [];
  const down = [...unchecked, ...having("arrives").filter((address) => dependencies.areKnownFor(address))];
  const mustWait = (address: string): boolean =>
    changed.has(address) && healthy.some((other) => dependencies.isBehind(other, address));
  // A block has more behind it than any block that it depends on.
  const ordered = (addresses: readonly string[]): string[] =>
    addresses.toSorted((a, b) => dependencies.blocksBehind(a).size - dependencies.blocksBehind(b).size);
  const kindOf = (address: string): string =>
    passages.get(address) === "arrives" ? "arrives" : unchecked.includes(address) ? "unchecked" : "healthy";

  const [waiting, ready] = [down.filter(mustWait), down.filter((address) => !mustWait(address))];
  const grouped = (addresses: readonly string[]): Batch[] => {
    const groups: string[][] = [];
    for (const address of ordered(addresses)) {
      const last = groups.at(-1) ?? [];
      const hasRoom = last.length > 0 && (last.length < limit || kindOf(address) === "arrives");
      const fits = (other: string): boolean =>
        kindOf(other) === kindOf(address) && !dependencies.isBehind(other, address);
      if (hasRoom && last.every(fits)) last.push(address);
      else groups.push([address]);
    }
    return groups.map((guests) => ({ guests, targets: guests.filter((address) => changed.has(address)) }));
  };
  // No healthy guest may go down before these have passed, although their own change comes later.
  const doubted = waiting.filter((address) => unchecked.includes(address));
  const check = doubted.length > 0 ? [{ guests: doubted, targets: [] }] : [];
  return [...grouped(ready), ...check, ...grouped([...waiting, ...healthy])];
}

/**
 * Adds to each batch the changes that follow from its guests, such as an HA resource or a provisioner that joins a
 * cluster. Each goes with the last guest that it reads, or else with the last one of the blocks that it depends on.
 */
function withFollowers(batches: readonly Batch[], outlook: Outlook, dependencies: Dependencies): Batch[] {
  const changes = changesOf(outlook.plan);
  const turns = new Map(batches.flatMap(({ guests }, turn) => guests.map((address) => [address, turn] as const)));
  const guests = new Set(turns.keys());
  for (const { address, after, isDeposed } of changes) {
    if (guests.has(address) || isDeposed) continue;
    if (!after || outlook.passages.get(address) === "leaves") turns.set(address, batches.length);
  }
  const removed = new Set(changes.flatMap(({ address, after, isDeposed }) => (after || isDeposed ? [] : address)));
  const byBlock = groupBy(unique([...guests, ...changes.map(({ address }) => address)]), withoutKeys);

  const turnOf = (address: string): number =>
    remember(turns, address, () => {
      // State may still hold a dependency that has since been turned round.
      turns.set(address, batches.length);
      const read = dependencies.instancesBehind(address);
      const blocks = [...dependencies.blocksBehind(address)].map((block) => byBlock.get(block) ?? []);
      const awaited = blocks.flatMap((all) => {
        const some = all.filter((each) => read.has(each));
        // A list of a block's instances would still hold those that have yet to be removed.
        const isList = some.length > 1 || address === withoutKeys(address);
        return some.length === 0 ? all : [...some, ...all.filter((each) => isList && removed.has(each))];
      });
      // Only a target among the instances of a block keeps its other instances out of the plan.
      const takesTooMany = (turn: number): boolean =>
        blocks.some(
          (all) =>
            all.some((each) => guests.has(each) && turnOf(each) > turn) && !all.some((each) => turnOf(each) === turn),
        );
      let turn = Math.max(-1, ...awaited.map(turnOf));
      while (turn >= 0 && takesTooMany(turn)) turn++;
      return turn;
    });

  const others = unique(
    changes.flatMap((change) => (guests.has(change.address) || actionOf(change) === "none" ? [] : change.address)),
  );
  const followers = groupBy(others, turnOf);
  const free = new Set(followers.get(-1));
  return batches.map(({ guests: own, targets }, turn) => {
    const following = followers.get(turn) ?? [];
    if (following.length === 0) return { guests: own, targets };
    const blocks = new Set([...own, ...following].map(withoutKeys));
    // The targets would keep out an instance of their own blocks that a follower reads.
    const read = following.flatMap((address) => [...dependencies.instancesBehind(address)]);
    const needed = read.filter((address) => free.has(address) && blocks.has(withoutKeys(address)));
    return { guests: own, targets: unique([...own, ...following, ...needed]) };
  });
}

/** @param unchecked The guests that an earlier run took down, and that have not passed since. */
export function scheduleOf(outlook: Outlook, limit: number, unchecked: readonly string[] = []): Schedule {
  const dependencies = new Dependencies(outlook);
  const batches = withFollowers(inGroups(outlook, dependencies, limit, unchecked), outlook, dependencies);
  const leaving = [...outlook.passages].flatMap(([address, passage]) => (passage === "leaves" ? address : []));
  const [first, second] = batches;
  return { batches, leaving, isWhole: !first || (!second && leaving.length === 0 && first.targets.length > 0) };
}
