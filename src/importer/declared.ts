import type { Instance } from "../hcl/configuration/instance.ts";
import { textOf } from "../hcl/source.ts";
import { blocksOfType, constantOf } from "../hcl/syntax/walk.ts";
import { findUnknown, toPlain, type Unknown, type Value } from "../hcl/values.ts";
import { Blocks, type Fields } from "../providers/import/fields.ts";
import { groupBy } from "../support/collections.ts";
import type { Json } from "../terraform/state.ts";

const META = /^(provider|depends_on|lifecycle|provisioner|connection)(\[|$)/;

/** What cannot be evaluated, by path. A `dynamic` block of unknown length appears under its type. */
export function unknownArguments(instance: Instance): Map<string, Unknown> {
  const found = new Map<string, Unknown>();
  for (const [path, value] of instance.arguments()) {
    const blocker = META.test(path) ? undefined : findUnknown(value);
    if (blocker) found.set(path, blocker);
  }
  return found;
}

function fieldsFrom(entries: readonly (readonly [string, Value])[], placeholder: Json | undefined): Fields {
  const byName = groupBy(entries, ([path]) => path.replace(/\[.*/, ""));
  const fields = [...byName].map(([name, group]) => {
    const own = group.find(([path]) => path === name)?.[1];
    if (own) return [name, findUnknown(own) ? placeholder : (toPlain(own) ?? undefined)];
    const items = [...groupBy(group, ([path]) => path.replace(/\..*/, ""))].flatMap(([prefix, members]) => {
      if (members.some(([path, value]) => path === prefix && value.kind === "unknown")) return [];
      const inside = members.flatMap(([path, value]) =>
        path === prefix ? [] : [[path.slice(prefix.length + 1), value] as const],
      );
      return [fieldsFrom(inside, placeholder)];
    });
    return [name, new Blocks(items)];
  });
  return Object.fromEntries(fields);
}

/** An instance's own arguments as values, with `placeholder` for each that is unknown. */
export function fieldsOf(instance: Instance, placeholder?: Json): Fields {
  return fieldsFrom(
    [...instance.arguments()].filter(([path]) => !META.test(path)),
    placeholder,
  );
}

export function ignoredBy(instance: Instance): string[] | "all" {
  const listed = blocksOfType(instance.body, "lifecycle")[0]?.body.attributes.get("ignore_changes")?.value;
  if (!listed) return [];
  return listed.kind === "tuple" ? listed.items.map((item) => String(constantOf(item) ?? textOf(item))) : "all";
}
