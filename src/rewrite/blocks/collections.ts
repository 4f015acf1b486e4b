import type { Instance } from "../../hcl/configuration/instance.ts";
import type { NestedBlock } from "../../hcl/configuration/nested-blocks.ts";
import { iteratorOf } from "../../hcl/configuration/nested-blocks.ts";
import { removeFromJson } from "../../hcl/data/json-edit.ts";
import { indent, renderKey, renderValue } from "../../hcl/edit/render.ts";
import { addToObject, appendItem, indentationAt, removeLines, replace, startOfLine } from "../../hcl/edit/structure.ts";
import { type Datum, type Place, placesOn } from "../../hcl/origins.ts";
import { lineEndingOf, type Span, type SpanEdit, textOf } from "../../hcl/source.ts";
import type { Block } from "../../hcl/syntax/ast.ts";
import { isJson } from "../../hcl/syntax/parse.ts";
import { childrenOf, NULL, type Plain, toPlain, type Value } from "../../hcl/values.ts";
import { append, type CandidateEdit, candidateAt, fill } from "../place-edits.ts";
import { encloses, rank } from "../ranking.ts";
import { collectionsBehind } from "./arguments.ts";
import { type Element, elementFor } from "./elements.ts";
import { editsToFlip, isArm, togglesBehind } from "./toggles.ts";

function isCollection(place: Place): boolean {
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

/** A default stays as it is where the caller can set the collection instead. */
function overrides(instance: Instance, collection: Value, { key, value }: Element): CandidateEdit[] {
  const old = toPlain(collection);
  if (typeof old !== "object" || !old) return [];
  const whole = Array.isArray(old) ? [...old, value] : { ...old, [key]: value };
  return rank(instance, collection, undefined).overrides.flatMap((spot) =>
    spot.kind === "unset-key" ? candidateAt(spot.container, fill(spot, whole)) : [],
  );
}

/** A nested block to add. Arguments go by their paths below it, such as `size` or `speed[0].read`. */
export interface NewBlock {
  /** The nested blocks down to its own. */
  readonly names: readonly string[];
  readonly values: ReadonlyMap<string, Plain>;
  /** Also those at their defaults, for a `dynamic` block whose content reads them. */
  readonly allValues: ReadonlyMap<string, Plain>;
  /** Its key in a map that generates blocks, unless the content says what the key means. */
  readonly key: string;
  /** The index of the sibling that must come after it. */
  readonly before?: number | undefined;
}

/** First with only the arguments that the block needs, and then with all that its content reads. */
export function addElement(
  instance: Instance,
  outer: readonly NestedBlock[],
  generator: Block,
  added: NewBlock,
): CandidateEdit[] {
  const forEach = generator.body.attributes.get("for_each");
  if (!forEach) return [];
  const { scope } = outer.at(-1) ?? instance;
  const toggles = togglesBehind(forEach.value, scope, instance.module);
  const isOff = (place: Place): boolean => isArm(place, toggles) && membersOf(place, NULL).length === 0;
  const additions = collectionsBehind(forEach.value, scope, instance.module).flatMap((collection) => {
    const elements = [added.values, added.allValues].map((values) => elementFor(generator, added.key, values));
    const places = placesOn(collection.trail).filter((place) => isCollection(place) && !isOff(place));
    return [
      ...elements.flatMap((element) => overrides(instance, collection, element)),
      ...places.flatMap((place) => elements.flatMap((element) => candidateAt(place, addTo(place, element)))),
    ];
  });
  return [...additions, ...toggles.flatMap((toggle) => editsToFlip(instance, toggle))];
}

function dataIn(container: Datum, collection: Value): Datum[] {
  const isMember = (place: Place): place is Datum =>
    place.kind === "datum" && place.path.length === container.path.length + 1 && encloses(container, place);
  return childrenOf(collection)
    .flatMap((child) => placesOn(child.trail).filter(isMember).slice(-1))
    .sort((a, b) => a.start - b.start);
}

/** In YAML's block style a member starts at its dash or key, which may be on the line above its value. */
function withLeadIn(datum: Datum): Span {
  const { file, start, end } = datum;
  const lead = typeof datum.path.at(-1) === "number" ? /-\s+$/ : /[^\s,{][^\n,{]*:\s+$/;
  const from = startOfLine(file, Math.max(0, startOfLine(file, start) - 1));
  const found = datum.format === "yaml" ? lead.exec(file.text.slice(from, start)) : null;
  return { file, start: found ? from + found.index : start, end: start + file.text.slice(start, end).trimEnd().length };
}

function membersOf(place: Place, collection: Value): Span[] {
  if (place.kind === "tuple") return [...place.items];
  if (place.kind === "object") return place.entries.map(({ key, value }) => ({ ...key, end: value.end }));
  return place.kind === "datum" ? dataIn(place, collection) : [];
}

function removeMember(place: Place, members: readonly Span[], index: number): SpanEdit[] | undefined {
  const [previous, member, next] = [-1, 0, 1].map((offset) => {
    const span = members[index + offset];
    return span && place.kind === "datum" ? withLeadIn(span as Datum) : span;
  });
  if (!member) return undefined;
  const isJsonText = place.kind === "datum" ? place.format === "json" : isJson(place.file);
  if (isJsonText && place.kind === "datum" && place.shape === "map")
    return removeFromJson(place, String((members[index] as Datum).path.at(-1)));
  if (members.length === 1 && place.kind === "datum" && place.format === "yaml" && !/^[[{]/.test(textOf(place)))
    return [replace(member, place.shape === "list" ? "[]" : "{}")];
  // JSON allows no comma after its last member.
  const lines = isJsonText && !next ? undefined : removeLines(member);
  if (lines) return [lines];
  if (next) return [replace({ ...member, end: next.start }, "")];
  return [
    replace({ ...member, start: previous?.end ?? place.start + 1, end: previous ? member.end : place.end - 1 }, ""),
  ];
}

/** Removes the written member that the generated block's arguments come from. */
export function removeElement(
  instance: Instance,
  blocks: readonly NestedBlock[],
  generated: NestedBlock,
): CandidateEdit[] {
  const { block, scope } = generated;
  const forEach = block.body.attributes.get("for_each")?.value;
  const outer = blocks[blocks.indexOf(generated) - 1] ?? instance;

  const origins = (value: Value): Place[] => [...placesOn(value.trail), ...childrenOf(value).flatMap(origins)];
  const used = origins(scope.resolve({ ...block, kind: "name", name: iteratorOf(block) }));
  if (!forEach) return [];
  const toggles = togglesBehind(forEach, outer.scope, instance.module);
  const removals = collectionsBehind(forEach, outer.scope, instance.module).flatMap((each) =>
    placesOn(each.trail).flatMap((place) => {
      const members = membersOf(place, each);
      if (members.length === 1 && isArm(place, toggles)) return [];
      return members.flatMap((member, index) =>
        used.some((origin) => encloses(member, origin)) ? candidateAt(member, removeMember(place, members, index)) : [],
      );
    }),
  );
  return [...removals, ...toggles.flatMap((toggle) => editsToFlip(instance, toggle))];
}
