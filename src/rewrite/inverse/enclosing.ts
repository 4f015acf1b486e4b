// A value may sit in an object or a list that is itself a default. Then the instance needs a whole one of its own.
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import { placesOn } from "../../hcl/origins.ts";
import type { Expression } from "../../hcl/syntax/ast.ts";
import { constantOf } from "../../hcl/syntax/walk.ts";
import { isPrimitive, type Plain, toPlain, type Value } from "../../hcl/values.ts";
import { type Assignment, isLarge, type Step, stepsOf } from "./assignment.ts";

/** Whether an object's member is only there because its type has it. */
function isImplied(member: Value, object: Value): boolean {
  const own = placesOn(object.trail);
  return !!member.bypassed?.some((spot) => spot.kind === "unset-key" && own.includes(spot.container as Expression));
}

/** A collection as its owner would write it, with the members that `replaced` gives a value for. */
export function spelledOut(value: Value, replaced: (member: Value) => Plain | undefined = () => undefined): Plain {
  const own = replaced(value);
  if (own !== undefined) return own;
  if (value.kind === "list") return value.items.map((item) => spelledOut(item, replaced));
  if (value.kind !== "map") return toPlain(value) ?? null;
  const kept = [...value.entries].filter(([, member]) => replaced(member) !== undefined || !isImplied(member, value));
  return Object.fromEntries(kept.map(([key, member]) => [key, spelledOut(member, replaced)]));
}

function isDefault(value: Value): boolean {
  return !!value.bypassed?.length && !isLarge(value) && (value.kind !== "unknown" || value.cause === "error");
}

/** The `object.key` and `lookup(object, "key")` in a step, also those that `try` passed over. */
function selectionsIn(expression: Expression): [Expression, string | number][] {
  if (expression.kind === "call" && (expression.name === "try" || expression.name === "coalesce"))
    return expression.args.flatMap(selectionsIn);
  const isLookup = expression.kind === "call" && expression.name === "lookup";
  const [target, key] =
    expression.kind === "traversal" ? [expression.target, expression.key] : isLookup ? expression.args : [];
  const name = constantOf(key);
  return target && (typeof name === "string" || typeof name === "number") ? [[target, name]] : [];
}

function around({ expression, scope }: Step, wanted: Plain): Assignment[] {
  return selectionsIn(expression).flatMap(([target, key]) => {
    const old = evaluate(target, scope);
    if (isLarge(old) || (old.kind === "unknown" && old.members)) return [];
    const outer = (whole: Plain): Assignment[] => [
      ...around({ expression: target, scope }, whole),
      ...(isDefault(old) ? [{ old, wanted: whole }] : []),
    ];
    // Spelling out a collection takes time, and most are no default.
    if (!isDefault(old) && !selectionsIn(target).some(([inner]) => isDefault(evaluate(inner, scope)))) return [];
    const members = old.kind === "list" || old.kind === "map" ? spelledOut(old) : {};
    if (typeof key === "string") return outer({ ...(members as object), [key]: wanted });
    return Array.isArray(members) && key < members.length ? outer(members.with(key, wanted)) : [];
  });
}

function isOriginOf(member: Value, { trail, route, bypassed }: Value): boolean {
  if (!isPrimitive(member) && member.kind !== "list") return false;
  if (member.bypassed?.some((spot) => bypassed?.includes(spot))) return true;
  for (let link = trail ?? route; link; link = link.next) if (link === member.trail) return true;
  return false;
}

/** @param iterated The collections of the `dynamic` blocks that the subject is in. */
export function solveEnclosing({ old, wanted }: Assignment, iterated: readonly Value[]): Assignment[] {
  const inCollections = iterated.filter(isDefault).flatMap((collection) => {
    const whole = spelledOut(collection, (member) => (isOriginOf(member, old) ? wanted : undefined));
    return JSON.stringify(whole) === JSON.stringify(spelledOut(collection)) ? [] : { old: collection, wanted: whole };
  });
  return [...stepsOf(old).flatMap((step) => around(step, wanted)), ...inCollections];
}
