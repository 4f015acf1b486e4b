import * as z from "zod/mini";
import type { JsonObject } from "../terraform/state.ts";
import { blocks, lowerCased, optionalText, volumesIn } from "./attributes.ts";
import type { FileType, Forecast, GuestType, Provider, Situation, StoredGuest } from "./provider.ts";
import { isBefore } from "./version.ts";

const cards = blocks({ mac_address: optionalText });

const guestSchema = z.object({
  // `vm_id` can be -1 or unset; `id` is always the VMID.
  id: z.coerce.number().check(z.minimum(1)),
  node_name: z.string().check(z.minLength(1)),
  name: optionalText,
  initialization: blocks({ hostname: optionalText }),
  smbios: blocks({ uuid: optionalText }),
  network_device: cards,
  network_interface: cards,
});

const cloneSchema = blocks({ vm_id: z.number(), node_name: optionalText });
const fileSchema = z.object({ node_name: z.string(), datastore_id: z.string() });

function read(attributes: JsonObject): StoredGuest | undefined {
  const { data } = guestSchema.safeParse(attributes);
  return (
    data && {
      vmid: data.id,
      node: data.node_name,
      name: data.name ?? data.initialization[0]?.hostname,
      uuid: data.smbios[0]?.uuid?.toLowerCase(),
      macs: lowerCased([...data.network_device, ...data.network_interface].map((card) => card.mac_address)),
    }
  );
}

/** For a type whose Read asks only the node in state. */
function askingStoredNode({ stored, live, accepts, isOnline }: Situation, ifChanged: Forecast): Forecast {
  if (stored !== live) return isOnline(stored) ? "duplicate" : "fail-node-down";
  return accepts(live) ? "nothing" : ifChanged;
}

const common = {
  nodeArguments: ["node_name"],
  nodeOutputs: [],
  read,
  attributesOn: (node) => ({ node_name: node }),
  volumes: ({ initialization, cdrom, hook_script_file_id, disk, operating_system }) => [
    ...volumesIn([initialization ?? null, cdrom ?? null, hook_script_file_id ?? null]).map((volume) => ({
      volume,
      neededTo: "start" as const,
    })),
    ...volumesIn([disk ?? null, operating_system ?? null]).map((volume) => ({ volume, neededTo: "rebuild" as const })),
  ],
  clone: () => ({ vmid: "clone[0].vm_id", node: "clone[0].node_name", looksOn: "own-node" }),
  localCloneSource: ({ clone }) => cloneSchema.parse(clone).find(({ node_name }) => !node_name)?.vm_id,
} satisfies Partial<GuestType>;

