import fs from "node:fs";
import { dirname, join } from "node:path";
import { removeLeftover, syncDirectory, writeAtomically, writing } from "../support/atomic-file.ts";
import { UserError } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import { STATE_LIMIT_MIB } from "../terraform/state.ts";
import { describeLocation, ENTRY_FORMAT, type JournalEntry } from "./entry.ts";
import { formatStored, parseStored, reachOf } from "./stored.ts";

/** Each backup is a whole state, secrets included. `undo` needs one only to bring back an entry that held a secret. */
const BACKUPS_KEPT = 10;

/** A journal entry, for people. */
export interface ChangeRecord {
  /** Counts from 1 in each root module. */
  readonly number: number;
  /** ISO 8601, in UTC. */
  readonly time: string;
  readonly summary: string;
  /** Such as `workspace "default"` or `--state x.tfstate`. */
  readonly location: string;
  /** Relative to the root module. */
  readonly files: readonly string[];
  /** The instances whose state was changed. */
  readonly addresses: readonly string[];
  readonly undoNote: string | undefined;
  /** The copy of the state from before the change, while it is kept. */
  readonly backup: string | undefined;
}

/** `.tfpx/` in a root module. Whatever changes it must hold its lock. */
export class Journal {
  readonly folder: string;
  readonly pendingPath: string;

  constructor(directory: string) {
    this.folder = join(directory, ".tfpx");
    this.pendingPath = join(this.folder, "pending.json");
  }

  /** The numbers of the finished entries, oldest first. */
  numbers(): number[] {
    const names = fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
    return names
      .flatMap((name) => /^(\d+)\.json$/.exec(name)?.[1] ?? [])
      .map(Number)
      .sort((a, b) => a - b);
  }

  /** The number that the pending entry gets. */
  nextNumber(): number {
    return (this.numbers().at(-1) ?? 0) + 1;
  }

  read(number: number): JournalEntry | undefined {
    return readEntry(this.pathOf(number, "json"));
  }

  pending(): JournalEntry | undefined {
    return readEntry(this.pendingPath);
  }

  /**
   * A change of tfpx's own may reach a file outside the repository, such as a `--var-file`. But tfpx keeps its entries
   * private, and one that is not may have come with a checkout. Windows has no such modes.
   * @param number Absent for the pending entry.
   */
  assertTrusted({ files }: JournalEntry, number?: number): void {
    const path = number === undefined ? this.pendingPath : this.pathOf(number, "json");
    if (process.platform === "win32" || (fs.statSync(path).mode & 0o077) === 0) return;
    const stray = files.map((file) => reachOf(dirname(this.folder), file.path)).find((to) => to.outside || to.into);
    if (!stray) return;
    throw new UserError(
      `${path}: would change ${stray.target}, which is not one of the repository's own files, and lacks the mode 0600 that tfpx gives an entry`,
      "Nothing was changed. If you made that change, give the entry that mode with `chmod 600`. If it came from someone else, delete it.",
    );
  }

  describe(entry: JournalEntry, number: number): ChangeRecord {
    const { time, summary, undoNote } = entry;
    const backup = this.pathOf(number, "tfstate.backup");
    return {
      number,
      time,
      summary,
      location: describeLocation(entry.location),
      files: entry.files.map(({ path }) => path),
      addresses: [...new Set(entry.state.map(({ address }) => address))],
      undoNote,
      backup: fs.existsSync(backup) ? backup : undefined,
    };
  }

  begin(entry: JournalEntry, backup: string | undefined): void {
    writing(this.folder, () => fs.chmodSync(this.folder, 0o700));
    const ignore = join(this.folder, ".gitignore");
    if (!fs.existsSync(ignore)) writeAtomically(ignore, "*\n");
    const backupPath = this.pathOf(this.nextNumber(), "tfstate.backup");
    // A run that was killed before it began may have left one.
    remove(backupPath);
    if (backup !== undefined) writeAtomically(backupPath, backup, 0o600);
    this.setPending(entry);
  }

  setPending(entry: JournalEntry): void {
    writeAtomically(this.pendingPath, formatStored(ENTRY_FORMAT, entry), 0o600);
  }

  finish(entry: JournalEntry): ChangeRecord {
    const number = this.nextNumber();
    writing(this.folder, () => {
      fs.renameSync(this.pendingPath, this.pathOf(number, "json"));
      syncDirectory(this.folder);
    });
    const backups = this.numbers().map((each) => this.pathOf(each, "tfstate.backup"));
    for (const path of backups.filter((each) => fs.existsSync(each)).slice(0, -BACKUPS_KEPT)) remove(path);
    return this.describe(entry, number);
  }

  /** Forgets the pending entry, once all that it did has been reversed. */
  abandon(): void {
    remove(this.pendingPath);
    remove(this.pathOf(this.nextNumber(), "tfstate.backup"));
    if (this.numbers().length === 0) remove(join(this.folder, ".gitignore"));
  }

  private pathOf(number: number, extension: string): string {
    return join(this.folder, `${String(number).padStart(6, "0")}.${extension}`);
  }
}

function remove(path: string): void {
  removeLeftover(path);
  writing(path, () => fs.rmSync(path, { force: true }));
}

function readEntry(path: string): JournalEntry | undefined {
  const text = readText(path, STATE_LIMIT_MIB);
  return text === undefined ? undefined : parseStored(path, text, ENTRY_FORMAT);
}
