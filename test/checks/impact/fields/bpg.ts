import { BPG } from "../../../providers-live/support/providers.ts";
import { COMPUTED, each, restarted, set, under, withGiven } from "./cases.ts";

const isNew = (provider) => provider === BPG;
const snippet = (name) => `local:snippets/${name}.yaml`;

const shared = (source) => ({
  node_name: "birch",
  vm_id: { from: (vmid) => vmid, to: (vmid) => vmid + 5000 },
  description: "notes",
  tags: ["blue"],
  pool_id: "lab",
  hook_script_file_id: "local:snippets/hook.pl",
  ...each("order up_delay down_delay", { from: 1, to: 2 }, "startup."),
  "clone.vm_id": { from: source, to: source + 2 },
  "clone.node_name": { to: "alder" },
  "clone.datastore_id": { to: "nas" },
});

const ADDRESSES = under("initialization", {
  "dns.domain": { from: "a.test", to: "b.test" },
  "dns.servers": { from: ["192.0.2.1"], to: ["192.0.2.2"] },
  "ip_config.ipv4.address": { from: "192.0.2.10/24", to: "192.0.2.11/24" },
  "ip_config.ipv4.gateway": "192.0.2.1",
  "ip_config.ipv6.address": { from: "2001:db8::1/64", to: "2001:db8::2/64" },
  "ip_config.ipv6.gateway": "2001:db8::ff",
  "user_account.keys": ["ssh-ed25519 AAAA test"],
  "user_account.password": { from: "first-secret", to: "second-secret" },
});
const ADDRESS_BLOCKS = under("initialization.ip_config", {
  ipv4: { address: "192.0.2.10/24" },
  ipv6: { address: "2001:db8::1/64" },
});

const DISK = { interface: "scsi0", datastore_id: "ceph", file_format: "raw", size: 8 };
const TWO_DISKS = [DISK, { ...DISK, interface: "scsi1", size: 2 }];
const NUMA = { "cpu.numa": true };
const HOTPLUG = { hotplug: "network,disk,usb,memory,cpu", "cpu.numa": true, "cpu.cores": 4, "memory.dedicated": 2048 };

