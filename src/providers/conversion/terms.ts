// Expressions as text, and the plainest way to turn one into another type.
import { quote, renderValue } from "../../hcl/edit/render.ts";

export type Constant = string | number | boolean | null;

/** What an expression may give, as far as the configuration and its variable files show. */
export interface Outcomes {
  /** In the text of a template, `HOLE` stands for each interpolation. */
  readonly values: readonly Constant[];
  readonly types: ReadonlySet<"string" | "number" | "bool" | "list" | "map" | "unknown">;
}

export const HOLE = "\0";

/** An expression of the owner's, with its references already converted. */
export interface Term extends Outcomes {
  readonly text: string;
  /** Present for a literal. */
  readonly constant?: Constant;
  /** Present for a string or a template without directives. */
  readonly parts?: readonly Part[];
  readonly call?: { readonly name: string; readonly args: readonly Term[] };
  /** Present for `CONDITION ? VALUE : null`. */
  readonly guarded?: { readonly condition: string; readonly value: Term };
  /** A `reference` is cheap to repeat, and an `operation` needs parentheses beside an operator. */
  readonly form: "reference" | "operation" | "heredoc" | "other";
}

export type Part = string | Term;

export function constantTerm(constant: Constant): Term {
  const parts = typeof constant === "string" ? [constant] : undefined;
  return { text: renderValue(constant), constant, parts, form: "other", values: [constant], types: new Set() };
}

export function mayBe({ values }: Outcomes, ...wanted: readonly Constant[]): boolean {
  return wanted.some((value) => values.includes(value));
}

export function mayBeBlank(term: Outcomes): boolean {
  return mayBe(term, null, "");
}

export function isOnly({ values, types }: Outcomes, type: "number" | "bool"): boolean {
  const known = values.flatMap((value) => (value === null ? [] : typeof value === "boolean" ? "bool" : typeof value));
  return known.length + types.size > 0 && [...known, ...types].every((each) => each === type);
}

/** Whether every value that the configuration shows for it means "not set". */
export function isNeverSet({ values, types }: Outcomes): boolean {
  return values.length > 0 && values.every((value) => !value) && !types.has("unknown");
}

export function template(parts: readonly Part[]): string {
  const pieces = parts.map((part) => (typeof part === "string" ? quote(part).slice(1, -1) : `\${${inline(part)}}`));
  // A dollar sign before an interpolation would escape it.
  const escaped = pieces.map((piece, index) =>
    pieces[index + 1]?.startsWith("${") ? piece.replace(/\$$/, "\\u0024") : piece,
  );
  return `"${escaped.join("")}"`;
}

/** As an argument of a call. */
export function inline(term: Term): string {
  if (term.form !== "heredoc") return term.text;
  return term.parts ? template(term.parts) : `(${term.text}\n)`;
}

/** Beside an operator, or before an index. */
export function operand(term: Term): string {
  return term.form === "operation" ? `(${term.text})` : inline(term);
}

export function joined(parts: readonly Part[]): Term {
  const kept = parts.filter((part) => part !== "");
  const [first = ""] = kept;
  if (kept.length === 1 && typeof first !== "string") return first;
  if (kept.every((part) => typeof part === "string")) return constantTerm(kept.join(""));
  const value = kept.map((part) => (typeof part === "string" ? part : HOLE)).join("");
  return { text: template(kept), parts: kept, form: "other", values: [value], types: new Set() };
}

/** Code that tfpx wrote around an expression. */
export function computed(text: string, values: readonly Constant[] = []): Term {
  return { text, form: "other", values, types: new Set(["unknown"]) };
}

/** `convert` is not given null, which stays null. */
export function unlessNull(term: Term, convert: (text: string) => string): string {
  if (!mayBe(term, null)) return convert(inline(term));
  const { condition, value } = term.guarded ?? {};
  if (value && !mayBe(value, null)) return `${condition} ? ${convert(inline(value))} : null`;
  return term.form === "reference"
    ? `${term.text} == null ? null : ${convert(term.text)}`
    : `try(${convert(inline(term))}, null)`;
}

/** A condition that holds while a string has a value. */
export function isSetCondition(term: Term): string {
  const text = operand(term);
  const tests = [...(mayBe(term, null) ? [`${text} != null`] : []), ...(mayBe(term, "") ? [`${text} != ""`] : [])];
  return tests.join(" && ") || "true";
}

