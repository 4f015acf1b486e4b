import { parseTree } from "jsonc-parser";
import { remember } from "../../support/collections.ts";
import { type SourceFile, type Span, type SpanEdit, textOf } from "../source.ts";
import type { Plain } from "../values.ts";

interface Member {
  /** Undefined in an array. */
  readonly key: string | undefined;
  readonly start: number;
  readonly end: number;
  /** What stands between the key and the value. */
  readonly colon: string;
}

interface Container {
  readonly members: readonly Member[];
  readonly positions: ReadonlyMap<string | undefined, number>;
}

const containers = new WeakMap<SourceFile, Map<number, Container>>();

/** Cached, because one large object may get a thousand edits. */
function containerAt(span: Span): Container {
  return remember(
    remember(containers, span.file, () => new Map()),
    span.start,
    () => {
      const source = textOf(span);
      const members = (parseTree(source)?.children ?? []).map(({ type, offset, length, children = [] }) => {
        const [key, value] = type === "property" ? children : [];
        const colon = key && value ? source.slice(key.offset + key.length, value.offset) : "";
        return { key: key?.value, start: span.start + offset, end: span.start + offset + length, colon };
      });
      return { members, positions: new Map(members.map(({ key }, index) => [key, index])) };
    },
  );
}

/** On one line, with a space after each colon and comma. */
function render(value: Plain): string {
  return JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma) => (comma ? ", " : ""));
}

function add(span: Span, text: (colon: string) => string): SpanEdit[] {
  const { file } = span;
  const { members } = containerAt(span);
  const last = members.at(-1);
  if (!last) return [{ file, start: span.start + 1, end: span.start + 1, text: text(": ") }];
  const before = file.text.slice(members.at(-2)?.end ?? span.start + 1, last.start);
  const isCompact = members.length > 1 || last.colon === ":";
  const gap = before.slice(before.indexOf(",") + 1) || (isCompact ? "" : " ");
  return [{ file, start: last.end, end: last.end, text: `,${gap}${text(last.colon === ":" ? ":" : ": ")}` }];
}

/** Strings are written as they are: where they are templates, the caller escapes them. */
export function replaceJson({ file, start, end }: Span, value: Plain): SpanEdit[] {
  return [{ file, start, end, text: render(value) }];
}

/** Undefined if the span is not an object, or has the key already. */
export function insertIntoJson(object: Span, key: string, value: Plain): SpanEdit[] | undefined {
  if (object.file.text[object.start] !== "{" || containerAt(object).positions.has(key)) return undefined;
  return add(object, (colon) => render(key) + colon + render(value));
}

export function appendToJson(array: Span, value: Plain): SpanEdit[] | undefined {
  return array.file.text[array.start] === "[" ? add(array, () => render(value)) : undefined;
}

/** Undoes `insertIntoJson` byte for byte. Undefined if the object lacks the key. */
export function removeFromJson(object: Span, key: string): SpanEdit[] | undefined {
  const { members, positions } = containerAt(object);
  const index = positions.get(key) ?? -1;
  const [previous, member, next] = [members[index - 1], members[index], members[index + 1]];
  if (!member) return undefined;
  const edit = { file: object.file, text: "" };
  if (previous) return [{ ...edit, start: previous.end, end: member.end }];
  return [
    next ? { ...edit, start: member.start, end: next.start } : { ...edit, start: object.start + 1, end: member.end },
  ];
}
