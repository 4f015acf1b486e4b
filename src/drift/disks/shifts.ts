import type { Instance } from "../../hcl/configuration/instance.ts";
import { nestedBlocks } from "../../hcl/configuration/nested-blocks.ts";
import { placesOn } from "../../hcl/origins.ts";
import type { DeclaredDisk } from "../../providers/schema.ts";

/** What described the disk in one slot now describes another slot. No provider moves the volume along. */
export interface Shift {
  readonly from: string;
  readonly to: string;
}

function hasSameVolume(now: DeclaredDisk, old: DeclaredDisk): boolean {
  return now.bytes === old.bytes && (now.storage ?? old.storage) === old.storage;
}

/** False where the owner has written the slot out: in a block of its own, as a key, or as a value in an element. */
function mayShift(instance: Instance, { slot, path }: DeclaredDisk): boolean {
  const { collection } = nestedBlocks(instance, String(path[0]))[Number(path[1])] ?? {};
  if (!collection || (collection.kind === "map" && collection.trail)) return false;
  return ![...instance.arguments()].some(([name, value]) => {
    const isSlot = name.startsWith(`${path[0]}[${path[1]}].`) && value.kind === "string" && value.value === slot;
    return isSlot && ["literal", "datum"].includes(placesOn(value.trail).at(-1)?.kind ?? "");
  });
}

/**
 * The disks that changed their slots because a list that generates their blocks lost, gained or reordered an element.
 * @param instance The block that gives `after`. Without it, any slot is taken to follow from a position.
 */
export function shiftedSlots(
  before: readonly DeclaredDisk[],
  after: readonly DeclaredDisk[],
  instance?: Instance,
  describes: (now: DeclaredDisk, old: DeclaredDisk) => boolean = hasSameVolume,
): Shift[] {
  const volumes = (disks: readonly DeclaredDisk[]): Map<string, DeclaredDisk> =>
    new Map(disks.filter(({ slot, kind }) => slot && kind === "volume").map((disk) => [disk.slot, disk]));
  const [olds, nows] = [volumes(before), volumes(after)];
  const isKept = (slot: string): boolean => {
    const [now, old] = [nows.get(slot), olds.get(slot)];
    return !!now && !!old && describes(now, old);
  };
  const displaced = [...olds.values()].filter(({ slot }) => !isKept(slot));
  return [...nows.values()].flatMap((now) => {
    const source = isKept(now.slot) ? undefined : displaced.find((old) => describes(now, old));
    return source && (!instance || mayShift(instance, now)) ? [{ from: source.slot, to: now.slot }] : [];
  });
}
