import { CsvError, parse } from "csv-parse/sync";
import { remember } from "../../support/collections.ts";
import type { Datum } from "../origins.ts";
import type { SourceFile } from "../source.ts";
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

export function headerOf(file: SourceFile): string[] {
  return remember(headers, file, () => readRecords(file.text, 1)[0] ?? []);
}

interface Cell {
  readonly value: string;
  readonly start: number;
  readonly end: number;
}

/** The parser gives no positions, but they follow from the lengths of the fields. */
function locate(text: string, records: readonly string[][]): Cell[][] {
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
  const at = (value: Value, shape: Datum["shape"], path: Datum["path"], fields: readonly Cell[]): Value => {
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
