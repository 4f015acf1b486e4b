// A resource's attributes beside a guest's settings, field by field. It knows nothing of who changed what.

import type { Guest } from "../pve/cluster.ts";
import { familyOf } from "../pve/drives.ts";
import { isPowerChosen } from "../pve/guests.ts";
import { unique } from "../support/collections.ts";
import { type AttributePath, formatPath } from "../terraform/attribute-path.ts";
import { isObject, type Json, type JsonObject } from "../terraform/state.ts";
import { isBlank, isSet } from "./attributes.ts";
import { comparedEntries, settingOf } from "./compared-fields.ts";
import { byNumber, keysOfBlocks } from "./device-keys.ts";
import { POWER } from "./guest-fields.ts";
import { valueIn } from "./import.ts";
import type { Block, Change, Field, GuestSchema, ImportContext, Table } from "./schema.ts";
import { Settings } from "./settings.ts";
import { whenAbsent } from "./table.ts";
import { isBefore, type Version } from "./version.ts";

/** Stands for an argument or a block that could not be evaluated. */
export const UNKNOWN: JsonObject = Object.freeze({});

export interface LiveGuest {
  readonly guest: Guest;
  readonly config: Readonly<Record<string, string>>;
}

/** A nested block, where the attributes have it or would have it. */
export interface Place {
  readonly parent: Place | undefined;
  readonly block: Block;
  readonly path: AttributePath;
  /** Undefined if the attributes lack it. */
  readonly values: JsonObject | undefined;
  /** The key that it is for, and those of all the blocks that its list has. Empty outside a list of devices. */
  readonly key: string;
  readonly listed: readonly string[];
  readonly source: ImportContext;
  /** The values in it, whether or not the guest and the attributes have this block. */
  pairs(): Pair[];
}

/** One setting, or one device as a whole. */
export interface Pair {
  /** `added` is a device that only the guest has, and `removed` one that only the attributes have. */
  readonly kind: "value" | "device" | "added" | "removed";
  /** PVE's key, and the same with an option: `net0` and `net0.tag`. */
  readonly key: string;
  readonly name: string;
  readonly path: AttributePath;
  readonly change: Change;
  /** Absent for a device. */
  readonly field?: Field;
  /** The block that it is in, or that is the device. */
  readonly place: Place | undefined;
  /** As in the attributes, and with the default for what is unset. A device is its block, or null. */
  readonly given: Json | undefined;
  readonly meant: Json;
  /** What the guest has, as an attribute. A device is PVE's text, or null. */
  readonly live: Json;
  /** Whether the guest's config has this key or option at all. */
  readonly isFound: boolean;
  readonly matches: boolean;
  /** `computed` accepts any value. The provider does not look at the others, and `inherited` came from a template. */
  readonly left: "computed" | "unread" | "inherited" | undefined;
  /** It matches, or is left to the guest. */
  readonly agrees: boolean;
  /** False if no block makes the provider read the guest's value back. */
  readonly isExpressible: boolean;
}

export interface PairOptions {
  /** Keys of devices that get a pair even if neither side has them. */
  readonly devices?: readonly string[];
  /** Of a renamed setting's names, these attributes choose. */
  readonly spelledAs?: JsonObject;
  /** For a configuration: its state, which shows what names the provider has. */
  readonly stored?: JsonObject;
}

export function sameValue({ type }: Field, one: Json, other: Json): boolean {
  if (one === UNKNOWN || other === UNKNOWN) return false;
  return one === other || (type.agrees?.(one, other) ?? type.format(one) === type.format(other));
}

/** What an unset argument means. */
export function byDefault(field: Field): Json {
  return field.default ?? field.type.zero;
}

/** State holds an unset text as "". */
function isUnset(field: Field, given: Json | undefined): boolean {
  return given === undefined || (given === "" && (field.absent !== "" || !!field.isComputed));
}

/** A list of blocks, which JSON syntax and the plugin framework may give as one object. Undefined if it is not known. */
function blocksIn(value: Json | undefined): JsonObject[] | undefined {
  const items = [value ?? []].flat();
  return items.includes(UNKNOWN) ? undefined : items.map((item) => (isObject(item) ? item : {}));
}

/** What holds for all the fields of one block. */
interface Scope {
  readonly place: Place | undefined;
  readonly values: JsonObject | undefined;
  readonly source: ImportContext;
  readonly change: Change;
  readonly left: Pair["left"];
}

