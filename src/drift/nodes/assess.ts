import { type Configuration, loadConfiguration } from "../../hcl/configuration/configuration.ts";
import { NULL, string, toPlain, type Value } from "../../hcl/values.ts";
import type { LocatedGuest } from "../../project/locate-guests.ts";
import { withAttributes } from "../../project/stored-values.ts";
import type { Forecast } from "../../providers/schema.ts";
import { isOnline } from "../../pve/cluster.ts";
import { evaluateDeployment, withoutPins } from "../../rewrite/context.ts";
import { argumentOf, keyOf, type Subject } from "../../rewrite/goal.ts";
import { findPins } from "../../rewrite/pins/find.ts";
import { isHiding, type Pin } from "../../rewrite/pins/pin.ts";
import { ignorePins } from "../../rewrite/pins/wrapper.ts";
import type { LoadedModule } from "../engine.ts";
import { type ChangedSide, changedSide } from "../three-way.ts";
import { type Configured, isComputed, nodeArgumentOf, nodeFrom, withoutInstance } from "./configured.ts";
import { isMarkedFloating } from "./float-mark.ts";

/** The sides of the three-way rule as `status` names them, and why there is none for a guest that has moved. */
export type Condition =
  | (typeof CONDITIONS)[ChangedSide]
  /** Its node comes from something that only a plan can read. */
  | "computed"
  /** Its node needs an input that this run was not given. */
  | "unreadable"
  /** The configuration lacks the guest: it was removed, or this run lacks a variable file. */
  | "removed";

const CONDITIONS = {
  none: "in-sync",
  state: "state-behind",
  cluster: "moved",
  configuration: "deliberate",
  conflict: "conflict",
} as const;

function whoMoved(
  configured: Configured,
  stored: string,
  live: string,
  isIgnored: boolean,
): Pick<Drift, "condition" | "side"> {
  if (!isIgnored && stored !== live) {
    if (configured.kind === "absent") return { condition: "removed" };
    if (configured.kind === "unknown")
      return isComputed(configured.blocker) ? { condition: "computed", side: "cluster" } : { condition: "unreadable" };
  }
  const accepts = (node: string): boolean =>
    isIgnored || configured.kind !== "known" || configured.nodes.includes(node);
  const side = changedSide({
    configuredIsLive: accepts(live),
    configuredIsStored: accepts(stored),
    storedIsLive: stored === live,
  });
  return { condition: CONDITIONS[side], side };
}

/** A pin, and what the owner's own text gives underneath it. */
export interface Pinning {
  readonly pin: Pin;
  readonly underneath: Configured;
  readonly value: Value;
  /** The same, taking attributes of resources from state. A data source is read afresh by each plan, so it stays unknown. */
  readonly asApplied: Configured;
  /** The owner has changed that text since, to no effect. */
  readonly isHiding: boolean;
}

/** One guest's three nodes, and what they mean. */
export interface Drift extends LocatedGuest {
  /** The node argument of its block. */
  readonly subject: Subject;
  readonly configured: Configured;
  readonly isIgnored: boolean;
  readonly pinning?: Pinning | undefined;
  /** Absent while the guest is not located. */
  readonly condition?: Condition | undefined;
  /** Absent also where the configuration cannot say. */
  readonly side?: ChangedSide | undefined;
  readonly forecast: Forecast;
}

/** The node that the owner's own text gives, underneath any pin. */
export function homeOf({ pinning, configured }: Drift): Configured {
  return pinning?.asApplied ?? configured;
}

/** Whether a floating or pinned guest is on another node than its home. */
export function isAway(drift: Drift): boolean {
  const [{ live, problem, isIgnored, pinning }, home] = [drift, homeOf(drift)];
  return (isIgnored || !!pinning) && !!live && !problem && home.kind === "known" && !home.nodes.includes(live.node);
}

/** Whether the owner has said with `sync-nodes --float` that the cluster places it. */
export function isFloating({ isIgnored, guest: { instance } }: Drift): boolean {
  return isIgnored && !!instance && isMarkedFloating(instance.block);
}

