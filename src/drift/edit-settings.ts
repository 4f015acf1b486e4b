import type { Intent } from "../changes/change-set.ts";
import { differences, type Snapshot } from "../hcl/configuration/snapshot.ts";
import type { Span } from "../hcl/source.ts";
import { NULL, type Plain, toPlain, type Value } from "../hcl/values.ts";
import { type EditSet, editSets, type MadeEdit } from "../rewrite/edit-sets.ts";
import { keyOf, type Reader, type Subject } from "../rewrite/goal.ts";
import { readersOf } from "../rewrite/proof.ts";
import type { Candidate } from "../rewrite/search.ts";
import type { CommandStep } from "../support/cure.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import type { ChangeDraft } from "./change.ts";
import { explainObstacles, explainReaders, intentsOfReaders } from "./set-arguments.ts";

/** What the configuration must say for an instance to have one setting of its guest. */
export interface SettingRequest extends EditSet {
  /** For messages, such as `memory` or `net0`. */
  readonly setting: string;
  /** The new value, for messages. */
  readonly shown: string;
}

export interface SettingEdit {
  readonly kind: Candidate["kind"];
  readonly at: Span;
  /** Such as "key added". */
  readonly how: string;
}

export interface SettingOptions {
  /** False declines where only a pin would do. */
  readonly pins?: boolean | undefined;
  readonly allowsSideEffects?: boolean | undefined;
  /** The command that a cure names. */
  readonly rerun: CommandStep;
}

export const EDITS: Readonly<Record<Candidate["kind"], string>> = {
  value: "value changed",
  key: "key added",
  expression: "expression replaced",
  pin: "pinned",
  unpin: "pin removed",
};

function describe({ edit, kind, at }: MadeEdit): SettingEdit {
  return { kind, at, how: { set: EDITS[kind], add: "block added", remove: "block removed" }[edit.kind] };
}

function subjectsOf({ address, edits }: EditSet): Subject[] {
  return edits.flatMap(({ kind, path }) => (kind === "set" ? { address, argument: path } : []));
}

/** One for each argument and block of these instances that differs. */
export function intentsBetween(before: Snapshot, after: Snapshot, addresses: ReadonlySet<string>): Intent[] {
  const only = (snapshot: Snapshot): Snapshot => new Map([...snapshot].filter(([address]) => addresses.has(address)));
  // What is sensitive stays out of the journal and of saved changes.
  const plainOf = (value: Value = NULL): Plain | undefined => (value.isSensitive ? undefined : toPlain(value));
  return differences(only(before), only(after)).map(({ address, argument = "" }) => {
    if (argument.endsWith("]")) return { address, argument };
    const [expected, value] = [before, after].map((snapshot) => plainOf(snapshot.get(address)?.get(argument)));
    return { address, argument, value, expected };
  });
}

/**
 * Makes the configuration hold settings, all proved together. Each request is met whole or not at all.
 * @returns For each request the edits that were made, or why none was.
 */
export async function editSettings(
  change: ChangeDraft,
  requests: readonly SettingRequest[],
  options: SettingOptions,
): Promise<Map<SettingRequest, SettingEdit[] | Diagnostic>> {
  const outcomes = new Map<SettingRequest, SettingEdit[] | Diagnostic>();
  if (requests.length === 0) return outcomes;
  const files = await change.files();
  const { context } = files;
  const readers = readersOf(context, requests.flatMap(subjectsOf));
  const readersOfRequest = (request: SettingRequest): Reader[] =>
    subjectsOf(request).flatMap((each) => readers.get(keyOf(each)) ?? []);
  for (const request of requests) {
    const refusal = explainReaders(request.address, readersOfRequest(request), { ...options, field: request.setting });
    if (refusal) outcomes.set(request, refusal);
  }
  const attempted = requests.filter((request) => !outcomes.has(request));
  const { revision, made, failed, dropped } = editSets(context, attempted, { mayPin: options.pins ?? true, readers });
  for (const [request, { goal, obstacles }] of failed) {
    const refusal = explainObstacles(context, { ...request, goal }, obstacles, options.rerun);
    outcomes.set(request, { ...refusal, message: `its ${request.setting} is ${refusal.message}` });
  }
  for (const [request, edits] of made) outcomes.set(request, edits.map(describe));
  files.advance(revision.changes);
  const addresses = new Set([...made.keys()].map(({ address }) => address));
  change.intents.push(
    ...intentsBetween(context.snapshot, files.context.snapshot, addresses),
    ...intentsOfReaders([...made.keys()].flatMap(readersOfRequest)),
  );
  change.droppedPins.push(...dropped);
  return outcomes;
}
