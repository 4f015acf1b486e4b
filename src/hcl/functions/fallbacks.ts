import { convert } from "../convert.ts";
import { asFallback, unsetKeysIn, waysToSet } from "../origins.ts";
import { typeOf, unify } from "../types.ts";
import { blockedBy, bool, failure, findUnknown, isInstance, isPrimitive, NULL, type Value } from "../values.ts";
import { type Family, failedForAbsence, known, mapOf, reject, sequenceOf, taking, text, variadic } from "./builtin.ts";

/** The first argument that is not passed over, marked as a fallback for those before it. */
function firstOf(name: string, args: readonly Value[], isPassedOver: (value: Value) => boolean): Value {
  const index = args.findIndex((arg) => !isPassedOver(arg));
  const chosen = args[index];
  if (!chosen) return asFallback(failure(`no argument of ${name} has a value`), args.flatMap(waysToSet));
  const result = chosen.kind === "unknown" && !chosen.members ? blockedBy(chosen, name, args.slice(index)) : chosen;
  return asFallback(result, args.slice(0, index).flatMap(waysToSet));
}

function fails(value: Value): boolean {
  return findUnknown(value)?.cause === "error" || failedForAbsence(value);
}

function coalesce(args: readonly Value[]): Value {
  const type = unify(args.map(typeOf)) ?? reject("the arguments of coalesce have different types");
  const isEmpty = (arg: Value): boolean => arg.kind === "null" || (arg.kind === "string" && arg.value === "");
  return convert(firstOf("coalesce", args, isEmpty), type);
}

function lookup([collection, key, fallback]: readonly Value[]): Value {
  if (isInstance(collection)) {
    const member = collection.members.get(text(key));
    if (member.kind !== "unknown") return member;
    return fallback && member.cause === "error" ? fallback : blockedBy(member, "lookup", [member, fallback ?? NULL]);
  }
  const source = mapOf(collection);
  const name = text(key);
  const type = source.flavour === "map" ? typeOf(source) : undefined;
  // The default must suit the map's elements even when it is not needed.
  const suited =
    fallback && isPrimitive(fallback) && type?.kind === "map" ? known(convert(fallback, type.element)) : fallback;
  const found = source.entries.get(name);
  return found ?? asFallback(suited ?? failure("lookup has no such key and no default"), unsetKeysIn(source, name));
}

export const fallbackFunctions: Family = {
  try: (args) => firstOf("try", args, fails),
  can: ([value, ...extra]) => {
    if (!value || extra.length > 0) return reject("can takes one argument");
    return bool(!fails(value) && Boolean(known(value)));
  },
  coalesce: variadic(1, coalesce),
  coalescelist: variadic(1, (args) =>
    firstOf("coalescelist", args, (arg) => {
      return arg.kind === "null" || (arg.kind !== "unknown" && sequenceOf(arg).items.length === 0);
    }),
  ),
  lookup: taking(2, 3, lookup),
};
