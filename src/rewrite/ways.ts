import type { Instance } from "../hcl/configuration/instance.ts";
import { placesOn, trailOf } from "../hcl/origins.ts";
import type { SpanEdit } from "../hcl/source.ts";
import { fromPlain, type Plain, toPlain, type Value } from "../hcl/values.ts";
import { blocksAround, nameOf } from "./blocks/arguments.ts";
import type { Goal } from "./goal.ts";
import { type Assignment, MOST_OPERATIONS, type Solution, stepsOf } from "./inverse/assignment.ts";
import { isOtherArm, solveBranches } from "./inverse/conditionals.ts";
import { solveEnclosing } from "./inverse/enclosing.ts";
import { solveOperation } from "./inverse/operations.ts";
import { editItems } from "./members.ts";
import { append, type CandidateEdit, fill, overwrite } from "./place-edits.ts";
import { isCalledModule, isWritten, type Ranking, rank } from "./ranking.ts";
import { type PlaceOrKey, placeOf, traced } from "./users.ts";

/** An assignment, made at one of the spots behind its value. */
export interface Write extends Assignment {
  readonly spot: PlaceOrKey;
}

/** Writes that together may reach a goal. */
export type Way = readonly Write[];

/** The ways to a goal, in the order in which a careful owner would try them. */
export interface Ways {
  /** Changes the literal that the value comes from. It is among the preferred ones too. */
  readonly source?: Way | undefined;
  readonly preferred: readonly Way[];
  /** Worse than a pin. */
  readonly lastResorts: readonly Way[];
}

const MOST_WAYS = 16;

/** A list keeps its references apart from its literals. With both on its trail it can be ranked like any value. */
export function withRoute(value: Value): Value {
  return value.route ? { ...value, trail: trailOf([...placesOn(value.route), ...placesOn(value.trail)]) } : value;
}

function at(spots: readonly (PlaceOrKey | undefined)[], assignment: Assignment): Way[] {
  return spots.flatMap((spot) => (spot ? [[{ ...assignment, spot }]] : []));
}

/** A node is taken as it is, or as the one item of a list. */
function directWays({ source, overrides, detours, lastResorts }: Ranking, assignment: Assignment, goal: Goal): Ways {
  // A key in front of a sensitive fallback would lose the mark.
  const preferred = [...(goal.sensitive ? [] : overrides), source, ...detours];
  const ways = at(preferred, assignment);
  return {
    source: ways.find(([write]) => write?.spot === source),
    preferred: ways,
    lastResorts: at(lastResorts, assignment),
  };
}

/** Whether the provider takes a list, or text that is joined from one, in any order. */
function isUnordered({ accepts }: Goal, wanted: Plain): boolean {
  const items = typeof wanted === "string" ? wanted.split(";") : Array.isArray(wanted) ? wanted : [];
  if (!accepts || items.length === 0) return false;
  // With one item there is no other order to ask about, and the first of its kind may as well go last.
  if (items.length === 1) return true;
  return accepts(fromPlain(typeof wanted === "string" ? items.toReversed().join(";") : items.toReversed()));
}

/** Finds the spots behind the values of one instance. */
export class WayFinder {
  constructor(
    readonly instance: Instance,
    private readonly unitDirectory: string | undefined,
  ) {}

  toGoal(goal: Goal, old: Value | undefined): Ways {
    const byItem = !goal.isSetting && !!old && traced(old) !== old;
    const wanted = toPlain(byItem ? traced(goal.value) : goal.value);
    if (wanted === undefined) return { preferred: [], lastResorts: [] };
    if (!old) return goal.isSetting ? this.byNewArgument(goal, wanted) : { preferred: [], lastResorts: [] };
    if (!goal.isSetting)
      return directWays(rank(this.instance, traced(old), this.unitDirectory), { old: traced(old), wanted }, goal);
    const assignment = { old, wanted, isUnordered: isUnordered(goal, wanted) };
    const iterated = blocksAround(this.instance, goal.argument).flatMap(({ collection }) => collection ?? []);
    const { source, lastResorts } = this.rank(old);
    return {
      source: isOtherArm(assignment) ? undefined : at([source], assignment)[0],
      preferred: this.toAssignment(assignment, iterated),
      lastResorts: at(lastResorts, assignment),
    };
  }

