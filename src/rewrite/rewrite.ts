import type { FileChange } from "../changes/change-set.ts";
import { isStrictlyValid } from "../hcl/edit/strict.ts";
import type { Files, SpanEdit } from "../hcl/source.ts";
import { NULL } from "../hcl/values.ts";
import { remember, unique } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { Candidates } from "./candidates.ts";
import type { EditContext } from "./context.ts";
import { type Draft, draftOf } from "./draft.ts";
import { writtenFragments } from "./fragments.ts";
import { argumentOf, type Goal, keyOf, type Obstacle, obstacle } from "./goal.ts";
import { findPins } from "./pins/find.ts";
import type { Pin } from "./pins/pin.ts";
import { pinEdits } from "./pins/write.ts";
import type { CandidateEdit } from "./place-edits.ts";
import { type Harm, prove, reaches } from "./proof.ts";
import { type Candidate, type Option, type SearchResult, search } from "./search.ts";
import { Turns } from "./turns.ts";

export interface Rewrite extends SearchResult {
  /** Proved together, and accepted by the strict parser. */
  readonly changes: readonly FileChange[];
  /** The keys of the pins that were dropped along the way, because they no longer held anything in place. */
  readonly dropped: readonly string[];
  /** Settings that need text which another has just edited, and so another round. */
  readonly postponed: ReadonlySet<Goal>;
}

/** What a draft does beyond reaching these goals. */
type HarmCheck = (draft: Draft, goals: readonly Goal[]) => Harm[];

/** Tries sets of edits, and keeps the last one that did no harm. */
class Trials {
  private proved: Draft | undefined;

  constructor(private readonly files: Files) {}

  harmOf(chosen: readonly Candidate[], more: readonly SpanEdit[], check: HarmCheck): Harm[] {
    const [edits, goals] = [chosen.flatMap((each) => each.edits), chosen.flatMap((each) => each.goals)];
    const draft = draftOf(this.files, [...edits, ...more]);
    const harms = draft ? check(draft, goals) : [{ effect: "cut into another edit" }];
    if (harms.length === 0) this.proved = draft;
    return harms;
  }

  get changes(): readonly FileChange[] {
    const fragments = this.proved ? writtenFragments(this.proved) : [];
    if (fragments.length === 0 || isStrictlyValid(fragments.join("\n"))) return this.proved?.changes ?? [];
    const advice = "Please report this as a bug, and make the edit by hand.";
    throw new UserError("the edit that tfpx made is not valid HCL, so nothing was written", advice);
  }
}

/** Finds the smallest proved edits that reach the goals, and drops the pins that are no longer needed. */
export function rewrite(context: EditContext, goals: readonly Goal[], { keepsPins = false } = {}): Rewrite {
  const { pins, idle, foreign } = findPins(context.configuration);
  const asked = new Set(goals.map(keyOf));
  const isRedundant = (pin: Pin): boolean => reaches(context, argumentOf(context.unpinned.instances, pin) ?? NULL, pin);
  const held = new Set<Goal>(
    [...pins.values()].filter((pin) => !keepsPins && !asked.has(keyOf(pin)) && (goals.length > 0 || isRedundant(pin))),
  );
  const candidates = new Candidates(context, [...goals, ...held], pins);
  function* optionsOf(goal: Goal): Generator<Option> {
    // A pin that stays as it is needs no candidate.
    for (const option of candidates.to(goal)) if (!held.has(goal) || option.kind !== "pin") yield option;
  }

  const trials = new Trials(context.files);
  const harmOf = (chosen: readonly Candidate[], tidy = false): Harm[] => {
    const kept = new Map(pins);
    for (const { goals: reached, pin } of chosen) {
      for (const goal of reached) kept.delete(keyOf(goal));
      if (pin) kept.set(keyOf(pin), pin);
    }
    const tables = pinEdits(context, [...kept.values()], tidy ? foreign : [...foreign, ...idle], tidy);
    return trials.harmOf(chosen, tables, (draft, served) => prove(context, draft, { goals: served }));
  };

  const turns = new Turns();
  const { reached, obstacles } = search([...goals, ...held], (goal) => turns.of(goal, optionsOf(goal)), harmOf);
  const released = [...reached].flatMap(([goal, { pin }]) => (!pin && pins.has(keyOf(goal)) ? goal : []));
  // Clearing away what no pin needs is a courtesy. If it cannot be proved, the fixes stand without it.
  const isTidied =
    !keepsPins && (released.length > 0 || idle.length > 0) && harmOf(unique(reached.values()), true).length === 0;
  const dropped = released.filter((goal) => held.has(goal)).map(({ address }) => address);
  if (isTidied) dropped.push(...idle.map(({ keys }) => keys.join(".")));
  return { changes: trials.changes, reached, obstacles, dropped, postponed: turns.postponed };
}

/** The same for edits that are the same. */
export function claimOf({ edits }: CandidateEdit): string {
  return JSON.stringify(edits.map(({ file, start, end, text }) => [file.path, start, end, text]));
}

/** Picks for each goal the first of its edits that is safe together with the others. */
export function chooseEdits(
  context: EditContext,
  edits: ReadonlyMap<Goal, readonly (CandidateEdit | Obstacle)[]>,
  check: HarmCheck,
): Rewrite {
  // Goals that share a block or a collection, and want the same of it, share one candidate.
  const shared = new Map<string, Candidate & { goals: Goal[] }>();
  const optionOf = (goal: Goal, edit: CandidateEdit | Obstacle): Option => {
    if ("reason" in edit) return edit;
    const protection = context.protects(edit.at.file);
    if (protection) return obstacle(edit.at, `this cannot be edited, because ${protection}`);
    const claim = claimOf(edit);
    const candidate = remember(shared, claim, () => ({ ...edit, kind: "value" as const, goals: [], claim }));
    if (!candidate.goals.includes(goal)) candidate.goals.push(goal);
    return candidate;
  };
  const options = new Map([...edits].map(([goal, own]) => [goal, own.map((edit) => optionOf(goal, edit))]));
  const [trials, optionsOf] = [new Trials(context.files), (goal: Goal) => (options.get(goal) ?? []).values()];
  const found = search([...edits.keys()], optionsOf, (chosen) => trials.harmOf(chosen, [], check));
  return { ...found, changes: trials.changes, dropped: [], postponed: new Set() };
}
