import { containerResource, TEMPLATES, vmResource } from "../../providers-live/support/examples.ts";
import { BPG, BPG_OLD, TELMATE, TELMATE_2 } from "../../providers-live/support/providers.ts";

const disk = (slot, size = 4) => `disk {
    interface    = "${slot}"
    datastore_id = "ceph"
    file_format  = "raw"
    size         = ${size}
  }`;

const mountPoint = `mount_point {
    volume = "ceph"
    path   = "/data"
    size   = "4G"
  }`;

const download = (node) => `resource "proxmox_virtual_environment_download_file" "image" {
  node_name    = "${node}"
  datastore_id = "nas"
  content_type = "vztmpl"
  url          = "https://images.invalid/debian.tar.zst"
}
`;

const fromDownload = (node) =>
  download("alder") +
  containerResource(BPG, { node: `"${node}"` }).replace(
    '"local:vztmpl/debian-12.tar.zst"',
    "proxmox_virtual_environment_download_file.image.id",
  );

const telmateList = vmResource(TELMATE).replace(
  /disks \{.*?\n {2}\}/s,
  'disk {\n    slot    = "scsi0"\n    storage = "ceph"\n    size    = "8G"\n    format  = "raw"\n  }',
);

const lxcDisk = `resource "proxmox_lxc_disk" "data" {
  container = proxmox_lxc.ct.id
  slot      = 0
  storage   = "ceph"
  mp        = "/data"
  size      = "4G"
}
`;

const move = (vmid) => (cluster) => cluster.move(vmid, "birch");
const addDisk = (cluster) => cluster.gui.set(101, { scsi5: "ceph:2" });
const append = (text) => [/\}\n$/, `  ${text}\n}\n`];
const toBirch = [/((?:node_name|target_node) += )"alder"/, '$1"birch"'];
const firmware = { efidisk0: "ceph:1,efitype=4m", tpmstate0: "ceph:1,version=v2.0" };

/**
 * `main` is applied. Then `drift` changes the cluster and `edit` the configuration, and a plan is made with `flags`.
 * `rules` are those that must refuse it, and `says` is part of the first finding.
 */
