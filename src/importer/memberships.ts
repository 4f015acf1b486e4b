import { NULL, toPlain } from "../hcl/values.ts";
import type { Project } from "../project/project.ts";
import { withStoredValues } from "../project/stored-values.ts";
import { haTypeOf } from "../providers/registry.ts";
import type { Membership } from "../providers/schema.ts";

export interface NewMembership extends Membership {
  readonly address: string;
  readonly name: string;
  readonly omitted?: readonly string[];
}

/** The ids of what state or the configuration has already, such as an HA resource for a guest that was made by hand. */
function managedIds(project: Project): Set<unknown> {
  const written = [...withStoredValues(project).instances.values()].flatMap((instance) => {
    const argument = haTypeOf(instance.resourceType)?.guestArgument;
    return argument ? [toPlain(instance.argument(argument) ?? NULL)] : [];
  });
  const stored = project.state?.instances.filter(({ mode }) => mode === "managed") ?? [];
  return new Set([...written, ...stored.map(({ attributes }) => attributes.id)]);
}

/** Gives a guest's memberships its name, or the next that is free, and leaves out those that have an owner here. */
export function membershipNamer(
  project: Project,
  taken: ReadonlySet<string>,
): (memberships: readonly Membership[], guestName: string) => NewMembership[] {
  const used = new Set(taken);
  let managed: Set<unknown> | undefined;
  return (memberships, guestName) =>
    memberships.flatMap((membership) => {
      managed ??= managedIds(project);
      if (managed.has(membership.importId)) return [];
      let name = guestName;
      for (let count = 2; used.has(`${membership.type}.${name}`); count++) name = `${guestName}_${count}`;
      const address = `${membership.type}.${name}`;
      used.add(address);
      return { ...membership, address, name };
    });
}
