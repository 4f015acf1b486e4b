import type { PlannedGuest } from "../../providers/planned.ts";
import type { Version } from "../../providers/version.ts";
import type { Guest } from "../../pve/cluster.ts";
import type { GuestEntries } from "../../pve/guest-config.ts";
import type { Effect } from "./impact.ts";

/** A guest that the plan changes or destroys, as it is now. */
export interface SeenGuest extends PlannedGuest, GuestEntries {
  readonly version: Version;
  readonly live: Guest;
  readonly isRunning: boolean;
}

/** What the storages say of the volumes that a guest may lose. */
export interface StoredVolumes {
  /** In bytes, by volume id. */
  readonly sizes: ReadonlyMap<string, number>;
  /** The storages that could not be listed. */
  readonly unread: readonly string[];
}

export type GuestReading =
  { readonly guest: SeenGuest; readonly volumes: StoredVolumes } | { readonly whyUnread: string };

/** What `--keep-data` keeps of one guest. */
export interface Keeps {
  readonly volumes: readonly string[];
  readonly effects: readonly Effect[];
}
