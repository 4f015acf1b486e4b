import { COST, spend } from "../budget.ts";
import { asBool, asNumber, asString } from "../convert.ts";
import { anyElementOf, type Element, elementsOf } from "../evaluate/access.ts";
import { evaluate } from "../evaluate/evaluate.ts";
import { withNames } from "../evaluate/scope.ts";
import type { Attribute, Block } from "../syntax/ast.ts";
import { inLifecycle } from "../syntax/walk.ts";
import { blockedBy, failure, fromPlain, list, map, NULL, number, type Unknown, type Value } from "../values.ts";
import { Instance } from "./instance.ts";
import type { Module } from "./module.ts";

/** What one block expands to. */
export interface Expansion {
  readonly instances: readonly Instance[];
  /** Why the `count`, `for_each` or `enabled` is unknown. The instances are then those in state, or one that stands for any. */
  readonly blocker?: Unknown;
  /** What a reference to the block gives. */
  value(): Value;
}

function counted(count: Value, at: Attribute): Element[] | Unknown {
  const size = asNumber(count);
  if (size.kind === "unknown") return size;
  if (!Number.isInteger(size.value) || size.value < 0) return failure("count must be a whole number", at);
  spend(size.value * COST.expression, at);
  return Array.from({ length: size.value }, (_, index) => ({ key: number(index), value: NULL }));
}

function keyed(collection: Value, at: Attribute): Element[] | Unknown {
  if (collection.kind === "list" && collection.flavour !== "set") return failure("for_each needs a map or a set", at);
  const elements = elementsOf(collection, at);
  return Array.isArray(elements) ? elements.map(({ key, value }) => ({ key: asString(key), value })) : elements;
}

export function repetitionOf(block: Block): Attribute | undefined {
  return block.body.attributes.get("count") ?? block.body.attributes.get("for_each");
}

/** OpenTofu's `lifecycle { enabled }` gives a block one instance or none, and makes a reference to none null. */
function single(module: Module, name: string, block: Block): Expansion {
  const condition = inLifecycle(block.body, "enabled");
  const enabled = condition && asBool(evaluate(condition, module.scope));
  if (enabled?.kind === "bool" && !enabled.value) return { instances: [], value: () => NULL };
  const blocker = enabled?.kind === "unknown" ? enabled : undefined;
  const key = blocker && !module.evaluation.knownKeys?.(module.prefix + name) ? "*" : undefined;
  const only = new Instance(module, name, block, key, module.scope);
  if (!blocker) return { instances: [only], value: () => only.reference() };
  return { instances: [only], blocker, value: () => blockedBy(blocker, only.address, [blocker, only.reference()]) };
}

export function expand(module: Module, name: string, block: Block): Expansion {
  const repetition = repetitionOf(block);
  spend(repetition ? COST.expression : COST.instance, block);
  if (!repetition) return single(module, name, block);
  const isCount = repetition.name === "count";
  const instantiate = ({ key, value }: Element): Instance => {
    const names = new Map([isCount ? ["count", map([["index", key]])] : ["each", map(Object.entries({ key, value }))]]);
    const known = key.kind === "string" || key.kind === "number" ? key.value : "*";
    return new Instance(module, name, block, known, withNames(module.scope, names));
  };
  const elements = (isCount ? counted : keyed)(evaluate(repetition.value, module.scope), repetition);
  if (Array.isArray(elements)) {
    spend(elements.length * COST.instance, repetition);
    const instances = elements.map(instantiate);
    const value = (): Value =>
      isCount
        ? list(instances.map((each) => each.reference()))
        : map(instances.map((each) => [String(each.key), each.reference()]));
    return { instances, value };
  }
  const any = anyElementOf(elements);
  const inState = module.evaluation
    .knownKeys?.(module.prefix + name)
    ?.map((key) => ({ ...any, key: fromPlain(key ?? 0) }));
  spend((inState?.length ?? 1) * COST.instance, repetition);
  const instances = (inState ?? [any]).map(instantiate);
  const value = (): Value =>
    blockedBy(any.value as Unknown, module.prefix + name, [elements, ...instances.map((each) => each.reference())]);
  return { instances, blocker: elements, value };
}
