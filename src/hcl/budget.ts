// One budget of work for a whole evaluation. Evaluation is synchronous, so the budget in use is kept here, and whatever
// loops or allocates can pay for it without being handed a scope. Work is counted and not timed, so that a busy machine
// gives the same answer as an idle one. Only a search by pattern cannot be counted.
import { remember } from "../support/collections.ts";
import { LimitError, UserError } from "../support/errors.ts";
import type { Environment } from "../support/io.ts";
import type { Position } from "../support/location.ts";

const MOST_STEPS = 4_000_000;
const VARIABLE = "TFPX_MAX_STEPS";

/** In steps. One step is the evaluation of one expression, and the rest are in proportion to their time or memory. */
export const COST = {
  expression: 1,
  instance: 20,
  /** One turn of a loop, or one nested block, with its scope. */
  turn: 3,
  /** A tuple or an object that is converted, with its origins. */
  conversion: 3,
  /** An element that is built, sorted or converted. */
  element: 1 / 2,
  /** An element that is only copied or looked at. */
  visit: 1 / 16,
  /** A character that is copied. */
  character: 1 / 64,
  /** A character that is handled by itself. */
  scannedCharacter: 1 / 8,
  /** A character of HCL, YAML, JSON or CSV. */
  parsedCharacter: 3 / 4,
  /** A word or a sign of those, each of which may become a node. */
  token: 2,
} as const;

export class Budget {
  spent = 0;
  /** Where the evaluation is, for the message. */
  at: Position | undefined;
  #error: LimitError | undefined;

  constructor(readonly limit = MOST_STEPS) {}

  static from(env: Environment): Budget {
    const given = env[VARIABLE];
    if (!given || /^[1-9]\d*$/.test(given)) return new Budget(Number(given || MOST_STEPS));
    throw new UserError(`${VARIABLE} is not a whole number above 0`, `Write it in digits alone, as in ${MOST_STEPS}.`);
  }

  /** The same each time, since whatever is tried afterwards is not at fault. */
  exhausted(): LimitError {
    this.#error ??= new LimitError(
      `the configuration takes more than the limit of ${this.limit.toLocaleString("en-US")} steps to evaluate`,
      `Look here for a loop, a count or a module call that multiplies another. If it is meant to be so large, split the root module, or set ${VARIABLE} to a higher number.`,
      this.at,
    );
    return this.#error;
  }
}

let active: Budget | undefined;

/** Pays for work, if it is part of an evaluation. Where the size is known beforehand, call it before the work. */
export function spend(steps: number, at?: Position): void {
  if (!active) return;
  if (at) active.at = at;
  active.spent += steps;
  if (active.spent > active.limit) throw active.exhausted();
}

const tokenCounts = new WeakMap<Position["file"], number>();

function countTokens(text: string): number {
  let count = 0;
  for (const token = /\w+|\S/g; token.test(text); ) count++;
  return count;
}

/** A file is parsed once, but costs the same in each evaluation, so that the order of evaluations does not matter. */
export function spendOnParsing(file: Position["file"], { isFile = true } = {}): void {
  const at = isFile ? { file, start: 0 } : undefined;
  spend(file.text.length * COST.parsedCharacter, at);
  spend(remember(tokenCounts, file, () => countTokens(file.text)) * COST.token);
}

/** Whether `within` has nothing to do. */
export function isInUse(budget: Budget | undefined): boolean {
  return active !== undefined && (budget === undefined || budget === active);
}

/** Charges `work` to a budget. Without one it belongs to the evaluation that is under way, or else is one by itself. */
export function within<Result>(budget: Budget | undefined, work: () => Result): Result {
  if (isInUse(budget)) return work();
  const [outer, own] = [active, budget ?? new Budget()];
  active = own;
  try {
    return work();
  } catch (error) {
    if (!(error instanceof RangeError && error.message.includes("call stack"))) throw error;
    throw new LimitError(
      "expressions, references and values are nested past the limit of the call stack",
      "Flatten them, or shorten the chain of references that leads here.",
      own.at,
    );
  } finally {
    active = outer;
  }
}

/** As `within`, for work that may also be asked for outside any evaluation. */
export function withinSome<Result>(env: Environment, work: () => Result): Result {
  return within(active ?? Budget.from(env), work);
}
