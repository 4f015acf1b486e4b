import type { Configuration } from "../hcl/configuration/configuration.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import type { Block } from "../hcl/syntax/ast.ts";
import { remember } from "../support/collections.ts";
import { blocksAround, nameOf } from "./blocks/arguments.ts";
import type { Goal } from "./goal.ts";
import { ingredientsOf } from "./inverse/assignment.ts";
import { type PlaceOrKey, placesAndKeysOf, type Users } from "./users.ts";
import { withRoute } from "./ways.ts";

function withoutIndexes(path: string): string {
  return path.replace(/\[\d+\]/g, "[]");
}

/** The paths at which an instance has, or could have, an argument such as `network[].bridge`. */
function pathsLike(instance: Instance, pattern: string): string[] {
  const outer = pattern.slice(0, Math.max(pattern.lastIndexOf("."), 0));
  if (!outer) return [pattern];
  const blocks = [...instance.arguments().keys()].filter(
    (path) => path.endsWith("]") && withoutIndexes(path) === outer,
  );
  return blocks.map((block) => `${block}.${nameOf(pattern)}`);
}

function spotsBehind(instance: Instance, argument: string): PlaceOrKey[] {
  const value = instance.arguments().get(argument);
  if (value) return ingredientsOf(value).flatMap((each) => placesAndKeysOf(withRoute(each)));
  const { body: container } = blocksAround(instance, argument).at(-1) ?? instance;
  return [{ kind: "unset-key", container, key: nameOf(argument) }];
}

/**
 * Adds the uses that no trail shows: as an operand, and of an argument that is not written. It looks only at the goals'
 * own arguments, in all instances of their blocks. That is where a thousand edits would otherwise fail one proof after another.
 */
export function addIndirectUsers(users: Users, { instances }: Configuration, goals: readonly Goal[]): void {
  const patterns = new Map<Block | undefined, Set<string>>();
  for (const { address, argument } of goals)
    remember(patterns, instances.get(address)?.block, () => new Set()).add(withoutIndexes(argument));
  for (const [address, instance] of patterns.size > 0 ? instances : []) {
    for (const pattern of patterns.get(instance.block) ?? []) {
      for (const argument of pathsLike(instance, pattern))
        users.add({ address, argument }, spotsBehind(instance, argument));
    }
  }
}
