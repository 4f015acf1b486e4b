import type { Advice, Cure } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";

export function saysGuestIsAbsent(reason: string): boolean {
  return /^Configuration file '.*\.conf' does not exist/.test(reason);
}

/** The API answered, and refused. */
export class PveError extends UserError {
  constructor(
    problem: string,
    advice: Advice,
    readonly status: number,
    /** PVE's own words, such as `VM is locked (backup)`. */
    readonly reason: string,
    /** With status 400, what is wrong with each parameter. */
    readonly parameters: Readonly<Record<string, string>>,
  ) {
    super(problem, advice);
  }

  /** The guest was listed on that node, and has since moved or been destroyed. */
  get isGuestAbsent(): boolean {
    return saysGuestIsAbsent(this.reason);
  }

  /** The node that answered could not get an answer from the node that the request is about. */
  get isNodeDown(): boolean {
    return this.status >= 595;
  }
}

/** For `catch`, after a read that only adds detail: an endpoint may lack the call, or the credentials the right to it. */
export function ifUnavailable<Fallback>(fallback: Fallback): (error: unknown) => Fallback {
  return (error) => {
    if (error instanceof PveError && (error.status === 501 || error.status === 403)) return fallback;
    throw error;
  };
}

/** No answer came from the API: the endpoint is down, too slow, untrusted, or something else answered in its place. */
export class UnreachableError extends UserError {
  constructor(
    problem: string,
    advice: Advice,
    /** `unsent` cannot have changed anything; `interrupted` may well succeed if repeated. */
    readonly delivery: "unsent" | "interrupted" | "unanswered",
    /** Waiting will not help, as with a certificate that is not trusted. */
    readonly isLasting = false,
  ) {
    super(problem, advice);
  }
}

/** For several endpoints that failed: each cure once. */
export function curesOfAll(failures: readonly UserError[]): Cure[] {
  return [...new Map(failures.flatMap(({ cures }) => cures.map((each) => [each.text, each] as const))).values()];
}
