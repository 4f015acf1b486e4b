import { TOKEN } from "../auth.ts";
import { parseDrive, parseSize } from "../drives.ts";
import { acquireStorageLock } from "../locks.ts";
import { isAvailableOn, requireVolume, shelfOf } from "../storage.ts";
import { existingGuest } from "./guests.ts";

/** Carries out a request as the log lists it, and gives its task, if any, once that has ended. */
export async function repeat({ model, route }, request) {
  const task = model.tasks.get(await route(request, { authorization: `PVEAPIToken=${TOKEN}` }));
  await task?.ended;
  return task;
}

/** Changes made by hand. They take the API's own paths, and are left out of the request log. */
export function guiControls({ model, route }) {
  async function call(vmid, method, action, values = {}) {
    const { node, type } = existingGuest(model, vmid);
    const params = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, String(value)]));
    const request = { method, path: `/nodes/${node}/${type}/${vmid}/${action}`, params, via: node };
    const task = await repeat({ model, route }, request);
    if (task && !/^(OK|WARNINGS)/.test(task.exitstatus)) throw new Error(task.exitstatus);
  }
  const set = (vmid, settings) => call(vmid, "PUT", "config", settings);
  return {
    set,
    detach: (vmid, key) => set(vmid, { delete: key }),
    async remove(vmid, key) {
      const { config } = existingGuest(model, vmid);
      const { volume } = parseDrive(config[key]);
      await set(vmid, { delete: key });
      const unused = Object.keys(config).find((name) => name.startsWith("unused") && config[name] === volume);
      if (unused) await set(vmid, { delete: unused });
    },
    resize: (vmid, disk, size) => call(vmid, "PUT", "resize", { disk, size }),
    moveDisk(vmid, key, storage) {
      const [action, name] =
        existingGuest(model, vmid).type === "lxc" ? ["move_volume", "volume"] : ["move_disk", "disk"];
      return call(vmid, "POST", action, { [name]: key, storage, delete: 1 });
    },
    takeSnapshot: (vmid, snapname) => call(vmid, "POST", "snapshot", { snapname }),
    deleteSnapshot: (vmid, name) => call(vmid, "DELETE", `snapshot/${name}`),
    start: (vmid) => call(vmid, "POST", "status/start"),
    stop: (vmid) => call(vmid, "POST", "status/stop"),
    restart: (vmid) => call(vmid, "POST", "status/reboot"),
  };
}

export function storageControls(model) {
  function volumeOf(vmid, key) {
    const guest = existingGuest(model, vmid);
    return requireVolume(model, guest.node, parseDrive(guest.config[key]).volume);
  }
  const firstNodeOf = (id) => [...model.nodes.keys()].find((node) => isAvailableOn(model.storages.get(id), node));
  return {
    volumeOf,
    volumes: (id, node = firstNodeOf(id)) => [...shelfOf(model, node, id).values()],
    allVolumes: () => [...model.shelves.values()].flatMap((shelf) => [...shelf.values()]),
    growVolume(vmid, key, size) {
      volumeOf(vmid, key).size = parseSize(size);
    },
    duringReassignment(action) {
      model.duringReassignment = action;
    },
    holdStorageLock: (id, node = firstNodeOf(id)) => acquireStorageLock(model, node, id),
  };
}
