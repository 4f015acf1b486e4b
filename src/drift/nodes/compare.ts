import { isDeepStrictEqual } from "node:util";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { providerOf } from "../../providers/registry.ts";
import { groupBy, unique } from "../../support/collections.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import type { AttributePath } from "../../terraform/attribute-path.ts";
import type { Json, JsonObject, StateInstance } from "../../terraform/state.ts";
import type { LoadedModule, Observation } from "../engine.ts";
import { assess, type Drift, forecastOf, isFloating, pinningsOf, withLiveNodes } from "./assess.ts";
import { type AttachedDrift, assessAttached, explainAttached } from "./attached.ts";
import { ClusterAnswers, consequencesOf } from "./consequences.ts";
import { explainAnyway, explainLeft, HARMLESS } from "./explain.ts";
import { assessFiles, explainFile, type FileDrift } from "./files.ts";
import { explainNodeBound } from "./node-bound.ts";
import { explainPlacedReader, type PlacedReader, placedReaders } from "./placed-readers.ts";
import { triggerFinder } from "./triggers.ts";

/** An attribute in state that has to change. */
export type StateRepair = {
  readonly state: StateInstance;
  readonly name: string;
  /** Where only a part of it changes. */
  readonly path?: AttributePath;
  readonly value: Json;
};

/** The nodes of a root module's guests and files, compared with its clusters. */
export interface NodeComparison {
  readonly observed: Observation;
  readonly drifts: readonly Drift[];
  readonly files: readonly FileDrift[];
  readonly attached: readonly AttachedDrift[];
  readonly placedReaders: readonly PlacedReader[];
  /** What no edit can follow, and still keeps the plan from being empty. */
  readonly left: readonly Diagnostic[];
  /** What holds whether or not anything is repaired. */
  readonly diagnostics: readonly Diagnostic[];
  /** What puts a guest, and every resource that stores its id, on the node where it is. */
  repairsFor(drift: Drift, choices: readonly string[]): StateRepair[];
}

export function repairOf(state: StateInstance, wanted: JsonObject): StateRepair[] {
  const changed = Object.entries(wanted).filter(([name, value]) => !isDeepStrictEqual(state.attributes[name], value));
  return changed.map(([name, value]) => ({ state, name, value }));
}

/** The part of a guest's id that no move changes, within one provider block. */
function identityOf({ provider }: StateInstance, id: unknown): string {
  return `${provider.text} ${String(id).replace(/^[^/]*/, "")}`;
}

function stateRepairer(root: LoadedModule): NodeComparison["repairsFor"] {
  const holders = (root.state?.instances ?? []).flatMap((state) => {
    const attribute = state.mode === "managed" && providerOf(state.type)?.idHolders.get(state.type);
    // An id that is written out stays as it is, and the plan compares state with that.
    const followsGuest = attribute && root.instanceOf(state.address)?.argument(attribute)?.kind !== "string";
    return followsGuest ? [{ state, attribute }] : [];
  });
  const byGuest = groupBy(holders, ({ state, attribute }) => identityOf(state, state.attributes[attribute]));
  const triggersOn = triggerFinder(root);
  return ({ guest: { type, state }, live }, choices) => {
    const wanted = live ? type.attributesOn(live.node, state.attributes, choices) : {};
    const { id } = wanted;
    const holding = (id && byGuest.get(identityOf(state, id))) || [];
    const followers = holding.flatMap((holder) => repairOf(holder.state, { [holder.attribute]: id ?? null }));
    const triggers = triggersOn(state).flatMap((each) => (id && id !== each.value ? { ...each, value: id } : []));
    return [...repairOf(state, wanted), ...followers, ...triggers];
  };
}

