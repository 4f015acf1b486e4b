import { remember } from "../../support/collections.ts";
import { attempt, UserError } from "../../support/errors.ts";
import { COST, isInUse, spend, spendOnParsing, within } from "../budget.ts";
import { asBool, asString, unifyBranches } from "../convert.ts";
import { callFunction } from "../functions/index.ts";
import { asFallback, passThrough, waysToSet } from "../origins.ts";
import { derivedFrom } from "../sensitivity.ts";
import type { SourceFile } from "../source.ts";
import type { Call, Conditional, Expression, For, ObjectExpression, Template } from "../syntax/ast.ts";
import { parseTemplate } from "../syntax/native.ts";
import {
  blockedBy,
  failure,
  findUnknown,
  fromPlain,
  isPrimitive,
  list,
  map,
  NULL,
  string,
  unknown,
  type Value,
} from "../values.ts";
import { anyElementOf, type Element, elementsOf, select, splat } from "./access.ts";
import { applyBinary, applyUnary } from "./operators.ts";
import { emptyScope, type Scope, withNames } from "./scope.ts";

/** A longer list is passed on as it is, since what is cached about it goes by its identity. */
const SHORT_LIST = 64;

/** Never throws for a fault in the expression: that is a value too, and harms only what uses it. A limit does throw. */
export function evaluate(expression: Expression, scope: Scope): Value {
  return isInUse(scope.budget) ? traced(expression, scope) : inBudget(expression, scope);
}

/** Apart from `evaluate`, which would otherwise allocate for this closure at every call. */
function inBudget(expression: Expression, scope: Scope): Value {
  return within(scope.budget, () => traced(expression, scope));
}

function placeOf(expression: Expression): Expression | undefined {
  return expression.file.isFragment ? undefined : expression;
}

function traced(expression: Expression, scope: Scope): Value {
  spend(COST.expression, placeOf(expression));
  const value = scope.isTrial ? failingWhole(expression, compute(expression, scope)) : compute(expression, scope);
  const isCollection = value.kind === "list" || value.kind === "map";
  if (isCollection && expression.kind !== "tuple" && expression.kind !== "object") {
    const isShort = value.kind === "list" && value.items.length <= SHORT_LIST;
    return isShort ? { ...value, route: { place: expression, scope, next: value.route } } : value;
  }
  if (value.kind !== "unknown") return passThrough(value, expression, scope);
  return value.members ? value : passThrough({ ...value, at: value.at ?? expression }, expression, scope);
}

/** Only what is built here can fail here: a fault in a part of a local or a variable is not `try`'s to catch. */
function failingWhole({ kind }: Expression, value: Value): Value {
  const blocker = ["tuple", "object", "for", "splat"].includes(kind) ? findUnknown(value) : undefined;
  return blocker?.cause === "error" && blocker !== value ? blockedBy(blocker, "failed part", [value]) : value;
}

function compute(expression: Expression, scope: Scope): Value {
  switch (expression.kind) {
    case "literal":
      return fromPlain(expression.value);
    case "template":
      return evaluateTemplate(expression, scope);
    case "tuple":
      return list(expression.items.map((item) => evaluate(item, scope)));
    case "object":
      return evaluateObject(expression, scope);
    case "name":
      return scope.resolve(expression);
    case "traversal":
      return follow(evaluate(expression.target, scope), expression.key, scope);
    case "splat":
      return splat(evaluate(expression.target, scope), (element) =>
        expression.keys.reduce((target, key) => follow(target, key, scope), element),
      );
    case "call":
      return scope.intercept?.(expression, scope) ?? evaluateCall(expression, scope);
    case "for":
      return evaluateFor(expression, scope);
    case "conditional":
      return evaluateConditional(expression, scope);
    case "unary":
      return applyUnary(expression, evaluate(expression.operand, scope));
    case "binary": {
      const [left, right] = [evaluate(expression.left, scope), evaluate(expression.right, scope)];
      return derivedFrom([left, right], applyBinary(expression, left, right));
    }
    case "parentheses":
      return evaluate(expression.inner, scope);
  }
}

function follow(target: Value, key: Expression, scope: Scope): Value {
  return select(target, key.kind === "literal" ? fromPlain(key.value) : evaluate(key, scope), key);
}

function join(values: readonly Value[], at: Expression): Value {
  const parts = values.map(asString);
  const blocker = findUnknown(list(parts));
  if (blocker) return blockedBy(blocker, "template", parts);
  const texts = parts.map((part) => (part.kind === "string" ? part.value : ""));
  spend(texts.reduce((length, text) => length + text.length, 0) * COST.character, placeOf(at));
  return derivedFrom(values, { kind: "string", value: texts.join("") });
}

function evaluateTemplate(template: Template, scope: Scope): Value {
  const { parts } = template;
  const [only] = parts;
  if (parts.length === 1 && typeof only === "object") return evaluate(only, scope);
  const values = parts.map(
    (part): Value => (typeof part === "string" ? { kind: "string", value: part } : evaluate(part, scope)),
  );
  return join(values, template);
}

