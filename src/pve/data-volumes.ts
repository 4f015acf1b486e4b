// Which of a guest's volumes hold its data, and which of them PVE can reassign to another guest.
import type { Guest } from "./cluster.ts";
import { type Drive, familyOf, kindOf, ownerOf } from "./drives.ts";
import type { GuestDisks } from "./guest-disks.ts";

const FIRMWARE = ["efidisk", "tpmstate"];
const RENAMING_STORAGES = ["btrfs", "cifs", "dir", "glusterfs", "lvm", "lvmthin", "nfs", "rbd", "zfspool"];

/** The slots with a disk in force, firmware apart. */
export function diskSlots({ slots }: GuestDisks): string[] {
  return [...slots.values()]
    .filter(
      ({ slot, inForce }) =>
        inForce && ["volume", "host"].includes(kindOf(inForce)) && !FIRMWARE.includes(familyOf(slot)),
    )
    .map(({ slot }) => slot);
}

/** A container's `rootfs`, the first disk in a VM's boot order, or else its first disk. */
export function bootDiskOf(disks: GuestDisks): string | undefined {
  const slots = diskSlots(disks);
  return disks.bootSlots.find((slot) => slots.includes(slot)) ?? slots[0];
}

/** The slots, other than the boot disk's, whose volumes are freed with the guest. */
export function dataSlots(disks: GuestDisks, vmid: number): string[] {
  const boot = bootDiskOf(disks);
  return diskSlots(disks).filter(
    (slot) => slot !== boot && ownerOf(disks.slots.get(slot)?.inForce?.volume ?? "") === vmid,
  );
}

/** PVE reassigns a volume by renaming it. Why it cannot, as a clause about the volume. */
export function whyNotRenamed({ volume }: Drive, storageType: string | undefined): string | undefined {
  if (/[:/]base(vol)?-[^/]*$/.test(volume)) return "is a base image, on which linked clones depend";
  if (!RENAMING_STORAGES.includes(storageType ?? ""))
    return `is on a storage of ${storageType ? `type ${storageType}` : "unknown type"}, where PVE is not known to rename volumes`;
  return /[:/]subvol-[^/]*$/.test(volume) && storageType !== "zfspool"
    ? "is a subvolume, which PVE renames only on ZFS"
    : undefined;
}

/** The command that manages such a guest on its node. */
export function toolFor(kind: Guest["type"]): string {
  return kind === "lxc" ? "pct" : "qm";
}