export const vm = (provider) => ({
  base: {
    name: (vmid) => `g${vmid}`,
    node_name: "alder",
    vm_id: (vmid) => vmid,
    "disk.size": 8,
    "network_device.bridge": "vmbr0",
    ...(!isNew(provider) && { "vga.type": "std" }),
  },
  blocks: {
    disk: DISK,
    initialization: { datastore_id: "ceph" },
    ...ADDRESS_BLOCKS,
    efi_disk: { datastore_id: "nas", file_format: "raw" },
    tpm_state: { datastore_id: "ceph" },
    cdrom: { file_id: "local:iso/a.iso", ...(!isNew(provider) && { enabled: true }) },
    numa: { device: "numa0", cpus: "0", memory: 512, hostnodes: "0", policy: "bind" },
    hostpci: { device: "hostpci0", id: "0000:01:00" },
    usb: { host: "1234:5678" },
    virtiofs: { mapping: "share" },
    rng: { source: "/dev/urandom" },
    watchdog: { enabled: true },
    clone: { vm_id: 9000 },
  },
  values: {
    ...shared(9000),
    ...ADDRESSES,
    name: { from: "first", to: "second" },
    started: { from: true, to: false },
    bios: "ovmf",
    machine: "q35",
    scsi_hardware: "virtio-scsi-single",
    boot_order: { from: ["scsi0"], to: ["net0", "scsi0"] },
    hotplug: "network,disk",
    keyboard_layout: "de",
    kvm_arguments: "-no-hpet",
    "operating_system.type": { from: "l26", to: "win11" },
    "agent.type": "isa",
    "agent.timeout": "5m",
    ...under("cpu", {
      type: "host",
      ...each("cores sockets limit", 2),
      hotplugged: { to: 1, given: { "cpu.cores": 2 } },
      units: 200,
      architecture: { to: "aarch64" },
      flags: ["+aes"],
      affinity: "0-1",
    }),
    ...under("memory", { dedicated: 1024, floating: 256, shared: 16 }),
    ...under(
      "memory",
      withGiven(NUMA, { hugepages: "2", keep_hugepages: { to: true, given: { "memory.hugepages": "2" } } }),
    ),
    ...under("efi_disk", {
      datastore_id: { from: "nas", to: "local" },
      file_format: { from: "raw", to: "qcow2" },
      type: "4m",
    }),
    ...under("tpm_state", { datastore_id: { from: "ceph", to: "local-lvm" }, version: "v1.2" }),
    ...under("disk", {
      interface: { from: "scsi0", to: "scsi1", given: { boot_order: ["net0"] } },
      datastore_id: { from: "ceph", to: "local-lvm" },
      path_in_datastore: { to: "vm-99-disk-0" },
      size: { from: 8, to: 9 },
      file_format: { from: "raw", to: "qcow2", given: { "disk.datastore_id": "nas" } },
      file_id: { to: "local:iso/a.img", isPlanOnly: true },
      import_from: "local:import/a.qcow2",
      aio: "native",
      cache: "writeback",
      discard: "on",
      queues: 2,
      serial: "abc",
      ...each("read write iops_read iops_write", { from: 10, to: 20 }, "speed."),
      ...each(
        "read_burstable write_burstable iops_read_burstable iops_write_burstable",
        { from: 30, to: 40 },
        "speed.",
      ),
    }),
    "cdrom.interface": { from: "ide3", to: "ide0" },
    "cdrom.file_id": { from: "local:iso/a.iso", to: "local:iso/b.iso" },
    ...under("network_device", {
      bridge: { from: "vmbr0", to: "vmbr1" },
      model: "e1000",
      mac_address: "02:00:00:00:00:01",
      ...each("vlan_id queues rate_limit", 5),
      trunks: "10;20",
      mtu: 1400,
    }),
    ...under("initialization", {
      datastore_id: { from: "ceph", to: "local-lvm" },
      interface: { from: "ide2", to: "ide0" },
      type: "configdrive2",
      upgrade: { from: true, to: false },
      ...each("user_data_file_id vendor_data_file_id network_data_file_id meta_data_file_id", snippet("a")),
      "user_account.username": { from: "first", to: "second" },
    }),
    ...under(
      "numa",
      withGiven(NUMA, {
        device: { from: "numa0", to: "numa1" },
        cpus: { from: "0", to: "0-1" },
        memory: { from: 512, to: 1024 },
        hostnodes: { from: "0", to: "1" },
        policy: { from: "bind", to: "interleave" },
      }),
    ),
    ...under("hostpci", {
      device: { from: "hostpci0", to: "hostpci1" },
      id: { from: "0000:01:00", to: "0000:02:00" },
      mapping: { from: "first", to: "second", given: { "hostpci.id": null } },
      mdev: "nvidia-1",
      rom_file: "a.rom",
    }),
    "usb.host": { from: "1234:5678", to: "1234:9999" },
    "usb.mapping": { from: "first", to: "second", given: { "usb.host": null } },
    ...under("virtiofs", {
      mapping: { from: "share", to: "other" },
      cache: "always",
      expose_acl: { to: true, given: { "virtiofs.expose_xattr": true } },
      expose_xattr: true,
    }),
    "serial_device.device": { from: "socket", to: "/dev/ttyS0" },
    ...under("vga", { type: { from: "std", to: "qxl" }, memory: 32, clipboard: "vnc" }),
    ...under("audio_device", { device: "AC97", driver: { to: "spice", isNewBlock: true } }),
    ...under("rng", { source: { from: "/dev/urandom", to: "/dev/random" }, max_bytes: 2048, period: 500 }),
    ...under("watchdog", { enabled: { from: true, to: false }, model: "ib700", action: "reset" }),
    "amd_sev.type": "es",
    ...each("manufacturer product family version serial sku", "text", "smbios."),
    "smbios.uuid": "00000000-0000-4000-8000-000000000001",
    "clone.retries": 2,
    ...each("clone create migrate move_disk reboot shutdown_vm start_vm stop_vm", 900, "timeout_"),
  },
  situations: {
    "a migration": { given: { migrate: true }, edit: { node_name: "birch" } },
    "a migration back": {
      given: { migrate: true },
      gui: (cluster, vmid) => cluster.move(vmid, "birch"),
      reverts: ["node"],
    },
    "memory raised by hand": {
      given: { "memory.dedicated": 1024 },
      gui: restarted({ memory: 4096 }),
      reverts: ["memory"],
    },
    "memory raised by hand, and pending": {
      given: { "memory.dedicated": 1024 },
      gui: set({ memory: 4096 }),
      reverts: ["memory"],
    },
    "a description written by hand": { gui: set({ description: "by hand" }), reverts: ["description"] },
    "a card added by hand": { gui: set({ net1: "virtio,bridge=vmbr0" }), reverts: ["net1"] },
    "stopped by hand": { gui: (cluster, vmid) => cluster.gui.stop(vmid), reverts: ["status"] },
    "a tag beside a pending change": { gui: set({ kvm: 0 }), edit: { tags: ["blue"] } },
    "memory of a stopped VM": { given: { started: false }, edit: { "memory.dedicated": 1024 } },
    "a new card": { edit: { network_device: [{ bridge: "vmbr0" }, { bridge: "vmbr1" }] } },
    "a new disk": { edit: { disk: TWO_DISKS } },
    "a removed disk": { given: { disk: TWO_DISKS }, edit: { disk: [DISK] } },
    "a removed TPM": { given: { "tpm_state.version": "v2.0" }, edit: { tpm_state: null } },
    "a new block of defaults": { edit: { serial_device: [{}] } },
    "a disk grown beside one that was added by hand": {
      gui: set({ scsi1: "ceph:4" }),
      edit: { "disk.size": 9 },
      reverts: ["scsi1"],
      only: isNew,
    },
    "a disk grown whose drive lacks aio": {
      gui: (cluster, vmid) => {
        const { config } = cluster.guest(vmid);
        config.scsi0 = config.scsi0.replace(",aio=io_uring", "");
      },
      edit: { "disk.size": 9 },
    },
    "a disk grown without hot-plug": { given: { hotplug: "network" }, edit: { "disk.size": 9 }, only: isNew },
    "more memory with hot-plug": { given: HOTPLUG, edit: { "memory.dedicated": 4096 }, only: isNew },
    "less memory with hot-plug": { given: HOTPLUG, edit: { "memory.dedicated": 1024 }, only: isNew },
    "fewer vCPUs with hot-plug": { given: HOTPLUG, edit: { "cpu.hotplugged": 2 }, only: isNew },
    "vCPUs and cores with hot-plug": { given: HOTPLUG, edit: { "cpu.hotplugged": 2, "cpu.cores": 6 }, only: isNew },
    "memory with an agent": { given: { "agent.enabled": true }, edit: { "memory.dedicated": 1024 } },
    "memory with restarts forbidden": {
      given: { reboot_after_update: false },
      edit: { "memory.dedicated": 1024 },
      only: isNew,
    },
  },
});

