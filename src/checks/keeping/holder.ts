// What a holder is made of. It only reads.
import type { LiveCluster } from "../../project/clusters.ts";
import { FIRST_HOLDER_VMID } from "../../project/keeping/record.ts";
import { notedSize } from "../../pve/drives.ts";
import { vmidExists } from "../../pve/guests.ts";
import { GIB } from "../../pve/sizes.ts";
import { contentSchema } from "../../pve/volumes.ts";
import { UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import { byteOrder } from "../../support/text.ts";
import type { SeenGuest } from "../impact/reading.ts";

const HOLDER_VMIDS = 100_000_000;
const USUAL_ROOT_GIB = 4;

/** By default it ends in the guest's own VMID. */
export function firstHolderVmid(own: number, { TFPX_HOLDER_VMID: given }: Environment): number {
  if (!given) return FIRST_HOLDER_VMID + (own % HOLDER_VMIDS);
  if (/^[1-9]\d{2,8}$/.test(given)) return Number(given);
  throw new UserError("TFPX_HOLDER_VMID is no VMID", "Set it to a number from 100 to 999999999, or unset it.");
}

/** The first that is free and not in `taken`, to which it is added. */
export async function chooseHolderVmid(
  { client }: LiveCluster,
  first: number,
  taken: Set<number | undefined>,
): Promise<number> {
  for (let vmid = first; ; vmid++) {
    if (taken.has(vmid)) continue;
    taken.add(vmid);
    if (!(await vmidExists(client, vmid))) return vmid;
  }
}

/** PVE makes no container without a template. The guest's own fits its root disk's size; failing that, the smallest does. */
export async function chooseRoot(
  { client, cluster }: LiveCluster,
  guest: SeenGuest,
  storage: string,
): Promise<{ ostemplate: string; rootfs: string } | undefined> {
  const { live, type, change, disks } = guest;
  const templates = [];
  for (const { name, available, content } of cluster.storages.get(live.node)?.values() ?? [])
    if (available && content.includes("vztmpl"))
      templates.push(
        ...(await client.get(["nodes", live.node, "storage", name, "content"], contentSchema, { content: "vztmpl" })),
      );
  const own = type.volumes(change.before ?? {}).map(({ volume }) => volume);
  const chosen =
    templates.find(({ volid }) => own.includes(volid)) ??
    templates.toSorted((a, b) => (a.size ?? 0) - (b.size ?? 0) || byteOrder(a.volid, b.volid))[0];
  const root = disks.slots.get("rootfs")?.inForce;
  const size = Math.ceil(((root && notedSize(root)) ?? 0) / GIB) || USUAL_ROOT_GIB;
  return chosen && { ostemplate: chosen.volid, rootfs: `${storage}:${size}` };
}
