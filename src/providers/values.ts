// How a value is written in PVE and in Terraform, and what a change of it does.
import { splitList } from "../pve/cluster.ts";
import { unique } from "../support/collections.ts";
import type { Json } from "../terraform/state.ts";
import type { ValueType } from "./schema.ts";

export const TEXT: ValueType = { zero: "", parse: String, format: String };
export const NUMBER: ValueType = { zero: 0, accepts: /^\d{1,15}(\.\d+)?$/, parse: Number, format: String };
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

/** Two values agree if they are the same in this form. */
function sameWhen(normal: (value: Json) => string): Pick<ValueType, "agrees"> {
  return { agrees: (one, other) => normal(one) === normal(other) };
}

export function sortedTags(value: Json): string[] {
  return splitList([value].flat().join(";")).sort();
}

/** A set, which PVE stores in lower case. */
export const TAGS: ValueType = {
  ...listOf(";"),
  parse: sortedTags,
  ...sameWhen((value) => unique(sortedTags(String(value).toLowerCase())).join()),
};

export const MAC: ValueType = { ...TEXT, ...sameWhen((value) => `${value}`.toLowerCase()), isGenerated: true };

/** Items such as `ip=dhcp` apart by commas, in any order. */
export const OPTIONS: ValueType = { ...TEXT, ...sameWhen((value) => sortedTags(value).join()) };

/** Items apart by spaces or commas, in their order. */
export const WORDS: ValueType = { ...TEXT, ...sameWhen((value) => splitList(String(value)).join()) };

/** Lines, as one text or as a list. The space around each does not count. */
export const LINES: ValueType = {
  ...TEXT,
  ...sameWhen((value) => [value].flat().join("\n").trim().replace(/\s*\n/g, "\n")),
};

export const CREATE_ONLY = { change: "create-only" } as const;
export const RESTART = { change: "restart" } as const;
export const REPLACE = { change: "replace" } as const;
