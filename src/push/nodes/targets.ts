import type { Drift } from "../../drift/nodes/assess.ts";
import { isComputed } from "../../drift/nodes/configured.ts";
import { describeForecast, describeNodes, explainLeft, whereConfigured } from "../../drift/nodes/explain.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import type { FoundGuest } from "../identity.ts";

export interface Selection {
  readonly addresses?: readonly string[] | undefined;
  /** Also the guests that the cluster moved: pinned, floating, or not yet followed. */
  readonly home?: boolean | undefined;
}

/** A guest that is to be on one of `nodes`, with state saying so. It may be there already. */
export interface Target extends Drift, FoundGuest {
  readonly live: FoundGuest["live"];
  readonly nodes: readonly string[];
  readonly losesPin: boolean;
}

export function hasArrived({ nodes, live }: Target): boolean {
  return nodes.includes(live.node);
}

/** Why a guest that is not on its written node stays where it is, if that needs saying. */
function explainStaying(drift: Drift, node: string): Diagnostic[] {
  const { guest, configured, side, forecast } = drift;
  const [{ address }, written, at] = [guest, describeNodes(configured), whereConfigured(drift)];
  if (side === "conflict") {
    const message = `the configuration says ${written}, state says ${guest.stored.node} and the cluster says ${node}`;
    const advice = [
      cure`To move it to ${written} all the same, name it: ${tfpx("push-nodes", address)}.`,
      cure`Or run ${tfpx("sync-nodes", "--prefer", "cluster", address)} to keep it where it is.`,
    ];
    return [problem("conflict", address, message, advice, at)];
  }
  if (side !== "cluster") return [];
  const message = `the cluster moved it from ${written} to ${node}, so it stays there; the plan would ${describeForecast(forecast)}`;
  const advice = [
    cure`Run ${tfpx("sync-nodes", address)} to follow it.`,
    !!drift.cluster.nodes.get(guest.stored.node)?.online &&
      cure`Or bring it back with ${tfpx("push-nodes", "--home", address)}.`,
  ];
  return [problem("node-drift", address, message, advice, at)];
}

/** What the owner wants for one guest: a target, a reason why tfpx cannot tell or will not act, or nothing. */
export function targetOf(drift: Drift, { addresses = [], home = false }: Selection): (Target | Diagnostic)[] {
  const { guest, live, pinning, isIgnored, side } = drift;
  if (drift.problem || !live) return explainLeft(drift);
  const losesPin = home && !!pinning;
  const written = losesPin ? pinning.asApplied : drift.configured;
  if (written.kind === "unknown" && (home || !isIgnored)) {
    const message = `tfpx cannot tell which node is written for it, so it stays on ${live.node}: ${written.blocker.reason}`;
    const advice = isComputed(written.blocker)
      ? "To move it, write a node that is known without a plan."
      : "Give tfpx the files, variables and workspace that `plan` gets, and run it again.";
    const report = losesPin || addresses.includes(guest.address) ? problem : warning;
    return [report("node-unknown", guest.address, message, advice, written.blocker.at)];
  }
  if (written.kind !== "known") return [];
  const target = { ...drift, live, nodes: written.nodes, losesPin };
  if (hasArrived(target)) return losesPin || live.node !== guest.stored.node ? [target] : [];
  const isAskedFor = side === "configuration" || (side === "conflict" && addresses.includes(guest.address));
  // A conflict is the owner's new node and a move by the cluster. Whoever asks for home has settled it.
  return isAskedFor || home ? [target] : explainStaying(drift, live.node);
}
