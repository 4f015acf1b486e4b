import type { NestedBlock } from "../../hcl/configuration/nested-blocks.ts";
import { iteratorOf } from "../../hcl/configuration/nested-blocks.ts";
import { indent, renderKey, renderValue } from "../../hcl/edit/render.ts";
import { addToObject, appendItem, indentationAt } from "../../hcl/edit/structure.ts";
import { type Place, placesOn } from "../../hcl/origins.ts";
import { lineEndingOf, type Span, type SpanEdit, textOf } from "../../hcl/source.ts";
import type { Block } from "../../hcl/syntax/ast.ts";
import { isJson } from "../../hcl/syntax/parse.ts";
import { childrenOf, findUnknown, NULL, type Plain, toPlain, type Value } from "../../hcl/values.ts";
import { spelledOut } from "../inverse/enclosing.ts";
import { membersOf, removeMembers } from "../members.ts";
import { append, type CandidateEdit, candidateAt, fill, overwrite } from "../place-edits.ts";
import { encloses } from "../ranking.ts";
import type { WayFinder } from "../ways.ts";
import { collectionsBehind } from "./arguments.ts";
import { type Element, elementFor } from "./elements.ts";
import { isArm, togglesBehind, turningOff, turningOn } from "./toggles.ts";

export function isCollection(place: Place): boolean {
  return place.kind === "datum" ? /list|map/.test(place.shape) : place.kind === "tuple" || place.kind === "object";
}

/** An object on several lines, if its neighbour is written so. */
function objectLines(value: Plain, neighbour: Span | undefined): string[] | undefined {
  if (!neighbour || isJson(neighbour.file) || !textOf(neighbour).includes("\n")) return undefined;
  if (typeof value !== "object" || !value) return undefined;
  const entries = Object.entries(value).map(([key, item]) => [renderKey(key), renderValue(item)]);
  const width = Math.max(...entries.map(([key = ""]) => key.length));
  return ["{", ...indent(entries.map(([key = "", item]) => `${key.padEnd(width)} = ${item}`)), "}"];
}

function addTo(place: Place, { key, value }: Element): SpanEdit[] | undefined {
  const last =
    place.kind === "tuple" ? place.items.at(-1) : place.kind === "object" ? place.entries.at(-1)?.value : undefined;
  const lines = objectLines(value, last);
  if (lines && place.kind === "object") return addToObject(place, [`${renderKey(key)} = {`, ...lines.slice(1)]);
  if (lines && last && place.kind === "tuple")
    return appendItem(place, lines.join(lineEndingOf(place.file) + indentationAt(place.file, last.start)));
  return append(place, value) ?? fill({ kind: "unset-key", container: place, key }, value);
}

/** Several at once, each in the manner of the last member. */
export function addElements(place: Place, isEmpty: boolean, elements: readonly Element[]): SpanEdit[] | undefined {
  const isNative = place.kind !== "datum" && !isJson(place.file);
  if (isNative && place.kind === "tuple") {
    const last = place.items.at(-1);
    const newline = lineEndingOf(place.file) + (last ? indentationAt(place.file, last.start) : "");
    const items = elements.map(({ value }) => objectLines(value, last)?.join(newline) ?? renderValue(value));
    return appendItem(place, items.join(last && textOf(place).includes("\n") ? `,${newline}` : ", "));
  }
  if (isNative && place.kind === "object" && isEmpty)
    return addToObject(
      place,
      elements.map(({ key, value }) => `${renderKey(key)} = ${renderValue(value)}`),
    );
  const isMap = place.kind === "object" || (place.kind === "datum" && place.shape === "map");
  if (isEmpty && !(place.kind === "datum" && place.format === "csv"))
    return overwrite(
      place,
      isMap ? Object.fromEntries(elements.map(({ key, value }) => [key, value])) : elements.map(({ value }) => value),
    );
  const edits = elements.map((element) => addTo(place, element));
  return edits.every((each) => !!each) ? edits.flat() : undefined;
}

/** A default stays as it is where the instance can have a collection of its own instead. */
function overrides(finder: WayFinder, old: Value, change: (members: Plain) => Plain): CandidateEdit[] {
  if (findUnknown(old) || !old.bypassed?.length) return [];
  const own = placesOn(old.trail);
  return finder
    .editsTo({ old, wanted: change(spelledOut(old)) })
    .filter(({ at }) => !own.some((place) => encloses(place, at)));
}

function withElement({ key, value }: Element, members: Plain): Plain {
  return Array.isArray(members) ? [...members, value] : { ...(members as object), [key]: value };
}

