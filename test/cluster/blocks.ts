import { PREFIX } from "./sandbox.ts";

export const MEMORY_MB = 128;

const slotsOf = (disks) => disks.map((size, index) => ({ slot: `scsi${index}`, size }));

/**
 * A guest as the scenarios describe it. `disks` are sizes in GiB from `scsi0` on, `nodeFrom` is an expression to write
 * in the place of `node`, `clone` is a template's VMID, and `mount` is the size of a container's `mp0`. No guest has a
 * network card, so none reaches a network.
 */
export function describeGuest({ nodes, vmids, pool, storage, settings }, index, given = {}) {
  const label = given.label ?? `guest${index}`;
  const defaults = { type: "qemu", vmid: vmids[index], node: nodes[0], disks: [1], running: false, extra: "" };
  return { ...defaults, label, name: `${PREFIX}${label}`, pool, storage, template: settings.ctTemplate, ...given };
}

const nodeOf = ({ node, nodeFrom }) => nodeFrom ?? `"${node}"`;

function bpgVm(guest) {
  const disks = slotsOf(guest.disks).map(
    ({ slot, size }) => `  disk {
    interface    = "${slot}"
    datastore_id = "${guest.storage}"
    file_format  = "raw"
    size         = ${size}
  }
`,
  );
  return `  name            = "${guest.name}"
  node_name       = ${nodeOf(guest)}
  vm_id           = ${guest.vmid}
  pool_id         = "${guest.pool}"
  started         = ${guest.running}
  on_boot         = false
  tags            = ["blue"]
  stop_on_destroy = true
${guest.clone ? `  clone {\n    vm_id = ${guest.clone}\n  }\n` : ""}  cpu {
    cores = 1
  }
  memory {
    dedicated = ${MEMORY_MB}
  }
${disks.join("")}`;
}

const bpgMount = ({ storage, mount }) => `  mount_point {
    volume = "${storage}"
    size   = "${mount}G"
    path   = "/data"
  }
`;

const bpgContainer = (guest) => `  node_name     = ${nodeOf(guest)}
  vm_id         = ${guest.vmid}
  pool_id       = "${guest.pool}"
  unprivileged  = true
  started       = false
  start_on_boot = false
  operating_system {
    template_file_id = "${guest.template}"
  }
  initialization {
    hostname = "${guest.name}"
  }
  memory {
    dedicated = ${MEMORY_MB}
  }
  disk {
    datastore_id = "${guest.storage}"
    size         = 2
  }
${guest.mount ? bpgMount(guest) : ""}`;

function telmateVm(guest) {
  const disks = slotsOf(guest.disks).map(
    ({ slot, size }) => `      ${slot} {
        disk {
          storage = "${guest.storage}"
          size    = "${size}G"
        }
      }
`,
  );
  return `  name            = "${guest.name}"
  target_node     = ${nodeOf(guest)}
  vmid            = ${guest.vmid}
  pool            = "${guest.pool}"
  vm_state        = "${guest.running ? "running" : "stopped"}"
  memory          = ${MEMORY_MB}
  scsihw          = "virtio-scsi-pci"
  qemu_os         = "l26"
  kvm             = false
  tags            = "blue"
  clone_wait      = 0
  additional_wait = 0
${guest.clone ? `  clone_id        = ${guest.clone}\n` : ""}  cpu {
    cores = 1
    type  = "qemu64"
  }
  startup_shutdown {}
  disks {
    scsi {
${disks.join("")}    }
  }
`;
}

const telmateMount = ({ storage, mount }) => `  mountpoint {
    key     = "0"
    slot    = 0
    storage = "${storage}"
    mp      = "/data"
    size    = "${mount}G"
  }
`;

const telmateContainer = (guest) => `  hostname     = "${guest.name}"
  target_node  = ${nodeOf(guest)}
  vmid         = ${guest.vmid}
  pool         = "${guest.pool}"
  ostemplate   = "${guest.template}"
  unprivileged = true
  cores        = 1
  memory       = ${MEMORY_MB}
  rootfs {
    storage = "${guest.storage}"
    size    = "2G"
  }
${guest.mount ? telmateMount(guest) : ""}`;

const TYPES = {
  bpg: {
    qemu: ["proxmox_virtual_environment_vm", bpgVm],
    lxc: ["proxmox_virtual_environment_container", bpgContainer],
  },
  telmate: { qemu: ["proxmox_vm_qemu", telmateVm], lxc: ["proxmox_lxc", telmateContainer] },
};

export const addressOf = (provider, { type, label }) => `${TYPES[provider.name][type][0]}.${label}`;

export function blockOf(provider, guest) {
  const [type, body] = TYPES[provider.name][guest.type];
  return `resource "${type}" "${guest.label}" {\n${body(guest)}${guest.extra}}\n`;
}

/** What `POST /nodes/NODE/qemu` takes to make that VM with no provider. */
export const vmConfigOf = ({ name, storage, disks }) => ({
  name,
  tags: "blue",
  cores: 1,
  memory: MEMORY_MB,
  scsihw: "virtio-scsi-pci",
  ...Object.fromEntries(slotsOf(disks).map(({ slot, size }) => [slot, `${storage}:${size},format=raw`])),
});

/** The part of bpg's state for such a VM that tfpx reads. */
export const bpgAttributesOf = ({ vmid, name, node, pool, storage, disks, running }) => ({
  id: String(vmid),
  vm_id: vmid,
  name,
  node_name: node,
  pool_id: pool,
  started: running,
  on_boot: false,
  tags: ["blue"],
  cpu: [{ cores: 1 }],
  memory: [{ dedicated: MEMORY_MB }],
  disk: slotsOf(disks).map(({ slot, size }) => ({ interface: slot, datastore_id: storage, file_format: "raw", size })),
});
