import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import type { Scope } from "../../hcl/evaluate/scope.ts";
import type { Place } from "../../hcl/origins.ts";
import type { Call, Expression } from "../../hcl/syntax/ast.ts";
import { pathOf } from "../../hcl/syntax/walk.ts";
import type { Value } from "../../hcl/values.ts";
import { escapeRegExp } from "../../support/text.ts";

/** The name of the local, the variable and the module argument that carry pins. It is a stored format. */
export const PINS = "tfpx_pins";
export const DECLARATIONS_FILE = `${PINS}.tf`;
export const VALUES_FILE = `${PINS}.auto.tfvars`;

/** A table in a local is for the root module alone; one in a variable comes from a caller, a unit or a variable file. */
export type TableKind = "local" | "var";

/** `lookup(local.tfpx_pins, KEY, FALLBACK)`, perhaps inside `sensitive()`. */
export interface Wrapper {
  readonly whole: Expression;
  readonly table: TableKind;
  readonly key: Expression;
  readonly fallback: Expression;
}

export function pinLookupOf(whole: Place | undefined): Wrapper | undefined {
  const call = whole?.kind === "call" && whole.name === "sensitive" ? whole.args[0] : whole;
  if (whole?.kind !== "call" || call?.kind !== "call" || call.name !== "lookup") return undefined;
  const [source, key, fallback] = call.args;
  const [table, name, ...rest] = (source && pathOf(source)) ?? [];
  const isTable = (table === "local" || table === "var") && name === PINS && rest.length === 0;
  return isTable && key && fallback ? { whole, table, key, fallback } : undefined;
}

/** Evaluates as if no pin were set. */
export function ignorePins(call: Call, scope: Scope): Value | undefined {
  const wrapper = pinLookupOf(call);
  return wrapper && evaluate(wrapper.fallback, scope);
}

/** As much of a key as is known, from its start. */
function knownStart(key: Expression, scope: Scope): string {
  let start = "";
  for (const part of key.kind === "template" ? key.parts : [key]) {
    const value = typeof part === "string" ? { kind: "string", value: part } : evaluate(part, scope);
    if (!("value" in value)) break;
    start += value.value;
  }
  return start;
}

/** A variable that is unknown because some other input is, such as an encrypted file, which tfpx never writes pins to. */
function isUnknownByAssociation(table: Value, { table: kind }: Wrapper): boolean {
  return kind === "var" && table.kind === "unknown" && table.cause !== "error" && !table.reason.includes(VALUES_FILE);
}

/**
 * Passes the fallback on untouched when no entry can match, even if the key or the table is unknown. Without that, a new
 * wrapper would seem to change every instance of another deployment that cannot be fully evaluated.
 */
export function evaluatePins(call: Call, scope: Scope): Value | undefined {
  const wrapper = call.name === "lookup" ? pinLookupOf(call) : undefined;
  const table = wrapper && call.args[0] && evaluate(call.args[0], scope);
  if (!wrapper || !table) return undefined;
  if (isUnknownByAssociation(table, wrapper)) return evaluate(wrapper.fallback, scope);
  if (table.kind !== "map" || evaluate(wrapper.key, scope).kind !== "unknown") return undefined;
  const start = knownStart(wrapper.key, scope);
  return [...table.entries.keys()].some((key) => key.startsWith(start)) ? undefined : evaluate(wrapper.fallback, scope);
}

/** Whether a wrapper could look up this key, for some workspace and instance. */
export function couldLookUp({ key }: Wrapper, name: string): boolean {
  const parts = key.kind === "template" ? key.parts : [key.kind === "literal" ? String(key.value) : key];
  const pattern = parts.map((part) => (typeof part === "string" ? escapeRegExp(part) : ".*"));
  return new RegExp(`^${pattern.join("")}$`, "s").test(name);
}
