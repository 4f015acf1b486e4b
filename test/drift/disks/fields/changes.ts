// The words in which a disk's fields are written. Each gives a new value, and the same change as it is made in PVE.
import { formatDrive, parseDrive, parseProperties } from "../../../simulator/drives.ts";

/** Only the provider sets this attribute. */
export const COMPUTED = "computed";
/** The attribute belongs to a CD-ROM or to something of the host's, and so to no data disk. */
export const NO_DATA_DISK = "no data disk";

/** Changes a drive's options, and leaves pending what the running guest cannot take. */
export const rewrite =
  (options) =>
  ({ gui, guest }, vmid, slot) =>
    gui.set(vmid, { [slot]: formatDrive({ ...parseDrive(guest(vmid).config[slot]), ...options }) });

/** The change, and then a restart that puts it in force. */
export const inForce = (change) => async (cluster, vmid, slot) => {
  await change(cluster, vmid, slot);
  await cluster.gui.restart(vmid);
};

export const option = (to, text, more) => ({ to, gui: inForce(rewrite(parseProperties(text))), ...more });

export const on = (key, more) => option(true, `${key}=1`, more);
export const off = (key, more) => option(false, `${key}=0`, more);

/** `{attribute: key}`, each with the same number. */
export const limits = (keys) =>
  Object.fromEntries(Object.entries(keys).map(([name, key]) => [name, option(50, `${key}=50`)]));

export const grown = (to) => ({
  to,
  gui: ({ gui }, vmid, slot) => gui.resize(vmid, slot, `${Number.parseInt(to, 10)}G`),
});

export const moved = (to, more) => ({
  to,
  isMove: true,
  async gui({ gui }, vmid, slot) {
    await gui.stop(vmid);
    await gui.moveDisk(vmid, slot, to);
    await gui.start(vmid);
  },
  ...more,
});

/** To qcow2, for a disk on `nas`. */
export const converted = (given) => ({
  to: "qcow2",
  given,
  async gui(cluster, vmid, disk) {
    const params = { disk, storage: "nas", format: "qcow2", delete: "1" };
    await cluster.repeat({ method: "POST", path: `/nodes/alder/qemu/${vmid}/move_disk`, params, via: "alder" });
  },
});

/** A cloud-init drive in ide2. `on(storage)` gives the arguments that declare it. */
export const cloudInit = (on) => ({
  "cloud-init storage, in the configuration": { guest: on("ceph"), guestEdit: on("local-lvm") },
  "cloud-init storage, on the cluster": {
    guest: on("ceph"),
    gui: (cluster, vmid) => moved("local-lvm").gui(cluster, vmid, "ide2"),
  },
});

/** For an attribute that PVE does not have, so that only the configuration can change it. */
export const written = (to, more) => ({ to, ...more });
