import { BPG_OLD, TELMATE, TELMATE_2, TELMATE_RC6 } from "./providers.ts";

/** Every live cluster starts with these on alder, with their disks on `ceph`. */
export const TEMPLATES = [
  { vmid: 9000, name: "vm-template", template: true },
  { vmid: 9001, name: "ct-template", template: true, type: "lxc" },
];

const quoted = (value) => JSON.stringify(value);

const bpgVm = (provider, { label, name, node, vmid, extra }) => `resource "proxmox_virtual_environment_vm" "${label}" {
  name      = ${name}
  node_name = ${node}
  vm_id     = ${vmid}
  clone {
    vm_id     = 9000
    node_name = "alder"
  }
  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    file_format  = "raw"
    size         = 8
  }
  network_device {
    bridge = "vmbr0"
  }
${provider === BPG_OLD ? '  vga {\n    type = "std"\n  }\n' : ""}${extra}}
`;

const bpgContainer = (
  _provider,
  { label, name, node, vmid, extra },
) => `resource "proxmox_virtual_environment_container" "${label}" {
  node_name    = ${node}
  vm_id        = ${vmid}
  unprivileged = true
  operating_system {
    template_file_id = "local:vztmpl/debian-12.tar.zst"
    type             = "debian"
  }
  disk {
    datastore_id = "ceph"
    size         = 8
  }
  initialization {
    hostname = ${name}
  }
  network_interface {
    name = "eth0"
  }
${extra}}
`;

const TELMATE_2_DEVICES = `  disk {
    type    = "scsi"
    storage = "ceph"
    size    = "8G"
  }
  network {
    model  = "virtio"
    bridge = "vmbr0"
  }
`;

const TELMATE_3_DEVICES = `  disks {
    scsi {
      scsi0 {
        disk {
          storage = "ceph"
          size    = "8G"
        }
      }
    }
  }
  network {
    id     = 0
    model  = "virtio"
    bridge = "vmbr0"
  }
`;

/** Without these, the newest Telmate has a standing diff. */
const TELMATE_DEFAULTS = "  cpu {\n    cores = 1\n  }\n  startup_shutdown {}\n";

const telmateVm = (provider, { label, name, node, vmid, extra }) => `resource "proxmox_vm_qemu" "${label}" {
  name            = ${name}
  target_node     = ${node}
  vmid            = ${vmid}
  clone           = "vm-template"
  memory          = 2048
  scsihw          = "virtio-scsi-single"
  qemu_os         = "l26"
  clone_wait      = 0
  additional_wait = 0
${provider === TELMATE_2 ? TELMATE_2_DEVICES : TELMATE_3_DEVICES}${provider === TELMATE ? TELMATE_DEFAULTS : ""}${extra}}
`;

// 3.0.1-rc6 starts a new container twice, which PVE refuses, so there it stays stopped.
const telmateContainer = (provider, { label, name, node, vmid, extra }) => `resource "proxmox_lxc" "${label}" {
  hostname     = ${name}
  target_node  = ${node}
  vmid         = ${vmid}
  ostemplate   = "local:vztmpl/debian-12.tar.zst"
  unprivileged = true
  cores        = 1
  start        = ${provider !== TELMATE_RC6}
  rootfs {
    storage = "ceph"
    size    = "8G"
  }
  network {
    name   = "eth0"
    bridge = "vmbr0"
    ip     = "dhcp"
  }
${extra}}
`;

function withDefaults({ label, name = quoted(label), node = quoted("alder"), vmid, extra = "" }) {
  return { label, name, node, vmid, extra: extra && `  ${extra}\n` };
}

/** A cloned VM that plans empty once applied. `name`, `node` and `vmid` are HCL expressions; `extra` is more body. */
export function vmResource(provider, options = {}) {
  const write = provider.name === "bpg" ? bpgVm : telmateVm;
  return write(provider, withDefaults({ label: "vm", vmid: 101, ...options }));
}

/** The same for a container made from a template file. */
export function containerResource(provider, options = {}) {
  const write = provider.name === "bpg" ? bpgContainer : telmateContainer;
  return write(provider, withDefaults({ label: "ct", vmid: 201, ...options }));
}

export const vmAddress = (provider, label = "vm") =>
  `${provider.name === "bpg" ? "proxmox_virtual_environment_vm" : "proxmox_vm_qemu"}.${label}`;

export const containerAddress = (provider, label = "ct") =>
  `${provider.name === "bpg" ? "proxmox_virtual_environment_container" : "proxmox_lxc"}.${label}`;
