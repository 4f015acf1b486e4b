import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { errorCode, UserError } from "../support/errors.ts";
import type { Environment, Io } from "../support/io.ts";

const INTERRUPTS = ["SIGINT", "SIGTERM"] as const;
/** Time for the witness to die. Copies of a signal within it, as `npx` and `timeout` send, count as one. */
const WITNESS_MS = 250;

interface Launch {
  readonly cwd: string;
  readonly env: Environment;
  /** Whether the child also gets an input that is not a real file. Otherwise that is kept for tfpx to read. */
  readonly takesInput?: boolean;
}

/** Keeps tfpx alive through signals for as long as `use` runs, so that its children can end in order. */
export async function supervised<Result>(io: Io, use: (supervisor: Supervisor) => Promise<Result>): Promise<Result> {
  const supervisor = new Supervisor(io);
  const interrupt = (signal: NodeJS.Signals): void => supervisor.interrupt(signal);
  const ignore = (): void => {};
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  // A hang-up or a closed pipe would kill the child if it were passed on, and the gate with it if it were not caught.
  process.on("SIGHUP", ignore);
  io.stderr.on("error", ignore);
  try {
    return await use(supervisor);
  } finally {
    for (const signal of INTERRUPTS) process.off(signal, interrupt);
    process.off("SIGHUP", ignore);
  }
}

/**
 * Runs children on the user's terminal, and sees that each interrupt reaches them once: a second makes Terraform exit
 * without saving state. A terminal signals the whole process group, while `kill` and most CI runners signal tfpx alone,
 * and Node does not say which it was. So an idle `cat` stands beside the child. If it has died, the child was told too.
 */
export class Supervisor {
  readonly #interruption = new AbortController();
  #child: ChildProcess | undefined;
  #witness: ChildProcess | undefined;
  #deciding: NodeJS.Timeout | undefined;

  constructor(private readonly io: Io) {}

  get interrupted(): AbortSignal {
    return this.#interruption.signal;
  }

  /** Resolves to the exit status as a shell gives it. */
  async run([program, ...argv]: readonly [string, ...string[]], { cwd, env, takesInput }: Launch): Promise<number> {
    const { stdin, stdout, stderr } = this.io;
    const stdio = [
      descriptorOf(stdin) ?? (takesInput ? "pipe" : "ignore"),
      descriptorOf(stdout) ?? "pipe",
      descriptorOf(stderr) ?? "pipe",
    ] as const;
    this.#witness = startWitness();
    const child = spawn(program, argv, { cwd, env, stdio: [...stdio] });
    this.#child = child;
    if (child.stdin) stdin.pipe(child.stdin.on("error", () => {}));
    child.stdout?.pipe(stdout, { end: false });
    child.stderr?.pipe(stderr, { end: false });
    try {
      const [status, signal] = (await once(child, "close")) as [number | null, NodeJS.Signals];
      return status ?? 128 + constants.signals[signal];
    } catch (error) {
      const code = errorCode(error);
      const problem = code === "ENOENT" ? `${program} was not found` : `${program} cannot be started (${code})`;
      throw new UserError(problem, "Check its name, and that it is installed and on PATH.");
    } finally {
      clearTimeout(this.#deciding);
      this.#witness?.stdin?.end();
      [this.#child, this.#witness, this.#deciding] = [undefined, undefined, undefined];
    }
  }

  interrupt(signal: NodeJS.Signals): void {
    this.#interruption.abort();
    // A Windows console tells every process itself, and `kill` there ends one at once.
    if (!this.#child || this.#deciding || process.platform === "win32") return;
    this.#deciding = setTimeout(() => {
      this.#deciding = undefined;
      const wasTold = this.#witness?.pid === undefined ? this.io.stdin.isTTY : this.#witness.signalCode !== null;
      if (wasTold) this.#witness = startWitness();
      else this.#child?.kill(signal);
    }, WITNESS_MS);
  }
}

/** It ends when its input does, so it cannot outlive tfpx. */
function startWitness(): ChildProcess {
  const witness = spawn("cat", { stdio: ["pipe", "ignore", "ignore"] }).on("error", () => {});
  witness.stdin.on("error", () => {});
  return witness;
}

function descriptorOf(stream: Readable | Writable): number | undefined {
  return "fd" in stream && typeof stream.fd === "number" ? stream.fd : undefined;
}
