import { asBool, asNumber } from "../convert.ts";
import { equal } from "../equality.ts";
import type { Binary, Unary } from "../syntax/ast.ts";
import { blockedBy, bool, failure, findUnknown, isInstance, list, number, type Value } from "../values.ts";

const NUMERIC: Readonly<Record<string, (a: number, b: number) => number | boolean>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => (b === 0 ? a : a % b || 0),
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

export function applyUnary({ operator }: Unary, value: Value): Value {
  const operand = operator === "!" ? asBool(value) : asNumber(value);
  if (operand.kind === "unknown") return blockedBy(operand, operator, [operand]);
  return operand.kind === "bool" ? bool(!operand.value) : number(-operand.value);
}

/** One side that settles the result hides whatever is wrong with the other, as in current Terraform and OpenTofu. */
function applyLogical(operator: string, operands: Value[]): Value {
  const settling = operator === "||";
  const sides = operands.map(asBool);
  if (sides.some((side) => side.kind === "bool" && side.value === settling)) return bool(settling);
  const blocker = sides.find((side) => side.kind === "unknown");
  return blocker ? blockedBy(blocker, operator, sides) : bool(!settling);
}

function applyEquality(operator: string, left: Value, right: Value): Value {
  const blocker = findUnknown(list([left, right]));
  if (!blocker) return bool(equal(left, right) === (operator === "=="));
  // `object != null` is the usual guard, and holds however little of the object is known.
  const kinds = [left, right].map((side) => (isInstance(side) ? "map" : side.kind));
  const differInKind = kinds[0] !== kinds[1] && !kinds.includes("unknown");
  return differInKind && blocker.cause !== "error"
    ? bool(operator === "!=")
    : blockedBy(blocker, operator, [left, right]);
}

export function applyBinary(expression: Binary, left: Value, right: Value): Value {
  const { operator } = expression;
  if (operator === "&&" || operator === "||") return applyLogical(operator, [left, right]);
  const compute = NUMERIC[operator];
  if (!compute) return applyEquality(operator, left, right);
  const [a, b] = [asNumber(left), asNumber(right)];
  if (a.kind === "unknown") return blockedBy(a, operator, [a, b]);
  if (b.kind === "unknown") return blockedBy(b, operator, [a, b]);
  const result = compute(a.value, b.value);
  if (typeof result === "boolean") return bool(result);
  return Number.isNaN(result) ? failure("the result is not a number", expression) : number(result);
}
