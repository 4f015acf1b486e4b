import type { Datum } from "../origins.ts";
import { lineEndingOf, type SpanEdit } from "../source.ts";
import type { Plain } from "../values.ts";
import { headerOf } from "./csv.ts";

/** `isAlone`: a bare empty field would leave a blank line, which is no row. */
function field(value: Plain | undefined, isQuoted: boolean, isAlone: boolean): string | undefined {
  if (typeof value === "object" || value === undefined) return undefined;
  const text = String(value);
  if (text.includes("\r")) return undefined;
  return isQuoted || /[",\n]/.test(text) || (isAlone && text === "") ? `"${text.replaceAll('"', '""')}"` : text;
}

export function replaceCsv({ file, start, end, shape }: Datum, value: Plain): SpanEdit[] | undefined {
  const isAlone = file.text[start - 1] !== "," && file.text[end] !== ",";
  const text = shape === "scalar" ? field(value, file.text[start] === '"', isAlone) : undefined;
  return text === undefined ? undefined : [{ file, start, end, text }];
}

/** The row must have exactly the file's columns. */
export function appendToCsv({ file, end }: Datum, row: Plain): SpanEdit[] | undefined {
  const names = headerOf(file);
  const cells = new Map(typeof row === "object" && row ? Object.entries(row) : []);
  const fields = names.map((name) => field(cells.get(name), false, names.length === 1));
  if (cells.size !== names.length || fields.includes(undefined)) return undefined;
  return [{ file, start: end, end, text: lineEndingOf(file) + fields.join(",") }];
}
