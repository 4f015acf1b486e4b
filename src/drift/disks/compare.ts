import type { Instance } from "../../hcl/configuration/instance.ts";
import type { Project } from "../../project/project.ts";
import type { DeclaredDisk } from "../../providers/disks/declared.ts";
import type { DiskForm, DiskForms, LiveDrive } from "../../providers/disks/form.ts";
import { formsOf } from "../../providers/disks/forms.ts";
import { disksIn, separateDisk } from "../../providers/disks/read.ts";
import { isSlot, kindOf, notedSize, slotOrder } from "../../pve/drives.ts";
import { remember, unique } from "../../support/collections.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { configuredAttributes, fits, meant } from "./attributes.ts";
import { type Context, comparable, type Finding, findingsOf, type Sides } from "./findings.ts";
import type { Reading } from "./readings.ts";
import { type Shift, shiftedSlots } from "./shifts.ts";

export interface SlotComparison extends Sides {
  readonly findings: readonly Finding[];
}

/** A guest's disks in the configuration, in state and on the cluster. */
export interface Comparison extends Reading {
  readonly instance: Instance | undefined;
  readonly forms: DiskForms;
  /** In the order of their blocks. */
  readonly configured: readonly DeclaredDisk[];
  /** Why the configuration's disks are not known, as a clause. */
  readonly unknownReason: string | undefined;
  readonly slots: readonly SlotComparison[];
  readonly shifts: readonly Shift[];
}

/** LVM rounds a volume up to its extent, and ZFS to 1 MiB. */
const ROUNDING = 4 * 2 ** 20;

function seenIn({ disks, trueSizes }: Reading, slot: string, form: DiskForm): LiveDrive | undefined {
  const { drive, inForce } = disks.slots.get(slot) ?? {};
  if (!drive || !["volume", "host"].includes(kindOf(drive))) return undefined;
  const noted = notedSize(drive);
  if (!form.fields.some(({ role }) => role === "size")) return { slot, drive, bytes: noted };
  // A resize corrects the drive in force and not a pending one, which shows even without the storage's word.
  const resized = inForce?.volume === drive.volume ? Math.max(notedSize(inForce) ?? 0, noted ?? 0) : noted;
  const actual = trueSizes.get(drive.volume) ?? resized;
  const isRounding = noted !== undefined && Math.abs((actual ?? noted) - noted) <= ROUNDING;
  return { slot, drive, bytes: isRounding ? noted : actual || undefined };
}

/** The blank element that a refresh leaves for a vanished disk belongs to the block in the same position. */
function storedDisks(reading: Reading, configured: readonly DeclaredDisk[]): DeclaredDisk[] {
  const { guest, disks } = reading;
  const stored = disksIn(guest.state.type, guest.state.attributes, disks) ?? [];
  const isOrphan = ({ slot }: DeclaredDisk): boolean =>
    !disks.slots.has(slot) && !stored.some((each) => each.slot === slot);
  return stored.map((disk) => {
    if (disk.slot) return disk;
    const owner = configured.find((each) => formatPath(each.path) === formatPath(disk.path) && isOrphan(each));
    return { ...disk, slot: owner?.slot ?? "" };
  });
}

function blindnessOf(instance: Instance | undefined, configured: readonly DeclaredDisk[]): string | undefined {
  if (!instance) return "its block is gone, or in a module that is not installed";
  if (instance.module.definition.unreadable.length > 0) return "a file of its module cannot be parsed";
  const slots = configured.map(({ slot }) => slot);
  if (!slots.every(isSlot)) return "the slot of one of its disks cannot be evaluated";
  return unique(slots).length < slots.length ? "two of its blocks name the same slot" : undefined;
}

function contextOf(
  { live }: Reading,
  instance: Instance | undefined,
  all: readonly DeclaredDisk[],
  isKnown: boolean,
): Context {
  return {
    vmid: live.vmid,
    isKnown,
    isLast: (disk) => all.findLast(({ path }) => path[0] === disk.path[0]) === disk,
    ignores({ configured, form }, field): boolean {
      const path = configured ? formatPath(configured.path) : form.blocks.join("[0].").concat("[*]");
      return !!instance?.ignores(field ? `${path}.${field.name}` : path.replace(/\[\*\]$/, ""));
    },
  };
}

