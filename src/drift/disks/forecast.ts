// What the next apply does about a difference.
import type { DifferenceKind, Effect } from "../../providers/schema.ts";
import { notedSize } from "../../pve/drives.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import { fits, meant, sizeField } from "./attributes.ts";
import type { SlotComparison, SlotDifference } from "./compare.ts";

export interface Forecast {
  readonly effect: Effect;
  /** The apply also restarts the guest, beside attaching or growing a disk. */
  readonly alsoRestarts?: boolean;
}

/** The plan compares the configuration with the note, so a stale note hides a size that is too small. */
function isHiddenByNote({ schema, configured, attached }: SlotComparison): boolean {
  const size = sizeField(schema);
  if (!size || !attached) return false;
  return (
    !configured || fits(size, meant(configured, size), size.read({ ...attached, bytes: notedSize(attached.drive) }))
  );
}

/** The plan then compares the configuration with state as it is. */
function isUnread({ slot: { schema, attached, stored }, field }: SlotDifference): boolean {
  return !!schema.isNeverRead || !!(field && attached && stored && field.isUnread?.(attached, meant(stored, field)));
}

/** Whether one block has lost a slot and gained another, as when its slot is edited. */
function isReslotted({ comparison, slot, kind }: SlotDifference): boolean {
  const positionOf = (each: SlotComparison): string => formatPath((each.configured ?? each.stored)?.path ?? []);
  const counterparts =
    kind === "dropped" ? ["appended", "inserted"] : /appended|inserted/.test(kind) ? ["dropped"] : [];
  const isCounterpart = (other: SlotComparison): boolean =>
    positionOf(other) === positionOf(slot) && other.differences.some((each) => counterparts.includes(each.kind));
  return !!slot.schema.keepsVolumeByPosition && comparison.slots.some(isCounterpart);
}

/** A provider that reads the drive in force writes it back, which cancels the pending change. */
function isOnlyPending({ comparison, slot: { live, attached, configured }, field }: SlotDifference): boolean {
  if (!comparison.schemas.missesPending || !field || !configured || !attached || !live?.inForce) return false;
  return fits(field, meant(configured, field), field.read({ ...attached, drive: live.inForce }));
}

function kindAsApplied({ kind, field }: SlotDifference): DifferenceKind {
  if (kind === "behind") return field?.role === "placement" ? "placement" : "option";
  return kind === "spelling" ? "stale" : kind === "occupied" ? "dropped" : kind;
}

function effectOnDisk(each: SlotDifference): Effect {
  const { slot, kind, side, field } = each;
  if (kind === "behind" && !isUnread(each)) return "nothing";
  if ((kind === "stale" || kind === "smaller") && isHiddenByNote(slot)) return "unnoticed";
  if (side === "cluster" && kind !== "spelling" && isUnread(each)) return "unnoticed";
  if (isReslotted(each)) return "reslot";
  const [{ effects, fieldEffects }, asApplied] = [slot.schema, kindAsApplied(each)];
  if (!field || !["placement", "option", "argument"].includes(asApplied)) return effects[asApplied] ?? "nothing";
  if (field.replaces) return "replace";
  return fieldEffects?.[field.name] ?? effects[asApplied] ?? (kind === "argument" ? "update" : "nothing");
}

/** Undefined if the configuration is not known well enough to say. */
export function forecastOf(each: SlotDifference): Forecast | undefined {
  const { comparison, slot, side, field } = each;
  if (side === "unknown") return undefined;
  const effect = effectOnDisk(each);
  // Such a provider detaches on any update, unless it detaches only when a disk block changes.
  if (side === "ignored") return { effect: effect === "hidden-detach" && slot.schema.isSorted ? effect : "nothing" };
  const mayRestart = ["update", "attach", "grow"].includes(effect) && comparison.live.status !== "stopped";
  const restarts = mayRestart && !isOnlyPending(each) && slot.schema.restarts?.(kindAsApplied(each), field);
  if (!restarts) return { effect };
  if (restarts === "fail") return { effect: "fail" };
  return effect === "update" ? { effect: "restart" } : { effect, alsoRestarts: true };
}
