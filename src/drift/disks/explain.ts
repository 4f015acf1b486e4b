import { renderValue } from "../../hcl/edit/render.ts";
import type { Plain } from "../../hcl/values.ts";
import type { LocatedGuest } from "../../project/locate-guests.ts";
import type { Effect } from "../../providers/schema.ts";
import { kindOf, notedSize, ownerOf } from "../../pve/drives.ts";
import type { GuestDisks } from "../../pve/guest-disks.ts";
import { formatSize } from "../../pve/sizes.ts";
import { type Advice, type CommandStep, cure, mention, nextStepOf, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import type { LoadedModule } from "../engine.ts";
import { actionFor } from "./actions.ts";
import { meant, spelled, UNKNOWN } from "./attributes.ts";
import { type Comparison, compare, type SlotDifference } from "./compare.ts";
import type { DiskDifference } from "./differences.ts";
import { forecastOf } from "./forecast.ts";
import { asksForMove } from "./moves.ts";

export type { SlotDifference };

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
  reslot: "The next apply takes the volume from the block's old slot to its new one",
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

function shown(value: Plain | undefined): string {
  return value === UNKNOWN ? "unknown" : value === undefined ? "unset" : renderValue(value);
}

function sizeText(bytes: number | undefined): string {
  return bytes === undefined ? "no size" : formatSize(bytes);
}

function describeField({ slot: { configured, stored, attached, isCloudInit }, field, kind }: SlotDifference): string {
  if (!field || !attached) return "";
  const parts = [
    ...(configured ? [`${shown(meant(configured, field))} in the configuration`] : []),
    ...(stored ? [`${shown(meant(stored, field))} in state`] : []),
  ];
  if (kind === "argument") return `${field.name} is ${parts.join(" and ")}`;
  return `${isCloudInit ? "the cloud-init drive's " : ""}${field.name} is ${parts.join(", ")} and ${shown(spelled(field, attached))} on the guest`;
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
  const { live, attached, detached } = slot;
  if (detached && side === "configuration") return `it is declared again, and tfpx detached ${detached.volume} from it`;
  if (kind === "occupied")
    return `the configuration and the guest have different kinds of drive here (${live?.inForce?.volume})`;
  if (kind === "stale")
    return `the guest's config notes ${sizeText(attached && notedSize(attached.drive))}, but the volume has ${sizeText(attached?.bytes)}`;
  return PRESENCES[kind] ?? describeField(each);
}

/**
 * With a stale note, the true size in a block only adds a change to the plan. A push writes the block and then the note,
 * so it settles both.
 */
export function waitsForNote({ slot, kind, side, field }: SlotDifference): boolean {
  const isAboutSize = kind === "undeclared" || field?.role === "size";
  return side === "cluster" && isAboutSize && slot.differences.some((each) => each.kind === "stale");
}

/** The `disk` command that settles a difference, if one does. */
export function commandFor(each: SlotDifference): "push" | "patch" | undefined {
  const { comparison, slot, kind, side } = each;
  if (slot.readOnly || kind === "occupied" || kind === "argument") return undefined;
  const waits = (difference: DiskDifference): boolean => waitsForNote({ comparison, slot, ...difference });
  if (side === "note" ? slot.differences.some(waits) : waits(each)) return "push";
  if (side === "cluster" || side === "state" || side === "conflict") return "patch";
  const isForPush = side === "note" || (side === "configuration" && (kind !== "placement" || asksForMove(each)));
  return isForPush && (actionFor(comparison, slot)?.kind ?? "refusal") !== "refusal" ? "push" : undefined;
}

/** It names the guest, since `--prefer cluster` or a push would also settle other guests' open changes. */
export function cureOf(each: SlotDifference): CommandStep | undefined {
  const [name, flags] = [commandFor(each), each.side === "conflict" ? ["--prefer", "cluster"] : []];
  return name && tfpx("disk", name, ...flags, each.comparison.guest.address);
}

function curesOf(each: SlotDifference): Advice {
  const { comparison, slot, side, kind, field } = each;
  const { guest, unknownReason, shifts } = comparison;
  const patch = (flag: string): CommandStep => tfpx("disk", "patch", flag, guest.address);
  if (side === "ignored") return "`ignore_changes` covers it, so tfpx leaves it alone.";
  if (kind === "argument")
    return `If you do not want that, write the value that state has, or add ${formatPath(slot.configured?.path ?? [])}.${field?.name} to \`ignore_changes\`.`;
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
  if (step && kind === "spelling" && field && slot.attached)
    return cure`Run ${step}, which writes ${field.name} = ${renderValue(spelled(field, slot.attached))}.`;
  if (step && slot.detached) return cure`Run ${step}, which gives that volume back.`;
  if (step) return cure`Run ${step}.`;
  if (kind === "placement" && !asksForMove(each))
    return [
      cure`A volume keeps this for life. Take the guest's value with ${tfpx("disk", "patch", "--prefer", "cluster", guest.address)}.`,
      `Or put another volume in this slot in PVE, and run ${mention(tfpx("disk", "patch", guest.address))}.`,
    ];
  const action = actionFor(comparison, slot);
  return action?.kind === "refusal" ? action.cure : "Pass any variable that its block needs.";
}

/** `isTolerant` lets a deliberate change pass that an apply can carry out. */
function explain(each: SlotDifference, isTolerant = false): Diagnostic {
  const { comparison, slot, side, kind } = each;
  const { effect, alsoRestarts } = forecastOf(each) ?? {};
  const isHarmless = !!effect && (HARMLESS.has(effect) || (effect === "detach" && side === "configuration"));
  const isAccepted =
    side === "ignored" ||
    kind === "argument" ||
    (side === "foreign" && (effect === "unnoticed" || effect === "nothing")) ||
    (isTolerant && side === "configuration" && isHarmless);
  const forecast = effect ? `. ${EFFECTS[effect]}${alsoRestarts ? ", and restarts the guest" : ""}` : "";
  const message = `${slot.slot || "disk"}: ${describeDifference(each)}${forecast}`;
  const code = `disk-${side === "foreign" || side === "shifted" ? side : kind}` as const;
  return (isAccepted ? warning : problem)(code, comparison.guest.address, message, curesOf(each));
}

/** What is ignored is worth a word only if it is still at risk. */
export function explainAll(found: readonly SlotDifference[], isTolerant = false): Diagnostic[] {
  const worthTelling = found.filter((each) => each.side !== "ignored" || forecastOf(each)?.effect !== "nothing");
  return worthTelling.map((each) => explain(each, isTolerant));
}

/** What settles each difference in a guest's disks without an apply, for one whose live disks have been read. */
export function explainDisks(
  root: LoadedModule,
  located: LocatedGuest,
  disks: GuestDisks,
): (Diagnostic & { slot: string })[] {
  const { live, guest } = located;
  const unmeasured = { current: {}, trueSizes: new Map(), detached: [] };
  const comparison = live && compare(root, { ...located, live, disks, ...unmeasured }, guest.instance);
  const found = comparison ? differencesIn(comparison).filter(({ kind }) => kind !== "argument") : [];
  return found.flatMap((each) => explainAll([each]).map((diagnostic) => ({ ...diagnostic, slot: each.slot.slot })));
}
