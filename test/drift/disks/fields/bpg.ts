import { BPG_OLD } from "../../../providers-live/support/providers.ts";
import {
  COMPUTED,
  cloudInit,
  converted,
  grown,
  inForce,
  limits,
  moved,
  NO_DATA_DISK,
  off,
  on,
  option,
  rewrite,
  written,
} from "./changes.ts";

const vm = (provider, { vmid, systemSize }, disks, more) => ({
  name: `g${vmid}`,
  node_name: "alder",
  vm_id: vmid,
  disk: [{ interface: "scsi0", datastore_id: "ceph", file_format: "raw", size: systemSize }, ...disks],
  network_device: [{ bridge: "vmbr0" }],
  ...(provider === BPG_OLD && { vga: [{ type: "std" }] }),
  ...more,
});

const container = ({ vmid, systemSize }, more) => ({
  node_name: "alder",
  vm_id: vmid,
  operating_system: [{ template_file_id: "local:vztmpl/debian-12.tar.zst", type: "debian" }],
  initialization: [{ hostname: `g${vmid}` }],
  disk: [{ datastore_id: "ceph", size: systemSize }],
  ...more,
});

const vmPlaces = (provider) => [
  {
    path: "disk",
    slot: "scsi1",
    resource: (guest, disks) => vm(provider, guest, disks),
    disk: { interface: "scsi1", datastore_id: "ceph", file_format: "raw", size: 2 },
    drive: "ceph:2",
    fields: {
      interface: written("scsi2"),
      datastore_id: moved("local-lvm"),
      path_in_datastore: written("vm-99-disk-0"),
      size: grown(3),
      file_format: converted({ datastore_id: "nas" }),
      // An apply would open SSH to the node.
      file_id: written("local:iso/a.img", { isPlanOnly: true }),
      import_from: written("local:import/a.qcow2"),
      aio: option("native", "aio=native"),
      backup: off("backup"),
      cache: option("writeback", "cache=writeback"),
      discard: option("on", "discard=on"),
      iothread: on("iothread"),
      queues: option(2, "queues=2"),
      replicate: off("replicate"),
      serial: option("abc", "serial=abc"),
      ssd: on("ssd"),
      ...limits({
        "speed.read": "mbps_rd",
        "speed.read_burstable": "mbps_rd_max",
        "speed.write": "mbps_wr",
        "speed.write_burstable": "mbps_wr_max",
        "speed.iops_read": "iops_rd",
        "speed.iops_read_burstable": "iops_rd_max",
        "speed.iops_write": "iops_wr",
        "speed.iops_write_burstable": "iops_wr_max",
      }),
    },
    situations: {
      "cache, pending on the cluster": { gui: rewrite({ cache: "writeback" }) },
      "backup, on a drive without aio": { gui: inForce(rewrite({ aio: undefined })), edit: { backup: false } },
      "size, on a drive without aio": { gui: inForce(rewrite({ aio: undefined })), edit: { size: 3 } },
      "size, without hot-plug": { guest: { hotplug: "network" }, edit: { size: 3 }, needs: "hotplug" },
      "aio, of a stopped guest": { guest: { started: false }, edit: { aio: "native" } },
      "aio, with no restart allowed": {
        guest: { reboot_after_update: false },
        edit: { aio: "native" },
        needs: "reboot_after_update",
      },
      ...cloudInit((datastore_id) => ({ initialization: [{ datastore_id }] })),
      "none declared, on a clone": { guest: { clone: [{ vm_id: 9000 }], disk: [] } },
    },
  },
  {
    path: "efi_disk",
    slot: "efidisk0",
    resource: (guest, disks) => vm(provider, guest, [], { efi_disk: disks }),
    disk: { datastore_id: "nas", file_format: "raw" },
    drive: "nas:1,efitype=2m",
    fields: {
      datastore_id: moved("ceph"),
      file_format: converted(),
      type: option("4m", "efitype=4m"),
      pre_enrolled_keys: on("pre-enrolled-keys"),
    },
  },
  {
    path: "tpm_state",
    slot: "tpmstate0",
    resource: (guest, disks) => vm(provider, guest, [], { tpm_state: disks }),
    disk: { datastore_id: "ceph" },
    drive: "ceph:1,version=v2.0",
    fields: { datastore_id: moved("local-lvm"), version: option("v1.2", "version=v1.2") },
  },
];

const MOUNT_OPTIONS = {
  acl: on("acl"),
  quota: on("quota"),
  mount_options: option(["noatime"], "mountoptions=noatime"),
};

const containerPlaces = () => [
  {
    path: "disk",
    slot: "rootfs",
    resource: (guest, disks) => container(guest, { disk: disks }),
    disk: { datastore_id: "ceph", size: 2 },
    fields: {
      datastore_id: moved("local-lvm"),
      size: grown(3),
      path_in_datastore: COMPUTED,
      replicate: on("replicate"),
      ...MOUNT_OPTIONS,
    },
  },
  {
    path: "mount_point",
    slot: "mp0",
    resource: (guest, disks) => container(guest, { mount_point: disks }),
    disk: { volume: "ceph", size: "2G", path: "/data" },
    drive: "ceph:2,mp=/data",
    fields: {
      volume: moved("local-lvm"),
      size: grown("3G"),
      path: option("/srv", "mp=/srv"),
      path_in_datastore: COMPUTED,
      backup: on("backup", { given: { backup: false } }),
      read_only: on("ro"),
      replicate: off("replicate"),
      shared: on("shared"),
      ...MOUNT_OPTIONS,
    },
  },
];

/** The provider reads back only the attributes that are set. */
const set = (name, from, entry) => ({ [name]: { ...entry, given: { ...entry.given, [name]: from } } });

const clonedPlaces = () => [
  {
    path: "disk",
    slot: "scsi1",
    resource: ({ vmid, systemSize }, [scsi1]) => ({
      node_name: "alder",
      id: vmid,
      clone: { source_vm_id: 9000 },
      disk: { scsi0: { size_gb: systemSize }, scsi1 },
    }),
    disk: { datastore_id: "ceph", size_gb: 2 },
    drive: "ceph:2",
    fields: {
      datastore_id: moved("local-lvm"),
      size_gb: grown(3),
      file: written("ceph:vm-99-disk-0"),
      // The provider crashes, which would fail the other guests of that apply too.
      import_from: written("local:import/a.qcow2", { isAlone: true }),
      media: NO_DATA_DISK,
      ...set("format", "raw", converted({ datastore_id: "nas" })),
      ...set("aio", "threads", option("native", "aio=native")),
      ...set("backup", true, off("backup")),
      ...set("cache", "none", option("writeback", "cache=writeback")),
      ...set("discard", "ignore", option("on", "discard=on")),
      ...set("iothread", false, on("iothread")),
      ...set("replicate", true, off("replicate")),
      ...set("serial", "one", option("abc", "serial=abc")),
      ...set("ssd", false, on("ssd")),
    },
    situations: {
      "cache, unset and changed on the cluster": { gui: inForce(rewrite({ cache: "writeback" })) },
      "cache, set for the first time": { edit: { cache: "writeback" } },
    },
  },
];

export const PLACES = {
  proxmox_virtual_environment_vm: vmPlaces,
  proxmox_virtual_environment_container: containerPlaces,
  proxmox_virtual_environment_cloned_vm: clonedPlaces,
};
