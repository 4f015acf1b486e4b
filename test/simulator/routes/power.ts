import { isTrue, storageIdOf } from "../drives.ts";
import { badParameter, failure } from "../errors.ts";
import { labelOf, requireUnlocked } from "../guests.ts";
import { withLockProperty, withStorageLock } from "../locks.ts";
import { nodeNamed } from "../model.ts";
import { copyOnto } from "../operations/allocation.ts";
import { requireStartable, restart, start, stop } from "../operations/power.ts";
import { requireVolume } from "../storage.ts";
import { taskType } from "../tasks.ts";
import { localDrivesOf, relocate } from "../volumes.ts";
import { startGuestTask, writableGuest } from "./guest-writes.ts";

const ACTIONS = { start, stop, shutdown: stop, reboot: restart, reset: restart };
const HA_REQUESTS = { start: ["hastart", "started"], stop: ["hastop", "stopped"], shutdown: ["hastop", "stopped"] };

function changePower(request) {
  const { model, action } = request;
  const guest = writableGuest(request, "VM.PowerMgmt");
  const resource = model.ha.resources.get(guest.vmid);
  if (resource && HA_REQUESTS[action]) {
    const [type, state] = HA_REQUESTS[action];
    resource.state = state;
    const isDone = () => action === "start" && guest.status === "running";
    return startGuestTask(request, type, (warn) => isDone() || ACTIONS[action](model, guest, warn));
  }
  if (guest.type === "lxc" && action === "start") requireStartable(guest);
  const mustRun = guest.type === "lxc" ? action !== "start" : ACTIONS[action] === restart;
  if (mustRun && guest.status !== "running") throw failure(`${labelOf(guest)} ${guest.vmid} not running`);
  return startGuestTask(request, taskType(guest, action), (warn) => ACTIONS[action](model, guest, warn));
}

function checkMigration(model, guest, params) {
  if (params.target === guest.node) throw badParameter("target", "target is local node.");
  if (!nodeNamed(model, params.target).online) throw failure(`target node '${params.target}' is not online`);
  requireUnlocked(guest);
  if (guest.status !== "running" || model.ha.resources.has(guest.vmid)) return;
  if (guest.type === "qemu" && !isTrue(params.online)) throw failure("can't migrate running VM without --online");
  if (guest.type === "lxc" && !isTrue(params.restart)) {
    throw failure("can't migrate running container without --online or --restart");
  }
}

async function transfer(model, guest, params) {
  const { target, targetstorage = params["target-storage"] } = params;
  const storage = targetstorage === "1" ? undefined : targetstorage;
  const volumes = localDrivesOf(model, guest).map(([, drive]) => requireVolume(model, guest.node, drive.volume));
  if (volumes.length > 0 && guest.status === "running" && !isTrue(params["with-local-disks"])) {
    throw failure("migration aborted");
  }
  for (const { volid, size } of volumes) {
    await withStorageLock(model, target, storage ?? storageIdOf(volid), () => {});
    await copyOnto(model, target, storage ?? storageIdOf(volid), size);
  }
  for (const { volid } of volumes) await withStorageLock(model, guest.node, storageIdOf(volid), () => {});
  relocate(model, guest, target, storage);
}

function migrate(request) {
  const { model, params } = request;
  const guest = writableGuest(request, "VM.Migrate");
  checkMigration(model, guest, params);
  const type = model.ha.resources.has(guest.vmid) ? "hamigrate" : taskType(guest, "migrate");
  return startGuestTask(request, type, async (warn) => {
    const restarts = guest.type === "lxc" && guest.status === "running";
    if (restarts) await stop(model, guest);
    await withLockProperty(guest, "migrate", () => transfer(model, guest, params));
    if (restarts) await start(model, guest, warn);
  });
}

export const powerRoutes = {
  "POST /nodes/{node}/{type}/{vmid}/status/(?<action>start|stop|shutdown|reboot|reset)": changePower,
  "POST /nodes/{node}/{type}/{vmid}/migrate": migrate,
};
