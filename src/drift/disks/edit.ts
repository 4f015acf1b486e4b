import type { Intent } from "../../changes/change-set.ts";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { differences as changedArguments } from "../../hcl/configuration/snapshot.ts";
import { same } from "../../hcl/evaluate/fingerprint.ts";
import type { Span } from "../../hcl/source.ts";
import { findUnknown, fromPlain, isPrimitive, NULL, type Plain, type Value } from "../../hcl/values.ts";
import type { DeclaredDisk, DiskField } from "../../providers/schema.ts";
import { slotOrder } from "../../pve/drives.ts";
import { editsToSet } from "../../rewrite/blocks/arguments.ts";
import { editsToAdd, editsToRemove } from "../../rewrite/blocks/nested.ts";
import { type EditContext, evaluateDeployment } from "../../rewrite/context.ts";
import type { Draft, Revision } from "../../rewrite/draft.ts";
import type { Goal, Obstacle } from "../../rewrite/goal.ts";
import type { CandidateEdit } from "../../rewrite/place-edits.ts";
import { type Harm, prove } from "../../rewrite/proof.ts";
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

function editsFor(
  request: EditRequest,
  comparison: Comparison,
  { schema, attached, configured }: SlotComparison,
): CandidateEdit[] {
  const { instance } = comparison;
  if (instance && configured && request.kind === "set")
    return editsToSet(instance, configured.path, request.field.name, request.value);
  if (instance && configured && request.kind === "remove")
    return editsToRemove(instance, configured.path, ownPath(configured, comparison.configured));
  if (!instance || !attached || request.kind !== "add") return [];
  const later = comparison.configured.find(
    ({ path, slot }) => schema.isSorted && path[0] === schema.blocks[0] && slotOrder(slot, request.slot) > 0,
  );
  const defaults = schema.fields.map((field) => [field.name, spelled(field, attached)] as const);
  const [values, before] = [request.arguments, later && Number(later.path[1])];
  return editsToAdd(instance, {
    names: schema.blocks,
    values,
    allValues: new Map([...defaults, ...values]),
    key: request.slot,
    before,
  });
}

/** Compares the guest of an instance's address with an edited configuration. */
export type Recompare = (configuration: Configuration, address: string) => Comparison | undefined;

/** A request, in the configuration as the edits so far have left it. */
interface Placed {
  readonly request: EditRequest;
  readonly comparison: Comparison;
  readonly slot: SlotComparison;
}

function goalsOf(
  { configuration }: EditContext,
  requests: readonly EditRequest[],
  recompare: Recompare,
): Map<Goal, Placed> {
  const entries = requests.flatMap((request): [Goal, Placed][] => {
    const comparison = recompare(configuration, request.address);
    const slot = comparison?.slots.find((each) => each.slot === request.slot);
    const path = formatPath(slot?.configured?.path ?? []);
    const [argument, value] =
      request.kind === "set" ? [`${path}.${request.field.name}`, fromPlain(request.value)] : [path, NULL];
    return comparison && slot
      ? [
          [
            { address: request.address, argument, value },
            { request, comparison, slot },
          ],
        ]
      : [];
  });
  return new Map(entries);
}

function harmOf(context: EditContext, draft: Draft, served: readonly Placed[], recompare: Recompare): Harm[] {
  const blocks = new Map(served.map(({ request, comparison }) => [request.address, comparison.schemas.blocks]));
  const harms = prove(context, draft, {
    allows: ({ address, argument = "" }) => !!blocks.get(address)?.includes(argument.replace(/\[.*/, "")),
  });
  if (harms.length > 0) return harms;
  const edited = evaluateDeployment(draft.files, context.deployment);
  return served.flatMap(({ request, comparison }) =>
    sideEffects(request, comparison, recompare(edited, request.address)).map((effect) => ({
      address: request.address,
      effect,
    })),
  );
}

/** Equal requests go in the same round, so that one edit of a shared block can serve them all. */
function roundsOf(requests: readonly EditRequest[]): EditRequest[][] {
  const rank = ({ kind }: EditRequest): number => ["remove", "add", "set"].indexOf(kind);
  // Removals go from the back, where a position is a slot.
  const ordered = [
    ...requests.filter((request) => rank(request) === 0).reverse(),
    ...requests.filter((request) => rank(request) > 0),
  ];
  const alike = groupBy(ordered, (request) =>
    [request.kind, request.slot, request.kind === "set" ? request.field.name : ""].join(),
  );
  return [...alike.values()].sort(([a], [b]) => (a && b ? rank(a) - rank(b) : 0));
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
  const round = (own: readonly EditRequest[], find: (goals: Map<Goal, Placed>) => Omit<Rewrite, "dropped">): void => {
    const goals = goalsOf(revision.context, own, recompare);
    const found = find(goals);
    for (const [goal, { request }] of goals) {
      const at = found.reached.get(goal)?.at;
      if (at) made.set(request, at);
      else obstacles.set(request, obstacles.get(request) ?? found.obstacles.get(goal)?.[0]);
    }
    revision.advance(found.changes);
  };
  for (const own of roundsOf(requests)) {
    round(own, (goals) =>
      chooseEdits(
        revision.context,
        new Map([...goals].map(([goal, { request, comparison, slot }]) => [goal, editsFor(request, comparison, slot)])),
        (draft, served) =>
          harmOf(
            revision.context,
            draft,
            served.flatMap((goal) => goals.get(goal) ?? []),
            recompare,
          ),
      ),
    );
  }
  const traced = requests.filter((request) => request.kind === "set" && !made.has(request));
  if (traced.length > 0) round(traced, (goals) => rewrite(revision.context, [...goals.keys()], { keepsPins: true }));
  const after = revision.context.snapshot;
  const intents = changedArguments(before, after).map(({ address, argument = "" }) => {
    const value = after.get(address)?.get(argument) ?? NULL;
    return { address, argument, ...(isPrimitive(value) && !argument.endsWith("]") && { value: value.value }) };
  });
  return { intents, made, obstacles };
}
