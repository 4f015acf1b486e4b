import { basename, dirname, resolve } from "node:path";
import type { ChangeSet } from "../changes/change-set.ts";
import { type Difference, differences, type Snapshot, subjectOf, takeSnapshot } from "../hcl/configuration/snapshot.ts";
import { same, unknownsBehind } from "../hcl/evaluate/fingerprint.ts";
import { isHclFile, parseFile } from "../hcl/syntax/parse.ts";
import { fromPlain, NULL, unknown, type Value } from "../hcl/values.ts";
import { groupBy, remember } from "../support/collections.ts";
import { attempt, UserError } from "../support/errors.ts";
import { escapeRegExp, listed } from "../support/text.ts";
import { covers } from "../terraform/address.ts";
import { type Baseline, type EditContext, evaluateDeployment } from "./context.ts";
import { type Draft, draftOfChanges } from "./draft.ts";
import { argumentOf, type Goal, keyOf, type Subject } from "./goal.ts";

/** Whether a path with unknown parts, such as "${var.env}.yaml", could be this one. */
function couldName(pattern: Value | undefined, path: string): boolean {
  if (pattern?.kind !== "unknown" || pattern.label !== "template") return false;
  const parts = pattern.inputs.map((part) =>
    part.kind === "string" ? escapeRegExp(part.value.replace(/^.*(?<![^./])\.\//, "")) : ".*",
  );
  return /\w/.test(parts.join("")) && new RegExp(`${parts.join("")}$`).test(path);
}

/**
 * The arguments that may read a data file where the evaluator cannot follow: by handing its path to a provider, or
 * through a path that is not fully known.
 */
function indirectReaders({ configuration, snapshot }: Baseline, path: string): string[] {
  if (isHclFile(path)) return [];
  const reads = (value: Value): boolean =>
    value.kind === "string"
      ? value.value.endsWith(basename(path)) && resolve(configuration.working.directory, value.value) === path
      : unknownsBehind(value).some(({ label, inputs }) => /^(template)?file/.test(label) && couldName(inputs[0], path));
  return [...snapshot].flatMap(([address, values]) =>
    [...values].flatMap(([argument, value]) =>
      reads(value) ? [subjectOf({ address, argument, kind: "changes" })] : [],
    ),
  );
}

/** A reason why a draft must not be written. */
export interface Harm {
  /** The instance concerned, if it is one of this deployment's. */
  readonly address?: string;
  /** Completes "it would …". */
  readonly effect: string;
}

export interface Expectation {
  /** Each must hold afterwards. */
  readonly goals?: readonly Goal[];
  /** Other differences that are intended. */
  readonly allows?: (difference: Difference) => boolean;
}

const VERBS = { appears: "create", vanishes: "destroy", changes: "also change" };

/** A provider takes a list of choices as a set. */
export function reaches(value: Value, wanted: Value): boolean {
  if (value.kind !== "list" || wanted.kind !== "list") return same(value, wanted);
  return (
    value.items.length === wanted.items.length &&
    wanted.items.every((item) => value.items.some((each) => same(each, item)))
  );
}

function snapshotAssuming(context: EditContext, goals: readonly Goal[]): Snapshot {
  const assumed = new Map<string, Map<string, Value>>();
  for (const { address, argument, value } of goals) remember(assumed, address, () => new Map()).set(argument, value);
  return takeSnapshot(evaluateDeployment(context.files, context.deployment, assumed));
}

function harmIn(before: Snapshot, after: Snapshot, { goals = [], allows }: Expectation): Harm[] {
  const intended = new Set(goals.map(keyOf));
  const missed = goals.filter(
    ({ address, argument, value }) => !reaches(after.get(address)?.get(argument) ?? NULL, value),
  );
  const unintended = differences(before, after).filter((each) => !intended.has(subjectOf(each)) && !allows?.(each));
  return [
    ...unintended.map((each) => ({ address: each.address, effect: `${VERBS[each.kind]} ${subjectOf(each)}` })),
    ...missed.map((goal) => ({ address: goal.address, effect: `not give ${keyOf(goal)} its new value` })),
  ];
}

function indirectHarm(baseline: Baseline, { changes }: Draft): Harm[] {
  return changes.flatMap(({ path }) =>
    indirectReaders(baseline, path).map((reader) => ({ effect: `change a file that ${reader} may read` })),
  );
}

function harmHere(context: EditContext, draft: Draft, expectation: Expectation): Harm[] {
  const withReaders = expectation.goals?.filter(({ readers }) => readers?.length) ?? [];
  const before = withReaders.length > 0 ? snapshotAssuming(context, withReaders) : context.snapshot;
  const after = takeSnapshot(evaluateDeployment(draft.files, context.deployment));
  return [...harmIn(before, after, expectation), ...indirectHarm(context, draft)];
}

function harmNearby(context: EditContext, draft: Draft, { goals = [], allows }: Expectation): Harm[] {
  const followers = new Set(goals.flatMap(({ readers = [] }) => readers.map(subjectOf)));
  return context.neighbours.flatMap((neighbour) => {
    const { label, deployment, configuration, snapshot, isTwin } = neighbour;
    const shares = draft.changes.some(({ kind, path }) => kind === "create" || configuration.filesRead.has(path));
    const expectation: Expectation = isTwin
      ? {
          goals: goals.filter(({ address }) => snapshot.has(address)),
          allows: (each) => followers.has(subjectOf(each)) || !!allows?.(each),
        }
      : {};
    const harms = shares
      ? harmIn(snapshot, takeSnapshot(evaluateDeployment(draft.files, deployment)), expectation)
      : [];
    return [...harms, ...indirectHarm(neighbour, draft)].map(({ effect }) => ({ effect: `${effect} in ${label}` }));
  });
}

/**
 * Evaluates a draft in every deployment that reads it. No harm means that all goals hold, and that no other instance
 * or argument differs anywhere.
 */
export function prove(context: EditContext, draft: Draft, expectation: Expectation): Harm[] {
  const harms = attempt(() => {
    for (const { path } of draft.changes) {
      const stack = context.stackOf(dirname(path));
      if (stack) return [{ effect: `be lost when Terragrunt next generates the unit from ${stack}` }];
      const file = draft.files.read(path);
      if (file && isHclFile(path)) parseFile(file);
    }
    const here = harmHere(context, draft, expectation);
    return here.length > 0 ? here : harmNearby(context, draft, expectation);
  });
  return harms instanceof UserError ? [{ effect: `fail: ${harms.message}` }] : harms;
}

export function describeHarm(harms: readonly Harm[]): string {
  return `it would ${listed(
    harms.map(({ effect }) => effect),
    2,
  )}`;
}

/** For each subject that has any, the arguments that read it, and so change with it whatever the edit. */
export function readersOf(context: EditContext, subjects: readonly Subject[]): Map<string, Difference[]> {
  const { snapshot, configuration } = context;
  const readers = new Map<string, Difference[]>();
  const read = subjects.filter(({ address, argument }) => {
    const names = configuration.instances.get(address)?.read;
    return names?.has(argument) || names?.has("*");
  });
  if (read.length === 0) return readers;
  const markers = new Map(read.map((subject) => [`${keyOf(subject)} is about to change`, subject]));
  const marked = snapshotAssuming(
    context,
    [...markers].map(([label, subject]) => ({ ...subject, value: unknown("deferred", label) })),
  );
  const own = new Set(subjects.map(keyOf));
  for (const difference of differences(snapshot, marked)) {
    const value = marked.get(difference.address)?.get(difference.argument ?? "");
    if (!value || own.has(subjectOf(difference))) continue;
    for (const subject of new Set(unknownsBehind(value).flatMap(({ label }) => markers.get(label) ?? []))) {
      remember(readers, keyOf(subject), () => []).push(difference);
    }
  }
  return readers;
}

/** Proves that a change's file edits do what its intents say and no more, in the configuration as it is now. */
export function proveChange(context: EditContext, { files, intents }: Pick<ChangeSet, "files" | "intents">): Harm[] {
  const goals = intents.flatMap(({ address, argument, value }) =>
    argument && value !== undefined ? [{ address, argument, value: fromPlain(value) }] : [],
  );
  const byAddress = groupBy(intents, ({ address }) => address);
  const allows = ({ address, argument }: Difference): boolean =>
    byAddress
      .get(address)
      ?.some((intent) => intent.argument === undefined || covers(intent.argument, argument ?? "")) ?? false;
  const overridden = intents.flatMap(({ address, argument = "", expected }) => {
    const now = argumentOf(context.configuration.instances, { address, argument }) ?? NULL;
    const isAsExpected = expected === undefined || reaches(now, fromPlain(expected));
    return isAsExpected ? [] : [{ address, effect: `override a later edit of ${keyOf({ address, argument })}` }];
  });
  if (overridden.length > 0) return overridden;
  return prove(context, draftOfChanges(context.files, files), { goals, allows });
}
