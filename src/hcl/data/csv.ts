import { CsvError, parse } from "csv-parse/sync";
import { remember } from "../../support/collections.ts";
import type { Datum } from "../origins.ts";
import type { SourceFile } from "../source.ts";
import { lineEndingOf, type SpanEdit } from "../source.ts";
import type { Plain } from "../values.ts";
import { list, map, string, type Value } from "../values.ts";
import { DecodeError, type Document, decoder, traced } from "./document.ts";

/** The first `most` records, or all. A byte order mark stays part of the first name, as in Terraform. */
function readRecords(text: string, most = -1): string[][] {
  try {
    return parse(text.replace(/\r$/, ""), { record_delimiter: ["\r\n", "\n"], skip_empty_lines: true, to: most });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const isRagged = error.code === "CSV_RECORD_INCONSISTENT_FIELDS_LENGTH";
    const reason = isRagged ? "a CSV row has the wrong number of fields" : "the CSV has a misplaced quotation mark";
    const linesBefore = text.split("\n", Number(error.lines) - 1);
    throw new DecodeError("error", reason, linesBefore.join("\n").length + Math.sign(linesBefore.length));
  }
}

const headers = new WeakMap<SourceFile, string[]>();

function headerOf(file: SourceFile): string[] {
  return remember(headers, file, () => readRecords(file.text, 1)[0] ?? []);
}

interface CsvField {
  readonly value: string;
  readonly start: number;
  readonly end: number;
}

/** The parser gives no positions, but they follow from the lengths of the fields. */
function locate(text: string, records: readonly string[][]): CsvField[][] {
  let end = 0;
  return records.map((record) =>
    record.map((raw, column) => {
      let start = column === 0 ? end : end + 1;
      while (column === 0 && (text[start] === "\n" || text.startsWith("\r\n", start))) start++;
      end = start + raw.length + (text[start] === '"' ? raw.split('"').length + 1 : 0);
      return { value: raw.replaceAll("\r\n", "\n").normalize(), start, end };
    }),
  );
}

function decode(document: Document): Value {
  const { file } = document;
  const [header, ...rows] = locate(file.text, readRecords(file.text));
  if (!header) throw new DecodeError("error", "the CSV has no header line", 0);
  const names = header.map((field) => field.value);
  if (new Set(names).size < names.length) throw new DecodeError("error", "two CSV columns have the same name", 0);
  const at = (value: Value, shape: Datum["shape"], path: Datum["path"], fields: readonly CsvField[]): Value => {
    const [start, end] = [fields[0]?.start ?? 0, fields.at(-1)?.end ?? 0];
    return traced(document, value, { kind: "datum", format: "csv", shape, path, file, start, end });
  };
  const objects = rows.map((row, index) => {
    const cells = row.map((field, column): [string, Value] => {
      const name = names[column] ?? "";
      return [name, at(string(field.value), "scalar", [index, name], [field])];
    });
    return at(map(cells), "map", [index], row);
  });
  return at(list(objects, "list"), "list", [], [...header, ...(rows.at(-1) ?? [])]);
}

/** `csvdecode`. */
export const decodeCsv = decoder(decode);

/** `isAlone`: a bare empty field would leave a blank line, which is no row. */
function renderField(value: Plain | undefined, isQuoted: boolean, isAlone: boolean): string | undefined {
  if (typeof value === "object" || value === undefined) return undefined;
  const text = String(value);
  if (text.includes("\r")) return undefined;
  return isQuoted || /[",\n]/.test(text) || (isAlone && text === "") ? `"${text.replaceAll('"', '""')}"` : text;
}

export function replaceCsv({ file, start, end, shape }: Datum, value: Plain): SpanEdit[] | undefined {
  const isAlone = file.text[start - 1] !== "," && file.text[end] !== ",";
  const text = shape === "scalar" ? renderField(value, file.text[start] === '"', isAlone) : undefined;
  return text === undefined ? undefined : [{ file, start, end, text }];
}

/** The row must have exactly the file's columns. */
export function appendToCsv({ file, end }: Datum, row: Plain): SpanEdit[] | undefined {
  const names = headerOf(file);
  const cells = new Map(typeof row === "object" && row ? Object.entries(row) : []);
  const fields = names.map((name) => renderField(cells.get(name), false, names.length === 1));
  if (cells.size !== names.length || fields.includes(undefined)) return undefined;
  return [{ file, start: end, end, text: lineEndingOf(file) + fields.join(",") }];
}
