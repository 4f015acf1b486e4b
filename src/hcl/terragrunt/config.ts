import { merge } from "../functions/maps.ts";
import { blockedBy, list, map, NULL, type Unknown, type Value } from "../values.ts";

/** What one Terragrunt file says, by itself or merged with those that it includes. */
export interface Config {
  readonly locals: Value;
  readonly inputs: Value;
  readonly source: Value;
  readonly remoteState: Value;
  /** By label. Each is a map of the block's attributes. */
  readonly generate: ReadonlyMap<string, Value>;
  readonly extraArguments: ReadonlyMap<string, Value>;
  /** The attributes of hooks, dependencies and any other block. */
  readonly rest: readonly Value[];
}

/** Stands for a file that cannot be read. */
export function unknownConfig(blocker: Unknown): Config {
  const part = (name: string): Value => blockedBy(blocker, name, [blocker]);
  const [locals, inputs, source] = [part("locals"), part("inputs"), part("source")];
  return { locals, inputs, source, remoteState: NULL, generate: new Map(), extraArguments: new Map(), rest: [] };
}

export function attributeOf(block: Value, name: string): Value {
  if (block.kind === "unknown") return blockedBy(block, name, [block]);
  return (block.kind === "map" && block.entries.get(name)) || NULL;
}

/** Maps are merged key by key, lists are joined, and for anything else the child wins. */
function mergeDeeply(parent: Value, child: Value): Value {
  if (parent.kind === "list" && child.kind === "list") return list([...parent.items, ...child.items]);
  const isCollection = (value: Value): boolean => !("value" in value);
  if (!isCollection(parent) || !isCollection(child)) return child;
  const blocker = [child, parent].find((value) => value.kind === "unknown");
  if (blocker) return blockedBy(blocker, "deep merge", [parent, child]);
  return parent.kind === "map" && child.kind === "map" ? mergeInputsDeeply(parent, child) : child;
}

function mergeInputsDeeply(parent: Value, child: Value): Value {
  if (child.kind !== "map" || parent.kind === "null") return merge([parent, child]);
  const entries = new Map(child.entries);
  for (const [key, own] of child.entries) entries.set(key, mergeDeeply(attributeOf(parent, key), own));
  return merge([parent, { ...child, entries }]);
}

/** Locals are never inherited, and a block replaces the parent's of the same label. */
export function inherit(parent: Config, child: Config, isDeep: boolean): Config {
  return {
    locals: child.locals,
    inputs: isDeep ? mergeInputsDeeply(parent.inputs, child.inputs) : merge([parent.inputs, child.inputs]),
    source: child.source.kind === "null" ? parent.source : child.source,
    remoteState: child.remoteState.kind === "null" ? parent.remoteState : child.remoteState,
    generate: new Map([...parent.generate, ...child.generate]),
    extraArguments: new Map([...parent.extraArguments, ...child.extraArguments]),
    rest: [...parent.rest, ...child.rest],
  };
}

/** As `read_terragrunt_config` and an exposed include present it. */
export function exposed(config: Config, dependency: Value): Value {
  const { locals, inputs, source, remoteState, generate, extraArguments } = config;
  const terraform = map(Object.entries({ source, extra_arguments: map(extraArguments) }));
  const parts = { locals, inputs, remote_state: remoteState, terraform, generate: map(generate), dependency };
  return map(Object.entries(parts).filter(([, part]) => part.kind !== "null"));
}
