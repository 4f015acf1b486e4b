import { indentationAt, insertAt } from "../../hcl/edit/structure.ts";
import { lineEndingOf, type SpanEdit, startOfLine, textOf } from "../../hcl/source.ts";
import type { Block } from "../../hcl/syntax/ast.ts";
import { blocksOfType, inLifecycle } from "../../hcl/syntax/walk.ts";

/** A stored format: it tells a node that is ignored on purpose from one that is ignored in the hope of protection. */
const MARK = "tfpx:float";

export function isMarkedFloating({ body }: Block): boolean {
  const list = inLifecycle(body, "ignore_changes");
  // An override file's lifecycle may leave the list, and the comment above it, in the file that it overrides.
  const above = list?.file.text.slice(0, list.start).split("\n").at(-2) ?? "";
  return [above, ...blocksOfType(body, "lifecycle").map(textOf)].some((text) => text.includes(MARK));
}

/** The comment as a person writes it where tfpx cannot. */
export function markByHand(block: Block | undefined): string {
  return block?.file.path.endsWith(".json") ? `the property \`"//": "${MARK}"\`` : `the comment \`# ${MARK}\``;
}

/** Puts the comment at a block's `ignore_changes`. JSON syntax has no place for one. */
export function markFloating(block: Block): SpanEdit[] {
  const list = inLifecycle(block.body, "ignore_changes");
  if (!list || list.file.path.endsWith(".json") || isMarkedFloating(block)) return [];
  const { file } = list;
  const start = startOfLine(file, list.start);
  const comment = `# ${MARK}: the cluster places this guest, and the written node is its home`;
  return /^\s*ignore_changes\b/.test(file.text.slice(start, list.start))
    ? [insertAt(file, start, indentationAt(file, list.start) + comment + lineEndingOf(file))]
    : [insertAt(file, list.end, ` /* ${MARK} */`)];
}
