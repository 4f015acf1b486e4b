// What hangs on a guest's node without being the guest, such as its firewall and its replication jobs.
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { managedGuests } from "../../project/guests.ts";
import type { AttachedType, Attachment } from "../../providers/attached.ts";
import { attachedTypeOf } from "../../providers/registry.ts";
import { type Cluster, type Guest, isOnline } from "../../pve/cluster.ts";
import { transitOf } from "../../pve/guests.ts";
import { keyOf, type Subject } from "../../rewrite/goal.ts";
import { cure, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import type { StateInstance } from "../../terraform/state.ts";
import type { Observation } from "../engine.ts";
import type { Drift, Pinning } from "./assess.ts";
import { type Configured, nodeFrom } from "./configured.ts";
import type { ClusterAnswers } from "./consequences.ts";
import { describeAway } from "./explain.ts";

interface AttachedResource {
  readonly state: StateInstance;
  /** Absent if it has left the configuration. The plan that destroys it still reads it first. */
  readonly instance: Instance | undefined;
  readonly type: AttachedType;
  readonly stored: Attachment;
  readonly subject: Subject;
  readonly cluster: Cluster;
  /** Absent if this state does not have its guest. */
  readonly guest: Drift | undefined;
  readonly isIgnored: boolean;
  /** Its requests go to a node that is down. */
  readonly isDown: boolean;
}

/** Where an attached resource belongs, and whether its block already gives that once its guest has been followed. */
interface Destination {
  readonly to: string;
  readonly needsEdit: boolean;
  /** The owner has written another node, which stays unless the cluster is preferred. */
  readonly isOwners?: boolean;
}

export interface AttachedDrift extends AttachedResource {
  /** Absent if it stays as it is. */
  readonly destination: Destination | undefined;
  /** What a person must see to. */
  readonly left: readonly Diagnostic[];
}

type Verdict = Destination | Diagnostic | undefined;

/** What its block gives now, and what it gives once every guest's block gives that guest's node. */
interface Written {
  readonly now: Configured;
  readonly after: Configured;
}

const AGAIN = mention(tfpx("sync-nodes"));

function names(configured: Configured, node: string): boolean {
  return configured.kind === "known" && configured.nodes.includes(node);
}

function hasMoved(drift: Drift | undefined): boolean {
  return !!drift?.live && drift.live.node !== drift.guest.stored.node;
}

function judgeRoute(resource: AttachedResource, live: Guest, { after }: Written, isPinned: boolean): Verdict {
  const { guest, isIgnored, isDown, stored } = resource;
  const to = live.node;
  // What only a plan can read is taken to follow the guest, unless that guest itself needs a pin over it.
  const needsEdit =
    !isIgnored &&
    (after.kind === "known" ? !names(after, to) : after.kind === "unknown" && guest?.condition === "computed");
  // Any node that is up serves, so the move of a guest that needs no edit causes none here either.
  const isEdited = hasMoved(guest) && (isPinned || !(guest?.isIgnored || guest?.configured.kind === "placed"));
  if (needsEdit && !isDown && guest?.side === "configuration") return { to, needsEdit, isOwners: true };
  const follows = needsEdit ? isEdited : hasMoved(guest) || names(after, to) || after.kind === "placed";
  return isDown || follows || (!needsEdit && stored.node === to) ? { to, needsEdit } : undefined;
}

function judgeReplica(resource: AttachedResource, live: Guest, { now, after }: Written, target?: string): Verdict {
  const { state, instance, stored, isIgnored } = resource;
  if (!target) return undefined;
  // An edit before PVE's own would make the plan replace the job in the meantime.
  if (target === live.node) {
    const message = `PVE has yet to turn this job round, as its guest is on ${target} now, and the plan will then replace it`;
    const advice = `PVE looks every minute. Run ${AGAIN} again after that.`;
    return isIgnored ? undefined : problem("left-behind", state.address, message, advice, instance?.block);
  }
  if (isIgnored || names(after, target)) return { to: target, needsEdit: false };
  if (after.kind !== "known") return { to: target, needsEdit: false };
  return { to: target, needsEdit: true, isOwners: !names(now, stored.node) };
}

/** A guest of this state that is in doubt has a problem of its own, which comes first. */
function explainUnfollowed({ state, instance, stored, cluster, guest, isDown }: AttachedResource): Verdict {
  if (!isDown || (guest && guest.problem?.code !== "gone")) return undefined;
  const isListed = cluster.guests.has(stored.vmid);
  const why = isListed ? "has not been recovered" : "is not on the cluster, or cannot be seen";
  const message = `it names ${describeAway(cluster, stored.node)}, and its guest ${stored.vmid} ${why}, so the plan can fail`;
  const advice = isListed
    ? `Run ${AGAIN} again once the guest is on a node that is up.`
    : "If the guest was deleted, take this out of state with `state rm`.";
  return problem("left-behind", state.address, message, advice, instance?.block);
}

function explainUnknown(
  { state, subject, isIgnored, stored }: AttachedResource,
  { after }: Written,
  verdict: Verdict,
): Diagnostic[] {
  if (!verdict || !("to" in verdict) || verdict.needsEdit || isIgnored || after.kind !== "unknown") return [];
  if (stored.node === verdict.to) return [];
  const message = `its ${subject.argument} cannot be evaluated: ${after.blocker.reason}`;
  return [
    warning("node-unknown", state.address, message, `See in the plan that it gives ${verdict.to}.`, after.blocker.at),
  ];
}

/** The attached resources of the selected guests, and without a selection those of guests that this state lacks. */
export async function assessAttached(
  { root, clusterOf, addresses = [] }: Observation,
  drifts: readonly Drift[],
  pinnings: ReadonlyMap<string, Pinning>,
  afterMoves: () => Configuration,
  answers: ClusterAnswers,
): Promise<AttachedDrift[]> {
  const described = (root.state?.instances ?? []).flatMap((state) => {
    const attached = state.mode === "managed" ? attachedTypeOf(state.type) : undefined;
    const stored = attached?.type.read(state.attributes);
    return attached && stored ? { ...attached, state, stored } : [];
  });
  if (described.length === 0) return [];
  const selected = new Map(drifts.map((drift) => [`${drift.client.endpoint} ${drift.guest.stored.vmid}`, drift]));
  const inState = new Set(managedGuests(root).map(({ state, stored }) => `${state.provider.text} ${stored.vmid}`));
  const assessed = described.map(async ({ provider, type, state, stored }): Promise<AttachedDrift | []> => {
    const instance = root.instanceOf(state.address);
    const { client, cluster } = await clusterOf(provider, instance, state);
    const guest = selected.get(`${client.endpoint} ${stored.vmid}`);
    const isUnselected = addresses.length > 0 || inState.has(`${state.provider.text} ${stored.vmid}`);
    if (!cluster.quorate || (!guest && isUnselected)) return [];
    const subject = { address: instance?.address ?? state.address, argument: type.nodeArgument };
    const isDown = type.role === "route" && !isOnline(cluster, stored.node);
    const isIgnored = !instance || instance.ignores(subject.argument);
    const resource = { state, instance, type, stored, subject, cluster, guest, isIgnored, isDown };

    const live = guest ? guest.live : cluster.guests.get(stored.vmid);
    const isSettled = !!live && !guest?.problem && !transitOf(live) && isOnline(cluster, live.node);
    const [now, after] = [root.configuration, afterMoves()].map((configuration): Configured => {
      const own = configuration.instances.get(subject.address);
      return own ? nodeFrom(own.argument(subject.argument), own, configuration) : { kind: "absent" };
    }) as [Configured, Configured];
    const job = stored.job && (await answers.replication(client)).find(({ id }) => id === stored.job);
    const verdict = !isSettled
      ? explainUnfollowed(resource)
      : type.role === "route"
        ? judgeRoute(resource, live, { now, after }, pinnings.has(keyOf(subject)))
        : judgeReplica(resource, live, { now, after }, job ? job.target : undefined);
    return verdict && "severity" in verdict
      ? { ...resource, destination: undefined, left: [verdict] }
      : { ...resource, destination: verdict, left: explainUnknown(resource, { now, after }, verdict) };
  });
  return (await Promise.all(assessed)).flat();
}

/**
 * What the plan does about a resource that has not followed its guest.
 * @param isGuestBehind Its guest is reported too, and so sets the exit status.
 */
export function explainAttached(attached: AttachedDrift, isGuestBehind: boolean): Diagnostic[] {
  const { state, instance, type, stored, cluster, destination, isDown, isIgnored } = attached;
  if (!destination || destination.isOwners) return [];
  const { to, needsEdit } = destination;
  const [isRoute, isChanged] = [type.role === "route", stored.node !== to && !isIgnored];
  const message = isDown
    ? `it names ${describeAway(cluster, stored.node)}, so the plan can fail`
    : isRoute
      ? isChanged && !isGuestBehind && `its guest has moved to ${to}, so the plan would update it`
      : needsEdit && `its job runs to ${to}, and its block would say otherwise, so the plan would replace it`;
  const advice = cure`Run ${tfpx("sync-nodes")}, which points it at ${to}.`;
  return message
    ? [(isGuestBehind ? warning : problem)("left-behind", state.address, message, advice, instance?.block)]
    : [];
}
