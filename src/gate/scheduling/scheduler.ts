export interface Claim {
  readonly lane: string;
  /** How many may be in the lane, this one included: 1 excludes all others, `Infinity` only those that exclude it. */
  readonly limit: number;
}

export interface Job<Kind extends Claim = Claim> {
  /** At most one for each lane. */
  readonly claims: readonly Kind[];
  /** When it was first asked for. A repeated job keeps this, and so its place. */
  readonly since: number;
}

/**
 * Decides who runs. It has no clock and does no I/O.
 *
 * A job gets all its lanes at once or none, so there is no deadlock. The oldest waiter keeps a place in each of its
 * lanes, so it runs as soon as those before it have ended, and nobody starves. Whoever fits beside that may overtake.
 */
export class Scheduler<OwnJob extends Job> {
  readonly #running = new Set<OwnJob>();
  #waiting: OwnJob[] = [];
  readonly #lowered = new Map<string, number>();

  get running(): OwnJob[] {
    return [...this.#running];
  }

  /** Oldest first. */
  get waiting(): readonly OwnJob[] {
    return this.#waiting;
  }

  /** Returns the jobs that may start now. */
  add(job: OwnJob): OwnJob[] {
    this.#waiting = [...this.#waiting, job].sort((a, b) => a.since - b.since);
    return this.#admit();
  }

  /** Ends a job, running or waiting, and returns the jobs that may start now. */
  remove(job: OwnJob): OwnJob[] {
    this.#running.delete(job);
    this.#waiting = this.#waiting.filter((other) => other !== job);
    return this.#admit();
  }

  limitOf({ lane, limit }: Claim): number {
    return Math.min(limit, this.#lowered.get(lane) ?? limit);
  }

  /** Takes one place from the lane for good, unless it is the last. Says whether it did. */
  lower(claim: Claim): boolean {
    const limit = this.limitOf(claim);
    if (limit > 1) this.#lowered.set(claim.lane, limit - 1);
    return limit > 1;
  }

  /** Whether the running jobs leave room for this claim. */
  hasRoom(claim: Claim): boolean {
    return this.#fits(claim, claimsOf(this.#running));
  }

  #admit(): OwnJob[] {
    const started: OwnJob[] = [];
    const held = claimsOf(this.#running);
    const kept: Claim[] = [];
    for (const job of this.#waiting) {
      // One that waits behind another waiter keeps no place: it would block lanes that it is far from using.
      if (!job.claims.every((claim) => this.#fits(claim, kept))) continue;
      const starts = job.claims.every((claim) => this.#fits(claim, [...held, ...kept]));
      (starts ? held : kept).push(...job.claims);
      if (starts) started.push(job);
    }
    for (const job of started) this.#running.add(job);
    this.#waiting = this.#waiting.filter((job) => !this.#running.has(job));
    return started;
  }

  #fits(claim: Claim, present: readonly Claim[]): boolean {
    const others = present.filter(({ lane }) => lane === claim.lane);
    return [claim, ...others].every((each) => others.length < this.limitOf(each));
  }
}

function claimsOf(jobs: Iterable<Job>): Claim[] {
  return [...jobs].flatMap((job) => job.claims);
}
