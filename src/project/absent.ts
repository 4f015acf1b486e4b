// The instances that are in the configuration and not in state, and what the cluster has in their place.

import type { SpanEdit } from "../hcl/source.ts";
import { toPlain } from "../hcl/values.ts";
import type { Cluster, Guest } from "../pve/cluster.ts";
import { hiddenVmids } from "../pve/guests.ts";
import { findBlindSpot } from "../pve/visibility.ts";
import { groupBy, unique } from "../support/collections.ts";
import { cure, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem, warning } from "../support/diagnostic.ts";
import { orUserError, UserError } from "../support/errors.ts";
import { type Clusters, identityOf, type LiveCluster } from "./clusters.ts";
import { explainAbsent, explainSharedMatch } from "./explain-absent.ts";
import {
  addressesInState,
  type GuestBlock,
  guestBlocks,
  type ManagedGuest,
  managedGuests,
  selector,
} from "./guests.ts";
import { type ImportBlock, importBlockFinder, importIdEdit } from "./import-blocks.ts";
import { type BlockDescription, describeGuests, matchBlock } from "./matching.ts";
import { explainRenamed, findRenamed } from "./moved-blocks.ts";
import { ownersElsewhere } from "./owners.ts";
import type { Project } from "./project.ts";
import { withStoredValues } from "./stored-values.ts";

export interface Absent extends BlockDescription, GuestBlock {
  readonly importBlock: ImportBlock | undefined;
}

/** An absent instance, and the guest that it describes. */
export interface Match extends Absent, LiveCluster {
  readonly guest: Guest;
}

/** Its guest has left the node that its `import` block names. */
export interface MovedImport extends Match {
  /** Absent if the id is computed. */
  readonly idEdit: SpanEdit | undefined;
}

export function absentInstances(project: Project): Absent[] {
  const inState = new Set(project.state?.instances.map(({ address }) => project.instanceOf(address)));
  // Where `count`, `for_each` or `enabled` is unknown, this key stands for any.
  const candidates = guestBlocks(project.configuration).filter(
    ({ instance }) => !instance.address.includes('["*"]') && !inState.has(instance),
  );
  if (candidates.length === 0) return [];
  const [{ instances }, importBlockOf] = [withStoredValues(project), importBlockFinder(project.configuration)];
  return candidates.map((candidate) => {
    const { instance, type } = candidate;
    const [vmid, name, template] = [type.vmidArgument, type.nameArgument, type.templateArgument].map((path) => {
      const value = path && instances.get(instance.address)?.arguments().get(path);
      return value && toPlain(value);
    });
    return {
      ...candidate,
      kind: type.kind,
      vmid: Number(vmid) > 0 ? Number(vmid) : undefined,
      name: name ? String(name) : undefined,
      isTemplate: String(template) === "true",
      importBlock: importBlockOf(instance.address),
    };
  });
}

export async function clusterOf(project: Project, clusters: Clusters, absent: GuestBlock): Promise<LiveCluster> {
  const { provider, instance } = absent;
  if (project.providers.some((block) => block.provider === provider && block.instance.key !== undefined))
    throw new UserError(
      "tfpx cannot tell which instance of a provider block with for_each a new resource uses",
      "Import it with an `import` block, and read the plan.",
    );
  return clusters.read(project.connectionFor(provider, instance));
}

/** Each guest that state has on a cluster, by VMID. One whose cluster does not answer counts too. */
export async function managedOn(
  project: Project,
  clusters: Clusters,
  cluster: Cluster,
): Promise<Map<number, ManagedGuest>> {
  const managed = new Map<number, ManagedGuest>();
  for (const guest of managedGuests(project)) {
    const read = async (): Promise<LiveCluster> =>
      clusters.read(project.connectionFor(guest.provider, guest.instance, guest.state.provider));
    const own = await read().catch(orUserError);
    if (own instanceof UserError || identityOf(own.cluster) === identityOf(cluster))
      managed.set(guest.stored.vmid, guest);
  }
  return managed;
}

type OnCluster = Absent & LiveCluster;

async function onClusters(
  project: Project,
  clusters: Clusters,
  absent: readonly Absent[],
): Promise<{ placed: OnCluster[]; unasked: Diagnostic[] }> {
  const [placed, unasked]: [OnCluster[], Diagnostic[]] = [[], []];
  for (const each of absent) {
    const where = await clusterOf(project, clusters, each).catch(orUserError);
    if (!(where instanceof UserError)) placed.push({ ...each, ...where });
    else if (!each.importBlock) {
      const message = `it is not in state, and was not looked for on the cluster: ${where.message}`;
      unasked.push(warning("cluster-not-asked", each.instance.address, message, where.cures));
    }
  }
  return { placed, unasked };
}

/** The guests that `import` blocks are about to bring into state. The block's id says which, if it is known. */
function awaitedAmong(placed: readonly OnCluster[]): Match[] {
  return placed.flatMap((each) => {
    if (!each.importBlock) return [];
    const found = matchBlock({ ...each, vmid: each.importBlock.vmid ?? each.vmid }, each.cluster, () => false);
    return "guest" in found ? { ...each, guest: found.guest } : [];
  });
}

export async function findAwaited(project: Project, clusters: Clusters): Promise<Match[]> {
  if (!project.configuration.root.definition.settings.some(({ type }) => type === "import")) return [];
  const pending = absentInstances(project).filter(({ importBlock }) => importBlock);
  return awaitedAmong((await onClusters(project, clusters, pending)).placed);
}

