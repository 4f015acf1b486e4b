import type { Intent } from "../../changes/change-set.ts";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { differences as changedArguments } from "../../hcl/configuration/snapshot.ts";
import { same } from "../../hcl/evaluate/fingerprint.ts";
import type { Span } from "../../hcl/source.ts";
import { findUnknown, fromPlain, isPrimitive, NULL, type Plain, type Value } from "../../hcl/values.ts";
import type { DeclaredDisk, DiskField } from "../../providers/schema.ts";
import { slotOrder } from "../../pve/drives.ts";
import { editsToAdd, editsToRemove, editsToSet } from "../../rewrite/blocks/nested.ts";
import { type EditContext, evaluateDeployment } from "../../rewrite/context.ts";
import type { Revision } from "../../rewrite/draft.ts";
import type { Goal, Obstacle } from "../../rewrite/goal.ts";
import type { CandidateEdit } from "../../rewrite/place-edits.ts";
import { prove } from "../../rewrite/proof.ts";
import { chooseEdits, type Rewrite, rewrite } from "../../rewrite/rewrite.ts";
import { groupBy, unique } from "../../support/collections.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import { fits, meant, ownPath, spelled } from "./attributes.ts";
import { type Comparison, isInOrder, type SlotComparison } from "./compare.ts";
import { comparable } from "./differences.ts";

/** One thing that the configuration should say about a slot. It holds no path, since other edits move the blocks. */
export type EditRequest = { readonly address: string; readonly slot: string } & (
  | { readonly kind: "remove" }
  | { readonly kind: "add"; readonly arguments: ReadonlyMap<string, Plain> }
  | { readonly kind: "set"; readonly field: DiskField; readonly value: Plain }
);

/** By their names below the disk's block, which stay the same when the block moves. */
function argumentsOf({ instance }: Comparison, { path }: DeclaredDisk): Map<string, Value> {
  const prefix = `${formatPath(path)}.`;
  const own = [...(instance?.arguments() ?? [])].filter(([name]) => name.startsWith(prefix));
  return new Map(own.map(([name, value]) => [name.slice(prefix.length), value]));
}

function isFulfilled(request: EditRequest, after: Comparison): boolean {
  const { configured, schema, attached } = after.slots.find(({ slot }) => slot === request.slot) ?? {};
  if (request.kind === "remove") return !configured;
  if (configured?.kind !== "volume" || !schema || !attached) return false;
  if (request.kind === "set") return String(meant(configured, request.field)) === String(request.value);
  // A new disk that names a file would be made from it, were it ever created again.
  return (
    [...argumentsOf(after, configured).values()].every((value) => !findUnknown(value)) &&
    schema.fields.every((field) => field.role !== "source" || meant(configured, field) === undefined) &&
    comparable(schema).every((field) => fits(field, meant(configured, field), field.read(attached)))
  );
}

/**
 * What an edit did to a guest's disks apart from fulfilling the request; each completes "it would …". Disks are compared by
 * slot, because an added or removed block renumbers the rest.
 */
function sideEffects(request: EditRequest, before: Comparison, after: Comparison | undefined): string[] {
  const { address, slot } = request;
  if (!after || after.unknownReason) return [`leave the disks of ${address} unknown`];
  if (!isFulfilled(request, after)) return [`not make ${slot} of ${address} match the guest`];
  if (isInOrder(before) && !isInOrder(after)) return [`put the disks of ${address} out of the order of their slots`];
  return unique([...before.configured, ...after.configured].map((disk) => disk.slot))
    .filter((other) => other !== slot || request.kind === "set")
    .filter((other) => {
      const [old, now] = [before, after].map((side) => {
        const disk = side.configured.find((each) => each.slot === other);
        return disk && argumentsOf(side, disk);
      });
      if (!old || !now) return true;
      const isRequested = (name: string): boolean =>
        other === slot && request.kind === "set" && name === request.field.name;
      return [...old.keys(), ...now.keys()].some(
        (name) => !isRequested(name) && !same(old.get(name) ?? NULL, now.get(name) ?? NULL),
      );
    })
    .map((other) => `also change ${other} of ${address}`);
}

/** Compares the guest of an instance's address with an edited configuration. */
export type Recompare = (configuration: Configuration, address: string) => Comparison | undefined;

/** A request, in the configuration as the edits so far have left it. */
interface DiskGoal extends Goal {
  readonly request: EditRequest;
  readonly comparison: Comparison;
  readonly slot: SlotComparison;
}

function goalOf(request: EditRequest, comparison: Comparison | undefined): DiskGoal[] {
  const slot = comparison?.slots.find((each) => each.slot === request.slot);
  const path = formatPath(slot?.configured?.path ?? []);
  const argument = request.kind === "set" ? `${path}.${request.field.name}` : path;
  const value = request.kind === "set" ? fromPlain(request.value) : NULL;
  return comparison && slot ? [{ address: request.address, argument, value, request, comparison, slot }] : [];
}

