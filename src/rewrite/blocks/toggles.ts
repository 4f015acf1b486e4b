// `for_each = var.data ? [1] : []` is a switch. Its arms say what on and off mean, and are not lists of blocks.
import type { Instance } from "../../hcl/configuration/instance.ts";
import type { Module } from "../../hcl/configuration/module.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import type { Scope } from "../../hcl/evaluate/scope.ts";
import type { Place } from "../../hcl/origins.ts";
import type { Expression } from "../../hcl/syntax/ast.ts";
import { operandsOf } from "../../hcl/syntax/walk.ts";
import type { Value } from "../../hcl/values.ts";
import { type CandidateEdit, candidateAt, fill, overwrite } from "../place-edits.ts";
import { rank } from "../ranking.ts";
import { placeOf } from "../users.ts";
import { FURTHEST, inputsOf } from "./arguments.ts";

export interface Toggle {
  /** The value that the condition tests, without a `!`. */
  readonly setting: Value;
  readonly arms: readonly Place[];
}

/** The expression inside parentheses, a `!` or a conversion such as `toset()`. */
function unwrapped(expression: Expression): Expression {
  const { kind } = expression;
  const wraps = kind === "parentheses" || kind === "unary" || (kind === "call" && /^to/.test(expression.name));
  const [inner] = wraps ? operandsOf(expression) : [];
  return inner ? unwrapped(inner) : expression;
}

/** The conditionals that a collection comes through. */
export function togglesBehind(expression: Expression, scope: Scope, module: Module, depth = 0): Toggle[] {
  const inputs = depth < FURTHEST ? inputsOf(expression, scope, module) : [];
  const inner = inputs.flatMap((input) => togglesBehind(...input, depth + 1));
  if (expression.kind !== "conditional") return inner;
  const { condition, whenTrue, whenFalse } = expression;
  return [{ setting: evaluate(unwrapped(condition), scope), arms: [whenTrue, whenFalse].map(unwrapped) }, ...inner];
}

export function isArm(place: Place, toggles: readonly Toggle[]): boolean {
  return toggles.some(({ arms }) => arms.includes(place));
}

export function editsToFlip(instance: Instance, { setting }: Toggle): CandidateEdit[] {
  if (setting.kind !== "bool") return [];
  const { source, overrides } = rank(instance, setting, undefined);
  return [...overrides, ...(source ? [source] : [])].flatMap((spot) =>
    candidateAt(
      placeOf(spot),
      spot.kind === "unset-key" ? fill(spot, !setting.value) : overwrite(spot, !setting.value),
    ),
  );
}
