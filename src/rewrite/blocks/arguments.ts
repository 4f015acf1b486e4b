import type { Instance } from "../../hcl/configuration/instance.ts";
import type { Module } from "../../hcl/configuration/module.ts";
import { type NestedBlock, nestedBlocks } from "../../hcl/configuration/nested-blocks.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import type { Scope } from "../../hcl/evaluate/scope.ts";
import type { Expression } from "../../hcl/syntax/ast.ts";
import { operandsOf, pathOf } from "../../hcl/syntax/walk.ts";
import type { Value } from "../../hcl/values.ts";
import { type AttributePath, parsePath } from "../../terraform/attribute-path.ts";

/** The blocks on the way to a path such as `disks[0].scsi[0]`, outermost first, as far as they exist. */
export function blocksAlong(instance: Instance, path: AttributePath): NestedBlock[] {
  const found: NestedBlock[] = [];
  for (let step = 0; step < path.length; step += 2) {
    const block = nestedBlocks(found.at(-1) ?? instance, String(path[step]))[Number(path[step + 1])];
    if (!block) break;
    found.push(block);
  }
  return found;
}

/** The blocks that an argument such as `disk[0].size` is in, as far as they exist. */
export function blocksAround(instance: Instance, argument: string): NestedBlock[] {
  return blocksAlong(instance, parsePath(argument).slice(0, -1));
}

/** `size` for `disk[0].size`. */
export function nameOf(argument: string): string {
  return argument.slice(argument.lastIndexOf(".") + 1);
}

export const FURTHEST = 8;

export function inputsOf(expression: Expression, scope: Scope, module: Module): [Expression, Scope, Module][] {
  const [kind, name = "", ...rest] = pathOf(expression) ?? [];
  if (!kind) {
    const operands = expression.kind === "for" ? [expression.collection] : operandsOf(expression);
    return operands.map((operand) => [operand, scope, module]);
  }
  const { call, definition } = module;
  const local = kind === "local" && rest.length === 0 && definition.locals.get(String(name));
  if (local) return [[local.value, module.scope, module]];
  const argument = kind === "var" && rest.length === 0 && call?.body.attributes.get(String(name));
  return call && argument ? [[argument.value, call.scope, call.module]] : [];
}

/** The value of an expression, and if that is computed, as by `for`, the written collections that it is made from. */
export function collectionsBehind(expression: Expression, scope: Scope, module: Module, depth = 0): Value[] {
  const value = evaluate(expression, scope);
  if (value.kind !== "list" && value.kind !== "map") return [];
  if (value.trail || depth === FURTHEST) return [value];
  return [value, ...inputsOf(expression, scope, module).flatMap((input) => collectionsBehind(...input, depth + 1))];
}
