import { taskStatusSchema, upidSchema } from "../../pve/tasks.ts";
import { type Ask, dataOf, isLost, type Reply, read, withData } from "./api.ts";

export interface TaskTimings {
  /** Between polls of a task. The providers' own 1 or 2 s would leave a storage idle after each copy. */
  readonly pollMs: number;
  /** A task that cannot be polled for this long has died with its node. */
  readonly lostAfterMs: number;
  /** A client that has not polled for this long has given up. */
  readonly silentAfterMs: number;
  /** HA's manager and the node's own each take a round of ten seconds before a move begins. */
  readonly haRoundsMs: number;
  /** Before each repeat of a write; there are no more repeats than pauses. */
  readonly repeatPausesMs: readonly number[];
}

/** What it takes to follow the tasks of one run. */
export interface TaskWatch {
  /** By the id of their first task. */
  readonly tasks: Map<string, FollowedTask>;
  readonly patience: TaskTimings;
  readonly closed: AbortSignal;
  readonly say: (message: string) => void;
}

export const PATIENCE: TaskTimings = {
  pollMs: 200,
  lostAfterMs: 15_000,
  silentAfterMs: 10_000,
  haRoundsMs: 90_000,
  repeatPausesMs: [1_000, 3_000, 10_000, 20_000, 30_000],
};

const STORAGE_WAIT = /cfs-lock 'storage-.*got lock request timeout|pve-storage-.*got timeout/;
const OTHER_LOCK = /\b(VM|CT) is locked \(|can't lock file .*got timeout|got lock request timeout/;

/** Whether a storage's lock was never got, so that the step under it has not begun. */
export function waitedInVain(failure: string): boolean {
  return STORAGE_WAIT.test(failure);
}

export function lockIn(failure: string): "storage" | "other" | undefined {
  if (waitedInVain(failure) || /'storage-.*locked command/.test(failure)) return "storage";
  return OTHER_LOCK.test(failure) ? "other" : undefined;
}

export function upidIn(reply: Reply): string | undefined {
  return dataOf(reply, upidSchema) ?? undefined;
}

export function taskPath(upid: string): string {
  return `/nodes/${encodeURIComponent(upid.split(":")[1] ?? "")}/tasks/${encodeURIComponent(upid)}`;
}

/** Ends early when `signal` fires. A test cannot advance the clock of node:timers/promises. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", end);
  });
}

/** The task's exit status. Undefined if it was lost, or the gate has closed. */
export async function endOf(
  upid: string,
  ask: Ask,
  { patience: { pollMs, lostAfterMs }, closed }: TaskWatch,
  whileRunning: () => Promise<void>,
): Promise<string | undefined> {
  let heardAt = Date.now();
  for (let wait = pollMs / 8; !closed.aborted; wait = Math.min(wait * 2, pollMs)) {
    const task = await read(ask, `${taskPath(upid)}/status`, taskStatusSchema);
    if (task && task.status !== "running") return task.exitstatus ?? "";
    if (task) heardAt = Date.now();
    else if (Date.now() - heardAt >= lostAfterMs) break;
    await Promise.all([task && whileRunning(), pause(wait, closed)]);
  }
  return undefined;
}

/** Asks again while replies are lost. A provider takes one failed poll for a failed task, and forgets its guest. */
export function persistent(ask: Ask, { patience, closed }: TaskWatch): Ask {
  return async (path) => {
    for (const end = Date.now() + patience.lostAfterMs; Date.now() < end && !closed.aborted; ) {
      const reply = await ask(path).catch(() => undefined);
      if (reply && !isLost(reply)) return reply;
      await pause(patience.pollMs, closed);
    }
    return ask(path);
  };
}

/** A write as its client sees it: one task, however often the gate repeats it, and whatever has to follow it. */
export class FollowedTask {
  /** Until then, a failure on a lock is not the last word. */
  isSettled = false;
  /** The exit status to give in place of PVE's, where what followed the task has ended otherwise. */
  ending: string | undefined;
  /** The guest that it makes, for as long as the client has not heard of that. */
  unclaimed: number | undefined;
  #polled = new AbortController();

  /** @param goesOn Whether the work outlasts the task. */
  constructor(
    public upid: string,
    private readonly goesOn: boolean,
  ) {}

  /** Answers a poll of the first task with the status of the latest. */
  async status(ask: Ask): Promise<Reply> {
    this.#polled.abort();
    const { upid } = this;
    const reply = await ask(`${taskPath(upid)}/status`);
    const { exitstatus, ...task } = dataOf(reply, taskStatusSchema) ?? {};
    if (exitstatus === undefined) return reply;
    const isRunning = upid !== this.upid || (!this.isSettled && (this.goesOn || lockIn(exitstatus)));
    if (isRunning) return withData(reply, { ...task, status: "running" });
    this.unclaimed = undefined;
    return this.ending ? withData(reply, { ...task, exitstatus: this.ending }) : reply;
  }

  /** Waits for the next poll. A clone repeated for a client that has left would be a guest outside state. */
  async isAwaited({ silentAfterMs }: TaskTimings, closed: AbortSignal): Promise<boolean> {
    const polled = new AbortController();
    this.#polled = polled;
    await pause(silentAfterMs, AbortSignal.any([polled.signal, closed]));
    return polled.signal.aborted;
  }
}

/** The reply to a poll with `WARNINGS: n` turned into `OK`, if that is what it says. */
export function withoutWarnings(reply: Reply): Reply | undefined {
  const task = dataOf(reply, taskStatusSchema);
  return /^WARNINGS: \d+$/.test(task?.exitstatus ?? "") ? withData(reply, { ...task, exitstatus: "OK" }) : undefined;
}
