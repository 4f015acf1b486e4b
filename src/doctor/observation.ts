import { UserError } from "../support/errors.ts";

/** One line of the report. A problem stops the reading commands, and means exit status 2. */
export interface Observation {
  /** Stable, for scripts. */
  readonly check: string;
  readonly verdict: "ok" | "warning" | "problem";
  readonly detail: string;
  readonly nextStep?: string | undefined;
}

export interface Section {
  readonly title: string;
  readonly observations: readonly Observation[];
}

export function ok(check: string, detail: string): Observation {
  return { check, verdict: "ok", detail };
}

/** A failure that the user can put right is what the doctor is looking for. Any other is a bug, and is thrown on. */
export function failed(check: string, error: unknown): Observation {
  if (!(error instanceof UserError)) throw error;
  return { check, verdict: "problem", detail: error.message, nextStep: error.nextStep };
}
