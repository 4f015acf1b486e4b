import type { PveClient } from "../../pve/client.ts";
import type { ApiParameters } from "../../pve/session.ts";
import type { KeepRecord } from "./record.ts";

/** What the review of a plan has decided for one guest, and what an apply carries out. */
export interface KeepOrder {
  readonly client: PveClient;
  readonly record: Omit<KeepRecord, "run">;
  /** The record that a holder has already, whose volumes wait for the guest that the plan creates. */
  readonly resumes?: KeepRecord;
  /** For creating the holder: its pool, and a container's template and root disk. */
  readonly parameters?: ApiParameters;
  /** How the new guest is known among those that the apply creates. Absent if it is known only from state, afterwards. */
  readonly heir?: {
    readonly vmid: number | undefined;
    readonly name: string | undefined;
    /** The VMIDs that the plan gives to other guests. */
    readonly others: readonly number[];
  };
}
