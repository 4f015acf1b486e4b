import { isPrimitive, type ListValue, type Plain, toPlain, type Value } from "../../hcl/values.ts";
import { type Assignment, MOST_OPERATIONS, operandValues, type Solution, stepsOf } from "./assignment.ts";

/** These keep the items that they are given, and at most sort them or drop some. */
const REGROUPING = new Set(["concat", "flatten", "sort", "distinct", "compact", "setunion", "reverse"]);

/** Providers convert between 8 and "8". */
export function isSameItem(one: Plain | undefined, other: Plain | undefined): boolean {
  return typeof one === "object" || typeof other === "object"
    ? JSON.stringify(one) === JSON.stringify(other)
    : String(one) === String(other);
}

function has(items: readonly Plain[], item: Plain | undefined): boolean {
  return items.some((each) => isSameItem(each, item));
}

/** The lists that a computed one is made from, or else itself. */
function partsOf(value: ListValue, depth = 0): ListValue[] {
  const last = value.trail ? undefined : stepsOf(value).at(-1);
  const { expression } = last ?? {};
  const regroups = expression?.kind === "for" || (expression?.kind === "call" && REGROUPING.has(expression.name));
  const isList = (each: Value): each is ListValue => each.kind === "list";
  const inner = (last && regroups ? operandValues(last) : value.items).filter(isList);
  return inner.length === 0 || depth === MOST_OPERATIONS ? [value] : inner.flatMap((each) => partsOf(each, depth + 1));
}

/** Each item that goes leaves the part that has it. New ones join one part: the last, by custom the instance's own, first. */
export function solveParts(old: ListValue, wanted: readonly Plain[]): Solution[] {
  const parts = partsOf(old);
  const items = old.items.map((item) => toPlain(item) ?? null);
  if (parts[0] === old) return [];
  const added = wanted.filter((item) => !has(items, item));
  const changesWith = (target: ListValue | undefined): Assignment[] =>
    parts.flatMap((part) => {
      const own = part.items.map((item) => toPlain(item) ?? null);
      const kept = own.filter((item) => has(wanted, item) || !has(items, item));
      const isChanged = kept.length < own.length || part === target;
      return isChanged ? { old: part, wanted: part === target ? [...kept, ...added] : kept, isUnordered: true } : [];
    });
  return (added.length > 0 ? parts.toReversed() : [undefined]).map(changesWith).filter(({ length }) => length > 0);
}

/** `[var.first, var.second]` is changed through its items. In a set of tags, one that goes says nothing about one that comes. */
export function solveItems(old: ListValue, wanted: readonly Plain[]): Solution[] {
  if (old.items.length !== wanted.length || !old.items.every(isPrimitive)) return [];
  const changed = old.items.flatMap((item, index) =>
    isSameItem(toPlain(item), wanted[index]) ? [] : { old: item, wanted: wanted[index] ?? null },
  );
  return changed.length > 0 ? [changed] : [];
}
