import { UserError } from "../support/errors.ts";

/** The API answered, and refused. */
export class PveError extends UserError {
  constructor(
    problem: string,
    nextStep: string,
    readonly status: number,
    /** PVE's own words, such as `VM is locked (backup)`. */
    readonly reason: string,
    /** With status 400, what is wrong with each parameter. */
    readonly parameters: Readonly<Record<string, string>>,
  ) {
    super(problem, nextStep);
  }

  /** The node that answered could not get an answer from the node that the request is about. */
  get isNodeDown(): boolean {
    return this.status >= 595;
  }
}

/** No answer came from the API: the endpoint is down, too slow, untrusted, or something else answered in its place. */
export class UnreachableError extends UserError {
  constructor(
    problem: string,
    nextStep: string,
    /** `unsent` cannot have changed anything; `interrupted` may well succeed if repeated. */
    readonly delivery: "unsent" | "interrupted" | "unanswered",
  ) {
    super(problem, nextStep);
  }
}
