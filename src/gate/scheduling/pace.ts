import { afterCopy, afterLock, afterSetback, isLimitedByLock, limitOf, type Tuning } from "./tuner.ts";

/** A copy allocates each disk under the storage's lock, and then fills it without. `starting` has shown neither yet. */
export type Phase = "starting" | "allocating" | "filling";

/** A waiter tries the lock once a second, so it can miss a shorter gap between two allocations. */
const GAP_MS = 1_000;
/** A copy that has shown no phase by then has a log that does not tell. */
const STARTING_MS = 1_500;

/** One copy, for as long as it runs. */
export interface Copy {
  readonly bytes: number;
  readonly startedAt: number;
  /** The storage's `copyMs` at its start. */
  readonly copyMsBefore: number;
  phase: Phase | "unknown";
  phaseSince: number;
  stretchMs: number;
  /** A later disk that is quick to allocate says nothing of the next copy's slowest. */
  longestStretchMs: number;
  lockMs: number | undefined;
}

/** Measures the copies onto one storage, and says how many may run. It has no clock and does no I/O. */
export class Pace {
  readonly #running = new Set<Copy>();
  /** The running times of all copies, added up until `#countedAt`. */
  #copyMs = 0;
  #countedAt = 0;

  /**
   * @param fixed The user's own limit, which only a timeout lowers.
   * @param announce Hears of each new limit.
   */
  constructor(
    public tuning: Tuning,
    private fixed: number | undefined,
    private readonly announce: (limit: number, reason: string) => void,
  ) {}

  get limit(): number {
    return this.fixed ?? limitOf(this.tuning);
  }

  /** The limit for copies that cannot be measured. */
  get blindLimit(): number {
    return this.fixed ?? 1;
  }

  /** How many may run just now. A copy joins only when the others have left the lock, and so have shown how slow it is. */
  get places(): number {
    const settled = [...this.#running].filter(({ phase }) => phase === "filling" || phase === "unknown");
    return this.fixed ?? Math.min(this.limit, settled.length + 1);
  }

  begin(bytes: number, now: number): Copy {
    const times = { startedAt: now, copyMsBefore: this.#count(now), phaseSince: now };
    const copy: Copy = { bytes, phase: "starting", ...times, stretchMs: 0, longestStretchMs: 0, lockMs: undefined };
    this.#running.add(copy);
    return copy;
  }

  observe(copy: Copy, phase: Phase, now: number): void {
    if (phase === "starting") {
      if (copy.phase === "starting" && now - copy.startedAt >= STARTING_MS) copy.phase = "unknown";
      return;
    }
    if (phase === copy.phase) return;
    const spentMs = now - copy.phaseSince;
    if (copy.phase === "filling" && spentMs >= GAP_MS) copy.stretchMs = 0;
    if (copy.phase === "allocating") {
      copy.stretchMs += spentMs;
      copy.lockMs = (copy.lockMs ?? 0) + spentMs;
      if (copy.stretchMs > copy.longestStretchMs) {
        copy.longestStretchMs = copy.stretchMs;
        this.#retune(afterLock(this.tuning, this.#running.size, copy.stretchMs), "its lock is slow");
      }
    }
    [copy.phase, copy.phaseSince] = [phase, now];
  }

  /** A copy that failed says nothing of the storage's speed. */
  end(copy: Copy, now: number, { isDone }: { isDone: boolean }): void {
    const ms = now - copy.startedAt;
    const copies = (this.#count(now) - copy.copyMsBefore) / ms;
    if (isDone) {
      this.observe(copy, "filling", now);
      const tuning = afterCopy(this.tuning, { bytes: copy.bytes, ms, copies, lockMs: copy.lockMs });
      this.#retune(tuning, isLimitedByLock(tuning) ? "its lock is slow" : "more copies at once were no faster");
    }
    this.#running.delete(copy);
  }

  /** A write has waited for the lock in vain. If it is a copy, it has not been ended yet. */
  timedOut(): void {
    const before = this.limit;
    if (this.fixed) this.fixed = Math.max(1, this.fixed - 1);
    this.#retune(afterSetback(this.tuning, this.#running.size), "its lock timed out", before);
  }

  #retune(tuning: Tuning, whyLower: string, before = this.limit): void {
    this.tuning = tuning;
    if (this.limit !== before) this.announce(this.limit, this.limit > before ? "it keeps up" : whyLower);
  }

  #count(now: number): number {
    this.#copyMs += this.#running.size * (now - this.#countedAt);
    this.#countedAt = now;
    return this.#copyMs;
  }
}
