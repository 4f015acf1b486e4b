import type { Block, Body, Expression } from "./ast.ts";

export function operandsOf(expression: Expression): readonly Expression[] {
  switch (expression.kind) {
    case "template":
      return expression.parts.filter((part) => typeof part !== "string");
    case "tuple":
      return expression.items;
    case "object":
      return expression.entries.flatMap(({ key, value }) => [key, value]);
    case "traversal":
      return [expression.target, expression.key];
    case "splat":
      return [expression.target, ...expression.keys];
    case "call":
      return expression.args;
    case "for":
      return [expression.collection, expression.key, expression.value, expression.condition].filter((part) => !!part);
    case "conditional":
      return [expression.condition, expression.whenTrue, expression.whenFalse];
    case "unary":
      return [expression.operand];
    case "binary":
      return [expression.left, expression.right];
    case "parentheses":
      return [expression.inner];
    default:
      return [];
  }
}

/** The names that an expression starts its references with, such as `var` and `each`. */
export function namesIn(expression: Expression): string[] {
  if (expression.kind === "name") return [expression.name];
  const names = operandsOf(expression).flatMap(namesIn);
  if (expression.kind !== "for") return names;
  return names.filter((name) => name !== expression.keyName && name !== expression.valueName);
}

/** `a.b[0]` as `["a", "b", 0]`; undefined for anything but a name and constant keys. */
export function pathOf(expression: Expression): (string | number)[] | undefined {
  if (expression.kind === "name") return [expression.name];
  if (expression.kind !== "traversal" || expression.key.kind !== "literal") return undefined;
  const [start, key] = [pathOf(expression.target), expression.key.value];
  return start && [...start, typeof key === "number" ? key : String(key)];
}

export function blocksOfType(body: Body, type: string): Block[] {
  return body.blocks.filter((block) => block.type === type);
}

export function constantOf(expression: Expression | undefined): string | number | boolean | null | undefined {
  return expression?.kind === "literal" ? expression.value : undefined;
}

/** An argument of a block's `lifecycle`. */
export function inLifecycle(body: Body, name: string): Expression | undefined {
  return blocksOfType(body, "lifecycle")[0]?.body.attributes.get(name)?.value;
}
