import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../support/errors.ts";
import type { Environment } from "../support/io.ts";
import { STATE_LIMIT_MIB } from "./state.ts";

export interface ChildOptions {
  readonly cwd: string;
  readonly env: Environment;
  readonly input?: string | undefined;
  /** What to do if the program cannot be started. */
  readonly ifMissing?: string;
  /** Called before the child is given its input. */
  readonly onStart?: ((pid: number) => void) | undefined;
}

export interface ChildResult {
  /** An exit status or a signal. */
  readonly ending: number | string;
  readonly stdout: string;
  readonly stderr: string;
}

export async function withPrivateDirectory<Result>(use: (directory: string) => Promise<Result>): Promise<Result> {
  const directory = mkdtempSync(join(tmpdir(), "tfpx-"));
  try {
    return await use(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** A file with no name, so that nothing is left behind however tfpx ends. */
function anonymousFile(): Promise<{ readonly writer: number; readonly reader: number }> {
  return withPrivateDirectory(async (directory) => {
    const path = join(directory, "stderr");
    return { writer: openSync(path, "w", 0o600), reader: openSync(path, "r") };
  });
}

/**
 * Runs a child to its end. It has no timeout and is never signalled, and its stderr is a file and not a pipe:
 * if tfpx dies, a push must still finish and release its lock rather than die of SIGPIPE.
 */
export async function runChild(program: string, argv: readonly string[], options: ChildOptions): Promise<ChildResult> {
  const { cwd, env, input, onStart, ifMissing = "Install it, and see that it is on PATH." } = options;
  const { launch, cannotStart } = await import("../support/launch.ts");
  const { writer, reader } = await anonymousFile();
  // execa takes any descriptor, although its types know only the standard ones.
  const stderr = writer as 2;
  try {
    const stdout = input === undefined ? "pipe" : stderr;
    const child = launch(program, argv, { cwd, env, stdout, stderr, maxBuffer: STATE_LIMIT_MIB * 2 ** 20 });
    try {
      if (child.pid !== undefined) onStart?.(child.pid);
      if (input !== undefined) child.stdin.write(input);
    } finally {
      child.stdin.end();
    }
    const result = await child;
    const ending = result.exitCode ?? result.signal;
    if (ending === undefined) throw cannotStart(program, result.code, ifMissing);
    if (result.isMaxBuffer)
      throw new UserError(`${program} printed more than ${STATE_LIMIT_MIB} MiB`, "Split the root module.");
    return { ending, stdout: result.stdout ?? "", stderr: readFileSync(reader, "utf8") };
  } finally {
    closeSync(writer);
    closeSync(reader);
  }
}
