import { localModulesOf } from "../../hcl/configuration/configuration.ts";
import { type ModuleDefinition, readDefinition } from "../../hcl/configuration/definition.ts";
import { removeFromJson } from "../../hcl/data/json-edit.ts";
import { removeLines, replace } from "../../hcl/edit/structure.ts";
import type { SpanEdit } from "../../hcl/source.ts";
import type { Attribute, Block, Body, Expression, ObjectExpression } from "../../hcl/syntax/ast.ts";
import { isJson, parseFile } from "../../hcl/syntax/parse.ts";
import { constantOf, operandsOf } from "../../hcl/syntax/walk.ts";
import { ifPossible } from "../../support/errors.ts";
import type { EditContext } from "../context.ts";
import type { Declarations } from "./own-files.ts";
import { existingTables, type Pin, type PinEntry, type TableLocation } from "./pin.ts";
import { wrapperAt } from "./routes.ts";
import { entriesOf, updateTable } from "./table.ts";
import { couldLookUp, PINS, pinLookupOf, type Wrapper } from "./wrapper.ts";

/** The root module and the local modules below it, even those that have no instance now. */
function localDefinitions({ configuration, deployment }: EditContext): ModuleDefinition[] {
  const { root, working } = configuration;
  const found = new Map([[root.definition.directory, root.definition]]);
  for (const definition of found.values()) {
    for (const called of localModulesOf(definition))
      if (!found.has(called)) found.set(called, readDefinition(working.files, called, deployment.dialect));
  }
  return [...found.values()];
}

function attributesIn({ body }: Block): Attribute[] {
  return [...body.attributes.values(), ...body.blocks.flatMap(attributesIn)];
}

function wrappersIn(expression: Expression): Wrapper[] {
  const wrapper = pinLookupOf(expression);
  return wrapper ? [wrapper] : operandsOf(expression).flatMap(wrappersIn);
}

/** A table, and the argument or entry whose value it is. */
interface Holder {
  readonly table: ObjectExpression;
  readonly whole: Omit<Attribute, "name" | "value">;
}

function holdersIn(expression: Expression): Holder[] {
  const own = (expression.kind === "object" ? expression.entries : []).flatMap(({ key, value }) =>
    constantOf(key) === PINS && value.kind === "object" ? [{ table: value, whole: { ...key, end: value.end } }] : [],
  );
  return [...own, ...operandsOf(expression).flatMap(holdersIn)];
}

function tablesIn({ attributes, blocks }: Body): Holder[] {
  return [
    ...[...attributes.values()].flatMap((whole) =>
      whole.name === PINS && whole.value.kind === "object" ? [{ table: whole.value, whole }] : holdersIn(whole.value),
    ),
    ...blocks.flatMap(({ body }) => tablesIn(body)),
  ];
}

/** The keys in the tables of all other deployments. Their modules may be ours too. */
function keysElsewhere({ files, surroundings, configuration }: EditContext): string[] {
  const own = new Set(existingTables(configuration).map(({ table }) => table));
  return surroundings.paths.flatMap((path) => {
    const tables = ifPossible(() => {
      const file = files.read(path);
      return file?.text.includes(PINS) ? tablesIn(parseFile(file)) : [];
    });
    return (tables ?? []).flatMap(({ table }) => (own.has(table) ? [] : entriesOf(table).flatMap(({ keys }) => keys)));
  });
}

function unwrap({ whole, fallback }: Pick<Wrapper, "whole" | "fallback">, attribute: Attribute): SpanEdit[] {
  // Such an argument is there only for its pins.
  const isAdded = attribute.value === whole && constantOf(fallback) === null;
  if (attribute.name === PINS || isAdded) return [removeLines(attribute) ?? replace(attribute, "")];
  return [replace({ ...whole, end: fallback.start }, ""), replace({ ...whole, start: fallback.end }, "")];
}

/** Takes out the `inputs`, or the `merge` around them, that a unit got only to hold the table. */
function removeFromUnit({ attributes }: Body, table: ObjectExpression): SpanEdit[] | undefined {
  const inputs = attributes.get("inputs");
  const holdsOnlyTable = (object?: Expression): boolean =>
    object?.kind === "object" && object.entries.length === 1 && object.entries[0]?.value === table;
  if (inputs && holdsOnlyTable(inputs.value)) return [removeLines(inputs) ?? replace(inputs, "")];
  const [own, added, ...more] = inputs?.value.kind === "call" && inputs.value.name === "merge" ? inputs.value.args : [];
  return inputs && own && holdsOnlyTable(added) && more.length === 0
    ? unwrap({ whole: inputs.value, fallback: own }, inputs)
    : undefined;
}

function removeTable(table: ObjectExpression, declarations: Declarations): SpanEdit[] {
  const body = parseFile(table.file);
  if (isJson(table.file)) return removeFromJson(body, PINS) ?? [];
  const fromUnit = removeFromUnit(body, table);
  if (fromUnit) return fromUnit;
  const holder = tablesIn(body).find((each) => each.table === table)?.whole;
  const block = body.blocks.find(
    ({ body: { attributes } }) => attributes.size === 1 && attributes.get(PINS)?.value === table,
  );
  const topLevel = block ?? (body.attributes.get(PINS) === holder ? holder : undefined);
  if (topLevel) {
    declarations.remove(topLevel);
    return [];
  }
  const removal = holder && removeLines(holder);
  return removal ? [removal] : updateTable(table, []);
}

/** Removes the lookups that no entry in the repository needs, and then the variables and tables that no lookup reads. */
export function removeUnused(
  context: EditContext,
  { pins, others, emptied }: { pins: readonly Pin[]; others: readonly PinEntry[]; emptied: readonly TableLocation[] },
  declarations: Declarations,
): SpanEdit[] {
  const steps = pins.flatMap((pin) => pin.steps);
  const inUse = new Set(steps.map((step) => wrapperAt(step)?.whole));
  const ownKeys = others.flatMap(({ keys }) => keys);
  const keys = { local: ownKeys, var: [...ownKeys, ...keysElsewhere(context)] };
  const isNeeded = (wrapper: Wrapper): boolean =>
    inUse.has(wrapper.whole) || keys[wrapper.table].some((key) => couldLookUp(wrapper, key));
  const pinnedDirectories = new Set(steps.map(({ instance }) => instance.module.definition.directory));
  const edits: SpanEdit[] = [];
  const stillRead = new Set<string>();

  for (const { directory, blocks } of localDefinitions(context)) {
    for (const attribute of [...blocks.values()].flatMap(attributesIn)) {
      for (const wrapper of wrappersIn(attribute.value)) {
        if (isNeeded(wrapper) || context.protects(attribute.file)) stillRead.add(`${wrapper.table} ${directory}`);
        else edits.push(...unwrap(wrapper, attribute));
      }
    }
    const variable = blocks.get(`var.${PINS}`);
    const isUnread = !stillRead.has(`var ${directory}`) && !pinnedDirectories.has(directory);
    if (variable && isUnread && !context.protects(variable.file)) declarations.remove(variable);
  }
  for (const { kind, table } of emptied) {
    const isRead = kind === "local" && stillRead.has(`local ${context.configuration.root.definition.directory}`);
    if (table) edits.push(...(isRead ? updateTable(table, []) : removeTable(table, declarations)));
  }
  return edits;
}
