import { COST, spend } from "../budget.ts";
import { asNumber, asString } from "../convert.ts";
import type { Files, SourceFile } from "../source.ts";
import {
  blockedBy,
  failure,
  findUnknown,
  type ListValue,
  list,
  type MapValue,
  string,
  type Unknown,
  unknown,
  type Value,
} from "../values.ts";

export interface FunctionContext {
  readonly files: Files;
  /** Relative paths resolve here. */
  readonly directory: string;
  renderTemplate(file: SourceFile, variables: ReadonlyMap<string, Value>): Value;
}

export type Builtin<Context = FunctionContext> = (args: readonly Value[], context: Context) => Value;
export type Family = Readonly<Record<string, Builtin>>;

/** Ends a call early. It is no `Error`, because `try` makes this routine and a stack trace is slow to take. */
class Stop {
  constructor(readonly blocker: Unknown) {}
}

export function stop(blocker: Unknown): never {
  throw new Stop(blocker);
}

/** Terraform rejects this call. */
export function reject(reason: string): never {
  return stop(failure(reason));
}

/** Terraform has an answer, but we cannot be sure of it. */
export function unsure(what: string): never {
  return stop(unknown("unsupported", `tfpx cannot evaluate ${what}`));
}

const ABSENT = " does not exist";

/** For a file or a variable that someone else's checkout or shell may well have. */
export function absent(what: string): Unknown {
  return unknown("missing", what + ABSENT);
}

/**
 * Whether this is a nest of calls that failed because something is absent, as in `yamldecode(file("optional.yaml"))`.
 * `try` catches that. It does not catch the same failure in a local, so a reference on the way rules it out.
 */
export function failedForAbsence(value: Value): boolean {
  if (value.kind !== "unknown" || !value.reason.endsWith(ABSENT)) return false;
  const place = value.trail?.place;
  const isStep = place?.kind === "call" || (place?.kind === "traversal" && value.label === "index");
  if (!isStep || value.trail?.next) return false;
  return value.inputs.some(failedForAbsence) || !value.inputs.some(findUnknown);
}

/** Runs a function. If it stops, the result is an unknown that depends on all the arguments. */
export function invoke<Context>(
  name: string,
  builtin: Builtin<Context>,
  args: readonly Value[],
  context: Context,
): Value {
  try {
    return builtin(args, context);
  } catch (thrown) {
    spend(COST.expression);
    if (thrown instanceof Stop) return { ...blockedBy(thrown.blocker, name, args), bypassed: thrown.blocker.bypassed };
    if (thrown instanceof RangeError) return unknown("unsupported", `the result of ${name} is too large`, args);
    throw thrown;
  }
}

/** A function of `least` to `most` arguments. An argument that is an error fails it, needed or not. */
export function taking<Context>(least: number, most: number, run: Builtin<Context>): Builtin<Context> {
  return (args, context) => {
    for (const arg of args) if (arg.kind === "unknown" && arg.cause === "error") stop(arg);
    if (args.length < least || args.length > most) reject("a function has the wrong number of arguments");
    return run(args, context);
  };
}

/** A function with exactly the parameters that `run` declares. */
export function fixed(run: (...args: Value[]) => Value): Builtin<unknown> {
  return taking(run.length, run.length, (args) => run(...args));
}

export function variadic(least: number, run: (args: readonly Value[]) => Value): Builtin<unknown> {
  return taking(least, Infinity, run);
}

/** A function from string to string. A string that it leaves alone keeps its origins. */
export function transforming(change: (text: string) => string): Builtin<unknown> {
  return fixed((value) => changed(value, change(text(value))));
}

export function changed(original: Value, result: string): Value {
  return original.kind === "string" && original.value === result ? original : string(result.normalize());
}

/** The value itself, whose elements may still be unknown. */
export function known<Given extends Value>(value: Given | undefined): Exclude<Given, Unknown> {
  if (!value) return reject("a function lacks an argument");
  return value.kind === "unknown" ? stop(value) : (value as Exclude<Given, Unknown>);
}

export function whollyKnown<Given extends Value>(value: Given): Given {
  const blocker = findUnknown(value);
  return blocker ? stop(blocker) : value;
}

export function text(value: Value | undefined): string {
  const result = known(asString(known(value))).value;
  spend(COST.visit + result.length * COST.character);
  return result;
}

export function numeric(value: Value | undefined): number {
  return known(asNumber(known(value))).value;
}

export function integer(value: Value | undefined): number {
  const result = numeric(value);
  if (Number.isSafeInteger(result)) return result;
  return isNearlyWhole(result) ? unsure("a number with so many digits") : reject("a whole number is required");
}

/** Whether the rounding of doubles may be all that keeps a number from being whole. */
export function isNearlyWhole(value: number): boolean {
  return Math.abs(value - Math.round(value)) < 1e-9;
}

export function listOf(value: Value | undefined): ListValue {
  const result = known(value);
  return result.kind === "list" ? result : reject(`a list is required, not this ${result.kind}`);
}

/** A list or a tuple, but not a set. */
export function sequenceOf(value: Value | undefined): ListValue {
  const result = listOf(value);
  return result.flavour === "set" ? reject("a list is required, not a set") : result;
}

export function mapOf(value: Value | undefined): MapValue {
  const result = known(value);
  return result.kind === "map" ? result : reject(`a map is required, not this ${result.kind}`);
}

/** The items of several lists, which may be one long list many times over. */
export function itemsOfAll(lists: readonly ListValue[]): Value[] {
  spend(lists.reduce((count, { items }) => count + items.length, 0) * COST.visit);
  return lists.flatMap(({ items }) => items);
}

/** The code points of a text. */
export function pointsOf(source: string): string[] {
  spend(source.length * COST.scannedCharacter);
  return [...source];
}

/** Pays first, since every character may be a separator. */
export function partsOf(source: string, separator: string): string[] {
  spend(source.length * COST.character * 4);
  return source.split(separator);
}

/** Pays first, since a separator is copied once for each part. */
export function joined(parts: readonly string[], separator: string): string {
  spend(parts.length * (COST.visit + separator.length * COST.character));
  return parts.join(separator);
}

export function strings(texts: readonly string[], flavour: ListValue["flavour"] = "list"): ListValue {
  spend(texts.length * COST.element);
  return list(texts.map(string), flavour);
}
