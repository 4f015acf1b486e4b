import { dirname } from "node:path";
import type { ChangeSet, Intent } from "../changes/change-set.ts";
import type { Configuration } from "../hcl/configuration/configuration.ts";
import { IMPORT_ID } from "../hcl/configuration/imports.ts";
import { type Difference, differences, type Snapshot, subjectOf, takeSnapshot } from "../hcl/configuration/snapshot.ts";
import { same, unknownsBehind } from "../hcl/evaluate/fingerprint.ts";
import { isHclFile, parseFile } from "../hcl/syntax/parse.ts";
import { fromPlain, NULL, unknown, type Value } from "../hcl/values.ts";
import { groupBy, remember } from "../support/collections.ts";
import { attempt, ifPossible, UserError } from "../support/errors.ts";
import { listed } from "../support/text.ts";
import { covers, withoutKeys } from "../terraform/address.ts";
import { type Baseline, baselineOf, EditContext, evaluateDeployment } from "./context.ts";
import { type Draft, draftOfChanges } from "./draft.ts";
import { argumentOf, type Goal, isHere, keyOf, type Reader, type Subject } from "./goal.ts";
import { fileReaders } from "./readers/files.ts";
import { type Downstream, downstreamOf } from "./readers/outputs.ts";
import { shiftedPositions } from "./readers/positions.ts";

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
  /** Whether what reads the outputs elsewhere is meant to change along. */
  readonly allowsDownstream?: boolean;
  /** Differences that harm no deployment, and so may show in the others too. */
  readonly allowsAnywhere?: ((difference: Difference) => boolean) | undefined;
  /** What more must hold of this deployment afterwards. */
  readonly inspect?: (after: Snapshot) => Harm[];
}

/** The intent of a change that is allowed to reach other root modules through the outputs. */
export const OUTPUTS_FOLLOW: Intent = { address: "output", argument: "*", follows: true };

const VERBS = { appears: "create", vanishes: "destroy", changes: "also change" };

/** Whether a subject that has this value has its goal's. */
export function reaches(context: EditContext, value: Value, goal: Goal): boolean {
  if (goal.accepts?.(value)) return true;
  const wanted = goal.value;
  if (value.kind !== "list" || wanted.kind !== "list") return same(value, wanted);
  const type = context.configuration.instances.get(goal.address)?.resourceType ?? "";
  if (!context.surroundings.isUnordered?.(type, goal.argument)) return same(value, wanted);
  const includes = (all: readonly Value[], some: readonly Value[]): boolean =>
    some.every((item) => all.some((each) => same(each, item)));
  return includes(value.items, wanted.items) && includes(wanted.items, value.items);
}

function assuming(
  { files, deployment }: EditContext,
  goals: readonly Goal[],
  computed: readonly Goal[] = [],
): Baseline {
  const assumed = new Map<string, Map<string, Value>>();
  for (const { address, argument, value } of goals) remember(assumed, address, () => new Map()).set(argument, value);
  const attributes = new Map(computed.map((goal) => [keyOf(goal), goal.value]));
  const stored = (address: string, argument: string): Value | undefined =>
    attributes.get(keyOf({ address, argument })) ?? deployment.stored?.(address, argument);
  return baselineOf(evaluateDeployment(files, { ...deployment, stored }, assumed));
}

/** A plan shows a mark of sensitivity that comes or goes as an update. Where a goal has it from state, that counts. */
function changedMarks(before: Snapshot, after: Snapshot, found: readonly Difference[], goals: readonly Goal[]): Harm[] {
  const inState = new Map(goals.map((goal) => [keyOf(goal), goal.sensitive]));
  return found.flatMap(({ address, argument }) => {
    if (!argument) return [];
    const [old, now] = [before.get(address)?.get(argument), after.get(address)?.get(argument)];
    if (!now || now.kind === "unknown") return [];
    const stored = inState.get(keyOf({ address, argument }));
    // An unknown carries no mark, so only state tells whether it had one.
    const wasMarked = old?.kind === "unknown" ? stored : old?.isSensitive;
    const isGained = !wasMarked && !stored && old?.kind !== "unknown";
    const isChanged = now.isSensitive ? isGained : wasMarked && stored !== false;
    return isChanged ? { address, effect: `change whether ${keyOf({ address, argument })} is sensitive` } : [];
  });
}

