import { groupBy, remember } from "../../support/collections.ts";
import { COST, spend } from "../budget.ts";
import { asFallback, placesOn, trailOf, unsetKeysIn } from "../origins.ts";
import {
  blockedBy,
  childrenOf,
  isInstance,
  type ListValue,
  list,
  type MapValue,
  map,
  NULL,
  sortedEntries,
  string,
  type Unknown,
  type Value,
} from "../values.ts";
import {
  type Builtin,
  type Family,
  fixed,
  listOf,
  mapOf,
  reject,
  sequenceOf,
  strings,
  text,
  variadic,
} from "./builtin.ts";

/** More arguments than this are the pieces of one collection rather than layers of defaults. */
const MOST_LAYERS = 16;

/** The `merge` function. With an unknown argument, the keys that later arguments set can still be read. */
export function merge(given: readonly Value[]): Value {
  const args = given.flatMap((arg) => {
    const layers = arg.kind === "unknown" && arg.label === "merge" ? arg.inputs : [arg];
    spend(layers.length * COST.element);
    return layers;
  });
  const blockerAt = args.findLastIndex((arg) => arg.kind === "unknown");
  const merged = mergeKnown(args.slice(blockerAt + 1).flatMap((arg) => (arg.kind === "null" ? [] : [mapOf(arg)])));
  const blocker = args[blockerAt];
  if (blocker?.kind !== "unknown") return merged;
  const hidden = (name: string): Unknown => {
    const below = args.slice(0, blockerAt + 1).map((arg) => (isInstance(arg) ? arg.members.get(name) : arg));
    return asFallback(blockedBy(blocker, "lookup", [...below, string(name)]), unsetKeysIn(merged, name));
  };
  const members = { get: (name: string) => merged.entries.get(name) ?? hidden(name), all: () => args };
  return { ...blockedBy(blocker, "merge", args), members, trail: merged.trail };
}

function mergeKnown(layers: readonly MapValue[]): MapValue {
  const entries = new Map<string, Value>();
  layers.forEach((layer, index) => {
    // A layer of nothing but objects is a piece of an inventory, whose entries no later piece is meant to override.
    const isPiece = layers.length > MOST_LAYERS || childrenOf(layer).every(({ kind }) => kind === "map");
    const later = isPiece ? [] : layers.slice(index + 1).reverse();
    spend(layer.entries.size * COST.element);
    for (const [key, value] of layer.entries) {
      const unsetKeys = value.kind === "unknown" ? [] : later.flatMap((each) => unsetKeysIn(each, key));
      entries.set(key, asFallback(value, unsetKeys));
    }
  });
  const places = layers
    .slice(-MOST_LAYERS)
    .reverse()
    .flatMap((layer) => placesOn(layer.trail));
  const isMap = layers.length > 0 && layers.every((layer) => layer.flavour === "map");
  return { kind: "map", flavour: isMap ? "map" : "object", entries, trail: trailOf(places) };
}

function listing(pick: (entry: [string, Value]) => Value): Builtin {
  const cache = new WeakMap<object, ListValue>();
  return fixed((value) => {
    const source = mapOf(value);
    const flavour = source.flavour === "map" ? "list" : "tuple";
    return remember(cache, source.entries, () => list(sortedEntries(source).map(pick), flavour));
  });
}

export const mapFunctions: Family = {
  merge: variadic(0, merge),
  keys: listing(([key]) => string(key)),
  values: listing(([, value]) => value),
  zipmap: fixed((keys, values) => {
    const [names, { items, flavour }] = [listOf(keys).items, sequenceOf(values)];
    if (names.length !== items.length) reject("zipmap needs as many values as keys");
    const entries = names.map((name, index): [string, Value] => [text(name), items[index] ?? NULL]);
    return map(entries, flavour === "list" ? "map" : "object");
  }),
  transpose: fixed((value) => {
    const pairs = sortedEntries(mapOf(value)).flatMap(([key, items]) =>
      listOf(items).items.map((item) => ({ key, item: text(item) })),
    );
    const groups = groupBy(pairs, (pair) => pair.item);
    return map(
      Array.from(groups, ([item, group]) => [item, strings(group.map((pair) => pair.key))]),
      "map",
    );
  }),
};
