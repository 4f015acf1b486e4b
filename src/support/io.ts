import type { Readable, Writable } from "node:stream";

export type Environment = Readonly<Record<string, string | undefined>>;

export function without(env: Environment, names: RegExp): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}

export type Output = Writable & { readonly isTTY?: boolean; readonly columns?: number };

/** All that the CLI takes from its process, so that tests can run it as a function. */
export interface Io {
  readonly stdin: Readable & { readonly isTTY?: boolean };
  readonly stdout: Output;
  readonly stderr: Output;
  readonly env: Environment;
  readonly cwd: string;
  /** The command line, from which printed commands take the flags that they need. */
  readonly argv?: readonly string[];
}

/** As `plan -detailed-exitcode`. */
export const EXIT = { done: 0, error: 1, needsPerson: 2 } as const;
