import { type Node, type ParseError, parseTree } from "jsonc-parser";
import { UserError } from "../../support/errors.ts";
import type { SourceFile, Span } from "../source.ts";
import type { Attribute, Block, Body, Expression } from "./ast.ts";
import { literal } from "./expressions.ts";
import { parseExpression, parseTemplate } from "./native.ts";
import { syntaxError } from "./tree.ts";

/** For each block type that JSON cannot tell from an argument, the number of its labels. */
const BLOCKS: Readonly<Record<string, Readonly<Record<string, number>>>> = {
  "": {
    resource: 2,
    data: 2,
    ephemeral: 2,
    module: 1,
    provider: 1,
    variable: 1,
    output: 1,
    locals: 0,
    terraform: 0,
    moved: 0,
  },
  resource: { lifecycle: 0, dynamic: 1, provisioner: 1, connection: 0 },
  data: { lifecycle: 0, dynamic: 1 },
  dynamic: { content: 0 },
  content: { dynamic: 1 },
  lifecycle: { precondition: 0, postcondition: 0 },
  variable: { validation: 0 },
  terraform: { required_providers: 0, backend: 1, cloud: 0, encryption: 0 },
};

/** Arguments whose strings hold a bare expression. */
const EXPRESSIONS = new Set([
  "variable.type",
  "lifecycle.ignore_changes",
  "resource.provider",
  "moved.from",
  "moved.to",
]);

type Strings = "text" | "template" | "expression";

function spanIn(file: SourceFile, node: Node): Span {
  return { file, start: node.offset, end: node.offset + node.length };
}

function propertiesOf(node: Node): [Node, Node][] {
  return (node.children ?? []).map((property) => property.children as [Node, Node]);
}

function buildValue(file: SourceFile, node: Node, strings: Strings): Expression {
  const span = spanIn(file, node);
  const build = (child: Node): Expression => buildValue(file, child, strings);
  if (node.type === "array") return { kind: "tuple", ...span, items: (node.children ?? []).map(build) };
  if (node.type === "object") {
    const entries = propertiesOf(node).map(([key, value]) => ({ key: build(key), value: build(value) }));
    return { kind: "object", ...span, entries };
  }
  if (node.type !== "string" || strings === "text") return literal(span, node.value);
  if (strings === "template" && !/[$%]\{/.test(node.value)) return literal(span, node.value);
  try {
    return { ...(strings === "template" ? parseTemplate : parseExpression)(node.value, file.path), ...span };
  } catch (error) {
    throw error instanceof UserError ? syntaxError(span, "the expression in this string is not valid") : error;
  }
}

function buildBlocks(file: SourceFile, node: Node, type: string, labels: string[], labelCount: number): Block[] {
  if (node.type === "array")
    return (node.children ?? []).flatMap((each) => buildBlocks(file, each, type, labels, labelCount));
  if (node.type !== "object") throw syntaxError(spanIn(file, node), `${type} must be an object`);
  if (labels.length === labelCount) return [{ ...spanIn(file, node), type, labels, body: buildBody(file, node, type) }];
  return propertiesOf(node).flatMap(([key, value]) =>
    buildBlocks(file, value, type, [...labels, key.value], labelCount),
  );
}

function stringsIn(blockType: string, name: string): Strings {
  if (EXPRESSIONS.has(`${blockType}.${name}`)) return "expression";
  return blockType === "tfvars" || blockType === "variable" ? "text" : "template";
}

function buildBody(file: SourceFile, node: Node, type: string): Body {
  const attributes = new Map<string, Attribute>();
  const blocks: Block[] = [];
  for (const [key, child] of propertiesOf(node)) {
    const name: string = key.value;
    if (name === "//") continue;
    const labelCount = BLOCKS[type]?.[name];
    if (typeof labelCount === "number") {
      blocks.push(...buildBlocks(file, child, name, [], labelCount));
      continue;
    }
    if (attributes.has(name)) throw syntaxError(spanIn(file, key), `${name} is set twice`);
    const value = buildValue(file, child, stringsIn(type, name));
    attributes.set(name, { file, start: key.offset, end: value.end, name, value });
  }
  return { kind: "body", ...spanIn(file, node), attributes, blocks };
}

/** Parses `.tf.json` and `.tofu.json`, or else a variable file. */
export function parseJson(file: SourceFile): Body {
  const errors: ParseError[] = [];
  try {
    const root = parseTree(file.text.replace(/^\ufeff/, " "), errors, { disallowComments: true });
    const start = errors[0]?.offset ?? 0;
    if (errors.length > 0 || root?.type !== "object")
      throw syntaxError({ file, start }, "this is not a valid JSON object");
    return buildBody(file, root, /\.(tf|tofu)\.json$/.test(file.path) ? "" : "tfvars");
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new UserError("nested too deeply", "Flatten the data.", { at: { file, start: 0 } });
  }
}
