// Two providers' fields that have the same PVE key are the same setting, so their tables say how to convert it.
import { renderValue } from "../../hcl/edit/render.ts";
import { remember } from "../../support/collections.ts";
import type { Json } from "../../terraform/state.ts";
import type { Block, Field, Table } from "../schema.ts";
import { entryFor, isTooNew, tableFor } from "../table.ts";
import type { Version } from "../version.ts";
import { type Draft, Given } from "./blocks.ts";
import type { Versions } from "./schema.ts";
import { inline, isOnly, itemsOf, mayBe, operand, type Term } from "./terms.ts";

/** A field of the old provider, and where the new one has it. */
export interface Pair {
  readonly name: string;
  readonly from: Field;
  readonly to: Field;
  /** Such as `cpu.cores`. */
  readonly path: string;
  /** False for a name that this version accepts but has no default for. */
  readonly isCurrent: boolean;
}

export function blockIn(table: Table, path: string, version: Version): Block {
  return path
    .split(".")
    .reduce<Block>((block, name) => entryFor(block.fields[name] as Block, version) as Block, { fields: table });
}

function keyOf({ key, setting }: Field): string | undefined {
  return key ?? (setting || undefined);
}

/** Lists of devices are left out, since their keys are options of another. */
function keyedFields(table: Table, version: Version): [key: string, path: string, field: Field][] {
  return Object.entries(tableFor(table, version)).flatMap(([name, entry]): [string, string, Field][] => {
    if (isTooNew(entry, version)) return [];
    if (!("fields" in entry)) return [[keyOf(entry) ?? "", name, entry]];
    return entry.keys
      ? []
      : keyedFields(entry.fields, version).map(([key, path, field]) => [key, `${name}.${path}`, field]);
  });
}

const known = new WeakMap<Table, WeakMap<Table, Map<string, Pair[]>>>();

/** @param device The PVE key of the new block, whose fields name only its options. */
export function pairsOf(from: Table, to: Table, versions: Versions, device = ""): Pair[] {
  const cache = remember(
    remember(known, from, () => new WeakMap()),
    to,
    () => new Map<string, Pair[]>(),
  );
  return remember(cache, `${versions.from} ${versions.to}`, () => {
    const targets = new Map(keyedFields(to, versions.to).map(([key, ...target]) => [key, target]));
    const current = tableFor(from, versions.from);
    return Object.entries(from).flatMap(([name, entry]) => {
      const key = "fields" in entry ? undefined : keyOf(entry);
      const [path, target] = (key && (targets.get(key) ?? targets.get(key.replace(`${device}.`, "")))) || [];
      if (!path || !target) return [];
      return { name, from: entryFor(entry, versions.from) as Field, to: target, path, isCurrent: name in current };
    });
  });
}

function isFlag({ type }: Field): boolean {
  return type.zero === false || (type.zero === 0 && type.parse("on") === 1);
}

function convertValue({ from, to }: Pair, value: Json): Json {
  return isFlag(from) || Array.isArray(to.type.zero) ? to.type.parse(from.type.format(value)) : value;
}

/** The old provider's default, where the new one would take another. */
function differingDefault(pair: Pair): string | undefined {
  const { from, to } = pair;
  const value = from.default ?? (isFlag(from) && !from.isComputed ? false : undefined);
  // A blank or a 0 is not sent, so the guest has PVE's default, as it has under the new provider.
  if (value === undefined || value === "" || (value === 0 && !isFlag(from)) || to.isComputed) return undefined;
  const [old, fresh] = [convertValue(pair, value), to.default ?? to.type.zero];
  return old === fresh ? undefined : renderValue(old);
}

/** A flag that the old provider takes as 0 or 1. */
export function isOne(term: Term): string {
  const [, condition] = /^([^?]+?)\s*\?\s*1\s*:\s*0$/.exec(term.text) ?? [];
  return condition ?? `${isOnly(term, "number") ? operand(term) : `tonumber(${inline(term)})`} == 1`;
}

function convertTerm(pair: Pair, term: Term): string {
  const { from, to } = pair;
  if (Array.isArray(to.type.zero)) return itemsOf(term);
  if (term.constant !== undefined) return isFlag(from) ? renderValue(convertValue(pair, term.constant)) : term.text;
  if (isFlag(from) && from.type.zero === 0) return isOne(term);
  if (isFlag(from) && !isFlag(to)) {
    const condition = mayBe(term, null) ? `coalesce(${inline(term)}, false)` : operand(term);
    return `${condition} ? ${renderValue(convertValue(pair, true))} : ${renderValue(convertValue(pair, false))}`;
  }
  const fallback = differingDefault(pair);
  if (fallback && mayBe(term, null, "")) return `coalesce(${inline(term)}, ${fallback})`;
  // The new provider checks such a value against a list, which has no empty one.
  if (mayBe(term, "") && (to.default || to.isComputed)) return `${operand(term)} == "" ? null : ${inline(term)}`;
  return term.text;
}

/** Converts every argument that has a counterpart and has not been taken, and writes the defaults that differ. */
export function carry(given: Given, draft: Draft, pairs: readonly Pair[], except = ""): void {
  const skipped = except.split(" ");
  for (const pair of pairs.filter(({ name }) => !skipped.includes(name))) {
    const written = given.args.get(pair.name);
    if (written && given.taken.has(written) && given.peek(pair.name)) continue;
    const argument = given.take(pair.name);
    const fallback = pair.isCurrent && differingDefault(pair);
    if (argument) draft.set(pair.path, convertTerm(pair, argument.term), argument.origin);
    else if (fallback) draft.setDefault(pair.path, fallback);
  }
}

/** The defaults of a block that was left out. */
export function carryDefaults(parent: Given, draft: Draft, pairs: readonly Pair[]): void {
  carry(new Given("", parent.origin), draft, pairs);
}

/** Reads the old attribute from the new block, in its old type. */
export function readPair(pair: Pair, block: string): string {
  const { from, to, path } = pair;
  const text = `${block}.${path.replaceAll(".", "[0].")}`;
  if (Array.isArray(to.type.zero)) return `try(join(${renderValue(to.type.format(["", ""]))}, ${text}), "")`;
  if (isFlag(from) && from.type.zero === 0) return `(${text} ? 1 : 0)`;
  return isFlag(from) && !isFlag(to) ? `(${text} == ${renderValue(convertValue(pair, true))})` : text;
}
