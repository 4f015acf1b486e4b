/** Its limit, and the lane that it avoids, may change while it waits. */
export interface Claim {
  readonly lane: string;
  /** How many may be in the lane, this one included: 1 excludes all others, `Infinity` only those that exclude it. */
  readonly limit: number;
  /** A lane that must be empty when the job starts. Others may enter it afterwards. */
  readonly avoids?: string | undefined;
}

export interface Job<Kind extends Claim = Claim> {
  /** At most one for each lane. */
  readonly claims: readonly Kind[];
  /** When it was first asked for. A repeated job keeps this, and so its place. */
  readonly since: number;
  /** An earlier time that decides its place instead, if it carries on the work of an earlier job. */
  readonly rank?: number | undefined;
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

  get running(): OwnJob[] {
    return [...this.#running];
  }

  /** Oldest first. */
  get waiting(): readonly OwnJob[] {
    return this.#waiting;
  }

  /** Returns the jobs that may start now. */
  add(job: OwnJob): OwnJob[] {
    this.#waiting = [...this.#waiting, job].sort((a, b) => (a.rank ?? a.since) - (b.rank ?? b.since));
    return this.admit();
  }

  /** Ends a job, running or waiting, and returns the jobs that may start now. */
  remove(job: OwnJob): OwnJob[] {
    this.#running.delete(job);
    this.#waiting = this.#waiting.filter((other) => other !== job);
    return this.admit();
  }

  /** Whether the running jobs leave room for this claim. */
  hasRoom(claim: Claim): boolean {
    return fits(claim, claimsOf(this.#running));
  }

  /** Returns the jobs that may start now, as after a limit has risen. */
  admit(): OwnJob[] {
    const started: OwnJob[] = [];
    const held = claimsOf(this.#running);
    const kept: Claim[] = [];
    for (const job of this.#waiting) {
      const { claims } = job;
      // One that waits behind another waiter keeps no place: it would block lanes that it is far from using.
      if (!claims.every((claim) => fits(claim, kept) && !kept.some((other) => avoidEachOther(claim, other)))) continue;
      const hasRoom = claims.every((claim) => fits(claim, [...held, ...kept]));
      const avoided = claims.flatMap(({ avoids }) => (avoids ? [{ lane: avoids, limit: 1 }] : []));
      const starts = hasRoom && avoided.every((claim) => fits(claim, held));
      if (starts) started.push(job);
      // The lanes that it avoids are kept empty only once nothing else is in its way.
      (starts ? held : kept).push(...claims, ...(hasRoom && !starts ? avoided : []));
    }
    for (const job of started) this.#running.add(job);
    this.#waiting = this.#waiting.filter((job) => !this.#running.has(job));
    return started;
  }
}

function fits(claim: Claim, present: readonly Claim[]): boolean {
  const others = present.filter(({ lane }) => lane === claim.lane);
  return [claim, ...others].every(({ limit }) => others.length < limit);
}

function avoidEachOther(a: Claim, b: Claim): boolean {
  return a.avoids === b.lane && b.avoids === a.lane;
}

function claimsOf(jobs: Iterable<Job>): Claim[] {
  return [...jobs].flatMap((job) => job.claims);
}
