import type { Plain } from "../../hcl/values.ts";
import type { DeclaredDisk } from "../../providers/disks/declared.ts";
import type { DiskForm, Field, LiveDrive } from "../../providers/disks/form.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { fits, put, UNKNOWN, written } from "./attributes.ts";

/** The argument or nested block that a field is in: `speed` for `speed[0].read`. */
export function topOf({ name }: Field): string {
  return name.replace(/\[.*/, "");
}

/** What the configuration says to get this drive. */
export function spelled(field: Field, seen: LiveDrive, given?: Plain): Plain {
  return field.spell?.(seen, given) ?? field.read(seen);
}

/** The arguments of a new block: those that say what the disk is, and each that is not at the provider's default. */
export function argumentsFor({ fields }: DiskForm, seen: LiveDrive): Map<string, Plain> {
  const needed = fields.filter(
    (field) => field.role !== "computed" && (field.isSpelled || !fits(field, field.fallback, field.read(seen))),
  );
  return new Map(needed.map((field) => [field.name, spelled(field, seen)]));
}

/** The cluster does not know a disk's label or source, and state must have the configuration's. */
function storedValue(field: Field, seen: LiveDrive, configured: DeclaredDisk): Plain {
  const read = field.read(seen);
  const given = field.role === "label" || field.role === "source" ? written(configured, field) : undefined;
  if (given === undefined || given === UNKNOWN) return given ?? read;
  return typeof read === "number" ? Number(given) : String(given);
}

/** The complete state of a disk. Where the configuration could not be evaluated, it holds `UNKNOWN`. */
export function entryFor({ fields }: DiskForm, seen: LiveDrive, configured: DeclaredDisk): JsonObject {
  const entry: JsonObject = {};
  const isUsed = (block: string): boolean =>
    fields.some((field) => topOf(field) === block && !fits(field, field.fallback, field.read(seen)));
  for (const field of fields) {
    if (topOf(field) !== field.name && !isUsed(topOf(field))) put(entry, topOf(field), []);
    else put(entry, field.name, storedValue(field, seen, configured));
  }
  return entry;
}
