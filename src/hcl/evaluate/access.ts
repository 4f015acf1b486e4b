import { COST, spend } from "../budget.ts";
import { asNumber, asString } from "../convert.ts";
import { asFallback, placesOn, unsetKeysIn, waysToSet } from "../origins.ts";
import type { Span } from "../source.ts";
import type { Expression } from "../syntax/ast.ts";
import {
  blockedBy,
  failure,
  isPrimitive,
  type ListValue,
  list,
  type MapValue,
  number,
  sortedEntries,
  string,
  type Unknown,
  type Value,
} from "../values.ts";

function withoutOrigins(value: Value): Value {
  spend(COST.expression);
  const bare = { ...value, trail: undefined, route: undefined, bypassed: undefined };
  if (bare.kind === "list") return { ...bare, items: bare.items.map(withoutOrigins) };
  if (bare.kind !== "map") return bare;
  return { ...bare, entries: new Map([...bare.entries].map(([key, item]) => [key, withoutOrigins(item)])) };
}

/**
 * `hosts[0]` and `hosts[i % 3]` choose from a list of what there is. The element describes that choice and not the
 * chooser, so it must not be offered for editing even if only one instance happens to use it.
 */
function picksFromInventory(item: Value, key: Value, keyExpression: Expression): boolean {
  if (keyExpression.kind === "literal") return item.kind === "string";
  return placesOn(key.trail).some((place) => place.kind === "binary" && place.operator === "%");
}

function selectItem(target: ListValue, key: Value, at: Expression): Value {
  const index = asNumber(key);
  if (index.kind === "unknown") return index;
  const item = target.flavour === "set" ? undefined : target.items[index.value];
  if (!item) return failure("the list has no such index", at);
  return picksFromInventory(item, key, at) ? withoutOrigins(item) : item;
}

function selectEntry(target: MapValue, name: string, at: Span): Value {
  return target.entries.get(name) ?? asFallback(failure("the map has no such key", at), unsetKeysIn(target, name));
}

/** `target[key]`, where `at` is the expression of the key. */
export function select(target: Value, key: Value, at: Expression): Value {
  if (target.kind === "unknown" && target.cause === "error") return target;
  if (key.kind === "unknown") return blockedBy(key, "index", [target, key]);
  if (target.kind === "list") return selectItem(target, key, at);
  if (isPrimitive(target)) return asFallback(failure(`a ${target.kind} has no attributes`, at), waysToSet(target));
  const name = asString(key);
  if (name.kind === "unknown") return name;
  if (target.kind === "map") return selectEntry(target, name.value, at);
  return target.members?.get(name.value) ?? blockedBy(target, "index", [target, name]);
}

/** `target[*]…`, where `follow` applies the keys to one element. */
export function splat(target: Value, follow: (element: Value) => Value): Value {
  if (target.kind === "null") return list([]);
  if (target.kind === "list") spend(target.items.length * COST.element);
  if (target.kind === "list") return list(target.items.map(follow), target.flavour === "tuple" ? "tuple" : "list");
  if (target.kind === "unknown" && !target.members) return blockedBy(target, "splat", [follow(target)]);
  return list([follow(target)]);
}

export interface Element {
  readonly key: Value;
  readonly value: Value;
}

/** The elements that `for`, `for_each` and `dynamic` visit, or what keeps them from being known. */
export function elementsOf(collection: Value, at: Span): Element[] | Unknown {
  if (collection.kind === "unknown") return collection;
  if (isPrimitive(collection)) return failure(`cannot iterate over a ${collection.kind}`, at);
  spend((collection.kind === "map" ? collection.entries.size : collection.items.length) * COST.element);
  if (collection.kind === "map") return sortedEntries(collection).map(([key, value]) => ({ key: string(key), value }));
  if (collection.flavour !== "set") return collection.items.map((value, index) => ({ key: number(index), value }));
  const blocker = collection.items.find((item) => item.kind === "unknown");
  return blocker ? blockedBy(blocker, "set", [collection]) : collection.items.map((value) => ({ key: value, value }));
}

/** Stands for every element of an unknown collection, so that what is done with them can still be compared. */
export function anyElementOf(collection: Unknown): Element {
  // Not an error itself, or `try` around a use of it would hide what else that use depends on.
  const blocker = collection.cause === "error" ? { ...collection, cause: "missing" as const } : collection;
  return { key: blockedBy(blocker, "key", [collection]), value: blockedBy(blocker, "element", [collection]) };
}
