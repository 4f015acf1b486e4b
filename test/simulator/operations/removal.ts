import { drivesOf } from "../drives.ts";
import { failure } from "../errors.ts";
import { isAvailableOn, shelfOf } from "../storage.ts";
import { free, owns } from "./allocation.ts";

export function referencedVolumes(model, guest) {
  const drives = [...drivesOf(guest.config), ...drivesOf(guest.pending)].map(([, drive]) => drive);
  return [...new Set(drives.filter((drive) => owns(model, guest, drive)).map((drive) => drive.volume))];
}

/** Everything that bears the guest's VMID, whether its config names it or not. */
export function ownedVolumes(model, guest) {
  return [...model.storages.values()]
    .filter((storage) => isAvailableOn(storage, guest.node))
    .flatMap((storage) => [...shelfOf(model, guest.node, storage.id).values()])
    .filter((volume) => volume.vmid === guest.vmid)
    .map((volume) => volume.volid);
}

/** Builds a new guest. A failure removes it again, and a volume that cannot be freed then stays as an orphan. */
export async function undoingOnFailure(model, guest, prefix, build) {
  try {
    await build();
  } catch (error) {
    await model.clock.sleep(1);
    for (const volid of referencedVolumes(model, guest)) await free(model, guest.node, volid).catch(() => {});
    model.guests.delete(guest.vmid);
    throw failure(`${prefix}${error.message}`);
  }
}
