import type { Intent } from "../changes/change-set.ts";
import { subjectOf } from "../hcl/configuration/snapshot.ts";
import { NULL, toPlain } from "../hcl/values.ts";
import { guestTypeOf } from "../providers/registry.ts";
import type { EditContext } from "../rewrite/context.ts";
import { argumentOf, type Goal, isHere, keyOf, type Obstacle, type Reader, type Subject } from "../rewrite/goal.ts";
import { findPins } from "../rewrite/pins/find.ts";
import { OUTPUTS_FOLLOW, readersOf } from "../rewrite/proof.ts";
import { changesPlan } from "../rewrite/readers/planned.ts";
import { rewrite } from "../rewrite/rewrite.ts";
import type { Candidate } from "../rewrite/search.ts";
import { type CommandStep, mention } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { locationOf } from "../support/location.ts";
import { listed } from "../support/text.ts";
import type { ChangeDraft } from "./change.ts";

/** A goal, under the address and the value that people know it by. */
export interface ArgumentRequest {
  readonly goal: Goal;
  readonly address: string;
  readonly shown: string;
}

export interface ArgumentOptions {
  /** What the arguments are called in messages, such as "node". */
  readonly field: string;
  readonly allowsSideEffects?: boolean | undefined;
  /** Whether to keep the pins that seem to hold nothing. */
  readonly keepsPins?: boolean;
  /** The command that a cure names. */
  readonly rerun: CommandStep;
  /** Whether a reader is meant to change along, and so is no side effect. */
  readonly isFollower?: (reader: Subject & Reader) => boolean;
}

function isGuestNode({ instance, argument = "" }: Reader): boolean {
  return guestTypeOf(instance?.resourceType ?? "")?.nodeArguments.includes(argument) ?? false;
}

export function explainReaders(
  address: string,
  all: readonly Reader[],
  options: ArgumentOptions,
): Diagnostic | undefined {
  const readers = all
    .filter(changesPlan)
    .filter((reader) => !isHere(reader) || !options.isFollower?.({ argument: "", ...reader }));
  const movesGuest = readers.some(isGuestNode);
  if (readers.length === 0 || (options.allowsSideEffects && !movesGuest)) return undefined;
  const names = readers.map((reader) => subjectOf(reader) + (isHere(reader) ? "" : ` in ${reader.label}`));
  const message = `its ${options.field} is read by ${listed(names)}, which would change with it`;
  const advice = movesGuest
    ? `That would move another guest. Give that guest a node of its own, and run ${mention(options.rerun)} again.`
    : "Pass --allow-side-effects if that is harmless.";
  return problem("side-effects", address, message, advice, readers[0]?.instance?.block);
}

/**
 * An argument that its block ignores has the value in state, so what reads it changes with a repair of state alone.
 * @param edited The subjects that get values of their own in the same run.
 * @returns By address, why such a repair is declined.
 */
export async function explainStateReaders(
  change: ChangeDraft,
  ignored: ReadonlyMap<string, Subject>,
  edited: readonly Subject[],
  options: ArgumentOptions,
): Promise<Map<string, Diagnostic>> {
  if (ignored.size === 0) return new Map();
  const readers = readersOf((await change.files()).context, [...ignored.values(), ...edited]);
  return new Map(
    [...ignored].flatMap(([address, subject]) => {
      const own = readers.get(keyOf(subject))?.filter(changesPlan);
      const refusal = explainReaders(address, own ?? [], options);
      if (!refusal) change.intents.push(...intentsOfReaders(own));
      return refusal ? [[address, refusal] as const] : [];
    }),
  );
}

export function intentsOfReaders(readers: readonly Reader[] = []): Intent[] {
  const here = readers.filter(isHere).map(({ address, argument }) => ({ address, argument, follows: true }));
  return readers.every(isHere) ? here : [...here, OUTPUTS_FOLLOW];
}

/** Gives what stood in the way of the obvious edit, and of the pin that should have helped out. */
export function explainObstacles(
  context: EditContext,
  { goal, address, shown }: ArgumentRequest,
  obstacles: readonly Obstacle[],
  rerun: CommandStep,
): Diagnostic {
  const [first, last] = [obstacles[0], obstacles.findLast(({ blocksPin }) => blocksPin) ?? obstacles.at(-1)];
  const reason = first?.reason ?? `its ${goal.argument} is not written where it could be changed`;
  const more = last && last.reason !== reason ? `; ${locationOf(last.at)}: ${last.reason}` : "";
  const stack = context.stackOf(context.deployment.directory);
  const edit = stack
    ? `Make the unit's \`values\` in ${stack} give ${shown}, generate the stack`
    : `${goal.mayPin === false ? "Leave out --no-pins, or make" : "Make"} the configuration give ${shown} for it by hand`;
  const at = first?.at ?? context.configuration.instances.get(goal.address)?.block;
  const advice = `${edit}, and run ${mention(rerun)} again.`;
  return problem("no-safe-edit", address, `not changed to ${shown}: ${reason}${more}`, advice, at);
}

/**
 * Makes arguments give new values, all proved together, and drops the pins that hold nothing.
 * @returns By each request's address, the edit that was made, or why none was.
 */
export async function setArguments(
  change: ChangeDraft,
  requests: readonly ArgumentRequest[],
  options: ArgumentOptions,
): Promise<Map<string, Candidate | Diagnostic>> {
  const outcomes = new Map<string, Candidate | Diagnostic>();
  const { pins, idle } = findPins(change.source.configuration);
  if (requests.length + pins.size + idle.length === 0) return outcomes;
  const revision = await change.files();
  const { context } = revision;
  const goals = requests.map(({ goal }) => goal);
  const readers = readersOf(context, goals);
  const attempted = new Map<Goal, ArgumentRequest>();
  for (const request of requests) {
    const goal = { ...request.goal, readers: readers.get(keyOf(request.goal)) };
    const refusal = explainReaders(request.address, goal.readers ?? [], options);
    if (refusal) outcomes.set(request.address, refusal);
    else attempted.set(goal, request);
  }
  const { changes, reached, obstacles, dropped } = rewrite(context, [...attempted.keys()], options);
  for (const [goal, request] of attempted) {
    const outcome = reached.get(goal) ?? explainObstacles(context, request, obstacles.get(goal) ?? [], options.rerun);
    outcomes.set(request.address, outcome);
    if ("severity" in outcome) continue;
    const expected = toPlain(argumentOf(context.configuration.instances, goal) ?? NULL);
    change.intents.push(
      { address: goal.address, argument: goal.argument, value: toPlain(goal.value), expected },
      ...intentsOfReaders(goal.readers),
    );
  }
  revision.advance(changes);
  change.droppedPins.push(...dropped);
  return outcomes;
}
