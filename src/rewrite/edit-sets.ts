import type { Span } from "../hcl/source.ts";
import { NULL } from "../hcl/values.ts";
import { groupBy, remember } from "../support/collections.ts";
import { blocksAround } from "./blocks/arguments.ts";
import type { EditContext } from "./context.ts";
import { Revision } from "./draft.ts";
import { argumentOf, type Goal, keyOf, type Obstacle, type Reader } from "./goal.ts";
import { reaches } from "./proof.ts";
import {
  type ArgumentEdit,
  type Arguments,
  type BlockEdit,
  type BlockGoal,
  blockEditsMade,
  goalOf,
  listOf,
  misfits,
  renumbered,
  reshape,
  type SetArgument,
} from "./reshape.ts";
import { type Rewrite, rewrite } from "./rewrite.ts";
import type { Candidate } from "./search.ts";

/** Edits of one instance that are made all together or not at all. Their paths are those before any edit. */
export interface EditSet {
  readonly address: string;
  readonly edits: readonly ArgumentEdit[];
}

export interface MadeEdit {
  readonly edit: ArgumentEdit;
  readonly kind: Candidate["kind"];
  readonly at: Span;
}

export interface Failure {
  readonly goal: Goal;
  readonly obstacles: readonly Obstacle[];
}

export interface EditOptions {
  readonly mayPin: boolean;
  /** By `keyOf` a subject, what is allowed to change with it. */
  readonly readers: ReadonlyMap<string, readonly Reader[]>;
}

export interface EditedSets<Given> {
  readonly revision: Revision;
  readonly made: ReadonlyMap<Given, readonly MadeEdit[]>;
  readonly failed: ReadonlyMap<Given, Failure>;
  readonly dropped: readonly string[];
}

interface Task<Given, Edit = ArgumentEdit> {
  readonly set: Given;
  readonly edit: Edit;
}

function argumentsIn({ configuration }: EditContext, address: string): Arguments {
  return configuration.instances.get(address)?.arguments() ?? new Map();
}

/** One try at making every edit of some sets. */
class Attempt<Given extends EditSet> implements EditedSets<Given> {
  readonly revision: Revision;
  readonly made: Map<Given, MadeEdit[]>;
  readonly failed = new Map<Given, Failure>();
  readonly dropped: string[] = [];
  /** By address, the blocks that were added and removed, in that order. */
  private readonly reshaped = new Map<string, Task<Given, BlockEdit>[]>();

  constructor(
    context: EditContext,
    sets: readonly Given[],
    private readonly options: EditOptions,
  ) {
    this.revision = new Revision(context);
    this.made = new Map(sets.map((set) => [set, []]));
    const tasks = sets.flatMap((set) => set.edits.map((edit) => ({ set, edit })));
    this.reshape(tasks.filter((task): task is Task<Given, BlockEdit> => task.edit.kind !== "set"));
    const values = tasks.flatMap(({ set, edit }): Task<Given, SetArgument>[] => {
      const path = renumbered(edit.path, this.blockEditsOf(set));
      return edit.kind === "set" && path ? [{ set, edit: { ...edit, path } }] : [];
    });
    this.set([...[...this.reshaped.values()].flat().flatMap((task) => this.corrections(task)), ...values]);
  }

  private set(tasks: readonly Task<Given, SetArgument>[]): void {
    for (let open = tasks; open.length > 0; ) {
      const { context } = this.revision;
      const goals = open.flatMap((task) => {
        const goal = this.goalOf(task);
        const instance = context.configuration.instances.get(goal.address);
        if (instance && blocksAround(instance, goal.argument).length < goal.argument.split(".").length - 1)
          this.failed.set(task.set, { goal, obstacles: [] });
        // The edit for another setting may have served this one too.
        const isReached = reaches(context, argumentOf(context.configuration.instances, goal) ?? NULL, goal);
        return isReached || this.failed.has(task.set) ? [] : [[goal, task] as const];
      });
      if (goals.length === 0) return;
      const found = rewrite(
        context,
        goals.map(([goal]) => goal),
      );
      const waits = (goal: Goal): boolean => found.postponed.has(goal) && !found.reached.has(goal);
      this.record(
        found,
        goals.filter(([goal]) => !waits(goal)),
      );
      open = goals.flatMap(([goal, task]) => (waits(goal) ? task : []));
    }
  }

  private goalOf({ set, edit }: Task<Given, SetArgument>): Goal {
    const [{ mayPin, readers }, goal] = [this.options, goalOf(set.address, edit)];
    return { ...goal, mayPin, readers: readers.get(keyOf(goal)) };
  }

  private blockEditsOf({ address }: Given): BlockEdit[] {
    return this.reshaped.get(address)?.map(({ edit }) => edit) ?? [];
  }

