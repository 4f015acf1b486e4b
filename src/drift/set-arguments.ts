import type { Configuration } from "../hcl/configuration/configuration.ts";
import { type Difference, subjectOf } from "../hcl/configuration/snapshot.ts";
import { NULL, toPlain } from "../hcl/values.ts";
import { guestTypeOf } from "../providers/registry.ts";
import type { EditContext } from "../rewrite/context.ts";
import { argumentOf, type Goal, keyOf, type Obstacle } from "../rewrite/goal.ts";
import { findPins } from "../rewrite/pins/find.ts";
import { readersOf } from "../rewrite/proof.ts";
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
  /** The command that a cure names. */
  readonly rerun: CommandStep;
}

function isGuestNode({ instances }: Configuration, { address, argument = "" }: Difference): boolean {
  return guestTypeOf(instances.get(address)?.block.labels[0] ?? "")?.nodeArguments.includes(argument) ?? false;
}

export function explainReaders(
  { configuration }: EditContext,
  address: string,
  readers: readonly Difference[],
  options: ArgumentOptions,
): Diagnostic | undefined {
  const movesGuest = readers.some((reader) => isGuestNode(configuration, reader));
  if (readers.length === 0 || (options.allowsSideEffects && !movesGuest)) return undefined;
  const message = `its ${options.field} is read by ${listed(readers.map(subjectOf))}, which would change with it`;
  const advice = movesGuest
    ? `That would move another guest. Give that guest a node of its own, and run ${mention(options.rerun)} again.`
    : "Pass --allow-side-effects if that is harmless.";
  const at = configuration.instances.get(readers[0]?.address ?? "")?.block;
  return problem("side-effects", address, message, advice, at);
}

/** Gives what stood in the way of the obvious edit, and of the pin that should have helped out. */
function explainObstacles(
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
    const refusal = explainReaders(context, request.address, goal.readers ?? [], options);
    if (refusal) outcomes.set(request.address, refusal);
    else attempted.set(goal, request);
  }
  const { changes, reached, obstacles, dropped } = rewrite(context, [...attempted.keys()]);
  for (const [goal, request] of attempted) {
    const outcome = reached.get(goal) ?? explainObstacles(context, request, obstacles.get(goal) ?? [], options.rerun);
    outcomes.set(request.address, outcome);
    if ("severity" in outcome) continue;
    const expected = toPlain(argumentOf(context.configuration.instances, goal) ?? NULL);
    change.intents.push(
      { address: goal.address, argument: goal.argument, value: toPlain(goal.value), expected },
      ...(goal.readers ?? []).map(({ address, argument }) => ({ address, argument, follows: true })),
    );
  }
  revision.advance(changes);
  change.droppedPins.push(...dropped);
  return outcomes;
}
