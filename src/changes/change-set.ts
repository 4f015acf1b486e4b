import type { Plain } from "../hcl/values.ts";
import type { AttributePath } from "../terraform/attribute-path.ts";
import type { StateStore } from "../terraform/state-store.ts";
import type { Sources } from "./sources.ts";

/**
 * All that one run wants to write. Preview, `--out`, writing and `undo` work on this one value.
 * Every part carries what it expects to find, and is refused if it finds anything else.
 */
export interface ChangeSet {
  /** One line for `undo --list`, such as "sync-nodes: follow 2 guests". */
  readonly summary: string;
  readonly files: readonly FileChange[];
  readonly state: readonly StateChange[];
  /** What the file changes were proved to do, so that a saved change can be proved again and verified. */
  readonly intents: readonly Intent[];
  /** What `undo` must tell people about this change, such as "The cluster is not reverted." */
  readonly undoNote?: string | undefined;
  /** The id of the journal entry that this change reverses. Such a change has no intents to prove. */
  readonly undoes?: string | undefined;
}

/** Paths are absolute here, and relative to the root module when saved. */
export type FileChange =
  | {
      readonly kind: "edit";
      readonly path: string;
      readonly edits: readonly TextEdit[];
      /** `digestOf` the whole text that the edits were made for. Without it, only their spans are checked. */
      readonly digest?: string | undefined;
    }
  | { readonly kind: "create"; readonly path: string; readonly text: string; readonly mode?: number | undefined }
  | { readonly kind: "delete"; readonly path: string; readonly text: string };

/** The edits of a file are in order and do not overlap. `start` is an offset into its text before any of them. */
export interface TextEdit {
  readonly start: number;
  readonly expected: string;
  readonly replacement: string;
}

/** `address` is an instance address as Terraform prints it. A deposed object is never changed. */
export type StateChange =
  | {
      readonly kind: "set";
      readonly address: string;
      readonly path: AttributePath;
      /** Absent when the attribute is expected to be absent. */
      readonly expected?: Plain;
      /** Absent to remove the attribute. */
      readonly value?: Plain;
    }
  | {
      readonly kind: "insert-element" | "remove-element";
      readonly address: string;
      /** Ends with the element's index, at the time when this change is applied. */
      readonly path: AttributePath;
      readonly element: Plain;
    }
  | {
      readonly kind: "add-instance" | "remove-instance";
      readonly address: string;
      /** As in state: `provider["host/namespace/type"].alias`. */
      readonly provider: string;
      /** The entry of `instances`, without its `index_key`. */
      readonly instance: { readonly [key: string]: Plain };
      /** More attributes. Only state is given their values: the journal keeps their names, and `--out` refuses them. */
      readonly secrets?: { readonly [key: string]: Plain } | undefined;
      /** A removal compares only this attribute, so that it still applies after a refresh has changed the others. */
      readonly matchedBy?: string | undefined;
    };

/** An instance that the change concerns. */
export interface Intent {
  readonly address: string;
  /** The argument or nested block that may change, as a path; absent for all of them. */
  readonly argument?: string;
  /** What the argument evaluates to afterwards, where that is one known value. */
  readonly value?: Plain;
  /** What it evaluated to before, where that was known. */
  readonly expected?: Plain;
  /** It changes only because it reads another intent's argument, so the plan is expected to show it. */
  readonly follows?: boolean;
  /** What the change took from outside the configuration and state, by name, to be checked before it is made later. */
  readonly observed?: Readonly<Record<string, string>>;
}

/** Where a change is made. */
export interface Destination {
  /** The root module, which holds the journal. */
  readonly directory: string;
  readonly store: StateStore;
  readonly sources?: Sources;
}

/** An undo is never empty: even with nothing left to restore, it marks its entry as undone. */
export function isEmptyChange({ files, state, undoes }: ChangeSet): boolean {
  return !undoes && state.length === 0 && files.every((file) => file.kind === "edit" && file.edits.length === 0);
}
