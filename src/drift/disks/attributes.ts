import type { Instance } from "../../hcl/configuration/instance.ts";
import type { Attribute } from "../../hcl/syntax/ast.ts";
import { isJson } from "../../hcl/syntax/parse.ts";
import { childrenOf, NULL, type Plain, type Value } from "../../hcl/values.ts";
import { UNKNOWN } from "../../providers/compare.ts";
import type { DeclaredDisk, DiskField, DiskSchema, LiveDrive } from "../../providers/schema.ts";
import { type AttributePath, parsePath, valueAt } from "../../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";

export { UNKNOWN };

/** Creates the lists and blocks on the way. */
function put(target: JsonObject, name: string, value: Json): void {
  const steps = parsePath(name);
  steps.reduce<object>((holder, step, index) => {
    const next = steps[index + 1];
    if (next === undefined) Reflect.set(holder, step, value);
    else if (!Reflect.get(holder, step)) Reflect.set(holder, step, typeof next === "number" ? [] : {});
    return Reflect.get(holder, step);
  }, target);
}

function startsWith(path: AttributePath, start: AttributePath): boolean {
  return start.every((step, index) => path[index] === step);
}

/** The path of the outermost block that holds this disk and no other. */
export function ownPath(disk: DeclaredDisk, all: readonly DeclaredDisk[]): AttributePath {
  for (let length = 2; length < disk.path.length; length += 2) {
    const start = disk.path.slice(0, length);
    if (all.every((other) => other === disk || !startsWith(other.path, start))) return start;
  }
  return disk.path;
}

/** Undefined if it is unset. */
export function written(disk: DeclaredDisk, field: DiskField): Plain | undefined {
  const value = valueAt(disk.values, field.name) ?? undefined;
  return Array.isArray(value) && value.includes(UNKNOWN) ? UNKNOWN : value;
}

/** Undefined if the disk leaves it open. */
export function meant(disk: DeclaredDisk, field: DiskField): Plain | undefined {
  const value = written(disk, field);
  return value === undefined || value === "" ? field.fallback : value;
}

/** Whether a value of the configuration or of state fits what the provider reads from the guest. */
export function fits(field: DiskField, value: Plain | undefined, read: Plain): boolean {
  if (value === undefined || read === null) return true;
  return value !== UNKNOWN && (field.agrees?.(value, read) ?? String(value) === String(read));
}

/** JSON syntax gives blocks as values. They have the shape of state only where each block is in a list. */
function isListed(value: Value, isItem = false): boolean {
  if (value.kind === "list") return value.items.every((item) => item.kind !== "unknown" && isListed(item, true));
  return value.kind !== "map" || (isItem && childrenOf(value).every((child) => isListed(child)));
}

/** What keeps the number of an instance's blocks of these types from being known, if anything does. */
export function whyUncounted(instance: Instance, blocks: readonly string[]): string | undefined {
  const isHiding = ({ name, file }: Attribute): boolean =>
    isJson(file) && blocks.includes(name) && !isListed(instance.argument(name) ?? NULL);
  if ([...instance.body.attributes.values()].some(isHiding))
    return "in JSON syntax, tfpx reads only blocks that are written as lists";
  for (const [path, value] of instance.arguments())
    if (value.kind === "unknown" && blocks.includes(path.replace(/\[.*\]$/, ""))) return value.reason;
  return undefined;
}

/** The argument or nested block that a field is in: `speed` for `speed[0].read`. */
export function topOf({ name }: DiskField): string {
  return name.replace(/\[.*/, "");
}

/** What the configuration says to get this drive. */
export function spelled(field: DiskField, attached: LiveDrive, given?: Plain): Plain {
  return field.spell?.(attached, given) ?? field.read(attached);
}

/** The arguments of a new block: those that say what the disk is, and each that is not at the provider's default. */
export function argumentsFor({ fields }: DiskSchema, attached: LiveDrive): Map<string, Plain> {
  const needed = fields.filter(
    (field) =>
      field.role !== "computed" &&
      field.part !== "volume" &&
      (field.isSpelled || !fits(field, field.fallback, field.read(attached))),
  );
  return new Map(needed.map((field) => [field.name, spelled(field, attached)]));
}

/** The cluster does not know a disk's label or source, and state must have the configuration's. */
function storedValue(field: DiskField, attached: LiveDrive, configured: DeclaredDisk): Plain {
  const read = field.read(attached);
  const given = field.role === "label" || field.role === "source" ? written(configured, field) : undefined;
  if (given === undefined || given === UNKNOWN) return given ?? read;
  return typeof read === "number" ? Number(given) : String(given);
}

/** The complete state of a disk. Where the configuration could not be evaluated, it holds `UNKNOWN`. */
export function entryFor({ fields }: DiskSchema, attached: LiveDrive, configured: DeclaredDisk): JsonObject {
  const entry: JsonObject = {};
  const isUsed = (block: string): boolean =>
    fields.some((field) => topOf(field) === block && !fits(field, field.fallback, field.read(attached)));
  for (const field of fields) {
    if (topOf(field) !== field.name && !isUsed(topOf(field))) put(entry, topOf(field), []);
    else put(entry, field.name, storedValue(field, attached, configured));
  }
  return entry;
}

/** A number stays a number and a text a text, so that a typed variable or a CSV file still takes it. */
export function inStyleOf(old: Plain | undefined, value: Plain): Plain {
  if (typeof old === "string" && typeof value !== "object")
    return /^\d+$/.test(old) ? String(value).replace(/G$/, "") : String(value);
  return typeof old === "number" && /^\d+G?$/.test(String(value)) ? Number.parseInt(String(value), 10) : value;
}

/** An EFI disk and a TPM have none. */
export function sizeField({ fields }: DiskSchema): DiskField | undefined {
  return fields.find(({ role }) => role === "size");
}
