// What has to change in a resource's attributes for them to say what the guest has. It serves blocks and state alike.
import { Blocks, type Fields } from "../../hcl/block.ts";
import type { Pair, Place } from "../../providers/compare.ts";
import { byNumber } from "../../providers/device-keys.ts";
import { asAttributes, bodyFor } from "../../providers/import.ts";
import { groupBy, unique } from "../../support/collections.ts";
import { type AttributePath, formatPath, valueAt } from "../../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";
import type { StateDraft } from "../change.ts";

export type Edit =
  { readonly kind: "set"; readonly pair: Pair } | { readonly kind: "add" | "remove"; readonly place: Place };

/** The blocks around a setting, the outermost first. */
function placesOf(place: Place | undefined): Place[] {
  return place ? [...placesOf(place.parent), place] : [];
}

/** Whether the provider reads no such block from the guest. An empty one stays if it keeps the place of a later one. */
function hasVanished(place: Place): boolean {
  const { block, source, key } = place;
  if (!block.vanishes || place.pairs().some(({ isFound }) => isFound)) return false;
  return !block.keys?.(source).includes(key) && !block.isWritten?.(source, {});
}

export function editFor(pair: Pair): Edit {
  for (const place of placesOf(pair.place)) {
    if (!place.values) return { kind: "add", place };
    if (hasVanished(place)) return { kind: "remove", place };
  }
  return pair.kind === "removed" && pair.place ? { kind: "remove", place: pair.place } : { kind: "set", pair };
}

/** The list that an edit adds a block to, or takes one from. */
export function listOf({ path }: Place): AttributePath {
  return path.slice(0, -1);
}

/** Several settings may need the same block added or removed. */
export function editsFor(pairs: readonly Pair[]): Edit[] {
  const edits = pairs.map(editFor);
  const byTarget = groupBy(edits, (edit) => (edit.kind === "set" ? edit.pair : edit.place));
  return [...byTarget.values()].flatMap((same) => same[0] ?? []);
}

function placesIn(edits: readonly Edit[], kind: "add" | "remove", list: AttributePath): Place[] {
  return edits.flatMap((edit) =>
    edit.kind === kind && formatPath(listOf(edit.place)) === formatPath(list) ? edit.place : [],
  );
}

/** Where a new block is once all the edits are made: in the order of the keys. */
export function finalPath(place: Place, edits: readonly Edit[]): AttributePath {
  const keysOf = (kind: "add" | "remove"): string[] => placesIn(edits, kind, listOf(place)).map(({ key }) => key);
  const keys = [...place.listed.filter((key) => !keysOf("remove").includes(key)), ...keysOf("add")];
  return [...listOf(place), keys.filter((key) => byNumber(key, place.key) < 0).length];
}

/** A new block brings its defaults, so it spells out each value of the guest that differs from them. */
export function bodyOf({ block, source, path }: Place): Fields {
  return bodyFor(block.fields, { ...source, ignored: [], omitted: [] }, `${formatPath(path)}.`);
}

/** A block's arguments by their paths, such as `ipv4[0].address`. */
export function flattened(body: Fields, prefix = ""): [string, Json][] {
  return Object.entries(body).flatMap(([name, value]): [string, Json][] => {
    if (value instanceof Blocks)
      return value.items.flatMap((item, index) => flattened(item, `${prefix}${name}[${index}].`));
    return value === undefined ? [] : [[prefix + name, value]];
  });
}

/**
 * A new block as state has it.
 * @param written The same block in the configuration. A nested block that it lacks would show in the plan as a removal.
 */
function elementOf(place: Place, written: Json | undefined): JsonObject {
  const isKept = ([name, value]: [string, unknown]): boolean =>
    !(value instanceof Blocks) || !!place.key || !written || !!valueAt(written, [name]);
  const body = Object.fromEntries(Object.entries(bodyOf(place)).filter(isKept));
  const own = place
    .pairs()
    .flatMap(({ path, live }) => (path.length === place.path.length + 1 ? [[path.at(-1), live]] : []));
  return { ...asAttributes(body, place.block.fields, place.source.version), ...Object.fromEntries(own) };
}

/** Makes the edits in attributes. Values come first, and then inner lists before outer ones, so that each path holds. */
export function carryOut(edits: readonly Edit[], target: StateDraft, configured?: JsonObject): void {
  for (const edit of edits) if (edit.kind === "set") target.set(edit.pair.path, edit.pair.live);
  const places = edits.flatMap((edit) => (edit.kind === "set" ? [] : edit.place));
  const lists = new Map(places.map((place) => [formatPath(listOf(place)), listOf(place)]));
  for (const list of unique(lists.values()).sort((a, b) => b.length - a.length)) {
    const removed = placesIn(edits, "remove", list).map(({ path }) => path.at(-1));
    const elements = [valueAt(target.values, list) ?? []].flat().filter((_, index) => !removed.includes(index));
    for (const place of placesIn(edits, "add", list).sort((a, b) => byNumber(a.key, b.key))) {
      const path = finalPath(place, edits);
      elements.splice(Number(path.at(-1)), 0, elementOf(place, valueAt(configured, path)));
    }
    target.set(list, elements);
  }
}
