// Adds and removes nested blocks of many instances at once.
import type { Instance } from "../hcl/configuration/instance.ts";
import { same } from "../hcl/evaluate/fingerprint.ts";
import { fromPlain, NULL, type Plain, toPlain, type Value } from "../hcl/values.ts";
import { groupBy, remember, unique } from "../support/collections.ts";
import { listed } from "../support/text.ts";
import { formatPath, parsePath } from "../terraform/attribute-path.ts";
import { blocksAlong } from "./blocks/arguments.ts";
import { editsToAdd, editsToRemove } from "./blocks/nested.ts";
import type { EditContext } from "./context.ts";
import { type Goal, keyOf, type Obstacle, obstacle } from "./goal.ts";
import type { CandidateEdit } from "./place-edits.ts";
import { prove } from "./proof.ts";
import { encloses } from "./ranking.ts";
import { chooseEdits, claimOf, type Rewrite } from "./rewrite.ts";
import { editsAlong, WayFinder } from "./ways.ts";

/** Makes an argument such as `memory[0].dedicated` give a value. It need not be written, but its blocks must exist. */
export interface SetArgument {
  readonly kind: "set";
  readonly path: string;
  readonly value: Plain;
  /** Whether another value means the same to the provider. */
  readonly accepts?: ((given: Plain) => boolean) | undefined;
  readonly sensitive?: boolean | undefined;
}

/** Adds a block such as `network[1]`, with any around it that are missing. */
export interface AddBlock {
  readonly kind: "add";
  readonly path: string;
  /** What a new block spells out, by paths below it. */
  readonly values: ReadonlyMap<string, Plain>;
  /** The other arguments, for a `dynamic` block whose content reads them. */
  readonly defaults?: ReadonlyMap<string, Plain> | undefined;
  /** Judges an argument of the new block that is not as `values` says. */
  readonly accepts: (name: string, given: Plain) => boolean;
}

export interface RemoveBlock {
  readonly kind: "remove";
  readonly path: string;
}

export type BlockEdit = AddBlock | RemoveBlock;
export type ArgumentEdit = SetArgument | BlockEdit;

export interface BlockGoal extends Goal {
  readonly edit: BlockEdit;
  /** Edits that are wanted too, and may come about with it, as when one list generates two kinds of block. */
  readonly companions: readonly ArgumentEdit[];
}

export type Arguments = ReadonlyMap<string, Value>;

function isWithin(block: string, path: string): boolean {
  return path === block || path.startsWith(`${block}.`);
}

/** `network[` for `network[1]`. */
export function listOf(block: string): string {
  return block.slice(0, block.lastIndexOf("[") + 1);
}

function afterEdit(path: string | undefined, { kind, path: block }: BlockEdit): string | undefined {
  const list = listOf(block);
  if (!path?.startsWith(list)) return path;
  const [index, own] = [block, path].map((each) => Number.parseInt(each.slice(list.length), 10)) as [number, number];
  if (own < index) return path;
  if (kind === "remove" && own === index) return undefined;
  return list + (own + (kind === "add" ? 1 : -1)) + path.slice(path.indexOf("]", list.length));
}

/** Where a path leads once blocks have been added and removed. Undefined inside a removed one. */
export function renumbered(path: string, edits: readonly BlockEdit[]): string | undefined {
  return edits.reduce<string | undefined>(afterEdit, path);
}

/** Those of a goal's edits whose lists have grown or shrunk as they ask. */
export function blockEditsMade({ edit, companions }: BlockGoal, before: Arguments, after: Arguments): BlockEdit[] {
  const all = [edit, ...companions.filter((each) => each.kind !== "set")];
  return all.filter(({ kind, path }, index) => {
    const list = listOf(path);
    const [old = 0, now = 0] = [before, after].map(
      (side) => [...side.keys()].filter((each) => each.endsWith("]") && listOf(each) === list).length,
    );
    const isFirst = all.findIndex((each) => listOf(each.path) === list) === index;
    return isFirst && now - old === (kind === "add" ? 1 : -1);
  });
}

/** The arguments of a new block that are not yet as they should be, each with its right value if that is known. */
export function misfits(
  { path, values, defaults, accepts }: AddBlock,
  after: Arguments,
): [string, Plain | undefined][] {
  const own = [...after.keys()].filter((each) => each.startsWith(`${path}.`) && !each.endsWith("]"));
  return unique([...values.keys(), ...own.map((each) => each.slice(path.length + 1))]).flatMap((name) => {
    const [given, wanted] = [
      after.get(`${path}.${name}`) ?? NULL,
      values.has(name) ? values.get(name) : defaults?.get(name),
    ];
    const plain = toPlain(given);
    const isRight =
      (wanted !== undefined && same(given, fromPlain(wanted))) ||
      (plain === null && !values.has(name)) ||
      (plain !== undefined && accepts(name, plain));
    return isRight ? [] : [[name, wanted]];
  });
}

