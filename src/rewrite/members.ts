// Edits of single members of a list or a map where it is written, which leave the others and their comments alone.
import { removeFromJson } from "../hcl/data/json-edit.ts";
import { renderValue } from "../hcl/edit/render.ts";
import { appendItem, endOfLine, indentationAt, removeLines, replace } from "../hcl/edit/structure.ts";
import { type Datum, type Place, placesOn } from "../hcl/origins.ts";
import { lineEndingOf, type Span, type SpanEdit, startOfLine, textOf } from "../hcl/source.ts";
import { isJson } from "../hcl/syntax/parse.ts";
import { childrenOf, type ListValue, type Plain, toPlain, type Value } from "../hcl/values.ts";
import { isSameItem } from "./inverse/lists.ts";
import { append, overwrite } from "./place-edits.ts";
import { encloses } from "./ranking.ts";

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

export function membersOf(place: Place, collection: Value): Span[] {
  if (place.kind === "tuple") return [...place.items];
  if (place.kind === "object") return place.entries.map(({ key, value }) => ({ ...key, end: value.end }));
  return place.kind === "datum" ? dataIn(place, collection) : [];
}

export function removeMembers(place: Place, members: readonly Span[], gone: readonly number[]): SpanEdit[] | undefined {
  const isJsonText = place.kind === "datum" ? place.format === "json" : isJson(place.file);
  const isYaml = place.kind === "datum" && place.format === "yaml";
  if (isJsonText && place.kind === "datum" && place.shape === "map")
    return gone.flatMap((index) => removeFromJson(place, String((members[index] as Datum).path.at(-1))) ?? []);
  if (gone.length === members.length && isYaml && !/^[[{]/.test(textOf(place)))
    return overwrite(place, place.shape === "list" ? [] : {});
  const spans = members.map((span) => (place.kind === "datum" ? withLeadIn(span as Datum) : span));
  const lastKept = spans.findLastIndex((_, index) => !gone.includes(index));
  const onOwnLines = spans.map((span, index) => (gone.includes(index) ? removeLines(span) : undefined));
  const before = gone.flatMap((index) => {
    const [span, next] = [spans[index], spans[index + 1]];
    return index < lastKept && span && next ? (onOwnLines[index] ?? replace({ ...span, end: next.start }, "")) : [];
  });
  const tail = onOwnLines.slice(lastKept + 1);
  // JSON allows no comma after its last member.
  if (tail.length === 0 || (!isJsonText && tail.every((edit) => !!edit))) return [...before, ...(tail as SpanEdit[])];
  const [previous, last] = [spans[lastKept], spans.at(-1) as Span];
  return [
    ...before,
    replace({ ...last, start: previous?.end ?? place.start + 1, end: previous ? last.end : place.end - 1 }, ""),
  ];
}

function appendAll(list: Place, isEmpty: boolean, items: readonly Plain[]): SpanEdit[] | undefined {
  if (isEmpty && !textOf(list).includes("\n")) return overwrite(list, items);
  if (list.kind === "tuple" && !isJson(list.file)) {
    const last = list.items.at(-1);
    const hasOwnLines = last && endOfLine(list.file, last.end) !== undefined;
    const gap = hasOwnLines ? lineEndingOf(list.file) + indentationAt(list.file, last.start) : " ";
    return appendItem(list, items.map(renderValue).join(`,${gap}`));
  }
  const edits = items.map((item) => append(list, item));
  return edits.every((each) => !!each) ? edits.flat() : undefined;
}

/** Makes a written list hold these items. Undefined if it cannot be done member by member. */
export function editItems(
  list: Place,
  old: ListValue,
  wanted: readonly Plain[],
  isUnordered: boolean,
): SpanEdit[] | undefined {
  const members = membersOf(list, old) as Place[];
  // A set has its items in an order of its own, and an item that is a list has no trail through its reference.
  const values = members.map((member) => old.items.find((item) => placesOn(item.trail).includes(member)));
  if (members.length !== old.items.length || !values.every((each) => !!each)) return undefined;
  const items = values.map((item) => toPlain(item));
  const indexes = [...items.keys()];
  const kept = indexes.filter((index) => wanted.some((item) => isSameItem(item, items[index])));
  const keepsOrder = isUnordered || kept.every((index, position) => isSameItem(items[index], wanted[position]));
  const gone = indexes.filter((index) =>
    keepsOrder ? !kept.includes(index) : !isSameItem(items[index], wanted[index]),
  );
  const added = wanted.filter((item, index) =>
    keepsOrder ? !items.some((each) => isSameItem(each, item)) : !isSameItem(items[index], item),
  );
  // In a list with an order, an item that goes from the middle cannot give its place to one that belongs at the end.
  if (!isUnordered && keepsOrder && added.length > 0 && gone.some((index) => index < kept.length)) return undefined;
  const edits = [
    ...gone.slice(0, added.length).map((index, nth) => overwrite(members[index] as Place, added[nth] ?? null)),
    gone.length > added.length ? removeMembers(list, members, gone.slice(added.length)) : [],
    added.length > gone.length ? appendAll(list, members.length === 0, added.slice(gone.length)) : [],
  ];
  return edits.every((each) => !!each) ? edits.flat() : undefined;
}
