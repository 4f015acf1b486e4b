import { remember } from "../support/collections.ts";
import { COST, spend } from "./budget.ts";
import { toSet } from "./equality.ts";
import { asFallback, type Origins, unsetKeysIn, waysToSet } from "./origins.ts";
import { ANY, type AttributeType, contentsOf, emptyCollection, type Type, typeOf, unify } from "./types.ts";
import {
  type BoolValue,
  bool,
  childrenOf,
  failure,
  type ListValue,
  list,
  type MapValue,
  map,
  NULL,
  type NumberValue,
  number,
  type StringValue,
  string,
  type Unknown,
  unknown,
  type Value,
} from "./values.ts";

/** A double reproduces any decimal of this many digits. Terraform's numbers hold about 150. */
const EXACT_DIGITS = 15;
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/;

function withOriginsOf<Result extends Origins>({ trail, route, bypassed }: Origins, result: Result): Result {
  if (route) return { ...result, trail, route, bypassed };
  return trail || bypassed ? { ...result, trail, bypassed } : result;
}

function mismatch(value: Value, wanted: string): Unknown {
  return withOriginsOf(value, { ...failure(`${wanted} is required, not this ${value.kind}`), inputs: [value] });
}

function imprecise(value: Value): Unknown {
  return unknown("unsupported", "a number has more digits than tfpx keeps", [value]);
}

function significantDigits(decimal: string): number {
  return decimal.replace(/[eE].*|\D/g, "").replace(/^0+/, "").length;
}

export function asString(value: Value): StringValue | Unknown {
  if (value.kind === "string" || value.kind === "unknown") return value;
  if (value.kind !== "number" && value.kind !== "bool") return mismatch(value, "a string");
  // Terraform prints some negative zeros with their sign, and does not arrive at others.
  if (Object.is(value.value, -0)) return imprecise(value);
  const text = String(value.value);
  if (value.kind === "bool" || Number.isSafeInteger(value.value)) return withOriginsOf(value, string(text));
  const isExact = /^-?\d+\.\d+$/.test(text) && significantDigits(text) <= EXACT_DIGITS;
  return isExact ? withOriginsOf(value, string(text)) : imprecise(value);
}

export function asNumber(value: Value): NumberValue | Unknown {
  if (value.kind === "number" || value.kind === "unknown") return value;
  if (value.kind !== "string" || !DECIMAL.test(value.value)) return mismatch(value, "a number");
  const parsed = Number(value.value);
  const isExact = /^[+-]?\d+$/.test(value.value) || significantDigits(value.value) <= EXACT_DIGITS;
  return isExact && Math.abs(parsed) <= Number.MAX_SAFE_INTEGER
    ? withOriginsOf(value, number(parsed))
    : imprecise(value);
}

export function asBool(value: Value): BoolValue | Unknown {
  if (value.kind === "bool" || value.kind === "unknown") return value;
  if (value.kind !== "string" || !/^(true|false|1|0)$/.test(value.value)) return mismatch(value, "a bool");
  return withOriginsOf(value, bool(value.value === "true" || value.value === "1"));
}

/** Converts as Terraform does, but a mismatch spoils only the element that has it. Origins survive. */
export function convert(value: Value, type: Type): Value {
  spend(COST.element);
  if (value.kind === "unknown" && value.members && type.kind === "object") {
    const { members } = value;
    return map(
      Array.from(type.attributes, ([name, attribute]) => [name, convertAttribute(members.get(name), attribute)]),
    );
  }
  if (value.kind === "null" || value.kind === "unknown") return value;
  switch (type.kind) {
    case "any":
      return value;
    case "string":
      return asString(value);
    case "number":
      return asNumber(value);
    case "bool":
      return asBool(value);
    case "object":
      return value.kind === "map" ? convertObject(value, type.attributes) : mismatch(value, "an object");
    case "tuple": {
      if (value.kind !== "list" || value.items.length !== type.elements.length) return mismatch(value, "a tuple");
      spend(COST.conversion);
      return withOriginsOf(value, list(value.items.map((item, index) => convert(item, type.elements[index] ?? ANY))));
    }
    default: {
      if (value.kind !== (type.kind === "map" ? "map" : "list")) return mismatch(value, `a ${type.kind}`);
      // Cached, because one large collection is often passed to every instance of a module.
      const results = remember(converted, type, () => new WeakMap());
      const result = remember(results, contentsOf(value), () => convertCollection(value, type.kind, type.element));
      return withOriginsOf(value, result);
    }
  }
}

const converted = new WeakMap<Type, WeakMap<object, Value>>();

function convertCollection(value: ListValue | MapValue, kind: "list" | "set" | "map", element: Type): Value {
  let items = childrenOf(value).map((item) => convert(item, element));
  if (mentionsAny(element)) {
    const unified = unifyValues(items);
    if (!unified) return mismatch(value, "a collection whose elements have one type");
    items = unified;
  }
  if (items.length === 0) return emptyCollection(kind, element);
  if (value.kind === "list") return kind === "set" ? toSet(items) : list(items, "list");
  return map(
    Array.from(value.entries.keys(), (key, index) => [key, items[index] ?? NULL]),
    "map",
  );
}

function mentionsAny(type: Type): boolean {
  if (type.kind === "tuple") return type.elements.some(mentionsAny);
  if (type.kind === "object") return [...type.attributes.values()].some((attribute) => mentionsAny(attribute.type));
  return "element" in type ? mentionsAny(type.element) : type.kind === "any";
}

function convertObject(object: MapValue, attributes: ReadonlyMap<string, AttributeType>): Value {
  spend(COST.conversion);
  const entries = Array.from(attributes, ([name, attribute]): [string, Value] => {
    const absent = (): Value => (attribute.optional ? NULL : failure(`the attribute ${name} is required`));
    const given = object.entries.get(name) ?? asFallback(absent(), unsetKeysIn(object, name));
    return [name, convertAttribute(given, attribute)];
  });
  return withOriginsOf(object, map(entries));
}

function convertAttribute(given: Value, { type, fallback }: AttributeType): Value {
  return given.kind === "null" && fallback
    ? asFallback(convert(fallback, type), waysToSet(given))
    : convert(given, type);
}

/** The values in the type that they share; undefined if there is none. */
export function unifyValues(values: readonly Value[]): Value[] | undefined {
  const type = unify(values.map(typeOf));
  return type && values.map((value) => convert(value, type));
}

/** The result of a conditional, whose type depends on both branches: `true ? 1 : "a"` is "1". */
export function unifyBranches(chosen: Value, other: Value): Value {
  if (other.kind === "null" || other.kind === "unknown") return chosen;
  const type = unify([typeOf(chosen), typeOf(other)]);
  return type ? convert(chosen, type) : failure("the results of the conditional have different types");
}
