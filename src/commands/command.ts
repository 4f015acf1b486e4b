import type { ArgumentsCamelCase, Argv } from "yargs";
import type { Io } from "../support/io.ts";

/** Flags in, one call, report out. */
export interface Command<Flags = object> {
  /** Declares the flags and the examples. */
  flags(parser: Argv): Argv<Flags>;
  /** Resolves to the exit status. `argv` is the whole command line, in which the order of flags can be seen. */
  run(flags: ArgumentsCamelCase<Flags>, io: Io, argv: readonly string[]): Promise<number>;
  /**
   * Takes the words after the command's name, and the flags before it, without the parser: for a command that
   * cannot afford to load one. Undefined leaves the command line to the parser after all.
   */
  runDirectly?(args: readonly string[], io: Io): Promise<number> | undefined;
  /** Rearranges those same words before the parser reads them. */
  prepare?(args: readonly string[]): readonly string[];
}

export interface CommandEntry {
  /** The name, then its positional arguments as yargs declares them. */
  readonly usage: string;
  /** At most 65 characters, so that `tfpx --help` fits a terminal of 80 columns. */
  readonly summary: string;
  /** The heading that it stands under there. */
  readonly situation: string;
  /** A command is loaded only to run it or to show its help, which keeps start-up short. */
  load(): Promise<{ readonly command: Command }>;
}

export interface CommandTable {
  readonly commands: readonly CommandEntry[];
  /** The summaries of the first words of commands that have two. */
  readonly groups: ReadonlyMap<string, string>;
}

/** Infers the type of `run`'s flags from their declaration. */
export function defineCommand<Flags>(command: Command<Flags>): Command<Flags> {
  return command;
}
