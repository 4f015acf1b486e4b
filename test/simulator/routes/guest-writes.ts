import { drivesOf, isDriveKey, isTrue, parseDrive, storageIdOf } from "../drives.ts";
import { ApiError, badParameter, failure } from "../errors.ts";
import { generatedConfig, guestAt, isTemplate, labelOf, newGuest, requireUnlocked } from "../guests.ts";
import { withConfigLock, withLockProperty, withStorageLock } from "../locks.ts";
import { requireQuorum } from "../model.ts";
import { free, realizeDrive } from "../operations/allocation.ts";
import { checkUpdate, listOf, normalValue, settingsOf, updateConfig } from "../operations/config.ts";
import { start } from "../operations/power.ts";
import { ownedVolumes, referencedVolumes, undoingOnFailure } from "../operations/removal.ts";
import { requestedVolume, shelfOf, storageOn } from "../storage.ts";
import { startTask, taskType } from "../tasks.ts";
import { makeBase, volumeDrivesOf } from "../volumes.ts";
import { permittedGuest } from "./guest-reads.ts";

export function writableGuest(request, privilege) {
  const guest = permittedGuest(request, privilege);
  requireQuorum(request.model);
  return guest;
}

/** A task that holds the guest's config lock throughout. The guest may have left while the task waited for it. */
export function startGuestTask(request, type, worker) {
  const { model } = request;
  return startTask(request, type, request.vmid, (warn) =>
    withConfigLock(model, request, () => {
      requireUnlocked(guestAt(model, request));
      return worker(warn);
    }),
  );
}

export function requireFreeId(model, vmid, prefix = "") {
  const holder = model.guests.get(Number(vmid));
  if (holder) throw failure(`${prefix}${labelOf(holder)} ${vmid} already exists on node '${holder.node}'`);
}

function defaultBootOrder(config) {
  const drives = drivesOf(config).filter(([key]) => /^(ide|sata|scsi|virtio)/.test(key));
  const first = (isCdrom) => drives.find(([, drive]) => (drive.media === "cdrom") === isCdrom)?.[0];
  const devices = [first(false), first(true), config.net0 && "net0"].filter(Boolean);
  return devices.length > 0 ? `order=${devices.join(";")}` : " ";
}

async function populate(model, guest, params) {
  const defaults = guest.type === "lxc" ? { rootfs: `${params.storage ?? "local"}:4` } : {};
  // A container's root volume is allocated first, and so is its disk 0.
  const settings = new Map([...Object.entries(defaults), ...settingsOf(params)]);
  for (const [key, given] of settings) {
    const value = isDriveKey(key)
      ? await realizeDrive(model, guest, key, parseDrive(given))
      : normalValue(guest, key, given);
    if (value !== "") guest.config[key] = value;
  }
  if (guest.type === "qemu") guest.config.boot ??= defaultBootOrder(guest.config);
  if (isTemplate(guest)) await makeTemplate(model, guest);
}

/** A new volume's storage is checked in the request, before any task starts. */
function requireStorages({ model, user, node, params }) {
  for (const [key, drive] of drivesOf(params)) {
    const { storage, cloudInit } = requestedVolume(key, drive) ?? {};
    if (storage && !cloudInit)
      user.require(`/storage/${storageOn(model, node, storage).id}`, "Datastore.AllocateSpace");
  }
}

function create(request) {
  const { model, user, node, type, params } = request;
  if (!(Number(params.vmid) >= 100)) throw badParameter("vmid", "value must have a minimum value of 100");
  user.require(`/vms/${params.vmid}`, "VM.Allocate");
  requireQuorum(model);
  if (params.pool && !model.pools.has(params.pool)) {
    throw new ApiError(403, `Permission check failed (pool '${params.pool}' does not exist)`);
  }
  requireStorages(request);
  const prefix = `unable to create ${labelOf({ type })} ${params.vmid} - `;
  requireFreeId(model, params.vmid, type === "qemu" ? prefix : "");
  const guest = newGuest(model, { vmid: params.vmid, type, node });
  guest.config = { ...generatedConfig(guest), lock: "create" };
  model.guests.set(guest.vmid, guest);
  const build = () => withLockProperty(guest, "create", () => populate(model, guest, params));
  return startTask(request, taskType(guest, "create"), guest.vmid, (warn) =>
    withConfigLock(model, guest, async () => {
      await undoingOnFailure(model, guest, prefix, build);
      guest.pool = params.pool || undefined;
      if (isTrue(params.start)) await start(model, guest, warn);
    }),
  );
}