export const SCENARIOS = [
  {
    name: "vm-moved",
    provider: BPG,
    main: vmResource(BPG),
    drift: move(101),
    rules: ["replaced-by-node"],
    says: /VM 101 \(vm\) .* moved from alder to birch.*tfpx sync-nodes/,
  },
  { name: "vm-moved", provider: BPG_OLD, main: vmResource(BPG_OLD), drift: move(101), rules: ["replaced-by-node"] },
  { name: "vm-moved", provider: TELMATE, main: vmResource(TELMATE), drift: move(101), rules: [] },
  {
    name: "node-edited",
    provider: BPG,
    main: vmResource(BPG),
    edit: toBirch,
    rules: ["replaced-by-node"],
    says: /on alder and the configuration says birch.*--prefer cluster/,
  },
  {
    name: "moved-with-migrate",
    provider: BPG,
    main: vmResource(BPG, { extra: "migrate = true" }),
    drift: move(101),
    rules: [],
  },
  {
    name: "moved-and-replaced",
    provider: BPG,
    main: vmResource(BPG),
    drift: move(101),
    flags: ["-replace=proxmox_virtual_environment_vm.vm"],
    rules: [],
  },
  {
    name: "moved-and-tainted",
    provider: BPG,
    main: vmResource(BPG),
    drift: move(101),
    run: ["taint", "proxmox_virtual_environment_vm.vm"],
    rules: [],
  },
  {
    name: "moved-and-destroyed",
    provider: BPG,
    main: vmResource(BPG) + containerResource(BPG),
    drift: (cluster) => [101, 201].map((vmid) => move(vmid)(cluster)),
    flags: ["-destroy"],
    rules: [],
  },
  { name: "renamed", provider: BPG, main: vmResource(BPG), edit: ['"vm" {', '"other" {'], rules: [] },
  {
    name: "container-moved",
    provider: BPG,
    main: containerResource(BPG),
    drift: move(201),
    rules: ["duplicate-guest"],
    says: /201 \(ct\) is on birch.*tfpx sync-nodes/,
  },
  {
    name: "container-moved",
    provider: TELMATE_2,
    main: containerResource(TELMATE_2),
    drift: move(201),
    rules: ["replaced-by-node"],
  },
  {
    name: "container-deleted",
    provider: BPG,
    main: containerResource(BPG),
    drift: (cluster) => cluster.removeGuest(201),
    rules: [],
  },
  {
    name: "refresh-only",
    provider: BPG,
    main: containerResource(BPG),
    drift: move(201),
    flags: ["-refresh-only"],
    rules: ["forgotten-guest"],
  },
  {
    name: "vmid-taken",
    provider: BPG,
    main: containerResource(BPG),
    run: ["state", "rm", "proxmox_virtual_environment_container.ct"],
    rules: ["duplicate-guest"],
    says: /tfpx import --vmid 201 --to proxmox_virtual_environment_container.ct/,
  },
  {
    name: "name-taken",
    provider: BPG,
    main: containerResource(BPG, { vmid: "null" }),
    run: ["state", "rm", "proxmox_virtual_environment_container.ct"],
    rules: ["duplicate-guest"],
    says: /ct exists on alder as VMID 100/,
  },
  {
    name: "file-on-dead-node",
    provider: BPG,
    main: fromDownload("birch"),
    drift: (cluster) => cluster.setOffline("alder"),
    rules: ["replaced-by-file"],
    says: /download_file.image.* is on alder, which is down/,
  },
  { name: "file-changes-node", provider: BPG, main: fromDownload("birch"), edit: toBirch, rules: ["replaced-by-file"] },
  {
    name: "volume-follows",
    provider: TELMATE,
    main: containerResource(TELMATE) + lxcDisk,
    drift: move(201),
    edit: toBirch,
    rules: ["replaced-volume"],
  },
  {
    name: "block-added",
    provider: BPG_OLD,
    main: vmResource(BPG_OLD),
    edit: append(disk("scsi1")),
    rules: ["replaced-by-disks"],
    says: /in the configuration.*tfpx disk push/,
  },
  { name: "block-added", provider: BPG, main: vmResource(BPG), edit: append(disk("scsi1")), rules: [] },
  {
    name: "block-removed",
    provider: BPG,
    main: vmResource(BPG, { extra: disk("scsi1") }),
    edit: [disk("scsi1"), ""],
    rules: [],
  },
  {
    name: "block-inserted",
    provider: BPG,
    main: vmResource(BPG, { extra: disk("scsi2") }),
    edit: [disk("scsi2"), `${disk("scsi1")}\n${disk("scsi2")}`],
    rules: ["shared-volume"],
    says: /is scsi2 of VM 101 \(vm\), as scsi1 too/,
  },
  {
    name: "added-then-grown",
    provider: BPG,
    main: vmResource(BPG),
    drift: addDisk,
    edit: ["= 8", "= 9"],
    rules: ["detached-disk"],
    says: /scsi5.*tfpx disk patch/,
  },
  {
    name: "added-then-grown",
    provider: BPG_OLD,
    main: vmResource(BPG_OLD),
    drift: addDisk,
    edit: ["= 8", "= 9"],
    rules: [],
  },
  {
    name: "added-then-described",
    provider: BPG,
    main: vmResource(BPG),
    drift: addDisk,
    edit: append('description = "new"'),
    rules: [],
  },
  {
    name: "disk-removed",
    provider: BPG,
    main: vmResource(BPG, { extra: disk("scsi1") }),
    drift: (cluster) => cluster.gui.remove(101, "scsi1"),
    rules: ["blank-volume"],
  },
  {
    name: "disk-removed",
    provider: BPG_OLD,
    main: vmResource(BPG_OLD, { extra: disk("scsi1") }),
    drift: (cluster) => cluster.gui.remove(101, "scsi1"),
    rules: ["replaced-by-disks"],
  },
  {
    name: "firmware-declared",
    provider: BPG,
    templates: [{ ...TEMPLATES[0], config: firmware }],
    main: vmResource(BPG),
    edit: append('efi_disk {\n datastore_id = "ceph"\n type = "4m"\n}\ntpm_state {\n datastore_id = "ceph"\n}'),
    rules: ["blank-volume", "blank-volume"],
    says: /efidisk0/,
  },
  {
    name: "mount-grown",
    provider: BPG,
    main: containerResource(BPG, { extra: mountPoint }),
    drift: (cluster) => cluster.gui.resize(201, "mp0", "6G"),
    rules: ["replaced-by-disks"],
    says: /mount_point\[0\].size changed on the cluster.*tfpx disk patch/,
  },
  {
    name: "mount-edited",
    provider: BPG,
    main: containerResource(BPG, { extra: mountPoint }),
    edit: ['"4G"', '"6G"'],
    rules: ["replaced-by-disks"],
    says: /tfpx disk push/,
  },
  {
    name: "mount-added",
    provider: BPG,
    main: containerResource(BPG),
    drift: (cluster) => cluster.gui.set(201, { mp0: "ceph:2,mp=/x" }),
    rules: ["replaced-by-disks"],
  },
  { name: "nested-added", provider: TELMATE, main: vmResource(TELMATE), drift: addDisk, rules: ["detached-disk"] },
  { name: "list-added", provider: TELMATE, main: telmateList, drift: addDisk, rules: [] },
  {
    name: "list-added-then-tagged",
    provider: TELMATE,
    main: telmateList,
    drift: addDisk,
    edit: append('tags = "web"'),
    rules: ["detached-disk"],
  },
  {
    name: "disk-grown",
    provider: TELMATE,
    main: vmResource(TELMATE),
    drift: (cluster) => cluster.gui.resize(101, "scsi0", "20G"),
    rules: ["blank-volume"],
    says: /has 20G and the configuration says 8G/,
  },
  { name: "disk-edited", provider: TELMATE, main: vmResource(TELMATE), edit: ['"8G"', '"20G"'], rules: [] },
];
