// What PVE would refuse halfway through, asked before anything is stopped. It only reads.
import * as z from "zod/mini";
import type { LiveCluster } from "../../project/clusters.ts";
import { MOST_VOLUMES } from "../../project/keeping/record.ts";
import type { PlannedGuest } from "../../providers/planned.ts";
import type { Cluster, Guest } from "../../pve/cluster.ts";
import { toolFor, whyNotRenamed } from "../../pve/data-volumes.ts";
import { parseDrive, storageOf } from "../../pve/drives.ts";
import { readReplicationJobs } from "../../pve/guests.ts";
import { unique } from "../../support/collections.ts";
import { command, cure, mention, tfpx } from "../../support/cure.ts";
import { listed } from "../../support/text.ts";
import { isUnknownAt } from "../../terraform/plan.ts";
import type { SeenGuest } from "../impact/reading.ts";
import type { DataVolume, Obstacle } from "./choose.ts";

const snapshotsSchema = z.array(z.object({ name: z.coerce.string() }));
const configSchema = z.record(z.string(), z.unknown());

export function storagesOf(volumes: readonly DataVolume[]): string[] {
  return unique(volumes.flatMap(({ drive }) => storageOf(drive.volume) ?? []));
}

/** The nodes on which the new guest may be built. Any, if that is known only after apply. */
export function buildingNodes({ type, change }: PlannedGuest, cluster: Cluster): string[] {
  const named = type.nodeArguments.flatMap((name) => change.after?.[name] || []).map(String);
  const isUnknown = named.length === 0 || type.nodeArguments.some((name) => isUnknownAt(change, [name]));
  return isUnknown ? [...cluster.nodes.values()].flatMap(({ name, online }) => (online ? name : [])) : named;
}

/** A holder with volumes on shared storage is migrated to the new guest's node, which copies nothing. */
export function ofNodes(
  guest: PlannedGuest,
  cluster: Cluster,
  node: string,
  volumes: readonly DataVolume[],
): Obstacle[] {
  const others = buildingNodes(guest, cluster).filter((each) => each !== node);
  return storagesOf(volumes).flatMap((name) => {
    const cut = others.filter((other) => {
      const storage = cluster.storages.get(other)?.get(name);
      return !storage?.shared || !storage.available;
    });
    const because = `the new guest ${others.length > 1 ? "may be" : "is"} built on ${listed(cut)}, which cannot reach the storage ${name} of ${node}`;
    const advice = `Build it on ${node}, or first migrate the old guest with ${mention(tfpx("push-nodes", guest.address))}.`;
    return cut.length > 0 ? { because, advice } : [];
  });
}

export function ofPlan({ change, planned }: PlannedGuest): Obstacle[] {
  if (planned.isTemplate)
    return [
      {
        because: "the new guest is a template, to which PVE reassigns no volume",
        advice: "Leave it out of this apply.",
      },
    ];
  if (change.actions.join() === "create,delete" || change.actions.includes("forget"))
    return [
      {
        because: "the old guest would still need its volumes while the new one is built",
        advice: "Remove create_before_destroy from its block, and from those that depend on it.",
      },
    ];
  return [];
}

async function ofSnapshots(
  { client }: LiveCluster,
  { node, type, vmid }: Guest,
  volumes: readonly DataVolume[],
): Promise<Obstacle[]> {
  const [path, ids] = [["nodes", node, type, vmid], volumes.map(({ drive }) => drive.volume)];
  const holding: string[] = [];
  for (const { name } of await client.get([...path, "snapshot"], snapshotsSchema)) {
    const config = name === "current" ? {} : await client.get([...path, "config"], configSchema, { snapshot: name });
    if (Object.values(config).some((value) => ids.includes(parseDrive(String(value)).volume))) holding.push(name);
  }
  if (holding.length === 0) return [];
  const deletions = holding
    .map((name) => cure`${command(toolFor(type), "delsnapshot", String(vmid), name)}`)
    .reduce((all, each) => cure`${all}, ${each}`);
  return [
    {
      because: `PVE reassigns no volume that a snapshot names, as ${listed(holding)} ${holding.length > 1 ? "do" : "does"}`,
      advice: cure`The replacement would delete the snapshots anyway. To do that now, run ${deletions} on ${node}.`,
    },
  ];
}

export async function ofGuest(
  where: LiveCluster,
  guest: SeenGuest,
  volumes: readonly DataVolume[],
): Promise<Obstacle[]> {
  const { live, current } = guest;
  const jobs = (await readReplicationJobs(where.client)).flatMap(({ vmid, id }) => (vmid === live.vmid ? id : []));
  const unrenamed = volumes.flatMap(({ drive }) => {
    const why = whyNotRenamed(drive, where.cluster.storages.get(live.node)?.get(storageOf(drive.volume) ?? "")?.type);
    const advice = live.template
      ? "Leave it out of this apply."
      : "Move it to a storage of type lvmthin, zfspool, rbd, dir or nfs first.";
    return why ? { because: `${drive.volume} ${why}`, advice } : [];
  });
  return [
    ...unrenamed,
    ...[
      !!current.lock && { because: `it is locked (${current.lock})`, advice: "Wait until that has ended." },
      current.protection === "1" && {
        because: "it is protected, so that the provider cannot destroy it",
        advice: "Turn its protection off first.",
      },
      jobs.length > 0 && {
        because: `it is replicated by the job ${listed(jobs)}, whose copies go by the volumes' names`,
        advice: "Remove the job, wait until PVE has done so, and add it again after the rebuild.",
      },
      volumes.length > MOST_VOLUMES && {
        because: `it has ${volumes.length} data volumes, and a holder's notes have room for ${MOST_VOLUMES}`,
        advice: "Reassign the others by hand.",
      },
    ].filter((each) => each !== false),
    ...(await ofSnapshots(where, live, volumes)),
  ];
}
