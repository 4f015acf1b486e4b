import { UserError } from "../support/errors.ts";
import { listed } from "../support/text.ts";
import type { ChangeSet, Destination } from "./change-set.ts";
import {
  describeLocation,
  forwardOf,
  howToReach,
  inverseOf,
  isElsewhere,
  type JournalEntry,
  progressOf,
} from "./entry.ts";
import { StaleChange } from "./file-edits.ts";
import { type ChangeRecord, Journal } from "./journal.ts";
import { stateReplaced } from "./recover.ts";
import { invertStateChanges } from "./state-edits.ts";
import { checkChange } from "./write.ts";

export interface ListedChange extends ChangeRecord {
  readonly undone: boolean;
}

export interface Undo {
  /** To preview, save or write like any other. Once written, it marks `record` as undone. */
  readonly change: ChangeSet;
  readonly record: ChangeRecord;
}

/** Newest first, and read only as far as it is used. An undo is shown as a mark on the change that it reversed. */
function* history(directory: string): Generator<{ readonly entry: JournalEntry; readonly record: ListedChange }> {
  const journal = new Journal(directory);
  const undone = new Set<string>();
  for (const number of journal.numbers().reverse()) {
    const entry = journal.read(number);
    if (entry?.undoes) undone.add(entry.undoes);
    else if (entry) yield { entry, record: { ...journal.describe(entry, number), undone: undone.has(entry.id) } };
  }
}

/** Newest first. */
export function listChanges(directory: string): ListedChange[] {
  return Array.from(history(directory), ({ record }) => record);
}

/** The files of the last change, if each is still exactly as tfpx wrote it. */
export function filesJustWritten(directory: string): string[] {
  const [last] = history(directory);
  const files = last && !last.record.undone ? last.entry.files : [];
  const isIntact = files.every((file) => progressOf(file, directory) === "after");
  return isIntact ? files.map((file) => forwardOf(file, directory).path) : [];
}

/** An instance whose block the change added may have reached state since, by an `import` block or an apply. */
async function assertNothingOrphaned(entry: JournalEntry, store: Destination["store"]): Promise<void> {
  const removed = new Set(entry.state.map(({ address }) => address));
  const added = new Set(
    entry.intents.flatMap(({ address, argument, follows }) =>
      follows && !argument && !removed.has(address) ? [address] : [],
    ),
  );
  const orphans = added.size > 0 ? (await store.read())?.instances.filter(({ address }) => added.has(address)) : [];
  if (!orphans?.length) return;
  throw new UserError(
    `cannot undo "${entry.summary}": state now has ${listed(orphans.map(({ address }) => address))}, which the next plan would destroy`,
    "Nothing was changed. Take each out of state with `state rm`, then run undo again.",
  );
}

async function invert(entry: JournalEntry, destination: Destination): Promise<ChangeSet> {
  const { directory, store } = destination;
  if (isElsewhere(entry, destination)) {
    throw new UserError(
      `"${entry.summary}" changed another state, that of ${describeLocation(entry.location)}`,
      `Run undo ${howToReach(entry.location)}.`,
    );
  }
  if (entry.base && (await store.document()).lineage !== entry.base.lineage) throw stateReplaced(store);
  await assertNothingOrphaned(entry, store);
  // A file that is already as it was, after a `git checkout` say, must not keep the state from being restored.
  const changed = entry.files.filter((file) => progressOf(file, directory) !== "before");
  const files = changed.map((file) => inverseOf(file, directory));
  const state = invertStateChanges(entry.state);
  const change = { summary: `undo ${entry.summary}`, files, state, intents: [], undoes: entry.id };
  await checkChange(change, destination);
  return change;
}

/**
 * The inverse of the last change not yet undone, or of the one with this number. Undefined if there is none.
 * It has been checked against the files and the state, and nothing has been written.
 */
export async function planUndo(destination: Destination, number?: number): Promise<Undo | undefined> {
  for (const { entry, record } of history(destination.directory)) {
    if (record.undone || (number ?? record.number) !== record.number) continue;
    try {
      return { change: await invert(entry, destination), record };
    } catch (error) {
      if (!(error instanceof StaleChange)) throw error;
      const backup = record.backup ? ` The state from before it is in ${record.backup}.` : "";
      throw new UserError(
        `cannot undo "${entry.summary}": ${error.message}`,
        `Nothing was changed. Revert the later change first, or reverse this one by hand.${backup}`,
      );
    }
  }
  return undefined;
}
