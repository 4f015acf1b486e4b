// Which fields of a table are compared with a guest, and what PVE calls them.
import { remember, unique } from "../support/collections.ts";
import { isObject, type JsonObject } from "../terraform/state.ts";
import { isBlank } from "./attributes.ts";
import type { Block, Field, Table } from "./schema.ts";
import { entryFor, isTooNew, tableFor } from "./table.ts";
import type { Version } from "./version.ts";

type Entry = readonly [name: string, entry: Field | Block];

interface SettingName {
  readonly key: string;
  readonly name: string;
}

/** These options are the whole of their keys to most people. */
const MAIN_OPTION = /\.(current|cputype|enabled)$/;

const settingNames = new WeakMap<Field, Map<string, SettingName>>();

/** @param device The key of the block that the field is in, if it has one. */
export function settingOf(field: Field, device: string): SettingName {
  const known = remember(settingNames, field, () => new Map<string, SettingName>());
  return remember(known, device, () => {
    const name = [device, field.setting || field.key].filter(Boolean).join(".");
    return { key: name.replace(/\..*/, ""), name: name.replace(MAIN_OPTION, "") };
  });
}

function isCompared(entry: Field | Block): boolean {
  if (!("fields" in entry)) return !!(entry.setting ?? entry.key);
  const hasPlace = !entry.keys || !!(entry.key ?? entry.family);
  return !entry.holdsDisks && hasPlace && Object.values(entry.fields).some(isCompared);
}

interface Candidates {
  /** The entries that tfpx uses in the version. */
  readonly usual: Table;
  readonly all: readonly Entry[];
  /** The result for every resource, if no entry has another name. */
  readonly fixed: readonly Entry[] | undefined;
}

const candidates = new WeakMap<Version, Map<Table, Candidates>>();

function candidatesIn(table: Table, version: Version): Candidates {
  const tables = remember(candidates, version, () => new Map<Table, Candidates>());
  return remember(tables, table, () => {
    const usual = tableFor(table, version);
    const all = Object.entries(table)
      .map(([name, entry]): Entry => [name, entryFor(entry, version)])
      .filter(([, entry]) => isCompared(entry) && !isTooNew(entry, version));
    const varies = all.some(([name, { renamedTo, rivals }]) => renamedTo || rivals || !(name in usual));
    return { usual, all, fixed: varies ? undefined : all };
  });
}

/**
 * The entries that are compared. Of a renamed setting's names it is the one that `values` use, or else the newest that
 * the provider has.
 * @param stored All the attributes of the resource, which show what names its provider has.
 */
export function comparedEntries(
  table: Table,
  version: Version,
  values: JsonObject = {},
  stored: JsonObject = {},
): readonly Entry[] {
  const { usual, all, fixed } = candidatesIn(table, version);
  if (fixed) return fixed;
  // A block's name may once have been an argument's.
  const isBlock = (name: string): boolean => "fields" in (table[name] ?? {});
  const exists = (name: string): boolean =>
    name in usual || (isBlock(name) ? Array.isArray(stored[name]) : name in stored);
  // State has something blank for each name, while a configuration has only those that are written.
  const isUsed = (old: string, current: string): boolean =>
    !isBlank(values[old]) || ((values[old] ?? null) !== null && !(current in values));
  // A value that is not known yet is an empty object.
  const isWritten = (name: string): boolean => isObject(values[name]) || !isBlank(values[name]);
  const byOldName = new Set<string>();
  for (const [name, { renamedTo }] of all)
    if (renamedTo && (!exists(renamedTo) || isUsed(name, renamedTo))) byOldName.add(renamedTo);
  return all.filter(
    ([name, { renamedTo, rivals }]) =>
      (renamedTo ? byOldName.has(renamedTo) : !byOldName.has(name) && exists(name)) && !rivals?.some(isWritten),
  );
}

/** PVE's keys for all that a table compares in any version. A list of devices gives its family. */
export function comparedKeys(table: Table): string[] {
  const keys = Object.values(table)
    .filter(isCompared)
    .flatMap((entry) => {
      if (!("fields" in entry)) return settingOf(entry, "").key;
      return entry.key ?? entry.family ?? comparedKeys(entry.fields);
    });
  return unique(keys);
}
