import { appendToDatum, insertIntoDatum, replaceDatum } from "../hcl/data/edit.ts";
import { insertIntoJson, replaceJson } from "../hcl/data/json-edit.ts";
import { isYaml } from "../hcl/data/yaml.ts";
import { replaceYamlBlock } from "../hcl/data/yaml-edit.ts";
import { renderValue } from "../hcl/edit/render.ts";
import { addToBody, appendItem, insertEntry, replace } from "../hcl/edit/structure.ts";
import type { Place, UnsetKey } from "../hcl/origins.ts";
import type { Span, SpanEdit } from "../hcl/source.ts";
import { isJson } from "../hcl/syntax/parse.ts";
import { asSettingsIn } from "../hcl/terragrunt/generated.ts";
import type { Plain } from "../hcl/values.ts";

/** In JSON syntax a string is a template, except in a variable file. */
function asJsonText(value: Plain, { file }: Place | UnsetKey["container"]): Plain {
  if (typeof value !== "string" || !/\.(tf|tofu)\.json$/.test(file.path)) return value;
  return value.replace(/[$%](?=\{)/g, "$&$&");
}

/** Writes a value over a place, in the syntax of its file. Undefined if there is no safe way. */
export function overwrite(place: Place, value: Plain, sensitive = false): SpanEdit[] | undefined {
  if (place.kind === "datum")
    return replaceDatum(place, value) ?? (isYaml(place) ? replaceYamlBlock(place, value) : undefined);
  if (isJson(place.file)) return replaceJson(place, asJsonText(value, place));
  return [replace(place, sensitive ? `sensitive(${renderValue(value)})` : renderValue(value))];
}

/** Adds a key that is unset. */
export function fill({ container, key }: UnsetKey, value: Plain): SpanEdit[] | undefined {
  if (container.kind === "datum") return insertIntoDatum(container, key, value);
  if (container.kind !== "object" && container.kind !== "body") return undefined;
  if (isJson(container.file)) return insertIntoJson(container, key, asJsonText(value, container));
  if (container.kind === "body")
    return addToBody(container, asSettingsIn(container, [`${key} = ${renderValue(value)}`]));
  return insertEntry(container, key, renderValue(value));
}

/** Adds an item to a list where it is written. */
export function append(list: Place, item: Plain): SpanEdit[] | undefined {
  if (list.kind === "datum") return appendToDatum(list, item);
  if (list.kind !== "tuple") return undefined;
  return appendItem(list, isJson(list.file) ? JSON.stringify(asJsonText(item, list)) : renderValue(item));
}

/** Edits that belong together. Only the proof says whether they do what is wanted. */
export interface CandidateEdit {
  readonly at: Span;
  readonly edits: readonly SpanEdit[];
}

export function candidateAt(at: Span, edits: readonly SpanEdit[] | undefined): CandidateEdit[] {
  return edits ? [{ at, edits }] : [];
}
