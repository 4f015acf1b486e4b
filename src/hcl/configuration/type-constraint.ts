import { evaluate } from "../evaluate/evaluate.ts";
import type { Scope } from "../evaluate/scope.ts";
import type { Expression } from "../syntax/ast.ts";
import { constantOf } from "../syntax/walk.ts";
import { ANY, type AttributeType, type Type } from "../types.ts";

function attributeType(expression: Expression, scope: Scope): AttributeType {
  if (expression.kind !== "call" || expression.name !== "optional") {
    return { type: typeConstraint(expression, scope), optional: false };
  }
  const [type, fallback] = expression.args;
  return { type: typeConstraint(type, scope), optional: true, fallback: fallback && evaluate(fallback, scope) };
}

/** The `type` of a variable. `scope` evaluates the defaults of `optional()`. */
export function typeConstraint(expression: Expression | undefined, scope: Scope): Type {
  if (expression?.kind === "parentheses") return typeConstraint(expression.inner, scope);
  if (expression?.kind !== "name" && expression?.kind !== "call") return ANY;
  const kind = expression.name;
  const [argument] = expression.kind === "call" ? expression.args : [];
  if (kind === "string" || kind === "number" || kind === "bool") return { kind };
  if (kind === "list" || kind === "set" || kind === "map") return { kind, element: typeConstraint(argument, scope) };
  if (kind === "tuple" && argument?.kind === "tuple") {
    return { kind, elements: argument.items.map((item) => typeConstraint(item, scope)) };
  }
  if (kind !== "object" || argument?.kind !== "object") return ANY;
  const attributes = argument.entries.map(
    ({ key, value }) => [String(constantOf(key)), attributeType(value, scope)] as const,
  );
  return { kind, attributes: new Map(attributes) };
}

/** Whether text from `-var` or the environment is the value itself, rather than HCL to be parsed. */
export function takesPlainText(type: Expression | undefined): boolean {
  return !type || (type.kind === "name" && ["string", "number", "bool"].includes(type.name));
}