/** What the next plan does to a guest. A node that is unknown is taken to be the one that was last applied. */
export function forecastOf(root: LoadedModule, drift: Omit<Drift, "forecast">): Forecast {
  const { guest, live, problem, cluster, isIgnored, configured } = drift;
  if (problem?.code === "gone") return configured.kind === "absent" ? "nothing" : "create";
  if (problem || !live) return "unknown";
  const isUp = (node: string): boolean => isOnline(cluster, node);
  if (!isUp(live.node)) return "fail-node-down";
  const stored = guest.stored.node;
  const wanted = configured.kind === "known" ? configured.nodes : [configured.kind === "unknown" ? stored : live.node];
  const forecast = guest.type.forecast({
    version: root.versionOf(guest.provider).version,
    stored,
    live: live.node,
    accepts: (node) => isIgnored || wanted.includes(node),
    isOnline: isUp,
    isTrue: (name) => String(toPlain(guest.instance?.argument(name) ?? NULL)) === "true",
  });
  if (forecast === "fail-node-down") return forecast;
  if (configured.kind === "absent") return "destroy";
  if (configured.kind === "unknown" && !isComputed(configured.blocker)) return "unknown";
  if (guest.state.tainted) return "replace";
  return forecast === "migrate" && !wanted.some(isUp) ? "migrate-node-down" : forecast;
}

/** The configuration as a plan reads it once every guest has been followed. A node that is ignored is read from state. */
export function withLiveNodes({ files, configuration }: LoadedModule, drifts: readonly Drift[]): Configuration {
  const assumed = drifts.flatMap((drift) => {
    const { live, problem, subject } = drift;
    const differs = !!live && !problem && (drift.side !== "none" || (drift.isIgnored && isAway(drift)));
    return differs ? [[subject.address, new Map([[subject.argument, string(live.node)]])] as const] : [];
  });
  return assumed.length > 0 ? evaluateDeployment(files, configuration.deployment, new Map(assumed)) : configuration;
}

function unpinnedAsApplied({ files, configuration, state }: LoadedModule): Configuration {
  const managed = new Map(
    state?.instances.filter(({ mode }) => mode === "managed").map((each) => [each.address, each.attributes]),
  );
  return loadConfiguration(files, withAttributes(configuration.deployment, managed), { intercept: ignorePins });
}

/** The pins in force, by `keyOf` their subject. */
export function pinningsOf(root: LoadedModule): Map<string, Pinning> {
  const { configuration, files } = root;
  const { pins } = findPins(configuration);
  const unpinned = pins.size > 0 ? withoutPins(files, configuration) : configuration;
  let applied: Configuration | undefined;
  return new Map(
    [...pins].flatMap(([key, pin]) => {
      const [instance, value] = [unpinned.instances.get(pin.address), argumentOf(unpinned.instances, pin)];
      if (!instance || !value) return [];
      const underneath = nodeFrom(value, instance, unpinned);
      if (underneath.kind === "unknown") applied ??= unpinnedAsApplied(root);
      const asApplied = applied ? nodeFrom(argumentOf(applied.instances, pin), instance, applied) : underneath;
      return [[key, { pin, underneath, value, asApplied, isHiding: isHiding(pin, value) }]];
    }),
  );
}

export function assess(
  root: LoadedModule,
  located: readonly LocatedGuest[],
  pinnings: ReadonlyMap<string, Pinning>,
): Drift[] {
  const { configuration } = root;
  return located.map((each) => {
    const { guest, live, problem } = each;
    const { instance } = guest;
    const subject = {
      address: instance?.address ?? guest.address,
      argument: nodeArgumentOf(instance, guest.type.nodeArguments),
    };
    const configured = instance
      ? nodeFrom(instance.argument(subject.argument), instance, configuration)
      : withoutInstance(guest.address, configuration);
    const isIgnored = instance?.ignores(subject.argument) ?? false;
    const changed = live && !problem && whoMoved(configured, guest.stored.node, live.node, isIgnored);
    const drift = { ...each, subject, configured, isIgnored, ...changed, pinning: pinnings.get(keyOf(subject)) };
    return { ...drift, forecast: forecastOf(root, drift) };
  });
}
