// What the guard asks of the clusters. It only reads.

import { explainDisks } from "../../drift/disks/explain.ts";
import { findAbsent } from "../../project/absent.ts";
import { Clusters, type LiveCluster, REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import { type ManagedGuest, managedGuests } from "../../project/guests.ts";
import { compareWithLive, findRestored } from "../../project/identities.ts";
import { matchBlock } from "../../project/matching.ts";
import { ownersElsewhere } from "../../project/owners.ts";
import type { Project } from "../../project/project.ts";
import { explainLost } from "../../project/reattach.ts";
import type { ResolvedConnection } from "../../providers/connection/resolve.ts";
import { cloneSourceOf } from "../../providers/creation.ts";
import type { PlannedGuest } from "../../providers/planned.ts";
import type { Provider } from "../../providers/schema.ts";
import { isOnline } from "../../pve/cluster.ts";
import { readGuestDisks } from "../../pve/guest-disks.ts";
import { hiddenVmids } from "../../pve/guests.ts";
import { withNames } from "../../pve/visibility.ts";
import { mapConcurrently, remember } from "../../support/collections.ts";
import type { Cure } from "../../support/cure.ts";
import { instanceAt } from "./causes.ts";
import { type AffectedGuest, isDestroyed } from "./evidence.ts";
import { isStranger } from "./obstacles/identity.ts";

/** One look at the clusters of one project. */
export class Observer {
  private readonly clusters: Clusters;
  private readonly named = new Map<string, Promise<LiveCluster>>();

  private managed?: ReadonlyMap<string, ManagedGuest>;

  /** @param withState The same project with a state, which cures need: its own, or what the plan tells of it. */
  constructor(
    private readonly project: Project,
    private readonly withState: () => Project,
  ) {
    this.clusters = new Clusters({ env: project.options.env });
  }

  clusterOf(address: string, provider: Provider): Promise<LiveCluster> {
    const connection = this.connectionOf(address, provider);
    return remember(this.named, connection.key, async () => {
      const { client, cluster } = await this.clusters.read(connection);
      return { client, cluster: await withNames(client, cluster) };
    });
  }

  async guests(touched: readonly PlannedGuest[], isOwned: (vmid: number) => boolean): Promise<AffectedGuest[]> {
    const affected = await mapConcurrently(touched, REQUESTS_AT_ONCE, (guest) => this.guest(guest, isOwned));
    const colliding = affected.filter(
      ({ action, stored, planned, type, cluster }) =>
        action === "create" &&
        !stored &&
        matchBlock({ ...planned, kind: type.kind }, cluster, isOwned).verdict !== "new",
    );
    const addresses = colliding.map(({ address }) => address);
    const absent =
      addresses.length > 0 ? (await findAbsent(this.withState(), this.clusters, addresses)).diagnostics : [];
    const cures = new Map(absent.map((each) => [each.address, each.cures]));
    return affected.map((guest) => ({ ...guest, reattach: cures.get(guest.address) ?? guest.reattach }));
  }

  private async guest(guest: PlannedGuest, isOwned: (vmid: number) => boolean): Promise<AffectedGuest> {
    const { address, provider, type, action, change, stored, planned } = guest;
    const [where, { version }] = [await this.clusterOf(address, provider), this.project.versionOf(provider)];
    const { client, cluster } = where;
    const [live, known] = [stored && cluster.guests.get(stored.vmid), { ...stored, kind: type.kind }];
    const identity = live && (await compareWithLive(known, where, live));

    const source = stored && cloneSourceOf(change.type, change.after ?? {}, version);
    const vmids = [stored?.vmid, planned.vmid, action === "update" ? undefined : source?.vmid];
    const hidden = await hiddenVmids(client, cluster, vmids);
    const isLost = !!stored && (live ? isStranger({ identity, stored, live }) : !hidden.has(stored.vmid));
    const restored = isLost ? await findRestored(known, where, isOwned) : [];
    const managed = isLost && (live || restored.length > 0) && this.managedAs(guest);
    const reattach = managed ? (await explainLost(this.withState(), managed, where, live)).cures : [];
    const doomed = live && isDestroyed(guest) && !isLost ? [live.vmid] : [];
    const otherOwner = doomed[0] && (await ownersElsewhere(this.project, where, doomed)).owners.get(doomed[0]);
    const hasDisks = (action === "update" || action === "replace") && live && !isLost && isOnline(cluster, live.node);
    const disks = hasDisks ? await readGuestDisks(client, live) : undefined;
    const diskCures = (slots?: readonly string[]): Cure[] => {
      const own = this.managedAs(guest);
      const found = own && disks ? explainDisks(this.withState(), { ...where, guest: own, live }, disks) : [];
      const cures = found.filter(({ slot }) => slots?.includes(slot) ?? true).flatMap(({ cures }) => cures);
      return [...new Map(cures.map((each) => [each.text, each])).values()];
    };
    return {
      ...guest,
      version,
      cluster,
      live,
      identity,
      restored,
      hidden,
      disks,
      diskCures,
      reattach,
      otherOwner: otherOwner || undefined,
    };
  }

  private managedAs({ address, change }: PlannedGuest): ManagedGuest | undefined {
    this.managed ??= new Map(managedGuests(this.withState()).map((each) => [each.address, each]));
    return this.managed.get(change.previousAddress ?? address);
  }

  private connectionOf(address: string, provider: Provider): ResolvedConnection {
    const { project } = this;
    const [only, ...others] = project.providers.filter((block) => block.provider === provider);
    if (others.length === 0) return project.connectionOf(provider, only);
    const stored = project.state?.instances.find((instance) => instance.address === address);
    const instance = project.instanceOf(address) ?? instanceAt(project.configuration, address);
    return project.connectionFor(provider, instance, stored?.provider);
  }
}
