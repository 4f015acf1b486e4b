import * as z from "zod/mini";
import type { Json, JsonObject } from "../terraform/state.ts";
import { blocks, lowerCased, optionalText, volumesIn } from "./attributes.ts";
import type { Forecast, GuestType, Provider, StoredGuest } from "./provider.ts";
import { isBefore, type Version } from "./version.ts";

/** `NODE/qemu/VMID` or `NODE/lxc/VMID`. Before 3.0.1-rc7, it is the only place that surely has the VMID. */
const ID = /^([^/]+)(\/\w+\/(\d+))$/;

const nodesSchema = z.object({
  id: z.string().check(z.regex(ID)),
  target_node: optionalText,
  current_node: optionalText,
  target_nodes: z.catch(z.array(z.string()), []),
});

const marksSchema = z.object({
  name: optionalText,
  hostname: optionalText,
  smbios: blocks({ uuid: optionalText }),
  network: blocks({ macaddr: optionalText, hwaddr: optionalText, mac: optionalText }),
});

function read(attributes: JsonObject): StoredGuest | undefined {
  const { data } = nodesSchema.safeParse(attributes);
  if (!data) return undefined;
  const [, node = "", , vmid] = ID.exec(data.id) ?? [];
  const { name, hostname, smbios, network } = marksSchema.parse(attributes);
  return {
    vmid: Number(vmid),
    // From 3.0.1-rc1 to rc6 a refresh corrects only `id`, while the plan compares `target_node`.
    node: data.target_node ?? node,
    name: name ?? hostname,
    uuid: smbios[0]?.uuid?.toLowerCase(),
    macs: lowerCased(network.map((card) => card.macaddr ?? card.hwaddr ?? card.mac)),
  };
}

function attributesOn(node: string, attributes: JsonObject, choices: readonly string[]): JsonObject {
  const { id, target_node, current_node, target_nodes } = nodesSchema.parse(attributes);
  const updated: Record<string, Json> = { id: id.replace(ID, (_, _old, rest) => node + rest) };
  if (target_node) updated.target_node = node;
  if (current_node) updated.current_node = node;
  // A refresh collapses a set that lacks the node, and the plan would then widen it again.
  const wanted = [choices, target_nodes, [node]].find((nodes) => nodes.includes(node)) ?? [];
  const isSameSet = wanted.length === target_nodes.length && wanted.every((each) => target_nodes.includes(each));
  if (target_nodes.length > 0 && !isSameSet) updated.target_nodes = wanted;
  return updated;
}

function followsMoves(version: Version): boolean {
  return isBefore(version, "3.0.0") || !isBefore(version, "3.0.1-rc7");
}

const common = {
  nodeArguments: ["target_node", "target_nodes"],
  nodeOutputs: ["id", "current_node"],
  vmidArgument: "vmid",
  read,
  attributesOn,
  volumes: ({ cicustom, iso, disk, disks, hookscript, ostemplate }) => [
    ...volumesIn([cicustom, iso, disk, disks, hookscript].map((value) => value ?? null)).map((volume) => ({
      volume,
      neededTo: "start" as const,
    })),
    ...volumesIn(ostemplate).map((volume) => ({ volume, neededTo: "rebuild" as const })),
  ],
  localCloneSource: () => undefined,
} satisfies Partial<GuestType>;

const qemu: GuestType = {
  ...common,
  kind: "qemu",
  diskArguments: ["disk", "disks", "efidisk", "tpm_state"],
  storageArguments: /^(cloudinit_cdrom_storage|disk\.storage|disks\.\w+\.\w+\.cloudinit\.storage)$/,
  creationOnly:
    /^(clone|clone_id|full_clone|pxe|iso|cicustom|ssh_user|os_network_config|force_recreate_on_change_of)$|^(efidisk|tpm_state)\[/,
  takesOverNamesakeBefore: "3.0.2-rc05",
  clone: () => ({ vmid: "clone_id", name: "clone", looksOn: "cluster" }),
  nameArgument: "name",
  forecast({ version, stored, live, accepts }): Forecast {
    if (followsMoves(version)) return accepts(live) ? "nothing" : "migrate";
    if (accepts(stored)) return "nothing";
    return accepts(live) ? "update" : "fail-to-move";
  },
};

const lxc: GuestType = {
  ...common,
  kind: "lxc",
  nameArgument: "hostname",
  diskArguments: ["rootfs", "mountpoint"],
  storageArguments: /^clone_storage$/,
  creationOnly: /^(ostemplate|clone|clone_storage|password|ssh_public_keys|rootfs\[0\]\.storage)$/,
  clone: (version) =>
    isBefore(version, "3.0.1-rc7") ? { vmid: "clone", looksOn: "own-node" } : { name: "clone", looksOn: "cluster" },
  templateArgument: "template",
  forecast({ version, live, accepts }): Forecast {
    if (accepts(live)) return "nothing";
    return isBefore(version, "3.0.1-rc7") ? "replace" : "stuck";
  },
  localCloneSource: ({ clone }, version) => (isBefore(version, "3.0.1-rc7") && Number(clone)) || undefined,
};

const lxcGuest: GuestType = {
  ...common,
  kind: "lxc",
  vmidArgument: "guest_id",
  diskArguments: ["root_mount", "mount", "mounts"],
  creationOnly: /^(clone\[|template\[|password$|ssh_public_keys?$)/,
  clone: () => ({ vmid: "clone[0].id", name: "clone[0].name", looksOn: "cluster" }),
  nameArgument: "name",
  forecast: ({ live, accepts }) => (accepts(live) ? "nothing" : "stuck"),
};

export const telmate: Provider = {
  name: "telmate",
  guestTypes: new Map([
    ["proxmox_vm_qemu", qemu],
    ["proxmox_lxc", lxc],
    ["proxmox_lxc_guest", lxcGuest],
  ]),
  fileTypes: new Map(),
  idHolders: new Map([["proxmox_lxc_disk", "container"]]),
  haTypes: new Map(),
  otherTypes: new Set(["proxmox_cloud_init_disk", "proxmox_pool", "proxmox_storage_iso"]),
  versionFromState(type, attributes): string | undefined {
    if ("current_node" in attributes || type === "proxmox_lxc_guest") return undefined;
    if (type === "proxmox_vm_qemu" && "disks" in attributes) return "3.0.1-rc6";
    return "disk" in attributes || "rootfs" in attributes ? "2.9.14" : undefined;
  },
  skipsVerificationByDefault: (version) => isBefore(version, "3.0.1-rc6"),
};
