// A guest's update, in the terms of its type's rules: what the plan changes, and what differs from the live config.
import { fits, meant } from "../../drift/disks/attributes.ts";
import { isBlank } from "../../providers/attributes.ts";
import { type Pair, pairWithGuest } from "../../providers/compare.ts";
import { diskLayoutOf } from "../../providers/disks.ts";
import type { Block, Change, DeclaredDisk, Field } from "../../providers/schema.ts";
import { entryFor } from "../../providers/table.ts";
import type { Edit, Update } from "../../providers/updates.ts";
import { kindOf, notedSize } from "../../pve/drives.ts";
import { unique } from "../../support/collections.ts";
import { type AttributePath, valueAt } from "../../terraform/attribute-path.ts";
import { isObject, type Json, type JsonObject } from "../../terraform/state.ts";
import { declaredDisks, slotsOf } from "../plan/losses/slots.ts";
import { whyBlank } from "../plan/losses/volumes.ts";
import type { SeenGuest } from "./reading.ts";

type Value = Json | undefined;

/**
 * The paths at which a provider finds a change. To it null is the zero of any type, but a block that comes or goes is a
 * change even if it is empty.
 */
function changedPaths(before: Value, after: Value, unknown: Value, path: AttributePath): AttributePath[] {
  if (unknown === true) return [path];
  const parts = [before, after, unknown].filter((each) => typeof each === "object" && each !== null);
  if (parts.length === 0) return before === after || (!before && !after) ? [] : [path];
  const isElement = typeof path.at(-1) === "number" && isObject(before) !== isObject(after);
  const steps = unique(
    parts.flatMap((each): AttributePath => (Array.isArray(each) ? [...each.keys()] : Object.keys(each))),
  );
  const inner = steps.flatMap((step) => {
    const [one, other, marks] = [before, after, unknown].map((each) => valueAt(each, [step]));
    const isItemAdded =
      typeof step === "number" && (one === undefined) !== (other === undefined) && isBlank(one ?? other);
    return isItemAdded ? [[...path, step]] : changedPaths(one, other, marks, [...path, step]);
  });
  return isElement ? [path, ...inner] : inner;
}

interface Described {
  readonly change: Change | undefined;
  readonly key?: string | undefined;
  /** The path as far as the description goes, and so without the keys of a map, which may be sensitive. */
  readonly name: string;
}

/** The innermost entry on a path. What the table lacks within a block goes with that block. */
function describedAt({ type, version }: SeenGuest, path: AttributePath): Described {
  const names = path.filter((step) => typeof step === "string");
  const isLeftOut = type.leftOut.split(/\s+/).some((each) => each.split(".")[0] === names[0]);
  let entry: Field | Block = { fields: type.fields };
  let change: Change | undefined;
  for (const [depth, name] of names.entries()) {
    const inner: Field | Block | undefined = "fields" in entry ? entry.fields[name] : undefined;
    if (!inner)
      return { change: change ?? (isLeftOut ? "in-place" : undefined), name: names.slice(0, depth || 1).join(".") };
    entry = entryFor(inner, version);
    change = entry.change ?? change ?? "in-place";
  }
  return { change, key: entry.key, name: names.join(".") };
}

function startsWith(path: AttributePath, start: AttributePath): boolean {
  return start.every((step, depth) => path[depth] === step);
}

export function pairsOf(guest: SeenGuest, attributes: JsonObject, config: SeenGuest["current"]): Pair[] {
  const live = { ...guest.live, status: guest.isRunning ? "running" : "stopped" };
  return pairWithGuest(guest.type, guest.version, attributes, { guest: live, config });
}

function optionOf({ key, name }: Pair): string | undefined {
  return name.slice(key.length + 1) || undefined;
}

/** Gives a path the name that PVE has for it. */
function namer(guest: SeenGuest, pairs: readonly Pair[]): (path: AttributePath) => Pick<Edit, "setting" | "option"> {
  const disks = [guest.change.after, guest.change.before].flatMap((attributes) => declaredDisks(guest, attributes));
  return (path) => {
    const disk = disks.find((each) => startsWith(path, each.path) || (path.length > 4 && startsWith(each.path, path)));
    if (disk?.slot) return { setting: disk.slot, option: describedAt(guest, path).key };
    const exact = pairs.find((pair) => pair.kind === "value" && startsWith(path, pair.path));
    if (exact) return { setting: exact.key, option: optionOf(exact) };
    const device = pairs.find((pair) => pair.kind !== "value" && startsWith(path, pair.path));
    return { setting: device?.key ?? describedAt(guest, path).name };
  };
}

