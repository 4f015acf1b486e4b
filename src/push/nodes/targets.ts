import { isDeepStrictEqual } from "node:util";
import type { LoadedModule, Observation } from "../../drift/engine.ts";
import { assess, type Drift, homeOf, pinningsOf } from "../../drift/nodes/assess.ts";
import { isComputed, nodeFrom } from "../../drift/nodes/configured.ts";
import { describeForecast, describeNodes, explainLeft, whereConfigured } from "../../drift/nodes/explain.ts";
import { changedSide } from "../../drift/three-way.ts";
import { managedGuests } from "../../project/guests.ts";
import { withAttributes } from "../../project/stored-values.ts";
import { evaluateDeployment } from "../../rewrite/context.ts";
import { argumentOf } from "../../rewrite/goal.ts";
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
  if (side === "conflict") return explainLeft(drift);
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
function targetOf(drift: Drift, { addresses = [], home = false }: Selection): (Target | Diagnostic)[] {
  const { guest, live, pinning, isIgnored, side } = drift;
  if (drift.problem || !live) return explainLeft(drift);
  const losesPin = home && !!pinning;
  const written = home ? homeOf(drift) : drift.configured;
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

/** With the nodes of guests whose blocks read another guest's node, supposing that guests are where `bound` says. */
function assessSupposing(
  root: LoadedModule,
  guests: Observation["guests"],
  bound: ReadonlyMap<string, string>,
): Drift[] {
  const nodes = new Map(
    managedGuests(root).map(({ address, type, state, stored }) => [
      address,
      type.attributesOn(bound.get(address) ?? stored.node, state.attributes, []),
    ]),
  );
  const state = root.state && {
    ...root.state,
    instances: root.state.instances.map((each) => ({
      ...each,
      attributes: { ...each.attributes, ...nodes.get(each.address) },
    })),
  };
  const { files, configuration, instanceOf } = root;
  const drifts = assess(
    root,
    guests,
    pinningsOf({ files, configuration, state, instanceOf, versionOf: (each) => root.versionOf(each) }),
  );
  if (drifts.every(({ configured }) => configured.kind !== "unknown")) return drifts;
  const supposed = evaluateDeployment(files, withAttributes(configuration.deployment, nodes));
  return drifts.map((drift) => {
    const { guest, live, subject, isIgnored } = drift;
    if (drift.configured.kind !== "unknown" || !guest.instance || !live) return drift;
    const configured = nodeFrom(argumentOf(supposed.instances, subject), guest.instance, supposed);
    if (configured.kind !== "known") return drift;
    const accepts = (node: string): boolean => isIgnored || configured.nodes.includes(node);
    const side = changedSide({
      configuredIsLive: accepts(live.node),
      configuredIsStored: accepts(guest.stored.node),
      storedIsLive: guest.stored.node === live.node,
    });
    return { ...drift, configured, side };
  });
}

/** A guest that is written to be beside another goes with it, so this goes round until no more guests join. */
export function targetsAmong(
  { root, guests }: Observation,
  selection: Selection,
): { targets: Target[]; left: Diagnostic[] } {
  for (let [bound, round] = [new Map<string, string>(), 0]; ; round++) {
    const found = assessSupposing(root, guests, bound).flatMap((drift) => targetOf(drift, selection));
    const targets = found.filter((each) => "nodes" in each);
    const next = new Map(
      targets.map((each) => [each.guest.address, hasArrived(each) || !each.nodes[0] ? each.live.node : each.nodes[0]]),
    );
    if (isDeepStrictEqual(next, bound) || round > guests.length)
      return { targets, left: found.filter((each) => "severity" in each) };
    bound = next;
  }
}