/** The pieces of a template between separators. Undefined if an interpolation is seen to hold what `hides`. */
export function splitTerm({ parts }: Term, separator: RegExp, hides = separator): Term[] | undefined {
  const hidesAny = ({ values }: Term): boolean =>
    values.some((value) => typeof value === "string" && hides.test(value));
  if (!parts || parts.some((part) => typeof part !== "string" && hidesAny(part))) return undefined;
  const pieces: Part[][] = [[]];
  for (const part of parts) {
    const [first = "", ...rest] = typeof part === "string" ? part.split(separator) : [part];
    pieces.at(-1)?.push(first);
    pieces.push(...rest.map((each) => [each]));
  }
  return pieces.map(joined).filter(({ constant }) => constant !== "");
}

export function tuple(items: readonly string[]): string {
  const line = `[${items.join(", ")}]`;
  return line.length <= 80 || items.length < 2
    ? line
    : ["[", ...items.map((item) => `  ${item.replaceAll("\n", "\n  ")},`), "]"].join("\n");
}

/** The items of a string such as `a;b`, as a list. */
export function itemsOf(term: Term): string {
  const [separator, list] = term.call?.name === "join" ? term.call.args : [];
  if (list && /^[;, ]+$/.test(String(separator?.constant))) return list.text;
  const isBare = (piece: Term): boolean => !piece.parts && mayBeBlank(piece);
  const pieces = splitTerm(term, /[;,\s]+/);
  if (pieces && !pieces.some(isBare)) return tuple(pieces.map(inline));
  return unlessNull(term, (text) => `regexall("[^;, ]+", ${text})`);
}

/** The lines of a string, as a list. */
export function linesOf(term: Term): string {
  if (typeof term.constant === "string") return tuple(term.constant.trim().split(/\r?\n/).map(quote));
  const [separator, list] = term.call?.name === "join" ? term.call.args : [];
  if (list && separator?.constant === "\n") return `[for key in ${list.text} : trimspace(key)]`;
  const filled = term.parts?.filter((part) => typeof part !== "string" || part.trim() !== "") ?? [];
  const whole = filled.length === 1 ? joined(filled) : term;
  const split = (text: string): string => `split("\\n", trimspace(${text}))`;
  return unlessNull(whole, (text) => (mayBe(whole, "") ? `compact(${split(text)})` : split(text)));
}

/** The options of a string such as `ip=…,gw=…`, where its text shows their names. */
export function optionsOf(term: Term): Map<string, Term> | undefined {
  const options = splitTerm(term, /,/, /=/)?.map(({ parts = [] }) => {
    const [first, ...rest] = parts;
    const [, name, start = ""] = (typeof first === "string" && /^\s*([\w-]+)=(.*)$/s.exec(first)) || [];
    return name ? ([name, joined([start, ...rest])] as const) : undefined;
  });
  return options?.every((option) => !!option) ? new Map(options) : undefined;
}

export function optionPattern(name: string): string {
  return `"${name}=([^,]+)"`;
}

/** Undefined if the string surely lacks the option. */
export function optionOf(term: Term, name: string): Term | undefined {
  const options = optionsOf(term);
  if (options || term.constant !== undefined) return options?.get(name);
  return computed(`try(regex(${optionPattern(name)}, ${inline(term)})[0], null)`, [null]);
}

/** A string that holds only digits is written as a number. */
export function asNumber(term: Term): string {
  return /^\d+$/.test(String(term.constant)) ? String(Number(term.constant)) : term.text;
}

const GIB_IN: Readonly<Record<string, number>> = { K: 2 ** -20, M: 2 ** -10, G: 1, T: 2 ** 10 };

/** A size such as `32G` in GiB. Undefined for one that is no whole number of them. */
export function gibOf(term: Term): string | undefined {
  const [, digits, unit] = /^([\d.]+)([KMGT]?)B?$/i.exec(String(term.constant)) ?? [];
  if (digits) {
    const size = Number(digits) * (GIB_IN[unit?.toUpperCase() ?? ""] ?? 1);
    return Number.isInteger(size) ? String(size) : undefined;
  }
  const [amount, suffix, more] = term.parts ?? [];
  if (typeof amount === "object" && more === undefined) {
    const scale = { G: "", T: " * 1024", M: " / 1024" }[String(suffix)];
    if (scale !== undefined) return scale ? operand(amount) + scale : amount.text;
  }
  if (isOnly(term, "number")) return term.text;
  if (!term.values.some((value) => /[KMTkmgt]B?$|GB$/.test(String(value ?? ""))))
    return unlessNull(term, (text) => `tonumber(trimsuffix(${text}, "G"))`);
  const units = "{ K = 1 / 1048576, M = 1 / 1024, T = 1024 }";
  return unlessNull(
    term,
    (text) => `regex("^[0-9.]+", ${text}) * lookup(${units}, upper(regex("[A-Za-z]|$", ${text})), 1)`,
  );
}
