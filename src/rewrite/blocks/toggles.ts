// `for_each = var.data ? [1] : []` is a switch. Its arms say what on and off mean, and are not lists of blocks.
import type { Module } from "../../hcl/configuration/module.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import type { Scope } from "../../hcl/evaluate/scope.ts";
import type { Place } from "../../hcl/origins.ts";
import type { Block, Expression } from "../../hcl/syntax/ast.ts";
import { operandsOf, pathOf } from "../../hcl/syntax/walk.ts";
import type { Plain } from "../../hcl/values.ts";
import type { Assignment } from "../inverse/assignment.ts";
import { type Branch, branchesOf, solveCondition, testedBy } from "../inverse/conditionals.ts";
import { FURTHEST, inputsOf } from "./arguments.ts";
import { elementFor, valueRead } from "./elements.ts";

export interface Toggle extends Branch {
  readonly arms: readonly Place[];
}

/** The expression inside parentheses or a conversion such as `toset()`. */
function unwrapped(expression: Expression): Expression {
  const wraps = expression.kind === "parentheses" || (expression.kind === "call" && /^to/.test(expression.name));
  const [inner] = wraps ? operandsOf(expression) : [];
  return inner ? unwrapped(inner) : expression;
}

/** The conditionals that a collection comes through. */
export function togglesBehind(expression: Expression, scope: Scope, module: Module, depth = 0): Toggle[] {
  const inputs = depth < FURTHEST ? inputsOf(expression, scope, module) : [];
  const inner = inputs.flatMap((input) => togglesBehind(...input, depth + 1));
  if (expression.kind !== "conditional") return inner;
  const arms = [expression.whenTrue, expression.whenFalse].map(unwrapped);
  return [...branchesOf([{ expression, scope }]).map((branch) => ({ ...branch, arms })), ...inner];
}

export function isArm(place: Place, toggles: readonly Toggle[]): boolean {
  return toggles.some(({ arms }) => arms.includes(place));
}

export function turningOff(toggle: Toggle): Assignment[] {
  return solveCondition(toggle).flat();
}

/** Sets the switch, or gives what the condition finds unset the value that the block's content needs of it. */
export function turningOn(toggle: Toggle, generator: Block, values: ReadonlyMap<string, Plain>): Assignment[] {
  const { condition, other } = toggle;
  const tested = testedBy(condition.expression)?.tested;
  if (!tested) return solveCondition(toggle).flat();
  const arm = unwrapped(other);
  const { value: element } = elementFor(generator, "", values);
  const throughArm = arm.kind !== "tuple" ? [element] : arm.items[0]?.kind === "literal" ? undefined : element;
  const start = pathOf(tested);
  const wanted = (start && valueRead(generator, start, values)) ?? throughArm;
  return wanted === undefined ? [] : [{ old: evaluate(tested, condition.scope), wanted }];
}
