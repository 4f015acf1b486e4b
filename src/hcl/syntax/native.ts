import { type SourceFile, type Span, textOf } from "../source.ts";
import type { Attribute, Block, Body, Expression } from "./ast.ts";
import { buildExpression } from "./expressions.ts";
import { unquote } from "./templates.ts";
import { childOfType, type Node, parseTree, spanOf, syntaxError } from "./tree.ts";

const END_OF_TEMPLATE = "TFPX_END_OF_TEMPLATE";

function buildBlock(node: Node): Block {
  const open = childOfType(node, "block_start");
  const [type = "", ...labels] = node.children
    .slice(0, node.children.indexOf(open))
    .map((word) => (word.type === "identifier" ? textOf(word) : unquote(word)));
  return { ...spanOf(node), type, labels, body: buildBody(node, { ...spanOf(node), start: open.start }) };
}

function buildBody(parent: Node, span: Span): Body {
  const attributes = new Map<string, Attribute>();
  const blocks: Block[] = [];
  let previous: Node | undefined;
  for (const node of parent.children.find(({ type }) => type === "body")?.children ?? []) {
    if (previous && !span.file.text.slice(previous.end, node.start).includes("\n")) {
      throw syntaxError(node, "an argument or a block must start on its own line");
    }
    previous = node;
    if (node.type === "block") {
      blocks.push(buildBlock(node));
      continue;
    }
    const name = textOf(childOfType(node, "identifier"));
    if (attributes.has(name)) throw syntaxError(node, `${name} is set twice`);
    attributes.set(name, { ...spanOf(node), name, value: buildExpression(childOfType(node, "expression")) });
  }
  return { kind: "body", ...span, attributes, blocks };
}

export function parseNative(file: SourceFile): Body {
  const root = parseTree(file);
  const [object] = root.children.filter(({ type }) => type === "object");
  if (object) throw syntaxError(object, "this is JSON, but the file's name does not end in .json");
  return buildBody(root, { file, start: 0, end: file.text.length });
}

/** Parses text that is not itself a file, such as a `-var` value. Its spans cannot be edited. */
export function parseExpression(text: string, path: string): Expression {
  const file = { path, text: `_ = ${text}\n`, isFragment: true };
  const value = parseNative(file).attributes.get("_")?.value;
  if (!value) throw syntaxError({ file, start: 0 });
  return value;
}

/** Parses a template file or a string of JSON syntax. Its spans cannot be edited. */
export function parseTemplate(text: string, path: string): Expression {
  const heredoc = parseExpression(`<<${END_OF_TEMPLATE}\n${text}\n${END_OF_TEMPLATE}`, path);
  if (heredoc.kind !== "template") return heredoc;
  const last = heredoc.parts.at(-1);
  const tail = typeof last === "string" ? last.replace(/\n$/, "") : last;
  return { ...heredoc, parts: [...heredoc.parts.slice(0, -1), ...(tail ? [tail] : [])] };
}
