import { hash } from "node:crypto";
import { remember } from "../../support/collections.ts";
import { childrenOf, isPrimitive, sortedEntries, type Unknown, type Value } from "../values.ts";

/** Keyed by the parts of a value, which its copies share. */
const digests = new WeakMap<object, string>();

function digest(parts: object, describe: () => readonly string[]): string {
  return remember(digests, parts, () => hash("sha256", describe().join(","), "base64"));
}

function dependenciesOf(value: Unknown): readonly Value[] {
  return value.members?.all() ?? value.inputs;
}

function fingerprint(value: Value): string {
  // A provider converts between these, so 8 and "8" are one value to it.
  if (isPrimitive(value)) return value.value === null ? "null" : JSON.stringify(String(value.value));
  if (value.kind === "list") return `[${digest(value.items, () => value.items.map(fingerprint))}]`;
  if (value.kind === "map") {
    return `{${digest(value.entries, () => sortedEntries(value).map(([key, item]) => JSON.stringify(key) + fingerprint(item)))}}`;
  }
  const inputs = digest(value.members ?? value.inputs, () => {
    // A resource can reach itself through `self`; the second visit adds nothing.
    if (value.members) digests.set(value.members, "");
    return dependenciesOf(value).map(fingerprint);
  });
  return `${JSON.stringify(value.label)}(${inputs})`;
}

/** Whether two values are equal, comparing what is unknown by what it depends on. */
export function same(a: Value, b: Value): boolean {
  return (isPrimitive(a) && isPrimitive(b) && a.value === b.value) || fingerprint(a) === fingerprint(b);
}

/** Every unknown that a value holds or depends on. */
export function unknownsBehind(value: Value): Unknown[] {
  const seen = new Set<object>();
  const found: Unknown[] = [];
  const pending = [value];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (isPrimitive(next)) continue;
    const identity = next.kind === "unknown" ? (next.members ?? next.inputs) : next;
    if (seen.has(identity)) continue;
    seen.add(identity);
    if (next.kind === "unknown") found.push(next);
    for (const part of next.kind === "unknown" ? dependenciesOf(next) : childrenOf(next)) pending.push(part);
  }
  return found;
}
