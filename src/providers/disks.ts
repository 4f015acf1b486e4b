// What the descriptions say about a resource's disks.
import { isDeepStrictEqual } from "node:util";
import { familyOf } from "../pve/drives.ts";
import type { GuestDisks } from "../pve/guest-disks.ts";
import { remember } from "../support/collections.ts";
import type { ResourceChange } from "../terraform/plan.ts";
import type { Json, JsonObject } from "../terraform/state.ts";
import { isBlank } from "./attributes.ts";
import { guestTypeOf, providerOf } from "./registry.ts";
import type { DeclaredDisk, DiskField, DiskHazards, DiskLayout, DiskSchema, Field, Table } from "./schema.ts";
import { entryAt, isTooNew, tableFor, toPve, whenAbsent } from "./table.ts";
import { isBefore, type Version } from "./version.ts";

/** Where mount points are listed without their slots, the position misleads after a gap (mp0, mp3) and the path does not. */
function inLiveSlots(disks: readonly DeclaredDisk[], { slots }: GuestDisks): DeclaredDisk[] {
  const mounts = [...slots.values()].filter(({ slot }) => familyOf(slot) === "mp");
  const found = disks.map(({ mountPath }) =>
    mounts.find(({ drive, inForce }) => mountPath && (drive ?? inForce)?.options.mp === mountPath),
  );
  const taken = new Set(found.map((live) => live?.slot));
  return disks.map((disk, index) => {
    if (!disk.mountPath || found[index]) return { ...disk, slot: found[index]?.slot ?? disk.slot };
    let slot = disk.slot;
    for (let number = 0; taken.has(slot); number++) slot = slots.has(`mp${number}`) ? slot : `mp${number}`;
    taken.add(slot);
    return { ...disk, slot };
  });
}

/**
 * The drives in the attributes of a resource, from state or from a plan's `before` or `after`, for any provider version.
 * With the guest's live disks, mount points get their true slots. Undefined for a type that has no disks.
 */
export function disksIn(type: string, attributes: JsonObject, live?: GuestDisks): DeclaredDisk[] | undefined {
  const disks = guestTypeOf(type)?.disks?.read(attributes);
  return disks && live ? inLiveSlots(disks, live) : disks;
}

/** For a resource that is one disk of a guest: that guest's `id` and the slot, as `ID SLOT`. */
export function separateDisk(type: string, attributes: JsonObject): string | undefined {
  return providerOf(type)?.separateDisk?.(type, attributes);
}

export function hazardsOf({ type, before, after }: ResourceChange, version: Version, slot: string): DiskHazards {
  const changes = (argument: string): boolean => !isDeepStrictEqual(before?.[argument], after?.[argument]);
  return guestTypeOf(type)?.disks?.hazards?.(slot, version, changes) ?? {};
}

function diskField(name: string, field: Field, slot: string): DiskField[] {
  const {
    type,
    key,
    role = key ? "option" : "unchecked",
    fromDrive,
    isSpelled,
    spell,
    change,
    part,
    mustBeWritten,
  } = field;
  if (role === "unchecked") return [];
  const isOpen = field.isComputed || ["label", "source", "computed"].includes(role);
  const fallback = isOpen ? undefined : (field.default ?? type.zero);
  if (field.buses?.test(slot) === false) return [{ name, role: "computed", read: () => fallback ?? null }];
  const read: DiskField["read"] = (live) => {
    if (fromDrive) return fromDrive(live) ?? type.zero;
    const text = key && live.drive.options[key];
    return text === undefined ? whenAbsent(field) : type.parse(text);
  };
  const sent = key && { options: (value: Json) => ({ [key]: toPve(field, value) }) };
  const traits = { part, mustBeWritten, isSpelled, spell, agrees: type.agrees, replaces: change === "replace" };
  const isUnread: DiskField["isUnread"] = ({ drive }, stored) =>
    !!field.isNeverRead ||
    (!!field.isUnreadIfUnset && isBlank(stored)) ||
    (!!field.isKeptIfAbsent && !!key && !(key in drive.options));
  return [{ name, key, role, read, isUnread, fallback, ...traits, ...sent }];
}

function diskFields(table: Table, slot: string, version: Version, prefix = ""): DiskField[] {
  return Object.entries(tableFor(table, version)).flatMap(([name, entry]) => {
    if (isTooNew(entry, version)) return [];
    if ("fields" in entry) return diskFields(entry.fields, slot, version, `${prefix}${name}[0].`);
    return diskField(prefix + name, entry, slot);
  });
}

/** How a resource writes its disks, given its attributes. Undefined for a type that has none. */
export function diskLayoutOf(
  type: string,
  version: Version,
  configured: JsonObject,
  stored: JsonObject,
  live: GuestDisks,
): DiskLayout | undefined {
  const guestType = guestTypeOf(type);
  if (!guestType?.disks) return undefined;
  const { disks, fields, diskArguments } = guestType;
  const schemaOf = (slot: string): DiskSchema | undefined => {
    const schema = disks.schemaOf(slot, { version, configured, stored, live });
    const block = schema && entryAt(fields, schema.blocks.join("."), version);
    return block && "fields" in block ? { ...schema, fields: diskFields(block.fields, slot, version) } : undefined;
  };
  const known = new Map<string, DiskSchema | undefined>();
  return {
    blocks: diskArguments,
    of: (slot) => remember(known, slot, () => schemaOf(slot)),
    missesPending: !!disks.missesPendingSince && !isBefore(version, disks.missesPendingSince),
    readOnly: disks.readOnly?.(version),
  };
}