const separateDisks = new WeakMap<Project, Set<string | undefined>>();

function hasOwnResource(project: Project, { guest }: Reading, slot: string): boolean {
  const find = (): Set<string | undefined> =>
    new Set(project.state?.instances.map(({ type, attributes }) => separateDisk(type, attributes)));
  return remember(separateDisks, project, find).has(`${guest.state.attributes.id} ${slot}`);
}

/** A difference that comes from a shift is nobody's change to that disk, so it is neither pushed nor adopted. */
function withShifts(slots: readonly SlotComparison[], instance?: Instance): Pick<Comparison, "slots" | "shifts"> {
  const isOpen = ({ side }: Finding): boolean => ["cluster", "configuration", "conflict"].includes(side);
  const open = slots.filter(({ findings }) => findings.some(isOpen));
  const describes = (now: DeclaredDisk, old: DeclaredDisk): boolean => {
    const form = open.find(({ slot }) => slot === now.slot)?.form;
    return !!form && comparable(form).every((field) => fits(field, meant(now, field), meant(old, field) ?? null));
  };
  const [stored, configured] = [
    open.flatMap((each) => each.stored ?? []),
    open.flatMap((each) => each.configured ?? []),
  ];
  const shifts = shiftedSlots(stored, configured, instance, describes);
  const isShifted = (slot: string): boolean => shifts.some(({ from, to }) => slot === from || slot === to);
  const marked = ({ slot, findings }: SlotComparison): Finding[] =>
    findings.map((each) => (isOpen(each) && isShifted(slot) ? { ...each, side: "shifted" } : each));
  return { shifts, slots: slots.map((each) => ({ ...each, findings: marked(each) })) };
}

/** Undefined for a resource type without disks. `instance` may come from an edited configuration. */
export function compare(project: Project, reading: Reading, instance: Instance | undefined): Comparison | undefined {
  const { guest, disks, trueSizes } = reading;
  const { type, attributes } = guest.state;
  const formsFor = (written: JsonObject): DiskForms | undefined =>
    formsOf(type, project.versionOf(guest.provider).version, written, attributes, disks);
  const evaluated = instance && configuredAttributes(instance, formsFor({})?.blocks ?? []);
  const forms = formsFor(evaluated?.attributes ?? {});
  if (!forms) return undefined;
  const written = disksIn(type, evaluated?.attributes ?? {}, disks) ?? [];
  const unknownReason = evaluated?.blocker?.reason ?? blindnessOf(instance, written);
  const configured = unknownReason ? [] : written;
  const stored = storedDisks(reading, configured);
  const context = contextOf(reading, instance, configured, !unknownReason);
  const names = unique([...disks.slots.keys(), ...[...configured, ...stored].map(({ slot }) => slot)]);
  const slots = names.sort(slotOrder).flatMap((slot): SlotComparison[] => {
    const form = forms.of(slot);
    if (!form || hasOwnResource(project, reading, slot)) return [];
    const [inSlot, seen] = [(disk: DeclaredDisk): boolean => disk.slot === slot, seenIn(reading, slot, form)];
    const sides: Sides = {
      slot,
      form,
      configured: configured.find(inSlot),
      stored: stored.find(inSlot),
      live: disks.slots.get(slot),
      seen,
      trueBytes: seen && trueSizes.get(seen.drive.volume),
    };
    const isData = seen || sides.configured?.kind === "volume" || sides.stored?.kind === "volume";
    return isData ? [{ ...sides, findings: findingsOf(sides, context) }] : [];
  });
  return { ...reading, instance, forms, configured, unknownReason, ...withShifts(slots, instance) };
}

/** Whether each list that the provider sorts by slot is written in that order. */
export function isInOrder({ configured, forms }: Pick<Comparison, "configured" | "forms">): boolean {
  const sorted = configured.filter(({ slot }) => forms.of(slot)?.isSorted);
  return sorted.every((disk, index) => index === 0 || slotOrder(sorted[index - 1]?.slot ?? "", disk.slot) < 0);
}
