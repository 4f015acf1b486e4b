import { formatDrive, formatSize, isCloudInit, isGuestVolume, storageIdOf } from "../drives.ts";
import { withConfigLock, withStorageLock } from "../locks.ts";
import { GIB } from "../model.ts";
import {
  createVolume,
  dropVolume,
  findVolume,
  requestedVolume,
  requireVolume,
  shelfName,
  storageOn,
} from "../storage.ts";

function allocate(model, guest, request) {
  return withStorageLock(model, guest.node, request.storage, () => createVolume(model, guest, request));
}

export function copyOnto(model, node, storage, bytes) {
  return model.clock.copy(shelfName(storageOn(model, node, storage), node), bytes);
}

/** Allocates under the storage's lock, and copies after releasing it. */
export async function allocateCopy(model, guest, request, log = undefined) {
  const volume = await allocate(model, guest, request);
  if (request.cloudInit || request.base) return volume;
  const size = `${(request.size / GIB).toFixed(1)} GiB`;
  log?.(`transferred 0.0 B of ${size} (0.00%)`);
  await copyOnto(model, guest.node, request.storage, request.size);
  log?.(`transferred ${size} of ${size} (100.00%)`);
  return volume;
}

export function free(model, node, volid) {
  return withStorageLock(model, node, storageIdOf(volid), () => {
    if (dropVolume(model, node, volid)) model.record.freed.push(volid);
  });
}

export const owns = (model, guest, drive) =>
  isGuestVolume(drive) && findVolume(model, guest.node, drive.volume)?.vmid === guest.vmid;

/** A detached disk becomes `unusedN`, unless another guest owns it. A cloud-init drive is deleted. */
export async function retire(model, guest, drive) {
  if (!owns(model, guest, drive)) return;
  if (isCloudInit(drive)) {
    await free(model, guest.node, drive.volume);
    return;
  }
  let index = 0;
  while (![undefined, drive.volume].includes(guest.config[`unused${index}`])) index++;
  guest.config[`unused${index}`] = drive.volume;
}

function importVolume(model, guest, request, volid) {
  const source = requireVolume(model, guest.node, volid);
  const copy = () => allocateCopy(model, guest, { ...request, size: source.size });
  const owner = model.guests.get(source.vmid);
  if (!owner || owner === guest) return copy();
  return withConfigLock(model, owner, copy, { shared: owner.status !== "running", wait: 30 });
}

/** A drive as a request gives it, turned into the stored string: allocated if new, and noting its true size. */
export async function realizeDrive(model, guest, key, { "import-from": source, ...drive }) {
  const request = requestedVolume(key, drive);
  if (request) {
    const { volid, size } = await (source
      ? importVolume(model, guest, request, source)
      : allocate(model, guest, request));
    const note = request.cloudInit ? { media: "cdrom" } : { size: formatSize(size) };
    return formatDrive({ ...drive, volume: volid, format: undefined, ...note });
  }
  if (drive.volume === "cdrom") return formatDrive({ ...drive, media: "cdrom" });
  if (key.startsWith("unused") || !/^[^/]+:/.test(drive.volume)) return formatDrive(drive);
  // An ISO need not exist, which spares tests from uploading one.
  const { size = GIB } = (isGuestVolume(drive) ? requireVolume : findVolume)(model, guest.node, drive.volume) ?? {};
  return formatDrive({ ...drive, size: formatSize(size) });
}
