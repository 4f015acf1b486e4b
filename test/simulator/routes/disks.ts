import {
  formatDrive,
  formatSize,
  isCloudInit,
  isDriveKey,
  isTrue,
  parseDrive,
  parseSize,
  storageIdOf,
} from "../drives.ts";
import { badParameter, failure } from "../errors.ts";
import { requireUnlocked } from "../guests.ts";
import { withConfigLock, withStorageLock } from "../locks.ts";
import { allocateCopy, free, retire } from "../operations/allocation.ts";
import { requireDigest } from "../operations/config.ts";
import { holdsFiles, requireVolume, roundedSize, storageOn } from "../storage.ts";
import { startGuestTask, writableGuest } from "./guest-writes.ts";
import { reassign } from "./reassign.ts";

function driveInForce(model, guest, key, digest) {
  requireDigest(guest, digest);
  requireUnlocked(guest);
  if (!isDriveKey(key) || !guest.config[key]) throw failure(`disk '${key}' does not exist`);
  const drive = parseDrive(guest.config[key]);
  if (drive.media === "cdrom" && !isCloudInit(drive)) throw failure("you can't resize or move a cdrom");
  return { drive, volume: requireVolume(model, guest.node, drive.volume) };
}

/** Compares with the true size, and writes the note only in force and only if the volume grew. */
async function grow(model, guest, { disk: key, size: wanted, digest }) {
  const { drive, volume } = driveInForce(model, guest, key, digest);
  const size = parseSize(wanted.replace("+", "")) + (wanted.startsWith("+") ? volume.size : 0);
  const isVm = guest.type === "qemu";
  if (size < volume.size) throw failure(isVm ? "shrinking disks is not supported" : "unable to shrink disk size");
  if (size === volume.size && !isVm) throw failure("disk is already at specified size");
  if (size === volume.size) return;
  const storage = storageOn(model, guest.node, storageIdOf(drive.volume));
  if (storage.type.startsWith("lvm")) await withStorageLock(model, guest.node, storage.id, () => {});
  volume.size = roundedSize(storage, size);
  guest.config[key] = formatDrive({ ...drive, size: formatSize(size) });
}

function resize(request) {
  const { model, params } = request;
  const guest = writableGuest(request, "VM.Config.Disk");
  if (guest.type === "lxc") request.user.require(`/vms/${guest.vmid}`, "VM.Config.Options");
  if (parseSize(params.size?.replace(/^\+/, "")) === undefined) {
    throw badParameter("size", "value does not match the regex pattern");
  }
  const work = () => grow(model, guest, params);
  if (guest.type === "qemu" && model.major < 8) return withConfigLock(model, guest, work);
  return startGuestTask(request, "resize", work);
}

function moveDisk(request) {
  const { model, params } = request;
  if (params["target-vmid"]) return reassign(request);
  const guest = writableGuest(request, "VM.Config.Disk");
  const { disk: key = params.volume, storage } = params;
  const { drive, volume } = driveInForce(model, guest, key, params.digest);
  const inFiles = guest.type === "qemu" && holdsFiles(storageOn(model, guest.node, storage));
  const format = inFiles ? params.format || volume.format : "raw";
  if (guest.type === "lxc" && guest.status === "running") throw failure("cannot move volumes of a running container");
  if (guest.type === "qemu" && storage === storageIdOf(drive.volume) && format === volume.format) {
    throw failure("you can't move to the same storage with same format");
  }
  return startGuestTask(request, guest.type === "lxc" ? "move_volume" : "qmmove", async () => {
    const copy = await allocateCopy(model, guest, {
      storage,
      size: volume.size,
      format,
      cloudInit: isCloudInit(drive),
    });
    guest.config[key] = formatDrive({ ...drive, volume: copy.volid, format: undefined, size: formatSize(copy.size) });
    // The disk that the guest uses keeps its identity, and what is left behind is the copy.
    [copy.identity, volume.identity] = [volume.identity, copy.identity];
    copy.data = volume.data;
    await (isTrue(params.delete) ? free(model, guest.node, drive.volume) : retire(model, guest, drive));
  });
}

export const diskRoutes = {
  "PUT /nodes/{node}/{type}/{vmid}/resize": resize,
  "POST /nodes/{node}/(?<type>qemu)/{vmid}/move_disk": moveDisk,
  "POST /nodes/{node}/(?<type>lxc)/{vmid}/move_volume": moveDisk,
};
