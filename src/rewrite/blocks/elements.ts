import { iteratorOf } from "../../hcl/configuration/nested-blocks.ts";
import type { Block, Expression } from "../../hcl/syntax/ast.ts";
import { blocksOfType, constantOf, operandsOf, pathOf } from "../../hcl/syntax/walk.ts";
import type { Plain } from "../../hcl/values.ts";

/** An element of a `dynamic` block's collection. */
export interface Element {
  readonly key: string;
  readonly value: Plain;
}

/** What an expression first reads of the iterator: `["key"]`, `["value"]` or `["value", NAME]`. */
function readOf(expression: Expression, iterator: string): (string | number)[] | undefined {
  const path = pathOf(expression);
  if (path) return path[0] === iterator ? path.slice(1) : undefined;
  const [first] = operandsOf(expression).flatMap((operand) => {
    const read = readOf(operand, iterator);
    return read ? [read] : [];
  });
  const isLookup = expression.kind === "call" && expression.name === "lookup" && first?.length === 1;
  return isLookup ? [...first, String(constantOf(expression.args[1]))] : first;
}

/** What has to fill the one hole of a template, such as `"${size}G"`, for it to give `value`. */
export function withinTemplate(expression: Expression, value: Plain): Plain | undefined {
  if (expression.kind !== "template") return value;
  const hole = expression.parts.findIndex((part) => typeof part !== "string");
  const [before, after] = [expression.parts.slice(0, hole).join(""), expression.parts.slice(hole + 1).join("")];
  if (before + after === "") return value;
  const text = String(value);
  if (hole < 0 || !text.startsWith(before) || !text.endsWith(after)) return undefined;
  const inner = text.slice(before.length, text.length - after.length);
  return /^\d+$/.test(inner) ? Number(inner) : inner;
}

/** The arguments in a body, or else in the blocks that it only wraps. */
function argumentsIn(block: Block): [string, Expression][] {
  const own = [...block.body.attributes.values()].map(({ name, value }): [string, Expression] => [name, value]);
  return own.length > 0 ? own : block.body.blocks.flatMap(argumentsIn);
}

/** The element from which a `dynamic` block would generate these arguments, judging by what its content reads. */
export function elementFor(block: Block, defaultKey: string, values: ReadonlyMap<string, Plain>): Element {
  const iterator = iteratorOf(block);
  const members = new Map<string, Plain>();
  let [key, whole]: [string, Plain | undefined] = [defaultKey, undefined];
  for (const [name, expression] of blocksOfType(block.body, "content").flatMap(argumentsIn)) {
    const [side, member] = readOf(expression, iterator) ?? [];
    const value = values.has(name) ? withinTemplate(expression, values.get(name) ?? null) : undefined;
    if (!side || value === undefined) continue;
    if (side === "key") key = String(value);
    else if (member === undefined) whole = value;
    else members.set(String(member), value);
  }
  return { key, value: whole ?? Object.fromEntries(members) };
}
