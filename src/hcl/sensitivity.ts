import { remember } from "../support/collections.ts";
import { COST, spend } from "./budget.ts";
import type { Value } from "./values.ts";

const marked = new WeakMap<Value, Value>();

function withMark(value: Value, isSensitive: boolean): Value {
  spend(COST.expression);
  if (value.kind === "unknown") return value;
  if (value.kind === "list")
    return { ...value, isSensitive, items: value.items.map((item) => withMark(item, isSensitive)) };
  if (value.kind !== "map") return { ...value, isSensitive };
  const entries = new Map([...value.entries].map(([key, item]) => [key, withMark(item, isSensitive)]));
  return { ...value, isSensitive, entries };
}

/** Marks all that is known of a value, since whatever is taken from a sensitive collection is sensitive too. */
export function sensitive(value: Value): Value {
  return value.isSensitive ? value : remember(marked, value, () => withMark(value, true));
}

export function nonsensitive(value: Value): Value {
  return value.isSensitive ? withMark(value, false) : value;
}

/** What is computed from a sensitive value is sensitive. */
export function derivedFrom(operands: readonly Value[], result: Value): Value {
  return operands.some(({ isSensitive }) => isSensitive) ? sensitive(result) : result;
}
