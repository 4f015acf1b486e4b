import type { Guest } from "../pve/cluster.ts";
import { groupBy } from "../support/collections.ts";

function stemOf({ name = "", type, vmid }: Guest): string {
  const words = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? [String(vmid)];
  const stem = words.join("_");
  return /^\d/.test(stem) ? `${type === "lxc" ? "ct" : "vm"}_${stem}` : stem;
}

/**
 * Gives each guest a resource name. Namesakes anywhere on the cluster all get their VMID, so that a name does not
 * depend on which guests are selected, or in what order they are imported.
 */
export function namer(
  all: Iterable<Guest>,
  isTaken: (guest: Guest, name: string) => boolean,
): (guest: Guest) => string {
  const byStem = groupBy(all, (guest) => `${guest.type} ${stemOf(guest)}`);
  const given = new Set<string>();
  return (guest) => {
    const isFree = (name: string): boolean => {
      const key = `${guest.type} ${name}`;
      return (
        (byStem.get(key) ?? []).every(({ vmid }) => vmid === guest.vmid) && !given.has(key) && !isTaken(guest, name)
      );
    };
    let name = stemOf(guest);
    while (!isFree(name)) name += `_${guest.vmid}`;
    given.add(`${guest.type} ${name}`);
    return name;
  };
}