function harmIn(
  context: EditContext,
  before: Baseline,
  after: Snapshot,
  { goals = [], allows, allowsAnywhere, inspect }: Expectation,
): Harm[] {
  // The id that a guest awaits its import by names its node, and should follow it.
  const intended = new Set(goals.flatMap((goal) => [keyOf(goal), keyOf({ ...goal, argument: IMPORT_ID })]));
  const missed = goals.filter((goal) => !reaches(context, after.get(goal.address)?.get(goal.argument) ?? NULL, goal));
  const found = differences(before.snapshot, after);
  const unintended = found.filter(
    (each) => !intended.has(subjectOf(each)) && !allows?.(each) && !allowsAnywhere?.(each),
  );
  const harms = [
    ...unintended.map((each) => ({ address: each.address, effect: `${VERBS[each.kind]} ${subjectOf(each)}` })),
    ...missed.map((goal) => ({ address: goal.address, effect: `not give ${keyOf(goal)} its new value` })),
    ...(inspect?.(after) ?? []),
  ];
  if (harms.length > 0) return harms;
  return [
    ...changedMarks(before.snapshot, after, found, goals),
    ...shiftedPositions(before.configuration, before.snapshot, after, found),
  ];
}

function harmThroughFiles(baseline: Baseline, { changes }: Draft): Harm[] {
  return changes.flatMap(({ path }) =>
    fileReaders(baseline, path).map((reader) => ({ effect: `change a file that ${reader} may read` })),
  );
}

function harmThroughOutputs(context: EditContext, before: Configuration, after: Configuration): Harm[] {
  return downstreamOf(context, before, after).map((each) => ({
    effect: `${VERBS[each.kind]} ${subjectOf(each)} in ${each.label}, through an output`,
  }));
}

function harmHere(context: EditContext, draft: Draft, expectation: Expectation): Harm[] {
  const withReaders = expectation.goals?.filter(({ readers }) => readers?.length) ?? [];
  const before = withReaders.length > 0 ? assuming(context, withReaders) : context;
  const after = evaluateDeployment(draft.files, context.deployment);
  const harms = [...harmIn(context, before, takeSnapshot(after), expectation), ...harmThroughFiles(context, draft)];
  if (harms.length > 0 || expectation.allowsDownstream) return harms;
  return harmThroughOutputs(context, before.configuration, after);
}

