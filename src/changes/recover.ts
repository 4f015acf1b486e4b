import { removeLeftover } from "../support/atomic-file.ts";
import { UserError } from "../support/errors.ts";
import type { StateStore } from "../terraform/state-store.ts";
import type { Destination } from "./change-set.ts";
import { forwardOf, howToReach, inverseOf, isElsewhere, type JournalEntry, progressOf } from "./entry.ts";
import { resolveFiles, StaleChange, writeFile } from "./file-edits.ts";
import { type ChangeRecord, Journal } from "./journal.ts";
import { withLock } from "./lock.ts";
import { type Pushed, pushState, stateOutcome, stateReplaced } from "./push.ts";
import { applyStateChanges } from "./state-edits.ts";

export interface Recovery extends Pick<Pushed, "lockLeft"> {
  readonly outcome: "finished" | "reversed";
  readonly record: ChangeRecord;
}

export function reverseFiles({ files }: JournalEntry, directory: string): void {
  for (const file of files) removeLeftover(forwardOf(file, directory).path);
  const written = files.filter((file) => progressOf(file, directory) !== "before");
  for (const file of resolveFiles(written.map((each) => inverseOf(each, directory)))) writeFile(file);
}

function finishFiles({ files }: JournalEntry, directory: string): void {
  const unwritten = files.filter((file) => progressOf(file, directory) === "before");
  for (const file of resolveFiles(unwritten.map((each) => forwardOf(each, directory)))) writeFile(file);
}

export async function finishEntry(entry: JournalEntry, journal: Journal, store: StateStore): Promise<ChangeRecord> {
  if (entry.base?.lineage === null) {
    // A remote backend gives a new state a lineage of its own, whatever was pushed.
    const { lineage = null } = await store.document();
    journal.setPending({ ...entry, base: { ...entry.base, lineage } });
  }
  return journal.finish(entry);
}

/** An error that leaves an entry pending. It says where the backup is, and how to give up on the entry. */
export function unsettled(cause: unknown, entry: JournalEntry, journal: Journal): unknown {
  if (!(cause instanceof UserError)) return cause;
  const { backup } = journal.describe(entry, journal.nextNumber());
  const steps = [
    ...(cause instanceof StaleChange ? [] : cause.cures),
    "Run tfpx again before any plan is applied: the next run finishes or reverses the change.",
    `To settle it by hand instead, compare the files and the state with ${journal.pendingPath}, then delete that file.`,
    backup ? `The state from before the change is in ${backup}.` : "",
  ];
  return new UserError(`"${entry.summary}" is unfinished: ${cause.message}`, steps, { code: "unfinished-change" });
}

/** Files are written first and state last, so the push decides; without one, the last file does. */
async function wasCommitted(entry: JournalEntry, destination: Destination): Promise<boolean> {
  const { directory, store } = destination;
  if (!entry.base) return entry.files.every((file) => progressOf(file, directory) === "after");
  if (isElsewhere(entry, destination)) {
    throw new UserError("it belongs to another state", `Run tfpx once ${howToReach(entry.location)}.`);
  }
  const outcome = await stateOutcome(entry, store);
  if (outcome === "replaced") throw stateReplaced(store);
  if (outcome === "neither") throw new StaleChange("the state has neither the old values nor the new ones");
  return outcome === "pushed";
}

/**
 * A push without an answer may be stored at any time, and reversed files would then contradict the state. So it is
 * repeated, unless the files have been put back or it needs secrets, which the journal lacks.
 */
function isToRepeat({ unanswered, files, state }: JournalEntry, directory: string): boolean {
  const hasSecrets = state.some((change) => "secrets" in change && Object.keys(change.secrets ?? {}).length > 0);
  return !!unanswered && !hasSecrets && files.every((file) => progressOf(file, directory) !== "before");
}

async function repeatPush(
  entry: JournalEntry,
  journal: Journal,
  store: StateStore,
  holdFor: (pid: number) => void,
): Promise<Pushed> {
  const document = await store.document();
  applyStateChanges(document, entry.state);
  const pushed = await pushState(entry, document.successor(), { store, journal }, holdFor);
  if (pushed.failure) throw pushed.failure;
  return pushed;
}

/** The write that was interrupted, or that another run is making right now. Writes nothing. */
export function pendingEntry(directory: string): ChangeRecord | undefined {
  const journal = new Journal(directory);
  const entry = journal.pending();
  return entry && journal.describe(entry, journal.nextNumber());
}

/** Settles an interrupted write, if there is one. Call it before reading the configuration, which it may change. */
export async function recoverInterrupted(destination: Destination): Promise<Recovery | undefined> {
  const journal = new Journal(destination.directory);
  if (!journal.pending()) return undefined;
  return withLock(journal.folder, async (holdFor) => {
    const entry = journal.pending();
    if (!entry) return undefined;
    journal.assertTrusted(entry);
    try {
      if (await wasCommitted(entry, destination)) {
        finishFiles(entry, destination.directory);
        return { outcome: "finished", record: await finishEntry(entry, journal, destination.store) };
      }
      if (isToRepeat(entry, destination.directory)) {
        const { lockLeft } = await repeatPush(entry, journal, destination.store, holdFor);
        return { outcome: "finished", record: await finishEntry(entry, journal, destination.store), lockLeft };
      }
      reverseFiles(entry, destination.directory);
      const { location } = destination.store.backend;
      if ("file" in location) removeLeftover(location.file);
      journal.abandon();
      return { outcome: "reversed", record: journal.describe(entry, journal.nextNumber()) };
    } catch (error) {
      throw unsettled(error, entry, journal);
    }
  });
}