export function movedAmong(awaited: readonly Match[]): MovedImport[] {
  return awaited.flatMap((match) => {
    const { importBlock, guest } = match;
    const hasMoved = importBlock?.node && importBlock.node !== guest.node && match.cluster.quorate;
    // Under another name it may be another guest, which no edit should follow.
    const isSame = matchBlock({ ...match, vmid: guest.vmid }, match.cluster, () => false).verdict !== "collision";
    return hasMoved && isSame ? { ...match, idEdit: importIdEdit(importBlock, guest.node) } : [];
  });
}

function explainMovedImport({ instance, guest, importBlock, idEdit }: MovedImport): Diagnostic {
  const message = `its import block looks for it on ${importBlock?.node}, but it has moved to ${guest.node}`;
  const advice = idEdit
    ? cure`Run ${tfpx("sync-nodes", instance.address)} before you apply.`
    : `Make the import block's id and the resource name ${guest.node}.`;
  return problem("moved-before-import", instance.address, message, advice, importBlock?.block);
}

export function explainMissing({ instance, guest }: Match): Diagnostic {
  const message = `it exists as ${describeGuests([guest])} but is not in state, so the plan would create it again`;
  const advice = cure`Run ${tfpx("import", "--missing")} before you apply.`;
  return problem("not-in-state", instance.address, message, advice, instance.block);
}

/** The blocks' VMIDs that are taken by guests which the credentials cannot see. */
async function hiddenAmong(blocks: readonly Absent[], { client, cluster }: LiveCluster): Promise<Set<number>> {
  const vmids = blocks.flatMap(({ vmid = 0 }) => (vmid >= 100 && !cluster.guests.has(vmid) ? vmid : []));
  const mayBeHidden = vmids.length > 0 && (await findBlindSpot(client, cluster).catch(orUserError));
  return mayBeHidden ? hiddenVmids(client, cluster, vmids) : new Set();
}

export interface Matching {
  /** Those that can be attached with no further word from the owner. */
  readonly matches: readonly Match[];
  /** Why each of the others has no match. A guest that is simply new needs none. */
  readonly diagnostics: readonly Diagnostic[];
}

async function matchOn(project: Project, clusters: Clusters, all: readonly OnCluster[]): Promise<Matching> {
  const blocks = all.filter(({ importBlock }) => !importBlock);
  const [where] = blocks;
  if (!where) return { matches: [], diagnostics: [] };
  const managed = await managedOn(project, clusters, where.cluster);
  const renamed = findRenamed(blocks, [...managed.values()]);
  const rest = blocks.filter(({ instance }) => !renamed.has(instance));
  const awaited = new Map(awaitedAmong(all).map(({ guest, instance }) => [guest.vmid, instance.address]));
  const isOurs = (vmid: number): boolean => managed.has(vmid) || awaited.has(vmid);
  const candidates = rest.flatMap((block) => {
    const found = matchBlock(block, block.cluster, isOurs);
    return "guests" in found ? found.guests : "guest" in found && found.verdict !== "owned" ? found.guest : [];
  });
  const { owners, unread } = await ownersElsewhere(project, where, unique(candidates.map(({ vmid }) => vmid)));
  const holders = { managed, awaited, owners, hidden: await hiddenAmong(rest, where) };
  const [found, diagnostics]: [Match[], Diagnostic[]] = [[], explainRenamed(project, renamed)];
  for (const block of rest) {
    const match = matchBlock(block, block.cluster, (vmid) => isOurs(vmid) || owners.has(vmid));
    if (match.verdict === "match") found.push({ ...block, guest: match.guest });
    else diagnostics.push(...(await explainAbsent(project, block, match, holders)));
  }
  const groups = [...groupBy(found, ({ guest }) => guest.vmid).values()];
  const shared = groups.filter((group) => group.length > 1).flat();
  return {
    matches: groups.filter((group) => group.length === 1).flat(),
    diagnostics: [...diagnostics, ...shared.map(explainSharedMatch), ...(found.length > 0 ? unread : [])],
  };
}

/** Matches every absent instance, so that two which fit one guest are seen as such. */
export async function matchAbsent(
  project: Project,
  clusters: Clusters,
  absent: readonly Absent[] = absentInstances(project),
): Promise<Matching & { readonly awaited: readonly Match[] }> {
  const { placed, unasked } = await onClusters(project, clusters, absent);
  const results: Matching[] = [];
  for (const group of groupBy(placed, ({ cluster }) => identityOf(cluster)).values())
    results.push(await matchOn(project, clusters, group));
  return {
    matches: results.flatMap(({ matches }) => matches),
    diagnostics: [...unasked, ...results.flatMap(({ diagnostics }) => diagnostics)],
    awaited: awaitedAmong(placed),
  };
}

export interface AbsentStatus extends Matching {
  readonly movedImports: readonly MovedImport[];
  /** The addresses that are left to look for in state. Undefined if all that were given select only absent instances. */
  readonly addressesInState: readonly string[] | undefined;
}

/** All that there is to say about the selected instances that state lacks, matches included. No address selects all. */
export async function findAbsent(
  project: Project,
  clusters: Clusters,
  addresses: readonly string[] = [],
): Promise<AbsentStatus> {
  const isSelected = selector(addresses);
  const isWanted = ({ instance }: Absent): boolean => isSelected(instance.address);
  const all = absentInstances(project);
  const found = await matchAbsent(project, clusters, all.some(isWanted) ? all : []);
  const [matches, movedImports] = [found.matches.filter(isWanted), movedAmong(found.awaited.filter(isWanted))];
  return {
    matches,
    movedImports,
    diagnostics: [
      ...matches.map(explainMissing),
      ...movedImports.map(explainMovedImport),
      ...found.diagnostics.filter(({ address }) => !address || isSelected(address)),
    ],
    addressesInState: addressesInState(project, addresses, all),
  };
}