const vm: GuestType = {
  ...common,
  kind: "qemu",
  vmidArgument: "vm_id",
  nameArgument: "name",
  templateArgument: "template",
  diskArguments: ["disk", "efi_disk", "tpm_state"],
  storageArguments: /^(clone|initialization)\.datastore_id$/,
  creationOnly: /^(clone\[|disk\[\d+\]\.file_id$|initialization\[0\]\.\w+_data_file_id$)/,
  replacingFileArguments: /^(initialization\[0\]\.(user|vendor|network|meta)_data_file_id|disk\[\d+\]\.file_id)$/,
  forecast(situation): Forecast {
    const { version, live, accepts, isTrue } = situation;
    if (isBefore(version, "0.23.0")) return askingStoredNode(situation, "replace");
    if (accepts(live)) return "nothing";
    return isTrue("migrate") && !isBefore(version, "0.30.0") ? "migrate" : "replace";
  },
};

const container: GuestType = {
  ...common,
  kind: "lxc",
  vmidArgument: "vm_id",
  nameArgument: "initialization[0].hostname",
  templateArgument: "template",
  diskArguments: ["disk", "mount_point"],
  storageArguments: /^clone\.datastore_id$/,
  creationOnly: /^(clone\[|pool_id$|operating_system\[0\]\.template_file_id$|initialization\[0\]\.user_account\[)/,
  replacingFileArguments: /^operating_system\[0\]\.template_file_id$/,
  forecast: (situation) => askingStoredNode(situation, "replace"),
};

const clonedVm: GuestType = {
  ...common,
  kind: "qemu",
  vmidArgument: "id",
  nameArgument: "name",
  diskArguments: ["disk"],
  storageArguments: /^clone\.target_datastore$/,
  creationOnly: /^clone$/,
  clone: () => ({ vmid: "clone.source_vm_id", node: "clone.source_node_name", looksOn: "own-node" }),
  forecast: (situation) => askingStoredNode(situation, "replace"),
};

/** Its update neither migrates nor replaces, and then fails to read the VM back. */
const vm2: GuestType = {
  ...clonedVm,
  diskArguments: [],
  clone: () => ({ vmid: "clone.id", looksOn: "own-node" }),
  forecast: (situation) => askingStoredNode(situation, "fail-to-move"),
};

function fileType(whenNodeIsDown: FileType["whenNodeIsDown"]): FileType {
  return {
    nodeArgument: "node_name",
    whenNodeIsDown,
    ...(whenNodeIsDown === "recreates" && { refetchArgument: "overwrite" }),
    read(attributes): ReturnType<FileType["read"]> {
      const { data } = fileSchema.safeParse(attributes);
      return data && { node: data.node_name, storage: data.datastore_id };
    },
  };
}

/** Types built on the plugin framework also go by a short name. */
function withAlias<Type>(name: string, type: Type): [string, Type][] {
  return [
    [`proxmox_virtual_environment_${name}`, type],
    [`proxmox_${name}`, type],
  ];
}

const WITH_BOTH_NAMES = `acl acme_account acme_certificate acme_dns_plugin apt_repository apt_standard_repository
  cluster_options hagroup hardware_mapping_dir hardware_mapping_pci hardware_mapping_usb harule
  metrics_server network_linux_bridge network_linux_vlan node_firewall pool_membership realm_ldap
  realm_openid realm_sync replication sdn_applier sdn_fabric_node_openfabric sdn_fabric_node_ospf
  sdn_fabric_openfabric sdn_fabric_ospf sdn_subnet sdn_vnet sdn_zone_evpn sdn_zone_qinq
  sdn_zone_simple sdn_zone_vlan sdn_zone_vxlan storage_cifs storage_directory storage_lvm
  storage_lvmthin storage_nfs storage_pbs storage_zfspool user_token`;
const WITH_LONG_NAME = `certificate cluster_firewall cluster_firewall_security_group dns firewall_alias firewall_ipset
  firewall_options firewall_rules group hosts pool role time user`;
const WITH_SHORT_NAME = `backup_job ceph_pool network_linux_bond node_config node_disk_zfs sdn_controller_evpn`;

export const bpg: Provider = {
  name: "bpg",
  guestTypes: new Map([
    ["proxmox_virtual_environment_vm", vm],
    ["proxmox_virtual_environment_container", container],
    ["proxmox_virtual_environment_vm2", vm2],
    ["proxmox_vm", vm2],
    ...withAlias("cloned_vm", clonedVm),
  ]),
  fileTypes: new Map([
    ["proxmox_virtual_environment_file", fileType("fails")],
    // Their Read takes any error for a missing file.
    ...withAlias("download_file", fileType("recreates")),
    ...withAlias("oci_image", fileType("recreates")),
  ]),
  idHolders: new Map(),
  haTypes: new Map(withAlias("haresource", { guestArgument: "resource_id", stateArgument: "state" })),
  otherTypes: new Set([
    ...`${WITH_BOTH_NAMES} ${WITH_LONG_NAME}`.split(/\s+/).map((name) => `proxmox_virtual_environment_${name}`),
    ...`${WITH_BOTH_NAMES} ${WITH_SHORT_NAME}`.split(/\s+/).map((name) => `proxmox_${name}`),
  ]),
  versionFromState(type, attributes): string | undefined {
    if (type !== "proxmox_virtual_environment_vm" || !("acpi" in attributes)) return undefined;
    if (!("efi_disk" in attributes)) return "0.22.0";
    return "migrate" in attributes ? undefined : "0.29.0";
  },
  skipsVerificationByDefault: () => false,
};