  /** @param iterated The collections of the `dynamic` blocks in which the value is used. */
  toAssignment(assignment: Assignment, iterated: readonly Value[] = [], depth = 0): Way[] {
    const { source, overrides, detours } = this.rank(assignment.old);
    const solved = (solutions: readonly Solution[]): Way[] =>
      depth === MOST_OPERATIONS ? [] : solutions.flatMap((solution) => this.toSolution(solution, iterated, depth + 1));
    const wholes = solveEnclosing(assignment, iterated).flatMap((whole) => {
      const ranking = this.rank(whole.old);
      return at([...ranking.overrides, ...ranking.detours.filter(({ kind }) => kind === "unset-key")], {
        ...whole,
        isWhole: true,
      });
    });
    // Nobody would write `false ? 1 : 0`, so an operand stays, and its whole operation is replaced.
    const operand = depth > 0 ? stepsOf(assignment.old)[0]?.expression : undefined;
    // A key in a variable file of its own is further from the instance than the default that it would override.
    const isGeneral = ([write]: Way): boolean => write?.spot.kind === "unset-key" && write.spot.container.start === 0;
    return [
      ...wholes.filter((way) => !isGeneral(way)),
      ...at(overrides, assignment),
      ...solved(solveBranches(assignment)),
      ...at([isOtherArm(assignment) ? undefined : source], assignment),
      ...solved(solveOperation(assignment)),
      ...wholes.filter(isGeneral),
      ...at(
        detours.filter((spot) => spot !== operand),
        assignment,
      ),
    ].slice(0, MOST_WAYS);
  }

  /** The edits for a value that is no subject, and so has no users to ask. */
  editsTo(assignment: Assignment): CandidateEdit[] {
    return editsAlong(this.toAssignment(assignment, [], 1));
  }

  /** Only the ways through the operation that made a value. */
  toOperands(assignment: Assignment): Way[] {
    return solveOperation(assignment).flatMap((solution) => this.toSolution(solution, [], 1));
  }

  private toSolution(solution: Solution, iterated: readonly Value[], depth: number): Way[] {
    return solution
      .map((assignment) => this.toAssignment(assignment, iterated, depth))
      .reduce((ways, next) => ways.flatMap((way) => next.map((more) => [...way, ...more])).slice(0, MOST_WAYS), [[]]);
  }

  private rank(value: Value): Ranking {
    return rank(this.instance, withRoute(value), this.unitDirectory, { mayBeNamedAfter: true });
  }

  private byNewArgument({ argument }: Goal, wanted: Plain): Ways {
    const { body: container } = blocksAround(this.instance, argument).at(-1) ?? this.instance;
    const ways = at([{ kind: "unset-key", container, key: nameOf(argument) }], { old: fromPlain(null), wanted });
    return isCalledModule(this.instance.module, this.unitDirectory)
      ? { preferred: [], lastResorts: ways }
      : { preferred: ways, lastResorts: [] };
  }
}

/** In the type of the literal that it replaces: where the owner quotes a number, so does the edit. */
function spelledLike(spot: PlaceOrKey, wanted: Plain): Plain {
  if (spot.kind !== "literal" || typeof wanted === "object") return wanted;
  if (typeof spot.value === "string") return String(wanted);
  return typeof spot.value === "number" && /^(0|[1-9]\d{0,14})$/.test(String(wanted)) ? Number(wanted) : wanted;
}

/** Undefined if there is no safe way to write it. */
export function editsOf(
  { spot, old, wanted, isUnordered = false }: Write,
  { isSetting, sensitive = old.isSensitive }: Pick<Goal, "isSetting" | "sensitive">,
): SpanEdit[] | undefined {
  if (spot.kind === "unset-key") return fill(spot, wanted);
  const isList = old.kind === "list" && Array.isArray(wanted);
  if (!isSetting) {
    if (isList && wanted.length === old.items.length + 1) return append(spot, wanted.at(-1) as Plain);
    return overwrite(spot, wanted, !!sensitive && spot.kind !== "literal");
  }
  if (!isWritten(spot)) return overwrite(spot, wanted, !!old.isSensitive);
  return (isList && editItems(spot, old, wanted, isUnordered)) || overwrite(spot, spelledLike(spot, wanted));
}

export function editsAlong(ways: readonly Way[]): CandidateEdit[] {
  return ways.flatMap((way) => {
    const edits = way.map((write) => editsOf(write, { isSetting: true }));
    const [{ spot }] = way as [Write];
    return edits.every((each) => !!each) ? { at: placeOf(spot), edits: edits.flat() } : [];
  });
}
