// Reading a table of fields.
import { remember } from "../support/collections.ts";
import { parsePath } from "../terraform/attribute-path.ts";
import type { Json } from "../terraform/state.ts";
import type { Block, Change, Field, GuestSchema, GuestType, Table } from "./schema.ts";
import type { Settings } from "./settings.ts";
import { isBefore, type Version } from "./version.ts";

export function isTooNew({ since }: Field | Block, version: Version): boolean {
  return since !== undefined && isBefore(version, since);
}

const resolved = new WeakMap<Table, Map<string, Table>>();

/** As it is in a version, even one in which tfpx uses another name. */
export function entryFor(entry: Field | Block, version: Version): Field | Block {
  const older = Object.entries(entry.before ?? {}).filter(([limit]) => isBefore(version, limit));
  return Object.assign({}, entry, ...older.map(([, differences]) => differences));
}

/** The entries that tfpx uses with this version, as they are in it. Those that are too new for it stay. */
export function tableFor(table: Table, version: Version): Table {
  const versions = remember(resolved, table, () => new Map<string, Table>());
  return remember(versions, version.join(), () => {
    const entries = Object.entries(table).flatMap(([name, entry]) => {
      const { from = "0", until } = entry;
      if (isBefore(version, from) || (until && !isBefore(version, until))) return [];
      return [[name, entryFor(entry, version)]];
    });
    return Object.fromEntries(entries);
  });
}

/** The field or block at a path such as `memory[0].dedicated`, if this version has it. */
export function entryAt(
  fields: Table,
  path: string,
  version: Version,
): ((Field | Block) & { readonly change: Change }) | undefined {
  let found: ReturnType<typeof entryAt> = { fields, change: "in-place" };
  for (const name of parsePath(path).filter((step) => typeof step === "string")) {
    const entry: Field | Block | undefined = "fields" in found ? tableFor(found.fields, version)[name] : undefined;
    if (!entry || isTooNew(entry, version)) return undefined;
    found = { change: found.change, ...entry };
  }
  return found;
}

/** From PVE to the attribute. Undefined if the key is absent, or holds what the provider cannot express. */
export function fromPve({ key = "", type }: Field, settings: Settings): Json | undefined {
  const dot = key.indexOf(".");
  const text = (dot < 0 ? settings : settings.options(key.slice(0, dot))).text(key.slice(dot + 1), type.accepts);
  return text === undefined ? undefined : type.parse(text);
}

/** What the provider reads while PVE lacks the key. */
export function whenAbsent(field: Field): Json {
  return field.absent ?? field.default ?? field.type.zero;
}

/** From the attribute to PVE. Undefined where the provider leaves the key out. */
export function toPve(field: Field, value: Json): string | undefined {
  const text = field.type.format(value);
  return field.isAlwaysSent || text !== field.type.format(whenAbsent(field)) ? text : undefined;
}

/** Patterns for the paths of the entries that pass a test in any version. */
function patterns(table: Table, test: (entry: Partial<Field & Block>) => boolean | undefined): string[] {
  return Object.entries(table).flatMap(([name, entry]) => {
    if (test(entry) || Object.values(entry.before ?? {}).some(test)) return [name];
    return "fields" in entry ? patterns(entry.fields, test).map((rest) => `${name}(\\[\\d+\\])?\\.${rest}`) : [];
  });
}

/** By each of their names. */
export function guestTypes(...schemas: readonly GuestSchema[]): Map<string, GuestType> {
  const entries = schemas.flatMap((schema) => {
    const matching = (test: Parameters<typeof patterns>[1]): RegExp =>
      new RegExp(`^(${patterns(schema.fields, test).join("|") || "(?!)"})($|[[.])`);
    const type: GuestType = {
      ...schema,
      diskArguments: patterns(schema.fields, ({ holdsDisks }) => holdsDisks),
      creationOnly: matching(({ change }) => change === "create-only"),
      replacingFileArguments: matching(({ isFile, change }) => isFile && change === "create-only"),
    };
    return schema.names.map((name) => [name, type] as const);
  });
  return new Map(entries);
}
