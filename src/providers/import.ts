// From a guest to a block, and from a block to state.

import { isDeepStrictEqual } from "node:util";
import { Blocks, type Fields } from "../hcl/block.ts";
import type { Guest } from "../pve/cluster.ts";
import { isSlot, notedSize } from "../pve/drives.ts";
import { unique } from "../support/collections.ts";
import type { Json, JsonObject } from "../terraform/state.ts";
import { isBlank } from "./attributes.ts";
import { isEmpty } from "./fields.ts";
import type { Block, Field, ImportContext, Importer, Table } from "./schema.ts";
import { Settings } from "./settings.ts";
import { fromPve, isTooNew, tableFor } from "./table.ts";
import type { Version } from "./version.ts";

/** The body of a resource block for a guest that exists. */
export interface Description {
  readonly fields: Fields;
  /** For `ignore_changes`. */
  readonly ignored: readonly string[];
  /** The names of the guest's settings that the block does not express. */
  readonly omitted: readonly string[];
}

/** What PVE keeps for itself. */
const BOOKKEEPING = ["digest", "meta", "vmgenid", "parent", "lock"];

export function valueIn(field: Field, source: ImportContext): Json | undefined {
  if (field.read) return field.read(source);
  if (!field.fromDrive) return field.key ? fromPve(field, source.settings) : undefined;
  if (field.role === "computed" && !field.isSpelled) return undefined;
  const drive = source.config.drive(source.key);
  return field.fromDrive({ slot: source.key, drive, bytes: notedSize(drive) });
}

/** Undefined where the block can do without it. */
function argumentFor(field: Field, source: ImportContext): Json | undefined {
  const found = valueIn(field, source);
  if (found === undefined && field.isBlankIfAbsent) source.ignored.push(source.path);
  const value = found ?? field.absent;
  if (field.isSpelled) return value;
  const implied = field.default ?? (field.isComputed ? field.absent : undefined);
  if (implied !== undefined) return isDeepStrictEqual(value, implied) ? undefined : value;
  return isBlank(value) ? undefined : value;
}

function blocksFor({ fields, keys, isWritten }: Block, source: ImportContext): Blocks | undefined {
  const places = keys?.(source).map((key) => ({ key, settings: source.config.options(key) })) ?? [{}];
  const items = places.flatMap((place, index) => {
    const inner = { ...source, ...place };
    // These say which volume it is, which every block for a drive accounts for.
    if (isSlot(inner.key)) inner.settings.skip("volume", "size", "format", "media");
    const body = bodyFor(fields, inner, `${source.path}[${index}].`);
    return (isWritten ? isWritten(inner, body) : keys || !isEmpty(body)) ? [body] : [];
  });
  return items.length > 0 ? new Blocks(items) : undefined;
}

export function bodyFor(table: Table, source: ImportContext, prefix: string): Fields {
  const usual = tableFor(table, source.version);
  const entries = Object.entries(usual).flatMap(([name, entry]) => {
    const isLacking = isTooNew(entry, source.version);
    const own = { ...source, path: prefix + name, ...(isLacking && { ignored: [] }) };
    const value = "fields" in entry ? blocksFor(entry, own) : argumentFor(entry, own);
    if (isLacking && (value !== undefined || own.ignored.length > 0))
      source.omitted.push(`${own.path.replace(/\[\d+\]/g, "")} (needs provider ${entry.since})`);
    const hasNewerName = !!entry.renamedTo && entry.renamedTo in usual;
    return value === undefined || isLacking || hasNewerName ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}

export function describeGuest(
  importer: Importer,
  version: Version,
  guest: Guest,
  values: Readonly<Record<string, string>>,
  ha?: ImportContext["ha"],
): Description {
  const type = importer.writes[guest.type];
  const config = new Settings(values);
  config.skip(...BOOKKEEPING);
  const writesStateDirectly = importer.importId(guest, version, values) === undefined;
  const top = { key: "", settings: config, path: "" };
  const source: ImportContext = { guest, ha, version, writesStateDirectly, config, ...top, ignored: [], omitted: [] };
  type.prepare?.(source);
  const fields = bodyFor(type.fields, source, "");
  return { fields, ignored: source.ignored, omitted: unique([...config.rest(), ...source.omitted]) };
}

/** What state would hold of a block if the provider had just created it, apart from what it computes. */
export function asAttributes(body: Fields, fields: Table, version: Version): JsonObject {
  const table = tableFor(fields, version);
  const defaults = Object.entries(table).flatMap(([name, entry]): [string, Json][] =>
    "fields" in entry || entry.default === undefined || isTooNew(entry, version) ? [] : [[name, entry.default]],
  );
  const given = Object.entries(body).flatMap(([name, value]): [string, Json][] => {
    if (!(value instanceof Blocks)) return value === undefined || value === null ? [] : [[name, value]];
    const entry = table[name];
    const items = value.items.map((item) =>
      asAttributes(item, entry && "fields" in entry ? entry.fields : {}, version),
    );
    // The plugin SDK's own block, and the one that state holds as an object.
    return [[name, name === "timeouts" ? (items[0] ?? null) : items]];
  });
  return Object.fromEntries([...defaults, ...given]);
}
