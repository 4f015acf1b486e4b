import { type AdoptOptions, observe } from "../../drift/engine.ts";
import type { Clusters } from "../../project/clusters.ts";
import type { Project } from "../../project/project.ts";
import { type CommandStep, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import type { FoundGuest } from "../identity.ts";
import { awaitArrivals, type Watch } from "./migrate.ts";
import { explainRebuild } from "./rebuilds.ts";
import { beforeMoving, planRecording, type Recording } from "./record.ts";
import { planSteps, type Step, type Steps } from "./steps.ts";
import { hasArrived, type Selection, type Target, targetsAmong } from "./targets.ts";

export interface PushOptions extends Selection, Pick<AdoptOptions, "allowsSideEffects"> {
  readonly restart?: boolean | undefined;
}

export interface NodePush extends Steps {
  readonly checked: number;
  /** Guests that are on their nodes, and for which only state or a pin is behind. */
  readonly arrived: readonly Target[];
  /** What will be written if every step succeeds. */
  readonly rehearsal: Recording;
  /** About guests that stay where they are. These hold nothing up. */
  readonly left: readonly Diagnostic[];
}

export function commandFor({ addresses = [], home, restart, allowsSideEffects }: PushOptions): CommandStep {
  const flags = Object.entries({ home, restart, "allow-side-effects": allowsSideEffects });
  return tfpx("push-nodes", ...addresses, ...flags.flatMap(([name, isSet]) => (isSet ? `--${name}` : [])));
}

/** Looks at the cluster once the migrations under way have ended, and works out all that a push would do. It writes nothing. */
export async function planPush(
  project: Project,
  clusters: Clusters,
  options: PushOptions,
  watch: Watch,
): Promise<NodePush> {
  const { addresses } = options;
  let observed = await observe(project, clusters, { addresses });
  const listed = observed.guests.filter((each): each is FoundGuest => !!each.live && each.cluster.quorate);
  const hasWaited = await awaitArrivals(listed, watch);
  // A migration may also have ended between the two looks.
  if (hasWaited || listed.some((each) => each.problem?.code === "in-transit")) {
    clusters.forget();
    observed = await observe(project, clusters, { addresses });
  }
  const { targets, left } = targetsAmong(observed, options);
  const [arrived, away] = [targets.filter(hasArrived), targets.filter((each) => !hasArrived(each))];
  const withRestart = options.restart ? undefined : commandFor({ ...options, restart: true });
  const { steps, refusals, warnings } = await planSteps(away, withRestart);
  const supposed = steps.map(({ target, guest, to }) => ({ ...target, live: { ...guest, node: to } }));
  const rehearsal = await planRecording(project, observed, [...arrived, ...supposed], options);
  const moving = new Set(steps.map(({ target }) => target.guest.address));
  const foreseen = rehearsal.diagnostics.map((each) => beforeMoving(each, moving));
  return {
    checked: observed.guests.length,
    steps,
    arrived,
    rehearsal,
    refusals: [
      ...refusals,
      ...steps.flatMap(({ target }) => explainRebuild(project, target)),
      ...foreseen.filter(({ severity }) => severity === "problem"),
    ],
    warnings: [...warnings, ...foreseen.filter(({ severity }) => severity !== "problem")],
    left: [...observed.unchecked, ...left],
  };
}

/**
 * What to write after the steps, decided afresh: a migration takes long enough for the files, the state and the cluster
 * all to change.
 */
export async function settle(
  project: Project,
  clusters: Clusters,
  options: PushOptions,
  { arrived: before, steps }: NodePush,
  done: readonly Step[],
): Promise<Recording> {
  clusters.forget();
  const observed = await observe(project, clusters, { addresses: options.addresses });
  const { targets, left } = targetsAmong(observed, options);
  const concerned = new Set([...before, ...steps.map(({ target }) => target)].map(({ guest }) => guest.address));
  const arrived = targets.filter((each) => hasArrived(each) && concerned.has(each.guest.address));
  const recording = await planRecording(project, observed, arrived, options);
  const unsettled = done.flatMap(({ target: { guest }, to }) => {
    const away = targets.find((each) => each.guest.address === guest.address && !hasArrived(each));
    const other = left.find(({ address }) => address === guest.address);
    const why = other?.message ?? (away && `it is on ${away.live.node} now, and belongs on ${away.nodes.join(" or ")}`);
    const message = `it arrived on ${to}, but state does not record that: ${why}`;
    const advice = other?.cures ?? "Find out who changed that, and run tfpx again.";
    return why ? problem("push-unrecorded", guest.address, message, advice) : [];
  });
  return { ...recording, diagnostics: [...recording.diagnostics, ...unsettled] };
}
