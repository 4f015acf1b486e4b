import { containerResource, TEMPLATES, vmResource } from "../../../providers-live/support/examples.ts";
import { BPG, TELMATE } from "../../../providers-live/support/providers.ts";

export const disk = (slot, size = 4) => `disk {
    interface    = "${slot}"
    datastore_id = "ceph"
    file_format  = "raw"
    size         = ${size}
  }`;

export const mountPoint = `mount_point {
    volume = "ceph"
    path   = "/data"
    size   = "4G"
  }`;

export const download = (node) => `resource "proxmox_virtual_environment_download_file" "image" {
  node_name    = "${node}"
  datastore_id = "nas"
  content_type = "vztmpl"
  url          = "https://images.invalid/debian.tar.zst"
}
`;

export const fromDownload = (node) =>
  download("alder") +
  containerResource(BPG, { node: `"${node}"` }).replace(
    '"local:vztmpl/debian-12.tar.zst"',
    "proxmox_virtual_environment_download_file.image.id",
  );

export const telmateList = vmResource(TELMATE).replace(
  /disks \{.*?\n {2}\}/s,
  'disk {\n    slot    = "scsi0"\n    storage = "ceph"\n    size    = "8G"\n    format  = "raw"\n  }',
);

export const lxcDisk = `resource "proxmox_lxc_disk" "data" {
  container = proxmox_lxc.ct.id
  slot      = 0
  storage   = "ceph"
  mp        = "/data"
  size      = "4G"
}
`;

export const move = (vmid) => (cluster) => cluster.move(vmid, "birch");
export const addDisk = (cluster) => cluster.gui.set(101, { scsi5: "ceph:2" });
export const append = (text) => [/\}\n$/, `  ${text}\n}\n`];
export const toBirch = [/((?:node_name|target_node) += )"alder"/, '$1"birch"'];
export const firmware = { efidisk0: "ceph:1,efitype=4m", tpmstate0: "ceph:1,version=v2.0" };

export const BOTH = [BPG, TELMATE];
export const SECOND_TEMPLATE = [...TEMPLATES, { vmid: 9002, name: "new-template", template: true }];
export const newTemplate = (provider) => (provider === BPG ? ["9000", "9002"] : ["vm-template", "new-template"]);

/** VMs under `count`, one for each name, with VMIDs from 101 unless the provider chooses them. */
export const counted = (provider, names, vmid = "101 + count.index") =>
  `locals {\n  names = ${JSON.stringify(names)}\n}\n` +
  vmResource(provider, { name: "local.names[count.index]", vmid, extra: "count = length(local.names)" });

export const keyed = (provider, vmids = "{ a = 101, b = 102 }") =>
  vmResource(provider, { name: "each.key", vmid: "each.value", extra: `for_each = ${vmids}` });

export const rewrite = (main) => [/^.*$/s, () => main];

export const stranger = (cluster) => {
  cluster.removeGuest(101);
  cluster.addGuest({ vmid: 101, name: "payroll-db" });
};

/** A data source that answers with the JSON file that its query names, as a registry of images would. */
export const lookup = `data "external" "image" {
  program = ["sh", "-c", "cat $0", "debian.json"]
}
`;

export const fromLookup = (provider) =>
  lookup +
  vmResource(provider).replace(provider === BPG ? "9000" : '"vm-template"', "data.external.image.result.template");

export const answer = (provider, index) => JSON.stringify({ template: newTemplate(provider)[index] });

export const haResource = `resource "proxmox_virtual_environment_haresource" "vm" {
  resource_id = "vm:101"
  depends_on  = [proxmox_virtual_environment_vm.vm]
}
`;