function harmNearby(context: EditContext, draft: Draft, { goals = [], allows, allowsAnywhere }: Expectation): Harm[] {
  const followers = new Set(goals.flatMap(({ readers = [] }) => readers.filter(isHere).map(subjectOf)));
  return context.neighbours.flatMap((neighbour) => {
    const { label, deployment, configuration, snapshot, isTwin } = neighbour;
    const shares = draft.changes.some(({ kind, path }) => kind === "create" || configuration.filesRead.has(path));
    const expectation: Expectation = isTwin
      ? {
          goals: goals.filter(({ address }) => snapshot.has(address)),
          allows: (each) => followers.has(subjectOf(each)) || !!allows?.(each),
        }
      : {};
    const after = shares && evaluateDeployment(draft.files, deployment);
    const harms = [
      ...(after ? harmIn(context, neighbour, takeSnapshot(after), { ...expectation, allowsAnywhere }) : []),
      ...harmThroughFiles(neighbour, draft),
    ].map(({ effect }) => ({ effect: `${effect} in ${label}` }));
    return harms.length === 0 && after && !isTwin ? harmThroughOutputs(context, configuration, after) : harms;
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
export function readersOf(context: EditContext, subjects: readonly Subject[]): Map<string, Reader[]> {
  const { snapshot, configuration } = context;
  const readers = new Map<string, Reader[]>();
  const aliasesOf = ({ address, argument }: Subject): readonly string[] =>
    context.surroundings.aliasesOf?.(configuration.instances.get(address)?.resourceType ?? "", argument) ?? [];
  const read = subjects.filter((subject) =>
    [subject.argument, "*", ...aliasesOf(subject)].some((name) =>
      configuration.instances.get(subject.address)?.read.has(name),
    ),
  );
  if (read.length === 0) return readers;
  const markers = new Map(read.map((subject) => [`${keyOf(subject)} is about to change`, subject]));
  const changing = [...markers].map(([label, subject]) => ({ ...subject, value: unknown("deferred", label) }));
  const computed = changing.flatMap((goal) => aliasesOf(goal).map((argument) => ({ ...goal, argument })));
  const marked = assuming(context, changing, computed);
  const own = new Set(subjects.map(keyOf));
  const here = differences(snapshot, marked.snapshot).flatMap((each) => {
    const [instance, values] = [configuration.instances.get(each.address), marked.snapshot.get(each.address)];
    return own.has(subjectOf(each)) ? [] : { ...each, instance, value: values?.get(each.argument ?? "") };
  });
  const all: (Reader & Pick<Downstream, "value">)[] = [
    ...here,
    ...downstreamOf(context, configuration, marked.configuration),
  ];
  for (const { value = NULL, ...reader } of all) {
    for (const subject of new Set(unknownsBehind(value).flatMap(({ label }) => markers.get(label) ?? []))) {
      remember(readers, keyOf(subject), () => []).push(reader);
    }
  }
  return readers;
}

/** What a change's intents let differ. Where the keys of a block are unknown, its one instance stands for them all. */
function allowedBy(intents: readonly Intent[]): Expectation & Required<Pick<Expectation, "allows">> {
  const byAddress = groupBy(intents, ({ address }) => address);
  const allows = ({ address, argument = "" }: Difference): boolean => {
    const own = address.includes('["*"]')
      ? intents.filter((each) => withoutKeys(each.address) === withoutKeys(address))
      : (byAddress.get(address) ?? []);
    return own.some((each) => each.argument === undefined || argument === IMPORT_ID || covers(each.argument, argument));
  };
  return { allows, allowsDownstream: byAddress.has(OUTPUTS_FOLLOW.address) };
}

/** Proves that a change's file edits do what its intents say and no more, in the configuration as it is now. */
export function proveChange(context: EditContext, { files, intents }: Pick<ChangeSet, "files" | "intents">): Harm[] {
  const goals = intents.flatMap(({ address, argument, value }) =>
    argument && value !== undefined ? [{ address, argument, value: fromPlain(value) }] : [],
  );
  const overridden = intents.flatMap(({ address, argument = "", expected }) => {
    const now = argumentOf(context.configuration.instances, { address, argument }) ?? NULL;
    const isAsExpected =
      expected === undefined || reaches(context, now, { address, argument, value: fromPlain(expected) });
    return isAsExpected ? [] : [{ address, effect: `override a later edit of ${keyOf({ address, argument })}` }];
  });
  if (overridden.length > 0) return overridden;
  // To ignore more harms nobody. The reverse may, so an undo is not allowed it.
  const ignores = intents.some(({ argument = "" }) => covers("lifecycle", argument));
  const allowsAnywhere = ({ argument = "" }: Difference): boolean =>
    ignores && /^lifecycle\[0\](\.ignore_changes)?$/.test(argument);
  return prove(context, draftOfChanges(context.files, files), { goals, allowsAnywhere, ...allowedBy(intents) });
}

/** Proves that the edits which reverse a change concern only what that change did. @param intents That change's. */
export function proveUndo(context: EditContext, { files, intents }: Pick<ChangeSet, "files" | "intents">): Harm[] {
  const { deployment, snapshot, surroundings } = context;
  const [draft, expectation] = [draftOfChanges(context.files, files), allowedBy(intents)];
  const found = ifPossible(() => differences(snapshot, takeSnapshot(evaluateDeployment(draft.files, deployment))));
  // The journal keeps no variables. If this run's do not show the change, it was made with some other file of them.
  const isShown = found?.some(expectation.allows) && deployment.variables.length > 0;
  const neighbours = surroundings.neighbours.map((each) => {
    const { directory, workspace } = each.deployment;
    const couldBeIt = !isShown && directory === deployment.directory && workspace === deployment.workspace;
    return couldBeIt ? { ...each, isTwin: true } : each;
  });
  const widened = new EditContext(context.files, context.configuration, { ...surroundings, neighbours });
  return prove(widened, draft, expectation);
}
