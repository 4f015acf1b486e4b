import { setFlagsFromString } from "node:v8";
import {
  Language,
  Parser,
  type ParseState,
  type Node as SitterNode,
  type Tree,
  type TreeCursor,
} from "web-tree-sitter";
import { UserError } from "../../support/errors.ts";
import { readAsset } from "../assets.ts";
import { type SourceFile, type Span, startOfLine } from "../source.ts";

/** A node of tree-sitter's tree, copied out of wasm memory without its comments. */
export interface Node extends Span {
  readonly type: string;
  readonly children: readonly Node[];
}

/** In levels of the tree. A pair of brackets takes about four. */
const DEEPEST = 600;

/** In characters. The place of an error is judged from what follows it. */
const READ_AFTER_ERROR = 20_000;

/** Nodes whose text says all there is to know. */
const LEAVES = new Set(["literal_value", "variable_expr", "get_attr", "legacy_index", "template_literal"]);

/** The last space before a `(key) =` that starts a line, unless a comma or a brace already comes before it. */
const BEFORE_COMPUTED_KEY = /[ \t](?=\()(?<=\n[ \t]*)(?=\([^\n]*\)[ \t]*=[^=>])(?<![,{]\s*(?:(?:#|\/\/)[^\n]*\n\s*)*)/g;

// Optimising the parser's code takes longer than the parsing that it would speed up.
setFlagsFromString("--liftoff-only");
await Parser.init({ wasmBinary: readAsset("web-tree-sitter.wasm") });
const parser = new Parser().setLanguage(await Language.load(readAsset("tree-sitter-hcl.wasm")));

export function syntaxError(at: Pick<Span, "file" | "start">, problem = "this is not valid HCL"): UserError {
  const [line = ""] = at.file.text.slice(startOfLine(at.file, at.start)).split(/\r?\n/, 1);
  if (line.includes("\r"))
    return new UserError("a lone CR does not end a line in HCL", "Save the file with LF or CRLF line endings.", { at });
  return new UserError(problem, "Correct the file; the binary's `validate` says more.", { at });
}

/**
 * Hides valid HCL that the grammar misreads: `1e3`, and a `(key) =` line that it takes for a call of the name before.
 * The length stays the same and all text is read from the original, so a match inside a string does no harm.
 */
function withinGrammar(text: string): string {
  return text
    .replace(/(?<![\w.])\d+[eE][-+]?\d+\b/g, (digits) => "0".repeat(digits.length))
    .replace(BEFORE_COMPUTED_KEY, ",");
}

function firstError(root: SitterNode): number {
  let node = root;
  for (let child: SitterNode | undefined = root; child; child = node.children.find((each) => each.hasError)) {
    node = child;
  }
  // An error that swallowed the rest of the file starts with all that could still be read.
  const unread = node.children.find(({ type }) => !["attribute", "block", "body", "comment"].includes(type)) ?? node;
  // The grammar lets a string run on to the next quote, and fails only there.
  const unclosed = root.descendantsOfType("string_lit").find((each) => each.startPosition.row !== each.endPosition.row);
  return Math.min(unread.startIndex, unclosed?.startIndex ?? Number.POSITIVE_INFINITY);
}

function copy(cursor: TreeCursor, type: string, file: SourceFile, depth: number): Node {
  const children: Node[] = [];
  const node = { type, file, start: cursor.startIndex, end: cursor.endIndex, children };
  if (depth > DEEPEST) throw new UserError("nested too deeply", "Move the inner parts to locals.", { at: node });
  if (!LEAVES.has(type) && cursor.gotoFirstChild()) {
    do {
      const childType = cursor.nodeType;
      if (childType !== "comment") children.push(copy(cursor, childType, file, depth + 1));
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }
  return node;
}

/** Recovering from errors is many times slower than parsing, so the text far beyond the first is left out. */
function parseToFirstError(text: string): Tree | null {
  let end = text.length;
  const progressCallback = ({ hasError, currentOffset }: ParseState): boolean => {
    // The offset is in bytes of UTF-16.
    if (hasError) end = Math.min(end, currentOffset / 2 + READ_AFTER_ERROR);
    return end < text.length;
  };
  const whole = parser.parse(text, null, { progressCallback });
  if (whole) return whole;
  parser.reset();
  const start = parser.parse(text.slice(0, end));
  if (start?.rootNode.hasError) return start;
  start?.delete();
  return parser.parse(text);
}

/** Throws on any error, because what the grammar recovers after one is a guess. */
export function parseTree(file: SourceFile): Node {
  const tree = parseToFirstError(withinGrammar(file.text));
  if (!tree) throw syntaxError({ file, start: 0 });
  const cursor = tree.walk();
  try {
    if (tree.rootNode.hasError) throw syntaxError({ file, start: firstError(tree.rootNode) });
    return copy(cursor, cursor.nodeType, file, 0);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

export function childrenOfType(node: Node, type: string): Node[] {
  return node.children.filter((child) => child.type === type);
}

/** A child that the grammar requires. */
export function childOfType(node: Node, type: string, position = 0): Node {
  const child = childrenOfType(node, type)[position];
  if (!child) throw syntaxError(node);
  return child;
}

export function spanOf({ file, start, end }: Span): Span {
  return { file, start, end };
}
