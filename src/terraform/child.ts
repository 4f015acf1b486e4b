import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../support/io.ts";

export interface ChildOptions {
  readonly cwd: string;
  readonly env: Environment;
  readonly input?: string | undefined;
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
  const { cwd, env, input, onStart } = options;
  const { writer, reader } = await anonymousFile();
  try {
    const child = spawn(program, argv, { cwd, env, stdio: ["pipe", input === undefined ? "pipe" : writer, writer] });
    const chunks: Buffer[] = [];
    child.stdout?.on("data", (chunk) => chunks.push(chunk));
    // A child that fails before it has read its input says why itself.
    child.stdin?.on("error", () => {});
    try {
      if (child.pid !== undefined) onStart?.(child.pid);
      if (input !== undefined) child.stdin?.write(input);
    } finally {
      child.stdin?.end();
    }
    const [status, signal] = await once(child, "close");
    return { ending: status ?? signal, stdout: Buffer.concat(chunks).toString(), stderr: readFileSync(reader, "utf8") };
  } finally {
    closeSync(writer);
    closeSync(reader);
  }
}
