/** A failure that the user can put right. It is printed without a stack trace. */
export class UserError extends Error {
  /**
   * @param problem What is wrong, starting with `file:line: ` where there is one. Never a secret.
   * @param nextStep What to do about it, as a sentence.
   */
  constructor(
    problem: string,
    readonly nextStep: string,
  ) {
    super(problem);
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
