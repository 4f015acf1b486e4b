import { Blocks, blockLines, type Fields, formatted } from "../../hcl/block.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { type NestedBlock, nestedBlocks } from "../../hcl/configuration/nested-blocks.ts";
import { addToBody, endOfLine, indentationAt, insertLines, removeLines } from "../../hcl/edit/structure.ts";
import { type Span, type SpanEdit, startOfLine } from "../../hcl/source.ts";
import type { Block, Body } from "../../hcl/syntax/ast.ts";
import { isJson } from "../../hcl/syntax/parse.ts";
import type { Plain } from "../../hcl/values.ts";
import { groupBy } from "../../support/collections.ts";
import { type AttributePath, formatPath } from "../../terraform/attribute-path.ts";
import type { Json } from "../../terraform/state.ts";
import { type CandidateEdit, candidateAt, fill } from "../place-edits.ts";
import { editsAlong, WayFinder } from "../ways.ts";
import { blocksAlong } from "./arguments.ts";
import { addElement, type NewBlock, removeElement } from "./collections.ts";

function asFields(values: Iterable<readonly [string, Plain]>): Fields {
  const byName = [...groupBy(values, ([path]) => path.replace(/\[.*/, ""))];
  return Object.fromEntries(
    byName.map(([name, group]) => {
      const inside = group.map(([path, value]) => [path.slice(path.indexOf(".") + 1), value] as const);
      return [name, group[0]?.[0] === name ? (group[0][1] as Json) : new Blocks([asFields(inside)])];
    }),
  );
}

/** Nested blocks with these arguments, by their paths, in the innermost. */
export function newBlock([header = "", ...inner]: readonly string[], values: ReadonlyMap<string, Plain>): string[] {
  const fields = inner.reduceRight((body, name): Fields => ({ [name]: new Blocks([body]) }), asFields(values));
  return formatted(blockLines(header, fields, []))
    .trimEnd()
    .split("\n");
}

function followsBlankLine({ file, start }: Span): boolean {
  return /\n[ \t]*\r?\n$/.test(file.text.slice(Math.max(0, start - 200), startOfLine(file, start)));
}

function insertAfter(block: Block, lines: readonly string[]): SpanEdit[] | undefined {
  const end = endOfLine(block.file, block.end);
  const spaced = followsBlankLine(block) ? ["", ...lines] : lines;
  return end === undefined ? undefined : [insertLines(block.file, end, spaced, indentationAt(block.file, block.start))];
}

/** Above the block's own comments. */
function insertBefore(block: Block, lines: readonly string[]): SpanEdit[] {
  const { file, start } = block;
  const above = /\r?\n(?:[ \t]*(?:#|\/\/).*\r?\n)*$/.exec(file.text.slice(0, startOfLine(file, start)));
  const spaced = /\n[ \t]*$/.test(file.text.slice(0, above?.index)) ? [...lines, ""] : lines;
  return [insertLines(file, above?.index ?? 0, spaced, indentationAt(file, start))];
}

/** Before `next`, or else last among the blocks of its kind. */
function insertBlock(
  body: Body,
  siblings: readonly NestedBlock[],
  next: Block | undefined,
  lines: readonly string[],
): CandidateEdit[] {
  if (isJson(body.file)) return [];
  if (next) return candidateAt(next, insertBefore(next, lines));
  const last =
    siblings.at(-1)?.block ?? body.blocks.findLast(({ type }) => !/^(lifecycle|provisioner|connection)$/.test(type));
  if (last) return candidateAt(last, insertAfter(last, lines));
  return candidateAt(body, addToBody(body, body.attributes.size > 0 ? ["", ...lines] : lines));
}

/** An element for each `dynamic` that could generate the block, and then the block itself. */
export function editsToAdd(instance: Instance, added: NewBlock, unitDirectory?: string): CandidateEdit[] {
  const { names, indexes, values, before } = added;
  const outer = blocksAlong(
    instance,
    names.slice(0, -1).flatMap((name, depth) => [name, indexes?.[depth] ?? 0]),
  );
  const parent = outer.at(-1) ?? instance;
  const missing = names.slice(outer.length);
  const generators = parent.body.blocks.filter(({ type, labels }) => type === "dynamic" && labels[0] === missing[0]);
  const siblings = nestedBlocks(parent, missing[0] ?? "");
  const prefix = missing
    .slice(1)
    .map((name) => `${name}[0].`)
    .join("");
  const below = (own: NewBlock["values"]): NewBlock["values"] =>
    new Map([...own].map(([name, value]) => [prefix + name, value]));
  const generated = { ...added, values: below(values), allValues: below(added.allValues) };
  const finder = new WayFinder(instance, unitDirectory);
  return [
    ...generators.flatMap((block) => addElement(finder, outer, block, generated)),
    ...insertBlock(parent.body, siblings, siblings[before ?? -1]?.block, newBlock(missing, values)),
  ];
}

/** With the blank line that set it apart. */
function removeBlock(block: Block): SpanEdit[] | undefined {
  const edit = removeLines(block);
  if (!edit || !followsBlankLine(block)) return edit && [edit];
  const blank = /\r?\n[ \t]*$/.exec(block.file.text.slice(Math.max(0, edit.start - 200), edit.start))?.[0] ?? "";
  const isSetApart = /^\r?\n[ \t]*(\r?\n|\})/.test(block.file.text.slice(edit.end, edit.end + 200));
  return [{ ...edit, start: edit.start - (isSetApart ? blank.length : 0) }];
}

/** Removes the block at `path`, with those around it from `outermost` on, which hold nothing else. */
export function editsToRemove(
  instance: Instance,
  path: AttributePath,
  outermost: AttributePath,
  unitDirectory?: string,
): CandidateEdit[] {
  const blocks = blocksAlong(instance, path);
  const own = blocks.slice(outermost.length / 2 - 1);
  const generated = own.filter(({ collection }) => collection);
  if (generated.length > 0)
    return generated.flatMap((block) => removeElement(new WayFinder(instance, unitDirectory), blocks, block));
  const [{ block } = instance] = own;
  return isJson(block.file) ? [] : candidateAt(block, removeBlock(block));
}

/** What tracing a value does not find: an argument that is not written, and the number in `"${size}G"`. */
export function editsToSet(instance: Instance, block: AttributePath, name: string, value: Plain): CandidateEdit[] {
  const blocks = blocksAlong(instance, block);
  const old = instance.arguments().get(`${formatPath(block)}.${name}`);
  const body = blocks.at(-1)?.body;
  if (!old && body && !name.includes("."))
    return candidateAt(body, fill({ kind: "unset-key", container: body, key: name }, value));
  return old ? editsAlong(new WayFinder(instance, undefined).toOperands({ old, wanted: value })) : [];
}
