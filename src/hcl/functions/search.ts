// Go matches a pattern in linear time, while here each repetition may multiply the tries by the length of the text. They
// cannot be counted, so a search that could be long pays for the CPU that it took, and has a deadline.
import { createContext, Script } from "node:vm";
import { spend } from "../budget.ts";
import type { Pattern } from "./re2.ts";

/** So many tries take some microseconds at worst, and so many a fraction of a second. */
const TRIES = { free: 1e3, withoutDeadline: 1e8 };
const LONGEST_SEARCH_MS = 3000;

const searching = { run: (): unknown => undefined };
const RUN = new Script("run()");

function withDeadline<Result>(run: () => Result): Result {
  searching.run = run;
  try {
    return RUN.runInContext(createContext(searching), { timeout: LONGEST_SEARCH_MS });
  } catch (error) {
    // That error comes from the other context, and so is no instance of this one's `Error`.
    if (Object(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") spend(Number.POSITIVE_INFINITY);
    throw error;
  }
}

/** Runs a search of `source`, at one step for each microsecond. */
export function boundedSearch<Result>(
  { choices, repetitions }: Pick<Pattern, "choices" | "repetitions">,
  source: string,
  run: () => Result,
): Result {
  const tries = (source.length + 1) ** (repetitions + 1) * 2 ** choices;
  if (tries <= TRIES.free) return run();
  const start = process.cpuUsage();
  const result = tries <= TRIES.withoutDeadline ? run() : withDeadline(run);
  const { user, system } = process.cpuUsage(start);
  spend(user + system);
  return result;
}
