import { byteOrder } from "../support/text.ts";
import { COST, spend } from "./budget.ts";
import type { Origins } from "./origins.ts";
import type { SourceFile, Span } from "./source.ts";

export type Value = Primitive | ListValue | MapValue | Unknown;
export type Primitive = StringValue | NumberValue | BoolValue | NullValue;

export interface StringValue extends Origins {
  readonly kind: "string";
  readonly value: string;
  /** Set when this is the whole text of a file, so that a decoder can give its values origins. */
  readonly file?: SourceFile;
}

export interface NumberValue extends Origins {
  readonly kind: "number";
  readonly value: number;
}

export interface BoolValue extends Origins {
  readonly kind: "bool";
  readonly value: boolean;
}

export interface NullValue extends Origins {
  readonly kind: "null";
  readonly value: null;
}

export interface ListValue extends Origins {
  readonly kind: "list";
  /** The items of a set are distinct and in Terraform's order. */
  readonly flavour: "tuple" | "list" | "set";
  readonly items: readonly Value[];
}

export interface MapValue extends Origins {
  readonly kind: "map";
  readonly flavour: "object" | "map";
  readonly entries: ReadonlyMap<string, Value>;
}

export type UnknownCause =
  /** Terraform would stop here too, unless `try` or `can` catches it. */
  | "error"
  /** An input that was not given: an unset variable or an unreadable file. */
  | "missing"
  /** Known only to a plan: an attribute of a resource or a data source. */
  | "deferred"
  /** Beyond this evaluator, such as a function it lacks. */
  | "unsupported";

/**
 * What could not be evaluated. It may sit inside a collection, whose other elements stay usable.
 * Two unknowns count as equal when their labels and inputs are, so `inputs` must hold all that the value depends on.
 */
export interface Unknown extends Origins {
  readonly kind: "unknown";
  readonly cause: UnknownCause;
  /** The operation or the address. It is never printed. */
  readonly label: string;
  readonly inputs: readonly Value[];
  /** For people, such as "var.host has no value". It never quotes a value, which might be a secret. */
  readonly reason: string;
  readonly at?: Span | undefined;
  /** For a resource or a module, whose attributes are evaluated only when they are read. */
  readonly members?: Members;
}

export interface Members {
  get(name: string): Value;
  all(): readonly Value[];
}

export const NULL: NullValue = { kind: "null", value: null };

export function string(value: string): StringValue {
  spend(value.length * COST.character);
  return { kind: "string", value };
}

export function number(value: number): NumberValue {
  return { kind: "number", value };
}

export function bool(value: boolean): BoolValue {
  return { kind: "bool", value };
}

export function list(items: readonly Value[], flavour: ListValue["flavour"] = "tuple"): ListValue {
  spend(items.length * COST.visit);
  return { kind: "list", flavour, items };
}

export function map(entries: Iterable<readonly [string, Value]>, flavour: MapValue["flavour"] = "object"): MapValue {
  const built = new Map(entries);
  spend(built.size * COST.element);
  return { kind: "map", flavour, entries: built };
}

export function unknown(cause: UnknownCause, reason: string, inputs: readonly Value[] = [], at?: Span): Unknown {
  return { kind: "unknown", cause, label: reason, inputs, reason, at };
}

/** An expression that Terraform would reject. */
export function failure(reason: string, at?: Span): Unknown {
  return unknown("error", reason, [], at);
}

/** The result of an operation that one of its inputs, `blocker`, keeps from being known. */
export function blockedBy(blocker: Unknown, label: string, inputs: readonly Value[]): Unknown {
  return { kind: "unknown", cause: blocker.cause, label, inputs, reason: blocker.reason, at: blocker.at };
}

export function isPrimitive(value: Value): value is Primitive {
  return "value" in value;
}

export function childrenOf(value: Value): readonly Value[] {
  const children = value.kind === "list" ? value.items : value.kind === "map" ? [...value.entries.values()] : [];
  spend(children.length * COST.visit);
  return children;
}

const unknownsWithin = new WeakMap<object, Unknown | null>();

/** An unknown at any depth, an error if there is one. */
export function findUnknown(value: Value): Unknown | undefined {
  if (value.kind === "unknown") return value;
  if (isPrimitive(value)) return undefined;
  // Cached, because one large map is often passed to a function once for every instance.
  const contents = value.kind === "list" ? value.items : value.entries;
  let found = unknownsWithin.get(contents);
  if (found === undefined) {
    const unknowns = childrenOf(value).flatMap((child) => findUnknown(child) ?? []);
    found = unknowns.find((each) => each.cause === "error") ?? unknowns[0] ?? null;
    unknownsWithin.set(contents, found);
  }
  return found ?? undefined;
}

/** A map's entries in the order in which Terraform visits them. */
export function sortedEntries(value: MapValue): [string, Value][] {
  spend(value.entries.size * COST.element);
  return [...value.entries].sort(([a], [b]) => byteOrder(a, b));
}

export type Plain = string | number | boolean | null | readonly Plain[] | { readonly [key: string]: Plain };

export function fromPlain(plain: Plain): Value {
  if (plain === null) return NULL;
  if (typeof plain === "string") return string(plain);
  if (typeof plain === "number") return number(plain);
  if (typeof plain === "boolean") return bool(plain);
  if (Array.isArray(plain)) return list(plain.map(fromPlain));
  return map(Object.entries(plain).map(([key, item]) => [key, fromPlain(item)]));
}

/** Undefined if any part is unknown. */
export function toPlain(value: Value): Plain | undefined {
  spend(COST.visit);
  if (isPrimitive(value)) return value.value;
  if (value.kind === "unknown" || findUnknown(value)) return undefined;
  if (value.kind === "list") return value.items.map((item) => toPlain(item) ?? null);
  return Object.fromEntries(sortedEntries(value).map(([key, item]) => [key, toPlain(item) ?? null]));
}

/** A value may hold one part many times, at no cost until it is written out. This pays for that in advance. */
export function spendOnSize(value: Value): Value {
  if (value.kind === "string") spend(value.value.length * COST.character);
  else if (value.kind === "list" || value.kind === "map") childrenOf(value).forEach(spendOnSize);
  return value;
}

/** A resource or a module. However little is known of it, it is an object, and so neither null nor a list. */
export function isInstance(value: Value | undefined): value is Unknown & { readonly members: Members } {
  return value?.kind === "unknown" && value.members !== undefined && value.inputs.length === 0;
}
