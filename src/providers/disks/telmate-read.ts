import { isSlot } from "../../pve/drives.ts";
import { GIB } from "../../pve/sizes.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { type DeclaredDisk, type Element, elementsAt, isSet, sizeIn, textIn } from "./declared.ts";

function disk({ path, values }: Element, slot: string, isVolume = true): DeclaredDisk {
  const [storage, volume] = [textIn(values.storage), textIn(values.volume)];
  const isHost = !!(volume ?? storage)?.startsWith("/");
  const kind = isVolume && !isHost ? "volume" : "other";
  const isIgnored = isSet(values.ignore) || values.type === "ignore";
  return { slot, kind, isIgnored, path, values, storage, bytes: sizeIn(values.size, GIB), volume };
}

/** In 2.9, `type` is the bus and the position gives the number. From 3.0.1-rc4, `slot` has both. */
function listed(element: Element, index: number): DeclaredDisk {
  const { type, slot, media, passthrough } = element.values;
  const numbered = `${textIn(type)}${index}`;
  if (isSlot(numbered)) return disk(element, numbered, media !== "cdrom");
  return disk(element, textIn(slot) ?? "", (textIn(type) ?? "disk") === "disk" && !isSet(passthrough));
}

/** Blocks named after their slots, each with one block inside that says what the slot holds. */
function bySlot({ path, values }: Element, dataBlock: string): DeclaredDisk[] {
  return Object.keys(values)
    .filter(isSlot)
    .flatMap((slot) =>
      elementsAt(values, [slot], path).flatMap((holder) => {
        const [data] = elementsAt(holder.values, [dataBlock], holder.path);
        if (data && !isSet(holder.values.ignore)) return [disk(data, slot)];
        const isEmpty = Object.values(holder.values).every((each) => (Array.isArray(each) ? !each[0] : !isSet(each)));
        return isEmpty ? [] : [disk(holder, slot, false)];
      }),
    );
}

function only(attributes: JsonObject, block: string, slot: string): DeclaredDisk[] {
  return elementsAt(attributes, [block]).map((element) => disk(element, slot));
}

export function telmateVmDisks(attributes: JsonObject): DeclaredDisk[] {
  const buses = ["ide", "sata", "scsi", "virtio"].flatMap((bus) => elementsAt(attributes, ["disks", bus]));
  return [
    ...elementsAt(attributes, ["disk"]).map(listed),
    ...buses.flatMap((bus) => bySlot(bus, "disk")),
    ...only(attributes, "efidisk", "efidisk0"),
    ...only(attributes, "tpm_state", "tpmstate0"),
  ];
}

export function telmateContainerDisks(attributes: JsonObject): DeclaredDisk[] {
  const mounts = elementsAt(attributes, ["mountpoint"]);
  return [
    ...only(attributes, "rootfs", "rootfs"),
    ...mounts.map((element, index) => disk(element, `mp${textIn(element.values.slot) ?? index}`)),
  ];
}

export function telmateGuestContainerDisks(attributes: JsonObject): DeclaredDisk[] {
  return [
    ...only(attributes, "root_mount", "rootfs"),
    ...elementsAt(attributes, ["mount"]).map((element) =>
      disk(element, textIn(element.values.slot) ?? "", element.values.type !== "bind"),
    ),
    ...elementsAt(attributes, ["mounts"]).flatMap((mounts) => bySlot(mounts, "data")),
  ];
}