function editsOf(guest: SeenGuest, pairs: readonly Pair[]): Edit[] {
  const { before, after, afterUnknown } = guest.change;
  const nameOf = namer(guest, pairs);
  return changedPaths(before, after, afterUnknown, []).map((path) => ({
    path,
    ...nameOf(path),
    change: describedAt(guest, path).change,
    before: valueAt(before, path),
    after: valueAt(after, path),
    isUnknown: valueAt(afterUnknown, path) === true,
  }));
}

/** The options of a volume's block that are not what the guest has, in force or with its pending change. */
export function differingOptions(guest: SeenGuest, disk: DeclaredDisk, side: "inForce" | "drive"): Edit[] {
  const { change, version, disks } = guest;
  const drive = disks.slots.get(disk.slot)?.[side];
  const schema = diskLayoutOf(change.type, version, change.after ?? {}, change.before ?? {}, disks)?.of(disk.slot);
  if (!drive || !schema || disk.kind !== "volume" || kindOf(drive) !== "volume") return [];
  return schema.fields.flatMap((field): Edit | [] => {
    const [value, read] = [meant(disk, field), field.read({ slot: disk.slot, drive, bytes: notedSize(drive) })];
    if (field.role !== "option" || fits(field, value, read)) return [];
    const [option] = Object.keys(field.options?.(value ?? null) ?? {});
    const path = [...disk.path, field.name];
    return { path, setting: disk.slot, option, change: "in-place", before: read, after: value, isUnknown: false };
  });
}

/** Drives that come, go or are exchanged, and the options of those that stay. */
function diskDifferences(guest: SeenGuest, edits: readonly Edit[]): Edit[] {
  return slotsOf(guest).flatMap((each): Edit[] => {
    const { slot, planned, found, hazards } = each;
    const drive = guest.disks.slots.get(slot)?.inForce;
    const own = edits.filter(({ setting }) => setting === slot);
    const whole = (): Edit[] => [
      {
        path: (planned ?? found)?.path ?? [],
        setting: slot,
        change: "in-place",
        before: drive?.volume,
        after: planned?.values,
        isUnknown: false,
      },
    ];
    if (planned?.isIgnored) return [];
    if (!planned) return drive && hazards.detaches === "always" ? whole() : [];
    if (!drive || whyBlank(each, guest) || (found && found.kind !== planned.kind)) return whole();
    const unknown = own.filter((edit) => edit.isUnknown && edit.option);
    if (planned.kind === "volume") return [...differingOptions(guest, planned, "inForce"), ...unknown];
    // Another ISO is a change of medium, and another path on the host is another drive.
    return own.flatMap((edit) => {
      if (kindOf(drive) !== "host") return { ...edit, option: "media" };
      return edit.option || !edit.isUnknown ? edit : [];
    });
  });
}

export function updateOf(guest: SeenGuest): Update {
  const { version, current, withPending } = guest;
  const { before = {}, after = {} } = guest.change;
  const pairs = pairsOf(guest, after, current);
  const edits = editsOf(guest, [...pairs, ...pairsOf(guest, before, current)]);
  const unknown = edits.filter(({ isUnknown }) => isUnknown);
  const settings = pairs.flatMap((pair): Edit | [] => {
    const { path, key, change, live, meant: planned } = pair;
    const open = unknown.find((edit) => startsWith(path, edit.path) && !pair.field?.type.isGenerated);
    if (pair.agrees && !open) return [];
    const values = { before: live, after: pair.kind === "added" ? undefined : planned };
    return { path, setting: key, option: optionOf(pair), change, ...values, isUnknown: !!open };
  });
  return {
    version,
    before,
    after,
    edits,
    differences: [...settings, ...diskDifferences(guest, edits)],
    current,
    withPending,
  };
}
