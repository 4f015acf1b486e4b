import { attributesOf } from "../../hcl/block.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { diskLayoutOf, disksIn, separateDisk } from "../../providers/disks.ts";
import { guestTypeOf } from "../../providers/registry.ts";
import type { DeclaredDisk, DiskLayout, DiskSchema, LiveDrive } from "../../providers/schema.ts";
import { isSlot, kindOf, notedSize, slotOrder } from "../../pve/drives.ts";
import { remember, unique } from "../../support/collections.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import type { LoadedModule, Observation } from "../engine.ts";
import { fits, meant, sizeField, UNKNOWN, whyUncounted } from "./attributes.ts";
import { cloudInitSlot } from "./cloud-init.ts";
import { detachedFrom } from "./detached.ts";
import { comparable, type DiskDifference, differencesOf, type SlotValues } from "./differences.ts";
import { measureDisks, type Reading } from "./read.ts";
import { type Shift, shiftedSlots } from "./shifts.ts";

export interface SlotComparison extends SlotValues {
  readonly differences: readonly DiskDifference[];
}

/** A guest's disks in the configuration, in state and on the cluster. */
export interface Comparison extends Reading {
  readonly instance: Instance | undefined;
  readonly schemas: DiskLayout;
  /** In the order of their blocks. */
  readonly configured: readonly DeclaredDisk[];
  /** Why the configuration's disks are not known, as a clause. */
  readonly unknownReason: string | undefined;
  readonly slots: readonly SlotComparison[];
  readonly shifts: readonly Shift[];
}

/** One difference in one slot of one guest. */
export interface SlotDifference extends DiskDifference {
  readonly comparison: Comparison;
  readonly slot: SlotComparison;
}

/** LVM rounds a volume up to its extent, and ZFS to 1 MiB. */
const ROUNDING = 4 * 2 ** 20;

