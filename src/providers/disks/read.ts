import { familyOf } from "../../pve/drives.ts";
import type { GuestDisks } from "../../pve/guest-disks.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { bpgClonedVmDisks, bpgContainerDisks, bpgVmDisks } from "./bpg-read.ts";
import type { DeclaredDisk } from "./declared.ts";
import { telmateContainerDisks, telmateGuestContainerDisks, telmateVmDisks } from "./telmate-read.ts";

const READERS = new Map([
  ["proxmox_virtual_environment_vm", bpgVmDisks],
  ["proxmox_virtual_environment_container", bpgContainerDisks],
  ["proxmox_virtual_environment_cloned_vm", bpgClonedVmDisks],
  ["proxmox_cloned_vm", bpgClonedVmDisks],
  ["proxmox_vm_qemu", telmateVmDisks],
  ["proxmox_lxc", telmateContainerDisks],
  ["proxmox_lxc_guest", telmateGuestContainerDisks],
]);

/** bpg lists mount points without their slots, so after a gap (mp0, mp3) the position misleads and the path does not. */
function inLiveSlots(disks: readonly DeclaredDisk[], { slots }: GuestDisks): DeclaredDisk[] {
  const mounts = [...slots.values()].filter(({ slot }) => familyOf(slot) === "mp");
  const found = disks.map(({ mountPath }) =>
    mounts.find(({ drive, inForce }) => mountPath && (drive ?? inForce)?.options.mp === mountPath),
  );
  const taken = new Set(found.map((live) => live?.slot));
  return disks.map((disk, index) => {
    if (!disk.mountPath || found[index]) return { ...disk, slot: found[index]?.slot ?? disk.slot };
    let slot = disk.slot;
    for (let number = 0; taken.has(slot); number++) slot = slots.has(`mp${number}`) ? slot : `mp${number}`;
    taken.add(slot);
    return { ...disk, slot };
  });
}

/**
 * The drives in the attributes of a resource, from state or from a plan's `before` or `after`, for any provider version.
 * With the guest's live disks, mount points get their true slots. Undefined for a type that has no disks.
 */
export function disksIn(type: string, attributes: JsonObject, live?: GuestDisks): DeclaredDisk[] | undefined {
  const disks = READERS.get(type)?.(attributes);
  return disks && live ? inLiveSlots(disks, live) : disks;
}

/** For a resource that is one disk of a guest: that guest's `id` and the slot, as `ID SLOT`. */
export function separateDisk(type: string, { container, slot }: JsonObject): string | undefined {
  return type === "proxmox_lxc_disk" ? `${container} mp${slot}` : undefined;
}
