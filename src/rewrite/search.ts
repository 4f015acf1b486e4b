import type { Span, SpanEdit } from "../hcl/source.ts";
import { groupBy } from "../support/collections.ts";
import { type Goal, type Obstacle, obstacle } from "./goal.ts";
import type { Pin } from "./pins/pin.ts";
import { describeHarm, type Harm } from "./proof.ts";

/** One edit that may reach one or more goals. Only the proof says whether it is safe. */
export interface Candidate {
  readonly kind: "value" | "key" | "expression" | "pin" | "unpin";
  readonly at: Span;
  /** It also drops any pin that these had. */
  readonly goals: readonly Goal[];
  readonly edits: readonly SpanEdit[];
  readonly pin?: Pin;
  /** Two candidates with the same claim cannot both be used. */
  readonly claim: unknown;
}

export type Option = Candidate | Obstacle;

export interface SearchResult {
  /** Proved together. A goal that is absent was not reached. */
  readonly reached: ReadonlyMap<Goal, Candidate>;
  /** For each goal, what stood in the way of the options that were tried first, or of all of them. */
  readonly obstacles: ReadonlyMap<Goal, readonly Obstacle[]>;
}

/** Up to this many candidates, the one at fault is found exactly. */
const FEW = 8;
/** Each proof evaluates everything, so a round stops splitting its batches after this many have failed. */
const MOST_FAILURES = 32;

function secondHalf(candidates: readonly Candidate[]): Candidate[] {
  return candidates.slice(candidates.length >> 1);
}

/** Instances that a module instance or a `for_each` key ties together. */
function familyOf(address: string): string {
  if (address.startsWith("module."))
    return /^(module\.[\w-]+(\[("(\\.|[^"\\])*"|\d+)\])?\.)+/u.exec(address)?.[0] ?? address;
  return /\[.*\]$/s.exec(address)?.[0] ?? address;
}

/**
 * Finds for each goal the first option that can be proved together with the others. All first options are tried at
 * once, then all second options of the goals that are left, and so on, so the number of proofs does not grow with the goals.
 */
export function search(
  goals: readonly Goal[],
  optionsOf: (goal: Goal) => Iterator<Option>,
  harmOf: (candidates: readonly Candidate[]) => Harm[],
): SearchResult {
  const pending = new Map(goals.map((goal) => [goal, optionsOf(goal)]));
  const obstacles = new Map(goals.map((goal) => [goal, [] as Obstacle[]]));
  const accepted: Candidate[] = [];
  const rejected = new Set<Candidate>();
  const taken = new Set<unknown>();
  let failures = 0;

  const reject = (candidates: readonly Candidate[], harms: readonly Harm[]): void => {
    for (const candidate of candidates) {
      rejected.add(candidate);
      const isPin = candidate.kind === "pin";
      const why = obstacle(
        candidate.at,
        `${isPin ? "a pin" : "an edit"} here is not safe: ${describeHarm(harms)}`,
        isPin,
      );
      for (const goal of candidate.goals) obstacles.get(goal)?.push(why);
    }
  };

  const settle = (batch: readonly Candidate[]): void => {
    if (batch.length === 0) return;
    const harms = harmOf([...accepted, ...batch]);
    if (harms.length === 0) {
      for (const candidate of batch) {
        accepted.push(candidate);
        for (const each of [candidate.claim, ...candidate.goals]) taken.add(each);
        for (const goal of candidate.goals) pending.delete(goal);
      }
      return;
    }
    if (batch.length === 1 || ++failures > MOST_FAILURES) {
      reject(batch, harms);
      return;
    }
    const byFamily = groupBy(harms, ({ address = "" }) => familyOf(address));
    const blameOf = ({ goals: [goal] }: Candidate): Harm[] | undefined => goal && byFamily.get(familyOf(goal.address));
    const suspects = [...groupBy(batch.length > FEW ? batch.filter(blameOf) : [], blameOf).values()];
    for (const own of suspects) if (own.length === 1) reject(own, blameOf(own[0] as Candidate) ?? harms);
    // Of several edits for one guest, most are innocent. All such guests are narrowed down side by side.
    const later = new Set(suspects.length > 0 ? suspects.flatMap(secondHalf) : secondHalf(batch));
    const open = batch.filter((candidate) => !rejected.has(candidate));
    settle(open.filter((candidate) => !later.has(candidate)));
    settle(open.filter((candidate) => later.has(candidate)));
  };

  /** The next option of each open goal. One that overlaps an earlier choice is passed over. */
  const nextBatch = (): Candidate[] => {
    const batch: Candidate[] = [];
    const inBatch = new Set<unknown>();
    for (const [goal, options] of pending) {
      while (!inBatch.has(goal)) {
        const { done, value: option } = options.next();
        if (done) {
          pending.delete(goal);
          break;
        }
        if (option.kind === "obstacle") {
          obstacles.get(goal)?.push(option);
          continue;
        }
        const needs = [option.claim, ...option.goals];
        if (rejected.has(option) || needs.some((each) => taken.has(each) || inBatch.has(each))) continue;
        batch.push(option);
        for (const each of needs) inBatch.add(each);
      }
    }
    return batch;
  };

  while (pending.size > 0) {
    failures = 0;
    settle(nextBatch());
  }
  const reached = accepted.flatMap((candidate) => candidate.goals.map((goal) => [goal, candidate] as const));
  return { reached: new Map(reached), obstacles };
}
