/** The nodes that one guest may go to. */
export type Choices = readonly string[];

/**
 * The best node for a guest, given how many of its spread label each node has and what the label's later guests may choose.
 * It takes a node with the fewest, and of the empty ones leaves those that a later guest cannot do without.
 */
export function spreadOut(
  best: Choices,
  counts: ReadonlyMap<string, number>,
  later: () => readonly Choices[],
): string | undefined {
  const fewest = Math.min(...best.map((node) => counts.get(node) ?? 0));
  const emptiest = best.filter((node) => (counts.get(node) ?? 0) === fewest);
  if (fewest > 0 || emptiest.length === 1) return emptiest[0];
  const [others, occupied] = [later(), [...counts.keys()]];
  const most = mostApart(others, occupied);
  return emptiest.find((node) => mostApart(others, [...occupied, node]) === most) ?? emptiest[0];
}

/** How many of the guests can each have an unoccupied node of its own: a bipartite matching, by augmenting paths. */
function mostApart(guests: readonly Choices[], occupied: readonly string[]): number {
  const holders = new Map<string, Choices>();
  let tried = new Set(occupied);
  const seat = (guest: Choices): boolean =>
    guest.some((node) => {
      if (tried.has(node)) return false;
      tried.add(node);
      const holder = holders.get(node);
      if (holder && !seat(holder)) return false;
      holders.set(node, guest);
      return true;
    });
  // A search that fails changes nothing, so what it tried need not be tried again.
  for (const guest of guests) if (seat(guest)) tried = new Set(occupied);
  return holders.size;
}
