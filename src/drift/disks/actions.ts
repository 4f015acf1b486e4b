import { renderValue } from "../../hcl/edit/render.ts";
import type { Plain } from "../../hcl/values.ts";
import { bytesOf } from "../../providers/disk-fields.ts";
import type { DeclaredDisk, DiskField } from "../../providers/schema.ts";
import { type Drive, familyOf } from "../../pve/drives.ts";
import { formatSize, GIB } from "../../pve/sizes.ts";
import { cure, mention, tfpx } from "../../support/cure.ts";
import { listed } from "../../support/text.ts";
import { fits, meant, sizeField, spelled, UNKNOWN, written } from "./attributes.ts";
import { type Comparison, isInOrder, type SlotComparison } from "./compare.ts";
import type { Detached } from "./detached.ts";
import { comparable, isForeign } from "./differences.ts";
import { type Move, moveFor } from "./moves.ts";
import { type Refusal, refuse } from "./refusal.ts";

/** Undefined removes an option. */
export type OptionChanges = Readonly<Record<string, string | undefined>>;

/** What makes one slot of a guest match its block. */
export type Action =
  /** `isReturned` for the volume that tfpx detached from the slot, which may then have to grow. */
  | { readonly kind: "attach"; readonly drive: Drive; readonly isReturned?: boolean; readonly growsTo?: number }
  | { readonly kind: "detach" }
  /** Moves the volume, grows it to `bytes`, and writes the drive back if its options or its note are off. */
  | {
      readonly kind: "update";
      readonly move: Move | undefined;
      readonly bytes: number | undefined;
      readonly grows: boolean;
      readonly options: OptionChanges;
    };

/** Whether a running guest takes a new disk in this slot at once. */
export function hotplugs({ live, disks }: Comparison, slot: string): boolean {
  return live.type === "lxc" || (disks.hotplugsDisks && /^(scsi|virtio)/.test(slot));
}

function optionsOf(disk: DeclaredDisk, fields: readonly DiskField[]): OptionChanges {
  const valued = fields.map((field): [DiskField, Plain | undefined] => [field, meant(disk, field)]);
  return Object.assign({}, ...valued.map(([field, value]) => (value === undefined ? {} : field.options?.(value))));
}

export function withOptions({ volume, options }: Drive, changes: OptionChanges): Drive {
  const entries = Object.entries({ ...options, ...changes });
  return {
    volume,
    options: Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined)),
  };
}

function wantedBytes({ schema, configured }: SlotComparison): number | undefined {
  const field = sizeField(schema);
  // PVE gives an EFI disk and a TPM their own sizes, whatever is asked for.
  return field ? configured && bytesOf(meant(configured, field)) : GIB;
}

type Attachment = Extract<Action, { kind: "attach" }>;

/** The block has to fit the volume, or the next plan would move it, or put an empty one in its place. */
function oldVolume(
  comparison: Comparison,
  slot: SlotComparison,
  disk: DeclaredDisk,
  old: Detached,
): Attachment | Refusal {
  const { volume, bytes, doubt } = old;
  const patch = mention(tfpx("disk", "patch", comparison.guest.address));
  const orEmpty = "For an empty disk instead, delete that unused disk in PVE first.";
  if (doubt) return refuse(doubt, `Attach the right volume as ${slot.slot} in PVE, and run ${patch}. ${orEmpty}`);
  const drive: Drive = { volume, options: bytes ? { size: formatSize(bytes) } : {} };
  const live = { slot: slot.slot, drive, bytes };
  const misfits = comparable(slot.schema).filter(
    (field) => field.role !== "option" && !fits(field, meant(disk, field), field.read(live)),
  );
  const wanted = wantedBytes(slot);
  const canGrow = comparison.live.status === "stopped" || hotplugs(comparison, slot.slot);
  const isGrowth = (field: DiskField): boolean =>
    field.role === "size" && canGrow && written(disk, field) !== undefined && !!wanted && !!bytes && wanted > bytes;
  const fixed = misfits.filter((field) => !isGrowth(field));
  if (fixed.length === 0)
    return { kind: "attach", drive, isReturned: true, ...(misfits.length > 0 && wanted && { growsTo: wanted }) };
  const values = listed(fixed.map((field) => `${field.name} = ${renderValue(spelled(field, live))}`));
  return refuse("its block does not fit that volume", `Write ${values}, and push that first. ${orEmpty}`);
}

