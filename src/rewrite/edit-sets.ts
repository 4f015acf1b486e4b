import type { Span } from "../hcl/source.ts";
import { NULL } from "../hcl/values.ts";
import { groupBy } from "../support/collections.ts";
import { blocksAround } from "./blocks/arguments.ts";
import type { EditContext } from "./context.ts";
import { Revision } from "./draft.ts";
import { argumentOf, type Goal, keyOf, type Obstacle, type Reader } from "./goal.ts";
import { reaches } from "./proof.ts";
import { type AddBlock, type ArgumentEdit, type BlockEdit, goalOf, misfits, reshape, type SetArgument } from "./reshape.ts";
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

/** One try at making every edit of some sets. */
class Attempt<Given extends EditSet> implements EditedSets<Given> {
  readonly revision: Revision;
  readonly made: Map<Given, MadeEdit[]>;
  readonly failed = new Map<Given, Failure>();
  readonly dropped: string[] = [];

  constructor(
    context: EditContext,
    sets: readonly Given[],
    private readonly options: EditOptions,
  ) {
    this.revision = new Revision(context);
    this.made = new Map(sets.map((set) => [set, []]));
    const tasks = sets.flatMap((set) => set.edits.map((edit) => ({ set, edit })));
    // Arguments come first, while their paths hold.
    this.set(tasks.filter((task): task is Task<Given, SetArgument> => task.edit.kind === "set"));
    const added = this.reshape(tasks.filter((task): task is Task<Given, BlockEdit> => task.edit.kind !== "set"));
    this.set(added.flatMap((task) => this.corrections(task)));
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

  /** Removals go from the back and additions from the front, so that each index holds when its turn comes. */
  private reshape(tasks: readonly Task<Given, BlockEdit>[]): Task<Given, AddBlock>[] {
    const byPath = tasks.toSorted((a, b) => a.edit.path.localeCompare(b.edit.path, "en", { numeric: true }));
    const ordered = [
      ...byPath.filter(({ edit }) => edit.kind === "remove").reverse(),
      ...byPath.filter(({ edit }) => edit.kind === "add"),
    ];
    const queues = [...groupBy(ordered, ({ set }) => set.address).values()];
    for (let round = 0; queues.some((queue) => round < queue.length); round++) {
      const own = queues.flatMap((queue) => queue[round] ?? []).filter(({ set }) => !this.failed.has(set));
      const goals = own.map(
        (task) =>
          [{ address: task.set.address, argument: task.edit.path, value: NULL, edit: task.edit }, task] as const,
      );
      if (goals.length > 0)
        this.record(
          reshape(
            this.revision.context,
            goals.map(([goal]) => goal),
          ),
          goals,
        );
    }
    return ordered.filter(
      (task): task is Task<Given, AddBlock> => task.edit.kind === "add" && !this.failed.has(task.set),
    );
  }

  /** A `dynamic` block may take some of a new block's arguments from elsewhere than its element. */
  private corrections({ set, edit }: Task<Given, AddBlock>): Task<Given, SetArgument>[] {
    const after = this.revision.context.configuration.instances.get(set.address)?.arguments() ?? new Map();
    return misfits(edit, after).map(([name, value = null]) => ({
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
  return edits.flatMap(({ kind, path }) => (kinds.includes(kind) ? `${address}.${path.replace(/\[\d+\]$/, "")}` : []));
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
