import { groupBy } from "../../support/collections.ts";
import { counted, listed } from "../../support/text.ts";
import type { Backlog, Queue } from "./queue.ts";

/** A shorter wait is over before a person has read about it. */
const WORTH_TELLING_MS = 1_000;

export function duration(ms: number): string {
  return ms < 90_000 ? `${Math.max(1, Math.round(ms / 1000))} s` : `${Math.round(ms / 60_000)} min`;
}

/** Turns the queue into lines for a person, each said once. */
export class Progress {
  readonly #lastTold = new Map<string, string>();
  readonly #warned = new Set<string>();

  news(backlogs: readonly Backlog[], now: number): string[] {
    return backlogs.flatMap((backlog) => [...this.#status(backlog, now), ...this.#warning(backlog, now)]);
  }

  #status(backlog: Backlog, now: number): string[] {
    const { need, running, waiting, usualMs } = backlog;
    if (waiting.every(({ since }) => now - since < WORTH_TELLING_MS)) return [];
    const doing = [...groupBy(running, ({ verb }) => verb)].map(
      ([verb, works]) => `${verb} ${listed(works.map(({ subject }) => subject))}`,
    );
    const status = `${need.label}: ${[...doing, `${waiting.length} queued`].join(", ")}`;
    if (this.#lastTold.get(need.lane) === status) return [];
    this.#lastTold.set(need.lane, status);
    if (usualMs === undefined) return [status];
    return [`${status}, about ${duration(timeUntilDone(backlog, waiting.length - 1, now))}`];
  }

  #warning(backlog: Backlog, now: number): string[] {
    const { need, waiting } = backlog;
    const late = waiting.filter(
      ({ since, patienceMs = Number.POSITIVE_INFINITY }, place) =>
        now - since + timeUntilDone(backlog, place, now) > patienceMs,
    );
    const [first] = late;
    if (!first || this.#warned.has(need.lane)) return [];
    this.#warned.add(need.lane);
    const inTime = Math.max(1, waiting.indexOf(first));
    return [
      `warning: the queue for ${need.label} will outlast the provider's deadline of ${duration(first.patienceMs ?? 0)} ` +
        `for ${listed(late.map(({ subject }) => subject))}, and a guest whose deadline passes during its copy is left ` +
        `outside state. Apply again with -parallelism=${inTime}, or raise the resource's timeout.`,
    ];
  }
}

/** For the waiter at `place`. Until a job has ended, the time that the running ones have taken so far is the best guess. */
function timeUntilDone({ running, limit, usualMs = 0 }: Backlog, place: number, now: number): number {
  const elapsed = Math.max(0, ...running.map(({ startedAt = now }) => now - startedAt));
  const each = Math.max(usualMs, elapsed);
  return each - elapsed + each * (1 + Math.floor(place / limit));
}

/** Nothing, if no request needed a storage or had to wait. */
export function summaryOf({ copies, locks, waited, longestWaitMs }: Queue["totals"], repeats: number): string[] {
  if (copies + locks + waited === 0) return [];
  const done = `${copies} ${copies === 1 ? "copy" : "copies"} and ${counted(locks, "other storage operation")}`;
  const held = waited === 0 ? "none had to wait" : `${waited} waited, at most ${duration(longestWaitMs)}`;
  return [`the gate scheduled ${done}; ${held}${repeats > 0 ? `; ${counted(repeats, "repeat")} after a lock` : ""}`];
}
