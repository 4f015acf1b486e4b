import type { Datum } from "../origins.ts";
import type { SpanEdit } from "../source.ts";
import type { Plain } from "../values.ts";
import { appendToCsv, replaceCsv } from "./csv.ts";
import { appendToJson, insertIntoJson, replaceJson } from "./json-edit.ts";
import { isYaml } from "./yaml.ts";
import { appendToYaml, insertIntoYaml, replaceYaml } from "./yaml-edit.ts";

// Each of these changes only its own span, in the file's own style, or gives undefined if no such edit is safe.

export function replaceDatum(datum: Datum, value: Plain): SpanEdit[] | undefined {
  if (isYaml(datum)) return replaceYaml(datum, value);
  return datum.format === "json" ? replaceJson(datum, value) : replaceCsv(datum, value);
}

/** A CSV row cannot gain a key without every other row gaining it. */
export function insertIntoDatum(datum: Datum, key: string, value: Plain): SpanEdit[] | undefined {
  if (datum.shape !== "map" || datum.format === "csv") return undefined;
  return isYaml(datum) ? insertIntoYaml(datum, key, value) : insertIntoJson(datum, key, value);
}

export function appendToDatum(datum: Datum, value: Plain): SpanEdit[] | undefined {
  if (datum.shape !== "list") return undefined;
  if (isYaml(datum)) return appendToYaml(datum, value);
  return datum.format === "json" ? appendToJson(datum, value) : appendToCsv(datum, value);
}
