import type { PlannedChange } from "../../providers/planned.ts";
import type { Version } from "../../providers/version.ts";
import type { Cluster } from "../../pve/cluster.ts";
import type { GuestDisks } from "../../pve/guest-disks.ts";
import type { Plan } from "../../terraform/plan.ts";

/** A reason to refuse a plan. */
export interface Finding {
  /** Stable: scripts match on it. */
  readonly rule: string;
  readonly address: string;
  /** A clause that follows the address. */
  readonly cause: string;
  /** One or more sentences. */
  readonly cure: string;
}

/** A guest that the plan touches, beside what its cluster says. */
export interface Suspect extends PlannedChange {
  readonly version: Version;
  readonly cluster: Cluster;
  /** Of the VMIDs that it had or will have, those that exist although the credentials cannot see them. */
  readonly hidden: ReadonlySet<number>;
  /** The live disks of a guest that is updated in place, unless its node is down. */
  readonly disks?: GuestDisks | undefined;
}

export interface Evidence {
  readonly plan: Plan;
  /** Every guest in the plan. */
  readonly guests: readonly PlannedChange[];
  readonly suspects: readonly Suspect[];
}

export interface PlanRule {
  readonly id: string;
  readonly summary: string;
  check(evidence: Evidence): Omit<Finding, "rule">[];
}

/** An address as one word of a shell command. */
export function shellWord(address: string): string {
  return /^[\w.-]+$/.test(address) ? address : `'${address.replaceAll("'", `'"'"'`)}'`;
}

/** `VM 101 (web)`. */
export function nameOf({ type, found, stored, planned }: PlannedChange): string {
  const { vmid, name } = found ?? stored ?? planned;
  return `${type.kind === "lxc" ? "container" : "VM"} ${vmid}${name ? ` (${name})` : ""}`;
}
