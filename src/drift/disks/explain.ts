import { renderValue } from "../../hcl/edit/render.ts";
import type { Plain } from "../../hcl/values.ts";
import type { LocatedGuest } from "../../project/locate-guests.ts";
import type { Effect } from "../../providers/schema.ts";
import { kindOf, notedSize, ownerOf } from "../../pve/drives.ts";
import type { GuestDisks } from "../../pve/guest-disks.ts";
import { formatSize } from "../../pve/sizes.ts";
import { type Advice, type CommandStep, command, cure, mention, nextStepOf, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import type { LoadedModule } from "../engine.ts";
import { actionFor } from "./actions.ts";
import { fits, meant, sizeField, spelled, UNKNOWN } from "./attributes.ts";
import { type Comparison, compare, type SlotComparison } from "./compare.ts";
import type { DiskDifference } from "./differences.ts";

/** One difference in one slot of one guest. */
export interface SlotDifference extends DiskDifference {
  readonly comparison: Comparison;
  readonly slot: SlotComparison;
}

export function differencesIn(comparison: Comparison): SlotDifference[] {
  return comparison.slots.flatMap((slot) =>
    slot.differences.map((difference) => ({ comparison, slot, ...difference })),
  );
}

const EFFECTS: Readonly<Record<Effect, string>> = {
  nothing: "The next apply leaves the disk alone",
  unnoticed: "The plan does not show this",
  update: "The next apply updates the guest in place and keeps the data",
  restart: "The next apply keeps the data, but may restart the guest",
  attach: "The next apply attaches a new, empty disk",
  grow: "The next apply grows the disk",
  move: "The next apply moves the data, and may stop the guest for that",
  recur: "The plan shows a change that no apply clears",
  fail: "The next apply fails",
  detach: "The next apply detaches the disk",
  "hidden-detach": "The plan does not show this, but a later apply detaches the disk unannounced",
  share: "The plan shows a new disk, but the apply attaches the next block's volume to both slots",
  swap: "The plan shows an update in place, but the apply swaps in an empty disk",
  replace: "The next apply destroys the guest and its disks, and creates another",
};

export const ONLY_DISKS = `Only data disks were compared. The plan may still change nodes and other settings (see ${mention(tfpx("diff"))}).`;

const PRESENCES: Readonly<Partial<Record<DiskDifference["kind"], string>>> = {
  undeclared: "it is on the guest, but not in the configuration or state",
  dropped: "it has left the configuration, but is still attached",
  unrecorded: "it is in the configuration and on the guest, but not in state",
  appended: "it is new in the configuration",
  inserted: "it is new in the configuration",
  missing: "it has been removed from the guest",
  leftover: "state has an entry for a disk that is gone",
};

const HARMLESS: ReadonlySet<Effect> = new Set(["nothing", "update", "restart", "attach", "grow", "move"]);

/** The plan compares the configuration with the note, so a stale note hides a size that is too small. */
function isHiddenByNote({ schema, configured, attached }: SlotComparison): boolean {
  const size = sizeField(schema);
  if (!size || !attached) return false;
  return (
    !configured || fits(size, meant(configured, size), size.read({ ...attached, bytes: notedSize(attached.drive) }))
  );
}

/** Undefined if the configuration is not known well enough to say. */
export function effectOf({ slot, kind, side, field }: SlotDifference): Effect | undefined {
  if (side === "unknown") return undefined;
  if (kind === "behind") return "nothing";
  if ((kind === "stale" || kind === "smaller") && isHiddenByNote(slot)) return "unnoticed";
  const asApplied = kind === "spelling" ? "stale" : kind === "occupied" ? "dropped" : kind;
  if (slot.schema.isNeverRead && side === "cluster") return "unnoticed";
  const replaces = field?.replaces && (kind === "placement" || kind === "option");
  const effect = replaces ? "replace" : (slot.schema.effects[asApplied] ?? "nothing");
  if (side !== "ignored") return effect;
  // Such a provider detaches on any update, unless it detaches only when a disk block changes.
  return effect === "hidden-detach" && slot.schema.isSorted ? effect : "nothing";
}

function shown(value: Plain | undefined): string {
  return value === UNKNOWN ? "unknown" : value === undefined ? "unset" : renderValue(value);
}

function sizeText(bytes: number | undefined): string {
  return bytes === undefined ? "no size" : formatSize(bytes);
}

function describeField({ slot: { configured, stored, attached }, field }: SlotDifference): string {
  if (!field || !attached) return "";
  const parts = [
    ...(configured ? [`${shown(meant(configured, field))} in the configuration`] : []),
    ...(stored ? [`${shown(meant(stored, field))} in state`] : []),
  ];
  return `${field.name} is ${parts.join(", ")} and ${shown(spelled(field, attached))} on the guest`;
}

function describeForeign({ slot: { attached } }: SlotDifference): string {
  const { drive } = attached ?? {};
  return drive && kindOf(drive) === "volume"
    ? `${drive.volume} belongs to VMID ${ownerOf(drive.volume)}, as a CSI driver's disks do, and has no block`
    : `${drive?.volume} is passed through from the host, and has no block`;
}

export function describeDifference(each: SlotDifference): string {
  const { slot, side, kind } = each;
  if (side === "foreign") return describeForeign(each);
  if (side === "shifted") {
    const moves = each.comparison.shifts.map(({ from, to }) => `the block for ${from} is now at ${to}`);
    return `the slots shifted, and no volume moves along: ${listed(moves)}`;
  }
  const { live, attached } = slot;
  if (kind === "occupied")
    return `the configuration and the guest have different kinds of drive here (${live?.inForce?.volume})`;
  if (kind === "stale")
    return `the guest's config notes ${sizeText(attached && notedSize(attached.drive))}, but the volume has ${sizeText(attached?.bytes)}`;
  return PRESENCES[kind] ?? describeField(each);
}

/** The `disk` command that settles a difference, if one does. */
export function commandFor({ comparison, slot, kind, side }: SlotDifference): "push" | "patch" | undefined {
  if (slot.readOnly || kind === "occupied") return undefined;
  // A push first adopts a size that a stale note hides, so it settles both.
  const isStale = slot.differences.some((each) => each.kind === "stale");
  const hasGrown = slot.differences.some((each) => each.kind === "smaller" && each.side === "cluster");
  if (isStale && hasGrown && (side === "note" || kind === "smaller")) return "push";
  if (side === "cluster" || side === "state" || side === "conflict") return "patch";
  const isForPush = side === "note" || (side === "configuration" && kind !== "placement");
  return isForPush && (actionFor(comparison, slot)?.kind ?? "refusal") !== "refusal" ? "push" : undefined;
}

/** It names the guest, since `--prefer cluster` or a push would also settle other guests' open changes. */
export function cureOf(each: SlotDifference): CommandStep | undefined {
  const [name, flags] = [commandFor(each), each.side === "conflict" ? ["--prefer", "cluster"] : []];
  return name && tfpx("disk", name, ...flags, each.comparison.guest.address);
}

/** tfpx moves no data. PVE does, and a patch then brings state up to date. */
function moveInPve({ comparison: { live, guest }, slot: { slot, configured }, field }: SlotDifference): Advice {
  const patch = tfpx("disk", "patch", guest.address);
  const storage = configured?.storage;
  if (!storage || !field || meant(configured, field) !== storage)
    return `Move the disk in PVE, and then run ${mention(patch)}.`;
  const isContainer = live.type === "lxc";
  const move = command(...(isContainer ? ["pct", "move-volume"] : ["qm", "move-disk"]), `${live.vmid}`, slot, storage);
  const first = isContainer ? "Stop the container, move" : "Move";
  return cure`${first} the volume in PVE or with ${move} on ${live.node}, and then run ${patch}.`;
}

function curesOf(each: SlotDifference): Advice {
  const { comparison, slot, side, kind, field } = each;
  const { guest, unknownReason, shifts } = comparison;
  const patch = (flag: string): CommandStep => tfpx("disk", "patch", flag, guest.address);
  if (side === "ignored") return "`ignore_changes` covers it, so tfpx leaves it alone.";
  if (side === "shifted")
    return [
      `Write each disk's slot in its element, so that ${listed(shifts.map(({ from }) => from))} can stay, and do not apply until then.`,
      "If you did mean to change these disks in place, change one at a time.",
    ];
  if (side === "unknown")
    return `tfpx cannot tell what the configuration wants, because ${unknownReason ?? `${formatPath(slot.configured?.path ?? [])}.${field?.name} cannot be evaluated`}. Pass any variable that is missing, or compare it by hand.`;
  if (side === "foreign") {
    if (slot.attached && kindOf(slot.attached.drive) === "host")
      return `Write its block by hand, and run ${mention(patch("--state-only"))}.`;
    const mayAdopt = !slot.readOnly && !unknownReason;
    return [
      `Keep applies off it with \`ignore_changes = [${slot.schema.blocks[0]}]\`.`,
      mayAdopt && `Or adopt it with ${mention(patch("--adopt-foreign"))}.`,
    ];
  }
  if (slot.readOnly) return `${slot.readOnly.message}. ${nextStepOf(slot.readOnly)}`;
  if (kind === "occupied") return "Give the block a free slot, or clear this one in PVE.";
  const step = cureOf(each);
  if (step && side === "conflict")
    return ["Both sides changed. Correct the block.", cure`Or take the guest's value with ${step}.`];
  if (step) return cure`Run ${step}.`;
  if (kind === "placement") return moveInPve(each);
  const action = actionFor(comparison, slot);
  return action?.kind === "refusal" ? action.cure : "Pass any variable that its block needs.";
}

/** `isTolerant` lets a deliberate change pass that an apply can carry out. */
function explain(each: SlotDifference, isTolerant = false): Diagnostic {
  const { comparison, slot, side, kind } = each;
  const effect = effectOf(each);
  const isHarmless = !!effect && (HARMLESS.has(effect) || (effect === "detach" && side === "configuration"));
  const isAccepted =
    side === "ignored" ||
    (side === "foreign" && (effect === "unnoticed" || effect === "nothing")) ||
    (isTolerant && side === "configuration" && isHarmless);
  const message = `${slot.slot || "disk"}: ${describeDifference(each)}${effect ? `. ${EFFECTS[effect]}` : ""}`;
  const code = `disk-${side === "foreign" || side === "shifted" ? side : kind}` as const;
  return (isAccepted ? warning : problem)(code, comparison.guest.address, message, curesOf(each));
}

/** What is ignored is worth a word only if it is still at risk. */
export function explainAll(found: readonly SlotDifference[], isTolerant = false): Diagnostic[] {
  const worthTelling = found.filter((each) => each.side !== "ignored" || effectOf(each) !== "nothing");
  return worthTelling.map((each) => explain(each, isTolerant));
}

/** What settles each difference in a guest's disks without an apply, for one whose live disks have been read. */
export function explainDisks(
  root: LoadedModule,
  located: LocatedGuest,
  disks: GuestDisks,
): (Diagnostic & { slot: string })[] {
  const { live, guest } = located;
  const comparison = live && compare(root, { ...located, live, disks, trueSizes: new Map() }, guest.instance);
  const found = comparison ? differencesIn(comparison) : [];
  return found.flatMap((each) => explainAll([each]).map((diagnostic) => ({ ...diagnostic, slot: each.slot.slot })));
}
