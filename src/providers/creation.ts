// What the creation of a guest needs, read from its planned or stored attributes.
import { unique } from "../support/collections.ts";
import { valueAt } from "../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../terraform/state.ts";
import { textIn } from "./attributes.ts";
import { disksIn } from "./disks.ts";
import { guestTypeOf } from "./registry.ts";
import { isBefore, type Version } from "./version.ts";

/** What a guest is cloned from. */
export interface CloneSource {
  readonly vmid?: number | undefined;
  /** Where several guests have it, the one on the new guest's node is taken first. */
  readonly name?: string | undefined;
  /** The one node that the provider asks. Undefined if it searches the cluster, or if the node is not known yet. */
  readonly node?: string | undefined;
  /** The provider asks the new guest's own node, because the block names no other. */
  readonly isOnOwnNode: boolean;
}

/**
 * Undefined unless the attributes name a source.
 * @param unknown A plan's `after_unknown`, which tells a node that is not known yet from one that is unset.
 */
export function cloneSourceOf(
  type: string,
  attributes: JsonObject,
  version: Version,
  unknown?: Json,
): CloneSource | undefined {
  const guestType = guestTypeOf(type);
  const clone = guestType?.clone?.(version);
  if (!guestType || !clone) return undefined;
  const textAt = (path: string | undefined): string | undefined => path && textIn(valueAt(attributes, path));
  const [vmid, name, node] = [Number(textAt(clone.vmid)) || undefined, textAt(clone.name), textAt(clone.node)];
  if (!vmid && !name) return undefined;
  const isOnOwnNode = clone.looksOn === "own-node" && !node && !(clone.node && valueAt(unknown, clone.node) === true);
  return { vmid, name, node: isOnOwnNode ? guestType.nodeArguments.map(textAt).find(Boolean) : node, isOnOwnNode };
}

function textsIn(value: Json | undefined, path: string): [path: string, text: string][] {
  if (typeof value === "string") return value ? [[path, value]] : [];
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, path));
  return Object.entries(value ?? {}).flatMap(([name, inner]) => textsIn(inner, path ? `${path}.${name}` : name));
}

/** The storages on which a new guest gets volumes. `GuestType.volumes` has the files that it reads. */
export function storagesOf(type: string, attributes: JsonObject): string[] {
  const others = textsIn(attributes, "").filter(([path]) => guestTypeOf(type)?.storageArguments?.test(path));
  const disks = disksIn(type, attributes)?.flatMap(({ kind, storage }) => (kind === "volume" && storage) || []);
  return unique([...(disks ?? []), ...others.map(([, text]) => text)]);
}

export function takesOverNamesake(type: string, version: Version): boolean {
  const fixed = guestTypeOf(type)?.takesOverNamesakeBefore;
  return fixed !== undefined && isBefore(version, fixed);
}
