import { join } from "node:path";
import { insertIntoJson } from "../../hcl/data/json-edit.ts";
import { indent } from "../../hcl/edit/render.ts";
import { addToBody, addToObject, insertAt } from "../../hcl/edit/structure.ts";
import { lineEndingOf, type SourceFile, type SpanEdit } from "../../hcl/source.ts";
import type { Body, Expression } from "../../hcl/syntax/ast.ts";
import { isJson } from "../../hcl/syntax/parse.ts";
import { asSettingsIn } from "../../hcl/terragrunt/generated.ts";
import { groupBy } from "../../support/collections.ts";
import type { EditContext } from "../context.ts";
import { otherFileEdits } from "./other-files.ts";
import { Declarations } from "./own-files.ts";
import { existingTables, type Pin, type PinEntry, type PinStep, type TableLocation } from "./pin.ts";
import { wrapperAt } from "./routes.ts";
import { renderTable, tableAsData, updateTable } from "./table.ts";
import { removeUnused } from "./tidy.ts";
import { DECLARATIONS_FILE, PINS, type TableKind } from "./wrapper.ts";

const VARIABLE = [
  `variable "${PINS}" {`,
  '  description = "Values that override the configuration for single instances. Kept by tfpx."',
  "  type        = any",
  "  default     = {}",
  "}",
];

function addLookup({ instance, wraps, adds, keyText }: PinStep, table: TableKind, sensitive: boolean): SpanEdit[] {
  const opening = `lookup(${table}.${PINS}, "${keyText}", `;
  if (!wraps)
    return addToBody(adds?.body ?? instance.body, [`${adds?.name ?? PINS} = ${opening}${adds?.fallback ?? "{}"})`]);
  const [before, after] = sensitive ? [`sensitive(${opening}`, "))"] : [opening, ")"];
  return [insertAt(wraps.file, wraps.start, before), insertAt(wraps.file, wraps.end, after)];
}

/** The lookups, and the variables behind them, that pins need and do not have yet. */
function addLookups(pins: readonly Pin[], declarations: Declarations): SpanEdit[] {
  const seen = new Set<object | string>();
  const isNew = (thing: object | string): boolean => !seen.has(thing) && !!seen.add(thing);
  return pins.flatMap(({ steps, home, sensitive = false }) =>
    steps.flatMap((step, depth) => {
      const { block, module } = step.instance;
      const table = depth === 0 ? home.kind : "var";
      const { definition } = module;
      if (table === "var" && !definition.blocks.has(`var.${PINS}`) && isNew(definition)) {
        declarations.add(join(definition.directory, DECLARATIONS_FILE), VARIABLE, block.file);
      }
      const { file, start } = step.adds?.body ?? block;
      return wrapperAt(step) || !isNew(step.wraps ?? [file.path, start, step.adds?.name].join())
        ? []
        : addLookup(step, table, sensitive && home.kind === "var");
    }),
  );
}

function addSetting(container: Body | Expression, lines: readonly string[]): SpanEdit[] {
  if (container.kind === "body") return addToBody(container, asSettingsIn(container, lines));
  if (container.kind === "object") return addToObject(container, lines);
  const { file, start, end } = container;
  return [
    insertAt(file, start, "merge("),
    insertAt(file, end, [", {", ...indent(lines), "})"].join(lineEndingOf(file))),
  ];
}

function createTable(
  { kind, container }: TableLocation,
  entries: readonly PinEntry[],
  declarations: Declarations,
  like: SourceFile,
): SpanEdit[] {
  const lines = renderTable(`${PINS} = `, entries);
  if (typeof container === "object") {
    return isJson(container.file)
      ? (insertIntoJson(container, PINS, tableAsData(entries)) ?? [])
      : addSetting(container, lines);
  }
  if (container) declarations.add(container, kind === "local" ? ["locals {", ...indent(lines), "}"] : lines, like);
  return [];
}

/**
 * The edits that leave exactly these pins and other entries in the deployment's tables.
 * With `tidy`, lookups, variables and tables that nothing needs any more are removed as well.
 */
export function pinEdits(
  context: EditContext,
  pins: readonly Pin[],
  others: readonly PinEntry[],
  tidy: boolean,
): SpanEdit[] {
  const declarations = new Declarations(context.files);
  const edits = addLookups(pins, declarations);
  const byHome = groupBy<PinEntry, unknown>([...others, ...pins], ({ home }) => home.table ?? home.container);
  const emptied = existingTables(context.configuration).filter(({ table }) => !byHome.has(table));
  const like = pins[0]?.steps[0]?.instance.block.file;
  for (const entries of byHome.values()) {
    const { home } = entries[0] as PinEntry;
    if (home.table) edits.push(...updateTable(home.table, entries));
    else if (like) edits.push(...createTable(home, entries, declarations, like));
  }
  if (tidy) edits.push(...removeUnused(context, { pins, others, emptied }, declarations));
  else for (const { table } of emptied) edits.push(...(table ? updateTable(table, []) : []));
  return [...edits, ...declarations.edits(), ...otherFileEdits(context, pins, tidy ? emptied : [])];
}
