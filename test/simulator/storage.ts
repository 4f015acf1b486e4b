import { isCloudInit, storageIdOf } from "./drives.ts";
import { failure } from "./errors.ts";
import { GIB, newIdentity } from "./model.ts";

const MIB = 2 ** 20;
const FILE_TYPES = new Set(["dir", "nfs", "cifs", "cephfs"]);
const FILE_CONTENT = /^[^:]+:(iso|vztmpl|snippets|import|backup)\//;

export const isAvailableOn = (storage, node) => !storage.nodes || storage.nodes.includes(node);

export const holdsFiles = (storage) => FILE_TYPES.has(storage.type);

export function storageOn(model, node, id) {
  const storage = model.storages.get(id);
  if (!storage) throw failure(`storage '${id}' does not exist`);
  if (!isAvailableOn(storage, node)) throw failure(`storage '${id}' is not available on node '${node}'`);
  return storage;
}

/** Names one physical store: a shared storage is the same from every node. */
export const shelfName = (storage, node) => (storage.shared ? storage.id : `${storage.id}@${node}`);

export function shelfOf(model, node, id) {
  const name = shelfName(storageOn(model, node, id), node);
  if (!model.shelves.has(name)) model.shelves.set(name, new Map());
  return model.shelves.get(name);
}

/** A linked clone's id also names its base, and a template's is renamed, yet each is the same volume. */
function volumeName(volid) {
  if (FILE_CONTENT.test(volid)) return volid;
  return volid.replace(/^.*[:/]/, "").replace(/^(base|basevol|subvol)-/, "vm-");
}

export const findVolume = (model, node, volid) => shelfOf(model, node, storageIdOf(volid)).get(volumeName(volid));

export function requireVolume(model, node, volid) {
  const volume = findVolume(model, node, volid);
  if (!volume) throw failure(`volume '${volid}' does not exist`);
  return volume;
}

export function putVolume(model, node, volid, size, guestType = "qemu") {
  const name = volumeName(volid);
  const fileContent = FILE_CONTENT.exec(volid)?.[1];
  const volume = {
    identity: newIdentity(model, volid),
    volid,
    size,
    content: fileContent ?? (guestType === "lxc" ? "rootdir" : "images"),
    format: { iso: "iso", vztmpl: "tzst", snippets: "snippet" }[fileContent] ?? imageFormat(volid),
    vmid: fileContent ? undefined : Number(/^vm-(\d+)-/.exec(name)?.[1]) || undefined,
  };
  shelfOf(model, node, storageIdOf(volid)).set(name, volume);
  return volume;
}

function imageFormat(volid) {
  return /\.(qcow2|vmdk)$/.exec(volid)?.[1] ?? (/[:/](subvol|basevol)-/.test(volid) ? "subvol" : "raw");
}

export function dropVolume(model, node, volid) {
  return shelfOf(model, node, storageIdOf(volid)).delete(volumeName(volid));
}

/** LVM rounds up to its extent and ZFS to 1 MiB. */
export function roundedSize(storage, size) {
  const unit = { lvm: 4 * MIB, lvmthin: 4 * MIB, zfspool: MIB }[storage.type] ?? 1;
  return Math.ceil(size / unit) * unit;
}

/** Makes a volume for a guest under the first free `disk-N`, or under its fixed cloud-init name. */
export function createVolume(model, guest, { storage: id, size, format: asked, cloudInit, base, node = guest.node }) {
  const storage = storageOn(model, node, id);
  const format = asked ?? (cloudInit && holdsFiles(storage) ? "qcow2" : "raw");
  if (format !== "raw" && !holdsFiles(storage)) throw failure(`unsupported format '${format}'`);
  const prefix = guest.type === "lxc" && storage.type === "zfspool" ? "subvol" : "vm";
  const parent = base && storage.type !== "lvmthin" ? `${base.slice(id.length + 1)}/` : "";
  const volidOf = (suffix) => {
    const name = `${prefix}-${guest.vmid}-${suffix}`;
    return `${id}:${parent}${holdsFiles(storage) ? `${guest.vmid}/${name}.${format}` : name}`;
  };
  const taken = (suffix) => ["raw", "qcow2", "vmdk", ""].some((end) => exists(`vm-${guest.vmid}-${suffix}`, end));
  const exists = (name, end) => shelfOf(model, node, id).has(end ? `${name}.${end}` : name);
  if (cloudInit && taken("cloudinit")) throw failure(`disk image '${volidOf("cloudinit")}' already exists`);
  let index = 0;
  while (taken(`disk-${index}`)) index++;
  const volid = volidOf(cloudInit ? "cloudinit" : `disk-${index}`);
  return putVolume(model, node, volid, roundedSize(storage, size), guest.type);
}

/** What `storage:32` or `storage:cloudinit` asks to have allocated; nothing for a volume that exists. */
export function requestedVolume(key, drive) {
  const [, storage, amount] = /^([^:/]+):(\d+(?:\.\d+)?|cloudinit)$/.exec(drive.volume) ?? [];
  if (!storage) return undefined;
  const cloudInit = isCloudInit(drive);
  const efiSize = drive.efitype === "4m" ? 528 * 1024 : 128 * 1024;
  const fixedSize = cloudInit ? 4 * MIB : { efidisk0: efiSize, tpmstate0: 4 * MIB }[key];
  return { storage, size: fixedSize ?? Math.round(Number(amount) * GIB), format: drive.format, cloudInit };
}
