import type { FileChange } from "../changes/change-set.ts";
import { isStrictlyValid } from "../hcl/edit/strict.ts";
import { NULL } from "../hcl/values.ts";
import { UserError } from "../support/errors.ts";
import { Candidates, type Option } from "./candidates.ts";
import { type Draft, draftOf } from "./draft.ts";
import { writtenFragments } from "./fragments.ts";
import { argumentOf, type Candidate, type Goal, keyOf, type Obstacle } from "./goal.ts";
import { findPins } from "./pins/find.ts";
import type { Pin } from "./pins/pin.ts";
import { pinEdits } from "./pins/write.ts";
import { type Harm, prove, reaches } from "./proof.ts";
import { search } from "./search.ts";
import type { EditContext } from "./site.ts";

export interface Rewrite {
  /** Proved together, and accepted by the strict parser. */
  readonly changes: readonly FileChange[];
  /** How each goal was reached. A goal that is absent was not. */
  readonly reached: ReadonlyMap<Goal, Candidate>;
  readonly obstacles: ReadonlyMap<Goal, readonly Obstacle[]>;
  /** The keys of the pins that were dropped along the way, because they no longer held anything in place. */
  readonly dropped: readonly string[];
}

const OVERLAP: Harm = { effect: "cut into another edit" };

/** Finds the smallest proved edits that reach the goals, and drops the pins that are no longer needed. */
export function rewrite(site: EditContext, goals: readonly Goal[], { keepsPins = false } = {}): Rewrite {
  const { pins, idle, foreign } = findPins(site.configuration);
  const asked = new Set(goals.map(keyOf));
  const isRedundant = (pin: Pin): boolean => reaches(argumentOf(site.unpinned.instances, pin) ?? NULL, pin.value);
  const held = new Set<Goal>(
    [...pins.values()].filter((pin) => !keepsPins && !asked.has(keyOf(pin)) && (goals.length > 0 || isRedundant(pin))),
  );
  const candidates = new Candidates(site, [...goals, ...held], pins);
  function* optionsOf(goal: Goal): Generator<Option> {
    // A pin that stays as it is needs no candidate.
    for (const option of candidates.to(goal)) if (!held.has(goal) || option.kind !== "pin") yield option;
  }

  let proved: Draft | undefined;
  const harmOf = (chosen: readonly Candidate[], tidy = false): Harm[] => {
    const kept = new Map(pins);
    for (const { goals: reached, pin } of chosen) {
      for (const goal of reached) kept.delete(keyOf(goal));
      if (pin) kept.set(keyOf(pin), pin);
    }
    const edits = [
      ...chosen.flatMap((candidate) => candidate.edits),
      ...pinEdits(site, [...kept.values()], tidy ? foreign : [...foreign, ...idle], tidy),
    ];
    const draft = draftOf(site.files, edits);
    const harms = draft ? prove(site, draft, { goals: chosen.flatMap((candidate) => candidate.goals) }) : [OVERLAP];
    if (harms.length === 0) proved = draft;
    return harms;
  };

  const { accepted, obstacles } = search([...goals, ...held], optionsOf, harmOf);
  const released = accepted.flatMap(({ goals: reached, pin }) =>
    pin ? [] : reached.filter((goal) => pins.has(keyOf(goal))),
  );
  // Clearing away what no pin needs is a courtesy. If it cannot be proved, the fixes stand without it.
  const isTidied = !keepsPins && (released.length > 0 || idle.length > 0) && harmOf(accepted, true).length === 0;
  if (proved) assertStrictlyValid(proved);
  return {
    changes: proved?.changes ?? [],
    reached: new Map(accepted.flatMap((candidate) => candidate.goals.map((goal) => [goal, candidate] as const))),
    obstacles,
    dropped: [
      ...released.filter((goal) => held.has(goal)).map(({ address }) => address),
      ...(isTidied ? idle.map(({ keys }) => keys.join(".")) : []),
    ],
  };
}

/** For every writer of HCL, once its draft is proved. */
export function assertStrictlyValid(draft: Draft): void {
  const fragments = writtenFragments(draft);
  if (fragments.length > 0 && !isStrictlyValid(fragments.join("\n"))) {
    throw new UserError(
      "the edit that tfpx made is not valid HCL, so nothing was written",
      "Please report this as a bug, and make the edit by hand.",
    );
  }
}
