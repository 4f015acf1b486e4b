import type { Budget } from "../budget.ts";
import type { Files } from "../source.ts";
import type { Call, Name } from "../syntax/ast.ts";
import { failure, type Members, type Unknown, type Value } from "../values.ts";

/** What the names and functions in an expression mean. */
export interface Scope {
  resolve(name: Name): Value;
  readonly files: Files;
  /** Without one, the work counts for the evaluation that asked for it. */
  readonly budget?: Budget;
  /** Where relative paths start. */
  readonly directory: string;
  /** Answers a call before the standard functions do, or leaves it to them with undefined. */
  readonly intercept?: ((call: Call, scope: Scope) => Value | undefined) | undefined;
  /** Inside `try` or `can`, where one element that fails must fail its collection even if it is never used. */
  readonly isTrial?: boolean;
}

/** A scope in which only constants can be evaluated, as in a variable file. */
export function emptyScope(files: Files, directory: string): Scope {
  return { files, directory, resolve: (name) => failure(`${name.name} cannot be used here`, name) };
}

export function withNames(scope: Scope, names: ReadonlyMap<string, Value>): Scope {
  return { ...scope, resolve: (name) => names.get(name.name) ?? scope.resolve(name) };
}

/** An object whose attributes are evaluated only when they are read, such as `local` or a resource. */
export function lazyObject(label: string, get: Members["get"], all: Members["all"] = () => []): Unknown {
  const reason = `${label} is known only to a plan`;
  return { kind: "unknown", cause: "deferred", label, inputs: [], reason, members: { get, all } };
}
