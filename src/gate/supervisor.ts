import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import type { Subprocess } from "execa";
import type { Environment, Io } from "../support/io.ts";
import { cannotStart, launch } from "../support/launch.ts";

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
  #child: Subprocess | undefined;
  #witness: Subprocess | undefined;
  #deciding: NodeJS.Timeout | undefined;

  constructor(private readonly io: Io) {}

  get interrupted(): AbortSignal {
    return this.#interruption.signal;
  }

  /** Resolves to the exit status as a shell gives it. */
  async run([program, ...argv]: readonly [string, ...string[]], { cwd, env, takesInput }: Launch): Promise<number> {
    const { stdin, stdout, stderr } = this.io;
    const stdio = [
      descriptorOf<0>(stdin) ?? (takesInput ? "pipe" : "ignore"),
      descriptorOf<1>(stdout) ?? "pipe",
      descriptorOf<2>(stderr) ?? "pipe",
    ] as const;
    this.#witness = startWitness();
    const child = launch(program, argv, { cwd, env, stdio, buffer: false });
    this.#child = child;
    if (child.stdin) stdin.pipe(child.stdin);
    child.stdout?.pipe(stdout, { end: false });
    child.stderr?.pipe(stderr, { end: false });
    try {
      const { exitCode, signal, code } = await child;
      if (signal) return 128 + constants.signals[signal];
      if (exitCode !== undefined) return exitCode;
      throw cannotStart(program, code, "Check its name, and that it is installed and on PATH.");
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
function startWitness(): Subprocess {
  return launch("cat", { env: process.env, stdout: "ignore", stderr: "ignore" });
}

/** execa takes any descriptor, although its types know only the standard ones. */
function descriptorOf<Standard extends 0 | 1 | 2>(stream: Readable | Writable): Standard | undefined {
  return "fd" in stream && typeof stream.fd === "number" ? (stream.fd as Standard) : undefined;
}
