import { callsTo } from "../../hcl/configuration/configuration.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import type { Module } from "../../hcl/configuration/module.ts";
import { type NestedBlock, nestedBlocks } from "../../hcl/configuration/nested-blocks.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import type { Scope } from "../../hcl/evaluate/scope.ts";
import { placesOn } from "../../hcl/origins.ts";
import type { Expression } from "../../hcl/syntax/ast.ts";
import { operandsOf, pathOf } from "../../hcl/syntax/walk.ts";
import type { Plain, Value } from "../../hcl/values.ts";
import { type AttributePath, formatPath, parsePath } from "../../terraform/attribute-path.ts";
import { type CandidateEdit, candidateAt, fill, overwrite } from "../place-edits.ts";
import { encloses, rank } from "../ranking.ts";
import { placeOf } from "../users.ts";
import { withinTemplate } from "./elements.ts";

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

/** Evaluates a part of an expression that an argument of `blocks` came through. A value keeps its places, not their scopes. */
function evaluateWhereWritten(expression: Expression, instance: Instance, blocks: readonly NestedBlock[]): Value {
  const calls = callsTo(instance.module);
  const holder = [...blocks.toReversed(), instance, ...calls].find(({ body }) => encloses(body, expression));
  const isHome = ({ directory }: { directory: string }): boolean =>
    expression.file.path.replace(/[\\/][^\\/]*$/, "") === directory;
  const scope: Scope =
    holder?.scope ?? (calls.find(({ module }) => isHome(module.definition))?.module ?? instance.module).scope;
  return evaluate(expression, scope);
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

/** What tracing a value does not find: an argument that is not written, and the number in `"${size}G"`. */
export function editsToSet(instance: Instance, block: AttributePath, name: string, value: Plain): CandidateEdit[] {
  const blocks = blocksAlong(instance, block);
  const old = instance.arguments().get(`${formatPath(block)}.${name}`);
  const body = blocks.at(-1)?.body;
  if (!old && body && !name.includes("."))
    return candidateAt(body, fill({ kind: "unset-key", container: body, key: name }, value));
  const template = placesOn(old?.trail).at(-1);
  if (template?.kind !== "template") return [];
  const [[hole], inner] = [operandsOf(template), withinTemplate(template, value)];
  if (!hole || inner === undefined) return [];
  const filling = evaluateWhereWritten(hole, instance, blocks);
  const wanted = filling.kind === "string" ? String(inner) : inner;
  const { source, overrides } = rank(instance, filling, undefined);
  return [...overrides, ...(source ? [source] : [])].flatMap((spot) =>
    candidateAt(placeOf(spot), spot.kind === "unset-key" ? fill(spot, wanted) : overwrite(spot, wanted)),
  );
}