function attachedIn({ disks, trueSizes }: Reading, slot: string, schema: DiskSchema): LiveDrive | undefined {
  const { drive, inForce } = disks.slots.get(slot) ?? {};
  if (!drive || !["volume", "host"].includes(kindOf(drive))) return undefined;
  const noted = notedSize(drive);
  if (!sizeField(schema)) return { slot, drive, bytes: noted };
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

function whyUnknown(instance: Instance | undefined, configured: readonly DeclaredDisk[]): string | undefined {
  if (!instance) return "its block is gone, or in a module that is not installed";
  if (instance.module.definition.unreadable.length > 0) return "a file of its module cannot be parsed";
  const slots = configured.map(({ slot }) => slot);
  if (!slots.every(isSlot)) return "the slot of one of its disks cannot be evaluated";
  return unique(slots).length < slots.length ? "two of its blocks name the same slot" : undefined;
}

const separateDisks = new WeakMap<LoadedModule, Set<string | undefined>>();

function hasOwnResource(root: LoadedModule, { guest }: Reading, slot: string): boolean {
  const find = (): Set<string | undefined> =>
    new Set(root.state?.instances.map(({ type, attributes }) => separateDisk(type, attributes)));
  return remember(separateDisks, root, find).has(`${guest.state.attributes.id} ${slot}`);
}

/** A difference that comes from a shift is nobody's change to that disk, so it is neither pushed nor adopted. */
function withShifts(slots: readonly SlotComparison[], instance?: Instance): Pick<Comparison, "slots" | "shifts"> {
  const isOpen = ({ side, kind }: DiskDifference): boolean =>
    kind !== "argument" && ["cluster", "configuration", "conflict"].includes(side);
  const open = slots.filter(({ differences, isCloudInit }) => !isCloudInit && differences.some(isOpen));
  const describes = (now: DeclaredDisk, old: DeclaredDisk): boolean => {
    const schema = open.find(({ slot }) => slot === now.slot)?.schema;
    return !!schema && comparable(schema).every((field) => fits(field, meant(now, field), meant(old, field) ?? null));
  };
  const on = (side: "stored" | "configured"): DeclaredDisk[] => open.flatMap((each) => each[side] ?? []);
  const shifts = shiftedSlots(on("stored"), on("configured"), instance, describes);
  const isShifted = (slot: string): boolean => shifts.some(({ from, to }) => slot === from || slot === to);
  const marked = ({ slot, differences }: SlotComparison): DiskDifference[] =>
    differences.map((each) => (isOpen(each) && isShifted(slot) ? { ...each, side: "shifted" } : each));
  return { shifts, slots: slots.map((each) => ({ ...each, differences: marked(each) })) };
}

/** Undefined for a resource type without disks. `instance` may come from an edited configuration. */
export function compare(root: LoadedModule, reading: Reading, instance: Instance | undefined): Comparison | undefined {
  const { guest, disks, trueSizes } = reading;
  const { type, attributes } = guest.state;
  const evaluated = instance ? attributesOf(instance, UNKNOWN) : {};
  const schemas = diskLayoutOf(type, root.versionOf(guest.provider).version, evaluated, attributes, disks);
  if (!schemas) return undefined;
  const written = disksIn(type, evaluated, disks) ?? [];
  const unknownReason = (instance && whyUncounted(instance, schemas.blocks)) ?? whyUnknown(instance, written);
  const configured = unknownReason ? [] : written;
  const stored = storedDisks(reading, configured);
  const inheritsDisks = !!guestTypeOf(type)?.inherits?.(attributes) && written.length + stored.length === 0;
  const facts = {
    vmid: reading.live.vmid,
    instance,
    configured: unknownReason ? undefined : configured,
    inheritsDisks,
  };
  const names = unique([...disks.slots.keys(), ...[...configured, ...stored].map(({ slot }) => slot)]);
  const slots = names.sort(slotOrder).flatMap((slot): SlotComparison[] => {
    const schema = schemas.of(slot);
    if (!schema || hasOwnResource(root, reading, slot)) return [];
    const [inSlot, attached] = [(disk: DeclaredDisk): boolean => disk.slot === slot, attachedIn(reading, slot, schema)];
    const block = configured.find(inSlot);
    const sides: SlotValues = {
      slot,
      schema,
      configured: block,
      detached: block && !attached ? detachedFrom(reading.detached, block, schema) : undefined,
      stored: stored.find(inSlot),
      live: disks.slots.get(slot),
      attached,
      readOnly: schema.readOnly ?? schemas.readOnly,
      trueBytes: attached && trueSizes.get(attached.drive.volume),
    };
    const isData = attached || sides.configured?.kind === "volume" || sides.stored?.kind === "volume";
    return isData ? [{ ...sides, differences: differencesOf(sides, facts) }] : [];
  });
  const drive = unknownReason ? undefined : cloudInitSlot(reading, evaluated, schemas.readOnly);
  const cloudInit = drive && { ...drive, differences: differencesOf(drive, facts) };
  if (cloudInit?.differences.length) slots.push(cloudInit);
  return { ...reading, instance, schemas, configured, unknownReason, ...withShifts(slots, instance) };
}

/** Whether each list that the provider sorts by slot is written in that order. */
export function isInOrder({ configured, schemas }: Pick<Comparison, "configured" | "schemas">): boolean {
  const sorted = configured.filter(({ slot }) => schemas.of(slot)?.isSorted);
  return sorted.every((disk, index) => index === 0 || slotOrder(sorted[index - 1]?.slot ?? "", disk.slot) < 0);
}

/** For the pending changes that `isNew` picks, and for all that a provider would try to make again. */
export function pendingRestarts(
  comparisons: readonly Comparison[],
  isNew: (address: string, slot: string) => boolean = () => false,
): Diagnostic[] {
  return comparisons.flatMap(({ guest: { address }, slots, schemas: { missesPending } }) => {
    const [unseen, when] = missesPending
      ? [", which this provider does not see, so its plan may show it as still to be made", "before the next apply"]
      : ["", "when it suits you"];
    const advice = `A restart is needed: reboot the guest from PVE ${when}.`;
    return slots
      .filter(({ slot, live }) => (live?.pending || live?.isPendingRemoval) && (missesPending || isNew(address, slot)))
      .map(({ slot }) => warning("restart-needed", address, `${slot}: a change is pending${unseen}`, advice));
  });
}

/** The disks of a root module's guests, compared with their clusters. */
export interface DiskComparison {
  readonly root: LoadedModule;
  readonly comparisons: readonly Comparison[];
  /** A problem for each guest that was not read. */
  readonly unread: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
}

export async function compareDisks({ root, configs }: Observation): Promise<DiskComparison> {
  const { readings, unread, warnings } = await measureDisks(await configs(), root.configuration.deployment.directory);
  const comparisons = readings.flatMap((each) => compare(root, each, each.guest.instance) ?? []);
  return { root, comparisons, unread, warnings: [...warnings, ...pendingRestarts(comparisons)] };
}