function newVolume(comparison: Comparison, slot: SlotComparison, disk: DeclaredDisk): Attachment | Refusal {
  const { fields } = slot.schema;
  const source = fields.find((field) => field.role === "source" && meant(disk, field));
  if (source)
    return refuse(
      `tfpx attaches only empty disks, and this one has ${source.name}`,
      `Import the image in PVE, and run ${mention(tfpx("disk", "patch", comparison.guest.address))}.`,
    );
  const storage = disk.storage ?? fields.find(({ role }) => role === "placement")?.fallback;
  const bytes = wantedBytes(slot);
  const volume = disk.volume ?? (storage && bytes ? `${storage}:${bytes / GIB}` : undefined);
  if (!volume) return refuse("its block lacks a storage or a size", "Add them to the block.");
  const holder = [...comparison.disks.slots.values()].find((each) => (each.drive ?? each.inForce)?.volume === volume);
  if (holder) return refuse(`its volume is attached as ${holder.slot}`, "Detach it there first.");
  return { kind: "attach", drive: { volume, options: {} } };
}

function attach(comparison: Comparison, slot: SlotComparison, disk: DeclaredDisk): Action | Refusal {
  const [{ fields }, { detached }] = [slot.schema, slot];
  const unknown = fields.find((field) => meant(disk, field) === UNKNOWN);
  if (unknown) return refuse(`its ${unknown.name} cannot be evaluated`, "Pass any variable that is missing.");
  if (slot.schema.isSorted && !isInOrder(comparison))
    return refuse(
      "the provider would expect its block elsewhere",
      "Put the blocks in the order of their slots, with a new mount point last.",
    );
  const action = detached ? oldVolume(comparison, slot, disk, detached) : newVolume(comparison, slot, disk);
  if (action.kind === "refusal") return action;
  const drive = withOptions(action.drive, optionsOf(disk, fields));
  // A drive string has no quoting, so a comma would start another option.
  if ([drive.volume, ...Object.values(drive.options)].some((text) => /[,\n]/.test(text)))
    return refuse("one of its arguments holds a comma", "Remove the comma.");
  return { ...action, drive };
}

function detach({ disks, guest: { address } }: Comparison, { slot }: SlotComparison): Action | Refusal {
  if (!disks.bootSlots.includes(slot) && !["rootfs", "efidisk", "tpmstate"].includes(familyOf(slot)))
    return { kind: "detach" };
  return refuse("tfpx never detaches a disk that the guest boots with", [
    cure`Restore its block with ${tfpx("disk", "patch", "--prefer", "cluster", address)}.`,
    `Or detach it in PVE, and run ${mention(tfpx("disk", "patch", address))}.`,
  ]);
}

function update(comparison: Comparison, slot: SlotComparison): Action | Refusal | undefined {
  const [{ guest }, { vmid }] = [comparison, comparison.live];
  const { differences, configured, attached, live } = slot;
  if (!attached) return undefined;
  const own = differences.filter(({ side }) => side === "configuration");
  const grows = own.some(({ kind }) => kind === "larger");
  const fields = own.flatMap(({ kind, field }) => (kind === "option" && field) || []);
  // A true note beside a smaller size in the configuration would make the plan shrink the disk.
  const size = sizeField(slot.schema);
  const isSizeOpen =
    differences.some(({ field, side }) => field === size && !["configuration", "state", "ignored"].includes(side)) ||
    (!!size && !!configured && meant(configured, size) === UNKNOWN);
  const isStale = differences.some(({ kind }) => kind === "stale");
  const move = moveFor(comparison, slot);
  if (move?.kind === "refusal") return move;
  if (!(move || grows || fields.length > 0 || isStale)) return undefined;
  if (isStale && isSizeOpen)
    return refuse(
      "a true note would make the plan shrink the disk",
      `Make its size ${formatSize(attached.bytes ?? 0)} in the configuration first.`,
    );
  if (grows && size && configured && written(configured, size) === undefined)
    return refuse("the larger size is only the provider's default", "Write the size that you want in its block.");
  if (grows && isForeign(attached, vmid)) return refuse("the volume belongs to another guest", "Grow it there.");
  if (grows && live?.inForce?.volume !== attached.drive.volume)
    return refuse(
      "the volume is not attached until the next start",
      `Restart the guest, and run ${mention(tfpx("disk", "push", guest.address))}.`,
    );
  const options = configured ? optionsOf(configured, fields) : {};
  if (Object.values(options).some((text) => text?.includes(",")))
    return refuse("one of its arguments holds a comma", "Remove the comma.");
  return { kind: "update", move, grows, bytes: grows ? wantedBytes(slot) : attached.bytes, options };
}

/** What `disk push` does about a slot, or why it cannot. Undefined if it has nothing to do there. */
export function actionFor(comparison: Comparison, slot: SlotComparison): Action | Refusal | undefined {
  const has = (...kinds: string[]): boolean =>
    slot.differences.some(({ kind, side }) => side === "configuration" && kinds.includes(kind));
  if (slot.readOnly) return undefined;
  if (slot.configured && has("appended", "inserted", "missing")) return attach(comparison, slot, slot.configured);
  if (has("dropped")) return detach(comparison, slot);
  return comparison.unknownReason ? undefined : update(comparison, slot);
}
