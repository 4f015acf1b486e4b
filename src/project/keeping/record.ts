// The journal of one guest whose data volumes are kept. It is written before each step, in `.tfpx/` and in the notes
// of the holder: the guest that owns the volumes while no other does. So every checkout finds it.
import * as z from "zod/mini";
import { formatStored, parseStored, type StoredFormat } from "../../changes/stored.ts";
import { isSlot } from "../../pve/drives.ts";
import { mention, tfpx } from "../../support/cure.ts";

/** Far from the VMIDs that PVE, the providers and people choose. */
export const FIRST_HOLDER_VMID = 900_000_000;
export const HOLDER_PREFIX = "tfpx-holder-";
/** PVE takes 8192 characters of notes. */
export const MOST_VOLUMES = 16;

const vmid = z.int().check(z.gte(100));
const slot = z.string().check(z.refine(isSlot));
const options = z.record(z.string(), z.string());

const guestSchema = z.object({
  vmid,
  name: z.optional(z.string()),
  uuid: z.optional(z.string()),
  macs: z.readonly(z.array(z.string())),
  /** PVE takes a slot out of the boot order when its volume leaves. */
  boot: z.optional(z.string()),
});

const volumeSchema = z.object({
  /** Its slot on the old guest and on the holder. */
  from: slot,
  /** Its slot on the new guest. */
  to: slot,
  /** Its id when it was last seen. The VMID in it is that of its owner. */
  volume: z.string(),
  /** Its drive's options on the old guest. */
  options,
  /** A reassignment that may have begun. `others` are the volumes that the receiving VMID had on the storage before. */
  move: z.optional(z.object({ vmid, slot, others: z.array(z.string()) })),
  /** The volume that the new guest was given in its place, until that is freed. */
  blank: z.optional(z.string()),
  /** The options and the size that the new guest's block gives the slot. */
  wanted: z.optional(options),
});

const recordSchema = z.object({
  /** The state and the address to which the volumes belong. */
  lineage: z.string(),
  address: z.string(),
  /** The address in state, if the plan also moves the block. */
  previousAddress: z.optional(z.string()),
  cluster: z.string(),
  kind: z.enum(["qemu", "lxc"]),
  holder: z.object({ vmid, node: z.string() }),
  /** The run that may take steps. */
  run: z.object({ id: z.string(), host: z.string(), pid: z.int().check(z.gte(1)), isOver: z.boolean() }),
  old: guestSchema,
  /** The new guest, once it is about to get volumes. */
  heir: z.optional(guestSchema),
  /** The new guest held nothing of value when this task of its node had ended. */
  unused: z.optional(z.object({ vmid, node: z.string(), name: z.optional(z.string()), after: z.string() })),
  /** What tfpx has undone on the guest with this VMID, and has to put back. */
  stopped: z.optional(vmid),
  unprotected: z.optional(vmid),
  volumes: z.array(volumeSchema),
});

export type KeepRecord = z.infer<typeof recordSchema>;
export type KeptVolume = z.infer<typeof volumeSchema>;
export type RecordedGuest = z.infer<typeof guestSchema>;

export const RECORD_FORMAT: StoredFormat<KeepRecord> = {
  name: "tfpx journal of kept volumes",
  version: 1,
  schema: recordSchema,
  ifDamaged: `Look for a guest named ${HOLDER_PREFIX}VMID, and do not destroy it. If there is one, restore its notes or reassign its volumes by hand; then delete the damaged file, if any.`,
};

export function notesOf(record: KeepRecord): string {
  const json = JSON.stringify(JSON.parse(formatStored(RECORD_FORMAT, record)));
  // The address is only in the JSON, where a key of for_each cannot become markup.
  return `tfpx keeps the data volumes of guest ${record.old.vmid} here during a rebuild. Do not start or destroy this guest, or edit these notes. ${mention(tfpx("apply", "--keep-data"))} gives them back.\n\n    ${json}\n`;
}

/** Undefined for notes that tfpx did not write. */
export function recordIn(notes: string | undefined, holder: number): KeepRecord | undefined {
  const json = notes?.split("\n").find((line) => line.includes(`"format":"${RECORD_FORMAT.name}"`));
  return json === undefined ? undefined : parseStored(`the notes of guest ${holder}`, json, RECORD_FORMAT);
}
