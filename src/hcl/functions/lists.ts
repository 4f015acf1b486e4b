import { remember } from "../../support/collections.ts";
import { byteOrder } from "../../support/text.ts";
import { COST, spend } from "../budget.ts";
import { asBool, convert, unifyValues } from "../convert.ts";
import { fingerprint } from "../equality.ts";
import { ANY, type Type } from "../types.ts";
import { bool, isInstance, type ListValue, list, NULL, number, type Unknown, type Value } from "../values.ts";
import {
  type Builtin,
  type Family,
  fixed,
  integer,
  itemsOfAll,
  known,
  listOf,
  reject,
  sequenceOf,
  stop,
  text,
  unsure,
  variadic,
  whollyKnown,
} from "./builtin.ts";
import { characters } from "./strings.ts";

const LIST: Type = { kind: "list", element: ANY };
const STRINGS: Type = { kind: "list", element: { kind: "string" } };

function itemsAs(type: Type, value: Value): readonly Value[] {
  return listOf(convert(listOf(value), type)).items;
}

function length(value: Value): Value {
  if (value.kind === "map") return number(value.entries.size);
  return number(value.kind === "string" ? characters(value.value).length : listOf(value).items.length);
}

function element(collection: Value, index: Value): Value {
  const { items } = sequenceOf(collection);
  const item = items.at(integer(index) % items.length) ?? reject("element cannot use an empty list");
  // Such a list is an inventory to pick from, so editing the item would not move just one guest.
  return { ...item, trail: undefined, bypassed: undefined };
}

const positions = new WeakMap<object, Map<string, number>>();

/** The index of the first item that equals `wanted`. */
function find({ items }: ListValue, wanted: Value): number | undefined {
  // Terraform rejects a bare `null`, but takes one that has a type, which we do not record.
  if (wanted.kind === "null") unsure("a search for null");
  const index = remember(positions, items, () => {
    return new Map(items.map((item, position): [string, number] => [fingerprint(item), position]).reverse());
  });
  return index.get(fingerprint(whollyKnown(wanted)));
}

function concat(args: readonly Value[]): Value {
  const lists = args.map(sequenceOf);
  const items = itemsOfAll(lists);
  const unified = lists.every((each) => each.flavour === "list") && unifyValues(items);
  return unified ? list(unified, "list") : list(items);
}

function flatten(value: Value, into: Value[] = []): Value[] {
  const { items } = listOf(value);
  spend(COST.element + items.length * COST.visit);
  for (const item of items) {
    // An unknown item may turn out to be a list, which would move every item after it.
    if (!isInstance(item) && known(item).kind === "list") flatten(item, into);
    else into.push(item);
  }
  return into;
}

function distinct(value: Value): Value {
  const firsts = new Map<string, Value>();
  for (const item of itemsAs(LIST, value)) remember(firsts, fingerprint(whollyKnown(item)), () => item);
  return list([...firsts.values()], "list");
}

function slice(collection: Value, from: Value, to: Value): Value {
  const [{ items, flavour }, start, end] = [sequenceOf(collection), integer(from), integer(to)];
  if (start < 0 || start > end || end > items.length) reject("the indexes of slice are out of range");
  return list(items.slice(start, end), flavour);
}

function chunklist(collection: Value, size: Value): Value {
  const items = itemsAs(LIST, collection);
  const step = integer(size) || Math.max(items.length, 1);
  if (step < 0) reject("the size of a chunk cannot be negative");
  const chunk = (_: unknown, index: number): Value => list(items.slice(index * step, (index + 1) * step), "list");
  return list(Array.from({ length: Math.ceil(items.length / step) }, chunk), "list");
}

function matchkeys(values: Value, keys: Value, wanted: Value): Value {
  const [items, names] = [itemsAs(LIST, values), listOf(keys).items];
  if (items.length !== names.length) reject("matchkeys needs as many values as keys");
  const prints = itemsAs(LIST, whollyKnown(list([...names, ...listOf(wanted).items]))).map(fingerprint);
  const searched = new Set(prints.slice(names.length));
  return list(
    items.filter((_, index) => searched.has(prints[index] ?? "")),
    "list",
  );
}

/** `anytrue` and `alltrue`, which one item equal to `decisive` settles whatever the others are. */
function settledBy(decisive: boolean): Builtin {
  return fixed((value) => {
    spend(listOf(value).items.length * COST.visit);
    const flags = listOf(value).items.map((item) => (item.kind === "null" ? bool(false) : asBool(item)));
    const unknowns = flags.filter((flag): flag is Unknown => flag.kind === "unknown");
    const isSettled = flags.some((flag) => flag.kind === "bool" && flag.value === decisive);
    const blocker = unknowns.find((each) => each.cause === "error") ?? (isSettled ? undefined : unknowns[0]);
    return blocker ? stop(blocker) : bool(isSettled === decisive);
  });
}

/** For a function of one list, which is often called with the same one for every instance. */
function cached(run: (value: Value) => Value): Builtin {
  const results = new WeakMap<object, Value>();
  return fixed((value) => remember(results, listOf(value).items, () => run(value)));
}

export const listFunctions: Family = {
  alltrue: settledBy(false),
  anytrue: settledBy(true),
  chunklist: fixed(chunklist),
  compact: cached((value) => {
    const isFilled = (item: Value): boolean => item.kind !== "null" && text(item) !== "";
    return list(itemsAs(STRINGS, value).filter(isFilled), "list");
  }),
  concat: variadic(1, concat),
  contains: fixed((collection, wanted) => {
    const source = listOf(collection);
    const isFound = find(source, wanted) !== undefined;
    if (!isFound) whollyKnown(source);
    return bool(isFound);
  }),
  distinct: cached(distinct),
  element: fixed(element),
  flatten: cached((value) => list(flatten(value))),
  index: fixed((collection, wanted) => {
    return number(find(whollyKnown(sequenceOf(collection)), wanted) ?? reject("index did not find the item"));
  }),
  length: fixed(length),
  matchkeys: fixed(matchkeys),
  one: fixed((value) => {
    const [item = NULL, ...others] = listOf(value).items;
    return others.length > 0 ? reject("one needs a list of at most one item") : item;
  }),
  reverse: fixed((value) => {
    const { items, flavour } = listOf(value);
    return list(items.toReversed(), flavour === "tuple" ? "tuple" : "list");
  }),
  slice: fixed(slice),
  sort: cached((value) => {
    const keyed = itemsAs(STRINGS, value).map((item) => ({ item, key: text(item) }));
    return list(
      keyed.sort((a, b) => byteOrder(a.key, b.key)).map(({ item }) => item),
      "list",
    );
  }),
};
