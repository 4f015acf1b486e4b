// Which data volumes of a replaced guest are kept, and in which slot of the new one.
import { diskLayoutOf, disksIn, separateDisk } from "../../providers/disks.ts";
import type { PlannedGuest, ResourceHistory } from "../../providers/planned.ts";
import type { DeclaredDisk, DiskField } from "../../providers/schema.ts";
import type { Version } from "../../providers/version.ts";
import { bootDiskOf, dataSlots, diskSlots } from "../../pve/data-volumes.ts";
import { type Drive, ownerOf, storageOf } from "../../pve/drives.ts";
import { type GuestDisks, toGuestDisks } from "../../pve/guest-disks.ts";
import { formatSize, GIB } from "../../pve/sizes.ts";
import { type Advice, cure, tfpx } from "../../support/cure.ts";
import { listed } from "../../support/text.ts";
import { valueAt } from "../../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";
import type { SeenGuest, StoredVolumes } from "../impact/reading.ts";
import { sizeOf } from "../impact/volumes.ts";

/** Why a guest's data cannot be kept. */
export interface Obstacle {
  /** A clause that follows "because". */
  readonly because: string;
  readonly advice: Advice;
}

export interface DataVolume {
  readonly from: string;
  readonly drive: Drive;
  readonly bytes: number | undefined;
}

export interface PlacedVolume extends DataVolume {
  readonly to: string;
}

export interface Choice {
  readonly kept: readonly PlacedVolume[];
  readonly obstacles: readonly Obstacle[];
}

type Planned = PlannedGuest & { readonly version: Version };

function declaredIn({ change }: PlannedGuest, attributes: JsonObject | undefined, live?: GuestDisks): DeclaredDisk[] {
  return disksIn(change.type, attributes ?? {}, live) ?? [];
}

/** Where a provider numbers mount points by position, a volume follows its path before its slot. */
function placeOf(
  volume: DataVolume,
  all: readonly DataVolume[],
  planned: readonly DeclaredDisk[],
): DeclaredDisk | undefined {
  const isAt = ({ mountPath }: DeclaredDisk, { drive }: DataVolume): boolean =>
    !!mountPath && mountPath === drive.options.mp;
  return (
    planned.find((disk) => isAt(disk, volume)) ??
    planned.find((disk) => disk.slot === volume.from && !all.some((other) => isAt(disk, other)))
  );
}

/** The fields with a role to which a block gives a value. */
function givenFields(guest: Planned, disk: DeclaredDisk, role: DiskField["role"]): [DiskField, Json][] {
  const { type, after = {} } = guest.change;
  const fields = diskLayoutOf(type, guest.version, after, after, toGuestDisks([]))?.of(disk.slot)?.fields ?? [];
  return fields.flatMap((field): [DiskField, Json][] => {
    const value = field.role === role && valueAt(disk.values, field.name);
    return value ? [[field, value]] : [];
  });
}

/** The volume comes back where and as it is, and can only grow. Any other wish would stand in every later plan. */
function misfit(guest: Planned, { from, drive, bytes }: DataVolume, disk: DeclaredDisk): Obstacle | undefined {
  const later = "Write what the volume has, and make that change in an apply of its own.";
  if (disk.kind !== "volume")
    return {
      because: `its block gives ${disk.slot} to something that is no volume`,
      advice: `Declare a disk in ${disk.slot}.`,
    };
  if (disk.volume && ownerOf(disk.volume) !== undefined)
    return {
      because: `its block names the volume ${disk.volume} for ${disk.slot}, where the new guest must get a new one first`,
      advice: "Give that disk only a storage and a size.",
    };
  if (disk.storage && disk.storage !== storageOf(drive.volume))
    return { because: `${from} is on ${storageOf(drive.volume)}, and its block says ${disk.storage}`, advice: later };
  if (disk.bytes && bytes && bytes - disk.bytes >= (disk.bytes % GIB === 0 ? GIB : 4 * 2 ** 20))
    return {
      because: `${from} has ${formatSize(bytes)}, its block says ${formatSize(disk.bytes)}, and a volume cannot shrink`,
      advice: `Write a size of at least ${formatSize(bytes)}.`,
    };
  const [field, value] =
    givenFields(guest, disk, "placement").find(
      ([each, given]) => each.options && each.read({ slot: from, drive, bytes }) !== given,
    ) ?? [];
  return (
    field && {
      because: `its block says ${field.name} = "${value}" for ${from}, which the volume is not`,
      advice: later,
    }
  );
}

