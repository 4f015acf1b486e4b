import { COST, spend } from "../budget.ts";
import { asBool } from "../convert.ts";
import { list, NULL, string, type Value } from "../values.ts";
import { type Family, integer, isNearlyWhole, known, numeric, reject, text, unsure, variadic } from "./builtin.ts";
import { encodeJson } from "./encoding.ts";
import { characters } from "./strings.ts";

const VERB = /%%|%([-+ #0]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?([a-zA-Z]?)/g;
const RADIXES: Readonly<Record<string, number>> = { b: 2, o: 8, d: 10, x: 16, X: 16 };

interface Verb {
  readonly letter: string;
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
}

function format(template: string, args: readonly Value[]): Value {
  let [next, used] = [0, 0];
  const result = template.replace(VERB, (whole, flags, width, precision, position, letter) => {
    if (whole === "%%") return "%";
    if (position) next = Number(position) - 1;
    const value = args[next++] ?? reject("format has too few arguments");
    used = Math.max(used, next);
    const digits = precision === undefined ? undefined : Number(precision);
    return formatOne(known(value), { letter, flags, width: Number(width ?? 0), precision: digits });
  });
  return used < args.length ? reject("format has too many arguments") : string(result.normalize());
}

function formatOne(value: Value, verb: Verb): string {
  const { letter, flags, precision } = verb;
  spend(COST.element + verb.width * COST.character);
  if (letter === "v") return pad(flags.includes("#") ? encodeJson(value) : defaultText(value), verb);
  if (letter === "t") return String(known(asBool(value)).value);
  if (letter === "s" || letter === "q") {
    const shown = precision ? characters(text(value)).slice(0, precision).join("") : text(value);
    return pad(letter === "q" ? encodeJson(string(shown)) : shown, verb);
  }
  if (letter === "f") return signed(numeric(value), fixedPoint(Math.abs(numeric(value)), precision ?? 6), verb);
  if (/[eEgG]/.test(letter)) unsure(`the format verb %${letter}`);
  const radix = RADIXES[letter] ?? reject("format has an unknown verb");
  if (flags.includes("#") || precision !== undefined) unsure("this format of a whole number");
  const digits = Math.abs(integer(value)).toString(radix);
  return signed(integer(value), letter === "X" ? digits.toUpperCase() : digits, verb);
}

function defaultText(value: Value): string {
  if (value.kind === "string") return text(value);
  const size = value.kind === "number" ? Math.abs(value.value) : 0;
  return size >= 1e6 || (size > 0 && size < 1e-4) ? unsure("%v of a number with an exponent") : encodeJson(value);
}

function fixedPoint(value: number, digits: number): string {
  const scaled = value * 10 ** digits;
  if (scaled > 1e14 || isNearlyWhole(scaled + 0.5)) unsure("the rounding of this number");
  return value.toFixed(digits);
}

function signed(value: number, digits: string, { flags, width }: Verb): string {
  const sign = value < 0 ? "-" : (["+", " "].find((flag) => flags.includes(flag)) ?? "");
  if (flags.includes("-") && flags.includes("0")) unsure("a format that pads both ways");
  if (flags.includes("-")) return (sign + digits).padEnd(width);
  return flags.includes("0") ? sign + digits.padStart(width - sign.length, "0") : (sign + digits).padStart(width);
}

function pad(shown: string, { flags, width }: Verb): string {
  if (width === 0) return shown;
  const padding = (flags.includes("0") ? "0" : " ").repeat(Math.max(width - characters(shown).length, 0));
  return flags.includes("-") ? shown + padding : padding + shown;
}

function formatlist(template: string, args: readonly Value[]): Value {
  const lengths = new Set(args.map(known).flatMap((arg) => (arg.kind === "list" ? [arg.items.length] : [])));
  if (lengths.size > 1) reject("the lists of formatlist differ in length");
  const [length = 1] = lengths;
  const row = (index: number): Value[] => args.map((arg) => (arg.kind === "list" ? (arg.items[index] ?? NULL) : arg));
  spend(length * args.length * COST.visit);
  return list(
    Array.from({ length }, (_, index) => format(template, row(index))),
    "list",
  );
}

export const formatFunctions: Family = {
  format: variadic(1, ([template, ...args]) => format(text(template), args)),
  formatlist: variadic(1, ([template, ...args]) => formatlist(text(template), args)),
};
