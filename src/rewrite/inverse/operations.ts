// What the operands of an operation must be for it to give a value. These are guesses, which the proof then checks.
import { isIPv4 } from "node:net";
import { asNumber } from "../../hcl/convert.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import type { Binary } from "../../hcl/syntax/ast.ts";
import { namesIn } from "../../hcl/syntax/walk.ts";
import { type Plain, toPlain, type Value } from "../../hcl/values.ts";
import { type Assignment, operandValues, type Solution, type Step, stepsOf } from "./assignment.ts";
import { solveItems, solveParts } from "./lists.ts";
import { piecesOfFormat, solveText, typedLike } from "./text.ts";

/** For each operator: the left operand from the result and the right one, and then the other way round. */
const ARITHMETIC: Readonly<Record<string, readonly ((result: number, other: number) => number)[]>> = {
  "*": [(result, other) => result / other, (result, other) => result / other],
  "+": [(result, other) => result - other, (result, other) => result - other],
  "-": [(result, other) => result + other],
  "/": [(result, other) => result * other],
};
const UNITS = new Set([1000, 1024, 1024 ** 2, 1024 ** 3]);
/** Each gives its argument back if that is already what it makes. */
const NORMALIZING = new Set(["lower", "upper", "trimspace", "chomp", "floor", "ceil", "abs", "tostring", "tonumber"]);

function numberOf(value: Value | undefined): number | undefined {
  const number = value && asNumber(value);
  return number?.kind === "number" ? number.value : undefined;
}

function assigning(old: Value | undefined, wanted: Plain | undefined, isUnordered?: boolean): Solution[] {
  return old && wanted !== undefined ? [[{ old, wanted, isUnordered }]] : [];
}

/** In `gb * 1024` and `10 + count.index` the constant is part of the formula, and stays. */
function solveArithmetic(expression: Binary, operands: readonly Value[], wanted: number): Solution[] {
  const isConstant = [expression.left, expression.right].map((operand) => namesIn(operand).length === 0);
  return (ARITHMETIC[expression.operator] ?? []).flatMap((solve, side) => {
    const [old, other] = [operands[side], numberOf(operands[1 - side])];
    const isFormula =
      (isConstant[side] && !isConstant[1 - side]) || (UNITS.has(numberOf(old) ?? 0) && expression.operator === "*");
    const result = other === undefined || isFormula ? Number.NaN : solve(wanted, other);
    // Nobody would write 4.8828125 GiB.
    return old && result >= 0 && Number.isSafeInteger(result * 4) ? assigning(old, typedLike(old, String(result))) : [];
  });
}

function hostNumberOf(address: Plain | undefined): number {
  if (typeof address !== "string" || !isIPv4(address)) return Number.NaN;
  return address.split(".").reduce((total, octet) => total * 256 + Number(octet), 0);
}

function solveCall(name: string, args: readonly Value[], { old, wanted, isUnordered }: Assignment): Solution[] {
  const [first, second, ...rest] = args;
  const text = first?.kind === "string" ? first.value : undefined;
  if (NORMALIZING.has(name)) return assigning(first, wanted, isUnordered);
  if (name === "join" && text && rest.length === 0) {
    // PVE takes any of these between tags, and gives back its own.
    const items = String(wanted ?? "").split(isUnordered ? /[;, ]+/ : text);
    return assigning(second, items.filter(Boolean), isUnordered);
  }
  if (name === "split" && text && Array.isArray(wanted)) return assigning(second, wanted.join(text));
  if (name === "cidrhost") {
    const host = (numberOf(second) ?? Number.NaN) + hostNumberOf(wanted) - hostNumberOf(toPlain(old));
    return host >= 0 ? assigning(second, host) : [];
  }
  const pieces = name === "format" && text !== undefined ? piecesOfFormat(text, args.slice(1)) : undefined;
  return pieces && typeof wanted === "string" ? solveText(pieces, wanted) : [];
}

function solveStep(step: Step, assignment: Assignment): Solution[] {
  const [{ expression, scope }, { wanted }] = [step, assignment];
  if (expression.kind === "call") return solveCall(expression.name, operandValues(step), assignment);
  if (expression.kind === "unary" && typeof wanted === "boolean") return assigning(operandValues(step)[0], !wanted);
  if (wanted === null || typeof wanted === "object" || wanted === "") return [];
  if (expression.kind === "binary") return solveArithmetic(expression, operandValues(step), Number(wanted));
  if (expression.kind !== "template") return [];
  const pieces = expression.parts.map((part) => (typeof part === "string" ? part : evaluate(part, scope)));
  return solveText(pieces, String(wanted));
}

/** The solutions of the operation that made a value, if one did. */
export function solveOperation(assignment: Assignment): Solution[] {
  const { old, wanted, isUnordered } = assignment;
  // A value that failed, as a template does for a null, has been through its operation before it was passed on.
  const last = stepsOf(old).at(-1);
  const own = last ? solveStep(last, assignment) : [];
  if (old.kind !== "list" || !Array.isArray(wanted)) return own;
  return [...own, ...solveParts(old, wanted), ...(isUnordered ? [] : solveItems(old, wanted))];
}
