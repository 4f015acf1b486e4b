import fs from "node:fs";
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
  readonly platform?: string;
}

export interface ChildResult {
  /** An exit status or a signal. */
  readonly ending: number | string;
  readonly stdout: string;
  readonly stderr: string;
}

export async function withPrivateDirectory<Result>(use: (directory: string) => Promise<Result>): Promise<Result> {
  const directory = fs.mkdtempSync(join(tmpdir(), "tfpx-"));
  try {
    return await use(directory);
  } finally {
    // On Windows, a virus scanner or a child's own child may hold a file for a moment longer.
    fs.rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** A file that is open for as long as `use` runs. */
function withScratchFile<Result>(
  platform: string,
  use: (writer: number, read: () => string) => Promise<Result>,
): Promise<Result> {
  return withPrivateDirectory(async (directory) => {
    const path = join(directory, "stderr");
    const [writer, reader] = [fs.openSync(path, "w", 0o600), fs.openSync(path, "r")];
    try {
      // Without a name, it is not left behind however tfpx ends. Windows cannot remove the directory of an open file.
      if (platform !== "win32") fs.rmSync(directory, { recursive: true });
      return await use(writer, () => fs.readFileSync(reader, "utf8"));
    } finally {
      fs.closeSync(writer);
      fs.closeSync(reader);
    }
  });
}

/**
 * Runs a child to its end. It has no timeout and is never signalled, and its stderr is a file and not a pipe:
 * if tfpx dies, a push must still finish and release its lock rather than die of SIGPIPE.
 */
export async function runChild(program: string, argv: readonly string[], options: ChildOptions): Promise<ChildResult> {
  const { cwd, env, input, onStart, ifMissing = "Install it, and see that it is on PATH." } = options;
  const { launch, cannotStart } = await import("../support/launch.ts");
  return withScratchFile(options.platform ?? process.platform, async (writer, read) => {
    // execa takes any descriptor, although its types know only the standard ones.
    const stderr = writer as 2;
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
    return { ending, stdout: result.stdout ?? "", stderr: read() };
  });
}
