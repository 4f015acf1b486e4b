import { COST, spend } from "../budget.ts";
import { asNumber } from "../convert.ts";
import { list, number, type Value } from "../values.ts";
import {
  type Builtin,
  type Family,
  fixed,
  integer,
  isNearlyWhole,
  known,
  listOf,
  numeric,
  reject,
  taking,
  unsure,
  variadic,
} from "./builtin.ts";

/** Terraform's own limit. */
const LONGEST_RANGE = 1024;
const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** Eighths, halves and the like, which add up without rounding. */
function isExactInBinary(value: number): boolean {
  return Number.isSafeInteger(value) || Number.isSafeInteger(value * 1024);
}

function exactly(value: number): Value {
  return isExactInBinary(value) ? number(value || 0) : unsure("a number with so many digits");
}

function rounding(round: (value: number) => number): Builtin {
  return fixed((argument) => {
    const value = numeric(argument);
    return exactly(isNearlyWhole(value) ? integer(argument) : round(value));
  });
}

function extreme(beats: (a: number, b: number) => boolean): Builtin {
  return variadic(1, (args) =>
    args.map((arg) => known(asNumber(arg))).reduce((best, next) => (beats(next.value, best.value) ? next : best)),
  );
}

function range(args: readonly Value[]): Value {
  const numbers = args.map(numeric);
  const [start = 0, limit = 0, step = limit < start ? -1 : 1] = numbers.length === 1 ? [0, ...numbers] : numbers;
  if (step === 0 || (limit - start) * step < 0) reject("the step of range does not lead to its limit");
  if (![start, limit, step].every(isExactInBinary)) unsure("a range of decimal fractions");
  const length = Math.ceil((limit - start) / step);
  if (length > LONGEST_RANGE) reject(`range gives at most ${LONGEST_RANGE} numbers`);
  return list(
    Array.from({ length }, (_, index) => number(start + index * step)),
    "list",
  );
}

function parseint(digits: Value, radix: Value): Value {
  const [source, base] = [known(digits), integer(radix)];
  if (source.kind !== "string" || base < 2 || base > DIGITS.length) reject("parseint needs a string and a base");
  const written = source.value.replace(/^[+-]/, "");
  spend(written.length * COST.scannedCharacter);
  const values = Array.from(base > 36 ? written : written.toLowerCase(), (digit) => DIGITS.indexOf(digit));
  if (values.length === 0 || values.some((value) => value < 0 || value >= base)) reject("parseint found no number");
  return exactly(values.reduce((total, value) => total * base + value) * (source.value.startsWith("-") ? -1 : 1));
}

function sum(collection: Value): Value {
  spend(listOf(collection).items.length * COST.visit);
  const terms = listOf(collection).items.map(numeric);
  if (terms.length === 0) reject("sum needs at least one number");
  if (!terms.every(isExactInBinary)) unsure("a sum of decimal fractions");
  return exactly(terms.reduce((total, term) => total + term));
}

export const numberFunctions: Family = {
  abs: fixed((value) => number(Math.abs(numeric(value)))),
  ceil: rounding(Math.ceil),
  floor: rounding(Math.floor),
  max: extreme((a, b) => a > b),
  min: extreme((a, b) => a < b),
  parseint: fixed(parseint),
  pow: fixed((base, exponent) => exactly(numeric(base) ** numeric(exponent))),
  range: taking(1, 3, range),
  signum: fixed((value) => exactly(Math.sign(integer(value)))),
  sum: fixed(sum),
};
