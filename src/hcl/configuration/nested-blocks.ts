import { anyElementOf, elementsOf } from "../evaluate/access.ts";
import { evaluate } from "../evaluate/evaluate.ts";
import { type Scope, withNames } from "../evaluate/scope.ts";
import type { Block, Body } from "../syntax/ast.ts";
import { blocksOfType, pathOf } from "../syntax/walk.ts";
import { map, type Value } from "../values.ts";
import { generatedType } from "./definition.ts";

/** A body and the scope in which its expressions are evaluated. */
export interface ScopedBody {
  readonly body: Body;
  readonly scope: Scope;
}

export interface NestedBlock extends ScopedBody {
  /** As written: the block itself, or the `dynamic` that generated it. */
  readonly block: Block;
  /** For a `dynamic`: its `for_each`. If that is unknown, this one block stands for any number of them. */
  readonly collection?: Value;
}

/** The name by which a `dynamic` block's content reads each element. */
export function iteratorOf(block: Block): string {
  const renamed = block.body.attributes.get("iterator");
  return String((renamed && pathOf(renamed.value)?.[0]) ?? generatedType(block));
}

function generate(block: Block, scope: Scope): NestedBlock[] {
  const { attributes } = block.body;
  const [forEach, [content]] = [attributes.get("for_each"), blocksOfType(block.body, "content")];
  if (!forEach || !content) return [];
  const iterator = iteratorOf(block);
  const collection = evaluate(forEach.value, scope);
  const elements = elementsOf(collection, forEach);
  return (Array.isArray(elements) ? elements : [anyElementOf(elements)]).map((element) => ({
    block,
    body: content.body,
    scope: withNames(scope, new Map([[iterator, map(Object.entries(element))]])),
    collection: Array.isArray(elements) ? collection : elements,
  }));
}

/** The nested blocks of one type, in order, with `dynamic` ones expanded. */
export function nestedBlocks({ body, scope }: ScopedBody, type: string): NestedBlock[] {
  return body.blocks
    .filter((block) => generatedType(block) === type)
    .flatMap((block) => (block.type === "dynamic" ? generate(block, scope) : [{ block, body: block.body, scope }]));
}
