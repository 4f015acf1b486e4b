import { type Configured, isComputed } from "./configured.ts";

/** Who moved a guest, judged from its node in the configuration (C), in state (S) and on the cluster (L). */
export type Condition =
  | "in-sync"
  /** C = S ≠ L: moved outside Terraform. */
  | "moved"
  /** S ≠ L, and the configuration is right already or does not count. */
  | "state-behind"
  /** C ≠ S = L: the owner wants it moved, or a refresh has stored the move. */
  | "deliberate"
  /** All three differ. */
  | "conflict"
  /** S ≠ L, and C comes from something that only a plan can read. */
  | "computed"
  /** S ≠ L, and C needs an input that this run was not given. */
  | "unreadable"
  /** S ≠ L, and the configuration lacks the guest: it was removed, or this run lacks a variable file. */
  | "removed";

export interface Nodes {
  readonly configured: Configured;
  readonly stored: string;
  readonly live: string;
  /** The block has `ignore_changes` on its node. */
  readonly isIgnored: boolean;
}

export function conditionOf({ configured, stored, live, isIgnored }: Nodes): Condition {
  const settled = stored === live ? "in-sync" : "state-behind";
  if (isIgnored || configured.kind === "placed") return settled;
  if (configured.kind === "absent") return stored === live ? "in-sync" : "removed";
  if (configured.kind === "unknown") {
    if (stored === live) return "in-sync";
    return isComputed(configured.blocker) ? "computed" : "unreadable";
  }
  if (configured.nodes.includes(live)) return settled;
  if (configured.nodes.includes(stored)) return "moved";
  return stored === live ? "deliberate" : "conflict";
}

export type Remedy = "nothing" | "state" | "configuration and state" | "decline";

export function remedyFor(condition: Condition, prefersCluster: boolean): Remedy {
  switch (condition) {
    // Even then, a resource that stores the guest's id may be behind.
    case "in-sync":
    case "state-behind":
      return "state";
    case "moved":
    case "computed":
      return "configuration and state";
    case "deliberate":
      return prefersCluster ? "configuration and state" : "nothing";
    case "conflict":
      return prefersCluster ? "configuration and state" : "decline";
    case "removed":
      return prefersCluster ? "state" : "decline";
    case "unreadable":
      return "decline";
  }
}

/** A list of choices keeps its other members, since the owner still allows them. */
export function nodesAfterMove(configured: Configured, live: string): string[] {
  return configured.kind === "known" && configured.nodes.length > 1 ? [...configured.nodes, live] : [live];
}
