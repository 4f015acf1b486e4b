import { lineEndingOf, type SourceFile, type Span, type SpanEdit, startOfLine, textOf } from "../source.ts";
import type { Body, ObjectExpression, Tuple } from "../syntax/ast.ts";
import { indent, quote, renderKey } from "./render.ts";

export function replace({ file, start, end }: Span, text: string): SpanEdit {
  return { file, start, end, text };
}

export function insertAt(file: SourceFile, offset: number, text: string): SpanEdit {
  return { file, start: offset, end: offset, text };
}

const REST_OF_LINE = /[ \t]*,?[ \t]*(?:(?:#|\/\/)[^\r\n]*|\/\*[^\n]*?\*\/[ \t]*)?(?=\r?\n|$)/y;

/** Where the line ends, if only a comma and a comment follow `offset` on it. */
export function endOfLine({ text }: SourceFile, offset: number): number | undefined {
  REST_OF_LINE.lastIndex = offset;
  return REST_OF_LINE.test(text) ? REST_OF_LINE.lastIndex : undefined;
}

export function indentationAt(file: SourceFile, offset: number): string {
  return /^[ \t]*/.exec(file.text.slice(startOfLine(file, offset), offset))?.[0] ?? "";
}

/** Whole lines after the one that ends at `offset`. The line break goes first, so a file may lack its last one. */
export function insertLines(file: SourceFile, offset: number, lines: readonly string[], indentation: string): SpanEdit {
  return insertAt(
    file,
    offset,
    indent(lines, indentation)
      .map((line) => lineEndingOf(file) + line)
      .join(""),
  );
}

/** Removes the lines of a span, undoing `insertLines`. Undefined if it shares a line with other code. */
export function removeLines({ file, start, end }: Span): SpanEdit | undefined {
  const [first, last] = [startOfLine(file, start), endOfLine(file, end)];
  if (last === undefined || file.text.slice(first, start).trim() !== "") return undefined;
  const breakBefore = /\r?\n$/.exec(file.text.slice(Math.max(first - 2, 0), first))?.[0].length ?? 0;
  return { file, start: breakBefore ? first - breakBefore : start, end: last, text: "" };
}

/** Adds lines to a braced or bracketed construct, after `last` or else first in it. */
function addLines(container: Span, last: Span | undefined, lines: readonly string[]): SpanEdit[] {
  const { file } = container;
  const outer = indentationAt(file, container.start);
  const offset = endOfLine(file, last?.end ?? container.start + 1);
  const ownLine = last && startOfLine(file, last.start) > container.start;
  if (offset !== undefined)
    return [insertLines(file, offset, lines, ownLine ? indentationAt(file, last.start) : `${outer}  `)];
  // All is on one line, which has to be opened up.
  const kept = textOf(container).slice(1, -1).trim();
  const inner = indent([...(kept ? [kept] : []), ...lines], `${outer}  `);
  return [
    replace(
      { file, start: container.start + 1, end: container.end - 1 },
      ["", ...inner, outer].join(lineEndingOf(file)),
    ),
  ];
}

function isFollowedByComma({ file, end }: Span): boolean {
  return /^[ \t]*,/.test(file.text.slice(end, end + 80));
}

/** Adds lines to a body after its last argument, which is before its nested blocks if it is laid out as usual. */
export function addToBody(body: Body, lines: readonly string[]): SpanEdit[] {
  const { file } = body;
  const own = [...body.attributes.values()].filter(
    (attribute) => attribute.file === file && attribute.start >= body.start && attribute.end <= body.end,
  );
  if (body.start > 0) return addLines(body, own.at(-1), lines);
  const end = file.text.trimEnd().length;
  return [
    end === 0
      ? insertAt(file, file.text.length, lines.map((line) => line + lineEndingOf(file)).join(""))
      : insertLines(file, end, lines, ""),
  ];
}

/** Adds whole lines to an object after its last entry. */
export function addToObject(object: ObjectExpression, lines: readonly string[]): SpanEdit[] {
  const last = object.entries.at(-1);
  return addLines(object, last && { ...last.key, end: last.value.end }, lines);
}

/** Adds `key = value` to an object, in the manner of the entries that it has. */
export function insertEntry(object: ObjectExpression, key: string, value: string): SpanEdit[] {
  const { file } = object;
  const last = object.entries.at(-1);
  const name = last && textOf(last.key).startsWith('"') ? quote(key) : renderKey(key);
  if (!last) {
    const entry = `${name} = ${value}`;
    return /^\{[ \t]*\}$/.test(textOf(object)) ? [replace(object, `{ ${entry} }`)] : addToObject(object, [entry]);
  }
  const separator = /^\s*:/.test(file.text.slice(last.key.end, last.value.start)) ? " : " : " = ";
  const entry = name + separator + value;
  if (endOfLine(file, last.value.end) === undefined) return [insertAt(file, last.value.end, `, ${entry}`)];
  return addToObject(object, [isFollowedByComma(last.value) ? `${entry},` : entry]);
}

/** Adds an item to the end of a list. */
export function appendItem(tuple: Tuple, item: string): SpanEdit[] {
  const { file } = tuple;
  const last = tuple.items.at(-1);
  if (!last) return [insertAt(file, tuple.start + 1, item)];
  if (endOfLine(file, last.end) === undefined) return [insertAt(file, last.end, `, ${item}`)];
  if (isFollowedByComma(last)) return addLines(tuple, last, [`${item},`]);
  return [insertAt(file, last.end, ","), ...addLines(tuple, last, [item])];
}
