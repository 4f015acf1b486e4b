import type { TextEdit } from "../changes/change-set.ts";
import { invertEdits } from "../changes/file-edits.ts";
import { type Span, textOf } from "../hcl/source.ts";
import type { Body, Expression } from "../hcl/syntax/ast.ts";
import { isHclFile, isJson, parseFile } from "../hcl/syntax/parse.ts";
import { operandsOf } from "../hcl/syntax/walk.ts";
import { unique } from "../support/collections.ts";
import type { Draft } from "./draft.ts";
import { PINS, pinLookupOf } from "./pins/wrapper.ts";

/**
 * Loading the strict parser takes a quarter of a run, so it is spared text that has a fixed form which the tests put
 * through it: a string of plain characters, a whole number, a word, and a pin's lookup and variable.
 */
const PLAIN_STRING = /^"([\w.[\]/-]|\$\{(count\.index|each\.key|terraform\.workspace)\})*"$/;
/** Such as `4096`, `true` or the key `memory`. As an object's first key, `for` would start an expression. */
const PLAIN_WORD = /^(\d+|(?!for$)[a-z_]\w*)$/;

type Range = Pick<Span, "start" | "end">;

/** Where the code that each edit wrote lies in the new text. */
function writtenRanges(edits: readonly TextEdit[]): Range[] {
  return invertEdits(edits).flatMap(({ start, expected: written }) =>
    written.trim() === "" ? [] : [{ start, end: start + written.length }],
  );
}

function touching(ranges: readonly Range[], span: Range): Range[] {
  return ranges.filter(({ start, end }) => start < span.end && end > span.start);
}

/** The smallest expressions that hold what was written, each as an argument. */
function inExpression(expression: Expression, ranges: readonly Range[]): string[] {
  if (ranges.length === 0 || [PLAIN_STRING, PLAIN_WORD].some((form) => form.test(textOf(expression)))) return [];
  const wrapper = pinLookupOf(expression);
  if (wrapper) return [wrapper.key, wrapper.fallback].flatMap((part) => inExpression(part, touching(ranges, part)));
  if (expression.kind === "object") {
    return expression.entries.flatMap(({ key, value }) =>
      [key, value].flatMap((part) => inExpression(part, touching(ranges, part))),
    );
  }
  const holders = operandsOf(expression).filter((operand) => touching(ranges, operand).length > 0);
  const isWithinOperands = ranges.every(({ start, end }) =>
    holders.some((operand) => operand.start <= start && end <= operand.end),
  );
  if (expression.kind === "tuple" || isWithinOperands)
    return holders.flatMap((operand) => inExpression(operand, touching(ranges, operand)));
  // The strict parser predates `provider::name::function`.
  return [`value = ${textOf(expression).replaceAll("::", "_")}`];
}

function inBody(body: Body, ranges: readonly Range[]): string[] {
  if (ranges.length === 0) return [];
  return [
    ...[...body.attributes.values()].flatMap(({ value }) => inExpression(value, touching(ranges, value))),
    ...body.blocks.flatMap((block) => {
      if (block.labels[0] === PINS) return [];
      const own = touching(ranges, block);
      const isNew = own.some(({ start, end }) => start <= block.start && block.end <= end);
      // Locals hold tables, which may be long and have no syntax but their entries.
      return isNew && block.type !== "locals" ? [textOf(block)] : inBody(block.body, own);
    }),
  ];
}

/** The native HCL that a draft adds, as blocks that can stand in one file. */
export function writtenFragments({ files, changes }: Draft): string[] {
  const fragments = changes.flatMap((change) => {
    const file = files.read(change.path);
    if (!file || !isHclFile(file.path) || isJson(file)) return [];
    return inBody(
      parseFile(file),
      change.kind === "edit" ? writtenRanges(change.edits) : [{ start: 0, end: file.text.length }],
    );
  });
  return unique(fragments).map((fragment, index) => `fragment_${index} {\n${fragment}\n}`);
}
