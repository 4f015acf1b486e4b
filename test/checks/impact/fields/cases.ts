// Turns each field of a description into one guest, and one edit of it.
import { isTooNew, tableFor } from "../../../../src/providers/table.ts";
import { parseVersion } from "../../../../src/providers/version.ts";
import { firstSlot, recordedSchema } from "../../../providers/schemas.ts";

/** In place of a value: only the provider sets this attribute, so that there is no edit of it. */
export const COMPUTED = Symbol("computed");

/** The same entry for several paths, apart by spaces. */
export const each = (paths, entry, prefix = "") =>
  Object.fromEntries(paths.split(/\s+/).map((path) => [prefix + path, entry]));

export const under = (prefix, entries) =>
  Object.fromEntries(Object.entries(entries).map(([path, entry]) => [`${prefix}.${path}`, entry]));

/** These entries, on a guest that has some more arguments. */
export const withGiven = (given, entries) =>
  Object.fromEntries(
    Object.entries(entries).map(([path, entry]) => {
      const whole = entry.to === undefined ? { to: entry } : entry;
      return [path, entry === COMPUTED ? entry : { ...whole, given: { ...given, ...entry.given } }];
    }),
  );

/** Changes by hand, for a case's `gui`. */
export const set = (values) => (cluster, vmid) => cluster.gui.set(vmid, values);
export const restarted = (values) => async (cluster, vmid) => {
  await cluster.gui.set(vmid, values);
  await cluster.gui.restart(vmid);
};

/** By path, the fields that a release has. Of blocks for numbered slots, the first stands for the rest. */
export function fieldsOf(table, provider, prefix = "") {
  const version = parseVersion(provider.version);
  return Object.entries(tableFor(table, version)).flatMap(([name, entry]) => {
    const path = prefix + name;
    if (isTooNew(entry, version) || firstSlot(`${path}.`) !== `${path}.`) return [];
    return "fields" in entry ? fieldsOf(entry.fields, provider, `${path}.`) : [[path, entry]];
  });
}

/** Merges `{"a.b": 1}` into attributes. Each block on the way starts as `blocks` says, and null removes what is there. */
function merged(attributes, values, blocks, prefix = "") {
  const result = { ...attributes };
  for (const [path, value] of Object.entries(values)) {
    const [name, ...rest] = path.split(".");
    const isSingle = blocks[prefix + name]?.isSingle;
    if (rest.length > 0) {
      const { isSingle: _, ...start } = blocks[prefix + name] ?? {};
      const [first = merged({}, start, blocks, `${prefix}${name}.`), ...others] = [result[name] ?? []].flat();
      const inner = merged(first, { [rest.join(".")]: value }, blocks, `${prefix}${name}.`);
      result[name] = isSingle ? inner : [inner, ...others];
    } else if (value === null) delete result[name];
    else if (value !== undefined) result[name] = value;
  }
  return result;
}

/** A flag needs no entry: its edit turns it from its default. */
function entryOf(path, field, values) {
  const isFlag = typeof (field.default ?? field.type.zero) === "boolean";
  const entry = values[path] ?? (isFlag ? { from: !!field.default, to: !field.default } : undefined);
  return entry === undefined || entry === COMPUTED || entry.to !== undefined ? entry : { to: entry };
}

/**
 * One case for each field, and one for each of `situations`. A field's entry is its new value, or `{from, to}` with any
 * of what a situation has: `given` arguments, an `edit` of them, `gui(cluster, vmid)` for a change by hand, the
 * settings that it `reverts`, `isPlanOnly` if an apply would need SSH,
 * and `only(provider)`.
 */
export function casesOf(spec, type, provider) {
  const { base, blocks = {}, values, situations = {} } = spec(provider);
  const known = new Set(recordedSchema(provider)[type.names[0]].split(" "));
  const fields = fieldsOf(type.fields, provider).filter(([path]) => known.has(path));
  const entries = fields.map(([path, field]) => [path, entryOf(path, field, values)]);
  const ofFields = entries.flatMap(([path, entry]) => {
    if (entry === undefined || entry === COMPUTED) return [];
    const { from, to, given, edit, ...rest } = entry;
    const own = (value) => (entry.isSetByEdit ? {} : { [path]: value });
    const hasBlock = !entry.isNewBlock;
    return { ...rest, name: path, given: { ...given, ...(hasBlock && own(from)) }, edit: { ...own(to), ...edit } };
  });
  const all = [...ofFields, ...Object.entries(situations).map(([name, situation]) => ({ name, ...situation }))];
  const cases = all
    .filter(({ only }) => only?.(provider) ?? true)
    .map(({ given = {}, edit = {}, ...rest }, index) => {
      const vmid = 1000 + index;
      const resolved = (changes) =>
        Object.fromEntries(Object.entries(changes).map(([path, value]) => [path, value?.call ? value(vmid) : value]));
      const before = merged(merged({}, resolved(base), blocks), resolved(given), blocks);
      return { ...rest, vmid, label: `g${vmid}`, before, after: merged(before, resolved(edit), blocks) };
    });
  return { cases, uncovered: entries.flatMap(([path, entry]) => (entry === undefined ? path : [])) };
}