class Pairing {
  private readonly inherits: boolean;
  private readonly knowsDefaults: boolean;
  private readonly stored: JsonObject;
  private families: ReadonlySet<string> | undefined;
  private readonly keys = new Map<string, string[]>();

  constructor(
    type: GuestSchema,
    private readonly version: Version,
    attributes: JsonObject,
    private readonly liveKeys: readonly string[],
    private readonly options: PairOptions,
  ) {
    this.stored = options.stored ?? attributes;
    this.inherits = !!type.inherits?.(attributes);
    this.knowsDefaults = !!type.oldest && !isBefore(version, type.oldest);
  }

  walk(table: Table, scope: Scope, into: Pair[] = []): Pair[] {
    const spelling = (!scope.place && this.options.spelledAs) || scope.values;
    for (const [name, entry] of comparedEntries(table, this.version, spelling, this.stored)) {
      if ("fields" in entry) this.block(name, entry, scope, into);
      else this.value(name, entry, scope, into);
    }
    return into;
  }

  /** Who decides what the attributes leave unset or, for the last two, at its default. */
  private whoDecides(entry: Field | Block, isInherited: boolean, isMissing: boolean): Pair["left"] {
    if (isMissing && (entry.isComputed || !this.knowsDefaults)) return "computed";
    if (entry.isUnreadIfUnset) return "unread";
    return isInherited && this.inherits && !entry.isSetOnClones ? "inherited" : undefined;
  }

  private value(name: string, field: Field, scope: Scope, into: Pair[]): void {
    const { place, values, source } = scope;
    const setting = settingOf(field, source.key);
    const { guest, ignored } = source;
    if (setting.key === POWER.setting && !isPowerChosen(guest)) return;
    const path = place ? place.path.concat(name) : [name];
    const written = values === UNKNOWN ? UNKNOWN : (values?.[name] ?? undefined);
    const given = Array.isArray(written) && written.includes(UNKNOWN) ? UNKNOWN : written;
    const isMissing = isUnset(field, given);
    const meant = isMissing || given === undefined ? byDefault(field) : given;
    const found = valueIn(field, field.read ? { ...source, path: formatPath(path) } : source);
    const unreadable = found === undefined ? unreadableNumber(field, source.settings) : undefined;
    const live = found ?? unreadable ?? (field.isKeptIfAbsent ? meant : whenAbsent(field));
    const matches = unreadable === undefined && sameValue(field, meant, live);
    const isAtDefault = isMissing || sameValue(field, meant, byDefault(field));
    const isUnread = field.isReadWithBlock && !values ? "unread" : undefined;
    const left = scope.left ?? isUnread ?? (isAtDefault ? this.whoDecides(field, !place, isMissing) : undefined);
    const hasKey = !source.key || source.config.has(source.key);
    const readsBlank = found === undefined && hasKey && field.isBlankIfAbsent && field.absent === undefined;
    into.push({
      kind: "value",
      key: setting.key,
      name: setting.name,
      path,
      change: field.change ?? scope.change,
      field,
      place,
      given,
      meant,
      live,
      isFound: field.read ? !isBlank(found) : found !== undefined,
      matches,
      left,
      agrees: matches || !!left,
      isExpressible: unreadable === undefined && !readsBlank && !isIgnored(ignored, path),
    });
  }

  /** A guest has no key of most families, so its keys are sorted into them once. */
  private keysOfFamily(config: Settings, family: string): string[] {
    this.families ??= new Set(this.liveKeys.map(familyOf));
    return this.families.has(family) ? config.numbered(family) : [];
  }