/** A nested block to add. Arguments go by their paths below it, such as `size` or `speed[0].read`. */
export interface NewBlock {
  /** The nested blocks down to its own. */
  readonly names: readonly string[];
  /** Which of each, where it is not the first. */
  readonly indexes?: readonly number[] | undefined;
  readonly values: ReadonlyMap<string, Plain>;
  /** Also those at their defaults, for a `dynamic` block whose content reads them. */
  readonly allValues: ReadonlyMap<string, Plain>;
  /** Its key in a map that generates blocks, unless the content says what the key means. */
  readonly key: string;
  /** The index of the sibling that must come after it. */
  readonly before?: number | undefined;
}

/** An attribute that all elements have and this block does not read is another's. It starts blank, and is set afterwards. */
function withBlanks({ key, value }: Element, collection: Value): Element[] {
  const siblings = childrenOf(collection).flatMap((each) =>
    each.kind === "map" ? [spelledOut(each) as Record<string, Plain>] : [],
  );
  if (typeof value !== "object" || !value) return [];
  const common = Object.entries(siblings[0] ?? {}).filter(([name]) =>
    siblings.every((each) => Object.hasOwn(each, name)),
  );
  const blankOf = (like: Plain): Plain =>
    Array.isArray(like) ? [] : ({ string: "", number: 0, boolean: false }[typeof like as string] ?? null);
  const blanks = Object.fromEntries(common.map(([name, like]) => [name, blankOf(like)]));
  return common.some(([name]) => !(name in value)) ? [{ key, value: { ...blanks, ...value } }] : [];
}

/** First with only the arguments that the block needs, and then with all that its content reads. */
export function addElement(
  finder: WayFinder,
  outer: readonly NestedBlock[],
  generator: Block,
  added: NewBlock,
): CandidateEdit[] {
  const forEach = generator.body.attributes.get("for_each");
  if (!forEach) return [];
  const { instance } = finder;
  const { scope } = outer.at(-1) ?? instance;
  const toggles = togglesBehind(forEach.value, scope, instance.module);
  const isOff = (place: Place): boolean => isArm(place, toggles) && membersOf(place, NULL).length === 0;
  const additions = collectionsBehind(forEach.value, scope, instance.module).flatMap((collection) => {
    const [least, most] = [added.values, added.allValues].map((values) => elementFor(generator, added.key, values)) as [
      Element,
      Element,
    ];
    const elements = [least, ...[least, most].flatMap((element) => withBlanks(element, collection)), most];
    const places = placesOn(collection.trail).filter((place) => isCollection(place) && !isOff(place));
    return [
      ...elements.flatMap((element) => overrides(finder, collection, (members) => withElement(element, members))),
      ...places.flatMap((place) => elements.flatMap((element) => candidateAt(place, addTo(place, element)))),
    ];
  });
  const flips = toggles.flatMap((toggle) =>
    [added.values, added.allValues].flatMap((values) => turningOn(toggle, generator, values)),
  );
  return [...additions, ...flips.flatMap((flip) => finder.editsTo(flip))];
}

/** Removes the written member that the generated block's arguments come from. */
export function removeElement(
  finder: WayFinder,
  blocks: readonly NestedBlock[],
  generated: NestedBlock,
): CandidateEdit[] {
  const [{ instance }, { block, scope, collection = NULL }] = [finder, generated];
  const forEach = block.body.attributes.get("for_each")?.value;
  const outer = blocks[blocks.indexOf(generated) - 1] ?? instance;

  const origins = (value: Value): Place[] => [...placesOn(value.trail), ...childrenOf(value).flatMap(origins)];
  const element = scope.resolve({ ...block, kind: "name", name: iteratorOf(block) });
  const used = origins(element);
  if (!forEach) return [];
  const toggles = togglesBehind(forEach, outer.scope, instance.module);
  const removals = collectionsBehind(forEach, outer.scope, instance.module).flatMap((each) =>
    placesOn(each.trail).flatMap((place) => {
      const members = membersOf(place, each);
      if (members.length === 1 && isArm(place, toggles)) return [];
      return members.flatMap((member, index) =>
        used.some((origin) => encloses(member, origin))
          ? candidateAt(member, removeMembers(place, members, [index]))
          : [],
      );
    }),
  );
  const key = element.kind === "map" ? toPlain(element.entries.get("key") ?? NULL) : undefined;
  const without = (members: Plain): Plain =>
    Array.isArray(members)
      ? members.filter((member, index) => index !== key && member !== key)
      : Object.fromEntries(Object.entries(members ?? {}).filter(([name]) => name !== key));
  const flips = toggles.flatMap(turningOff).flatMap((flip) => finder.editsTo(flip));
  return [...overrides(finder, collection, without), ...removals, ...flips];
}