const MOUNT = { volume: "ceph", size: "2G", path: "/data" };

export const container = () => ({
  base: {
    node_name: "alder",
    vm_id: (vmid) => vmid,
    "operating_system.type": "debian",
    "disk.size": 8,
    "initialization.hostname": (vmid) => `g${vmid}`,
    "network_interface.name": "eth0",
  },
  blocks: {
    operating_system: { template_file_id: "local:vztmpl/debian-12.tar.zst" },
    disk: { datastore_id: "ceph" },
    mount_point: MOUNT,
    device_passthrough: { path: "/dev/null" },
    idmap: { type: "uid", container_id: 0, host_id: 100000, size: 65536 },
    clone: { vm_id: 9001 },
    ...ADDRESS_BLOCKS,
  },
  values: {
    ...Object.fromEntries(
      Object.entries({ ...shared(9001), "clone.full": { from: true, to: false } }).map(([path, entry]) => [
        path,
        path.startsWith("clone.") ? { ...entry, given: { operating_system: null } } : entry,
      ]),
    ),
    ...ADDRESSES,
    started: { from: true, to: false },
    template: { to: true, edit: { started: false } },
    environment_variables: { to: { MODE: "test" } },
    "operating_system.template_file_id": { from: "local:vztmpl/a.tar.zst", to: "local:vztmpl/b.tar.zst" },
    "operating_system.type": { from: "debian", to: "ubuntu" },
    ...under("cpu", { architecture: "i386", cores: 2, limit: 1, units: 200 }),
    ...under("memory", { dedicated: 1024, swap: 256 }),
    ...under("disk", {
      datastore_id: { from: "ceph", to: "local-lvm" },
      size: { from: 8, to: 9 },
      path_in_datastore: COMPUTED,
      mount_options: ["noatime"],
    }),
    ...under("mount_point", {
      volume: { from: "ceph", to: "local-lvm" },
      size: { from: "2G", to: "3G" },
      path: { from: "/data", to: "/other" },
      path_in_datastore: COMPUTED,
      mount_options: ["noatime"],
    }),
    ...under("network_interface", {
      name: { from: "eth0", to: "eth1" },
      bridge: "vmbr1",
      mac_address: "02:00:00:00:00:01",
      ...each("vlan_id rate_limit", 5),
      mtu: 1400,
    }),
    "initialization.hostname": { from: "first", to: "second" },
    "initialization.entrypoint": "/sbin/other",
    "features.mount": ["nfs"],
    ...under("device_passthrough", { path: { from: "/dev/null", to: "/dev/zero" }, uid: 5, gid: 5, mode: "0666" }),
    ...under("idmap", {
      type: { to: "gid", isNewBlock: true, isPlanOnly: true },
      ...each("container_id host_id size", { to: 1000, isNewBlock: true, isPlanOnly: true }),
    }),
    ...under("console", { type: "shell", tty_count: 4 }),
    ...each("clone create delete start update", 900, "timeout_"),
  },
  situations: {
    "memory raised by hand": { given: { "memory.dedicated": 1024 }, gui: set({ memory: 4096 }), reverts: ["memory"] },
    "cores raised by hand": { given: { "cpu.cores": 2 }, gui: set({ cores: 4 }), reverts: ["cores"] },
    "stopped by hand": { gui: (cluster, vmid) => cluster.gui.stop(vmid), reverts: ["status"] },
    "a tag beside a pending change": { gui: set({ timezone: "UTC" }), edit: { tags: ["blue"] } },
  },
});

