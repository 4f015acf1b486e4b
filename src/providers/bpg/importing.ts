// What an import for bpg needs beside the tables of fields.

import * as z from "zod/mini";
import { expression } from "../../hcl/block.ts";
import type { Guest } from "../../pve/cluster.ts";
import { isSlot } from "../../pve/drives.ts";
import type { HaMembership } from "../../pve/guest-config.ts";
import { caveat, optionalText } from "../attributes.ts";
import type { Caveat, Membership } from "../schema.ts";
import { Settings } from "../settings.ts";
import { isBefore, type Version } from "../version.ts";
import { bothNames } from "./guest.ts";

type Config = Readonly<Record<string, string>>;

/** Before this, an import left defaults unset, and the apply that set them restarted the VM. */
const IMPORT_BLOCKS_SINCE = "0.108.0";
const SHORT_NAMES_SINCE = "0.100.0";
const SPEEDS = ["mbps_rd", "mbps_wr", "mbps_rd_max", "mbps_wr_max"];

const count = z.catch(z.optional(z.coerce.number()), undefined);
const haOptionsSchema = z.object({ comment: optionalText, max_restart: count, max_relocate: count, failback: count });

/** A `numa` block needs `cpu.numa`, which an import does not read from a VM with the default CPU. */
export function importId({ node, vmid }: Guest, version: Version, config: Config): string | undefined {
  const isCpuRead = Number(config.cores) > 1 || Number(config.sockets) > 1;
  const needsCpu = new Settings(config).numbered("numa").length > 0;
  return isBefore(version, IMPORT_BLOCKS_SINCE) || (needsCpu && !isCpuRead) ? undefined : `${node}/${vmid}`;
}

/** PVE accepts these, and the provider fails to decode its answer. */
export function cannotRead({ type }: Guest, config: Config): Caveat | undefined {
  const because = (what: string, remedy: string): Caveat =>
    caveat(`bpg cannot read ${what}, so its block would fail every plan`, `${remedy} in PVE, and run tfpx again.`);
  if (type === "lxc") {
    // PVE then gives the limit, which is text, as the number of CPUs in the container's status.
    const hasOnlyLimit = Number(config.cpulimit) > 0 && config.cores === undefined;
    return hasOnlyLimit ? because("a container that has cpulimit and no cores", "Set its cores") : undefined;
  }
  if (config.memory?.includes("=")) return because("its memory, which is not a plain number", "Set its memory again");
  const settings = new Settings(config);
  const [speed] = Object.keys(config)
    .filter(isSlot)
    .flatMap((slot) =>
      SPEEDS.flatMap((name) => (settings.drive(slot).options[name]?.includes(".") ? `${name} of ${slot}` : [])),
    );
  return speed ? because(`the fraction in its ${speed}`, "Make that a whole number") : undefined;
}

/** An import never reads a container's `pool_id`, and setting that replaces it. The id of a membership cannot hold a nested pool. */
export function needsPoolMembership({ type, pool }: Guest, version: Version): boolean {
  return type === "lxc" && !!pool && !pool.includes("/") && !isBefore(version, IMPORT_BLOCKS_SINCE);
}

export function memberships(
  guest: Guest,
  ha: HaMembership | undefined,
  version: Version,
  address: string,
): Membership[] {
  const typeOf = (name: string): string => bothNames(name)[isBefore(version, SHORT_NAMES_SINCE) ? 0 : 1];
  const found: Membership[] = [];
  if (ha) {
    const prefix = guest.type === "lxc" ? "ct" : "vm";
    const { state, group } = ha;
    const { comment, max_restart, max_relocate, failback } = haOptionsSchema.parse(ha.entry ?? {});
    const isTidy = comment === comment?.trim();
    found.push({
      type: typeOf("haresource"),
      importId: `${prefix}:${guest.vmid}`,
      fields: {
        resource_id: expression(`"${prefix}:\${${address}.vm_id}"`),
        state: state === "enabled" ? "started" : state,
        group,
        comment: comment?.trim() || undefined,
        max_restart,
        max_relocate,
        failback: failback === undefined || isBefore(version, "0.107.0") ? undefined : failback !== 0,
      },
      // The provider refuses a comment with space at either end.
      ignored: isTidy ? [] : ["comment"],
    });
  }
  if (needsPoolMembership(guest, version)) {
    const fields = { pool_id: guest.pool, vm_id: expression(`${address}.vm_id`) };
    found.push({ type: typeOf("pool_membership"), importId: `${guest.pool}/vm/${guest.vmid}`, fields, ignored: [] });
  }
  return found;
}
