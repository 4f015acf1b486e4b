// PVE forgets the slot of a volume that it detaches, so `disk push` notes it in `.tfpx/detached/VMID.json`.
import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { Journal } from "../../changes/journal.ts";
import { formatStored, parseStored, type StoredFormat } from "../../changes/stored.ts";
import { compareGuests, descriptionOf, type GuestDescription } from "../../project/matching.ts";
import type { DeclaredDisk, DiskSchema } from "../../providers/schema.ts";
import { identityIn } from "../../pve/guests.ts";
import type { ListedVolume } from "../../pve/volumes.ts";
import { writeAtomically, writing } from "../../support/atomic-file.ts";
import { readText } from "../../support/files.ts";
import type { ReadGuest } from "../read-guests.ts";
import { meant } from "./attributes.ts";

const noteSchema = z.object({
  /** Guests of two clusters can have one VMID, and so can one guest after another. */
  cluster: z.string(),
  guest: z.object({ name: z.optional(z.string()), uuid: z.optional(z.string()), macs: z.array(z.string()) }),
  slot: z.string(),
  mountPath: z.optional(z.string()),
  volume: z.string(),
  /** PVE gives the name of a deleted volume to the next, so these two tell them apart. */
  bytes: z.optional(z.number()),
  created: z.optional(z.number()),
});

export type Note = z.infer<typeof noteSchema>;

const FORMAT: StoredFormat<{ volumes: Note[] }> = {
  name: "tfpx list of detached volumes",
  version: 1,
  schema: z.object({ volumes: z.array(noteSchema) }),
  ifDamaged: "Move that file away. A slot that you declare again then gets an empty volume.",
};

/** A volume that tfpx detached from a guest, and that the guest still has as an unused disk. */
export interface Detached extends Note {
  /** Why it may be another volume, as a clause. */
  readonly doubt?: string | undefined;
}

type Owner = Pick<ReadGuest, "cluster" | "live" | "current" | "disks">;

function folderOf(directory: string): string {
  return join(new Journal(directory).folder, "detached");
}

function pathOf(directory: string, { live }: Owner): string {
  return join(folderOf(directory), `${live.vmid}.json`);
}

function readNotes(directory: string, owner: Owner): Note[] {
  const path = pathOf(directory, owner);
  const text = readText(path, 1);
  return text === undefined ? [] : parseStored(path, text, FORMAT).volumes;
}

function writeNotes(directory: string, owner: Owner, volumes: Note[]): void {
  const [folder, path] = [folderOf(directory), pathOf(directory, owner)];
  writing(folder, () => fs.mkdirSync(folder, { recursive: true, mode: 0o700 }));
  writeAtomically(join(folder, ".gitignore"), "*\n");
  writeAtomically(path, formatStored(FORMAT, { volumes }));
}

function clusterOf({ cluster, live }: Owner): string {
  return cluster.name ?? live.node;
}

function whose(note: Note, owner: Owner): ReturnType<typeof compareGuests>["verdict"] {
  if (note.cluster !== clusterOf(owner)) return "other";
  const now: GuestDescription = { ...descriptionOf(owner.live), ...identityIn(owner.current) };
  return compareGuests({ ...now, ...note.guest, uuid: note.guest.uuid }, now).verdict;
}

/** A guest that cannot hot-unplug keeps the volume in its slot until its next start. */
function isStillDetached({ slot, volume }: Note, { disks }: Owner): boolean {
  const { inForce, isPendingRemoval } = disks.slots.get(slot) ?? {};
  return disks.unused.has(volume) || (!!isPendingRemoval && inForce?.volume === volume);
}

export function readDetached(directory: string, owner: Owner): Detached[] {
  return readNotes(directory, owner).flatMap((note) => {
    const verdict = whose(note, owner);
    if (verdict === "other" || !isStillDetached(note, owner)) return [];
    return { ...note, doubt: verdict === "unknown" ? "the guest has been renamed since" : undefined };
  });
}

/** With what the storage lists now. A volume of another size is another volume, since PVE resizes no unused disk. */
export function withListing(detached: Detached, listed: ListedVolume | undefined): Detached[] {
  const { bytes, created } = detached;
  if (bytes && listed?.bytes && bytes !== listed.bytes) return [];
  const isNewer = !!created && !!listed?.created && created !== listed.created;
  const doubt = isNewer ? "the storage gives the volume another date now" : detached.doubt;
  return [{ ...detached, bytes: listed?.bytes || bytes, doubt }];
}

/**
 * The volume that was where this block now is. A container's slots are reused for other paths, and where they follow from
 * the blocks' positions only the path says which mount point is meant.
 */
export function detachedFrom(
  all: readonly Detached[],
  disk: DeclaredDisk,
  { fields }: DiskSchema,
): Detached | undefined {
  const pathField = fields.find(({ key }) => key === "mp");
  const path = pathField && meant(disk, pathField);
  const found = all.findLast(({ slot, mountPath }) => mountPath === path && (!!disk.mountPath || slot === disk.slot));
  // A block that names another volume means that one.
  return disk.volume && disk.volume !== found?.volume ? undefined : found;
}

/** In place of what was known of this slot, or of this volume. */
export function noteDetached(directory: string, owner: Owner, detached: Omit<Note, "cluster" | "guest">): void {
  const { uuid, macs } = identityIn(owner.current);
  const note = { cluster: clusterOf(owner), guest: { name: owner.live.name, uuid, macs: [...macs] }, ...detached };
  const isReplaced = (old: Note): boolean =>
    whose(old, owner) !== "other" &&
    (old.volume === note.volume || (old.slot === note.slot && old.mountPath === note.mountPath));
  writeNotes(directory, owner, [...readNotes(directory, owner).filter((old) => !isReplaced(old)), note]);
}

/** Drops the volumes that have been attached or deleted, before their names can be given out again. */
export function forgetReused(directory: string, owner: Owner): void {
  const notes = readNotes(directory, owner);
  const kept = notes.filter((note) => whose(note, owner) === "other" || isStillDetached(note, owner));
  if (kept.length < notes.length) writeNotes(directory, owner, kept);
}
