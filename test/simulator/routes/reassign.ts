import { drivesOf, formatDrive, isGuestVolume, parseDrive, parseProperties, storageIdOf } from "../drives.ts";
import { badParameter, failure } from "../errors.ts";
import { guestAt, isTemplate, labelOf, requireUnlocked } from "../guests.ts";
import { withConfigLock, withStorageLock } from "../locks.ts";
import { listOf, MODIFIED, requireDigest, updateConfig } from "../operations/config.ts";
import { createVolume, dropVolume, requireVolume, storageOn } from "../storage.ts";
import { startTask } from "../tasks.ts";
import { substanceOf } from "../volumes.ts";
import { snapshotConfig } from "./guest-reads.ts";
import { writableGuest } from "./guest-writes.ts";

const isUnused = (key) => key.startsWith("unused");

function canRename({ type }, { volid, format }) {
  if (/[:/]base(vol)?-[^/]*$/.test(volid) || ["iscsi", "iscsidirect", "zfs"].includes(type)) return false;
  return format !== "subvol" || type === "zfspool";
}

/** PVE checks all this when it is asked, and again in the task. */
function checked(request, key, targetKey) {
  const { model, params } = request;
  const [source, target] = [guestAt(model, request), model.guests.get(Number(params["target-vmid"]))];
  const label = labelOf(source);
  if ([key, targetKey].includes("rootfs")) throw failure("Cannot move to/from 'rootfs'");
  if (source.type === "lxc" && isUnused(key) && !isUnused(targetKey))
    throw failure("Moving an unused volume to a used one is not possible");
  if (!target) throw failure(`could not find target ${label} ${params["target-vmid"]}`);
  if (target.node !== source.node)
    throw failure(`Both ${label}s need to be on the same node (${source.node} != ${target.node})`);
  guestAt(model, { ...request, vmid: target.vmid });
  for (const guest of [source, target]) requireUnlocked(guest);
  if ([source, target].some(isTemplate)) throw failure(`Can't move disks from or to template ${label}s`);
  const [noun, kind] = source.type === "lxc" ? ["volume", "container"] : ["Disk", "VM"];
  const modified = ({ vmid }) => `${source.type === "lxc" ? "Container" : "VM"} ${vmid}: ${MODIFIED}`;
  requireDigest(source, params.digest, modified(source));
  requireDigest(target, params["target-digest"], modified(target));
  if (!source.config[key]) throw failure(`${noun} '${key}' for ${kind} '${source.vmid}' does not exist`);
  if (target.config[targetKey])
    throw failure(`Target disk key '${targetKey}' is already in use for ${label} '${target.vmid}'`);
  const drive = parseDrive(source.config[key]);
  if (!isGuestVolume(drive)) throw failure(`Volume '${drive.volume}' not managed by PVE`);
  const inSnapshots = (source.snapshots ?? []).flatMap((name) => drivesOf(snapshotConfig(source, name)));
  if (inSnapshots.some(([, { volume }]) => volume === drive.volume))
    throw failure(`Can't move disk used by a snapshot to another ${label}`);
  const storage = storageOn(model, source.node, storageIdOf(drive.volume));
  const volume = requireVolume(model, source.node, drive.volume);
  if (!canRename(storage, volume)) throw failure(`Storage does not support moving of this disk to another ${label}`);
  if (source.status === "running" && !isUnused(key))
    throw failure(`Cannot move disk to another ${label} while the source ${label} is running - detach first`);
  if (storage.type !== "zfspool" && model.replication.some((job) => job.guest === target.vmid))
    throw failure(`Cannot move disk to a replicated ${label}. Storage does not support replication!`);
  return { source, target, drive, volume, storage };
}

/** A linked clone keeps its base in its new name. */
function rename(model, { source, target, volume, storage }) {
  const base = /^.*base(vol)?-[^/]*(?=\/)/.exec(volume.volid)?.[0];
  const format = volume.format === "subvol" ? "raw" : volume.format;
  const renamed = createVolume(model, target, { storage: storage.id, size: volume.size, format, base });
  dropVolume(model, source.node, volume.volid);
  return Object.assign(renamed, substanceOf(volume)).volid;
}

function removeSlot({ config }, key) {
  delete config[key];
  const order = listOf(parseProperties(config.boot ?? "", "legacy").order);
  const rest = order.filter((each) => each !== key);
  if (order.includes(key)) config.boot = rest.length > 0 ? `order=${rest.join(";")}` : " ";
}

/** `move_disk` or `move_volume` with `target-vmid`. Between the two configs' writes, neither names the volume. */
export function reassign(request) {
  const { model, user, params, type } = request;
  const key = params.disk ?? params.volume;
  const targetKey = params["target-disk"] ?? params["target-volume"] ?? key;
  writableGuest(request, "VM.Config.Disk");
  if (params.storage) throw badParameter("storage", "either set 'storage' or 'target-vmid', but not both");
  user.require(`/vms/${params["target-vmid"]}`, "VM.Config.Disk");
  if (Number(params["target-vmid"]) === Number(request.vmid))
    throw badParameter("target-vmid", "must be different than source VMID to reassign disk");
  const { source, target, storage } = checked(request, key, targetKey);
  user.require(`/storage/${storage.id}`, "Datastore.AllocateSpace");
  async function work() {
    const found = checked(request, key, targetKey);
    const volume = await withStorageLock(model, source.node, storage.id, () => rename(model, found));
    removeSlot(source, key);
    await model.duringReassignment?.(source, target);
    if (type === "lxc" && Number(target.config.protection) === 1)
      throw failure(`can't update CT ${target.vmid} drive '${targetKey}' - protection mode enabled`);
    await updateConfig(model, target, {
      [targetKey]: isUnused(targetKey) ? volume : formatDrive({ ...found.drive, volume }),
    });
  }
  return startTask(
    request,
    type === "lxc" ? "move_volume" : "qmmove",
    `${source.vmid}-${key}>${target.vmid}-${targetKey}`,
    () => withConfigLock(model, source, () => withConfigLock(model, target, work)),
  );
}
