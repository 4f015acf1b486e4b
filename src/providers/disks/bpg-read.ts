import { storageOf } from "../../pve/drives.ts";
import { GIB } from "../../pve/sizes.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { type DeclaredDisk, type Element, elementsAt, isObject, sizeIn, textIn } from "./declared.ts";

function vmDisk(element: Element): DeclaredDisk {
  const { values } = element;
  const [storage, name] = [textIn(values.datastore_id), textIn(values.path_in_datastore)];
  return {
    ...element,
    slot: textIn(values.interface) ?? "",
    kind: name?.startsWith("/") || name?.startsWith("iso/") ? "other" : "volume",
    storage,
    bytes: sizeIn(values.size, GIB),
    volume: storage && name && `${storage}:${name}`,
  };
}

function only(attributes: JsonObject, block: string, slot: string): DeclaredDisk[] {
  return elementsAt(attributes, [block]).map(({ path, values }) => ({
    slot,
    kind: "volume",
    path,
    values,
    storage: textIn(values.datastore_id),
    bytes: sizeIn(values.size, GIB),
    volume: textIn(values.path_in_datastore),
  }));
}

export function bpgVmDisks(attributes: JsonObject): DeclaredDisk[] {
  return [
    ...elementsAt(attributes, ["disk"]).map(vmDisk),
    ...only(attributes, "efi_disk", "efidisk0"),
    ...only(attributes, "tpm_state", "tpmstate0"),
  ];
}

function mountPoint({ path, values }: Element, index: number): DeclaredDisk {
  // A storage, a volume on it, or a path on the host.
  const source = textIn(values.volume);
  const isHost = !!source?.startsWith("/");
  return {
    slot: `mp${index}`,
    kind: isHost ? "other" : "volume",
    path,
    values,
    storage: source && !isHost ? (storageOf(source) ?? source) : undefined,
    bytes: sizeIn(values.size, GIB),
    volume: [source, textIn(values.path_in_datastore)].find((text) => text && storageOf(text)),
    mountPath: textIn(values.path),
  };
}

export function bpgContainerDisks(attributes: JsonObject): DeclaredDisk[] {
  return [...only(attributes, "disk", "rootfs"), ...elementsAt(attributes, ["mount_point"]).map(mountPoint)];
}

export function bpgClonedVmDisks({ disk }: JsonObject): DeclaredDisk[] {
  return Object.entries(isObject(disk) ? disk : {}).flatMap(([slot, values]): DeclaredDisk[] => {
    if (!isObject(values)) return [];
    const volume = textIn(values.file);
    return [
      {
        slot,
        kind: values.media === "cdrom" || volume?.startsWith("/") ? "other" : "volume",
        path: ["disk", slot],
        values,
        storage: textIn(values.datastore_id),
        bytes: sizeIn(values.size_gb, GIB),
        volume,
      },
    ];
  });
}
