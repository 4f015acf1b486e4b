// Whether PVE can move a volume to where its block says, and what to do where it cannot.
import type { DiskField } from "../../providers/schema.ts";
import { formatOf, storageOf } from "../../pve/drives.ts";
import { formatSize } from "../../pve/sizes.ts";
import { type Cure, command, cure, mention, tfpx } from "../../support/cure.ts";
import { meant, UNKNOWN, written } from "./attributes.ts";
import type { Comparison, SlotComparison } from "./compare.ts";
import { type DiskDifference, isForeign } from "./differences.ts";
import { type Refusal, refuse } from "./refusal.ts";

export interface Move {
  readonly kind: "move";
  readonly storage: string;
  /** Undefined keeps the volume's format where the storage has it. */
  readonly format: string | undefined;
}

/** PVE makes a raw volume on these, whatever is asked for. */
const ONLY_RAW = /^(lvmthin|zfspool|zfs|rbd|iscsi|iscsidirect)$/;

/** Whether the owner wrote another storage or format, which are what a move can change. */
export function asksForMove({ kind, side, field }: DiskDifference): boolean {
  return kind === "placement" && side === "configuration" && (field?.part === "storage" || field?.part === "format");
}

function fieldFor({ schema }: SlotComparison, part: DiskField["part"]): DiskField | undefined {
  return schema.fields.find((field) => field.part === part);
}

function moveInPve({ live, guest }: Comparison, { slot }: SlotComparison, { storage, format }: Move): Cure {
  const isContainer = live.type === "lxc";
  const words = [...(isContainer ? ["pct", "move-volume"] : ["qm", "move-disk"]), `${live.vmid}`, slot, storage];
  const move = command(...words, ...(format && !isContainer ? ["--format", format] : []));
  const first = isContainer ? "Stop the container, move" : "Move";
  return cure`${first} the volume in PVE or with ${move} on ${live.node}, and then run ${tfpx("disk", "patch", guest.address)}.`;
}

function storageFault(comparison: Comparison, slot: SlotComparison, move: Move): Refusal | undefined {
  const [{ cluster, live }, { storage: name, format }] = [comparison, move];
  const storage = cluster.storages.get(live.node)?.get(name);
  if (!storage?.available)
    return refuse(
      `${live.node} has no active storage ${name} that these credentials can see`,
      `Correct the name, activate the storage, or grant Datastore.Audit on /storage/${name}.`,
    );
  const content = live.type === "lxc" ? "rootdir" : "images";
  if (!storage.content.includes(content))
    return refuse(`${name} does not take the content ${content}`, "Choose another storage, or allow that in PVE.");
  if (format && format !== "raw" && ONLY_RAW.test(storage.type ?? ""))
    return refuse(`${name} cannot hold ${format}`, `Write ${fieldFor(slot, "format")?.name} = "raw" in its block.`);
  const bytes = slot.attached?.bytes ?? 0;
  if (storage.free === undefined || bytes <= storage.free) return undefined;
  return refuse(`${name} has less room than the volume's ${formatSize(bytes)}`, [
    "Make room, or choose another storage. A thin volume that is mostly empty may fit all the same.",
    moveInPve(comparison, slot, move),
  ]);
}

function guestFault(comparison: Comparison, slot: SlotComparison, move: Move): Refusal | undefined {
  const { live, guest } = comparison;
  const push = mention(tfpx("disk", "push", guest.address));
  // A move corrects only the drive in force, so the next start would go back to the old volume.
  if (slot.live?.pending) return refuse("a change of this drive is pending", `Restart the guest, and run ${push}.`);
  if (live.status === "stopped") return undefined;
  if (live.type === "lxc")
    return refuse("PVE moves no volume of a running container", moveInPve(comparison, slot, move));
  if (slot.slot === "tpmstate0")
    return refuse("PVE moves no TPM state of a running VM", `Shut the VM down, and run ${push}.`);
  if (!slot.isCloudInit) return undefined;
  return refuse(
    "PVE would free the old drive while the VM has it open",
    `It holds no data, so you can leave it to an apply. Or shut the VM down, and run ${push}.`,
  );
}

/** Undefined if the configuration asks for no move. */
export function moveFor(comparison: Comparison, slot: SlotComparison): Move | Refusal | undefined {
  const { configured, attached, differences } = slot;
  const fields = differences.flatMap((each) => (asksForMove(each) && each.field) || []);
  if (!configured || !attached || fields.length === 0) return undefined;
  const unwritten = fields.find((field) => written(configured, field) === undefined);
  if (unwritten)
    return refuse(`that is only the provider's default`, `Write the ${unwritten.name} that you want in its block.`);
  const [storage, format] = (["storage", "format"] as const).map((part) => {
    const field = fieldFor(slot, part);
    const isAsked = differences.every((each) => each.field !== field || ["configuration", "state"].includes(each.side));
    return field && isAsked ? meant(configured, field) : undefined;
  });
  if (storage === UNKNOWN || format === UNKNOWN)
    return refuse("its storage or its format cannot be evaluated", "Pass any variable that is missing.");
  const move: Move = {
    kind: "move",
    storage: (storage && configured.storage) || (storageOf(attached.drive.volume) ?? ""),
    format: format && (format !== "raw" || formatOf(attached.drive) !== "raw") ? String(format) : undefined,
  };
  if (isForeign(attached, comparison.live.vmid))
    return refuse("the volume belongs to another guest", "Move it there, and then correct the block.");
  if (configured.volume)
    return refuse("its block names the volume, and a move gives it a new name", moveInPve(comparison, slot, move));
  return guestFault(comparison, slot, move) ?? storageFault(comparison, slot, move) ?? move;
}