export async function compareNodes(observed: Observation): Promise<NodeComparison> {
  const { root, guests, addresses = [] } = observed;
  const pinnings = pinningsOf(root);
  const drifts = assess(root, guests, pinnings);
  const files = await assessFiles(observed, drifts, pinnings);
  let followed: Configuration | undefined;
  const afterMoves = (): Configuration => {
    followed ??= withLiveNodes(root, drifts);
    return followed;
  };
  const answers = new ClusterAnswers();
  const attached = await assessAttached(observed, drifts, pinnings, afterMoves, answers);
  const left = [...attached.flatMap((each) => each.left), ...(await explainNodeBound(observed, afterMoves))];
  const readers = placedReaders(root, drifts);
  const definitions = unique(root.configuration.modules.map(({ definition }) => definition));
  const diagnostics = [
    ...definitions
      .flatMap(({ unreadable }) => unreadable)
      .map(({ error }) =>
        warning("unreadable-file", undefined, `${error.message}, so the file was left out`, error.cures),
      ),
    ...drifts.flatMap(explainAnyway),
    ...(await consequencesOf(root, drifts, answers, new Set(attached.map(({ stored }) => stored.job)))),
    ...readers.map(explainPlacedReader),
  ];
  const concerned = files.filter(({ readers }) => addresses.length === 0 || readers.length > 0);
  return {
    observed,
    drifts,
    files: concerned,
    attached,
    placedReaders: readers,
    left,
    diagnostics,
    repairsFor: stateRepairer(root),
  };
}

export interface NodeStatus {
  /** A guest that a file takes with it is forecast to be replaced. */
  readonly drifts: readonly Drift[];
  /** Those that `sync-nodes` would repair. */
  readonly repairable: readonly Drift[];
  readonly diagnostics: readonly Diagnostic[];
}

/** Whether the provider finds a moved guest whose block is gone, and so destroys it as it would any other. */
function isFoundToDestroy(root: LoadedModule, drift: Drift): boolean {
  return drift.condition === "removed" && HARMLESS.has(forecastOf(root, { ...drift, configured: { kind: "placed" } }));
}

/**
 * The comparison as a report, for the commands that change nothing.
 * @param isElsewhere Whether an address exists with a variable file that this run lacks, and so was not removed.
 */
export async function nodeStatus(
  observed: Observation,
  isElsewhere: (address: string) => boolean,
): Promise<NodeStatus> {
  const { drifts, files, attached, left, diagnostics, repairsFor } = await compareNodes(observed);
  const aboutFiles = files.flatMap((file) =>
    explainFile(file, file.destination && cure`Run ${tfpx("sync-nodes")}, which points it at ${file.destination}.`),
  );
  const costly = new Set(aboutFiles.flatMap(({ code, address }) => (code === "file-replaces-guests" ? address : [])));
  const doomed = new Set(files.flatMap(({ state, dependents }) => (costly.has(state.address) ? dependents : [])));
  const isDoomed = ({ guest, forecast }: Drift): boolean => doomed.has(guest.address) && forecast !== "fail-node-down";
  // The plan follows some floating and placed guests by itself, and then their state can wait.
  const canWait = (drift: Drift, { state }: StateRepair): boolean =>
    (isFloating(drift) || drift.configured.kind === "placed") &&
    drift.forecast === "nothing" &&
    state === drift.guest.state;
  const isBehind = (drift: Drift): boolean =>
    drift.side !== "conflict" && repairsFor(drift, []).some((repair) => !canWait(drift, repair));
  const explain = (drift: Drift): Diagnostic[] =>
    isFoundToDestroy(observed.root, drift) && !isElsewhere(drift.guest.address)
      ? explainLeft(drift).map((each) => ({ ...each, severity: "warning" }))
      : explainLeft(drift);
  const repairable = new Set(drifts.filter((drift) => drift.side === "cluster" || (drift.side && isBehind(drift))));
  // What belongs to a guest that needs a person can follow only after that.
  const aboutAttached = attached.flatMap((each) =>
    each.guest && explainLeft(each.guest).length > 0
      ? []
      : explainAttached(each, !!each.guest && repairable.has(each.guest)),
  );
  return {
    drifts: drifts.map((drift) => (isDoomed(drift) ? { ...drift, forecast: "replace" } : drift)),
    repairable: [...repairable],
    diagnostics: [
      ...drifts.flatMap(explain),
      ...aboutFiles,
      ...aboutAttached,
      ...left,
      ...observed.unchecked,
      ...diagnostics,
    ],
  };
}
