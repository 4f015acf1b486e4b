import { distance } from "fastest-levenshtein";

/** However long the word: beyond this, a candidate is another word and no slip. */
const MOST_EDITS = 3;
const SHORTEST_PREFIX = 3;

/** Two letters that changed places are one slip, which Levenshtein's distance counts as two. */
function editsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && [...a].sort().join() === [...b].sort().join() ? 1 : edits;
}

/** The candidate that a misspelt word most likely means, or else the first that it is the start of. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  const limit = Math.min(MOST_EDITS, Math.ceil(typed.length / 3));
  const [closest] = candidates
    .map((candidate) => ({ candidate, edits: editsBetween(typed, candidate.toLowerCase()) }))
    .filter(({ edits }) => edits <= limit)
    .sort((a, b) => a.edits - b.edits);
  if (closest || typed.length < SHORTEST_PREFIX) return closest?.candidate;
  return candidates.find((candidate) => candidate.toLowerCase().startsWith(typed));
}

/** For a list of advice. It is a question and never a step, since only the user knows what they meant. */
export function didYouMean(candidate: string | undefined): string | undefined {
  return candidate && `Did you mean ${candidate}?`;
}