  private block(name: string, block: Block, outer: Scope, into: Pair[]): void {
    const written = outer.values === UNKNOWN ? UNKNOWN : outer.values?.[name];
    const blocks = blocksIn(written);
    const start = [...(outer.place?.path ?? []), name];
    // For a computed list, `NAME = []` asks for no device, while no block at all leaves them to the guest.
    const isMissing = blocks?.length === 0 && !(block.isComputed && block.family && written);
    const left = outer.left ?? (isMissing ? this.whoDecides(block, !outer.source.key, true) : undefined);
    const change = block.change ?? outer.change;
    const placeAt = (index: number, source: ImportContext, listed: readonly string[] = []): [Place, Scope] => {
      const values = blocks ? blocks[index] : UNKNOWN;
      const pairs = (): Pair[] => this.walk(block.fields, scope);
      const key = block.keys ? source.key : "";
      const place = { parent: outer.place, block, path: [...start, index], values, key, listed, source, pairs };
      const scope: Scope = { place, values, source, change, left };
      return [place, scope];
    };
    if (!block.keys) {
      this.walk(block.fields, placeAt(0, outer.source)[1], into);
      return;
    }

    const { config, ignored } = outer.source;
    const isOwn = (key: string): boolean =>
      key === block.key || (key !== block.family && familyOf(key) === block.family);
    const onGuest = block.key
      ? [block.key].filter((key) => config.has(key))
      : this.keysOfFamily(config, block.family ?? "");
    const asked = this.options.devices?.filter(isOwn) ?? [];
    if (onGuest.length + asked.length === 0 && blocks?.length === 0) return;
    const readable = block.keys({ ...outer.source, path: formatPath(start) });
    // A card without such a block shifts the later ones, so the provider would write each to another card than it reads.
    const isShifted = !!block.follows && readable.some((key, index) => key !== onGuest[index]);
    if (isShifted) ignored.push(formatPath(start));
    const leading = (!isShifted && block.follows && this.keys.get(block.follows)) || [];
    const listed = keysOfBlocks(block, blocks ?? [], readable, config).map((key, index) => leading[index] ?? key);
    this.keys.set(name, listed);
    // What the provider cannot read is no difference, unless that breaks its reading of the rest.
    const isBroken = isIgnored(ignored, start);
    // Of the lists of an older version, only the cards are known to have had these fields.
    const isKnown = this.knowsDefaults || block.family === "net";
    const isExpressible = isKnown && !isBroken && listed.every((key) => !config.has(key) || readable.includes(key));
    for (const key of unique([...listed, ...(isBroken ? onGuest : readable), ...asked]).sort(byNumber)) {
      const index = listed.includes(key) ? listed.indexOf(key) : listed.length;
      const [place, scope] = placeAt(index, { ...outer.source, key, settings: config.options(key) }, listed);
      const { values } = place;
      const isDeclared = !!values && (!block.switchedBy || isSwitchedOn(block, block.switchedBy, values));
      const matches = values !== UNKNOWN && isDeclared === config.has(key);
      if (!block.isOnlyOptions) {
        const given = isDeclared ? values : undefined;
        into.push({
          kind: matches ? "device" : config.has(key) ? "added" : "removed",
          key,
          name: key,
          path: place.path,
          change,
          place,
          given,
          meant: given ?? null,
          live: config.peek(key) ?? null,
          isFound: config.has(key),
          matches,
          left,
          agrees: matches || !!left,
          isExpressible: isExpressible && isDeclared === !!values,
        });
      }
      if (block.isOnlyOptions || (isDeclared && config.has(key))) this.walk(block.fields, scope, into);
    }
  }
}

function isSwitchedOn({ fields }: Block, argument: string, values: JsonObject): boolean {
  const field = fields[argument];
  return values === UNKNOWN || isSet(values[argument] ?? (field && "type" in field ? field.default : true));
}

function isIgnored(ignored: readonly string[], path: AttributePath): boolean {
  return ignored.some((start) =>
    `${formatPath(path)}.`.replaceAll("[", ".").startsWith(`${start.replaceAll("[", ".")}.`),
  );
}

/** The text of a number that the provider cannot hold, such as a fraction where it counts in whole numbers. */
function unreadableNumber({ key = "", type }: Field, settings: Settings): string | undefined {
  return type.zero === 0 ? settings.peek(key) : undefined;
}

/** A pair for each field that PVE has too, apart from the node, the disks and passwords. */
export function pairWithGuest(
  type: GuestSchema,
  version: Version,
  attributes: JsonObject,
  { guest, config: values }: LiveGuest,
  options: PairOptions = {},
): Pair[] {
  const config = new Settings(values);
  const top = { key: "", settings: config, path: "", ignored: [], omitted: [] };
  const source: ImportContext = { guest, ha: undefined, version, writesStateDirectly: true, config, ...top };
  type.prepare?.(source);
  const scope: Scope = { place: undefined, values: attributes, source, change: "in-place", left: undefined };
  return new Pairing(type, version, attributes, Object.keys(values), options).walk(type.fields, scope);
}
