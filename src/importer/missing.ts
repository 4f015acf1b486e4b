import type { Instance } from "../hcl/configuration/instance.ts";
import { toPlain } from "../hcl/values.ts";
import { describeGuests } from "../placement/existing.ts";
import type { Clusters, LiveCluster } from "../project/clusters.ts";
import { managedGuests } from "../project/guests.ts";
import type { Project } from "../project/project.ts";
import type { GuestType, Provider } from "../providers/provider.ts";
import { providerOf } from "../providers/registry.ts";
import type { Cluster, Guest } from "../pve/cluster.ts";
import { groupBy, remember } from "../support/collections.ts";
import { type Diagnostic, problem, warning } from "../support/diagnostic.ts";
import { UserError } from "../support/errors.ts";
import { withStoredValues } from "./declared.ts";
import { importBlockFinder } from "./pending.ts";

/** A guest's instance that is in the configuration and not in state. */
export interface Absent {
  readonly instance: Instance;
  readonly provider: Provider;
  readonly type: GuestType;
  readonly vmid: number | undefined;
  readonly name: string | undefined;
  readonly isTemplate: boolean;
  readonly hasImportBlock: boolean;
}

/** An absent instance, and the guest that it describes. */
export interface Match extends Absent, LiveCluster {
  readonly guest: Guest;
}

export function absentInstances(project: Project): Absent[] {
  const inState = new Set(project.state?.instances.map(({ address }) => project.instanceOf(address)));
  const candidates = [...project.configuration.instances.values()].flatMap((instance) => {
    const [typeName = ""] = instance.block.type === "resource" ? instance.block.labels : [];
    const provider = providerOf(typeName);
    const type = provider?.guestTypes.get(typeName);
    // With an unknown `count` or `for_each`, this key stands for any.
    const isReal = !instance.address.includes('["*"]');
    return provider && type && isReal && !inState.has(instance) ? [{ instance, provider, type }] : [];
  });
  if (candidates.length === 0) return [];
  const [{ instances }, hasImportBlock] = [withStoredValues(project), importBlockFinder(project.configuration)];
  return candidates.map((candidate) => {
    const { instance, type } = candidate;
    const [vmid, name, template] = [type.vmidArgument, type.nameArgument, type.templateArgument].map((path) => {
      const value = path && instances.get(instance.address)?.arguments().get(path);
      return value && toPlain(value);
    });
    return {
      ...candidate,
      vmid: Number(vmid) > 0 ? Number(vmid) : undefined,
      name: name ? String(name) : undefined,
      isTemplate: String(template) === "true",
      hasImportBlock: hasImportBlock(instance),
    };
  });
}

export async function clusterOf(
  project: Project,
  clusters: Clusters,
  { provider, instance }: Absent,
): Promise<LiveCluster> {
  if (project.providers.some((block) => block.provider === provider && block.instance.key !== undefined))
    throw new UserError(
      "tfpx cannot tell which instance of a provider block with for_each a new resource uses",
      "Import it with an `import` block, and read the plan.",
    );
  return clusters.read(project.connectionFor(provider, instance));
}

/** Two endpoints may lead to one cluster. */
export function identityOf({ name, nodes }: Cluster): string {
  return [name, ...nodes.keys()].join();
}

/** The address of each guest that state has on a cluster, by VMID. One whose cluster does not answer counts too. */
export async function managedOn(project: Project, clusters: Clusters, cluster: Cluster): Promise<Map<number, string>> {
  const managed = new Map<number, string>();
  for (const { provider, instance, state, stored, address } of managedGuests(project)) {
    const read = async (): Promise<LiveCluster> =>
      clusters.read(project.connectionFor(provider, instance, state.provider));
    const own = await read().catch(orUserError);
    if (own instanceof UserError || identityOf(own.cluster) === identityOf(cluster)) managed.set(stored.vmid, address);
  }
  return managed;
}

export function orUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  throw error;
}

export interface Matching {
  readonly matches: readonly Match[];
  readonly notices: readonly Diagnostic[];
}

type Finder = (absent: Absent) => Guest[];