function editsFor({
  request,
  comparison,
  slot: { slot: key, schema, attached, configured },
}: DiskGoal): CandidateEdit[] {
  const { instance } = comparison;
  if (instance && configured && request.kind === "set")
    return editsToSet(instance, configured.path, request.field.name, request.value);
  if (instance && configured && request.kind === "remove")
    return editsToRemove(instance, configured.path, ownPath(configured, comparison.configured));
  if (!instance || !attached || request.kind !== "add") return [];
  const [names, values] = [schema.blocks, request.arguments];
  const later = comparison.configured.find(({ path, slot }) => path[0] === names[0] && slotOrder(slot, key) > 0);
  const before = schema.isSorted && later ? Number(later.path[1]) : undefined;
  const defaults = schema.fields.map((field) => [field.name, spelled(field, attached)] as const);
  return editsToAdd(instance, { names, values, allValues: new Map([...defaults, ...values]), key, before });
}

/** Adds and removes blocks, and sets the arguments that tracing a value cannot reach. */
function restructure(context: EditContext, goals: readonly DiskGoal[], recompare: Recompare): Rewrite {
  return chooseEdits(context, new Map(goals.map((goal) => [goal, editsFor(goal)])), (draft, reached) => {
    const served = reached as readonly DiskGoal[];
    const blocks = new Map(served.map(({ address, comparison }) => [address, comparison.schemas.blocks]));
    const harms = prove(context, draft, {
      allows: ({ address, argument = "" }) => !!blocks.get(address)?.includes(argument.replace(/\[.*/, "")),
    });
    if (harms.length > 0) return harms;
    const edited = evaluateDeployment(draft.files, context.deployment);
    return served.flatMap(({ address, request, comparison }) =>
      sideEffects(request, comparison, recompare(edited, address)).map((effect) => ({ address, effect })),
    );
  });
}

/** Equal requests go in the same round, so that one edit of a shared block can serve them all. */
function roundsOf(requests: readonly EditRequest[]): EditRequest[][] {
  const byKind = groupBy(requests, ({ kind }) => kind);
  // Removals go from the back, where a position is a slot.
  const ordered = [byKind.get("remove")?.reverse(), byKind.get("add"), byKind.get("set")].flatMap((own) => own ?? []);
  return [
    ...groupBy(ordered, (each) => [each.kind, each.slot, each.kind === "set" && each.field.name].join()).values(),
  ];
}

export interface DiskEdits {
  /** One for each argument and block that changes. */
  readonly intents: readonly Intent[];
  readonly made: ReadonlyMap<EditRequest, Span>;
  /** The first thing that stood in the way of each. */
  readonly obstacles: ReadonlyMap<EditRequest, Obstacle | undefined>;
}

/** Makes as many of the edits as are safe. A round has at most one for each guest, since two edits of a list could clash. */
export function editDisks(revision: Revision, requests: readonly EditRequest[], recompare: Recompare): DiskEdits {
  const [made, obstacles] = [new Map<EditRequest, Span>(), new Map<EditRequest, Obstacle | undefined>()];
  const before = revision.context.snapshot;
  const round = (own: readonly EditRequest[], find: (context: EditContext, goals: DiskGoal[]) => Rewrite): void => {
    const { context } = revision;
    const goals = own.flatMap((request) => goalOf(request, recompare(context.configuration, request.address)));
    const found = find(context, goals);
    for (const goal of goals) {
      const at = found.reached.get(goal)?.at;
      if (at) made.set(goal.request, at);
      else obstacles.set(goal.request, obstacles.get(goal.request) ?? found.obstacles.get(goal)?.[0]);
    }
    revision.advance(found.changes);
  };
  for (const own of roundsOf(requests)) round(own, (context, goals) => restructure(context, goals, recompare));
  const traced = requests.filter((request) => request.kind === "set" && !made.has(request));
  // As settings, several disks can be served by one operand, such as the number in `"${size}G"`.
  const asTraced = (goal: DiskGoal): DiskGoal => Object.assign(goal, editsFor(goal).length > 0 && { isSetting: true });
  if (traced.length > 0) round(traced, (context, goals) => rewrite(context, goals.map(asTraced), { keepsPins: true }));
  const after = revision.context.snapshot;
  const intents = changedArguments(before, after).map(({ address, argument = "" }) => {
    const value = after.get(address)?.get(argument) ?? NULL;
    return { address, argument, ...(isPrimitive(value) && !argument.endsWith("]") && { value: value.value }) };
  });
  return { intents, made, obstacles };
}
