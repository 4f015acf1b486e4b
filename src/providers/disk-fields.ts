// Fields of a disk that mean the same to every provider.
import { formatOf, storageOf } from "../pve/drives.ts";
import { formatSize, GIB, parseSize } from "../pve/sizes.ts";
import type { Json } from "../terraform/state.ts";
import { type More, text } from "./fields.ts";
import type { Field, ValueType } from "./schema.ts";
import { TEXT } from "./values.ts";

export function computed(fromDrive: Field["fromDrive"], more?: More): Field {
  return { type: TEXT, role: "computed", fromDrive, ...more };
}

export function label(fromDrive: Field["fromDrive"]): Field {
  return { type: TEXT, role: "label", fromDrive, isSpelled: true };
}

function placement(fromDrive: Field["fromDrive"], more?: More): Field {
  return { type: TEXT, role: "placement", fromDrive, isComputed: more?.default === undefined, ...more };
}

export function storage(more?: More): Field {
  return placement(({ drive }) => storageOf(drive.volume), { part: "storage", isSpelled: true, ...more });
}

/** A container's root may be a path on the host, which then stands in for the storage. */
export function rootStorage(more: More): Field {
  return storage({
    read: ({ config, key }) => storageOf(config.drive(key).volume) ?? config.drive(key).volume,
    ...more,
  });
}

export function format(more?: More): Field {
  return placement(({ drive }) => formatOf(drive), {
    part: "format",
    key: "format",
    absent: "raw",
    isAlwaysSent: true,
    ...more,
  });
}

/** To the providers, a size without a unit is in GiB. */
export function bytesOf(size: Json | undefined): number | undefined {
  return parseSize(String(size), GIB);
}

function size(show: (bytes: number) => Json, more?: More): Field {
  const type: ValueType = { ...TEXT, zero: null, agrees: (one, other) => bytesOf(one) === bytesOf(other) };
  const fromDrive: Field["fromDrive"] = ({ bytes }) => (bytes === undefined ? undefined : show(bytes));
  return placement(fromDrive, { type, role: "size", isSpelled: true, ...more });
}

/** Rounded down, though not below `least`. */
export function sizeInGib(more?: More, least = 0): Field {
  return size((bytes) => Math.max(least, Math.floor(bytes / GIB)), more);
}

export function sizeWithUnit(more?: More, largest: "G" | "T" = "T"): Field {
  return size((bytes) => formatSize(bytes, largest), more);
}

/** For a provider that compares sizes as text, an import copies PVE's spelling. */
export const AS_NOTED: More = { read: ({ settings }) => settings.text("size") };

export const mountPath = text("mp", { isSpelled: true });

/** The part of a volume's id after its storage. */
export function nameOf(volume: string): string {
  return volume.slice(volume.indexOf(":") + 1);
}
