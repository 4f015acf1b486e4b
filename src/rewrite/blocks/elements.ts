import { iteratorOf } from "../../hcl/configuration/nested-blocks.ts";
import type { Block, Expression } from "../../hcl/syntax/ast.ts";
import { blocksOfType, constantOf, operandsOf, pathOf } from "../../hcl/syntax/walk.ts";
import type { Plain } from "../../hcl/values.ts";

/** An element of a `dynamic` block's collection. */
export interface Element {
  readonly key: string;
  readonly value: Plain;
}

type Path = readonly (string | number)[];

/** The rest of the first reference in an expression that starts with `start`. */
function readOf(expression: Expression, start: Path): Path | undefined {
  const path = pathOf(expression);
  if (path) return start.every((step, index) => step === path[index]) ? path.slice(start.length) : undefined;
  const [first] = operandsOf(expression).flatMap((operand) => {
    const read = readOf(operand, start);
    return read ? [read] : [];
  });
  const [object, key] = expression.kind === "call" && expression.name === "lookup" ? expression.args : [];
  return first && object && readOf(object, start) ? [...first, String(constantOf(key))] : first;
}

/** What has to fill the one hole of a template, such as `"${size}G"`, for it to give `value`. */
function withinTemplate(expression: Expression, value: Plain): Plain | undefined {
  if (expression.kind !== "template") return value;
  const hole = expression.parts.findIndex((part) => typeof part !== "string");
  const [before, after] = [expression.parts.slice(0, hole).join(""), expression.parts.slice(hole + 1).join("")];
  if (before + after === "") return value;
  const text = String(value);
  if (hole < 0 || !text.startsWith(before) || !text.endsWith(after)) return undefined;
  const inner = text.slice(before.length, text.length - after.length);
  return /^\d+$/.test(inner) ? Number(inner) : inner;
}

/** The arguments in a body and in the blocks inside it, by their paths. */
function argumentsIn({ body }: Block, prefix = ""): [string, Expression][] {
  return [
    ...[...body.attributes.values()].map(({ name, value }): [string, Expression] => [prefix + name, value]),
    ...body.blocks.flatMap((block) => {
      const [content] = block.type === "dynamic" ? blocksOfType(block.body, "content") : [block];
      return content
        ? argumentsIn(content, `${prefix}${block.type === "dynamic" ? block.labels[0] : block.type}[0].`)
        : [];
    }),
  ];
}

function withMember(object: Plain | undefined, [key, ...rest]: Path, value: Plain): Plain {
  if (key === undefined) return value;
  const members = typeof object === "object" && object ? (object as Record<string, Plain>) : {};
  return { ...members, [key]: withMember(members[key], rest, value) };
}

/**
 * What `start` must be for a `dynamic` block's content to give these arguments. Undefined if it reads none of them there.
 * @param values By their paths below the block.
 */
export function valueRead(block: Block, start: Path, values: ReadonlyMap<string, Plain>): Plain | undefined {
  return blocksOfType(block.body, "content")
    .flatMap((content) => argumentsIn(content))
    .reduce<Plain | undefined>((whole, [name, expression]) => {
      const read = readOf(expression, start);
      const value = values.has(name) ? withinTemplate(expression, values.get(name) ?? null) : undefined;
      return read && value !== undefined ? withMember(whole, read, value) : whole;
    }, undefined);
}

/** The element from which a `dynamic` block would generate these arguments, judging by what its content reads. */
export function elementFor(block: Block, defaultKey: string, values: ReadonlyMap<string, Plain>): Element {
  const [key, value] = ["key", "value"].map((side) => valueRead(block, [iteratorOf(block), side], values));
  return { key: String(key ?? defaultKey), value: value ?? {} };
}
