import { drivesOf, formatDrive, isCloudInit, isGuestVolume, storageIdOf } from "./drives.ts";
import { createVolume, dropVolume, findVolume, putVolume } from "./storage.ts";

export const volumeDrivesOf = (config) => drivesOf(config).filter(([, drive]) => isGuestVolume(drive));

/** What stays with a volume under another name: its identity, and the `data` that a test has written on it. */
export const substanceOf = ({ identity, data }) => ({ identity, ...(data !== undefined && { data }) });

export function localDrivesOf(model, guest) {
  return volumeDrivesOf(guest.config).filter(([, drive]) => !model.storages.get(storageIdOf(drive.volume))?.shared);
}

/** Moves a guest with its local volumes, which keep their names unless they go to another storage. */
export function relocate(model, guest, node, targetStorage = undefined) {
  if (node === guest.node) return;
  for (const [key, drive] of localDrivesOf(model, guest)) {
    const volume = findVolume(model, guest.node, drive.volume);
    if (!volume) continue;
    if (targetStorage && targetStorage !== storageIdOf(drive.volume)) {
      const request = { storage: targetStorage, size: volume.size, cloudInit: isCloudInit(drive), node };
      const copy = Object.assign(createVolume(model, guest, request), substanceOf(volume));
      guest.config[key] = formatDrive({ ...drive, volume: copy.volid });
    } else {
      Object.assign(putVolume(model, node, volume.volid, volume.size, guest.type), substanceOf(volume));
    }
    dropVolume(model, guest.node, drive.volume);
  }
  for (const job of model.replication.filter((each) => each.guest === guest.vmid))
    Object.assign(job, { source: node, target: job.target === node ? guest.node : job.target });
  guest.node = node;
}

/** Renames a disk as PVE does for a template. */
export function makeBase(model, guest, key, drive) {
  if (isCloudInit(drive) || key.startsWith("unused")) return;
  const volume = findVolume(model, guest.node, drive.volume);
  volume.volid = drive.volume.replace(/([:/])vm-/, "$1base-").replace(/:subvol-/, ":basevol-");
  guest.config[key] = formatDrive({ ...drive, volume: volume.volid });
}
