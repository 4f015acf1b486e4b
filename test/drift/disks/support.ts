import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { estate } from "../../support/estate.ts";
import { BPG_CONTAINER, BPG_VM } from "../../support/states.ts";

export const VM = `${BPG_VM}.vm`;
export const DIFF = ["disk", "diff"];
export const PATCH = ["disk", "patch"];
export const PUSH = ["disk", "push", "--yes"];

export const diskBlock = (slot, size, more = "") =>
  `  disk {\n    interface    = "${slot}"\n    datastore_id = "ceph"\n    size         = ${size}\n${more}  }\n`;

export const vmBlock = (body) => `resource "${BPG_VM}" "vm" {\n  node_name = "alder"\n${body}}\n`;

export const entry = (slot, size) => ({ interface: slot, datastore_id: "ceph", size, iothread: false });

/** Guests that state and the cluster agree on: each has these sizes by slot, on ceph. */
export async function diskEstate(
  files,
  { addresses = [VM], sizes = { scsi0: 8 }, attributes, nodes = [], ...rest } = {},
) {
  const stored = attributes ?? { disk: Object.entries(sizes).map(([slot, size]) => entry(slot, size)) };
  const guests = addresses.map((address, index) => [address, { node: nodes[index] ?? "alder", attributes: stored }]);
  const place = await estate({
    files: typeof files === "string" ? { "main.tf": files } : files,
    guests: Object.fromEntries(guests),
    ...rest,
  });
  const extra = Object.entries(sizes).filter(([slot]) => slot !== "scsi0");
  for (const { vmid } of place.cluster.guests())
    for (const [slot, size] of extra) await place.cluster.gui.set(vmid, { [slot]: `ceph:${size}` });
  place.cluster.clearRecord();
  const read = (path = "main.tf") => readFileSync(join(place.top, path), "utf8");
  return {
    ...place,
    gui: place.cluster.gui,
    read,
    edit: (before, after, path = "main.tf") => writeFileSync(join(place.top, path), read(path).replace(before, after)),
    slots: (name = "vm") => place.stored(name).disk.map((disk) => `${disk.interface} ${disk.size}`),
    writes: () => place.cluster.requests.filter(({ method }) => method !== "GET"),
  };
}

export const codes = ({ problems }) => problems.map(({ code }) => code);

/** A running bpg container with mount points of these sizes, by path. `edit` changes its block. */
export async function containerEstate(mounts, edit = (text) => text) {
  const entries = Object.entries(mounts);
  const blocks = entries.map(
    ([path, size]) => `  mount_point {\n    volume = "ceph"\n    size   = "${size}G"\n    path   = "${path}"\n  }\n`,
  );
  const mount_point = entries.map(([path, size], index) => ({
    volume: `ceph:vm-100-disk-${index + 1}`,
    size: `${size}G`,
    path,
  }));
  const text = edit(vmBlock(blocks.join("")).replace(BPG_VM, BPG_CONTAINER));
  const place = await diskEstate(text, { addresses: [`${BPG_CONTAINER}.vm`], attributes: { mount_point } });
  for (const [index, [path, size]] of entries.entries())
    await place.gui.set(100, { [`mp${index}`]: `ceph:${size},mp=${path}` });
  return place;
}
