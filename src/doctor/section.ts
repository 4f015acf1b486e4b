import type { Advice } from "../support/cure.ts";
import { type Diagnostic, note, problem, warning } from "../support/diagnostic.ts";
import { UserError } from "../support/errors.ts";

/** Each line's code is the name of its check. A note is a check that passed, and a problem stops the reading commands. */
export interface Section {
  readonly title: string;
  readonly lines: readonly Diagnostic[];
}

export function ok(check: Diagnostic["code"], detail: string): Diagnostic {
  return note(check, undefined, detail, []);
}

export function warn(check: Diagnostic["code"], detail: string, advice: Advice = []): Diagnostic {
  return warning(check, undefined, detail, advice);
}

/** A failure that the user can put right is what the doctor is looking for. Any other is a bug, and is thrown on. */
export function failed(check: Diagnostic["code"], error: unknown): Diagnostic {
  if (!(error instanceof UserError)) throw error;
  return problem(check, undefined, error.message, error.cures);
}
