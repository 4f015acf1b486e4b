import { join, resolve } from "node:path";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { readVariableFile } from "../../hcl/configuration/root-inputs.ts";
import { renderValue } from "../../hcl/edit/render.ts";
import { placesOn } from "../../hcl/origins.ts";
import type { Body, Expression, ObjectExpression } from "../../hcl/syntax/ast.ts";
import { parseFile } from "../../hcl/syntax/parse.ts";
import { bodyWithoutInputs } from "../../hcl/terragrunt/generated.ts";
import { toPlain, type Value } from "../../hcl/values.ts";
import { remember } from "../../support/collections.ts";
import type { EditContext } from "../context.ts";
import type { Subject } from "../goal.ts";
import { encloses } from "../ranking.ts";
import { DECLARATIONS_FILE, PINS, type TableKind, VALUES_FILE } from "./wrapper.ts";

/** One lookup on the way from the table to a subject. */
export interface PinStep {
  readonly instance: Instance;
  /** The key that this instance looks up, and the HCL that gives it for any instance of the block. */
  readonly key: string;
  readonly keyText: string;
  /** What is wrapped. Absent for a module call that only hands its part of the table down. */
  readonly wraps?: Expression | undefined;
  /** Instead, an argument to add to the call or to another body, and the default that it falls back to. */
  readonly adds?: { readonly name: string; readonly fallback: string; readonly body?: Body };
}

/** An entry of a table, without the lookups that make it count. */
export interface PinEntry {
  readonly home: TableLocation;
  /** One for each level of the table. */
  readonly keys: readonly string[];
  readonly value: Value;
  /** What the configuration gave when the pin was made, as HCL; absent if that was unknown. */
  readonly replaces?: string | undefined;
  readonly sensitive?: boolean | undefined;
}

/** An entry that holds a subject at a value. */
export interface Pin extends Subject, PinEntry {
  readonly steps: readonly PinStep[];
}

export function renderKnown(value: Value): string | undefined {
  const plain = toPlain(value);
  return plain === undefined ? undefined : renderValue(plain);
}

/** Whether the owner has since changed the value underneath, to no effect. */
export function isHiding(pin: Pin, underneath: Value): boolean {
  const current = renderKnown(underneath);
  return (
    pin.replaces !== undefined &&
    current !== undefined &&
    current !== pin.replaces &&
    current !== renderKnown(pin.value)
  );
}

/** Where a deployment's table of pins is written, or would be. */
export interface TableLocation {
  readonly kind: TableKind;
  readonly table?: ObjectExpression;
  /** What a new table is added to: a variable file, a unit's `inputs`, or the path of a file of tfpx's own. */
  readonly container?: Body | Expression | string | undefined;
}

export function existingTables({ root }: Configuration): TableLocation[] {
  const local = root.definition.locals.get(PINS)?.value;
  const declaration = root.definition.blocks.get(`var.${PINS}`);
  const [given] = declaration ? placesOn(root.named(`var.${PINS}`).trail) : [];
  const homes: TableLocation[] = local?.kind === "object" ? [{ kind: "local", table: local }] : [];
  if (declaration && given?.kind === "object" && !encloses(declaration, given))
    homes.push({ kind: "var", table: given });
  return homes;
}

function variableTables({ files, configuration, deployment }: EditContext): TableLocation[] {
  const { unit } = configuration.working;
  if (unit) {
    const bare = bodyWithoutInputs(unit);
    if (bare) return [{ kind: "var", container: bare }];
    const inputs = parseFile(unit.file).attributes.get("inputs")?.value;
    const own = placesOn(unit.inputs.trail).filter((place) => inputs && encloses(inputs, place));
    return [{ kind: "var", container: own.find((place) => place.kind === "object") ?? inputs }];
  }
  const given = deployment.variables
    .filter(({ kind }) => kind === "var-file")
    .map(({ value }) => readVariableFile(files, resolve(deployment.directory, value)));
  return [...given.reverse(), join(deployment.directory, VALUES_FILE)].map((container) => ({ kind: "var", container }));
}

const possible = new WeakMap<EditContext, TableLocation[]>();

/** Best first. A local is the plainest, but other variable files and units would share it. */
export function possibleTables(context: EditContext): TableLocation[] {
  return remember(possible, context, () => {
    const { configuration, deployment, surroundings } = context;
    const existing = existingTables(configuration);
    const ofKind = (kind: TableKind, fresh: TableLocation[]): TableLocation[] =>
      existing.filter((home) => home.kind === kind).concat(existing.some((home) => home.kind === kind) ? [] : fresh);
    const { directory } = configuration.root.definition;
    const local = ofKind("local", [{ kind: "local", container: join(directory, DECLARATIONS_FILE) }]);
    const variable = ofKind("var", variableTables(context));
    if (directory !== deployment.directory) return variable;
    const hasOtherVariables = surroundings.neighbours.some(
      ({ deployment: other, isTwin }) =>
        !isTwin && other.directory === directory && other.variables !== deployment.variables,
    );
    return hasOtherVariables && deployment.variables.length > 0 ? [...variable, ...local] : [...local, ...variable];
  });
}
