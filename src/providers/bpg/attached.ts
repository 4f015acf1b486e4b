import * as z from "zod/mini";
import type { AttachedType, Attachment } from "../attached.ts";
import { bothNames } from "./guest.ts";

const vmid = z.nullish(z.number());
const firewallSchema = z.object({ node_name: z.string(), vm_id: vmid, container_id: vmid });
const replicationSchema = z.object({ id: z.string(), target: z.string() });

/** The `id` of options and rules is a hash that takes in the node, but nothing reads it or compares it. */
const firewall: AttachedType = {
  nodeArgument: "node_name",
  role: "route",
  read(attributes): Attachment | undefined {
    const { data } = firewallSchema.safeParse(attributes);
    const guest = data?.vm_id || data?.container_id;
    return guest && data.node_name ? { vmid: guest, node: data.node_name } : undefined;
  },
};

const replication: AttachedType = {
  nodeArgument: "target",
  role: "replica",
  read(attributes): Attachment | undefined {
    const { data } = replicationSchema.safeParse(attributes);
    return data && { vmid: Number.parseInt(data.id, 10), node: data.target, job: data.id };
  },
};

/** HA resources and rules, pool memberships and backup jobs name a guest by its VMID alone, so no move concerns them. */
export const ATTACHED_TYPES: ReadonlyMap<string, AttachedType> = new Map([
  ...["alias", "ipset", "options", "rules"].map((name) => [bothNames(`firewall_${name}`)[0], firewall] as const),
  ...bothNames("replication").map((name) => [name, replication] as const),
]);

function naming(argument: string, names: string, prefix = ""): [string, string][] {
  return names
    .split(/\s+/)
    .flatMap((name) => bothNames(name).map((type): [string, string] => [prefix + type, argument]));
}

const APT = "apt_repository apt_standard_repository";
const RESOURCES = `acme_certificate ceph_pool certificate dns hosts network_linux_bond network_linux_bridge
  network_linux_vlan node_config node_disk_zfs node_firewall time`;
const DATA_SOURCES = "ceph_status container datastores dns file files hardware_pci hosts node node_config time vm vm2";

export const NODE_TYPES: ReadonlyMap<string, string> = new Map([
  ...naming("node_name", RESOURCES),
  ...naming("node", APT),
  ...naming("node_name", DATA_SOURCES, "data."),
  ...naming("node", APT, "data."),
]);
