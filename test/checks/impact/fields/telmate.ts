import { TELMATE_2, TELMATE_RC6 } from "../../../providers-live/support/providers.ts";
import { COMPUTED, each, restarted, set, under, withGiven } from "./cases.ts";

const isVersion3 = (provider) => provider !== TELMATE_2;
const isRecent = (provider) => isVersion3(provider) && provider !== TELMATE_RC6;
/** As if Telmate had never written the guest. */
const without = (key) => (cluster, vmid) => delete cluster.guest(vmid).config[key];

const KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)} test`;
const VMID = { from: (vmid) => vmid, to: (vmid) => vmid + 5000 };
const SHARED = { target_node: { from: "alder", to: "birch" }, tags: "blue", pool: "lab", description: "notes" };
const HA = { hastate: "started", hagroup: { to: "first", given: { hastate: "started" } } };

const DRIVE = {
  asyncio: "native",
  cache: "writeback",
  serial: "abc",
  wwn: "0x5000000000000001",
  ...each("mbps_r_concurrent mbps_r_burst mbps_wr_concurrent mbps_wr_burst", 20),
  ...each(
    "iops_r_concurrent iops_r_burst iops_wr_concurrent iops_wr_burst iops_r_burst_length iops_wr_burst_length",
    100,
  ),
};
const VOLUME = {
  ...DRIVE,
  storage: { from: "ceph", to: "local-lvm" },
  size: { from: "8G", to: "9G" },
  id: COMPUTED,
  linked_disk_id: COMPUTED,
};
const CEPH = { storage: "ceph", size: "8G" };
const ISO = "local:iso/a.iso";
const SLOTS = ["ide.ide0", "sata.sata0", "scsi.scsi0", "virtio.virtio0"].map((slot) => `disks.${slot}`);

const slotValues = (slot) =>
  under(slot, {
    "cdrom.iso": { from: ISO, to: "local:iso/b.iso" },
    "cdrom.passthrough": { from: false, to: true },
    "cloudinit.storage": { from: "ceph", to: "local-lvm", given: { ipconfig0: "ip=dhcp" } },
    ...under("disk", { ...VOLUME, format: { from: "raw", to: "qcow2", given: { [`${slot}.disk.storage`]: "nas" } } }),
    ...under("passthrough", { ...DRIVE, file: { from: "/dev/sdx", to: "/dev/sdy" }, size: COMPUTED }),
    ignore: { to: true, isNewBlock: true },
  });

/** The guest's own disk is in a slot that no case uses. */
const SYSTEM = "disks.scsi.scsi5.disk";
const DATA = "disks.scsi.scsi1.disk";
const LISTED = { disks: null, "disk.size": "8G" };
const FLAGS = "backup discard emulatessd iothread readonly replicate";
const HOTPLUG = { hotplug: "network,disk,usb,memory,cpu", memory: 2048, "cpu.numa": true, "cpu.cores": 4 };
const CLONED = { pxe: null, boot: null };

const listedDisk = () =>
  withGiven(LISTED, {
    ...under("disk", {
      ...VOLUME,
      ...each(FLAGS, { from: false, to: true }),
      slot: { from: "scsi0", to: "scsi1" },
      // The provider loses a VM that is created with such a disk.
      disk_file: { to: "/dev/sdx", edit: { "disk.storage": null, "disk.size": null, "disk.passthrough": true } },
      type: { from: "disk", to: "cdrom", edit: { "disk.storage": null, "disk.size": null, "disk.iso": ISO } },
      format: { from: "raw", to: "qcow2", given: { "disk.storage": "nas" } },
    }),
    ...under(
      "disk",
      withGiven(
        { "disk.storage": null, "disk.size": null },
        {
          iso: { from: ISO, to: "local:iso/b.iso", given: { "disk.type": "cdrom" } },
          passthrough: { from: false, to: true, given: { "disk.type": "cdrom" } },
        },
      ),
    ),
  });

const numberedDisk = () =>
  under("disk", {
    type: { from: "scsi", to: "virtio" },
    storage: VOLUME.storage,
    size: VOLUME.size,
    format: { to: "qcow2", given: { "disk.storage": "nas" } },
    aio: "native",
    cache: "writeback",
    discard: "on",
    ...each("iothread replicate ssd", 1),
    ...each("iops iops_max iops_max_length mbps iops_rd iops_rd_max iops_rd_max_length mbps_rd mbps_rd_max", 100),
    ...each("iops_wr iops_wr_max iops_wr_max_length mbps_wr mbps_wr_max", 100),
    ...each("slot file volume media", COMPUTED),
  });

export const vm = (provider) => ({
  base: {
    name: (vmid) => `g${vmid}`,
    target_node: "alder",
    vmid: (vmid) => vmid,
    pxe: true,
    boot: "order=net0",
    memory: 1024,
    scsihw: "virtio-scsi-single",
    qemu_os: "l26",
    clone_wait: 0,
    additional_wait: 0,
    define_connection_info: false,
    "network.bridge": "vmbr0",
    ...(isVersion3(provider) ? { [`${SYSTEM}.size`]: "8G" } : { "disk.size": "8G" }),
    ...(isRecent(provider) && { "cpu.cores": 1, "startup_shutdown.order": -1 }),
  },
  blocks: {
    network: { model: "virtio", ...(isVersion3(provider) && { id: 0 }) },
    disk: { ...CEPH, ...(isVersion3(provider) ? { slot: "scsi0" } : { type: "scsi" }) },
    ...each([SYSTEM, DATA, ...SLOTS.map((slot) => `${slot}.disk`)].join(" "), CEPH),
    ...each(SLOTS.map((slot) => `${slot}.passthrough`).join(" "), { file: "/dev/sdx" }),
    efidisk: { storage: "nas" },
    tpm_state: { storage: "ceph" },
    pci: { id: "0", raw_id: "0000:01:00" },
    usb: isVersion3(provider) ? { id: 0, device_id: "1234:5678" } : { host: "1234:5678" },
    serial: { id: 0 },
  },
  values: {
    ...SHARED,
    ...HA,
    name: { from: "first", to: "second" },
    target_nodes: { from: ["alder"], to: ["birch"], given: { target_node: null } },
    vmid: VMID,
    ...each("vm_state power_state", { from: "running", to: "stopped" }),
    qemu_os: { from: "l26", to: "win11" },
    bios: "ovmf",
    machine: "q35",
    scsihw: { from: "virtio-scsi-single", to: "virtio-scsi-pci" },
    boot: { from: "order=net0", to: `order=net0;scsi${isVersion3(provider) ? 5 : 0}` },
    bootdisk: "scsi5",
    hotplug: "network,disk",
    agent: 1,
    memory: { from: 1024, to: 2048 },
    balloon: 512,
    args: "-no-hpet",
    define_connection_info: { from: false, to: true },
    ciuser: "someone",
    cipassword: "first-secret",
    cicustom: "user=local:snippets/a.yaml",
    searchdomain: "a.test",
    nameserver: "192.0.2.1",
    ...each(Array.from({ length: 16 }, (_, index) => `ipconfig${index}`).join(" "), "ip=dhcp"),
    sshkeys: KEY,
    desc: "notes",
    startup: "order=2",
    cpu_type: "kvm64",
    ...each("cores sockets", 2),
    vcpus: { to: 1, given: { cores: 2 } },
    ...under("cpu", {
      type: "kvm64",
      cores: { from: 1, to: 2 },
      sockets: 2,
      vcores: { to: 1, given: { "cpu.cores": 2 } },
      limit: 1,
      units: 200,
      affinity: "0-1",
      ...each(
        "aes amd_no_ssb amd_ssbd hv_evmcs hv_tlbflush ibpb md_clear pcid pbpe1gb spec_ctrl ssbd virt_ssbd",
        "on",
        "flags.",
      ),
    }),
    ...each("order startup_delay shutdown_timeout", 2, "startup_shutdown."),
    ...under("efidisk", {
      storage: { from: "nas", to: "local" },
      efitype: { from: "4m", to: "2m" },
      format: { from: "raw", to: "qcow2" },
    }),
    ...under("tpm_state", { storage: VOLUME.storage, version: "v1.2" }),
    ...Object.assign({}, ...SLOTS.map(slotValues)),
    ...(isVersion3(provider) ? listedDisk() : numberedDisk()),
    ...under("network", {
      id: { from: 0, to: 1, given: { ...CLONED, clone: "vm-template" } },
      model: { from: "virtio", to: "e1000" },
      bridge: { from: "vmbr0", to: "vmbr1" },
      macaddr: "02:00:00:00:00:02",
      ...each("tag queues rate", 5),
      mtu: 1400,
    }),
    ...under("pci", {
      id: { from: "0", to: "1" },
      raw_id: { from: "0000:01:00", to: "0000:02:00" },
      mapping_id: { from: "first", to: "second", given: { "pci.raw_id": null } },
      mdev: "nvidia-1",
      ...each("vendor_id device_id sub_vendor_id sub_device_id", "0x1234"),
    }),
    ...under("usb", {
      id: { from: 0, to: 1 },
      host: { from: "1234:5678", to: "1234:9999", given: { "usb.device_id": null } },
      device_id: { from: "1234:5678", to: "1234:9999" },
      port_id: { from: "1-2", to: "1-3", given: { "usb.device_id": null } },
      mapping_id: { from: "first", to: "second", given: { "usb.device_id": null } },
    }),
    ...under("serial", { id: { from: 0, to: 1 }, type: { from: "socket", to: "/dev/ttyS0" } }),
    ...under("vga", { type: { from: "std", to: "qxl" }, memory: 32 }),
    ...under("rng", { source: "/dev/random", limit: 2048, period: 500 }),
    ...each("manufacturer product family version serial sku", "text", "smbios."),
    "smbios.uuid": "00000000-0000-4000-8000-000000000001",
    clone: { from: "vm-template", to: "other-template", given: CLONED },
    clone_id: { from: 9000, to: 9002, given: CLONED },
    pxe: { from: true, to: false, edit: { pxe: null, clone: "vm-template", boot: null } },
    iso: { from: ISO, to: "local:iso/b.iso", given: CLONED },
    ...each("ssh_user os_network_config force_recreate_on_change_of", "text"),
    additional_wait: { from: 0, to: 1 },
    clone_wait: { from: 0, to: 1 },
    agent_timeout: 30,
    automatic_reboot_severity: "warning",
  },
  situations: {
    "a migration back": {
      gui: (cluster, vmid) => cluster.move(vmid, "birch"),
      reverts: ["node"],
      only: (each) => each !== TELMATE_RC6,
    },
    "memory raised by hand": { gui: restarted({ memory: 4096 }), reverts: ["memory"] },
    "memory raised by hand, and pending": { gui: set({ memory: 4096 }), reverts: ["memory"] },
    "pending memory that the block adopts": { gui: set({ memory: 4096 }), edit: { memory: 4096 }, only: isRecent },
    "a VLAN set by hand": {
      gui: (cluster, vmid) => cluster.gui.set(vmid, { net0: `${cluster.guest(vmid).config.net0},tag=7` }),
      reverts: ["net0"],
    },
    "stopped by hand": { gui: (cluster, vmid) => cluster.gui.stop(vmid), reverts: ["status"], only: isVersion3 },
    "a tag beside a pending change": { gui: set({ localtime: 1 }), edit: { tags: "blue" } },
    ...Object.fromEntries(
      ["kvm", "numa", "bios", "balloon", "agent", "tablet", "hotplug"].map((key) => [
        `a tag on a VM without ${key}`,
        { gui: without(key), edit: { tags: "blue" }, only: isRecent },
      ]),
    ),
    "a tag on a VM whose display is spelled otherwise": {
      given: { "vga.type": "qxl" },
      gui: restarted({ vga: "qxl" }),
      edit: { tags: "blue" },
    },
    "memory with restarts forbidden": {
      given: { automatic_reboot: false },
      edit: { memory: 2048, ...(isRecent(provider) && { automatic_reboot_severity: "warning" }) },
    },
    "a new address with restarts forbidden": {
      given: { automatic_reboot: false, automatic_reboot_severity: "warning" },
      edit: { ipconfig0: "ip=dhcp" },
      only: isRecent,
    },
    "memory of a stopped VM": { given: { vm_state: "stopped" }, edit: { memory: 2048 }, only: isVersion3 },
    "more memory with hot-plug": { given: HOTPLUG, edit: { memory: 4096 }, only: isRecent },
    "fewer vCPUs with hot-plug": { given: HOTPLUG, edit: { "cpu.vcores": 2 }, only: isRecent },
    "a smaller balloon": { given: { balloon: 512 }, edit: { balloon: 256 } },
    "a VLAN without hot-plug": { given: { hotplug: "disk" }, edit: { "network.tag": 5 } },
    "queues without hot-plug": { given: { hotplug: "disk" }, edit: { "network.queues": 2 } },
    "USB under an old OS": { given: { qemu_os: "wxp" }, edit: { "usb.usb3": true } },
    "arguments that the block drops": { given: { args: "-no-hpet" }, edit: { args: null }, only: isVersion3 },
    "a new disk": { edit: { [`${DATA}.size`]: "2G" }, only: isVersion3 },
    "a new disk without hot-plug": {
      given: { hotplug: "network" },
      edit: { [`${DATA}.size`]: "2G" },
      only: isVersion3,
    },
    "a new CD-ROM drive": { edit: { "disks.scsi.scsi1.cdrom.iso": ISO }, only: isVersion3 },
    "a new SATA disk": { edit: { "disks.sata.sata0.disk.size": "2G" }, only: isVersion3 },
    "a removed disk": { given: { [`${DATA}.size`]: "2G" }, edit: { "disks.scsi.scsi1": null }, only: isVersion3 },
    "a disk added by hand": { gui: set({ scsi1: "ceph:4" }), reverts: ["scsi1"], only: isVersion3 },
    "a disk grown by hand": {
      gui: (cluster, vmid) => cluster.gui.resize(vmid, "scsi5", "20G"),
      reverts: ["scsi5"],
      only: isVersion3,
    },
    "a limit on a drive that spells out iothread=0": {
      gui: (cluster, vmid) => {
        cluster.guest(vmid).config.scsi5 += ",iothread=0";
      },
      edit: { [`${SYSTEM}.iops_r_concurrent`]: 100 },
      only: isVersion3,
    },
  },
});

const TEMPLATE = "local:vztmpl/debian-12.tar.zst";
const FROM_CLONE = (provider) => ({ ostemplate: null, clone: isRecent(provider) ? "ct-template" : "9001", full: true });

export const lxc = (provider) => ({
  base: {
    hostname: (vmid) => `g${vmid}`,
    target_node: "alder",
    vmid: (vmid) => vmid,
    ostemplate: TEMPLATE,
    cores: 1,
    start: true,
    "rootfs.size": "8G",
    "network.name": "eth0",
  },
  blocks: {
    rootfs: { storage: "ceph" },
    network: { bridge: "vmbr0", ip: "dhcp" },
    mountpoint: { key: "0", slot: 0, storage: "ceph", mp: "/data", size: "2G" },
  },
  values: {
    ...SHARED,
    ...HA,
    hostname: { from: "first", to: "second" },
    vmid: VMID,
    start: { from: true, to: false },
    startup: "order=2",
    ostype: "ubuntu",
    arch: "i386",
    cores: { from: 1, to: 2 },
    ...each("cpulimit tty", 4),
    ...each("cpuunits memory swap", 2048),
    cmode: "shell",
    searchdomain: "a.test",
    nameserver: "192.0.2.1",
    hookscript: "local:snippets/hook.pl",
    ...under("rootfs", { storage: VOLUME.storage, size: VOLUME.size, volume: COMPUTED }),
    ...under("mountpoint", {
      key: { from: "0", to: "1" },
      slot: { from: 0, to: 1 },
      storage: VOLUME.storage,
      mp: { from: "/data", to: "/other" },
      size: { from: "2G", to: "3G" },
      ...each("volume file", COMPUTED),
    }),
    ...under("network", {
      name: { from: "eth0", to: "eth1" },
      bridge: { from: "vmbr0", to: "vmbr1" },
      hwaddr: "02:00:00:00:00:02",
      ip: { from: "dhcp", to: "192.0.2.10/24" },
      gw: "192.0.2.1",
      ip6: "auto",
      gw6: "2001:db8::ff",
      trunks: "10;20",
      ...each("tag rate", 5),
      mtu: 1400,
      type: COMPUTED,
    }),
    "features.mount": "nfs",
    ostemplate: { from: TEMPLATE, to: "local:vztmpl/b.tar.zst" },
    clone: { to: FROM_CLONE(provider).clone, edit: FROM_CLONE(provider) },
    clone_storage: { to: "nas", given: FROM_CLONE(provider) },
    password: "first-secret",
    ssh_public_keys: KEY,
  },
  situations: {
    "memory raised by hand": { gui: set({ memory: 4096 }), reverts: ["memory"] },
    "a tag beside a pending change": { gui: set({ timezone: "UTC" }), edit: { tags: "blue" } },
  },
});

const FROM_TEMPLATE = { template: null, password: null };

export const lxcGuest = () => ({
  base: {
    name: (vmid) => `g${vmid}`,
    target_node: "alder",
    guest_id: (vmid) => vmid,
    unprivileged: true,
    "template.storage": "local",
    password: "base-secret",
    "root_mount.size": "8G",
  },
  blocks: {
    template: { file: "debian-12.tar.zst" },
    root_mount: { storage: "ceph" },
    mount: { slot: "mp0", storage: "ceph", size: "2G", guest_path: "/data" },
    "mounts.mp0.data": { storage: "ceph", size: "2G", guest_path: "/data" },
  },
  values: {
    ...SHARED,
    tags: ["blue"],
    name: { from: "first", to: "second" },
    target_nodes: { from: ["alder"], to: ["birch"], given: { target_node: null } },
    guest_id: VMID,
    ...each("memory swap", 2048),
    ...under("root_mount", { storage: VOLUME.storage, size: VOLUME.size }),
    ...each("mount.storage mounts.mp0.data.storage", VOLUME.storage),
    ...each("mount.size mounts.mp0.data.size", { from: "2G", to: "3G" }),
    ...each("root_mount.acl mount.acl mounts.mp0.data.acl", "true"),
    ...each("root_mount.quota mount.quota mounts.mp0.data.quota", {
      from: false,
      to: true,
      given: { unprivileged: null, privileged: true },
    }),
    ...each("mount.guest_path mounts.mp0.data.guest_path", { from: "/data", to: "/srv" }),
    "mount.slot": { from: "mp0", to: "mp1" },
    "mount.type": {
      from: "data",
      to: "bind",
      edit: { "mount.storage": null, "mount.size": null, "mount.host_path": "/srv" },
    },
    ...under(
      "clone",
      withGiven(FROM_TEMPLATE, {
        id: { from: 9001, to: 9003 },
        name: { from: "ct-template", to: "other-ct-template" },
        linked: { to: true, given: { "clone.id": 9001 } },
        storage: { to: "nas", given: { "clone.id": 9001 } },
      }),
    ),
    ...under("template", { file: { from: "a.tar.zst", to: "b.tar.zst" }, storage: { from: "local", to: "nas" } }),
    password: "first-secret",
    ssh_public_keys: KEY,
    automatic_reboot_severity: "warning",
  },
  situations: {
    "a stop": { edit: { power_state: "stopped" } },
    "another name server": { edit: { "dns.nameserver": ["192.0.2.1"] } },
    nesting: { edit: { "features.unprivileged.nesting": true } },
    "more cores": { edit: { "cpu.cores": 2 } },
    "a new mount point": { edit: { "mount.size": "2G" } },
    "a tag beside a pending change": { gui: set({ timezone: "UTC" }), edit: { tags: ["blue"] } },
  },
});
