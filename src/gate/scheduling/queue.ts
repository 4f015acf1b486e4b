import { groupBy, remember } from "../../support/collections.ts";
import type { Pace } from "./pace.ts";
import { type Claim, type Job, Scheduler } from "./scheduler.ts";

export interface Need extends Claim {
  /** Copying onto a storage, briefly holding its lock, or using a guest. */
  readonly kind: "copy" | "lock" | "guest";
  /** For people: `ceph`, `local-lvm on alder`, `guest 9001`. */
  readonly label: string;
  /** That of its storage. */
  readonly pace?: Pace;
  /** For estimates, where `limit` dips for moments. */
  readonly usualLimit?: number;
}

export interface Work extends Job<Need> {
  /** For people: `copying` and `104`. */
  readonly verb: string;
  readonly subject: string;
  /** How long after `since` the client gives up. */
  readonly patienceMs?: number;
}

interface QueuedWork extends Work {
  readonly start: () => void;
  startedAt?: number;
}

/** A lane that somebody waits for. */
export interface Backlog {
  readonly need: Need;
  readonly limit: number;
  readonly running: readonly (Work & { readonly startedAt?: number })[];
  readonly waiting: readonly Work[];
  /** The mean time for which the lane has been held. */
  readonly usualMs: number | undefined;
}

/** The scheduler, for callers that await their turn. */
export class Queue {
  readonly totals = { copies: 0, locks: 0, waited: 0, longestWaitMs: 0 };
  readonly #scheduler = new Scheduler<QueuedWork>();
  readonly #history = new Map<string, { count: number; totalMs: number }>();

  /** Runs `action` in its turn, and frees the lanes however it ends. Undefined if `abandoned` fires before that turn. */
  async hold<Result>(work: Work, abandoned: AbortSignal, action: () => Promise<Result>): Promise<Result | undefined> {
    if (abandoned.aborted) return undefined;
    let wake = (): void => {};
    const turn = new Promise<void>((resolve) => {
      wake = resolve;
    });
    const entry: QueuedWork = { ...work, start: wake };
    const queuedAt = Date.now();
    abandoned.addEventListener("abort", wake);
    try {
      this.#start(this.#scheduler.add(entry));
      const waits = entry.startedAt === undefined;
      await turn;
      if (abandoned.aborted) return undefined;
      this.#count(work, waits, Date.now() - queuedAt);
      const result = await action();
      this.#time(entry);
      return result;
    } finally {
      abandoned.removeEventListener("abort", wake);
      this.#start(this.#scheduler.remove(entry));
    }
  }

  /** To be called when a limit may have risen. */
  reconsider(): void {
    this.#start(this.#scheduler.admit());
  }

  backlogs(): Backlog[] {
    const scheduler = this.#scheduler;
    const blocked = scheduler.waiting.flatMap((work) => {
      const need = work.claims.find((claim) => !scheduler.hasRoom(claim)) ?? work.claims[0];
      return need ? [{ need, work }] : [];
    });
    return [...groupBy(blocked, ({ need }) => need.lane)].flatMap(([lane, group]) => {
      const [need, history] = [group[0]?.need, this.#history.get(lane)];
      if (!need) return [];
      return {
        need,
        limit: need.usualLimit ?? need.limit,
        running: scheduler.running.filter(({ claims }) => claims.some((claim) => claim.lane === lane)),
        waiting: group.map(({ work }) => work),
        usualMs: history && history.totalMs / history.count,
      };
    });
  }

  #start(entries: readonly QueuedWork[]): void {
    for (const entry of entries) {
      entry.startedAt = Date.now();
      entry.start();
    }
  }

  #count({ claims }: Work, waited: boolean, waitMs: number): void {
    const { totals } = this;
    if (claims.some(({ kind }) => kind === "copy")) totals.copies++;
    else if (claims.some(({ kind }) => kind === "lock")) totals.locks++;
    if (waited) totals.waited++;
    totals.longestWaitMs = Math.max(totals.longestWaitMs, waitMs);
  }

  #time({ claims, startedAt = Date.now() }: QueuedWork): void {
    for (const { lane } of claims) {
      const history = remember(this.#history, lane, () => ({ count: 0, totalMs: 0 }));
      history.count++;
      history.totalMs += Date.now() - startedAt;
    }
  }
}
