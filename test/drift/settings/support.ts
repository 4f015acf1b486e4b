import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { estate } from "../../support/estate.ts";
import { BPG_VM } from "../../support/states.ts";

export const VM = `${BPG_VM}.vm`;

export const memoryBlock = (size) => `  memory {\n    dedicated = ${size}\n  }\n`;
export const cardBlock = (bridge, more = "") => `  network_device {\n    bridge = "${bridge}"\n${more}  }\n`;
export const card = (bridge, more) => ({ bridge, model: "virtio", vlan_id: 0, ...more });

/**
 * One guest, with the VMID 100, whose block has this body. Only the attributes in `stored` and in the block are compared.
 * `config` is added to the simulator's usual one, which has 2048 MiB and one card on vmbr0. The guest has no disk.
 */
export async function oneGuest(body, stored, { config = {}, type = BPG_VM, files, sensitive, ...rest } = {}) {
  const address = `${type}.vm`;
  const node = type.includes("virtual") ? "node_name" : "target_node";
  const name = { [BPG_VM]: '  name = "guest-0"\n', proxmox_lxc: '  hostname = "guest-0"\n' }[type] ?? "";
  const site = await estate({
    files: { "main.tf": `resource "${type}" "vm" {\n  ${node} = "alder"\n${name}${body}}\n`, ...files },
    guests: { [address]: { node: "alder", attributes: stored, sensitive } },
    ...rest,
  });
  const guest = site.cluster.guest(100);
  for (const key of ["scsi0", "rootfs"]) delete guest.config[key];
  Object.assign(guest.config, config);
  const read = (path = "main.tf") => readFileSync(join(site.top, path), "utf8");
  return {
    ...site,
    address,
    guest,
    read,
    edit: (before, after) => writeFileSync(join(site.top, "main.tf"), read().replace(before, after)),
    /** Such as `memory cluster`, for each row of `diff`. */
    sides: async (options) =>
      (await site.json(["diff"], options)).differences.map(({ name, side }) => `${name} ${side}`),
  };
}

/** A VM whose memory is this in its block, in state and on the cluster. */
export const withMemory = (written, stored, live, options) =>
  oneGuest(memoryBlock(written), { memory: [{ dedicated: stored }] }, { config: { memory: live }, ...options });

export const codes = ({ problems }) => problems.map(({ code }) => code);
