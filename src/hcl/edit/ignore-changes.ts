import type { SpanEdit } from "../source.ts";
import type { Block } from "../syntax/ast.ts";
import { blocksOfType, inLifecycle, pathOf } from "../syntax/walk.ts";
import { addToBody, appendItem, removeLines, replace } from "./structure.ts";

/** Adds an item to one of the lists of a block's `lifecycle`. There is no edit for JSON syntax. */
export function addToLifecycle(block: Block, name: string, item: string): SpanEdit[] {
  if (block.file.path.endsWith(".json")) return [];
  const [[lifecycle], list, line] = [
    blocksOfType(block.body, "lifecycle"),
    inLifecycle(block.body, name),
    `${name} = [${item}]`,
  ];
  if (list) return list.kind === "tuple" ? appendItem(list, item) : [];
  return lifecycle ? addToBody(lifecycle.body, [line]) : addToBody(block.body, ["", "lifecycle {", `  ${line}`, "}"]);
}

export function addIgnored(block: Block, path: string): SpanEdit[] {
  return addToLifecycle(block, "ignore_changes", path);
}

/** Takes an argument out of a block's `ignore_changes`. */
export function removeIgnored(block: Block, argument: string): SpanEdit[] {
  const list = inLifecycle(block.body, "ignore_changes");
  const items = list?.kind === "tuple" ? list.items : [];
  const index = items.findIndex((item) => pathOf(item)?.join(".") === argument);
  const item = items[index];
  if (!item) return [];
  const comma = /^[ \t]*,[ \t]*/.exec(item.file.text.slice(item.end))?.[0].length ?? 0;
  const start = comma === 0 && index === items.length - 1 ? (items[index - 1]?.end ?? item.start) : item.start;
  return [removeLines(item) ?? replace({ file: item.file, start, end: item.end + comma }, "")];
}