/** @param isUnread Whether the provider reads nothing of a slot, so that a volume can stay in it without a block. */
function place(
  guest: Planned,
  volumes: readonly DataVolume[],
  isUnread: (slot: string) => boolean,
): Choice & { placeless: DataVolume[] } {
  const planned = declaredIn(guest, guest.change.after);
  const [kept, obstacles, placeless] = [[] as PlacedVolume[], [] as Obstacle[], [] as DataVolume[]];
  for (const volume of volumes) {
    const disk = placeOf(volume, volumes, planned);
    const isFree = !planned.some(({ slot }) => slot === volume.from);
    if (disk || (isFree && isUnread(volume.from))) kept.push({ ...volume, to: disk?.slot ?? volume.from });
    else placeless.push(volume);
    const obstacle = disk && !disk.isIgnored && misfit(guest, volume, disk);
    if (obstacle) obstacles.push(obstacle);
  }
  return { kept, obstacles, placeless };
}

/** To take a data disk for the boot disk would free it. */
function doubtAboutBoot(guest: SeenGuest): Obstacle[] {
  const { disks, change } = guest;
  const [slots, boot] = [diskSlots(disks), bootDiskOf(disks)];
  if (guest.type.kind === "lxc" || slots.length < 2) return [];
  const advice = "In PVE, put the boot disk first in the guest's boot order, before any other disk.";
  const order = `${guest.current.boot ?? ""},${guest.current.bootdisk ?? ""}`.split(/[=;,]/);
  if (!slots.some((slot) => order.includes(slot)))
    return [{ because: `its boot order does not say which of ${listed(slots)} is the boot disk`, advice }];
  const filled = declaredIn(guest, change.after).flatMap((disk) =>
    givenFields(guest, disk, "source").length > 0 ? disk.slot : [],
  );
  return filled.length > 0 && !filled.includes(boot ?? "")
    ? [{ because: `it boots from ${boot}, while its block fills ${listed(filled)} from an image`, advice }]
    : [];
}

export function chooseVolumes(guest: SeenGuest, stored: StoredVolumes, resources: Iterable<ResourceHistory>): Choice {
  const { address, disks, live, change, history } = guest;
  const volumes = dataSlots(disks, live.vmid).flatMap((from) => {
    const drive = disks.slots.get(from)?.inForce;
    return drive ? { from, drive, bytes: sizeOf(stored, drive) } : [];
  });
  const has = (attributes: JsonObject | undefined, slot: string): boolean =>
    declaredIn(guest, attributes, disks).some((disk) => disk.slot === slot);
  const { kept, obstacles, placeless } = place(guest, volumes, (slot) => !has(change.before, slot));
  const added = declaredIn(guest, change.after).flatMap(({ kind, slot }) =>
    kind === "volume" && !disks.slots.has(slot) && !kept.some(({ to }) => to === slot) ? slot : [],
  );
  // A disk whose block the owner has deleted goes, unless the block may only have got another slot.
  const unplaced = placeless.flatMap(({ from }): Obstacle[] => {
    if (!has(history.stored, from)) {
      const advice = cure`Run ${tfpx("disk", "patch", address)} to declare it.`;
      return [{ because: `${from} was added on the cluster, and the new guest would have no such disk`, advice }];
    }
    const because = `${from} has left its block while ${listed(added)} has joined it, which may be one disk or two`;
    return added.length > 0 ? [{ because, advice: "Change the disks in an apply of their own." }] : [];
  });
  const separate = [...resources].flatMap(({ change: other }): Obstacle[] => {
    const disk = separateDisk(other.type, other.before ?? {});
    const volume = volumes.find(({ from }) => disk === `${change.before?.id} ${from}`);
    const because = `${volume?.from} belongs to ${other.address}, which would give the new guest a blank one`;
    return volume ? [{ because, advice: "Declare that mount point in the container's own block." }] : [];
  });
  const pending = [...disks.slots.values()].flatMap(({ slot, pending, isPendingRemoval }) =>
    (pending || isPendingRemoval) && (pending ? ownerOf(pending.volume) : true) ? slot : [],
  );
  const unsettled = {
    because: `a change of ${listed(pending)} is pending`,
    advice: "Restart the guest, or revert that change in PVE.",
  };
  return {
    kept,
    obstacles: [
      ...doubtAboutBoot(guest),
      ...(pending.length > 0 ? [unsettled] : []),
      ...separate,
      ...unplaced,
      ...obstacles,
    ],
  };
}

/** For volumes that wait with a holder. The block may have changed since, and none of them may be left behind. */
export function placeHeld(guest: Planned, volumes: readonly DataVolume[]): Choice {
  const { kept, obstacles, placeless } = place(guest, volumes, () => true);
  const lacking = placeless.map(({ from, drive }) => ({
    because: `its block has no place for ${drive.volume}, which was its ${from}`,
    advice: `Declare a disk in ${from} as it was.`,
  }));
  return { kept, obstacles: [...lacking, ...obstacles] };
}
