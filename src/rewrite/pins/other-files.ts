// A file that loads by itself does so in every deployment of the root module. An empty table in each of the others'
// variable files overrides it there.
import { basename, resolve } from "node:path";
import { readVariableFile } from "../../hcl/configuration/root-inputs.ts";
import { insertIntoJson, removeFromJson } from "../../hcl/data/json-edit.ts";
import { addToBody, removeLines } from "../../hcl/edit/structure.ts";
import type { SpanEdit } from "../../hcl/source.ts";
import type { Body } from "../../hcl/syntax/ast.ts";
import { isJson } from "../../hcl/syntax/parse.ts";
import { unique } from "../../support/collections.ts";
import type { EditContext } from "../context.ts";
import type { Pin, TableLocation } from "./pin.ts";
import { PINS, VALUES_FILE } from "./wrapper.ts";

/** The variable files that make other deployments of this root module. */
function otherVariableFiles(context: EditContext): Body[] {
  const { files, deployment: own } = context;
  const paths = context.neighbours.flatMap(({ deployment: { directory, variables }, isTwin }) =>
    isTwin || directory !== own.directory
      ? []
      : variables.flatMap((each) => (each.kind === "var-file" && !own.variables.includes(each) ? each.value : [])),
  );
  return unique(paths)
    .map((path) => readVariableFile(files, resolve(own.directory, path)))
    .filter(({ file }) => !context.protects(file));
}

function addEmptyTable(body: Body): SpanEdit[] {
  if (body.attributes.has(PINS)) return [];
  return isJson(body.file) ? (insertIntoJson(body, PINS, {}) ?? []) : addToBody(body, [`${PINS} = {}`]);
}

function removeEmptyTable(body: Body): SpanEdit[] {
  const table = body.attributes.get(PINS);
  if (table?.value.kind !== "object" || table.value.entries.length > 0) return [];
  return isJson(body.file) ? (removeFromJson(body, PINS) ?? []) : [removeLines(table) ?? []].flat();
}

/** Adds those empty tables when the table that loads by itself is made, and takes them out when it is `removed`. */
export function otherFileEdits(
  context: EditContext,
  pins: readonly Pin[],
  removed: readonly TableLocation[],
): SpanEdit[] {
  const isMade = pins.some(
    ({ home }) => typeof home.container === "string" && basename(home.container) === VALUES_FILE,
  );
  if (isMade) return otherVariableFiles(context).flatMap(addEmptyTable);
  const isRemoved = removed.some(({ table }) => table && basename(table.file.path) === VALUES_FILE);
  return isRemoved ? otherVariableFiles(context).flatMap(removeEmptyTable) : [];
}
