// Waits for a guest to run and to pass the user's check.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../../support/io.ts";
import { launch } from "../../support/launch.ts";
import type { Down, Look, Running } from "./fleet.ts";

export interface Health {
  /** For the shell. Without one, a guest that runs has passed. */
  readonly command: string | undefined;
  readonly timeoutSeconds: number;
  readonly cwd: string;
  readonly env: Environment;
}

export interface Failure extends Down {
  /** The end of what the check printed last. */
  readonly output?: string;
}

const PAUSE_MS = 1000;
const OUTPUT_KEPT = 2000;

/** Repeats `attempt` until it gives no failure. Resolves to the last failure if the time is up first. */
export async function patiently<Fault extends Down>(
  { timeoutSeconds }: Health,
  interrupted: AbortSignal,
  attempt: (over: AbortSignal, last: Fault | undefined) => Promise<Fault | undefined>,
): Promise<Fault | undefined> {
  const timeUp = new AbortController();
  const timer = setTimeout(() => timeUp.abort(), timeoutSeconds * 1000);
  const over = AbortSignal.any([interrupted, timeUp.signal]);
  try {
    for (let fault: Fault | undefined; ; ) {
      fault = await attempt(over, fault);
      if (!fault || fault.isFinal) return fault;
      await sleep(PAUSE_MS, undefined, { signal: over }).catch(() => {});
      if (over.aborted) return fault;
    }
  } finally {
    clearTimeout(timer);
  }
}

/** Resolves to the exit status or the signal, and to undefined for a command that had to be ended. */
async function runCheck(
  command: string,
  { cwd, env }: Pick<Health, "cwd" | "env">,
  over: AbortSignal,
): Promise<{ ending: number | string | undefined; output: string }> {
  const hasGroups = process.platform !== "win32";
  // In a group of its own, a check that hangs can be ended with all that it has started.
  const child = launch(command, { shell: true, cwd, env, detached: hasGroups, stdin: "ignore", buffer: false });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text) => {
      output = (output + text).slice(-OUTPUT_KEPT);
    });
  // A process that it leaves behind, such as the master of an SSH connection, may hold its output open.
  const exited = once(child, "exit", { signal: over }).catch(() => undefined);
  const exit = await Promise.race([exited, child.then(({ exitCode, signal, code }) => [exitCode, signal ?? code])]);
  if (!exit && child.pid !== undefined && child.exitCode === null && child.signalCode === null)
    process.kill(hasGroups ? -child.pid : child.pid, "SIGKILL");
  await Promise.race([child, sleep(100)]);
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  return { ending: exit?.[0] ?? exit?.[1], output: output.trim() };
}

/** Resolves to where the guest runs, or to why it has not passed in time. */
export async function awaitReturn(
  address: string,
  look: Look,
  health: Health,
  interrupted: AbortSignal,
): Promise<Running | Failure> {
  let place: Running | Down = { why: "it was not looked for" };
  const failure = await patiently<Failure>(health, interrupted, async (over, last) => {
    [place = place] = await look([address]);
    if ("why" in place) return place;
    if (health.command === undefined) return undefined;
    const env = { ...health.env, TFPX_ADDRESS: address, TFPX_VMID: String(place.vmid), TFPX_NODE: place.node };
    const { ending, output } = await runCheck(health.command, { cwd: health.cwd, env }, over);
    if (ending === 0) return undefined;
    if (ending !== undefined) return { why: `it runs, but the health check ended with status ${ending}`, output };
    // An attempt that was cut short says less than one that failed.
    return last?.output !== undefined ? last : { why: "it runs, but the health check did not end", output };
  });
  return failure ?? place;
}
