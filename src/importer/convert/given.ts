// Reads a block into the form that a conversion takes.
import { generatedType } from "../../hcl/configuration/definition.ts";
import { textOf } from "../../hcl/source.ts";
import type { Block, Body, Expression } from "../../hcl/syntax/ast.ts";
import { blocksOfType, constantOf } from "../../hcl/syntax/walk.ts";
import { Given, type GivenArgument, type Origin } from "../../providers/conversion/blocks.ts";
import { isNeverSet, type Term } from "../../providers/conversion/terms.ts";
import { originsIn, outdented, ownComments } from "./layout.ts";
import { inLoop, outcomesOf, type Place } from "./outcomes.ts";
import { type Names, type References, textWith } from "./references.ts";

export interface Reader {
  readonly references: References;
  readonly variableFiles: readonly Body[];
  readonly place: Place;
  readonly names: Names;
}

/** They are Terraform's own, and stay as they are apart from their references. */
export const META = /^(count|for_each|provider|depends_on|alias|lifecycle|provisioner|connection)$/;

export function iteratorOf(block: Block): string {
  const named = block.body.attributes.get("iterator")?.value;
  return named ? textOf(named) : generatedType(block);
}

function formOf(expression: Expression): Term["form"] {
  if (expression.kind === "template" && textOf(expression).startsWith("<<")) return "heredoc";
  if (/^(conditional|binary)$/.test(expression.kind)) return "operation";
  return /^[\w.[\]"-]+$/.test(textOf(expression)) && expression.kind === "traversal" ? "reference" : "other";
}

function termOf(
  expression: Expression,
  reader: Reader,
  edits = reader.references.value(expression, reader.names),
): Term {
  const inner = (part: Expression): Term =>
    termOf(
      part,
      reader,
      edits.filter(({ start, end }) => start >= part.start && end <= part.end),
    );
  const text = outdented(textWith(expression, edits), expression);
  const term = { text, form: formOf(expression), ...outcomesOf(expression, reader.place, reader.variableFiles) };
  const negated = expression.kind === "unary" && expression.operator === "-" && constantOf(expression.operand);
  const constant = negated ? -negated : constantOf(expression);
  if (constant !== undefined)
    return { ...term, constant, parts: typeof constant === "string" ? [constant] : undefined };
  if (expression.kind === "conditional" && constantOf(expression.whenFalse) === null)
    return { ...term, guarded: { condition: inner(expression.condition).text, value: inner(expression.whenTrue) } };
  if (expression.kind === "call") return { ...term, call: { name: expression.name, args: expression.args.map(inner) } };
  if (expression.kind !== "template" || /(?<!%)%\{/.test(text)) return term;
  const parts = expression.parts.map((part) => (typeof part === "string" ? part : inner(part)));
  const [only, more] = parts;
  // `"${x}"` is an old way to write `x`.
  if (typeof only === "object" && more === undefined) return only;
  return parts.every((part) => typeof part === "string")
    ? { ...term, constant: parts.join(""), parts: [parts.join("")] }
    : { ...term, parts };
}

function readNested(block: Block, origin: Origin, reader: Reader): Given {
  const [collection, content] = [block.body.attributes.get("for_each"), blocksOfType(block.body, "content")[0]];
  if (block.type !== "dynamic" || !collection || !content) return readGiven(block.type, block.body, origin, reader);
  const iterator = iteratorOf(block);
  const rewritten = reader.references.rewrite(collection.value, reader.names);
  const inside = {
    ...reader,
    place: inLoop(reader.place, iterator, collection.value),
    names: reader.references.iterating(iterator, rewritten, reader.names),
  };
  const around = [...originsIn(block.body).values()];
  const above = [...origin.above, ...around.flatMap(({ above, beside }) => [...above, ...(beside ? [beside] : [])])];
  const closing = [...(ownComments(content.body).closing ?? []), ...(origin.closing ?? [])];
  const { args, blocks } = readGiven("", content.body, origin, inside);
  const repetition = { collection: termOf(collection.value, reader, rewritten.edits), iterator };
  return new Given(generatedType(block), { ...origin, above, closing }, args, blocks, repetition);
}

/** @param isTop Leaves out what is Terraform's own. */
export function readGiven(type: string, body: Body, origin: Origin, reader: Reader, isTop = false): Given {
  const [args, blocks] = [new Map<string, GivenArgument>(), [] as Given[]];
  for (const [item, own] of originsIn(body)) {
    if (isTop && META.test("body" in item ? item.type : item.name)) continue;
    if ("body" in item) blocks.push(readNested(item, own, reader));
    else args.set(item.name, { name: item.name, term: termOf(item.value, reader), origin: own });
  }
  return new Given(type, origin, args, blocks);
}

export function allOrigins({ args, blocks }: Given): Origin[] {
  const own = [...args.values()].map(({ origin }) => origin);
  return [...own, ...blocks.flatMap((block) => [block.origin, ...allOrigins(block)])].sort(
    (a, b) => a.span.start - b.span.start,
  );
}

export interface Leftover {
  readonly name: string;
  readonly origin: Origin;
  /** As far as the configuration shows, it is never given a value. */
  readonly isUnused: boolean;
}

/** What the conversion has not taken. A constant that means "not set" is nothing to lose. */
export function leftovers({ args, blocks, taken }: Given): Leftover[] {
  const own = [...args.values()].filter(
    (each) => !taken.has(each) && (each.term.constant === undefined || each.term.constant),
  );
  return [
    ...own.map(({ name, origin, term }) => ({ name, origin, isUnused: isNeverSet(term) })),
    ...blocks.flatMap((block) =>
      taken.has(block) ? leftovers(block) : { name: block.type, origin: block.origin, isUnused: false },
    ),
  ];
}
