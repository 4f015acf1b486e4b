import { readFileSync } from "node:fs";
import { mention, tfpx } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import { listed } from "../support/text.ts";
import { type JsonObject, parseState } from "../terraform/state.ts";
import type { ChangeSet, Destination, StateChange } from "./change-set.ts";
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
import { stateReplaced } from "./push.ts";
import { invertStateChanges } from "./state-edits.ts";
import { checkChange } from "./write.ts";

export interface ListedChange extends ChangeRecord {
  readonly undone: boolean;
}

export interface Undo {
  /** To preview, save or write like any other. Once written, it marks `record` as undone. */
  readonly change: ChangeSet;
  readonly record: ChangeRecord;
  /** The files that lack the change here. The entry stays open for them, since another branch may have it. */
  readonly lacking: readonly string[];
}

/** What is left to undo of an entry: all of it, or the files that lacked it when it was undone and have it now. */
function leftOf(entry: JournalEntry, undos: readonly JournalEntry[], directory: string): JournalEntry | undefined {
  if (undos.length === 0) return entry;
  const restored = new Set(undos.flatMap(({ files }) => files.map(({ path }) => path)));
  // The absence of a file is no sign of the change that deleted it.
  const files = entry.files.filter((file) => !restored.has(file.path) && progressOf(file, directory) === "after");
  return files.some(({ kind }) => kind !== "delete") ? { ...entry, files, state: [] } : undefined;
}

/** Newest first, and read only as far as it is used. An undo is shown as a mark on the change that it reversed. */
function* history(directory: string): Generator<{ readonly entry: JournalEntry; readonly record: ListedChange }> {
  const journal = new Journal(directory);
  const undos: JournalEntry[] = [];
  // A later change that still stands may have made the very same edit.
  const rewritten = new Set<string>();
  for (const number of journal.numbers().reverse()) {
    const entry = journal.read(number);
    if (entry?.undoes) undos.push(entry);
    if (!entry || entry.undoes) continue;
    const own = undos.filter(({ undoes }) => undoes === entry.id);
    const isSuperseded = own.length > 0 && entry.files.some(({ path }) => rewritten.has(path));
    const left = isSuperseded ? undefined : leftOf(entry, own, directory);
    for (const { path } of left?.files ?? []) rewritten.add(path);
    yield { entry: left ?? entry, record: { ...journal.describe(entry, number), undone: !left } };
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

/** The journal has only the names of a removed entry's secrets. The backup has their values. */
function withSecrets(changes: readonly StateChange[], { backup }: ChangeRecord): StateChange[] {
  let before: Map<string, JsonObject> | undefined;
  const added = new Set<string>();
  return changes.map((change) => {
    if (change.kind === "add-instance") added.add(change.address);
    // What the change itself added, its undo removes again.
    if (change.kind !== "remove-instance" || !change.secrets || added.has(change.address)) return change;
    const state = before || !backup ? undefined : parseState(readFileSync(backup, "utf8"), backup);
    before ??= new Map(state?.instances.map(({ address, attributes }) => [address, attributes]));
    const attributes = before.get(change.address);
    if (!attributes)
      throw new StaleChange(`${change.address} held a secret, and no copy of the state from before the change is kept`);
    const secrets = Object.keys(change.secrets).map((name) => [name, attributes[name] ?? null]);
    return { ...change, secrets: Object.fromEntries(secrets) };
  });
}

async function invert(
  entry: JournalEntry,
  record: ChangeRecord,
  destination: Destination,
): Promise<Omit<Undo, "record">> {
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
  const lacking = entry.files.filter((file) => !changed.includes(file)).map(({ path }) => path);
  if (changed.length === 0 && entry.state.length === 0) {
    throw new UserError(
      `cannot undo "${entry.summary}": that change is not in ${listed(lacking)}`,
      `Nothing was changed, and the entry was kept. Run undo on the branch that has the change. If you have reverted it yourself, ${mention(tfpx("undo", "NUMBER"))} reaches an earlier one, and ${mention(tfpx("undo", "--list"))} shows the numbers.`,
    );
  }
  const files = changed.map((file) => inverseOf(file, directory));
  const state = invertStateChanges(withSecrets(entry.state, record));
  const change = { summary: `undo ${entry.summary}`, files, state, intents: [], undoes: entry.id };
  await checkChange(change, destination);
  return { change, lacking };
}

/**
 * The inverse of the last change not yet undone, or of the one with this number. Undefined if there is none.
 * It has been checked against the files and the state, and nothing has been written.
 */
export async function planUndo(destination: Destination, number?: number): Promise<Undo | undefined> {
  for (const { entry, record } of history(destination.directory)) {
    if (record.undone || (number ?? record.number) !== record.number) continue;
    new Journal(destination.directory).assertTrusted(entry, record.number);
    try {
      return { ...(await invert(entry, record, destination)), record };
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
