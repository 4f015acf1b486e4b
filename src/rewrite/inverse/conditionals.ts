import { asBool } from "../../hcl/convert.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import type { Expression } from "../../hcl/syntax/ast.ts";
import { constantOf, namesIn } from "../../hcl/syntax/walk.ts";
import { type Plain, toPlain, type Value } from "../../hcl/values.ts";
import { type Assignment, type Solution, type Step, stepsOf } from "./assignment.ts";
import { isSameItem } from "./lists.ts";

/** A conditional that a value came through. */
export interface Branch {
  readonly condition: Step;
  readonly holds: boolean;
  /** The arm that was not taken. */
  readonly other: Expression;
}

export function branchesOf(steps: readonly Step[]): Branch[] {
  return steps.flatMap(({ expression, scope }) => {
    if (expression.kind !== "conditional") return [];
    const condition = asBool(evaluate(expression.condition, scope));
    if (condition.kind !== "bool") return [];
    const other = condition.value ? expression.whenFalse : expression.whenTrue;
    return { condition: { expression: expression.condition, scope }, holds: condition.value, other };
  });
}

/** What a condition asks to be set, as `x` in `x != null`, `x >= 0` or `length(x) > 0`, and its value while it is not. */
export function testedBy(condition: Expression): { readonly tested: Expression; readonly unset: Plain } | undefined {
  if (condition.kind === "parentheses") return testedBy(condition.inner);
  if (condition.kind !== "binary") return undefined;
  const { left, right, operator } = condition;
  if (operator === "&&" || operator === "||") return testedBy(left);
  const isNegative = right.kind === "unary" && right.operator === "-";
  const constant = isNegative ? -Number(constantOf(right.operand)) : constantOf(right);
  const unset = typeof constant === "number" && (operator === ">=" || operator === "<") ? constant - 1 : constant;
  if (unset !== null && unset !== "" && !(typeof unset === "number" && unset <= 0)) return undefined;
  const [measured] = left.kind === "call" && left.name === "length" ? left.args : [];
  return measured ? { tested: measured, unset: [] } : { tested: left, unset };
}

/** Only a switch, or whether something is set. To give a guest another role for the sake of its memory would be absurd. */
export function solveCondition({ condition: { expression, scope }, holds }: Branch): Solution[] {
  const test = testedBy(expression);
  if (!test) return [[{ old: evaluate(expression, scope), wanted: !holds }]];
  const old = evaluate(test.tested, scope);
  return isSameItem(toPlain(old), test.unset) ? [] : [[{ old, wanted: test.unset }]];
}

function otherValue({ condition, other }: Branch): Value {
  return evaluate(other, condition.scope);
}

/** Whether `on ? 1 : 0` would have to become `on ? 0 : 0`. */
export function isOtherArm({ old, wanted }: Assignment): boolean {
  return branchesOf(stepsOf(old)).some(
    (branch) => namesIn(branch.other).length === 0 && isSameItem(toPlain(otherValue(branch)), wanted),
  );
}

/** Takes the other arm, by way of the condition, or by setting what both that arm and the condition read. */
export function solveBranches(assignment: Assignment): Solution[] {
  const { old, wanted } = assignment;
  return branchesOf(stepsOf(old)).flatMap((branch) => {
    const other = otherValue(branch);
    const plain = toPlain(other);
    const isEmpty = [null, "", 0, []].some((each) => isSameItem(each, wanted));
    if (isSameItem(plain, wanted) || (plain === null && isEmpty)) return solveCondition(branch);
    const isGuard = testedBy(branch.condition.expression) && namesIn(branch.other).length > 0;
    return isGuard ? [[{ ...assignment, old: other }]] : [];
  });
}
