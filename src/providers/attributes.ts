// Helpers for the parts of a description that read attributes.

import * as z from "zod/mini";
import { GIB, parseSize } from "../pve/sizes.ts";
import type { AttributePath } from "../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../terraform/state.ts";
import { isObject } from "../terraform/state.ts";
import type { Caveat, DeclaredDisk, DifferenceKind, DiskOrderFault, DiskSchema, Effect, VolumeUse } from "./schema.ts";

/** Providers write an unset string as null, as "", or not at all. */
export const optionalText = z.pipe(
  z.catch(z.string(), ""),
  z.transform((text) => text || undefined),
);

/** A nested block, which state holds as a list. */
export function blocks<Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
): z.ZodMiniCatch<z.ZodMiniArray<z.ZodMiniObject<Shape>>> {
  return z.catch(z.array(z.object(shape)), []);
}

export function lowerCased(texts: readonly (string | undefined)[]): string[] {
  return texts.flatMap((text) => (text ? [text.toLowerCase()] : []));
}

/** The ids of the files named anywhere in a value, such as `local:snippets/user.yaml`. */
function volumesIn(value: Json | undefined): string[] {
  if (typeof value === "string")
    return value.match(/(?<=^|[=,])[\w.-]+:(?:snippets|iso|vztmpl|import)\/[^,\n]+/g) ?? [];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(volumesIn) : [];
}

/** The files that these attributes name, by what a guest needs them for. */
export function filesNeeded(neededTo: VolumeUse["neededTo"], ...values: (Json | undefined)[]): VolumeUse[] {
  return values.flatMap(volumesIn).map((volume) => ({ volume, neededTo }));
}

export type Element = Pick<DeclaredDisk, "path" | "values">;

/** The nested blocks at the end of a chain of block names. */
export function elementsAt(values: JsonObject, names: readonly string[], path: AttributePath = []): Element[] {
  const [name, ...rest] = names;
  if (name === undefined) return [{ path, values }];
  const list = values[name];
  if (!Array.isArray(list)) return [];
  return list.flatMap((item, index) => elementsAt(isObject(item) ? item : {}, rest, [...path, name, index]));
}

export function textIn(value: Json | undefined): string | undefined {
  return (typeof value === "string" || typeof value === "number") && value !== "" ? String(value) : undefined;
}

export function isBlank(value: Json | undefined): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}

export function isSet(value: Json | undefined): boolean {
  return value === true || value === "true" || value === 1 || value === "1";
}

export function sizeIn(value: Json | undefined): number | undefined {
  return parseSize(textIn(value), GIB);
}

export function hasBlock(attributes: JsonObject, name: string): boolean {
  return Object.keys(attributes[name] ?? {}).length > 0;
}

/** The `timeouts` block that any provider may have. */
export function createTimeoutMs({ timeouts }: JsonObject): number | undefined {
  const units: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
  const parts = [...String(isObject(timeouts) && timeouts.create).matchAll(/([\d.]+)(h|ms|m|s)/g)];
  return parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (units[unit] ?? 0), 0) || undefined;
}

export function unsorted(
  disks: readonly DeclaredDisk[],
  compare: (a: string, b: string) => number,
): DiskOrderFault | undefined {
  const order = disks.map(({ slot }) => slot).sort(compare);
  const disk = disks.find(({ slot }, index) => slot !== order[index]);
  return disk && { kind: "unsorted", disk, order };
}

export function sameEffect(effect: Effect, ...kinds: readonly DifferenceKind[]): DiskSchema["effects"] {
  return Object.fromEntries(kinds.map((kind) => [kind, effect]));
}

export function caveat(message: string, cure: string): Caveat {
  return { message, cures: [{ text: cure, steps: [] }] };
}
