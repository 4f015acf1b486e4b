import type { Options } from "yargs";
import type { Io } from "../../support/io.ts";
import { COMMON_FLAGS, repeatableFlag } from "./flags.ts";
import { Terminal } from "./terminal.ts";

const { json: _json, state: _state, ...common } = COMMON_FLAGS;

export const GATE_FLAGS = {
  copies: repeatableFlag(
    "Copies at once onto each storage, as N, or onto one, as STORAGE=N; by default auto, which measures each storage",
  ),
  ...common,
} satisfies Record<string, Options>;

/** The words before and after the first `--`. */
export function aroundSeparator(argv: readonly string[]): [own: string[], foreign: string[]] {
  const at = argv.includes("--") ? argv.indexOf("--") : argv.length;
  return [argv.slice(0, at), argv.slice(at + 1)];
}

/** Stdout belongs to the child, so all that tfpx says goes to stderr. */
export function beside(io: Io): { terminal: Terminal; say: (message: string) => void } {
  const terminal = new Terminal({ ...io, stdout: io.stderr });
  return { terminal, say: (message) => terminal.print({ text: "tfpx: ", style: "cyan" }, message) };
}
