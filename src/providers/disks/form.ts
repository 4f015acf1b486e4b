import type { Plain } from "../../hcl/values.ts";
import type { Drive } from "../../pve/drives.ts";
import type { JsonObject } from "../../terraform/state.ts";

/** A drive that a guest has. */
export interface LiveDrive {
  readonly slot: string;
  readonly drive: Drive;
  /** Its size, from the storage where the note is stale. */
  readonly bytes: number | undefined;
}

/** One attribute of a disk's block. */
export interface Field {
  /** A path below the block, such as `size` or `speed[0].read`. */
  readonly name: string;
  /**
   * `placement` changes only by moving data. `label` names the disk, and `source` what fills a new one: the cluster
   * cannot contradict either. `computed` is only in state.
   */
  readonly role: "size" | "placement" | "option" | "label" | "source" | "computed";
  /** What the provider stores for a drive. */
  read(seen: LiveDrive): Plain;
  /** What an unset argument means. Without one, it accepts whatever the guest has. */
  readonly fallback?: Plain | undefined;
  /** A new block has it even at its default. */
  readonly isSpelled?: boolean;
  /** For a value that has several spellings. */
  agrees?(given: Plain, stored: Plain): boolean;
  /** What a block says in place of `given`, where that is not what state says. */
  spell?(seen: LiveDrive, given: Plain | undefined): Plain;
  /** The drive options that the provider sends for a value. Undefined leaves one out. */
  options?(value: Plain): Readonly<Record<string, string | undefined>>;
}

/** How configuration, state and guest differ, as an apply meets it. */
export type DifferenceKind =
  /** Only the guest has the disk. */
  | "undeclared"
  /** Only the configuration lacks it. */
  | "dropped"
  /** Only state lacks it. */
  | "unrecorded"
  /** Only the configuration has it: as its last block, or before another. */
  | "appended"
  | "inserted"
  /** Only the guest lacks it. */
  | "missing"
  /** Only state has it. */
  | "leftover"
  /** The configuration's size against the guest's. */
  | "smaller"
  | "larger"
  | "placement"
  | "option"
  /** The configuration has the true size, and `size=` does not. */
  | "stale";

/** What the next apply does about a gap. */
export type Effect =
  | "nothing"
  | "unnoticed"
  | "update"
  | "restart"
  | "attach"
  | "grow"
  | "move"
  | "recur"
  | "fail"
  | "detach"
  | "hidden-detach"
  | "share"
  | "swap"
  | "replace";

/** The way in which one version of one resource type writes one kind of disk. */
export interface DiskForm {
  /** The names of the nested blocks down to the disk's own. */
  readonly blocks: readonly string[];
  /** The state of each block but the last while it holds nothing. */
  readonly shells?: readonly JsonObject[];
  /** The provider compares by position with a list that it sorts by slot. */
  readonly isSorted?: boolean;
  /** The provider compares sizes as text, so `1024M` is not `1G`. */
  readonly hasTextSize?: boolean;
  readonly fields: readonly Field[];
  /** A gap that is absent has no effect. */
  readonly effects: Readonly<Partial<Record<DifferenceKind, Effect>>>;
}

/** The forms of one resource. */
export interface DiskForms {
  /** The top-level blocks that hold disks. */
  readonly blocks: readonly string[];
  /** Undefined if the resource cannot declare this slot. */
  of(slot: string): DiskForm | undefined;
  /** The provider reads the config in force, where others see pending changes as made. */
  readonly missesPending?: boolean;
  /** Why tfpx only reads these disks, and what to do about it. */
  readonly readOnly?: { readonly reason: string; readonly nextStep: string } | undefined;
}
