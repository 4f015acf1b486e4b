// The attribute paths of the real providers, and of their descriptions.
import { readFileSync } from "node:fs";
import { attachedTypeOf, haTypeOf, nodeTypeOf, providerOf } from "../../src/providers/registry.ts";
import { PROVIDERS, TELMATE_RC08, TELMATE_RC09 } from "../providers-live/support/providers.ts";

export const RELEASES = [...PROVIDERS, TELMATE_RC08, TELMATE_RC09];

/** The blocks for `scsi0` to `scsi30` are all alike, so the first stands for the rest. */
export const firstSlot = (path) =>
  path.replace(/\b(ide|sata|scsi|virtio|mp|net|pci|usb)\d+(?=\.)/g, (_, name) => `${name}0`);

function pathsIn({ attributes = {}, block_types = {} }, prefix = "") {
  const own = Object.entries(attributes).flatMap(([name, { type, nested_type }]) => {
    if (nested_type) return pathsIn(nested_type, `${prefix}${name}.`);
    // A list of objects, which a configuration writes as blocks.
    const members = Array.isArray(type) && type[1][0] === "object" ? Object.keys(type[1][1]) : [];
    return members.length > 0 ? members.map((member) => `${prefix}${name}.${member}`) : prefix + name;
  });
  return [...own, ...Object.entries(block_types).flatMap(([name, { block }]) => pathsIn(block, `${prefix}${name}.`))];
}

/** From `providers schema -json`: the names of all types, and the paths of those whose attributes tfpx reads. */
export function trimmed({ provider, resource_schemas }) {
  const joined = ({ block }) => [...new Set(pathsIn(block).map(firstSlot))].sort().join(" ");
  const types = Object.entries(resource_schemas).map(([type, schema]) => [
    type,
    providerOf(type) || haTypeOf(type) || attachedTypeOf(type) || nodeTypeOf(type) ? joined(schema) : "",
  ]);
  return { provider: joined(provider), ...Object.fromEntries(types) };
}

export function recordedSchema({ label }) {
  return JSON.parse(readFileSync(new URL(`../recordings/schema/${label}/paths.json`, import.meta.url), "utf8"));
}
