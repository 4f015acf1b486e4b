import { drivesOf, isCloudInit, isDriveKey, parseDrive, parseProperties } from "../drives.ts";
import { badParameter, failure } from "../errors.ts";
import { digestOf, normalNic, normalTags, requireUnlocked, uuidOf } from "../guests.ts";
import { free, owns, realizeDrive, retire } from "./allocation.ts";
import { canChangeLive, hotplugFault, isFastPlug } from "./hotplug.ts";

const NOT_SETTINGS = new Set(
  `background_delay bwlimit delete digest force ignore-unpack-errors node ostemplate password pool restore revert
   skiplock ssh-public-keys start storage unique vmid`.split(/\s+/),
);

export const listOf = (value = "") =>
  [value]
    .flat()
    .flatMap((text) => text.split(/[,;\s]+/))
    .filter(Boolean);

export const settingsOf = (params) =>
  Object.keys(params)
    .filter((key) => !NOT_SETTINGS.has(key))
    .sort()
    .map((key) => [key, String(params[key])]);

/** A value as PVE stores it. */
export function normalValue(guest, key, value) {
  if (value === "") return value;
  if (/^net\d+$/.test(key)) return normalNic(guest, key, value);
  if (key === "tags") return normalTags(value);
  if (key === "vmgenid" && value === "1") return uuidOf(`${guest.identity}/vmgenid`);
  if (key === "description") return guest.type === "lxc" ? value.replace(/\n?$/, "\n") : value.trimEnd();
  return value;
}

export const MODIFIED = "detected modified configuration - file changed by other user? Try again.";

export function requireDigest(guest, digest, message = undefined) {
  if (!digest || digest === digestOf(guest)) return;
  throw failure(message ?? (guest.type === "lxc" ? MODIFIED : "checksum mismatch (file change by other user?)"));
}

async function applyDeletion(model, guest, key) {
  const drive = isDriveKey(key) && parseDrive(guest.config[key]);
  if (drive && !key.startsWith("unused")) await retire(model, guest, drive);
  else if (drive && owns(model, guest, drive)) await free(model, guest.node, drive.volume);
  delete guest.config[key];
  guest.pendingDeletes.delete(key);
}

/** A container's volume is allocated only now; a VM's was allocated when it was asked for. */
async function applyValue(model, guest, key) {
  let value = guest.pending[key];
  if (isDriveKey(key)) {
    if (guest.type === "lxc") value = await realizeDrive(model, guest, key, parseDrive(value));
    const before = guest.config[key] && parseDrive(guest.config[key]);
    if (before && before.volume !== parseDrive(value).volume) await retire(model, guest, before);
  }
  if (value === "") delete guest.config[key];
  else guest.config[key] = value;
  delete guest.pending[key];
}

function forgetReattached(guest) {
  const drives = [...drivesOf(guest.config), ...drivesOf(guest.pending)];
  const attached = new Set(drives.filter(([key]) => !key.startsWith("unused")).map(([, drive]) => drive.volume));
  for (const [key, drive] of drives)
    if (key.startsWith("unused") && attached.has(drive.volume)) delete guest.config[key];
}

/** Puts pending changes in force: all of them on a stopped guest, and on a running one what it can hot-plug of `named`. */
export async function applyPending(model, guest, named = undefined) {
  const faults = [];
  const applies = (key, value) => {
    if (guest.status !== "running") return true;
    if (!isFastPlug(guest, key) && (named?.has(key) === false || !canChangeLive(guest, key, value))) return false;
    const fault = hotplugFault(guest, key, value);
    if (fault) faults.push(badParameter(key, `hotplug problem - ${fault}`));
    return !fault;
  };
  for (const key of guest.pendingDeletes) if (applies(key, undefined)) await applyDeletion(model, guest, key);
  for (const [key, value] of Object.entries(guest.pending))
    if (applies(key, value)) await applyValue(model, guest, key);
  forgetReattached(guest);
  if (faults.length > 0) throw faults[0];
}

/** A volume that only the pending section names would be lost with it, so it becomes `unusedN`. */
async function dropPending(model, guest, key, keptVolume = undefined) {
  const drive = isDriveKey(key) && guest.pending[key] && parseDrive(guest.pending[key]);
  const inForce = drive && guest.config[key] && parseDrive(guest.config[key]).volume;
  if (drive && ![inForce, keptVolume].includes(drive.volume)) await retire(model, guest, drive);
  delete guest.pending[key];
  guest.pendingDeletes.delete(key);
}

async function stage(model, guest, key, given) {
  const isVmDrive = isDriveKey(key) && guest.type === "qemu";
  const value = isVmDrive ? await realizeDrive(model, guest, key, parseDrive(given)) : normalValue(guest, key, given);
  await dropPending(model, guest, key, isDriveKey(key) ? parseDrive(value).volume : undefined);
  if (value !== String(guest.config[key] ?? "")) guest.pending[key] = value;
}

export function checkUpdate(guest, params) {
  const deletions = listOf(params.delete);
  const both = deletions.find((key) => key in params);
  if (both) throw badParameter("delete", `you can't use '-${both}' and '-delete ${both}' at the same time`);
  requireDigest(guest, params.digest);
  if (!params.skiplock) requireUnlocked(guest);
  const drive = Number(guest.config.protection) === 1 && deletions.find(isDriveKey);
  const owner = guest.type === "lxc" ? `CT ${guest.vmid} ` : "";
  if (drive) throw failure(`can't remove ${owner}drive '${drive}' - protection mode enabled`);
}

/** A deleted device leaves the boot order, and a CD-ROM drive that is written joins it. Undefined if neither happens. */
function adjustedBootOrder(guest, params) {
  const order = listOf(parseProperties(guest.config.boot ?? "", "legacy").order);
  const isCdrom = (drive) => drive.media === "cdrom" && !isCloudInit(drive);
  const joining = drivesOf(params).flatMap(([key, drive]) => (isCdrom(drive) && !order.includes(key) ? key : []));
  const kept = order.filter((key) => !listOf(params.delete).includes(key));
  // Beside a `boot` in the request, Perl's order of keys decides. A running guest gets the outcome that restarts it.
  const isOverruled = params.boot !== undefined && (joining.length === 0 || guest.status !== "running");
  if (order.length === 0 || isOverruled || (kept.length === order.length && joining.length === 0)) return undefined;
  return kept.length + joining.length > 0 ? `order=${[...kept, ...joining].join(";")}` : " ";
}

/** Every change goes through the pending section, as in PVE. The caller holds the config lock. */
export async function updateConfig(model, guest, params) {
  checkUpdate(guest, params);
  for (const key of listOf(params.revert)) await dropPending(model, guest, key);
  for (const key of listOf(params.delete)) {
    await dropPending(model, guest, key);
    if (key in guest.config) guest.pendingDeletes.add(key);
  }
  const boot = adjustedBootOrder(guest, params);
  const settings = settingsOf({ ...params, ...(boot && { boot }) });
  for (const [key, value] of settings) await stage(model, guest, key, value);
  await applyPending(model, guest, new Set([...listOf(params.delete), ...settings.map(([key]) => key)]));
}
