import type { ChangeSet } from "../changes/change-set.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import type { Span } from "../hcl/source.ts";
import { findAwaited, type MovedImport, movedAmong } from "../project/absent.ts";
import type { Clusters, LiveCluster } from "../project/clusters.ts";
import { addressesInState, managedGuests, selectByAddress, selector } from "../project/guests.ts";
import { findGuests, type LocatedGuest } from "../project/locate-guests.ts";
import type { Project } from "../project/project.ts";
import { isUnknownType } from "../providers/registry.ts";
import type { Provider } from "../providers/schema.ts";
import { groupBy, unique } from "../support/collections.ts";
import { mention, tfpx } from "../support/cure.ts";
import { type Diagnostic, warning } from "../support/diagnostic.ts";
import { orUserError } from "../support/errors.ts";
import { listed } from "../support/text.ts";
import type { Plan } from "../terraform/plan.ts";
import type { JsonObject, StateInstance } from "../terraform/state.ts";
import type { ChangeDraft } from "./change.ts";
import { type Progress, type ReadGuests, readGuests } from "./read-guests.ts";

/** What the comparing stages need of a loaded root module. None of it reaches a cluster or writes. */
export type LoadedModule = Pick<Project, "files" | "configuration" | "state" | "instanceOf" | "versionOf">;

export interface ObserveOptions {
  /** With none, all guests are selected. */
  readonly addresses?: readonly string[] | undefined;
  readonly waitSeconds?: number | undefined;
  /** For a kind of field that asks about each guest. */
  readonly progress?: Progress | undefined;
}

/** A root module's selected guests, as their clusters list them. All kinds of field start from this one look. */
export interface Observation extends ObserveOptions {
  readonly root: LoadedModule;
  readonly guests: readonly LocatedGuest[];
  /** Guests that left their node while their `import` blocks waited for an apply. */
  readonly imports: readonly MovedImport[];
  /** What no comparison covers. */
  readonly unchecked: readonly Diagnostic[];
  /** Reads the guests' configs, once for all kinds of field. */
  configs(): Promise<ReadGuests>;
  /** For a resource that is no guest. */
  clusterOf(provider: Provider, instance: Instance | undefined, state: StateInstance): Promise<LiveCluster>;
}

/** Each kind of field heeds those that concern it. */
export interface AdoptOptions {
  readonly prefersCluster?: boolean | undefined;
  readonly configOnly?: boolean | undefined;
  readonly stateOnly?: boolean | undefined;
  /** False declines where only a pin would do. */
  readonly pins?: boolean | undefined;
  readonly allowsSideEffects?: boolean | undefined;
  readonly adoptsForeign?: boolean | undefined;
}

/** One thing that a change takes from the cluster. */
export interface Fix {
  readonly address: string;
  /** One line for people. */
  readonly text: string;
  /** Absent where only state changes. */
  readonly at?: Span | undefined;
  /** For `--json`. */
  readonly details: JsonObject;
}

/** What one kind of field added to a change. */
export interface Adoption {
  readonly summary: string;
  readonly fixes: readonly Fix[];
  /** What is left for a person. */
  readonly diagnostics: readonly Diagnostic[];
  /** For `--verify`: what is wrong with the plan that follows, beyond what the change's intents say. */
  readonly inspect?: (plan: Plan) => readonly string[];
}

/** Something about a guest that can drift, such as its node or its disks. */
export interface FieldKind<Compared = unknown> {
  readonly name: string;
  /** Reads what more it needs from the cluster, and says with `changedSide` who changed each value. */
  compare(observed: Observation): Promise<Compared>;
  /** Adds to the change what follows the cluster: first the edits, and then state for those that were made. */
  adopt(compared: Compared, change: ChangeDraft, options: AdoptOptions): Promise<Adoption>;
  /** Says where a saved change has a value of this field that these guests no longer have. */
  recheck(saved: ChangeSet, guests: readonly LocatedGuest[]): Promise<Diagnostic[]>;
}

