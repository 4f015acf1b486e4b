// The two failures of a backend that leave something behind: a lock, and a write that may still arrive.

import { hostname } from "node:os";
import { command, cure, mention } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { UserError } from "../support/errors.ts";

/** The state was sent, and no answer says that it was refused. A gateway's timeout does not stop the store behind it. */
export class UnansweredPush extends UserError {}

/** A subcommand ended without releasing the state's lock. */
export class LockLeft extends UserError {
  /** @param failure Absent if the subcommand did its work. */
  constructor(
    problem: string,
    advice: UserError["cures"],
    readonly failure: UserError | undefined,
  ) {
    super(problem, advice, { code: "lock-left" });
  }

  /** For a command that has done its work, and so does not end with an error. */
  get asProblem(): Diagnostic {
    return problem(this.code, undefined, this.problem, this.cures);
  }
}

/** `state push` says "persist" only of the step that sends the state, and exits with 1 for all that it reports itself. */
export function mayStillStore(ending: number | string, stderr: string): boolean {
  const isRefused = /(?:HTTP error:|status ?code:?|\bError) 4(?!08|99)\d\d\b/i.test(stderr);
  return ending !== 1 || (/persist/i.test(stderr) && !isRefused);
}

/** A `state` subcommand reports this and still exits with 0. */
export function failedToUnlock(stderr: string): boolean {
  return /Error releasing the state lock/.test(stderr);
}

/** The id of the lock that a refusal describes, if a run of this user on this host took it for that subcommand. */
function ownLockIn(refusal: string, subcommand: string): string | undefined {
  const field = (name: string): string | undefined => new RegExp(`^\\s*${name}: +(\\S+)`, "m").exec(refusal)?.[1];
  const operation = subcommand === "plan" ? "OperationTypePlan" : subcommand.replace(" ", "-");
  const isOwn = field("Operation") === operation && !!field("Who")?.endsWith(`@${hostname()}`);
  return isOwn ? field("ID") : undefined;
}

interface Unreleased {
  readonly binary: string;
  readonly subcommand: string;
  readonly failure: UserError | undefined;
  /** What the next attempt to take the lock was told. */
  readonly refusal: string;
}

export function explainLockLeft({ binary, subcommand, failure, refusal }: Unreleased): LockLeft {
  const id = ownLockIn(refusal, subcommand);
  const left = `${mention(command(binary, ...subcommand.split(" ")))} could not release the state's lock, so the state ${id ? "is" : "may be"} still locked`;
  const advice = id
    ? cure`Release it with ${command(binary, "force-unlock", id)}.`
    : cure`If the next plan finds that lock, release it with ${mention(command(binary, "force-unlock", "ID"))} and the ID that the plan shows.`;
  return new LockLeft(failure ? `${failure.message}\n${left}` : left, [advice, ...(failure?.cures ?? [])], failure);
}
