import { TELMATE_2, TELMATE_RC6 } from "../../../providers-live/support/providers.ts";
import {
  COMPUTED,
  cloudInit,
  converted,
  grown,
  limits,
  moved,
  NO_DATA_DISK,
  off,
  on,
  option,
  rewrite,
  written,
} from "./changes.ts";

const volume = (size) => ({ storage: "ceph", size: `${size}G` });
const PLACED = { storage: moved("local-lvm"), size: grown("3G") };

const vm = (provider, { vmid }, more) => ({
  name: `g${vmid}`,
  target_node: "alder",
  vmid,
  pxe: true,
  boot: "order=net0",
  memory: 1024,
  scsihw: "virtio-scsi-single",
  qemu_os: "l26",
  clone_wait: 0,
  additional_wait: 0,
  define_connection_info: false,
  network: [{ model: "virtio", bridge: "vmbr0", ...(provider !== TELMATE_2 && { id: 0 }) }],
  ...(![TELMATE_2, TELMATE_RC6].includes(provider) && { cpu: [{ cores: 1 }], startup_shutdown: [{ order: -1 }] }),
  ...more,
});

const nested = ({ systemSize }, disks = []) => ({
  disks: [{ scsi: [{ scsi0: [{ disk: [volume(systemSize)] }], scsi1: disks.map((disk) => ({ disk: [disk] })) }] }],
});

const DRIVE = {
  ...PLACED,
  format: converted({ storage: "nas" }),
  asyncio: option("native", "aio=native"),
  backup: off("backup"),
  cache: option("writeback", "cache=writeback"),
  discard: option(true, "discard=on"),
  emulatessd: on("ssd"),
  iothread: on("iothread"),
  readonly: on("ro"),
  replicate: on("replicate"),
  serial: option("abc", "serial=abc"),
  wwn: option("0x5000000000000001", "wwn=0x5000000000000001"),
  ...limits({
    mbps_r_concurrent: "mbps_rd",
    mbps_r_burst: "mbps_rd_max",
    iops_r_concurrent: "iops_rd",
    iops_r_burst: "iops_rd_max",
    iops_r_burst_length: "iops_rd_max_length",
    mbps_wr_concurrent: "mbps_wr",
    mbps_wr_burst: "mbps_wr_max",
    iops_wr_concurrent: "iops_wr",
    iops_wr_burst: "iops_wr_max",
    iops_wr_burst_length: "iops_wr_max_length",
  }),
  id: COMPUTED,
  linked_disk_id: COMPUTED,
};

const LISTED = { slot: "scsi1", format: "raw", ...volume(2) };

const vmPlaces = (provider) => [
  {
    path: "disks.scsi.scsi0.disk",
    slot: "scsi1",
    resource: (guest, disks) => vm(provider, guest, nested(guest, disks)),
    disk: volume(2),
    drive: "ceph:2",
    fields: DRIVE,
    situations: {
      "cache, pending on the cluster": { gui: rewrite({ cache: "writeback" }) },
      "cache, with no restart allowed": { guest: { automatic_reboot: false }, edit: { cache: "writeback" } },
    },
  },
  {
    path: "disk",
    slot: "scsi1",
    resource: (guest, disks) =>
      vm(provider, guest, { disk: [{ ...LISTED, slot: "scsi0", ...volume(guest.systemSize) }, ...disks] }),
    disk: LISTED,
    drive: "ceph:2",
    fields: {
      ...DRIVE,
      slot: written("scsi2"),
      ...{ type: NO_DATA_DISK, iso: NO_DATA_DISK, passthrough: NO_DATA_DISK, disk_file: NO_DATA_DISK },
    },
    situations: {
      "format, never written": { given: { format: undefined } },
      ...cloudInit((storage) => ({
        ipconfig0: "ip=dhcp",
        disk: [{ slot: "ide2", type: "cloudinit", storage }, LISTED],
      })),
    },
  },
  {
    path: "efidisk",
    slot: "efidisk0",
    resource: (guest, disks) => vm(provider, guest, { ...nested(guest), efidisk: disks }),
    disk: { storage: "nas" },
    drive: "nas:1,efitype=4m",
    fields: {
      storage: moved("ceph"),
      format: converted({ format: "raw" }),
      efitype: option("2m", "efitype=2m"),
      pre_enrolled_keys: on("pre-enrolled-keys"),
    },
  },
  {
    path: "tpm_state",
    slot: "tpmstate0",
    resource: (guest, disks) => vm(provider, guest, { ...nested(guest), tpm_state: disks }),
    disk: { storage: "ceph" },
    drive: "ceph:1,version=v2.0",
    fields: { storage: PLACED.storage, version: option("v1.2", "version=v1.2") },
  },
];