  /** Removals go from the back and additions from the front, so that each index holds when its turn comes. */
  private reshape(tasks: readonly Task<Given, BlockEdit>[]): void {
    const byPath = tasks.toSorted((a, b) => a.edit.path.localeCompare(b.edit.path, "en", { numeric: true }));
    let open = [
      ...byPath.filter(({ edit }) => edit.kind === "remove").reverse(),
      ...byPath.filter(({ edit }) => edit.kind === "add"),
    ];
    while (open.length > 0) {
      const before = this.revision.context;
      const turns = [...groupBy(open, ({ set }) => set.address).values()].map((queue) => this.turnOf(queue));
      const found = reshape(
        before,
        turns.map(({ goal }) => goal),
      );
      this.record(
        found,
        turns.map(({ goal, tasks: own }) => [goal, own.get(goal.edit) as Task<Given>]),
      );
      const done = new Set<Task<Given>>();
      for (const { goal, tasks: own } of turns.filter((each) => found.reached.has(each.goal))) {
        const [old, now] = [before, this.revision.context].map((context) => argumentsIn(context, goal.address));
        for (const edit of blockEditsMade(goal, old as Arguments, now as Arguments)) {
          const task = own.get(edit) as Task<Given>;
          remember(this.reshaped, goal.address, () => []).push({ set: task.set, edit });
          done.add(task);
        }
      }
      open = open.filter((task) => !done.has(task) && !this.failed.has(task.set));
    }
  }

  /** The goal for an instance's next edit of a block, and the tasks of that edit's set by their edits as they are now. */
  private turnOf(queue: readonly Task<Given, BlockEdit>[]): { goal: BlockGoal; tasks: Map<ArgumentEdit, Task<Given>> } {
    const [{ set }] = queue as [Task<Given>];
    const made = this.blockEditsOf(set);
    // The index of a new block is where it ends up, but the blocks around it may have moved.
    const moved = (path: string): string =>
      path.replace(/^.*(?=\.[^.]*$)/, (outer) => renumbered(outer, made) ?? outer);
    const tasks = new Map<ArgumentEdit, Task<Given>>(
      [
        ...queue.filter((task) => task.set === set),
        ...set.edits.flatMap((edit) => (edit.kind === "set" ? { set, edit } : [])),
      ].map((task) => [{ ...task.edit, path: moved(task.edit.path) }, task]),
    );
    const [edit, ...companions] = [...tasks.keys()] as [BlockEdit, ...ArgumentEdit[]];
    return { goal: { address: set.address, argument: edit.path, value: NULL, edit, companions }, tasks };
  }

  /** A `dynamic` block may take some of a new block's arguments from elsewhere than its element. */
  private corrections({ set, edit }: Task<Given, BlockEdit>): Task<Given, SetArgument>[] {
    if (edit.kind !== "add") return [];
    return misfits(edit, argumentsIn(this.revision.context, set.address)).map(([name, value = null]) => ({
      set,
      edit: { kind: "set", path: `${edit.path}.${name}`, value, accepts: (given) => edit.accepts(name, given) },
    }));
  }

  private record(found: Rewrite, goals: readonly (readonly [Goal, Task<Given>])[]): void {
    for (const [goal, { set, edit }] of goals) {
      const candidate = found.reached.get(goal);
      if (candidate) this.made.get(set)?.push({ edit, kind: candidate.kind, at: candidate.at });
      else this.failed.set(set, { goal, obstacles: found.obstacles.get(goal) ?? [] });
    }
    this.revision.advance(found.changes);
    this.dropped.push(...found.dropped);
  }
}

function listsOf({ address, edits }: EditSet, kinds: readonly ArgumentEdit["kind"][]): string[] {
  return edits.flatMap(({ kind, path }) => (kinds.includes(kind) ? `${address}.${listOf(path)}` : []));
}

/** Makes as many of the sets as can be proved. The number of proofs does not grow with the instances. */
export function editSets<Given extends EditSet>(
  context: EditContext,
  sets: readonly Given[],
  options: EditOptions,
): EditedSets<Given> {
  const attempt = new Attempt(context, sets, options);
  const { revision, made, failed, dropped } = attempt;
  // The index of a new block counts on the other additions and removals in its list.
  const lists = new Map(
    [...failed].flatMap(([set, failure]) => listsOf(set, ["add", "remove"]).map((list) => [list, failure])),
  );
  for (const set of sets) {
    const failure = listsOf(set, ["add"])
      .map((list) => lists.get(list))
      .find(Boolean);
    if (failure && !failed.has(set)) failed.set(set, failure);
  }
  const left = sets.filter((set) => !failed.has(set));
  const isHalfMade = [...failed.keys()].some((set) => made.get(set)?.length);
  if (!isHalfMade) return { revision, made: new Map(left.map((set) => [set, made.get(set) ?? []])), failed, dropped };
  const again = editSets(context, left, options);
  return { ...again, failed: new Map([...failed, ...again.failed]) };
}
