import type { Guest } from "../pve/cluster.ts";
import { remember } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { byteOrder } from "../support/text.ts";
import { type Capacity, type Filters, judgeNodes, shortlist } from "./eligibility.ts";
import { type GuestIdentity, guestSubject } from "./existing.ts";
import { spreadOut } from "./spread.ts";

/** What PVE gives a guest that does not say. */
const DEFAULT_MEMORY_MB = 512;

export interface WantedGuest extends GuestIdentity {
  readonly memoryMb?: number;
  readonly spread?: string;
  readonly filters: Filters;
}

/** A node for every guest, by key: its own if it is in `existing`, and otherwise the best that is left. */
export function placeGuests(
  wanted: readonly WantedGuest[],
  existing: ReadonlyMap<string, Guest>,
  capacity: Capacity,
): Map<string, string> {
  const placed = new Map<string, string>();
  const promised = new Map<string, number>();
  const countsByLabel = new Map<string, Map<string, number>>();
  const settle = ({ key, spread }: WantedGuest, node: string): void => {
    placed.set(key, node);
    if (spread !== undefined)
      add(
        remember(countsByLabel, spread, () => new Map()),
        node,
        1,
      );
  };
  for (const guest of wanted) {
    const node = existing.get(guest.key)?.node;
    if (node !== undefined) settle(guest, node);
  }

  const queue = inOrderOfPlacing(
    wanted.filter(({ key }) => !existing.has(key)),
    capacity,
  );
  for (const [index, { guest }] of queue.entries()) {
    const best = choicesFor(guest, { ...capacity, promised });
    const later = (): string[][] =>
      queue
        .slice(index + 1)
        .filter((other) => other.guest.spread === guest.spread)
        .map(({ choices }) => choices);
    const [first = ""] = best;
    const node =
      guest.spread === undefined
        ? first
        : (spreadOut(best, countsByLabel.get(guest.spread) ?? new Map(), later) ?? first);
    settle(guest, node);
    add(promised, node, memoryOf(guest));
  }
  return placed;
}

/** Those with the least choice first, then the largest, so that the easy ones fill in around them. */
function inOrderOfPlacing(
  guests: readonly WantedGuest[],
  capacity: Capacity,
): { guest: WantedGuest; choices: string[] }[] {
  return guests
    .map((guest) => ({ guest, choices: choicesFor(guest, capacity) }))
    .sort(
      (a, b) =>
        a.choices.length - b.choices.length ||
        memoryOf(b.guest) - memoryOf(a.guest) ||
        byteOrder(a.guest.key, b.guest.key),
    );
}

function choicesFor({ key, filters, memoryMb }: WantedGuest, capacity: Capacity): string[] {
  try {
    return shortlist(judgeNodes(capacity, { ...filters, guestMemoryMb: memoryMb })).map(({ node }) => node.name);
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${guestSubject(key)}: ${error.message}`, error.cures) : error;
  }
}

function memoryOf({ memoryMb = DEFAULT_MEMORY_MB }: WantedGuest): number {
  return memoryMb;
}

function add(totals: Map<string, number>, node: string, amount: number): void {
  totals.set(node, (totals.get(node) ?? 0) + amount);
}
