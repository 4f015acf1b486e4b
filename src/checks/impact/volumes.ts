// The volumes that an apply frees or detaches. The guard decides which are detached; here they get their sizes.
import { dataSlots } from "../../pve/data-volumes.ts";
import { type Drive, holdsDrive, kindOf, notedSize, ownerOf, parseDrive } from "../../pve/drives.ts";
import { formatSize } from "../../pve/sizes.ts";
import { volumeKey } from "../../pve/volumes.ts";
import { isCreated } from "../plan/evidence.ts";
import { slotsOf } from "../plan/losses/slots.ts";
import { isDetached, whyBlank } from "../plan/losses/volumes.ts";
import type { Discretion } from "./discretion.ts";
import { updateOf } from "./edits.ts";
import type { Effect } from "./impact.ts";
import type { Keeps, SeenGuest, StoredVolumes } from "./reading.ts";

interface KeyedDrive {
  readonly key: string;
  readonly drive: Drive;
}

/** PVE frees a guest's own volumes with it, unused and pending ones too, and leaves those named for another VMID. */
export function ownVolumes({ current, withPending, live }: SeenGuest): KeyedDrive[] {
  const drives = [...Object.entries(withPending), ...Object.entries(current)]
    .filter(([key]) => holdsDrive(key) || key === "vmstate")
    .map(([key, text]) => ({ key, drive: parseDrive(text) }))
    .filter(({ drive }) => kindOf(drive) !== "cdrom" && ownerOf(drive.volume) === live.vmid);
  return [...new Map(drives.map((each) => [each.drive.volume, each])).values()];
}

export function detachedDrives(guest: SeenGuest): (KeyedDrive & { readonly isSwapped: boolean })[] {
  const asked = guest.type.updates?.detaches?.(updateOf(guest)) ?? [];
  const slots = slotsOf(guest);
  // A block whose slot is edited takes its volume along.
  const moved = slots.flatMap(({ live, planned }) => (!live && planned?.volume) || []);
  return slots.flatMap((slot) => {
    if (moved.includes(slot.live?.volume ?? "")) return [];
    const isSwapped = !!whyBlank(slot, guest);
    const isDisplaced = slot.found?.kind === "volume" && slot.planned?.kind === "other" && !slot.planned.isIgnored;
    return slot.live && (isSwapped || isDisplaced || isDetached(slot) || asked.includes(slot.slot))
      ? { key: slot.slot, drive: slot.live, isSwapped }
      : [];
  });
}

const VERBS = { "free-volume": "frees", "detach-volume": "detaches", "keep-volume": "keeps" } as const;

export function volumeEffect(
  kind: keyof typeof VERBS,
  { key, drive }: KeyedDrive,
  trueSize: number | undefined,
  discretion: Discretion,
): Effect {
  const volume = discretion.volume(drive.volume);
  const bytes = discretion.showsSizes ? trueSize || notedSize(drive) : undefined;
  const size = bytes ? formatSize(bytes) : "size unknown";
  return {
    kind,
    volume,
    bytes,
    settings: key ? [key] : [],
    message: `${VERBS[kind]} ${volume} (${key || "not in its config"}, ${size})`,
  };
}

export function sizeOf({ sizes }: StoredVolumes, { volume }: Drive): number | undefined {
  return sizes.get(volume) ?? [...sizes].find(([other]) => volumeKey(other) === volumeKey(volume))?.[1];
}

/** @param keeps Undefined without `--keep-data`. */
export function freedVolumes(
  guest: SeenGuest,
  stored: StoredVolumes,
  discretion: Discretion,
  keeps: Keeps | undefined,
): Effect[] {
  const offered = keeps || !isCreated(guest) || guest.live.template ? [] : dataSlots(guest.disks, guest.live.vmid);
  const own = ownVolumes(guest);
  const named = new Set(own.map(({ drive }) => volumeKey(drive.volume)));
  const candidates = guest.type.updates?.freesUnreferenced?.(guest.change.before ?? {}) ? [...stored.sizes.keys()] : [];
  const strays = candidates
    .filter((volume) => ownerOf(volume) === guest.live.vmid && !named.has(volumeKey(volume)))
    .map((volume) => ({ key: "", drive: { volume, options: {} } }));
  return [...own, ...strays]
    .filter(({ drive }) => !keeps?.volumes.includes(drive.volume))
    .map((each) => {
      const effect = volumeEffect("free-volume", each, sizeOf(stored, each.drive), discretion);
      if (!offered.includes(each.key)) return effect;
      return { ...effect, message: `${effect.message}, a data volume; to keep it, pass --keep-data` };
    });
}

export function detachedVolumes(guest: SeenGuest, stored: StoredVolumes, discretion: Discretion): Effect[] {
  return detachedDrives(guest).map((each) => {
    const effect = volumeEffect("detach-volume", each, sizeOf(stored, each.drive), discretion);
    return each.isSwapped ? { ...effect, message: `${effect.message}, and puts an empty volume in its place` } : effect;
  });
}
