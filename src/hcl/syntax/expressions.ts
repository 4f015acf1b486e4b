import { type Span, textOf } from "../source.ts";
import type { Expression, For, Literal, ObjectEntry } from "./ast.ts";
import { buildTemplate, unquote } from "./templates.ts";
import { childOfType, childrenOfType, type Node, spanOf, syntaxError } from "./tree.ts";

const KEYWORDS = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);

export function literal({ file, start, end }: Span, value: Literal["value"]): Literal {
  return { kind: "literal", file, start, end, value };
}

export function buildExpression(node: Node): Expression {
  const [first] = node.children;
  return first?.type === "conditional" ? buildConditional(conditionalOperands(first)) : buildTerm(node.children, node);
}

/** The grammar groups `a ? b : c ? d : e` to the left and HCL to the right, so the chain is flattened first. */
function conditionalOperands(node: Node): Node[] {
  return childrenOfType(node, "expression").flatMap((operand, position) => {
    const [inner] = operand.children;
    return position !== 1 && inner?.type === "conditional" ? conditionalOperands(inner) : [operand];
  });
}

function buildConditional(operands: readonly Node[]): Expression {
  const built = operands.map(buildExpression);
  let whenFalse = built.pop() as Expression;
  while (built.length > 0) {
    const [condition, whenTrue] = built.splice(-2) as [Expression, Expression];
    whenFalse = { kind: "conditional", ...spanOf(condition), end: whenFalse.end, condition, whenTrue, whenFalse };
  }
  return whenFalse;
}

/** The grammar lists a term flat: an operand, or one in parentheses, and then its attributes, indexes and splats. */
function buildTerm(nodes: readonly Node[], parent: Node): Expression {
  const [first, inner, close] = nodes;
  if (!first) throw syntaxError(parent);
  if (first.type !== "(" || !inner || !close) return nodes.slice(1).reduce(applyStep, buildOperand(first));
  const operand: Expression = { kind: "parentheses", ...spanOf(first), end: close.end, inner: buildExpression(inner) };
  return nodes.slice(3).reduce(applyStep, operand);
}

function applyStep(target: Expression, step: Node): Expression {
  const { file, start } = target;
  const [splat] = step.children;
  if (step.type !== "splat" || !splat)
    return { kind: "traversal", file, start, end: step.end, target, key: keyOf(step) };
  const steps = splat.children.slice(1);
  // After `.*`, the first index in brackets applies to the result and not to each element.
  const bracket = splat.type === "attr_splat" ? steps.findIndex((each) => textOf(each).startsWith("[")) : -1;
  const inside = bracket < 0 ? steps : steps.slice(0, bracket);
  const end = splat.children[inside.length]?.end ?? step.end;
  const result: Expression = { kind: "splat", file, start, end, target, keys: inside.map(keyOf) };
  return steps.slice(inside.length).reduce(applyStep, result);
}

function keyOf(step: Node): Expression {
  const [index] = step.children;
  if (index?.type === "new_index") return buildExpression(childOfType(index, "expression"));
  const name = textOf(step).slice(1).trim();
  return literal(step, index ? Number(name) : name);
}

function buildOperand(node: Node): Expression {
  const [first] = node.children;
  const span = spanOf(node);
  switch (node.type) {
    case "literal_value":
      return buildLiteral(node);
    case "variable_expr":
      return { kind: "name", ...span, name: textOf(node) };
    case "collection_value":
    case "template_expr":
    case "operation":
    case "for_expr":
      if (first) return buildOperand(first);
      break;
    case "tuple":
      return { kind: "tuple", ...span, items: childrenOfType(node, "expression").map(buildExpression) };
    case "object":
      return { kind: "object", ...span, entries: buildEntries(node) };
    case "function_call": {
      const [list] = childrenOfType(node, "function_arguments");
      const args = list ? childrenOfType(list, "expression").map(buildExpression) : [];
      const spreads = list?.children.at(-1)?.type === "ellipsis";
      return { kind: "call", ...span, name: textOf(childOfType(node, "identifier")), args, spreads };
    }
    case "unary_operation":
      return { kind: "unary", ...span, operator: first?.type ?? "", operand: buildTerm(node.children.slice(1), node) };
    case "binary_operation":
      return buildBinary(node);
    case "for_tuple_expr":
    case "for_object_expr":
      return buildFor(node);
    case "quoted_template":
    case "heredoc_template":
      return buildTemplate(node, buildExpression);
  }
  throw syntaxError(node);
}

function buildLiteral(node: Node): Literal {
  const text = textOf(node);
  if (text.startsWith('"')) return literal(node, unquote(node));
  const keyword = KEYWORDS.get(text);
  if (keyword !== undefined) return literal(node, keyword);
  if (text.startsWith("0x")) throw syntaxError(node, "HCL has no hexadecimal numbers");
  return literal(node, Number(text));
}

function buildBinary(node: Node): Expression {
  const position = node.children.findIndex(({ type }) => /^[-+*/%<>=!&|]+$/.test(type));
  const left = buildTerm(node.children.slice(0, position), node);
  const right = buildTerm(node.children.slice(position + 1), node);
  return { kind: "binary", ...spanOf(node), operator: node.children[position]?.type ?? "", left, right };
}

function buildEntries(object: Node): ObjectEntry[] {
  let previous: ObjectEntry | undefined;
  return childrenOfType(object, "object_elem").map((element) => {
    if (previous && !/[,\n]/.test(element.file.text.slice(previous.value.end, element.start))) {
      throw syntaxError(element, "a comma or a new line is missing between two entries");
    }
    const key = buildExpression(childOfType(element, "expression"));
    const isBare = key.kind === "name" || (key.kind === "literal" && KEYWORDS.has(textOf(key)));
    const value = buildExpression(childOfType(element, "expression", 1));
    previous = { key: isBare ? literal(key, textOf(key)) : key, value };
    return previous;
  });
}

function buildFor(node: Node): For {
  const intro = childOfType(node, "for_intro");
  const names = childrenOfType(intro, "identifier").map(textOf);
  const [filter] = childrenOfType(node, "for_cond");
  const isObject = node.type === "for_object_expr";
  const grouped = childrenOfType(node, "ellipsis").length > 0 ? "groups" : "object";
  return {
    kind: "for",
    ...spanOf(node),
    keyName: names.at(-2),
    valueName: names.at(-1) ?? "",
    collection: buildExpression(childOfType(intro, "expression")),
    key: isObject ? buildExpression(childOfType(node, "expression")) : undefined,
    value: buildExpression(childOfType(node, "expression", isObject ? 1 : 0)),
    condition: filter && buildExpression(childOfType(filter, "expression")),
    result: isObject ? grouped : "tuple",
  };
}
