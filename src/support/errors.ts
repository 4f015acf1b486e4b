import { type Advice, type Cure, curesFrom, nextStepOf } from "./cure.ts";

/** A failure that the user can put right. It is printed without a stack trace. */
export class UserError extends Error {
  readonly cures: readonly Cure[];
  readonly nextStep: string;

  /**
   * @param problem What is wrong, starting with `file:line: ` where there is one. Never a secret.
   * @param advice What to do about it.
   */
  constructor(problem: string, advice: Advice) {
    super(problem);
    this.cures = curesFrom(advice);
    this.nextStep = nextStepOf(this);
  }
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** The result of `action`, or the `UserError` that it throws. */
export function attempt<Result>(action: () => Result): Result | UserError {
  try {
    return action();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}
