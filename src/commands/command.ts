import type { ArgumentsCamelCase, Argv } from "yargs";
import type { Io } from "../support/io.ts";

/** Flags in, one call, report out. */
export interface Command<Flags = object> {
  /** Declares the flags and the examples. */
  flags(parser: Argv): Argv<Flags>;
  /** Resolves to the exit status. */
  run(flags: ArgumentsCamelCase<Flags>, io: Io): Promise<number>;
}

/** Infers the type of `run`'s flags from their declaration. */
export function defineCommand<Flags>(command: Command<Flags>): Command<Flags> {
  return command;
}
