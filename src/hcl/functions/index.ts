import { derivedFrom } from "../sensitivity.ts";
import type { Value } from "../values.ts";
import { type Builtin, type FunctionContext, invoke, unsure, variadic } from "./builtin.ts";
import { conversionFunctions } from "./conversion.ts";
import { encodingFunctions } from "./encoding.ts";
import { fallbackFunctions } from "./fallbacks.ts";
import { fileFunctions } from "./files.ts";
import { formatFunctions } from "./format.ts";
import { listFunctions } from "./lists.ts";
import { mapFunctions } from "./maps.ts";
import { networkFunctions } from "./network.ts";
import { numberFunctions } from "./numbers.ts";
import { regexFunctions } from "./regex.ts";
import { setFunctions } from "./sets.ts";
import { stringFunctions } from "./strings.ts";

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  [
    conversionFunctions,
    encodingFunctions,
    fallbackFunctions,
    fileFunctions,
    formatFunctions,
    listFunctions,
    mapFunctions,
    networkFunctions,
    numberFunctions,
    regexFunctions,
    setFunctions,
    stringFunctions,
  ].flatMap((family) => Object.entries(family)),
);

/** Never throws and never guesses: what fails, or is beyond us, is an unknown. */
export function callFunction(name: string, args: readonly Value[], context: FunctionContext): Value {
  const builtin = BUILTINS.get(name.replace(/^core::/, "")) ?? variadic(0, () => unsure(`${name}()`));
  const result = invoke(name, builtin, args, context);
  if (name === "try" || name === "nonsensitive") return result;
  // A default that is not used leaves no mark.
  return derivedFrom(name === "lookup" ? args.slice(0, 2) : args, result);
}
