import { PveError, UnreachableError } from "../pve/errors.ts";
import { TaskError } from "../pve/tasks.ts";
import { afterWriting, type CommandStep, type Cure, cure } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import type { UserError } from "../support/errors.ts";
import { counted } from "../support/text.ts";

/** What became of a step on the cluster. `unknown` may have taken effect, or may yet. */
export type StepStatus = "done" | "failed" | "unknown" | "not-started";

export interface StepResult {
  readonly status: StepStatus;
  /** A step that is done has one if something went wrong around it. */
  readonly error?: UserError | undefined;
}

/** Whether the error of a write proves that the write is over. A lost reply is not a "no". */
export function isRefusal(error: UserError): boolean {
  if (error instanceof UnreachableError) return error.delivery === "unsent";
  // With 595 the request never reached the guest's node; above that, its answer did not come back.
  return error instanceof TaskError || (error instanceof PveError && error.status <= 595);
}

const VERDICTS: Readonly<Record<StepStatus, string>> = {
  done: "was done, but",
  failed: "failed:",
  unknown: "may or may not have been done:",
  "not-started": "was not started:",
};

export function runAgain(command: CommandStep): Cure {
  return cure`${command} can be run again, and goes on from what the cluster has by then. Do not apply before that.`;
}

/** @param step A noun phrase, such as "the move to birch". */
export function explainResult(address: string, step: string, { status, error }: StepResult, again: Cure): Diagnostic[] {
  if (!error) return [];
  const message = `${step} ${VERDICTS[status]} ${error.message}`;
  return [problem("push-failed", address, message, [...error.cures, status !== "done" && again])];
}

/** For a failure to bring state up to date, once the cluster may have changed. */
export function explainUnrecorded(error: UserError, results: readonly StepResult[], again: Cure): Diagnostic {
  const done = results.filter(({ status }) => status === "done").length;
  const message = `the cluster has taken ${counted(done, "step")}, but recording that in state failed: ${error.message}`;
  return problem("push-unrecorded", undefined, message, [...afterWriting(error.cures), again]);
}

/** "2 done, 1 unknown, 3 not started". */
export function tally(results: readonly StepResult[]): string {
  return Object.keys(VERDICTS)
    .flatMap((status) => {
      const count = results.filter((each) => each.status === status).length;
      return count > 0 ? `${count} ${status.replace("-", " ")}` : [];
    })
    .join(", ");
}
