import { placesOn } from "../../hcl/origins.ts";
import type { Span } from "../../hcl/source.ts";
import type { Forecast } from "../../providers/schema.ts";
import type { Cluster, Guest } from "../../pve/cluster.ts";
import { isOnline } from "../../pve/cluster.ts";
import { awaitsRecovery } from "../../pve/guests.ts";
import { type Cure, cure, curesFrom, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import type { Drift } from "./assess.ts";
import { type Configured, isComputed } from "./configured.ts";

/** Each completes "the plan would …". */
const FORECASTS: Readonly<Record<Forecast, string>> = {
  nothing: "keep its node",
  update: "update in place",
  migrate: "migrate back",
  "migrate-node-down": "migrate back, and fail: node down",
  stuck: "update, but not move it",
  replace: "destroy and recreate",
  duplicate: "lose it and create another",
  create: "create",
  destroy: "destroy",
  "fail-node-down": "fail: node down",
  "fail-to-move": "fail: cannot move it",
  unknown: "(unknown)",
};

const AS_FOR_PLAN = "Give tfpx the files, variables and workspace that `plan` gets, and run it again.";

export const ONLY_NODES = `Only nodes were compared. The plan may still change disks and other settings (see ${mention(tfpx("diff"))}).`;

export const HARMLESS: ReadonlySet<Forecast> = new Set(["nothing", "update", "migrate"]);

export function describeNodes(configured: Configured): string {
  if (configured.kind === "known") return configured.nodes.join(",");
  return { placed: "(placed)", unknown: "(unknown)", absent: "(removed)" }[configured.kind];
}

/** @param isIntended The owner asked for the move, so a migration is not a way back. */
export function describeForecast(forecast: Forecast, isIntended = false): string {
  return isIntended ? FORECASTS[forecast].replace(" back", "") : FORECASTS[forecast];
}

/** Where the guest's node is written, or failing that its block. */
export function whereConfigured({ guest: { instance }, subject }: Drift): Span | undefined {
  return placesOn(instance?.argument(subject.argument)?.trail).at(-1) ?? instance?.block;
}

/** "run `tfpx push-nodes ADDRESS`", if PVE could move the guest to one of these nodes now. That command checks the rest. */
export function pushing(
  address: string,
  live: Guest | undefined,
  cluster: Cluster,
  nodes: readonly string[],
): Cure | undefined {
  const isOpen = (node: string): boolean => isOnline(cluster, node) && !cluster.nodes.get(node)?.maintenance;
  if (!live || live.lock || !isOnline(cluster, live.node) || !nodes.some(isOpen)) return undefined;
  return live.type === "lxc" && live.status !== "stopped"
    ? cure`run ${tfpx("push-nodes", address, "--restart")}, which restarts it`
    : cure`run ${tfpx("push-nodes", address)}`;
}

/** Why a guest that tfpx leaves alone needs a person, if it does. */
export function explainLeft(drift: Drift): Diagnostic[] {
  const { guest, configured, condition, forecast, problem: unlocated, live, cluster } = drift;
  if (unlocated?.code === "gone") return configured.kind === "absent" ? [] : [explainGone(drift, unlocated)];
  if (unlocated) return [unlocated];
  const [{ address }, stored] = [guest, guest.stored.node];
  const moved = `it moved from ${stored} to ${live?.node}`;
  const preferCluster = tfpx("sync-nodes", "--prefer", "cluster", address);
  if (condition === "removed") {
    const message = `${moved}, but is not in the configuration, so the plan would destroy it`;
    const advice = [AS_FOR_PLAN, `If you did remove it, ${mention(preferCluster)} repairs its state.`];
    return [problem("not-configured", address, message, advice)];
  }
  if (condition === "unreadable" && configured.kind === "unknown") {
    const message = `${moved}, but its configured node cannot be evaluated: ${configured.blocker.reason}`;
    return [problem("node-unknown", address, message, AS_FOR_PLAN, configured.blocker.at)];
  }
  const isAtOdds = condition === "conflict" || (condition === "deliberate" && !HARMLESS.has(forecast));
  if (!isAtOdds || configured.kind !== "known") return [];
  const wanted = describeNodes(configured);
  const push = pushing(address, live, cluster, configured.nodes);
  const migrate = push
    ? cure`If you meant to move it, ${push}.`
    : configured.nodes.some((node) => isOnline(cluster, node))
      ? `It cannot move now; ${mention(tfpx("push-nodes", address, "--dry-run"))} says why.`
      : "No node of that name is online, so write another.";
  const [keep, at] = [cure`Or run ${preferCluster} to keep it where it is.`, whereConfigured(drift)];
  if (condition === "conflict") {
    const message = `the configuration says ${wanted}, state says ${stored} and the cluster says ${live?.node}`;
    return [problem("conflict", address, message, [migrate, keep], at)];
  }
  const message = `the configuration says ${wanted}, but state and cluster say ${stored}; the plan would ${describeForecast(forecast, true)}`;
  const pull = "If this checkout is behind, pull the commit that followed its last move.";
  return [problem("deliberate-move", address, message, [migrate, pull, keep], at)];
}

/** For a node that is not online. One that was removed will not come back. */
export function describeAway({ nodes }: Cluster, node: string): string {
  return `${node}, which ${nodes.has(node) ? "is down" : "is no longer in the cluster"}`;
}

/** The next apply creates a guest that is gone, but not on a node that is gone too. */
function explainGone({ configured, cluster, subject }: Drift, gone: Diagnostic): Diagnostic {
  if (configured.kind !== "known" || configured.nodes.some((node) => cluster.nodes.has(node))) return gone;
  const message = `${gone.message}, and its node ${listed(configured.nodes)} is no longer in the cluster`;
  const edit = `Before any apply, set its ${subject.argument} to one of ${[...cluster.nodes.keys()].join(", ")}.`;
  return { ...gone, message, cures: [...gone.cures, ...curesFrom(edit)] };
}

/** For a guest whose own node is down, which no edit can help. */
function explainStranded({ guest, live, problem: unlocated, cluster }: Drift): Diagnostic[] {
  if (unlocated || !live || isOnline(cluster, live.node)) return [];
  const { node, type, vmid } = live;
  const file = `/etc/pve/nodes/${node}/${type === "lxc" ? "lxc" : "qemu-server"}/${vmid}.conf`;
  const recover = cluster.nodes.has(node)
    ? `Bring ${node} back or recover the guest onto another node`
    : `Move ${file} into another node's folder if its disks are on shared storage, or else restore it from a backup`;
  const message = `it is on ${describeAway(cluster, node)}, so the plan fails`;
  const advice = awaitsRecovery(cluster, live)
    ? `HA should recover it within minutes, and ${mention(tfpx("sync-nodes", "--wait", "300"))} waits for that. If it does not: ${recover}`
    : recover;
  return [problem("node-down", guest.address, message, `${advice}, then run ${mention(tfpx("sync-nodes"))}.`)];
}

/** What holds for a guest whether or not anything is repaired. */
export function explainAnyway(drift: Drift): Diagnostic[] {
  const { guest, pinning, configured, condition } = drift;
  const found = explainStranded(drift);
  if (pinning?.isHiding) {
    const message = `its pin to ${describeNodes(configured)} hides the configuration's new value, ${describeNodes(pinning.underneath)}`;
    const advice = cure`Run ${tfpx("sync-nodes", "--unpin", guest.address)} to let that value apply.`;
    found.push(warning("pin-hides-value", guest.address, message, advice, pinning.pin.value.trail?.place));
  }
  // It has not moved, so nothing needs doing, but nothing can be said of its plan either.
  if (condition === "in-sync" && configured.kind === "unknown" && !isComputed(configured.blocker)) {
    const message = `its configured node cannot be evaluated: ${configured.blocker.reason}`;
    found.push(warning("node-unknown", guest.address, message, AS_FOR_PLAN, configured.blocker.at));
  }
  return found;
}
