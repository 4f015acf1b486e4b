import { remember } from "../support/collections.ts";
import type { Json, JsonObject } from "../terraform/state.ts";
import type { Instance } from "./configuration/instance.ts";
import { alignment } from "./edit/align.ts";
import { indent, renderValue } from "./edit/render.ts";
import { splice } from "./edit/splice.ts";
import { findUnknown, isPrimitive, toPlain, type Value } from "./values.ts";

/** The body of a block, in the order in which it is written. What is undefined is left out. */
export interface Fields {
  readonly [name: string]: Json | Blocks | undefined;
}

/** The nested blocks of one type. */
export class Blocks {
  constructor(readonly items: readonly Fields[]) {}
}

/** Matches the paths of what is for Terraform, and not for the provider. */
export const META_ARGUMENT = /^(provider|depends_on|lifecycle|provisioner|connection)(\[|$)/;

/** @param forUnknown What takes the place of a `dynamic` block that may stand for any number of blocks. */
function readBlock<Item>(
  instance: Instance,
  convert: (value: Value) => Item,
  asBlocks: (items: (Record<string, Item> | Item)[]) => Item,
  forUnknown: readonly Item[],
): Record<string, Item> {
  const top: Record<string, Item> = {};
  const bodies = new Map([["", top]]);
  const lists = new Map<string, (Record<string, Item> | Item)[]>();
  for (const [path, value] of instance.arguments()) {
    const [, parent = "", name = "", index] = /^(.*\.)?([^.[]+)(\[\d+\])?$/.exec(path) ?? [];
    const body = META_ARGUMENT.test(path) ? undefined : bodies.get(parent);
    if (!body) continue;
    if (!index) body[name] = convert(value);
    else {
      const items = remember(lists, parent + name, () => []);
      body[name] ??= asBlocks(items);
      items.push(...(value.kind === "unknown" ? forUnknown : [remember(bodies, `${path}.`, () => ({}))]));
    }
  }
  return top;
}

/** An instance's own arguments shaped as in state, with `placeholder` for each value or block that is unknown. */
export function attributesOf(instance: Instance, placeholder: Json): JsonObject {
  const toJson = (value: Value): Json => {
    if (isPrimitive(value)) return value.value;
    if (value.kind === "unknown") return placeholder;
    if (value.kind === "list") return value.items.map(toJson);
    return Object.fromEntries([...value.entries].map(([key, item]) => [key, toJson(item)]));
  };
  return readBlock<Json>(instance, toJson, (items) => items, [placeholder]);
}

/** The same for `blockLines`. An argument that is unknown in any part is `placeholder`, and an unknown block is left out. */
export function fieldsOf(instance: Instance, placeholder?: Json): Fields {
  const convert = (value: Value): Json | undefined =>
    findUnknown(value) ? placeholder : (toPlain(value) ?? undefined);
  return readBlock<Fields[string]>(instance, convert, (items) => new Blocks(items as Fields[]), []);
}

export const LINE_WIDTH = 100;
const expressions = new WeakMap<object, string>();

/** A value that is written as this code, and not as data. */
export function expression(code: string): JsonObject {
  const marker = {};
  expressions.set(marker, code);
  return marker;
}

/** Whether an indented heredoc would give this very text back. */
function suitsHeredoc(text: string): boolean {
  return /^\S.*\n[\s\S]*\n$/.test(text) && !/[$%]\{|^\s*EOT\s*$|^[^\S\n]+$|(?![\n ])[\p{C}\p{Z}]/mu.test(text);
}

function argumentLines(name: string, value: Json): string[] {
  const code = typeof value === "object" && value ? expressions.get(value) : undefined;
  if (code !== undefined) return [`${name} = ${code}`];
  if (typeof value === "string" && suitsHeredoc(value))
    return [`${name} = <<-EOT`, ...indent(value.slice(0, -1).split("\n")), "EOT"];
  const line = `${name} = ${renderValue(value)}`;
  if (!Array.isArray(value) || line.length <= LINE_WIDTH) return [line];
  return [`${name} = [`, ...indent(value.map((item) => `${renderValue(item)},`)), "]"];
}

/** Arguments first, then nested blocks with `gap` before each. */
export function blockLines(header: string, fields: Fields, gap: readonly string[] = [""]): string[] {
  const entries = Object.entries(fields);
  const own = entries.flatMap(([name, value]) =>
    value === undefined || value instanceof Blocks ? [] : argumentLines(name, value),
  );
  const nested = entries.flatMap(([name, value]) =>
    value instanceof Blocks ? value.items.map((item) => blockLines(name, item, gap)) : [],
  );
  const body = [own, ...nested]
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index ? [...gap, ...lines] : lines));
  return body.length === 0 ? [`${header} {}`] : [`${header} {`, ...indent(body), "}"];
}

/** As `fmt` would leave it. */
export function formatted(lines: readonly string[]): string {
  const text = `${lines.join("\n")}\n`;
  return splice(text, alignment(text));
}
