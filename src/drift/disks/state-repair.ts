import { disksIn } from "../../providers/disks.ts";
import type { DeclaredDisk } from "../../providers/schema.ts";
import { slotOrder } from "../../pve/drives.ts";
import { type AttributePath, valueAt } from "../../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";
import type { ChangeDraft, StateDraft } from "../change.ts";
import { entryFor, ownPath, topOf, UNKNOWN } from "./attributes.ts";
import { cloudInitIn } from "./cloud-init.ts";
import type { Comparison, SlotComparison } from "./compare.ts";

function disksOf({ guest, disks }: Comparison, { values }: StateDraft): DeclaredDisk[] {
  return disksIn(guest.state.type, values, disks) ?? [];
}

/** Blank elements are alike, so only their whole list can name one. */
function removeBlanks(attributes: StateDraft, comparison: Comparison): void {
  const blanks = disksOf(comparison, attributes).filter(({ slot }) => !slot);
  const path = blanks[0]?.path.slice(0, -1) ?? [];
  const list = valueAt(attributes.values, path);
  const isKept = (_: Json, index: number): boolean => !blanks.some((blank) => blank.path.at(-1) === index);
  if (Array.isArray(list)) attributes.set(path, list.filter(isKept));
}

/** After the last entry that the provider expects before it: by slot, or else in the order of the blocks. */
function positionOf(
  { configured }: Comparison,
  { slot, schema }: SlotComparison,
  list: readonly DeclaredDisk[],
): number {
  const place = (name: string): number => configured.findIndex((disk) => disk.slot === name);
  const precedes = (other: string): boolean =>
    schema.isSorted ? slotOrder(other, slot) < 0 : place(other) < place(slot);
  return list.findLastIndex((disk) => precedes(disk.slot)) + 1;
}

function addEntry(attributes: StateDraft, comparison: Comparison, slot: SlotComparison, entry: JsonObject): void {
  const { blocks, shells = [] } = slot.schema;
  const replaced = disksOf(comparison, attributes).find((disk) => disk.slot === slot.slot && disk.kind === "other");
  if (replaced) attributes.remove(ownPath(replaced, disksOf(comparison, attributes)));
  const pathTo = (depth: number): AttributePath => blocks.slice(0, depth + 1).flatMap((name) => [name, 0]);
  const depth = blocks.findIndex((_, at) => at === blocks.length - 1 || !valueAt(attributes.values, pathTo(at)));
  const element = shells
    .slice(depth)
    .reduceRight((inner, shell, at) => ({ ...shell, [blocks[depth + at + 1] ?? ""]: [inner] }), entry);
  const siblings =
    blocks.length === 1 ? disksOf(comparison, attributes).filter(({ path }) => path[0] === blocks[0]) : [];
  attributes.insert([...pathTo(depth).slice(0, -1), positionOf(comparison, slot, siblings)], element);
}

/** An attribute that still differs keeps its old value, or the next run could not tell which side changed. */
function updateEntry(
  attributes: StateDraft,
  comparison: Comparison,
  { slot, schema, differences, isCloudInit }: SlotComparison,
  entry: JsonObject,
): void {
  const { path = [] } =
    (isCloudInit
      ? cloudInitIn(comparison.guest.state.type, attributes.values, slot)
      : disksOf(comparison, attributes).find((disk) => disk.slot === slot)) ?? {};
  const open = differences.flatMap(({ side, field }) => (field && side !== "state" ? [topOf(field)] : []));
  for (const field of schema.fields) {
    const name = topOf(field);
    const isKept = open.includes(name) || field.role === "label" || field.role === "source";
    const [old, value = null] = [valueAt(attributes.values, [...path, name]), entry[name]];
    // The provider leaves an unset list null.
    const isStillUnset = old === null && Array.isArray(value) && value.length === 0;
    if (!isKept && old !== undefined && value !== null && !isStillUnset) attributes.set([...path, name], value);
  }
}

/** Brings state to what the configuration and the guest agree on, and gives the slots in which it has caught up. */
export function repairState(comparison: Comparison, change: ChangeDraft): SlotComparison[] {
  const behind = comparison.slots.filter(
    ({ readOnly, differences }) => !readOnly && differences.some(({ side }) => side === "state"),
  );
  if (behind.length === 0) return [];
  const attributes = change.stateOf(comparison.guest.state);
  // All are found before any is removed, because a mount point's slot may follow from its position.
  const gone = behind.flatMap(
    ({ slot, attached }) =>
      (slot && !attached && disksOf(comparison, attributes).find((disk) => disk.slot === slot)) || [],
  );
  for (const { values } of gone) {
    const disks = disksOf(comparison, attributes);
    attributes.remove(ownPath(disks.find((disk) => disk.values === values) as DeclaredDisk, disks));
  }
  const isDisputed = comparison.slots.some(({ stored, configured }) => configured && stored && !stored.storage);
  if (behind.some(({ slot }) => !slot) && !isDisputed) removeBlanks(attributes, comparison);
  return behind.filter((each) => {
    const { schema, attached, configured, stored, differences, slot } = each;
    if (!attached || !configured) return !!slot || !isDisputed;
    const entry = entryFor(schema, attached, configured);
    if (stored?.kind === "volume") updateEntry(attributes, comparison, each, entry);
    else if (
      differences.some(({ field, side }) => field && side !== "ignored") ||
      Object.values(entry).includes(UNKNOWN)
    )
      return false;
    else addEntry(attributes, comparison, each, entry);
    return true;
  });
}
