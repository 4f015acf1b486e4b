import type { Clusters, LiveCluster } from "../project/clusters.ts";
import type { Project } from "../project/project.ts";
import type { Guest } from "../pve/cluster.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { absentInstances, explainMissing, identityOf, managedOn, matchAbsent } from "./missing.ts";
import { explainUnseen } from "./reading.ts";
import type { Selection } from "./selection.ts";

export interface Skipped {
  readonly guest: Guest;
  readonly reason: "managed" | "awaits-apply" | "has-block" | "template";
  readonly address?: string | undefined;
}

export interface Unmanaged {
  /** In order of VMID. */
  readonly guests: readonly Guest[];
  readonly skipped: readonly Skipped[];
  readonly notices: readonly Diagnostic[];
}

async function explainUnmatched(where: LiveCluster, selection: Selection, count: number): Promise<Diagnostic[]> {
  const unseen = selection.named.filter((vmid) => !where.cluster.guests.has(vmid));
  if (unseen.length > 0 || count > 0) return Promise.all(unseen.map((vmid) => explainUnseen(where, vmid)));
  return [
    problem(
      "no-match",
      undefined,
      "No guest that these credentials can see matches the selection",
      "`tfpx import` lists the guests that can be imported.",
    ),
  ];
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
  const { matches } = await matchAbsent(project, clusters, absentInstances(project));
  const declared = new Map(
    matches
      .filter((match) => identityOf(match.cluster) === identityOf(cluster))
      .map((match) => [match.guest.vmid, match]),
  );
  const selected = [...cluster.guests.values()]
    .filter((guest) => selection?.includes(guest) ?? true)
    .sort((a, b) => a.vmid - b.vmid);
  const skipped = selected.flatMap((guest): Skipped[] => {
    const match = declared.get(guest.vmid);
    if (managed.has(guest.vmid)) return [{ guest, reason: "managed", address: managed.get(guest.vmid) }];
    if (match)
      return [{ guest, reason: match.hasImportBlock ? "awaits-apply" : "has-block", address: match.instance.address }];
    return guest.template && !withTemplates ? [{ guest, reason: "template" }] : [];
  });
  const left = new Set(skipped.map(({ guest }) => guest));
  const lost = skipped.flatMap(({ guest, reason }) => (reason === "has-block" && declared.get(guest.vmid)) || []);
  return {
    guests: selected.filter((guest) => !left.has(guest)),
    skipped,
    notices: [
      ...lost.map(explainMissing),
      ...(selection ? await explainUnmatched(where, selection, selected.length) : []),
    ],
  };
}
