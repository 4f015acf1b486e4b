import { formatDrive, formatSize, isCloudInit, isDriveKey, parseSize, storageIdOf } from "../drives.ts";
import { generatedConfig, newGuest, normalNic, normalTags } from "../guests.ts";
import { GIB, nodeNamed } from "../model.ts";
import { createVolume, dropVolume, findVolume, putVolume, requestedVolume } from "../storage.ts";
import { makeBase, relocate, volumeDrivesOf } from "../volumes.ts";

export function existingGuest(model, vmid) {
  const guest = model.guests.get(vmid);
  if (!guest) throw new Error(`The simulator has no guest ${vmid}`);
  return guest;
}

function usualConfig(model, { vmid, type }, name, given) {
  const storage = model.storages.has("ceph") ? "ceph" : [...model.storages.keys()].at(-1);
  const hasDisk = Object.keys(given).some(isDriveKey);
  if (type === "lxc") {
    const base = { hostname: name ?? `ct-${vmid}`, cores: 1, unprivileged: 1, net0: "name=eth0,bridge=vmbr0,ip=dhcp" };
    return { ...base, ...(!given.rootfs && { rootfs: `${storage}:8` }) };
  }
  const base = { name: name ?? `vm-${vmid}`, cores: 1, sockets: 1, memory: 2048, ostype: "l26" };
  const disk = hasDisk ? {} : { scsi0: `${storage}:8`, boot: "order=scsi0" };
  return { ...base, scsihw: "virtio-scsi-single", net0: "virtio,bridge=vmbr0", ...disk };
}

/** Allocates what `storage:GiB` asks for, and takes a volume named in full to exist with the size in its note. */
function provideVolume(model, guest, key, drive) {
  const request = requestedVolume(key, drive);
  if (request) {
    const { volid, size } = createVolume(model, guest, request);
    const note = request.cloudInit ? { media: "cdrom" } : { size: formatSize(size) };
    guest.config[key] = formatDrive({ ...drive, volume: volid, format: undefined, ...note });
  } else if (!findVolume(model, guest.node, drive.volume)) {
    putVolume(model, guest.node, drive.volume, parseSize(drive.size) ?? GIB, guest.type);
  }
}

/** To PVE a paused VM is still running; only QEMU's own status tells. */
const pause = (guest, qmpstatus = "paused") => Object.assign(guest, { status: "running", qmpstatus });

function addGuest(model, spec) {
  const { vmid, type = "qemu", node = [...model.nodes.keys()][0], name, template, tags, config = {}, ha, pool } = spec;
  if (model.guests.has(vmid)) throw new Error(`The simulator already has a guest ${vmid}`);
  const status = spec.status ?? (template ? "stopped" : "running");
  const guest = Object.assign(newGuest(model, { vmid, type, node: nodeNamed(model, node).name, status }), { pool });
  if (status === "paused") pause(guest);
  const extras = { template: template ? 1 : undefined, tags: tags && normalTags(tags), lock: spec.lock };
  const wanted = { ...generatedConfig(guest), ...usualConfig(model, guest, name, config), ...extras, ...config };
  for (const [key, value] of Object.entries(wanted)) {
    if (value !== undefined) guest.config[key] = /^net\d+$/.test(key) ? normalNic(guest, key, value) : value;
  }
  for (const [key, drive] of volumeDrivesOf(guest.config)) provideVolume(model, guest, key, drive);
  if (template) for (const [key, drive] of volumeDrivesOf(guest.config)) makeBase(model, guest, key, drive);
  model.guests.set(vmid, guest);
  if (ha) model.ha.resources.set(vmid, { state: "started", ...(ha === true ? {} : ha) });
  if (pool && !model.pools.has(pool)) model.pools.set(pool, { poolid: pool });
  return guest;
}

function removeGuest(model, vmid) {
  const guest = existingGuest(model, vmid);
  for (const [, drive] of volumeDrivesOf(guest.config)) dropVolume(model, guest.node, drive.volume);
  model.guests.delete(vmid);
  model.ha.resources.delete(vmid);
}

/** Backs a guest up and restores it: the same config, on volumes named after the new VMID. */
function restoreGuest(model, vmid, newid, { node, keep = false, unique = false } = {}) {
  const original = existingGuest(model, vmid);
  if (model.guests.has(newid) && (keep || newid !== vmid))
    throw new Error(`The simulator already has a guest ${newid}`);
  const drives = volumeDrivesOf(original.config).map(([key, drive]) => [
    key,
    drive,
    findVolume(model, original.node, drive.volume),
  ]);
  if (!keep) removeGuest(model, vmid);
  const guest = newGuest(model, {
    ...original,
    vmid: newid,
    node: node ?? original.node,
    config: { ...original.config },
  });
  if (!keep) guest.identity = original.identity;
  for (const [key, drive, { size, format, identity }] of drives) {
    const request = { storage: storageIdOf(drive.volume), size, cloudInit: isCloudInit(drive) };
    const volume = createVolume(model, guest, { ...request, format: format === "subvol" ? "raw" : format });
    if (!keep) volume.identity = identity;
    guest.config[key] = formatDrive({ ...drive, volume: volume.volid });
  }
  if (unique) {
    const renewed = { ...guest, identity: `${newid}/unique` };
    for (const key of Object.keys(guest.config).filter((name) => /^net\d+$/.test(name))) {
      guest.config[key] = normalNic(renewed, key, guest.config[key], true);
    }
    if (guest.config.smbios1) guest.config.smbios1 = generatedConfig(renewed).smbios1;
  }
  model.guests.set(newid, guest);
  return guest;
}

export function guestControls(model) {
  return {
    addGuest: (spec) => addGuest(model, spec),
    guest: (vmid) => model.guests.get(vmid),
    guests: () => [...model.guests.values()],
    move: (vmid, node) => relocate(model, existingGuest(model, vmid), nodeNamed(model, node).name),
    removeGuest: (vmid) => removeGuest(model, vmid),
    restoreGuest: (vmid, newid, options) => restoreGuest(model, vmid, newid, options),
    pause: (vmid, qmpstatus) => pause(existingGuest(model, vmid), qmpstatus),
    setLock(vmid, lock) {
      const { config } = existingGuest(model, vmid);
      if (lock) config.lock = lock;
      else delete config.lock;
    },
    addPool: (poolid) => model.pools.set(poolid, { poolid }),
    addVolume: (volid, { node = [...model.nodes.keys()][0], size = GIB } = {}) => putVolume(model, node, volid, size),
  };
}
