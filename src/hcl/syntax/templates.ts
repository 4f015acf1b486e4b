import { type Span, textOf } from "../source.ts";
import type { Expression, Template } from "./ast.ts";
import { childOfType, childrenOfType, type Node, spanOf, syntaxError } from "./tree.ts";

/** Literal text, at most a line of it, or the node of one `${…}` or `%{…}`. */
type Token = string | Node;

type Build = (node: Node) => Expression;

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\" };
const SEQUENCE = /^template_(interpolation|for_start|for_end|if_intro|else_intro|if_end)$/;

function unescapeSequences(text: string): string {
  return text.replace(/\$\$\{|%%\{/g, (escaped) => escaped.slice(1));
}

function unescapeQuoted(span: Span): string {
  const text = textOf(span);
  if (text.includes("\n")) throw syntaxError(span, "a quoted string is not closed on its line");
  return unescapeSequences(text).replace(/\\(u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/g, (_, code: string) => {
    const point = Number.parseInt(code.slice(1), 16);
    const character = point <= 0x10ffff ? String.fromCodePoint(point) : ESCAPES[code];
    if (character === undefined) throw syntaxError(span, "a string has an invalid escape");
    return character;
  });
}

/** The value of a quoted string without interpolations. */
export function unquote({ file, start, end }: Span): string {
  return unescapeQuoted({ file, start: start + 1, end: end - 1 });
}

function sequencesIn(node: Node): Node[] {
  return node.children.flatMap((child) => (SEQUENCE.test(child.type) ? [child] : sequencesIn(child)));
}

/** The grammar drops white space from literal text, so the text is taken from between the sequences. */
function tokenize(node: Node): Token[] {
  const { file } = node;
  const isHeredoc = node.type === "heredoc_template";
  const between = (start: number, end: number): string[] =>
    isHeredoc
      ? unescapeSequences(file.text.slice(start, end)).split(/(?<=\n)/)
      : [unescapeQuoted({ file, start, end })];
  let position = isHeredoc ? file.text.indexOf("\n", node.start) + 1 : node.start + 1;
  const tokens: Token[][] = [];
  for (const sequence of sequencesIn(node)) {
    tokens.push(between(position, sequence.start), [sequence]);
    position = sequence.end;
  }
  tokens.push(between(position, isHeredoc ? file.text.lastIndexOf("\n", node.end - 1) + 1 : node.end - 1));
  return tokens.flat().filter((token) => token !== "");
}

function applyStripMarkers(tokens: readonly Token[]): Token[] {
  const strips = (token: Token | undefined, side: number): boolean =>
    typeof token === "object" && token.children.at(side)?.type === "strip_marker";
  return tokens.map((token, index) => {
    if (typeof token !== "string") return token;
    const text = strips(tokens[index - 1], -2) ? token.trimStart() : token;
    return strips(tokens[index + 1], 1) ? text.trimEnd() : text;
  });
}

/** For `<<-`: removes the indentation that all lines share, blank ones aside. */
function removeIndentation(tokens: readonly Token[]): Token[] {
  const indents = tokens.map((token, index) => {
    const previous = tokens[index - 1] ?? "\n";
    if (typeof previous !== "string" || !previous.endsWith("\n")) return undefined;
    if (typeof token !== "string") return 0;
    return /^\s*\n$/.test(token) ? undefined : token.length - token.trimStart().length;
  });
  const shared = indents.reduce<number>((least, indent) => Math.min(least, indent ?? least), Number.POSITIVE_INFINITY);
  return tokens.map((token, index) =>
    typeof token === "string" && indents[index] !== undefined ? token.slice(shared) : token,
  );
}

/** Takes tokens from the end of `pending` up to and including the one that closes the enclosing directive. */
function assemble(pending: Token[], span: Span, build: Build): { template: Template; closer?: string } {
  const parts: (string | Expression)[] = [];
  const template: Template = { kind: "template", ...span, parts };
  // The leading empty text keeps a lone interpolation from being passed on unconverted.
  const asText = (inner: Template): Template => ({ ...inner, parts: ["", ...inner.parts] });
  for (let token = pending.pop(); token !== undefined; token = pending.pop()) {
    if (typeof token === "string") {
      parts.push(token);
    } else if (token.type === "template_interpolation") {
      parts.push(build(childOfType(token, "expression")));
    } else if (token.type === "template_if_intro") {
      const first = assemble(pending, span, build);
      const second = first.closer === "template_else_intro" ? assemble(pending, span, build).template : undefined;
      const condition = build(childOfType(token, "expression"));
      const whenFalse = asText(second ?? { ...template, parts: [] });
      parts.push("", { kind: "conditional", ...span, condition, whenTrue: asText(first.template), whenFalse });
    } else if (token.type === "template_for_start") {
      const names = childrenOfType(token, "identifier").map(textOf);
      const collection = build(childOfType(token, "expression"));
      const value = asText(assemble(pending, span, build).template);
      const [keyName, valueName = ""] = [names.at(-2), names.at(-1)];
      parts.push("", { kind: "for", ...span, keyName, valueName, collection, value, result: "text" });
    } else {
      return { template, closer: token.type };
    }
  }
  return { template };
}

export function buildTemplate(node: Node, build: Build): Template {
  const tokens = applyStripMarkers(tokenize(node));
  const isIndented = node.file.text.startsWith("<<-", node.start);
  return assemble((isIndented ? removeIndentation(tokens) : tokens).reverse(), spanOf(node), build).template;
}