/** What an edit did to the rest of the instance, and what it left undone. Each completes "it would …". */
function faultsOf(goal: BlockGoal, before: Arguments, after: Arguments): string[] {
  const { address, edit, companions } = goal;
  const made = blockEditsMade(goal, before, after);
  const added = made.filter((each) => each.kind === "add");
  if (!made.includes(edit) || added.some(({ path }) => after.get(path)?.kind !== "string"))
    return [`not ${edit.kind} ${keyOf({ address, argument: edit.path })}`];
  const setLater = companions.flatMap(({ kind, path }) => (kind === "set" && renumbered(path, made)) || []);
  const isIntended = (path: string): boolean =>
    setLater.includes(path) || added.some((each) => isWithin(each.path, path) || isWithin(path, each.path));
  const expected = new Map([...before].map(([path, value]) => [renumbered(path, made), value]));
  const changed = unique([...expected.keys(), ...after.keys()]).filter(
    (path) => path !== undefined && !isIntended(path) && !same(expected.get(path) ?? NULL, after.get(path) ?? NULL),
  );
  // Those whose value is known are set afterwards, like any other argument.
  const wrong = added.flatMap((block) =>
    misfits(block, after).flatMap(([name, wanted]) => (wanted === undefined ? `${block.path}.${name}` : [])),
  );
  return [
    ...changed.map((argument = "") => `also change ${keyOf({ address, argument })}`),
    ...wrong.map((argument) => `give ${keyOf({ address, argument })} a value that the guest does not have`),
  ];
}

/** A goal for an edit of an argument. */
export function goalOf(address: string, { path: argument, value, accepts, sensitive }: SetArgument): Goal {
  const acceptsValue = (given: Value): boolean => {
    const plain = toPlain(given);
    return plain !== undefined && !!accepts?.(plain);
  };
  return { address, argument, value: fromPlain(value), accepts: accepts && acceptsValue, isSetting: true, sensitive };
}

/** The ways to make an edit, the best first, whatever else they would change. */
export function unprovedEdits(instance: Instance, edit: ArgumentEdit, unitDirectory?: string): CandidateEdit[] {
  if (edit.kind === "set") {
    const finder = new WayFinder(instance, unitDirectory);
    return editsAlong(finder.toGoal(goalOf(instance.address, edit), instance.arguments().get(edit.path)).preferred);
  }
  const path = parsePath(edit.path);
  if (edit.kind === "remove") return editsToRemove(instance, path, path, unitDirectory);
  const { values, defaults = [] } = edit;
  const [names, indexes] = [0, 1].map((side) => path.filter((_, step) => step % 2 === side));
  // The innermost list that exists decides what the new block comes before.
  const depth = blocksAlong(instance, path.slice(0, -2)).length;
  return editsToAdd(
    instance,
    {
      names: names?.map(String) ?? [],
      indexes: indexes?.map(Number),
      values,
      allValues: new Map([...defaults, ...values]),
      key: formatPath(path.slice(depth * 2, depth * 2 + 2))
        .replace(/^(net)work.*\[|\[/, "$1")
        .replace("]", ""),
      before: Number(path[depth * 2 + 1]),
    },
    unitDirectory,
  );
}

/** An edit in a block's own text reaches all its instances, so they must all ask for it. */
function withoutShared(
  { configuration: { instances } }: EditContext,
  edits: ReadonlyMap<Goal, readonly CandidateEdit[]>,
): Map<Goal, (CandidateEdit | Obstacle)[]> {
  const byBlock = groupBy(instances.values(), ({ block }) => block);
  const asking = groupBy([...edits.values()].flat(), claimOf);
  const reasons = new Map<Instance[], string>();
  return new Map(
    [...edits].map(([goal, own]) => {
      const { block } = instances.get(goal.address) as Instance;
      const sharers = byBlock.get(block) ?? [];
      const reason = remember(
        reasons,
        sharers,
        () => `the block is shared by ${listed(sharers.map(({ address }) => address))}`,
      );
      const isShared = (edit: CandidateEdit): boolean =>
        encloses(block, edit.at) && (asking.get(claimOf(edit))?.length ?? 0) < sharers.length;
      return [goal, own.map((edit) => (isShared(edit) ? obstacle(edit.at, reason) : edit))];
    }),
  );
}

/** @param goals At most one for each instance, since two edits of one list could clash. */
export function reshape(context: EditContext, goals: readonly BlockGoal[]): Rewrite {
  const { configuration, snapshot } = context;
  const edits = goals.flatMap((goal) => {
    const instance = configuration.instances.get(goal.address);
    return instance ? [[goal, unprovedEdits(instance, goal.edit, context.unitDirectory)] as const] : [];
  });
  return chooseEdits(context, withoutShared(context, new Map(edits)), (draft, reached) => {
    const served = reached as readonly BlockGoal[];
    const addresses = new Set(served.map(({ address }) => address));
    const none = new Map<string, Value>();
    return prove(context, draft, {
      allows: ({ address, kind }) => kind === "changes" && addresses.has(address),
      inspect: (after) =>
        served.flatMap((goal) => {
          const { address } = goal;
          const faults = faultsOf(goal, snapshot.get(address) ?? none, after.get(address) ?? none);
          return faults.map((effect) => ({ address, effect }));
        }),
    });
  });
}