function configurableGuest(request) {
  const keys = [...Object.keys(request.params), ...listOf(request.params.delete)];
  const guest = writableGuest(request, keys.some(isDriveKey) ? "VM.Config.Disk" : "VM.Config.Options");
  if (keys.length === 0) throw failure("no options specified");
  requireStorages(request);
  return guest;
}

function putConfig(request) {
  const guest = configurableGuest(request);
  return withConfigLock(request.model, guest, () => updateConfig(request.model, guest, request.params));
}

function postConfig(request) {
  const { model, params } = request;
  const guest = configurableGuest(request);
  checkUpdate(guest, params);
  return startGuestTask(request, "qmconfig", () => updateConfig(model, guest, params));
}

async function makeTemplate(model, guest) {
  guest.config.template = 1;
  for (const [key, drive] of volumeDrivesOf(guest.config)) {
    await withStorageLock(model, guest.node, storageIdOf(drive.volume), () => makeBase(model, guest, key, drive));
  }
}

function template(request) {
  const guest = writableGuest(request, "VM.Allocate");
  const label = labelOf(guest);
  if (isTemplate(guest)) throw failure("you can't convert a template to a template");
  if (guest.status === "running") throw failure(`you can't convert a ${label} to template if ${label} is running`);
  const upid = startGuestTask(request, taskType(guest, "template"), () => makeTemplate(request.model, guest));
  return guest.type === "lxc" ? null : upid;
}

function requireDestroyable(model, guest, params) {
  const name = `${labelOf(guest)} ${guest.vmid}`;
  if (Number(guest.config.protection) === 1) throw failure(`can't remove ${name} - protection mode enabled`);
  if (model.ha.resources.has(guest.vmid) && !isTrue(params.purge)) {
    throw failure(`unable to remove ${name} - used in HA resources and purge parameter not set.`);
  }
  if (guest.status !== "running") return;
  if (guest.type === "qemu") throw failure(`${name} is running - destroy failed`);
  if (!isTrue(params.force)) throw failure(`unable to destroy ${name} - container is running`);
}

/** A linked clone's volume names its base, except on LVM-thin, where the base may go. */
function requireNoLinkedClones(model, guest) {
  for (const [, { volume }] of volumeDrivesOf(guest.config)) {
    const volumes = [...shelfOf(model, guest.node, storageIdOf(volume)).values()];
    if (!volumes.some(({ volid }) => volid.startsWith(`${volume}/`))) continue;
    throw failure(`base volume '${volume}' is still in use by linked cloned`);
  }
}

function destroy(request) {
  const { model, params } = request;
  const guest = writableGuest(request, "VM.Allocate");
  requireDestroyable(model, guest, params);
  return startGuestTask(request, taskType(guest, "destroy"), async (warn) => {
    if (isTemplate(guest)) requireNoLinkedClones(model, guest);
    const volumes = isTrue(params["destroy-unreferenced-disks"]) ? ownedVolumes : referencedVolumes;
    for (const volid of volumes(model, guest)) {
      await free(model, guest.node, volid).catch((error) => {
        if (model.major < 9) throw error;
        warn(`Could not remove disk '${volid}', check manually: ${error.message}`);
      });
    }
    model.guests.delete(guest.vmid);
    model.ha.resources.delete(guest.vmid);
    model.record.destroyed.push(guest.vmid);
  });
}

function regenerateCloudInit(request) {
  return withConfigLock(request.model, writableGuest(request, "VM.Config.Cloudinit"), () => null);
}

export const guestWriteRoutes = {
  "POST /nodes/{node}/{type}": create,
  "DELETE /nodes/{node}/{type}/{vmid}": destroy,
  "PUT /nodes/{node}/{type}/{vmid}/config": putConfig,
  "POST /nodes/{node}/(?<type>qemu)/{vmid}/config": postConfig,
  "PUT /nodes/{node}/(?<type>qemu)/{vmid}/cloudinit": regenerateCloudInit,
  "POST /nodes/{node}/{type}/{vmid}/template": template,
};
