import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import type { Scope } from "../../hcl/evaluate/scope.ts";
import type { Expression } from "../../hcl/syntax/ast.ts";
import { operandsOf } from "../../hcl/syntax/walk.ts";
import { childrenOf, type Plain, type Value } from "../../hcl/values.ts";

/** A value behind a subject, and what it has to become. */
export interface Assignment {
  readonly old: Value;
  readonly wanted: Plain;
  /** A list, or the text joined from one, whose order means nothing. */
  readonly isUnordered?: boolean | undefined;
  /** A whole collection for the sake of one member. The instance's uses of its other members stay as they are. */
  readonly isWhole?: boolean | undefined;
}

/** Assignments that are all needed, such as one for an address and one for its gateway. */
export type Solution = readonly Assignment[];

/** An expression that a value came through. */
export interface Step {
  readonly expression: Expression;
  readonly scope: Scope;
}

/** From the value's last use back to where it was made. */
export function stepsOf(value: Value): Step[] {
  const steps: Step[] = [];
  for (let link = value.kind === "list" ? value.route : value.trail; link; link = link.next) {
    const { place, scope } = link;
    if (scope && place.kind !== "datum") steps.push({ expression: place, scope: scope as Scope });
  }
  return steps;
}

/** How far a value is followed through operations. */
export const MOST_OPERATIONS = 6;

/** A larger collection is an inventory. To go through it for each of its guests would take quadratic time. */
export function isLarge(value: Value): boolean {
  return (value.kind === "list" ? value.items.length : value.kind === "map" ? value.entries.size : 0) > 64;
}

const OPERATIONS = new Set(["template", "binary", "unary", "call", "conditional", "for"]);

/** The operands that can be evaluated where the operation was. */
export function operandValues({ expression, scope }: Step): Value[] {
  const operands = expression.kind === "for" ? [expression.collection] : operandsOf(expression);
  return operands.map((operand) => evaluate(operand, scope));
}

/** A value, and all that it is computed from. Maps are left out: what is taken from one has a trail of its own. */
export function ingredientsOf(value: Value, depth = 0): Value[] {
  if (value.kind === "map" || isLarge(value)) return [];
  if (depth === MOST_OPERATIONS) return [value];
  const operations = stepsOf(value).filter(
    ({ expression }) =>
      OPERATIONS.has(expression.kind) && !(expression.kind === "call" && expression.name === "lookup"),
  );
  const parts = [...operations.flatMap(operandValues), ...childrenOf(value)];
  return [value, ...parts.flatMap((part) => ingredientsOf(part, depth + 1))];
}
