import { Clusters, type LiveCluster } from "../../project/clusters.ts";
import { REQUESTS_AT_ONCE } from "../../project/locate-guests.ts";
import { withPlanVariables } from "../../project/planned.ts";
import type { Project } from "../../project/project.ts";
import type { ResolvedConnection } from "../../providers/connection/resolve.ts";
import { guestChanges, type PlannedChange, takesOverNamesake } from "../../providers/planned.ts";
import { readGuestDisks } from "../../pve/guest-disks.ts";
import { vmidExists } from "../../pve/guests.ts";
import { withNames } from "../../pve/visibility.ts";
import { unique } from "../../support/collections.ts";
import { mapConcurrently } from "../../support/concurrency.ts";
import { matchesTarget, type Target, withoutKeys } from "../../terraform/address.ts";
import type { Plan } from "../../terraform/plan.ts";
import type { Finding, Suspect } from "./evidence.ts";
import { judge } from "./judge.ts";

export interface PlanCheckOptions {
  /** Addresses, as for `-target`, that are not checked. */
  readonly allowed?: readonly Target[];
  /** A plan does not record this, and in another mode dropping a guest may be just what is wanted. */
  readonly isRefreshOnly?: boolean;
}

/** Compares a plan with the live guests. It only reads, and asks no cluster about a plan that endangers nothing. */
export async function checkPlan(project: Project, plan: Plan, options: PlanCheckOptions = {}): Promise<Finding[]> {
  const targets = options.allowed ?? [];
  const isChecked = ({ address }: { address: string }): boolean =>
    !targets.some((target) => matchesTarget(target, address));
  const guests = guestChanges(plan);
  const isAtRisk = (guest: PlannedChange): boolean =>
    guest.action === "rebuild"
      ? takesOverNamesake(guest, project.versionOf(guest.provider).version)
      : ["create", "update", "replace"].includes(guest.action) || (!!options.isRefreshOnly && !guest.found);
  const touched = guests.filter(isChecked).filter(isAtRisk);
  const suspects =
    touched.length === 0 ? [] : await withPlanVariables(project, plan, (planned) => observe(planned, touched));
  return judge({ plan, guests, suspects }).filter(isChecked);
}

async function observe(project: Project, guests: readonly PlannedChange[]): Promise<Suspect[]> {
  const clusters = new Clusters({ env: project.options.env });
  const connections = new Map(guests.map((guest) => [guest, connectionOf(project, guest)]));
  const named = new Map<string, LiveCluster>();
  for (const connection of connections.values()) {
    if (named.has(connection.key)) continue;
    const { client, cluster } = await clusters.read(connection);
    named.set(connection.key, { client, cluster: await withNames(client, cluster) });
  }
  return mapConcurrently([...connections], REQUESTS_AT_ONCE, async ([guest, { key }]) => {
    const live = named.get(key) as LiveCluster;
    const { version } = project.versionOf(guest.provider);
    return {
      ...guest,
      version,
      cluster: live.cluster,
      hidden: await hiddenOf(guest, live),
      disks: await disksOf(guest, live),
    };
  });
}

function connectionOf(project: Project, { address, provider }: PlannedChange): ResolvedConnection {
  const [only, ...others] = project.providers.filter((block) => block.provider === provider);
  if (others.length === 0) return project.connectionOf(provider, only);
  // An instance whose key only the plan knows uses the same block as the others of its resource.
  const isSibling = (other: string): boolean => withoutKeys(other) === withoutKeys(address);
  const sibling = [...project.configuration.instances].find(([other]) => isSibling(other))?.[1];
  const stored = project.state?.instances.find((instance) => instance.address === address);
  return project.connectionFor(provider, project.instanceOf(address) ?? sibling, stored?.provider);
}

async function hiddenOf(
  { found, stored, planned }: PlannedChange,
  { client, cluster }: LiveCluster,
): Promise<Set<number>> {
  const hidden = new Set<number>();
  for (const vmid of found ? [] : unique([stored?.vmid, planned.vmid])) {
    if (vmid && vmid >= 100 && !cluster.guests.has(vmid) && (await vmidExists(client, vmid))) hidden.add(vmid);
  }
  return hidden;
}

async function disksOf({ action, found }: PlannedChange, { client, cluster }: LiveCluster): Promise<Suspect["disks"]> {
  const live = action === "update" && found ? cluster.guests.get(found.vmid) : undefined;
  if (!live || !cluster.nodes.get(live.node)?.online) return undefined;
  return readGuestDisks(client, live);
}
