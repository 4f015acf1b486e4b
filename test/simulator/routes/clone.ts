import {
  formatDrive,
  formatProperties,
  formatSize,
  isCloudInit,
  isTrue,
  parseProperties,
  storageIdOf,
} from "../drives.ts";
import { failure } from "../errors.ts";
import { guestAt, isTemplate, labelOf, newGuest, normalNic, requireUnlocked, uuidOf } from "../guests.ts";
import { withConfigLock } from "../locks.ts";
import { nodeNamed } from "../model.ts";
import { allocateCopy } from "../operations/allocation.ts";
import { normalValue } from "../operations/config.ts";
import { undoingOnFailure } from "../operations/removal.ts";
import { holdsFiles, requireVolume, storageOn } from "../storage.ts";
import { startTask } from "../tasks.ts";
import { localDrivesOf, volumeDrivesOf } from "../volumes.ts";
import { requirePool } from "./access.ts";
import { requireFreeId, writableGuest } from "./guest-writes.ts";

const clonedDrives = (source) => volumeDrivesOf(source.config).filter(([key]) => !key.startsWith("unused"));

function optionsOf(source, params) {
  const full = params.full === undefined ? !isTemplate(source) : isTrue(params.full);
  const given = Object.entries(params).filter(([, value]) => value !== "");
  return { ...Object.fromEntries(given), full, target: params.target || source.node };
}

function checkLinked(model, source, options) {
  const unwanted = ["storage", "format"].find((name) => options[name]);
  if (unwanted) throw failure(`parameter '${unwanted}' not allowed for linked clones`);
  for (const [key, drive] of clonedDrives(source)) {
    const { type } = storageOn(model, source.node, storageIdOf(drive.volume));
    if (isCloudInit(drive) || (isTemplate(source) && type !== "lvm")) continue;
    if (source.type === "lxc") throw failure(`Linked clone feature for '${drive.volume}' is not available`);
    throw failure(`Linked clone feature is not supported for '${drive.volume}' (${key})`);
  }
}

function checkClone(model, source, options) {
  const { target, storage, pool, full } = options;
  requireUnlocked(source);
  nodeNamed(model, target);
  if (pool) requirePool(model, pool);
  if (!full) checkLinked(model, source, options);
  const ontoShared = storage && storageOn(model, source.node, storage).shared;
  if (target === source.node) return;
  if (storage && !ontoShared) throw failure(`can't clone to non-shared storage '${storage}'`);
  if (localDrivesOf(model, source).length > 0 && !(source.type === "lxc" && ontoShared)) {
    throw failure(`can't clone ${labelOf(source)} to node '${target}' (${labelOf(source)} uses local storage)`);
  }
}

/** The new guest, still locked and without volumes. */
function stubOf(model, source, options, lock) {
  const guest = newGuest(model, { vmid: options.newid, type: source.type, node: source.node });
  const left = new Set(["template", "lock", ...volumeDrivesOf(source.config).map(([key]) => key)]);
  for (const [key, value] of Object.entries(source.config)) {
    if (!left.has(key)) guest.config[key] = /^net\d+$/.test(key) ? normalNic(guest, key, value, true) : value;
  }
  if (source.type === "qemu") {
    const smbios = parseProperties(source.config.smbios1 ?? "", "uuid");
    guest.config.smbios1 = formatProperties({ ...smbios, uuid: uuidOf(`${guest.identity}/smbios`) });
    if (source.config.vmgenid) guest.config.vmgenid = uuidOf(`${guest.identity}/vmgenid`);
    guest.config.name = options.name ?? `Copy-of-VM-${source.config.name ?? source.vmid}`;
  }
  if (options.hostname) guest.config.hostname = options.hostname;
  if (options.description) guest.config.description = normalValue(guest, "description", options.description);
  guest.config.lock = lock;
  return guest;
}

async function cloneDrives(model, source, guest, options, log) {
  for (const [key, drive] of clonedDrives(source)) {
    const original = requireVolume(model, source.node, drive.volume);
    const storage = options.storage ?? storageIdOf(drive.volume);
    const cloudInit = isCloudInit(drive);
    const base = options.full || cloudInit || key === "tpmstate0" ? undefined : drive.volume;
    const inFiles = guest.type === "qemu" && holdsFiles(storageOn(model, source.node, storage));
    const format = inFiles ? (base ? "qcow2" : (options.format ?? original.format)) : "raw";
    log?.(`create ${base ? "linked" : "full"} clone of drive ${key} (${drive.volume})`);
    const request = { storage, size: original.size, format, cloudInit, base };
    const { volid, size } = await allocateCopy(model, guest, request, log);
    guest.config[key] = formatDrive({ ...drive, volume: volid, format: undefined, size: formatSize(size) });
  }
}

async function finishClone(model, source, guest, options, log = undefined) {
  await undoingOnFailure(model, guest, "clone failed: ", () => cloneDrives(model, source, guest, options, log));
  delete guest.config.lock;
  Object.assign(guest, { node: options.target, pool: options.pool });
}

/** The new VMID is not reserved until the worker runs, so two requests can be given the same one. */
function cloneVm(request, source, options) {
  const { model, node } = request;
  const check = () => {
    checkClone(model, guestAt(model, request), options);
    const holder = model.guests.get(Number(options.newid));
    if (holder?.type !== "qemu" || holder.node !== node) return;
    throw failure(`unable to create VM ${options.newid}: config file already exists`);
  };
  const work = (log) => {
    check();
    if (model.guests.has(Number(options.newid))) {
      const file = `/etc/pve/nodes/${node}/qemu-server/${options.newid}.conf`;
      throw failure(`close (rename) atomic file '${file}' failed: File exists`);
    }
    const guest = stubOf(model, source, options, "clone");
    model.guests.set(guest.vmid, guest);
    return finishClone(model, source, guest, options, log);
  };
  check();
  const lockingNewId = (log) =>
    withConfigLock(model, { type: "qemu", vmid: options.newid, node }, () => work(log), { wait: 1 });
  return startTask(request, "qmclone", source.vmid, (_warn, log) =>
    withConfigLock(model, source, () => lockingNewId(log), { shared: source.status !== "running", wait: 1 }),
  );
}

/** The source stays locked for the whole copy, and a second clone of it is refused at once. */
function cloneContainer(request, source, options) {
  const { model } = request;
  checkClone(model, source, options);
  requireFreeId(model, options.newid);
  if (options.full && source.status === "running") {
    throw failure("Full clone of a running container is only possible from a snapshot");
  }
  const guest = stubOf(model, source, options, "create");
  model.guests.set(guest.vmid, guest);
  source.config.lock = "disk";
  return startTask(request, "vzclone", source.vmid, () =>
    finishClone(model, source, guest, options).finally(() => delete source.config.lock),
  );
}

export const cloneRoutes = {
  "POST /nodes/{node}/{type}/{vmid}/clone"(request) {
    const source = writableGuest(request, "VM.Clone");
    return (source.type === "lxc" ? cloneContainer : cloneVm)(request, source, optionsOf(source, request.params));
  },
};
