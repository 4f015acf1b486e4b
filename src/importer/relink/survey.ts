// Where the guest of each entry of state is now.

import { findAwaited } from "../../project/absent.ts";
import { type Clusters, identityOf, type LiveCluster, REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import { type ManagedGuest, managedGuests } from "../../project/guests.ts";
import { compareWithLive } from "../../project/identities.ts";
import { explainHidden, explainNoQuorum } from "../../project/locate-guests.ts";
import { describeGuests } from "../../project/matching.ts";
import type { Entry } from "../../project/pairing.ts";
import type { Project } from "../../project/project.ts";
import { explainLost, restoredAs } from "../../project/reattach.ts";
import type { Guest } from "../../pve/cluster.ts";
import { hiddenVmids } from "../../pve/guests.ts";
import { groupBy, mapConcurrently } from "../../support/collections.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";

export interface Surveyed extends Entry {
  readonly where: LiveCluster;
  /** Its guest, under the VMID in state or under `restoredAs`, and how that is known. */
  readonly found?: { readonly guest: Guest; readonly evidence: string } | undefined;
  /** A problem if its guest was not found. */
  readonly diagnostics: readonly Diagnostic[];
}

async function locate(project: Project, entry: ManagedGuest, where: LiveCluster): Promise<Surveyed> {
  const { address, stored, type } = entry;
  const { client, cluster } = where;
  const lost = (diagnostic: Diagnostic): Surveyed => ({ ...entry, where, diagnostics: [diagnostic] });
  if (!cluster.quorate) return lost(explainNoQuorum(where, address));
  const live = cluster.guests.get(stored.vmid);
  const identity = live && (await compareWithLive({ ...stored, kind: type.kind }, where, live));
  if (live && identity && identity.verdict !== "other")
    return { ...entry, where, found: { guest: live, evidence: identity.evidence }, diagnostics: [] };
  if ((await hiddenVmids(client, cluster, [stored.vmid])).size > 0) return lost(explainHidden(stored.vmid, address));

  const { restored, unread } = await restoredAs(project, entry, where);
  const [found] = restored;
  if (found && restored.length === 1)
    return { ...entry, where, found, restoredAs: found.guest.vmid, diagnostics: unread };
  const { remark, cures } = await explainLost(project, entry, where, live);
  const what = identity ? `now seems to be another guest: ${identity.evidence}` : "is not on the cluster";
  const code = found ? "ambiguous" : live ? "vmid-reused" : "gone";
  const explained = lost(problem(code, address, `VMID ${stored.vmid} ${what}${remark}`, cures));
  // The plan forgets an entry that has neither a block nor a guest.
  return entry.instance || live ? explained : { ...explained, diagnostics: [] };
}

/** A guest has one owner, so one that two entries or an `import` block would take is given to none. */
async function withoutRivals(project: Project, clusters: Clusters, entries: Surveyed[]): Promise<Surveyed[]> {
  const restored = entries.filter((entry) => entry.restoredAs);
  const awaited = restored.length > 0 ? await findAwaited(project, clusters) : [];
  const claims = groupBy(
    [
      ...restored.map(({ address, where, restoredAs: vmid }) => ({ address, vmid, cluster: where.cluster })),
      ...awaited.map(({ instance, guest, cluster }) => ({ address: instance.address, vmid: guest.vmid, cluster })),
    ],
    ({ cluster, vmid }) => `${identityOf(cluster)} ${vmid}`,
  );
  return entries.map((entry) => {
    const { address, where, found, restoredAs: vmid } = entry;
    const rivals = claims.get(`${identityOf(where.cluster)} ${vmid}`)?.filter((each) => each.address !== address);
    if (!found || !rivals?.length) return entry;
    const message = `it may have been restored as ${describeGuests([found.guest])}, but that guest also fits ${listed(rivals.map((each) => each.address))}`;
    const advice = "Take the one that is not this guest out of state, or remove its import block, and run tfpx again.";
    const diagnostics = [problem("ambiguous", address, message, advice)];
    return { ...entry, found: undefined, restoredAs: undefined, diagnostics };
  });
}

export async function survey(project: Project, clusters: Clusters): Promise<Surveyed[]> {
  const located = await mapConcurrently(managedGuests(project), REQUESTS_AT_ONCE, async (entry) => {
    const where = await clusters.read(project.connectionFor(entry.provider, entry.instance, entry.state.provider));
    return locate(project, entry, where);
  });
  return withoutRivals(project, clusters, located);
}
