import { explainMissing, managedOn, matchAbsent } from "../project/absent.ts";
import { type Clusters, identityOf, type LiveCluster } from "../project/clusters.ts";
import { handingOver } from "../project/explain-absent.ts";
import { ownersElsewhere } from "../project/owners.ts";
import type { Project } from "../project/project.ts";
import type { Guest } from "../pve/cluster.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { explainUnseen, LISTING } from "./live-config.ts";
import type { Selection } from "./selection.ts";

export interface Skipped {
  readonly guest: Guest;
  readonly reason: "managed" | "awaits-apply" | "has-block" | "template" | "owned-elsewhere";
  readonly address?: string | undefined;
  /** The other workspace or root module that has it in state. */
  readonly owner?: string | undefined;
}

export interface Unmanaged {
  /** In order of VMID. */
  readonly guests: readonly Guest[];
  readonly skipped: readonly Skipped[];
  readonly diagnostics: readonly Diagnostic[];
}

async function explainUnmatched(where: LiveCluster, selection: Selection, count: number): Promise<Diagnostic[]> {
  const unseen = selection.named.filter((vmid) => !where.cluster.guests.has(vmid));
  if (unseen.length > 0 || count > 0) return Promise.all(unseen.map((vmid) => explainUnseen(where, vmid)));
  return [problem("no-match", undefined, "No guest that these credentials can see matches the selection", LISTING)];
}

/** The selected guests that need a block; with no selection, all that do. */
export async function findUnmanaged(
  project: Project,
  clusters: Clusters,
  where: LiveCluster,
  selection: Selection | undefined,
  withTemplates: boolean,
): Promise<Unmanaged> {
  const { cluster } = where;
  const managed = await managedOn(project, clusters, cluster);
  const { matches, awaited } = await matchAbsent(project, clusters);
  const declared = new Map(
    [...matches, ...awaited]
      .filter((match) => identityOf(match.cluster) === identityOf(cluster))
      .map((match) => [match.guest.vmid, match]),
  );
  const selected = [...cluster.guests.values()]
    .filter((guest) => selection?.includes(guest) ?? true)
    .sort((a, b) => a.vmid - b.vmid);
  const free = selected.filter(({ vmid, template }) => !managed.has(vmid) && (withTemplates || !template));
  const { owners, unread } = await ownersElsewhere(
    project,
    where,
    free.map(({ vmid }) => vmid),
  );
  const skipped = selected.flatMap((guest): Skipped[] => {
    const [holder, match, owner] = [managed.get(guest.vmid), declared.get(guest.vmid), owners.get(guest.vmid)];
    if (holder) return [{ guest, reason: "managed", address: holder.address }];
    if (owner) return [{ guest, reason: "owned-elsewhere", address: owner.address, owner: owner.label }];
    if (match)
      return [{ guest, reason: match.importBlock ? "awaits-apply" : "has-block", address: match.instance.address }];
    return guest.template && !withTemplates ? [{ guest, reason: "template" }] : [];
  });
  const left = new Set(skipped.map(({ guest }) => guest));
  const lost = skipped.flatMap(({ guest, reason }) => (reason === "has-block" && declared.get(guest.vmid)) || []);
  // A guest that was asked for by its VMID is not passed over quietly.
  const refused = (selection?.named ?? []).flatMap((vmid) => {
    const owner = owners.get(vmid);
    if (!owner) return [];
    const message = `not imported: it belongs to ${owner.address} in ${owner.label}`;
    return problem("owned-elsewhere", `VMID ${vmid}`, message, handingOver(owner));
  });
  return {
    guests: selected.filter((guest) => !left.has(guest)),
    skipped,
    diagnostics: [
      ...lost.map(explainMissing),
      ...refused,
      ...unread,
      ...(selection ? await explainUnmatched(where, selection, selected.length) : []),
    ],
  };
}
