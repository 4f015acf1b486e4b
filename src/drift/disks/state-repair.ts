import { isDeepStrictEqual } from "node:util";
import type { StateChange } from "../../changes/change-set.ts";
import type { DeclaredDisk } from "../../providers/disks/declared.ts";
import { disksIn } from "../../providers/disks/read.ts";
import { slotOrder } from "../../pve/drives.ts";
import { type AttributePath, valueAt } from "../../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";
import { ownPath, UNKNOWN } from "./attributes.ts";
import type { Comparison, SlotComparison } from "./compare.ts";
import { entryFor, topOf } from "./entries.ts";

/** One guest's attributes, changed step by step, since each index depends on the changes before it. */
class Attributes {
  readonly changes: StateChange[] = [];
  readonly values: JsonObject;

  constructor(private readonly comparison: Comparison) {
    this.values = structuredClone(comparison.guest.state.attributes);
  }

  get disks(): DeclaredDisk[] {
    return disksIn(this.comparison.guest.state.type, this.values, this.comparison.disks) ?? [];
  }

  set(path: AttributePath, value: Json): void {
    const expected = valueAt(this.values, path);
    if (isDeepStrictEqual(expected, value)) return;
    const { address } = this.comparison.guest;
    this.changes.push(structuredClone({ kind: "set", address, path, expected, value }));
    Reflect.set(valueAt(this.values, path.slice(0, -1)) as object, path.at(-1) ?? "", value);
  }

  insert(path: AttributePath, element: Json): void {
    const list = valueAt(this.values, path.slice(0, -1));
    if (!Array.isArray(list)) this.set(path.slice(0, -1), [element]);
    else this.splice("insert-element", path, element, [element]);
  }

  remove(path: AttributePath): void {
    this.splice("remove-element", path, valueAt(this.values, path) ?? null, []);
  }

  private splice(kind: "insert-element" | "remove-element", path: AttributePath, element: Json, added: Json[]): void {
    this.changes.push(structuredClone({ kind, address: this.comparison.guest.address, path, element }));
    (valueAt(this.values, path.slice(0, -1)) as Json[]).splice(Number(path.at(-1)), 1 - added.length, ...added);
  }

  /** Blank elements are alike, so only their whole list can name one. */
  removeBlanks(): void {
    const blanks = this.disks.filter(({ slot }) => !slot);
    const path = blanks[0]?.path.slice(0, -1) ?? [];
    const list = valueAt(this.values, path);
    if (Array.isArray(list))
      this.set(
        path,
        list.filter((_, index) => !blanks.some((blank) => blank.path.at(-1) === index)),
      );
  }
}

/** After the last entry that the provider expects before it: by slot, or else in the order of the blocks. */
function positionOf({ configured }: Comparison, { slot, form }: SlotComparison, list: readonly DeclaredDisk[]): number {
  const place = (name: string): number => configured.findIndex((disk) => disk.slot === name);
  const precedes = (other: string): boolean =>
    form.isSorted ? slotOrder(other, slot) < 0 : place(other) < place(slot);
  return list.findLastIndex((disk) => precedes(disk.slot)) + 1;
}

function addEntry(attributes: Attributes, comparison: Comparison, slot: SlotComparison, entry: JsonObject): void {
  const { blocks, shells = [] } = slot.form;
  const replaced = attributes.disks.find((disk) => disk.slot === slot.slot && disk.kind === "other");
  if (replaced) attributes.remove(ownPath(replaced, attributes.disks));
  const pathTo = (depth: number): AttributePath => blocks.slice(0, depth + 1).flatMap((name) => [name, 0]);
  const depth = blocks.findIndex((_, at) => at === blocks.length - 1 || !valueAt(attributes.values, pathTo(at)));
  const element = shells
    .slice(depth)
    .reduceRight((inner, shell, at) => ({ ...shell, [blocks[depth + at + 1] ?? ""]: [inner] }), entry);
  const siblings = blocks.length === 1 ? attributes.disks.filter(({ path }) => path[0] === blocks[0]) : [];
  attributes.insert([...pathTo(depth).slice(0, -1), positionOf(comparison, slot, siblings)], element);
}

/** An attribute that still differs keeps its old value, or the next run could not tell which side changed. */
function updateEntry(attributes: Attributes, { slot, form, findings }: SlotComparison, entry: JsonObject): void {
  const { path = [] } = attributes.disks.find((disk) => disk.slot === slot) ?? {};
  const open = findings.flatMap(({ side, field }) => (field && side !== "state" ? [topOf(field)] : []));
  for (const field of form.fields) {
    const name = topOf(field);
    const isKept = open.includes(name) || field.role === "label" || field.role === "source";
    const isKnown = valueAt(attributes.values, [...path, name]) !== undefined;
    if (!isKept && isKnown && entry[name] !== null) attributes.set([...path, name], entry[name] ?? null);
  }
}

export interface StateRepair {
  readonly changes: readonly StateChange[];
  /** The slots in which state has caught up. */
  readonly repaired: readonly SlotComparison[];
}

/** Brings state to what the configuration and the guest agree on. */
export function repairState(comparison: Comparison): StateRepair {
  const behind = comparison.slots.filter(({ findings }) => findings.some(({ side }) => side === "state"));
  if (behind.length === 0 || comparison.forms.readOnly) return { changes: [], repaired: [] };
  const attributes = new Attributes(comparison);
  // All are found before any is removed, because a mount point's slot may follow from its position.
  const gone = behind.flatMap(
    ({ slot, seen }) => (slot && !seen && attributes.disks.find((disk) => disk.slot === slot)) || [],
  );
  for (const { values } of gone) {
    const { disks } = attributes;
    attributes.remove(ownPath(disks.find((disk) => disk.values === values) as DeclaredDisk, disks));
  }
  const isDisputed = comparison.slots.some(({ stored, configured }) => configured && stored && !stored.storage);
  if (behind.some(({ slot }) => !slot) && !isDisputed) attributes.removeBlanks();
  const repaired = behind.filter((each) => {
    const { form, seen, configured, stored, findings, slot } = each;
    if (!seen || !configured) return !!slot || !isDisputed;
    const entry = entryFor(form, seen, configured);
    if (stored?.kind === "volume") updateEntry(attributes, each, entry);
    else if (findings.some(({ field, side }) => field && side !== "ignored") || Object.values(entry).includes(UNKNOWN))
      return false;
    else addEntry(attributes, comparison, each, entry);
    return true;
  });
  return { changes: attributes.changes, repaired };
}
