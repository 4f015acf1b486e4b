import type { SourceFile, Span } from "../hcl/source.ts";
import { remember } from "../support/collections.ts";
import { lineOf } from "../support/location.ts";

const DIRECTIVE = /(?:#|\/\/|\/\*)\s*tfpx:ignore[\s:=]+([\w-]+(?:\s*,\s*[\w-]+)*)/g;
const COMMENT_LINE = /^\s*(#|\/\/|\/\*)/;

const linesOf = new WeakMap<SourceFile, string[]>();

/** Whether `# tfpx:ignore RULE` is on the line where a span starts, or among the comments just above that line. */
export function isSilenced(rule: string, span: Span): boolean {
  if (!span.file.text.includes("tfpx:ignore")) return false;
  const lines = remember(linesOf, span.file, () => span.file.text.split("\n"));
  const last = lineOf(span) - 1;
  let first = last;
  while (COMMENT_LINE.test(lines[first - 1] ?? "")) first--;
  return lines
    .slice(first, last + 1)
    .some((line) => [...line.matchAll(DIRECTIVE)].some(([, rules = ""]) => rules.split(/\s*,\s*/).includes(rule)));
}