const lxc = ({ vmid, systemSize }, more) => ({
  hostname: `g${vmid}`,
  target_node: "alder",
  vmid,
  ostemplate: "local:vztmpl/debian-12.tar.zst",
  cores: 1,
  start: true,
  rootfs: [volume(systemSize)],
  ...more,
});

const FLAGS = { acl: on("acl"), quota: on("quota"), replicate: on("replicate"), shared: on("shared") };

const lxcPlaces = () => [
  {
    path: "rootfs",
    slot: "rootfs",
    resource: (guest, disks) => lxc(guest, { rootfs: disks }),
    disk: volume(2),
    fields: { ...PLACED, ...FLAGS, ro: on("ro"), volume: COMPUTED },
  },
  {
    path: "mountpoint",
    slot: "mp0",
    resource: (guest, disks) => lxc(guest, { mountpoint: disks }),
    disk: { key: "0", slot: 0, mp: "/data", ...volume(2) },
    drive: "ceph:2,mp=/data",
    fields: {
      ...PLACED,
      ...FLAGS,
      key: written("data"),
      slot: written(1),
      mp: option("/srv", "mp=/srv"),
      backup: on("backup"),
      // The provider crashes, which would fail the other guests of that apply too.
      volume: written("ceph:vm-99-disk-0", { isAlone: true }),
      file: COMPUTED,
    },
  },
];

const lxcGuest = ({ vmid, systemSize }, more) => ({
  name: `g${vmid}`,
  target_node: "alder",
  guest_id: vmid,
  privileged: true,
  template: [{ storage: "local", file: "debian-12.tar.zst" }],
  password: "base-secret",
  root_mount: [volume(systemSize)],
  // The provider reads these blocks back whether or not they are written.
  lifecycle: [{ ignore_changes: ["cpu", "networks", "startup_shutdown"] }],
  ...more,
  ...(!more.mount?.length && !more.mounts?.length && { mounts: [{}] }),
});

const mountOptions = (words) =>
  Object.fromEntries(Object.entries(words).map(([name, word]) => [name, option(true, `mountoptions=${word}`)]));

const ANY_MOUNT = { ...PLACED, acl: option("true", "acl=1"), quota: on("quota") };
const MOUNT = {
  ...ANY_MOUNT,
  backup: off("backup"),
  guest_path: option("/srv", "mp=/srv"),
  read_only: on("ro"),
  replicate: off("replicate"),
  ...mountOptions({
    option_discard: "discard",
    option_lazy_time: "lazytime",
    option_no_atime: "noatime",
    option_no_device: "nodev",
    option_no_exec: "noexec",
    option_no_suid: "nosuid",
  }),
};

const lxcGuestPlaces = () => [
  {
    path: "root_mount",
    slot: "rootfs",
    resource: (guest, disks) => lxcGuest(guest, { root_mount: disks }),
    disk: volume(2),
    fields: {
      ...ANY_MOUNT,
      replicate: on("replicate"),
      ...mountOptions({
        "options.discard": "discard",
        "options.lazy_time": "lazytime",
        "options.no_atime": "noatime",
        "options.no_suid": "nosuid",
      }),
    },
  },
  {
    path: "mount",
    slot: "mp0",
    resource: (guest, disks) => lxcGuest(guest, { mount: disks }),
    disk: { slot: "mp0", guest_path: "/data", ...volume(2) },
    drive: "ceph:2,mp=/data",
    fields: { ...MOUNT, slot: written("mp1"), type: NO_DATA_DISK, host_path: NO_DATA_DISK },
  },
  {
    path: "mounts.mp0.data",
    slot: "mp0",
    resource: (guest, disks) => lxcGuest(guest, { mounts: disks.map((disk) => ({ mp0: [{ data: [disk] }] })) }),
    disk: { guest_path: "/data", ...volume(2) },
    drive: "ceph:2,mp=/data",
    fields: MOUNT,
  },
];

export const PLACES = { proxmox_vm_qemu: vmPlaces, proxmox_lxc: lxcPlaces, proxmox_lxc_guest: lxcGuestPlaces };