const SINGLE = { isSingle: true };
const framework = {
  id: { from: (vmid) => vmid, to: (vmid) => vmid + 5000 },
  name: { from: "first", to: "second" },
  description: "notes",
  tags: ["blue"],
};

export const clonedVm = () => ({
  base: { node_name: "alder", id: (vmid) => vmid, "clone.source_vm_id": 9000 },
  blocks: { clone: SINGLE, disk: SINGLE, "disk.scsi1": { ...SINGLE, datastore_id: "ceph", size_gb: 2 }, cpu: SINGLE },
  values: {
    ...framework,
    node_name: { from: "alder", to: "birch", given: { "clone.source_node_name": "alder" } },
    ...under("clone", { source_vm_id: { from: 9000, to: 9002 }, source_node_name: "alder", target_datastore: "nas" }),
    // The disks are a map by slot.
    ...Object.fromEntries(
      Object.entries({
        datastore_id: "nas",
        size_gb: 3,
        file: "ceph:vm-9000-disk-0",
        media: "disk",
        format: "raw",
        aio: "native",
        cache: "writeback",
        discard: "on",
        serial: "abc",
        backup: false,
        replicate: false,
        iothread: true,
        ssd: true,
      }).map(([name, to]) => [
        `disk.${name}`,
        { to, isSetByEdit: true, given: { "disk.scsi1.size_gb": 2 }, edit: { [`disk.scsi1.${name}`]: to } },
      ]),
    ),
    // The provider crashes on it, and with that fails the other guests' edits. The test of disk fields applies it alone.
    "disk.import_from": { to: "local:import/a.qcow2", only: () => false },
  },
  situations: {
    "a stop": { edit: { started: false } },
    "more cores": { given: { "cpu.cores": 1 }, edit: { "cpu.cores": 2 } },
  },
});

export const vm2 = () => ({
  base: { node_name: "alder", id: (vmid) => vmid },
  blocks: { clone: SINGLE, cpu: SINGLE },
  values: {
    ...framework,
    node_name: "birch",
    template: true,
    "clone.id": { from: 9000, to: 9002 },
    "clone.retries": { to: 2, given: { "clone.id": 9000 } },
  },
  situations: {
    "a running VM that becomes a template": {
      gui: (cluster, vmid) => cluster.gui.start(vmid),
      edit: { template: true },
    },
    "more cores of a running VM": { gui: (cluster, vmid) => cluster.gui.start(vmid), edit: { "cpu.cores": 2 } },
  },
});
