import { remember } from "../support/collections.ts";
import { COST, spend } from "./budget.ts";
import { type ListValue, list, type MapValue, map, type Value } from "./values.ts";

export type Type =
  | { readonly kind: "any" | "string" | "number" | "bool" }
  | { readonly kind: "list" | "set" | "map"; readonly element: Type }
  | { readonly kind: "tuple"; readonly elements: readonly Type[] }
  | { readonly kind: "object"; readonly attributes: ReadonlyMap<string, AttributeType> };

export interface AttributeType {
  readonly type: Type;
  readonly optional: boolean;
  readonly fallback?: Value | undefined;
}

export const ANY: Type = { kind: "any" };

/** The key to cache on: a value is copied whenever its trail grows, but its contents are not. */
export function contentsOf(collection: ListValue | MapValue): object {
  return collection.kind === "list" ? collection.items : collection.entries;
}

const types = new WeakMap<object, Type>();

/** It has no elements to show their type, so a primitive one is noted for `typeOf`. */
export function emptyCollection(kind: "list" | "set" | "map", element: Type): Value {
  const empty = kind === "map" ? map([], kind) : list([], kind);
  if (partsOf(element).length === 0) types.set(contentsOf(empty), { kind, element });
  return empty;
}

/** Nulls and unknowns do not record a type, so they fit any. */
export function typeOf(value: Value): Type {
  if (value.kind === "null" || value.kind === "unknown") return ANY;
  if (value.kind !== "list" && value.kind !== "map") return { kind: value.kind };
  const structure = remember(
    types,
    contentsOf(value),
    (): Type =>
      value.kind === "list"
        ? { kind: "tuple", elements: value.items.map(typeOf) }
        : objectType(Array.from(value.entries, ([name, item]) => [name, typeOf(item)])),
  );
  if (value.flavour === "tuple" || value.flavour === "object") return structure;
  return { kind: value.flavour, element: remember(types, structure, () => unify(partsOf(structure)) ?? ANY) };
}

/** The type to which all of these convert. A clash further down leaves that part as it is. */
export function unify(candidates: readonly Type[]): Type | undefined {
  spend(COST.element + candidates.length * COST.visit);
  const known = candidates.filter((type) => type.kind !== "any");
  const [first] = known;
  if (!first || known.every((type) => type === first)) return first ?? ANY;
  const kinds = new Set(known.map((type) => type.kind));
  const only = (...allowed: Type["kind"][]): boolean => [...kinds].every((kind) => allowed.includes(kind));
  const common = (part: (type: Type) => Type | undefined): Type => unify(known.map((type) => part(type) ?? ANY)) ?? ANY;

  if (only("string", "number", "bool")) {
    if (kinds.has("string")) return { kind: "string" };
    return kinds.size === 1 ? first : undefined;
  }
  if (first.kind === "tuple" && known.every((type) => haveSameParts(type, first))) {
    return { kind: "tuple", elements: first.elements.map((_, index) => common((type) => partsOf(type)[index])) };
  }
  if (first.kind === "object" && known.every((type) => haveSameParts(type, first))) {
    const attribute = (name: string): Type =>
      common((type) => (type.kind === "object" ? type.attributes.get(name)?.type : undefined));
    return objectType(Array.from(first.attributes.keys(), (name) => [name, attribute(name)]));
  }
  if (!only("map", "object") && !only("list", "set", "tuple")) return undefined;
  // Tuples take on the type of a set, where they would share theirs with a list.
  const sets = known.filter((type) => type.kind === "set" && type.element.kind !== "any" && !kinds.has("list"));
  const element = unify((sets.length > 0 ? sets : known).flatMap(partsOf)) ?? ANY;
  if (only("map", "object")) return { kind: "map", element };
  return { kind: kinds.has("set") && !kinds.has("list") ? "set" : "list", element };
}

function haveSameParts(a: Type, b: Type): boolean {
  if (a.kind === "tuple" && b.kind === "tuple") return a.elements.length === b.elements.length;
  if (a.kind !== "object" || b.kind !== "object" || a.attributes.size !== b.attributes.size) return false;
  return [...a.attributes.keys()].every((name) => b.attributes.has(name));
}

function partsOf(type: Type): readonly Type[] {
  if (type.kind === "tuple") return type.elements;
  if (type.kind === "object") return Array.from(type.attributes.values(), (attribute) => attribute.type);
  return "element" in type ? [type.element] : [];
}

function objectType(attributes: [string, Type][]): Type {
  return { kind: "object", attributes: new Map(attributes.map(([name, type]) => [name, { type, optional: false }])) };
}
