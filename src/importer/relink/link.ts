import type { Instance } from "../../hcl/configuration/instance.ts";
import type { LiveCluster } from "../../project/clusters.ts";
import type { ManagedGuest } from "../../project/guests.ts";
import type { Guest } from "../../pve/cluster.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";

/** One block that is joined to its guest, or to another object that belongs to a guest. */
export interface Link {
  /** The block's. */
  readonly address: string;
  readonly cause: "refactor" | "restore" | "import" | "upgrade";
  readonly method: "moved-block" | "state";
  /** The address or the VMID that state had, where that changes. */
  readonly was?: string | number | undefined;
  /** Absent for a resource that is no guest. */
  readonly vmid?: Guest["vmid"] | undefined;
  /** A clause, such as "it has the same UUID". */
  readonly evidence: string;
}

export interface Linked {
  readonly links: readonly Link[];
  readonly diagnostics: readonly Diagnostic[];
}

/** An entry of state, its block and its guest. */
export interface Joined extends ManagedGuest {
  readonly instance: Instance;
  readonly where: LiveCluster;
  readonly guest: Guest;
  readonly evidence: string;
}
