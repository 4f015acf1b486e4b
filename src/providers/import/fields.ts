import { isDeepStrictEqual } from "node:util";
import type { Json, JsonObject } from "../../terraform/state.ts";

/** The body of a block, in the order in which it is written. What is undefined is left out. */
export interface Fields {
  readonly [name: string]: Json | Blocks | undefined;
}

/** The nested blocks of one type. */
export class Blocks {
  /** @param isOptional Whether a block that holds only defaults is left out. */
  constructor(
    readonly items: readonly Fields[],
    readonly isOptional = false,
  ) {}
}

export function block(fields: Fields): Blocks {
  return new Blocks([fields]);
}

export function optionalBlock(fields: Fields): Blocks {
  return new Blocks([fields], true);
}

/**
 * The provider's defaults, by the type of the innermost block; "" is the resource itself. An argument that is not
 * listed defaults to "", 0, false or nothing. One listed as null has no default, and so is always written.
 */
export type Defaults = Readonly<Record<string, JsonObject>>;

function isDefault(value: Json, preset: Json | undefined): boolean {
  if (preset !== undefined) return isDeepStrictEqual(value, preset);
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}

export function withoutDefaults(fields: Fields, defaults: Defaults, type = ""): Fields {
  const entries = Object.entries(fields).flatMap(([name, value]): [string, Json | Blocks][] => {
    if (value === undefined) return [];
    if (!(value instanceof Blocks)) return isDefault(value, defaults[type]?.[name]) ? [] : [[name, value]];
    const items = value.items
      .map((item) => withoutDefaults(item, defaults, name))
      .filter((item) => !value.isOptional || Object.keys(item).length > 0);
    return items.length > 0 ? [[name, new Blocks(items)]] : [];
  });
  return Object.fromEntries(entries);
}

/** What state would hold of a block if the provider had just created it, apart from what it computes. */
export function asAttributes(fields: Fields, defaults: Defaults, type = ""): JsonObject {
  const entries = Object.entries(fields).flatMap(([name, value]): [string, Json][] => {
    if (!(value instanceof Blocks)) return value === undefined || value === null ? [] : [[name, value]];
    const items = value.items.map((item) => asAttributes(item, defaults, name));
    // The one nested block that state holds as an object.
    return [[name, name === "timeouts" ? (items[0] ?? null) : items]];
  });
  return { ...defaults[type], ...Object.fromEntries(entries) };
}

/** Takes out what `isRemoved` selects by its path without indexes, such as `disk.serial`. */
export function without(fields: Fields, isRemoved: (path: string) => boolean, prefix = ""): Fields {
  const kept = Object.entries(fields).filter(([name]) => !isRemoved(prefix + name));
  return Object.fromEntries(
    kept.map(([name, value]) => [
      name,
      value instanceof Blocks
        ? new Blocks(value.items.map((item) => without(item, isRemoved, `${prefix}${name}.`)))
        : value,
    ]),
  );
}
