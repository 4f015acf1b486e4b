import { isDeepStrictEqual } from "node:util";
import { replaceJson } from "../../hcl/data/json-edit.ts";
import { indent, quote } from "../../hcl/edit/render.ts";
import { addToObject, indentationAt, removeLines, replace } from "../../hcl/edit/structure.ts";
import { lineEndingOf, type Span, type SpanEdit, startOfLine, textOf } from "../../hcl/source.ts";
import type { ObjectEntry, ObjectExpression } from "../../hcl/syntax/ast.ts";
import { isJson } from "../../hcl/syntax/parse.ts";
import { constantOf } from "../../hcl/syntax/walk.ts";
import { type Plain, toPlain } from "../../hcl/values.ts";
import { groupBy } from "../../support/collections.ts";
import { type PinEntry, renderKnown } from "./pin.ts";

/** Each entry has a comment line of its own, which also keeps `fmt` from realigning its neighbours. */
const NOTE = /^[ \t]*# pinned by tfpx(?: in place of (.*?))?\s*$/;

function noteAbove({ key: { file, start } }: ObjectEntry): { start: number; replaces?: string } | undefined {
  const line = startOfLine(file, start);
  const previous = startOfLine(file, Math.max(line - 1, 0));
  const match = NOTE.exec(file.text.slice(previous, line));
  return match ? { start: previous + match[0].indexOf("#"), replaces: match[1] } : undefined;
}

export interface WrittenEntry {
  readonly keys: readonly string[];
  readonly entry: ObjectEntry;
  readonly replaces?: string | undefined;
}

/** The entries of a table that hold a value. An object is the table of a called module. */
export function entriesOf(table: ObjectExpression): WrittenEntry[] {
  return table.entries.flatMap((entry) => {
    const key = String(constantOf(entry.key));
    if (entry.value.kind !== "object") return [{ keys: [key], entry, replaces: noteAbove(entry)?.replaces }];
    return entriesOf(entry.value).map((inner) => ({ ...inner, keys: [key, ...inner.keys] }));
  });
}

/** A variable file cannot call a function, so there the lookup carries the mark. */
function renderEntry({ value, sensitive, home }: PinEntry): string {
  return sensitive && home.kind === "local" ? `sensitive(${renderKnown(value)})` : `${renderKnown(value)}`;
}

function linesOf(entries: readonly PinEntry[], depth: number): string[] {
  return [...groupBy(entries, ({ keys }) => keys[depth] ?? "")].flatMap(([key, group]) => {
    const leaf = group.find(({ keys }) => keys.length === depth + 1);
    if (!leaf) return renderTable(`${quote(key)} = `, group, depth + 1);
    return [
      `# pinned by tfpx${leaf.replaces ? ` in place of ${leaf.replaces}` : ""}`,
      `${quote(key)} = ${renderEntry(leaf)}`,
    ];
  });
}

export function renderTable(lead: string, entries: readonly PinEntry[], depth = 0): string[] {
  return [`${lead}{`, ...indent(linesOf(entries, depth)), "}"];
}

/** For a variable file in JSON, which has no room for notes. */
export function tableAsData(entries: readonly PinEntry[], depth = 0): Plain {
  const groups = [...groupBy(entries, ({ keys }) => keys[depth] ?? "")];
  const dataOf = (group: PinEntry[]): Plain =>
    group[0]?.keys.length === depth + 1 ? (toPlain(group[0].value) ?? null) : tableAsData(group, depth + 1);
  return Object.fromEntries(groups.map(([key, group]) => [key, dataOf(group)]));
}

function spanWithNote(entry: ObjectEntry): Span {
  return { file: entry.key.file, start: noteAbove(entry)?.start ?? entry.key.start, end: entry.value.end };
}

/** The edits that leave a table with exactly these entries, touching no line of one that stays as it is. */
export function updateTable(table: ObjectExpression, entries: readonly PinEntry[], depth = 0): SpanEdit[] {
  if (isJson(table.file)) {
    const isUnchanged = isDeepStrictEqual(JSON.parse(textOf(table)), tableAsData(entries));
    return isUnchanged ? [] : (replaceJson(table, tableAsData(entries)) ?? []);
  }
  const wanted = groupBy(entries, ({ keys }) => keys[depth] ?? "");
  const edits: (SpanEdit | undefined)[] = table.entries.flatMap((entry) => {
    const key = String(constantOf(entry.key));
    const group = wanted.get(key);
    wanted.delete(key);
    if (!group) return [removeLines(spanWithNote(entry))];
    if (entry.value.kind === "object") return updateTable(entry.value, group, depth + 1);
    const [kept] = group as [PinEntry];
    const isUnchanged = kept.value.trail?.place === entry.value || renderEntry(kept) === textOf(entry.value);
    return isUnchanged ? [] : [replace(entry.value, renderEntry(kept))];
  });
  if (wanted.size > 0) edits.push(...addToObject(table, linesOf([...wanted.values()].flat(), depth)));
  if (edits.every((edit) => edit !== undefined)) return edits;
  // Entries share lines, so the table is written afresh.
  return [
    replace(
      table,
      renderTable("", entries, depth).join(lineEndingOf(table.file) + indentationAt(table.file, table.start)),
    ),
  ];
}