/** A warning for each Proxmox resource type, in state or in the configuration, that tfpx has no description of. */
function uncheckedTypes({ state, configuration }: LoadedModule): Diagnostic[] {
  const stored = (state?.instances ?? []).filter(({ mode }) => mode === "managed");
  const written = [...configuration.instances.values()].map(({ address, resourceType: type }) => ({ address, type }));
  const byType = groupBy([...stored, ...written], ({ type }) => type);
  return [...byType].flatMap(([type, instances]) => {
    if (!isUnknownType(type)) return [];
    const addresses = listed(unique(instances.map(({ address }) => address)));
    const message = `tfpx does not know the resource type ${type}, so it has not checked ${addresses}`;
    return warning("unchecked-type", undefined, message, "Read what the plan does to these, or upgrade tfpx.");
  });
}

export async function observe(
  project: Project,
  clusters: Clusters,
  options: ObserveOptions = {},
): Promise<Observation> {
  const { addresses = [], waitSeconds } = options;
  const [managed, awaited] = [managedGuests(project), await findAwaited(project, clusters)];
  const [inState, isSelected] = [addressesInState(project, addresses, awaited), selector(addresses)];
  const guests = await findGuests(project, inState ? selectByAddress(managed, inState) : [], clusters, waitSeconds);
  let configs: Promise<ReadGuests> | undefined;
  return {
    ...options,
    root: project,
    guests,
    configs: () => (configs ??= readGuests(guests, options.progress)),
    // Waiting for the guests may have taken a new look at the cluster.
    imports: movedAmong(awaited.length > 0 ? await findAwaited(project, clusters) : []).filter(({ instance }) =>
      isSelected(instance.address),
    ),
    unchecked: uncheckedTypes(project),
    clusterOf: (provider, instance, state) => clusters.read(project.connectionFor(provider, instance, state.provider)),
  };
}

/** Each kind of field says why a guest could not be read. */
function toldOnce(reports: readonly (readonly Diagnostic[])[]): Diagnostic[] {
  const told = new Set<string>();
  const idOf = ({ code, address, message }: Diagnostic): string => [code, address, message].join();
  return reports.flatMap((diagnostics) => {
    const fresh = diagnostics.filter((each) => !told.has(idOf(each)));
    for (const each of fresh) told.add(idOf(each));
    return fresh;
  });
}

/** Compares these kinds of field, and adds to one change all of them that can follow the cluster. */
export async function planChange(
  observed: Observation,
  kinds: readonly FieldKind[],
  draft: ChangeDraft,
  options: AdoptOptions,
): Promise<Adoption & { readonly change: ChangeSet }> {
  const parts: Adoption[] = [];
  for (const kind of kinds) parts.push(await kind.adopt(await kind.compare(observed), draft, options));
  const summary = parts.map((part) => part.summary).join("; ");
  return {
    summary,
    change: draft.build(summary),
    fixes: parts.flatMap(({ fixes }) => fixes),
    diagnostics: [...observed.unchecked, ...toldOnce(parts.map(({ diagnostics }) => diagnostics))],
    inspect: (plan) => parts.flatMap(({ inspect }) => inspect?.(plan) ?? []),
  };
}

/** The cluster may have changed again since a change was saved. One that cannot be asked is only a warning. */
export async function recheck(
  project: Project,
  clusters: Clusters,
  saved: ChangeSet,
  kinds: readonly FieldKind[],
): Promise<Diagnostic[]> {
  const named = [...saved.intents.filter(({ follows }) => !follows), ...saved.state];
  const addresses = new Set(named.map(({ address }) => address));
  const guests = managedGuests(project).filter(({ address }) => addresses.has(address));
  try {
    const located = await findGuests(project, guests, clusters);
    const sound = located.filter(({ problem }) => !problem);
    const found = await Promise.all(kinds.map((kind) => kind.recheck(saved, sound)));
    return [...located.flatMap(({ problem }) => problem ?? []), ...toldOnce(found)];
  } catch (error) {
    const message = `the change was not checked against the cluster: ${orUserError(error).message}`;
    const advice = `Run ${mention(tfpx("diff"))} before you apply.`;
    return [warning("cluster-not-asked", undefined, message, advice)];
  }
}
