import { type Advice, type Cure, curesFrom } from "./cure.ts";
import type { Diagnostic } from "./diagnostic.ts";
import { type Location, locate, locationOf, type Position } from "./location.ts";

export interface ErrorDetails {
  readonly code?: Diagnostic["code"] | undefined;
  /** The message then starts with `file:line: `. */
  readonly at?: Position | Location | undefined;
}

/** A diagnostic that ends the command, and that the user can put right. It is printed without a stack trace. */
export class UserError extends Error {
  readonly code: Diagnostic["code"];
  readonly location: Location | undefined;
  readonly cures: readonly Cure[];

  /**
   * @param problem What is wrong. Never a secret.
   * @param advice What to do about it.
   */
  constructor(
    readonly problem: string,
    advice: Advice,
    { code = "error", at }: ErrorDetails = {},
  ) {
    super(at ? `${locationOf(at)}: ${problem}` : problem);
    this.code = code;
    this.location = at && locate(at);
    this.cures = curesFrom(advice);
  }

  get diagnostic(): Diagnostic {
    return { code: this.code, severity: "error", location: this.location, message: this.problem, cures: this.cures };
  }
}

/** The input may well be valid, but is more than tfpx takes on. So it must never pass for input that has no effect. */
export class LimitError extends UserError {
  constructor(problem: string, advice: Advice, at?: ErrorDetails["at"]) {
    super(problem, advice, { at });
  }
}

/** The system's code for a failure, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && !(error instanceof UserError) && "code" in error ? String(error.code) : undefined;
}

/** The result of `action`, or the `UserError` that it throws. */
export function attempt<Result>(action: () => Result): Result | UserError {
  try {
    return action();
  } catch (error) {
    return orUserError(error);
  }
}

/** The result of `action`, or undefined if it throws a `UserError`. */
export function ifPossible<Result>(action: () => Result): Result | undefined {
  const result = attempt(action);
  return result instanceof UserError ? undefined : result;
}

/** As `ifPossible`, where undefined is taken to mean that Terraform would fail too. */
export function ifValid<Result>(action: () => Result): Result | undefined {
  const result = attempt(action);
  if (result instanceof LimitError) throw result;
  return result instanceof UserError ? undefined : result;
}

/** For `catch`: a `UserError` as a result, and anything else thrown on. */
export function orUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  throw error;
}
