import { renderValue } from "../../hcl/edit/render.ts";
import type { Plain } from "../../hcl/values.ts";
import type { Effect } from "../../providers/disks/form.ts";
import { kindOf, notedSize, ownerOf } from "../../pve/drives.ts";
import { formatSize } from "../../pve/sizes.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import { fits, meant, UNKNOWN } from "./attributes.ts";
import type { Comparison, SlotComparison } from "./compare.ts";
import { spelled } from "./entries.ts";
import type { Finding } from "./findings.ts";

/** One difference in one slot of one guest. */
export interface Case {
  readonly comparison: Comparison;
  readonly slot: SlotComparison;
  readonly finding: Finding;
}

export function casesOf(comparison: Comparison): Case[] {
  return comparison.slots.flatMap((slot) => slot.findings.map((finding) => ({ comparison, slot, finding })));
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

const HARMLESS: ReadonlySet<Effect> = new Set(["nothing", "update", "restart", "attach", "grow", "move"]);

/** The plan compares the configuration with the note, so a stale note hides a size that is too small. */
function isHiddenByNote({ form, configured, seen }: SlotComparison): boolean {
  const size = form.fields.find(({ role }) => role === "size");
  if (!size || !seen) return false;
  return !configured || fits(size, meant(configured, size), size.read({ ...seen, bytes: notedSize(seen.drive) }));
}

/** Undefined if the configuration is not known well enough to say. */
export function effectOf({ slot, finding: { gap, side } }: Case): Effect | undefined {
  if (side === "unknown") return undefined;
  if (gap === "behind") return "nothing";
  if ((gap === "stale" || gap === "smaller") && isHiddenByNote(slot)) return "unnoticed";
  const asApplied = gap === "spelling" ? "stale" : gap === "occupied" ? "dropped" : gap;
  const effect = slot.form.effects[asApplied] ?? "nothing";
  if (side !== "ignored") return effect;
  // Such a provider detaches on any update, unless it detaches only when a disk block changes.
  return effect === "hidden-detach" && slot.form.isSorted ? effect : "nothing";
}

function shown(value: Plain | undefined): string {
  return value === UNKNOWN ? "unknown" : value === undefined ? "unset" : renderValue(value);
}

function sizeText(bytes: number | undefined): string {
  return bytes === undefined ? "no size" : formatSize(bytes);
}

function describeField({ slot: { configured, stored, seen }, finding: { field } }: Case): string {
  if (!field || !seen) return "";
  const parts = [
    ...(configured ? [`${shown(meant(configured, field))} in the configuration`] : []),
    ...(stored ? [`${shown(meant(stored, field))} in state`] : []),
  ];
  return `${field.name} is ${parts.join(", ")} and ${shown(spelled(field, seen))} on the guest`;
}

function describeForeign({ slot: { seen } }: Case): string {
  const { drive } = seen ?? {};
  return drive && kindOf(drive) === "volume"
    ? `${drive.volume} belongs to VMID ${ownerOf(drive.volume)}, as a CSI driver's disks do, and has no block`
    : `${drive?.volume} is passed through from the host, and has no block`;
}

export function describeCase(each: Case): string {
  const { slot, finding } = each;
  if (finding.side === "foreign") return describeForeign(each);
  switch (finding.gap) {
    case "undeclared":
      return "it is on the guest, but not in the configuration or state";
    case "dropped":
      return "it has left the configuration, but is still attached";
    case "unrecorded":
      return "it is in the configuration and on the guest, but not in state";
    case "appended":
    case "inserted":
      return "it is new in the configuration";
    case "missing":
      return "it has been removed from the guest";
    case "leftover":
      return "state has an entry for a disk that is gone";
    case "occupied":
      return `the configuration and the guest have different kinds of drive here (${slot.live?.inForce?.volume})`;
    case "stale":
      return `the guest's config notes ${sizeText(slot.seen && notedSize(slot.seen.drive))}, but the volume has ${sizeText(slot.seen?.bytes)}`;
    default:
      return describeField(each);
  }
}

/** The tfpx command that cures it, if one does. */
export function cureOf({ comparison, slot, finding: { gap, side } }: Case): string | undefined {
  if (comparison.forms.readOnly || gap === "occupied") return undefined;
  const isStale = slot.findings.some((each) => each.gap === "stale");
  if (side === "note" || (gap === "smaller" && side === "cluster" && isStale)) return "tfpx disk push";
  if (side === "cluster" || side === "state") return "tfpx disk patch";
  if (side === "conflict") return "tfpx disk patch --prefer cluster";
  return side === "configuration" && gap !== "placement" ? "tfpx disk push" : undefined;
}

function nextStepOf(each: Case): string {
  const { comparison, slot, finding } = each;
  const cure = cureOf(each);
  if (finding.side === "ignored") return "`ignore_changes` covers it, so tfpx leaves it alone.";
  if (finding.side === "foreign")
    return slot.seen && kindOf(slot.seen.drive) === "host"
      ? "Write its block by hand, and run `tfpx disk patch --state-only`."
      : `Keep applies off it with \`ignore_changes = [${slot.form.blocks[0]}]\`, or adopt it with \`tfpx disk patch --adopt-foreign\`.`;
  if (finding.side === "unknown")
    return `tfpx cannot tell what the configuration wants, because ${comparison.unknownReason ?? `${formatPath(slot.configured?.path ?? [])}.${finding.field?.name} cannot be evaluated`}. Pass any variable that is missing, or compare it by hand.`;
  if (comparison.forms.readOnly) return `${comparison.forms.readOnly.reason}. ${comparison.forms.readOnly.nextStep}`;
  if (finding.gap === "occupied") return "Give the block a free slot, or clear this one in PVE.";
  if (finding.side === "conflict")
    return `Both sides changed. Correct the block, or take the guest's value with \`${cure}\`.`;
  return cure ? `Run \`${cure}\`.` : "To keep the guest running, move the disk in PVE and then run `tfpx disk patch`.";
}

/** `isTolerant` lets a deliberate change pass that an apply can carry out. */
export function explain(each: Case, isTolerant = false): Diagnostic {
  const { comparison, slot, finding } = each;
  const effect = effectOf(each);
  const isHarmless = !!effect && (HARMLESS.has(effect) || (effect === "detach" && finding.side === "configuration"));
  const isAccepted =
    finding.side === "ignored" ||
    (finding.side === "foreign" && (effect === "unnoticed" || effect === "nothing")) ||
    (isTolerant && finding.side === "configuration" && isHarmless);
  const message = `${slot.slot || "disk"}: ${describeCase(each)}${effect ? `. ${EFFECTS[effect]}` : ""}`;
  const code = finding.side === "foreign" ? "disk-foreign" : `disk-${finding.gap}`;
  return (isAccepted ? warning : problem)(code, comparison.guest.address, message, nextStepOf(each));
}

/** What is ignored is worth a word only if it is still at risk. */
export function isWorthTelling(each: Case): boolean {
  return each.finding.side !== "ignored" || effectOf(each) !== "nothing";
}
