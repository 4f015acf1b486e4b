import { connectionEnvironment, TELMATE, TELMATE_2 } from "./providers.ts";

/** bpg uses no proxy for `localhost` or a loopback address, but does for any other name. The gate never looks it up. */
export const GATED_ENDPOINT = "https://pve.localhost:8006";

/** The variables with which tfpx puts a provider behind the gate, on its way to the simulator. */
export function gatedEnvironment(provider, cluster) {
  return { ...connectionEnvironment(provider, cluster, GATED_ENDPOINT), TFPX_ENDPOINT: cluster.endpoint };
}

const NODES = ["alder", "birch", "cedar"];

/** A VM template of 8 + 4 GiB with a cloud-init drive and an agent. */
function vmTemplate(index, storage) {
  const config = { scsi0: `${storage}:8`, scsi1: `${storage}:4`, ide2: `${storage}:cloudinit`, agent: "1" };
  return { vmid: 9000 + index, name: `template-${index}`, node: NODES[index], template: true, config };
}

const LAYOUTS = {
  shared: { storage: "ceph", templates: [vmTemplate(0, "ceph")], source: "0" },
  local: {
    storage: "local-lvm",
    templates: NODES.map((_, index) => vmTemplate(index, "local-lvm")),
    source: "count.index % 3",
  },
  migrated: { storage: "local-lvm", templates: [vmTemplate(0, "local-lvm")], source: "0" },
  containers: { storage: "ceph", templates: [{ vmid: 9000, name: "template-0", type: "lxc", template: true }] },
};

const bpgVm = ({ storage, source }) => `resource "proxmox_virtual_environment_vm" "guest" {
  count     = local.count
  name      = "guest-\${count.index}"
  node_name = element(local.nodes, count.index + local.first_node)
  vm_id     = local.vmids[count.index]
  clone {
    vm_id     = 9000 + ${source}
    node_name = local.nodes[${source}]
  }
  agent {
    enabled = true
  }
  disk {
    interface    = "scsi0"
    datastore_id = "${storage}"
    file_format  = "raw"
    size         = 10
  }
  disk {
    interface    = "scsi1"
    datastore_id = "${storage}"
    file_format  = "raw"
    size         = 4
  }
  network_device {
    bridge = "vmbr0"
  }
  vga {
    type = "std"
  }
}
`;

const bpgContainer = ({ storage }) => `resource "proxmox_virtual_environment_container" "guest" {
  count        = local.count
  node_name    = "alder"
  vm_id        = local.vmids[count.index]
  clone {
    vm_id        = 9000
    datastore_id = "${storage}"
  }
  initialization {
    hostname = "guest-\${count.index}"
  }
}
`;

const telmateDisk = (slot, storage, size) => `      ${slot} {
        disk {
          storage = "${storage}"
          size    = "${size}"
        }
      }`;

const telmateVm = ({ storage, source }, provider, scale) => `resource "proxmox_vm_qemu" "guest" {
  count           = local.count
  name            = "guest-\${count.index}"
  target_node     = element(local.nodes, count.index + local.first_node)
  vmid            = local.vmids[count.index]
  clone           = "template-\${${source}}"
  memory          = 2048
  scsihw          = "virtio-scsi-single"
  qemu_os         = "l26"
  agent           = 1
  skip_ipv6       = true
  ipconfig0       = "ip=dhcp"
  clone_wait      = ${Math.round(10 * scale)}
  additional_wait = ${Math.round(5 * scale)}
  disks {
    ide {
      ide2 {
        cloudinit {
          storage = "${storage}"
        }
      }
    }
    scsi {
${telmateDisk("scsi0", storage, "10G")}
${telmateDisk("scsi1", storage, "4G")}
    }
  }
  network {
    id     = 0
    model  = "virtio"
    bridge = "vmbr0"
  }
${provider === TELMATE ? "  cpu {\n    cores = 1\n  }\n  startup_shutdown {}\n" : ""}}
`;

const telmateContainer = ({ storage }, provider) => `resource "proxmox_lxc" "guest" {
  count        = local.count
  hostname     = "guest-\${count.index}"
  target_node  = "alder"
  vmid         = local.vmids[count.index]
  clone        = "${provider === TELMATE_2 ? 9000 : "template-0"}"
  full         = true
  unprivileged = true
  cores        = 1
  rootfs {
    storage = "${storage}"
    size    = "8G"
  }
  network {
    name   = "eth0"
    bridge = "vmbr0"
    ip     = "dhcp"
  }
}
`;

/**
 * The templates and the files for `count` full clones, spread over three nodes, of which each VM grows one disk.
 * `layout` is `shared`, `local` (a template on each node), `migrated` (one local template) or `containers`.
 * `vmidOf` returns null to let the provider choose. Telmate's fixed sleeps shrink with `scale`.
 */
export function batch(provider, { layout, count, vmidOf = (index) => 200 + index, firstNode = 0, scale = 0 }) {
  const [vm, container] = provider.name === "bpg" ? [bpgVm, bpgContainer] : [telmateVm, telmateContainer];
  const vmids = Array.from({ length: count }, (_, index) => vmidOf(index));
  const locals = `locals {
  count      = ${count}
  nodes      = ${JSON.stringify(NODES)}
  first_node = ${firstNode}
  vmids      = ${JSON.stringify(vmids)}
}
`;
  const block = provider.name === "telmate" ? 'provider "proxmox" {\n  pm_parallel = 12\n}\n' : "";
  const resource = (layout === "containers" ? container : vm)(LAYOUTS[layout], provider, scale);
  return { guests: LAYOUTS[layout].templates, files: { "main.tf": [block, locals, resource].join("\n") } };
}
