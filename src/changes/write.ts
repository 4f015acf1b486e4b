import { UserError } from "../support/errors.ts";
import type { StateStore } from "../terraform/state-store.ts";
import { type ChangeSet, type Destination, isEmptyChange } from "./change-set.ts";
import { type JournalEntry, newEntry } from "./entry.ts";
import { type ResolvedFile, resolveFiles, writeFile } from "./file-edits.ts";
import { type ChangeRecord, Journal } from "./journal.ts";
import { withLock } from "./lock.ts";
import { type Pushed, pushState } from "./push.ts";
import { finishEntry, reverseFiles, unsettled } from "./recover.ts";
import { applyStateChanges } from "./state-edits.ts";

export type Written = ChangeRecord & Pick<Pushed, "lockLeft">;

interface StateWrite {
  readonly base: JournalEntry["base"];
  readonly text: string;
  readonly backup: string | undefined;
}

/** Throws unless the files and the state are as the change expects. Writes nothing, and so suits `--dry-run`. */
export async function checkChange(change: ChangeSet, { store }: Pick<Destination, "store">): Promise<void> {
  resolveFiles(change.files);
  if (change.state.length > 0) applyStateChanges(await store.document(), change.state);
}

async function prepareState(change: ChangeSet, store: StateStore): Promise<StateWrite> {
  const document = await store.document();
  applyStateChanges(document, change.state);
  const { lineage = null, serial } = document;
  const backup = lineage !== null && !store.backend.isEncrypted() ? document.original : undefined;
  await store.assertUnchanged();
  return { base: { lineage, serial }, text: document.successor(), backup };
}

/** Gives the reason if a file could not be written. */
function writeFiles(files: readonly ResolvedFile[]): unknown {
  try {
    for (const file of files) writeFile(file);
    return undefined;
  } catch (error) {
    return error;
  }
}

function assertSettled(journal: Journal): void {
  const pending = journal.pending();
  if (!pending) return;
  throw new UserError(
    `"${pending.summary}" was interrupted`,
    "Run tfpx again: it first finishes or reverses that change.",
  );
}

/**
 * Makes a change, wholly or not at all: journal, then files, then state. Undefined if there was nothing to write.
 * The state must still be the one that `store` last read.
 */
export async function writeChange(change: ChangeSet, destination: Destination): Promise<Written | undefined> {
  if (isEmptyChange(change)) return undefined;
  const { directory, store, sources } = destination;
  const journal = new Journal(directory);
  return withLock(journal.folder, async (holdFor) => {
    assertSettled(journal);
    const state = change.state.length > 0 ? await prepareState(change, store) : undefined;
    // After the slow pulls, so that an editor has the least time to save a file unseen.
    const files = resolveFiles(change.files);
    sources?.assertUnchanged();
    if (isEmptyChange({ ...change, files: files.map((file) => file.change) })) return undefined;
    const entry = newEntry(change, files, state?.base, destination);
    journal.begin(entry, state?.backup);
    sources?.forget();
    let failure: unknown;
    try {
      failure = writeFiles(files);
      const pushed = state && !failure ? await pushState(entry, state.text, { store, journal }, holdFor) : {};
      failure ??= pushed.failure;
      if (!failure) return { ...(await finishEntry(entry, journal, store)), lockLeft: pushed.lockLeft };
      reverseFiles(entry, directory);
      journal.abandon();
    } catch (error) {
      throw unsettled(error, entry, journal);
    }
    throw failure instanceof UserError
      ? new UserError(failure.message, ["Nothing was changed.", ...failure.cures], { code: failure.code })
      : failure;
  });
}