function finderOf(cluster: Cluster, managed: ReadonlyMap<number, string>): Finder {
  const free = [...cluster.guests.values()].filter(({ vmid }) => !managed.has(vmid));
  const byKey = new Map<number | string, Guest[]>([
    ...groupBy(free, ({ vmid }) => vmid),
    ...groupBy(free, ({ type, name }) => `${type} ${name?.toLowerCase()}`),
  ]);
  return ({ vmid, name, type, isTemplate }) => {
    if (vmid) return byKey.get(vmid) ?? [];
    const namesakes = name ? byKey.get(`${type.kind} ${name.toLowerCase()}`) : undefined;
    // A clone is often named after its template, which the block would then own, and one day destroy.
    return namesakes?.filter(({ template }) => isTemplate || !template) ?? [];
  };
}

/** Its guest is spoken for, although state does not have it yet. */
function awaitsApply({ hasImportBlock }: Absent): boolean {
  return hasImportBlock;
}

const BY_HAND = "Attach the right guest with `tfpx import --vmid N --to ADDRESS`.";

/** Matches by VMID, or by name where a block has none. A guest that state already has matches nothing. */
export async function matchAbsent(project: Project, clusters: Clusters, absent: readonly Absent[]): Promise<Matching> {
  const finders = new Map<Cluster, Promise<Finder>>();
  const [found, notices]: [Match[], Diagnostic[]] = [[], []];
  for (const each of absent) {
    const { address } = each.instance;
    const where = await clusterOf(project, clusters, each).catch(orUserError);
    if (where instanceof UserError) {
      const message = `it is not in state, and was not looked for on the cluster: ${where.message}`;
      notices.push(warning("cluster-not-asked", address, message, where.nextStep));
      continue;
    }
    const { cluster } = where;
    const find = await remember(finders, cluster, async () =>
      finderOf(cluster, await managedOn(project, clusters, cluster)),
    );
    const guests = find(each);
    const [guest] = guests;
    if (guests.length > 1)
      notices.push(
        problem("ambiguous", address, `it is not in state, and its name fits ${describeGuests(guests)}`, BY_HAND),
      );
    else if (guest && guest.type !== each.type.kind)
      notices.push(
        problem(
          "vmid-taken",
          address,
          `it is not in state, and VMID ${guest.vmid} is another kind of guest`,
          "Give it another VMID.",
        ),
      );
    else if (guest) found.push({ ...each, ...where, guest });
  }
  const claims = [...groupBy(found, ({ cluster, guest }) => `${identityOf(cluster)} ${guest.vmid}`).values()].map(
    (group) => (group.some(awaitsApply) ? group.filter(awaitsApply) : group),
  );
  for (const { instance, guest } of claims.filter((group) => group.length > 1).flat())
    notices.push(
      problem(
        "ambiguous",
        instance.address,
        `several instances that are not in state fit ${describeGuests([guest])}`,
        BY_HAND,
      ),
    );
  return { matches: claims.filter((group) => group.length === 1).flat(), notices };
}

/** Those of `selected` that the next plan would create although they exist. */
export async function findMissing(
  project: Project,
  clusters: Clusters,
  absent: readonly Absent[] = absentInstances(project),
  selected: readonly Absent[] = absent,
): Promise<Matching> {
  const wanted = selected.filter((each) => !awaitsApply(each));
  if (wanted.length === 0) return { matches: [], notices: [] };
  const { matches, notices } = await matchAbsent(project, clusters, [...wanted, ...absent.filter(awaitsApply)]);
  const addresses = new Set(wanted.map(({ instance }) => instance.address));
  return {
    matches: matches.filter((match) => !awaitsApply(match)),
    notices: notices.filter(({ address = "" }) => addresses.has(address)),
  };
}

/** The address that an `import` block is about to give a guest. */
export async function awaitedAs(
  project: Project,
  clusters: Clusters,
  cluster: Cluster,
  vmid: number,
): Promise<string | undefined> {
  const { matches } = await matchAbsent(project, clusters, absentInstances(project).filter(awaitsApply));
  return matches.find((match) => match.guest.vmid === vmid && identityOf(match.cluster) === identityOf(cluster))
    ?.instance.address;
}

export function explainMissing({ instance, guest }: Match): Diagnostic {
  const message = `it exists as ${describeGuests([guest])} but is not in state, so the plan would create it again`;
  return problem("not-in-state", instance.address, message, "Run `tfpx import --missing` before you apply.");
}
