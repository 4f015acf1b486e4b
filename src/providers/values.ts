// How a value is written in PVE and in Terraform, and what a change of it does.
import type { Json } from "../terraform/state.ts";
import type { ValueType } from "./schema.ts";

export const TEXT: ValueType = { zero: "", parse: String, format: String };
export const NUMBER: ValueType = { zero: 0, accepts: /^\d+(\.\d+)?$/, parse: Number, format: String };
export const FLAG: ValueType = {
  zero: false,
  parse: (text) => /^(1|on|yes|true)$/i.test(text),
  format: (value) => (FLAG.parse(String(value)) ? "1" : "0"),
};

export function listOf(separator: string): ValueType {
  return {
    zero: [],
    parse: (text) => text.split(separator).filter(Boolean),
    format: (value) => [value].flat().join(separator),
  };
}

export function sortedTags(value: Json): string[] {
  return [value]
    .flat()
    .join(";")
    .split(/\s*;\s*/)
    .filter(Boolean)
    .sort();
}

/** A set. */
export const TAGS: ValueType = {
  ...listOf(";"),
  parse: sortedTags,
  agrees: (one, other) => sortedTags(one).join() === sortedTags(other).join(),
};

export const MAC: ValueType = { ...TEXT, agrees: (one, other) => `${one}`.toLowerCase() === `${other}`.toLowerCase() };

export const CREATE_ONLY = { change: "create-only" } as const;
export const RESTART = { change: "restart" } as const;
export const REPLACE = { change: "replace" } as const;
