import * as z from "zod/mini";
import { caveat } from "../attributes.ts";
import type { Caveat, FileType, Provider } from "../schema.ts";
import { guestTypes } from "../table.ts";
import { isBefore } from "../version.ts";
import { ATTACHED_TYPES, NODE_TYPES } from "./attached.ts";
import { clonedVm, vm2 } from "./cloned-vm.ts";
import { bpgConnection } from "./connection.ts";
import { container } from "./container.ts";
import { bothNames, LONGEST_CONTAINER_MS } from "./guest.ts";
import { cannotRead, importId, memberships } from "./importing.ts";
import { vm } from "./vm.ts";

const fileSchema = z.object({ node_name: z.string(), datastore_id: z.string() });

const file: FileType = {
  nodeArgument: "node_name",
  whenNodeIsDown: "fails",
  read(attributes): ReturnType<FileType["read"]> {
    const { data } = fileSchema.safeParse(attributes);
    return data && { node: data.node_name, storage: data.datastore_id };
  },
};

/** Its Read takes any error for a missing file. */
const download: FileType = { ...file, whenNodeIsDown: "recreates", refetchArgument: "overwrite" };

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

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/;

export const bpg: Provider = {
  name: "bpg",
  connection: bpgConnection,
  guestTypes: guestTypes(vm, container, vm2, clonedVm),
  fileTypes: new Map([
    ["proxmox_virtual_environment_file", file],
    ...["download_file", "oci_image"].flatMap(bothNames).map((name) => [name, download] as const),
  ]),
  idHolders: new Map(),
  haTypes: new Map(
    bothNames("haresource").map((name) => [name, { guestArgument: "resource_id", stateArgument: "state" }]),
  ),
  attachedTypes: ATTACHED_TYPES,
  nodeTypes: NODE_TYPES,
  otherTypes: new Set([
    ...`${WITH_BOTH_NAMES} ${WITH_LONG_NAME}`.split(/\s+/).map((name) => bothNames(name)[0]),
    ...`${WITH_BOTH_NAMES} ${WITH_SHORT_NAME}`.split(/\s+/).map((name) => bothNames(name)[1]),
  ]),
  importer: {
    source: "bpg/proxmox",
    recommended: { version: "0.111.1", constraint: "~> 0.111.1" },
    writes: { qemu: vm, lxc: container },
    importId,
    cannotRead,
    memberships,
    settledByApply: /^(timeout_\w+|vm_id)$/,
    providerBlock: (endpoint, insecure) => ({ endpoint, insecure: insecure || undefined }),
    readingArguments: () => ({}),
  },
  versionFromState(type, attributes): string | undefined {
    if (!vm.names.includes(type) || !("acpi" in attributes)) return undefined;
    if (!("efi_disk" in attributes)) return "0.22.0";
    return "migrate" in attributes ? undefined : "0.29.0";
  },
  skipsVerificationByDefault: () => false,
  traits: () => ({
    confirmsVmids: true,
    failsOnWarnings: false,
    deadlinesMs: { qemu: 30 * 60_000, lxc: LONGEST_CONTAINER_MS },
  }),
  obstacle(_block, version, endpoint): Caveat | undefined {
    if (isBefore(version, "0.39.0"))
      return caveat("bpg/proxmox ignores proxies before 0.39", "Upgrade the provider to 0.39 or later.");
    if (!endpoint || !LOOPBACK.test(endpoint.url.hostname)) return undefined;
    return caveat(
      `bpg/proxmox uses no proxy for ${endpoint.url.hostname} (${endpoint.source})`,
      "Write the endpoint with any other name, such as the node's, even one that resolves to loopback.",
    );
  },
};
