import { formatModule, parseAddress } from "../../src/terraform/address.ts";

export const BPG_VM = "proxmox_virtual_environment_vm";
export const BPG_CONTAINER = "proxmox_virtual_environment_container";

const isTelmate = (type) => /^proxmox_(vm_qemu|lxc)/.test(type);

function attributesOf(type, { kind, vmid, node, name }) {
  if (isTelmate(type)) {
    return { id: `${node}/${kind}/${vmid}`, target_node: node, [type === "proxmox_lxc" ? "hostname" : "name"]: name };
  }
  return {
    id: String(vmid),
    node_name: node,
    ...(kind === "lxc" ? { initialization: [{ hostname: name }] } : { name }),
  };
}

/** Completes `{address: node}` with a VMID, a name and the least attributes that tfpx needs of each type. */
export function describeGuests(guests) {
  return Object.entries(guests).map(([address, given], index) => {
    const { type } = parseAddress(address);
    const guest = {
      address,
      kind: /lxc|container/.test(type) ? "lxc" : "qemu",
      vmid: 100 + index,
      name: `guest-${index}`,
      ...(typeof given === "string" ? { node: given } : given),
    };
    return { ...guest, attributes: { ...attributesOf(type, guest), ...guest.attributes } };
  });
}

/** The text of a state with these `{address, attributes, provider, sensitive, status}`. */
export function stateOf(instances) {
  const resources = new Map();
  for (const { address, attributes, provider = "", sensitive = [], status } of instances) {
    const { module, mode, type, name, key } = parseAddress(address);
    const block = JSON.stringify([module, type, name]);
    const source = `provider["registry.opentofu.org/${isTelmate(type) ? "telmate" : "bpg"}/proxmox"]${provider}`;
    if (!resources.has(block)) {
      resources.set(block, {
        module: formatModule(module) || undefined,
        mode,
        type,
        name,
        provider: source,
        instances: [],
      });
    }
    const sensitive_attributes = sensitive.map((value) => [{ type: "get_attr", value }]);
    resources
      .get(block)
      .instances.push({ index_key: key, status, schema_version: 0, attributes, sensitive_attributes });
  }
  const lineage = "00000000-0000-4000-8000-000000000000";
  return `${JSON.stringify({ version: 4, serial: 1, lineage, outputs: {}, resources: [...resources.values()] }, null, 2)}\n`;
}
