import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod/mini";
import type { ChangeSet, Destination, FileChange } from "./change-set.ts";
import { currentText, digestOf, invertEdits, type ResolvedFile, realPath, StaleChange } from "./file-edits.ts";
import { fingerprintsOf, relocate } from "./relocate.ts";
import { changeShape, editSchema, type StoredFormat, storedPath, wholeFileSchema } from "./stored.ts";

const fileSchema = z.discriminatedUnion("kind", [
  z.extend(editSchema, { after: z.object({ digest: z.string(), lines: z.string() }) }),
  wholeFileSchema,
]);

const entrySchema = z.object({
  id: z.string(),
  time: z.string(),
  location: z.union([z.object({ workspace: z.string() }), z.object({ file: z.string() })]),
  /** Present when state is changed. `serial` is the one before; `lineage` is null until a new state exists. */
  base: z.optional(z.object({ lineage: z.nullable(z.string()), serial: z.int() })),
  /** The push got no answer, so the backend may store it yet. */
  unanswered: z.optional(z.boolean()),
  files: z.array(fileSchema),
  ...changeShape,
});

/** One write, as the journal holds it. Paths are relative, so that the directory may be moved. */
export type JournalEntry = z.infer<typeof entrySchema>;
export type RecordedFile = z.infer<typeof fileSchema>;

export const ENTRY_FORMAT: StoredFormat<JournalEntry> = {
  name: "tfpx journal entry",
  version: 1,
  schema: entrySchema,
  ifDamaged: "Move that file away. Its change can then no longer be undone.",
};

function recordFile(directory: string, { change, before = "", after = "" }: ResolvedFile): RecordedFile {
  const path = storedPath(directory, change.path);
  if (change.kind === "create") return { ...change, path };
  if (change.kind === "delete") return { ...change, path, mode: statSync(change.path).mode & 0o777 };
  const result = { digest: digestOf(after), lines: fingerprintsOf(after).join(" ") };
  return { kind: "edit", path, digest: digestOf(before), edits: [...change.edits], after: result };
}

function locationOf({ directory, store }: Destination): JournalEntry["location"] {
  const { location } = store.backend;
  return "file" in location ? { file: storedPath(directory, location.file) } : location;
}

export function newEntry(
  change: ChangeSet,
  files: readonly ResolvedFile[],
  base: JournalEntry["base"],
  destination: Destination,
): JournalEntry {
  // Parsing proves that the entry can be read back, before anything depends on it.
  return entrySchema.parse({
    ...change,
    id: randomUUID(),
    time: new Date().toISOString(),
    location: locationOf(destination),
    base,
    files: files.map((file) => recordFile(destination.directory, file)),
  });
}

export function describeLocation(location: JournalEntry["location"]): string {
  return "file" in location ? `--state ${location.file}` : `workspace "${location.workspace}"`;
}

/** A copy of a state has its lineage too, so the place must match as well. */
export function isElsewhere(entry: JournalEntry, destination: Destination): boolean {
  return entry.base !== undefined && describeLocation(entry.location) !== describeLocation(locationOf(destination));
}

export function howToReach(location: JournalEntry["location"]): string {
  return "file" in location ? `with --state ${location.file}` : `in workspace "${location.workspace}", without --state`;
}

export function forwardOf(file: RecordedFile, directory: string): FileChange {
  return { ...file, path: resolve(realPath(directory), file.path) };
}

/** Whether the file is exactly as it was before the change, exactly as after it, or neither. */
export function progressOf(file: RecordedFile, directory: string): "before" | "after" | "other" {
  const text = currentText(forwardOf(file, directory).path);
  const digest = text === undefined ? undefined : digestOf(text);
  const whole = file.kind === "edit" ? undefined : digestOf(file.text);
  const before = file.kind === "edit" ? file.digest : file.kind === "delete" ? whole : undefined;
  const after = file.kind === "edit" ? file.after.digest : file.kind === "create" ? whole : undefined;
  return digest === before ? "before" : digest === after ? "after" : "other";
}

/** The change that takes this one out of the file as it is now. */
export function inverseOf(file: RecordedFile, directory: string): FileChange {
  const { path } = forwardOf(file, directory);
  if (file.kind !== "edit") return { ...file, path, kind: file.kind === "create" ? "delete" : "create" };
  const text = currentText(path);
  if (text === undefined) throw new StaleChange(`${path}: no longer exists`);
  const [digest, inverse] = [digestOf(text), invertEdits(file.edits)];
  const edits = digest === file.after.digest ? inverse : relocate(inverse, file.after.lines.split(" "), text);
  if (!edits) throw new StaleChange(`${path}: has been edited since, at or around the lines that tfpx changed`);
  return { kind: "edit", path, digest, edits };
}