function evaluateObject({ entries }: ObjectExpression, scope: Scope): Value {
  const built = new Map<string, Value>();
  for (const entry of entries) {
    const key = asString(entry.key.kind === "literal" ? fromPlain(entry.key.value) : evaluate(entry.key, scope));
    if (key.kind === "unknown") {
      return blockedBy(
        key,
        "object",
        entries.flatMap((each) => [evaluate(each.key, scope), evaluate(each.value, scope)]),
      );
    }
    built.set(key.value, evaluate(entry.value, scope));
  }
  return { kind: "map", flavour: "object", entries: built };
}

function evaluateConditional(expression: Conditional, scope: Scope): Value {
  const condition = asBool(evaluate(expression.condition, scope));
  const [whenTrue, whenFalse] = [evaluate(expression.whenTrue, scope), evaluate(expression.whenFalse, scope)];
  if (condition.kind === "unknown") return blockedBy(condition, "?", [condition, whenTrue, whenFalse]);
  const [chosen, other] = condition.value ? [whenTrue, whenFalse] : [whenFalse, whenTrue];
  // `x != null ? x : fallback` and its relatives: giving x a value would win.
  const isUnset = isPrimitive(other) ? other.value === null || other.value === "" : other.kind === "unknown";
  const isConstant = (condition.value ? expression.whenFalse : expression.whenTrue).kind === "literal";
  const result = derivedFrom([condition, chosen, other], unifyBranches(chosen, other));
  if (!isUnset || isConstant || !isPrimitive(result)) return result;
  return asFallback(result, other.kind === "unknown" ? (other.bypassed ?? []) : waysToSet(other));
}

const templates = new WeakMap<SourceFile, Expression | UserError>();

function renderTemplate(file: SourceFile, variables: ReadonlyMap<string, Value>, scope: Scope): Value {
  const template = remember(templates, file, () => {
    spendOnParsing(file);
    return attempt(() => parseTemplate(file.text, file.path));
  });
  const opaque = unknown("unsupported", `${file.path} cannot be rendered`, [string(file.text), map(variables)]);
  if (template instanceof UserError) return opaque;
  // A template that includes itself would never end.
  const intercept = ({ name }: Call): Value | undefined => (name === "templatefile" ? opaque : undefined);
  return evaluate(template, withNames({ ...emptyScope(scope.files, scope.directory), intercept }, variables));
}

/** The arguments of a call, with a final `...` spread. */
export function evaluateArguments(call: Call, scope: Scope): Value[] | undefined {
  const inner = call.name === "try" || call.name === "can" ? { ...scope, isTrial: true } : scope;
  const args = call.args.map((argument) => evaluate(argument, inner));
  if (!call.spreads) return args;
  const last = args.pop();
  return last?.kind === "list" ? args.concat(last.items) : undefined;
}

function evaluateCall(call: Call, scope: Scope): Value {
  const args = evaluateArguments(call, scope);
  if (!args) {
    const given = call.args.map((argument) => evaluate(argument, scope));
    const last = given.at(-1);
    return last?.kind === "unknown"
      ? blockedBy(last, `${call.name}...`, given)
      : failure("only a list can be spread", call);
  }
  spend(args.length * COST.visit, placeOf(call));
  return callFunction(call.name.replace(/^core::/, ""), args, {
    files: scope.files,
    directory: scope.directory,
    renderTemplate: (file, variables) => renderTemplate(file, variables, scope),
  });
}

/** One turn of a `for`: nothing if the condition is false, else its condition, key and value. */
function turn(expression: For, element: Element, outer: Scope): [Value, Value, Value][] {
  spend(COST.turn);
  const names = new Map([[expression.valueName, element.value]]);
  if (expression.keyName) names.set(expression.keyName, element.key);
  const scope = withNames(outer, names);
  const condition = expression.condition ? asBool(evaluate(expression.condition, scope)) : NULL;
  if (condition.kind === "bool" && !condition.value) return [];
  const key = expression.key ? asString(evaluate(expression.key, scope)) : NULL;
  return [[condition, key, evaluate(expression.value, scope)]];
}

function evaluateFor(expression: For, scope: Scope): Value {
  const elements = elementsOf(evaluate(expression.collection, scope), expression);
  if (!Array.isArray(elements)) {
    return blockedBy(elements, "for", [elements, ...turn(expression, anyElementOf(elements), scope).flat()]);
  }
  const turns = elements.flatMap((element) => turn(expression, element, scope));
  const blocker = findUnknown(list(turns.flatMap((parts) => parts.slice(0, 2))));
  if (blocker) return blockedBy(blocker, "for", turns.flat());
  if (expression.result === "tuple") return list(turns.map(([, , value]) => value));
  if (expression.result === "text")
    return join(
      turns.map(([, , value]) => value),
      expression,
    );
  const groups = new Map<string, Value[]>();
  for (const [, key, value] of turns) remember(groups, key.kind === "string" ? key.value : "", () => []).push(value);
  if (expression.result === "groups") return map([...groups].map(([key, values]) => [key, list(values)]));
  if (groups.size < turns.length) return failure("two elements give the same key", expression);
  return map([...groups].map(([key, [value = NULL]]) => [key, value]));
}
