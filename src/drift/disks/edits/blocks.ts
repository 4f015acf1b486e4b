import { Blocks, blockLines, type Fields, formatted } from "../../../hcl/block.ts";
import type { Instance } from "../../../hcl/configuration/instance.ts";
import { type NestedBlock, nestedBlocks } from "../../../hcl/configuration/nested-blocks.ts";
import {
  addToBody,
  endOfLine,
  indentationAt,
  insertLines,
  removeLines,
  startOfLine,
} from "../../../hcl/edit/structure.ts";
import type { Span, SpanEdit } from "../../../hcl/source.ts";
import type { Block, Body } from "../../../hcl/syntax/ast.ts";
import { isJson } from "../../../hcl/syntax/parse.ts";
import type { Plain } from "../../../hcl/values.ts";
import { slotOrder } from "../../../pve/drives.ts";
import { groupBy } from "../../../support/collections.ts";
import type { AttributePath } from "../../../terraform/attribute-path.ts";
import type { Json } from "../../../terraform/state.ts";
import { ownPath } from "../attributes.ts";
import { addElement, removeElement } from "./collections.ts";
import { blocksAlong } from "./trace.ts";
import { type CandidateEdit, type Target, wayAt } from "./wish.ts";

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

/** Among the blocks of its kind: last, or where the provider sorts them, in the order of slots. */
function insertBlock(
  { comparison, slot }: Target,
  body: Body,
  siblings: readonly NestedBlock[],
  lines: readonly string[],
): CandidateEdit[] {
  if (isJson(body.file)) return [];
  const later = comparison.configured.find(
    (disk) => slot.form.isSorted && disk.path[0] === slot.form.blocks[0] && slotOrder(disk.slot, slot.slot) > 0,
  );
  const next = later && siblings[Number(later.path[1])]?.block;
  if (next) return wayAt(next, insertBefore(next, lines));
  const last =
    siblings.at(-1)?.block ?? body.blocks.findLast(({ type }) => !/^(lifecycle|provisioner|connection)$/.test(type));
  if (last) return wayAt(last, insertAfter(last, lines));
  return wayAt(body, addToBody(body, body.attributes.size > 0 ? ["", ...lines] : lines));
}

/** An element for each `dynamic` that could generate the block, and then the block itself. */
export function waysToAdd(target: Target, instance: Instance, values: ReadonlyMap<string, Plain>): CandidateEdit[] {
  const { blocks } = target.slot.form;
  const path: AttributePath = blocks.slice(0, -1).flatMap((name) => [name, 0]);
  const outer = blocksAlong(instance, path);
  const parent = outer.at(-1) ?? instance;
  const missing = blocks.slice(outer.length);
  const generators = parent.body.blocks.filter(({ type, labels }) => type === "dynamic" && labels[0] === missing[0]);
  return [
    ...generators.flatMap((block) => addElement(target, instance, outer, block, values)),
    ...insertBlock(target, parent.body, nestedBlocks(parent, missing[0] ?? ""), newBlock(missing, values)),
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

export function waysToRemove(target: Target, instance: Instance): CandidateEdit[] {
  const { configured } = target.slot;
  if (!configured) return [];
  const blocks = blocksAlong(instance, configured.path);
  const own = blocks.slice(ownPath(configured, target.comparison.configured).length / 2 - 1);
  const generated = own.filter(({ collection }) => collection);
  if (generated.length > 0) return generated.flatMap((block) => removeElement(instance, blocks, block));
  const [{ block } = instance] = own;
  return isJson(block.file) ? [] : wayAt(block, removeBlock(block));
}
