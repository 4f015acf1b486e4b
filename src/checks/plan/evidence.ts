import type { Configuration } from "../../hcl/configuration/configuration.ts";

import type { Restored } from "../../project/identities.ts";
import { type Comparison, kindName } from "../../project/matching.ts";
import type { Owner } from "../../project/owners.ts";
import type { PlannedGuest, ResourceHistory } from "../../providers/planned.ts";
import type { Version } from "../../providers/version.ts";
import type { Cluster, Guest } from "../../pve/cluster.ts";
import type { GuestDisks } from "../../pve/guest-disks.ts";
import type { Advice, Cure } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import type { Declares } from "./branches.ts";
import type { Causes } from "./causes.ts";
import type { Evaluations } from "./evaluations.ts";

/** A guest that the plan touches, beside what its cluster says now. */
export interface AffectedGuest extends PlannedGuest {
  readonly version: Version;
  readonly cluster: Cluster;
  /** Whatever has the VMID that is in state, and whether that is still the same guest. */
  readonly live: Guest | undefined;
  readonly identity: Comparison | undefined;
  /** If it is not: the guests that it may have become. */
  readonly restored: readonly Restored[];
  /** Of the VMIDs that it had, will have or is cloned from, those that exist although the credentials cannot see them. */
  readonly hidden: ReadonlySet<number>;
  /** The live disks of a guest that is updated or replaced, unless its node is down. */
  readonly disks: GuestDisks | undefined;
  /** For a guest that is destroyed: another state that has it too. */
  readonly otherOwner: Owner | undefined;
  /** How to settle the differences in these slots, or in all, without an apply. */
  diskCures(slots?: readonly string[]): readonly Cure[];
  /** How to join the block to the right guest, where state has lost that guest or lacks it. */
  readonly reattach: readonly Cure[];
}

/** All that the guard decides from. */
export interface Evidence {
  readonly mode: "normal" | "destroy" | "refresh-only";
  /** A replaced guest gets its data volumes back. */
  readonly keepsData: boolean;
  /** Every resource and data source of the plan, by address. */
  readonly resources: ReadonlyMap<string, ResourceHistory>;
  /** Every guest in the plan. */
  readonly guests: readonly PlannedGuest[];
  /** The address of each VMID that this state has, also of those that a targeted plan leaves out. */
  readonly owners: ReadonlyMap<number | undefined, string>;
  readonly affected: readonly AffectedGuest[];
  /** For each managed file that the plan makes, the cluster where it goes. */
  readonly fileClusters: ReadonlyMap<string, Cluster>;
  readonly configuration: Configuration;
  readonly evaluations: Evaluations;
  readonly causes: Causes;
  /** The words that start the binary, for cures. */
  readonly binary: readonly string[];

  /** By path, the configuration with each variable file that the plan was made without. */
  withUnusedVariableFiles(): ReadonlyMap<string, Configuration>;
  /** A branch that declares something which this checkout has never declared. */
  branchThatDeclares(declares: Declares): string | undefined;
}

/** Why some of the replacing arguments are not the owner's wish. */
export interface Objection {
  readonly code: Diagnostic["code"];
  /** A clause that follows "because". */
  readonly because: string;
  readonly advice: Advice;
}

/** `VM 101 (web)`. */
export function nameOf({ type, found, stored, planned }: PlannedGuest): string {
  const { vmid, name } = stored ?? found ?? planned;
  return [kindName(type.kind), vmid, name && (vmid ? `(${name})` : name)].filter(Boolean).join(" ");
}

export function isCreated({ change }: Pick<PlannedGuest, "change">): boolean {
  return change.actions.includes("create");
}

export function isDestroyed({ change }: Pick<PlannedGuest, "change">): boolean {
  return change.actions.includes("delete");
}
