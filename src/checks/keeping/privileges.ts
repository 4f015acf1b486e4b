import type { LiveCluster } from "../../project/clusters.ts";
import type { Guest } from "../../pve/cluster.ts";
import { privilegesOn } from "../../pve/visibility.ts";
import { listed } from "../../support/text.ts";
import type { Obstacle } from "./choose.ts";

const ON_ALL = ["VM.Audit", "VM.Config.Disk", "VM.Config.Options"];
const ON_STORAGES = ["Datastore.Audit", "Datastore.AllocateSpace"];

interface Parties {
  readonly kind: Guest["type"];
  readonly holder: number;
  /** The old and the new guest. A VMID that is not known yet is undefined. */
  readonly guests: readonly (number | undefined)[];
  /** The old guest's. */
  readonly pool: string | undefined;
  readonly storages: readonly string[];
  readonly migrates: boolean;
}

/** Gives a pool for the holder only if its privileges must come from there, since a pool's backup job would lock it. */
export async function checkPrivileges(
  { client, cluster }: LiveCluster,
  { kind, holder, guests, pool, storages, migrates }: Parties,
): Promise<{ obstacles: Obstacle[]; pool: string | undefined }> {
  const absentOn = async (path: string, needed: readonly string[]): Promise<string[]> => {
    const held = await privilegesOn(client, path);
    return needed.filter((privilege) => !(privilege in held));
  };
  // A container's hostname counts as a setting of its network.
  const onHolder = [
    ...ON_ALL,
    "VM.Allocate",
    ...(kind === "lxc" ? ["VM.Config.Network"] : []),
    ...(migrates ? ["VM.Migrate"] : []),
  ];
  const needs = [
    { path: `/vms/${holder}`, needed: onHolder, isNew: !cluster.guests.has(holder) },
    ...guests.map((vmid) => ({
      path: vmid ? `/vms/${vmid}` : "/vms",
      needed: [...ON_ALL, "VM.PowerMgmt"],
      isNew: !cluster.guests.has(vmid ?? 0),
    })),
    ...storages.map((name) => ({ path: `/storage/${name}`, needed: ON_STORAGES, isNew: false })),
  ];
  const [lacking, pooled] = [new Set<string>(), new Set<string>()];
  for (const { path, needed, isNew } of needs) {
    const absent = await absentOn(path, needed);
    if (absent.length === 0) continue;
    if (isNew && pool && (await absentOn(`/pool/${pool}`, absent)).length === 0) pooled.add(path);
    else lacking.add(`${listed(absent, absent.length)} on ${path}`);
  }
  const advice = [
    "Grant these to the credentials that tfpx uses.",
    [...lacking].some((each) => each.endsWith(`/vms/${holder}`)) &&
      `${holder} is for the guest that holds the volumes meanwhile, and TFPX_HOLDER_VMID chooses another VMID.`,
  ];
  return {
    obstacles: lacking.size > 0 ? [{ because: `the credentials lack ${[...lacking].join("; ")}`, advice }] : [],
    pool: pooled.has(`/vms/${holder}`) ? pool : undefined,
  };
}
