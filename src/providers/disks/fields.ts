import type { Plain } from "../../hcl/values.ts";
import { flagOf, formatOf, storageOf } from "../../pve/drives.ts";
import { formatSize, GIB, parseSize } from "../../pve/sizes.ts";
import type { Field } from "./form.ts";

interface Habits {
  /** The argument's default, where it is not what an absent option means. */
  readonly fallback?: Plain;
  /** The provider sends the option even at its default. */
  readonly isAlwaysSent?: boolean;
}

/** An argument that is one drive option. `absent` is what the provider stores without it, and gives its type. */
export function option(name: string, key: string, absent: string | number | boolean, habits: Habits = {}): Field {
  const encode = (value: Plain): string => String(typeof absent === "boolean" ? Number(`${value}` === "true") : value);
  return {
    name,
    role: "option",
    fallback: habits.fallback ?? absent,
    read({ drive }): Plain {
      if (typeof absent === "boolean") return flagOf(drive, key) ?? absent;
      return typeof absent === "number" ? Number(drive.options[key] ?? absent) : (drive.options[key] ?? absent);
    },
    options: (value) => ({
      [key]: habits.isAlwaysSent || encode(value) !== encode(absent) ? encode(value) : undefined,
    }),
  };
}

export function computed(name: string, read: Field["read"]): Field {
  return { name, role: "computed", read };
}

export function label(name: string, read: Field["read"]): Field {
  return { name, role: "label", read, isSpelled: true };
}

/** PVE rejects some options on some buses, while state has them on all. */
export function onlyOn(buses: RegExp, slot: string, field: Field): Field {
  return buses.test(slot) ? field : computed(field.name, () => field.fallback ?? null);
}

export function storage(name: string, fallback?: string): Field {
  return { name, role: "placement", fallback, isSpelled: true, read: ({ drive }) => storageOf(drive.volume) ?? "" };
}

export function format(name: string, more: Pick<Field, "fallback" | "isSpelled"> = {}): Field {
  return {
    name,
    role: "placement",
    read: ({ drive }) => formatOf(drive),
    options: (value) => ({ format: String(value) }),
    ...more,
  };
}

/** To both providers, a size without a unit is in GiB. */
export function bytesOf(size: Plain | undefined): number | undefined {
  return parseSize(String(size), GIB);
}

function size(name: string, show: (bytes: number) => Plain, fallback?: number): Field {
  return {
    name,
    role: "size",
    fallback,
    isSpelled: true,
    read: ({ bytes }) => (bytes === undefined ? null : show(bytes)),
    agrees: (given, stored) => bytesOf(given) === bytesOf(stored),
  };
}

/** Rounded down, though not below `least`. */
export function sizeInGib(name: string, fallback: number | undefined, least = 0): Field {
  return size(name, (bytes) => Math.max(least, Math.floor(bytes / GIB)), fallback);
}

export function sizeWithUnit(largest: "G" | "T" = "T"): Field {
  return size("size", (bytes) => formatSize(bytes, largest));
}

export function mountPath(name: string): Field {
  return { ...option(name, "mp", ""), isSpelled: true };
}

/** The part of a volume's id after its storage. */
export function nameOf(volume: string): string {
  return volume.slice(volume.indexOf(":") + 1);
}
