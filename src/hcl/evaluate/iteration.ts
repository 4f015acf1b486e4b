import type { Span } from "../source.ts";
import { blockedBy, failure, isPrimitive, number, sortedEntries, string, type Unknown, type Value } from "../values.ts";

export interface Element {
  readonly key: Value;
  readonly value: Value;
}

/** The elements that `for`, `for_each` and `dynamic` visit, or what keeps them from being known. */
export function elementsOf(collection: Value, at: Span): Element[] | Unknown {
  if (collection.kind === "unknown") return collection;
  if (isPrimitive(collection)) return failure(`cannot iterate over a ${collection.kind}`, at);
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
