import { parseSize } from "../../pve/sizes.ts";
import type { AttributePath } from "../../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";

/** A drive in a resource's attributes, whether they come from state, a plan or the configuration. */
export interface DeclaredDisk {
  /** PVE's key, such as `scsi1` or `mp0`. Empty in the blank element that bpg stores for a disk that has vanished. */
  readonly slot: string;
  /** `volume` is a data disk on a storage. `other` takes up its slot: a CD-ROM, cloud-init, a host path, an ignored slot. */
  readonly kind: "volume" | "other";
  /** The provider leaves the slot alone, whatever it holds. */
  readonly isIgnored?: boolean;
  /** Where `values` is among the attributes. */
  readonly path: AttributePath;
  readonly values: JsonObject;
  /** Each of these is absent if the type lacks it, or if it is unset or not known yet. */
  readonly storage?: string | undefined;
  /** bpg rounds a VM's disk and a root disk down to whole GiB. */
  readonly bytes?: number | undefined;
  /** `STORAGE:NAME`. */
  readonly volume?: string | undefined;
  /** Set where the provider has no slot attribute, so that `slot` follows from the position alone. */
  readonly mountPath?: string | undefined;
}

export type Element = Pick<DeclaredDisk, "path" | "values">;

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The nested blocks at the end of a chain of block names. */
export function elementsAt(values: JsonObject, names: readonly string[], path: AttributePath = []): Element[] {
  const [name, ...rest] = names;
  if (name === undefined) return [{ path, values }];
  const list = values[name];
  if (!Array.isArray(list)) return [];
  return list.flatMap((item, index) => elementsAt(isObject(item) ? item : {}, rest, [...path, name, index]));
}

export function textIn(value: Json | undefined): string | undefined {
  return (typeof value === "string" || typeof value === "number") && value !== "" ? String(value) : undefined;
}

export function isSet(value: Json | undefined): boolean {
  return value === true || value === "true" || value === 1 || value === "1";
}

export function sizeIn(value: Json | undefined, bareUnit: number): number | undefined {
  return parseSize(textIn(value), bareUnit);
}

export function hasBlock(attributes: JsonObject, name: string): boolean {
  return Object.keys(attributes[name] ?? {}).length > 0;
}
