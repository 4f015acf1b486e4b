import { UserError } from "../support/errors.ts";
import type { StateStore } from "../terraform/state-store.ts";
import { LockLeft, UnansweredPush } from "../terraform/write-faults.ts";
import type { JournalEntry } from "./entry.ts";
import { StaleChange } from "./file-edits.ts";
import type { Journal } from "./journal.ts";
import { canApply, invertStateChanges } from "./state-edits.ts";

export interface Pushed {
  /** Why the state is known not to hold the change. */
  readonly failure?: unknown;
  readonly lockLeft?: LockLeft | undefined;
}

/** Whether the state holds an entry's changes. With "neither", it has been written by something else as well. */
export async function stateOutcome(
  { base, state }: JournalEntry,
  store: StateStore,
): Promise<"pushed" | "not pushed" | "neither" | "replaced"> {
  store.forget();
  const now = await store.document();
  if (base?.lineage !== null && now.lineage !== base?.lineage) return "replaced";
  if (now.serial === base?.serial) return "not pushed";
  if (canApply(now, invertStateChanges(state))) return "pushed";
  return canApply(await store.document(), state) ? "not pushed" : "neither";
}

export function stateReplaced(store: StateStore): UserError {
  return new StaleChange(`${store.backend.name} has been deleted or replaced`);
}

/** Pushes the state of the pending entry, and reads it back. Throws if the outcome is unknown. */
export async function pushState(
  entry: JournalEntry,
  text: string,
  { store, journal }: { readonly store: StateStore; readonly journal: Journal },
  holdFor: (pid: number) => void,
): Promise<Pushed> {
  // A push can fail after it has stored the state, so only the state itself says what happened.
  const error = await store.push(text, holdFor).catch((thrown: unknown) => thrown);
  const lockLeft = error instanceof LockLeft ? error : undefined;
  const failure = lockLeft ? lockLeft.failure : error;
  if (!failure && (await store.is(text).catch(() => false))) return { lockLeft };
  const isUnanswered = failure instanceof UnansweredPush;
  if (isUnanswered) journal.setPending({ ...entry, unanswered: true });
  const unknown = (cause: unknown): unknown => {
    if (!(cause instanceof UserError)) return cause;
    const written = entry.files.length > 0 ? "the files are written, but " : "";
    const unlock = cause === lockLeft ? [] : (lockLeft?.cures ?? []);
    const message = `${written}it is unknown whether the state ${isUnanswered ? "was or will be" : "was"} stored: ${cause.message}`;
    // The advice for a failed push is to mend it, and this one may not have failed.
    return new UserError(message, isUnanswered ? (lockLeft?.cures.slice(0, 1) ?? []) : [...unlock, ...cause.cures]);
  };
  const outcome = await stateOutcome(entry, store).catch((thrown) => Promise.reject(unknown(failure ? error : thrown)));
  if (outcome === "pushed") return { lockLeft };
  if (outcome === "replaced") throw stateReplaced(store);
  if (isUnanswered) throw unknown(error);
  if (failure) return { failure: error };
  return {
    failure: new UserError(`${store.backend.name}: overwritten by another run just after tfpx wrote it`, [
      "Wait for that run to end, then run tfpx again. Turn on the backend's locking to prevent this.",
      ...(lockLeft?.cures ?? []),
    ]),
  };
}
