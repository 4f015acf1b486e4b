/** How long PVE waits for a storage's lock. */
const LOCK_TIMEOUT_MS = 10_000;
/** The rest of that time is left for a storage that slows down further. */
const LONGEST_LOCK_MS = 6_000;
export const MOST_COPIES = 8;
/** After this many copies a number that was rejected is tried again, since a backup may have spoilt its trial. */
export const RETRY_AFTER = 30;
/** One more copy slows down whoever holds the lock, by about this much. */
const SLOWDOWN = 1.5;
/** One more copy pays if it adds this share of what each of the others gives. */
const LEAST_GAIN = 1 / 3;
/** A copy that spends more of its time on the lock leaves nobody else a chance to take it. */
const MOST_LOCK_SHARE = 0.5;
/** The time of a shorter copy is mostly that of polling. */
const SHORTEST_COPY_MS = 1_000;
/** A copy counts for a number of copies only if its mean was this close to that number. */
const MOST_MIXED = 0.25;
/** A greater factor between two like copies is no noise. */
const MOST_CHANGE = 1.5;
const SIZES_KEPT = 8;

/** The throughput of the whole storage while it copied guests of one size. */
interface Rate {
  readonly bytes: number;
  readonly bytesPerMs: number;
  /** The time that each spent on the lock, for all its disks. */
  readonly lockMs: number;
}

/** What was measured with one number of copies at once. */
interface Level {
  /** The latest first. */
  readonly rates: readonly Rate[];
  /** How long a copy waits for the lock and holds it, at a stretch. */
  readonly stretchMs: number;
}

/** All that is known of one storage. */
export interface Tuning {
  /** For one copy at a time, for two, and so on. */
  readonly levels: readonly Level[];
  /** One below the number at which the lock last became slow. */
  readonly ceiling: number;
  /** Whether copies keep the lock so busy that another write would not get it. */
  readonly isLockBusy: boolean;
  /** Since the last retry or setback. */
  readonly copiesDone: number;
}

export const UNTUNED: Tuning = { levels: [], ceiling: MOST_COPIES, isLockBusy: false, copiesDone: 0 };

/** A copy that has ended well. */
export interface CopySample {
  readonly bytes: number;
  readonly ms: number;
  /** The mean number of copies onto the storage meanwhile, itself included. */
  readonly copies: number;
  /** The part of `ms` that went on the lock, if the task's log showed it. */
  readonly lockMs: number | undefined;
}

/** Climbs from one copy for as long as each step has paid and the lock has time to spare, and tries one step more. */
export function limitOf({ levels, ceiling }: Tuning): number {
  let limit = 1;
  while (limit < ceiling && mayAdd(limit, levels[limit - 1], levels[limit])) limit++;
  return limit;
}

/** Whether the lock, and not the throughput, keeps the limit from rising. */
export function isLimitedByLock(tuning: Tuning): boolean {
  const limit = limitOf(tuning);
  const level = tuning.levels[limit - 1];
  return tuning.isLockBusy || (level !== undefined && isLockFull(limit, level));
}

function isLockFull(copies: number, { stretchMs, rates }: Level): boolean {
  if ((stretchMs * SLOWDOWN * (copies + 1)) / copies > LONGEST_LOCK_MS) return true;
  // The lock is unfair, so one copy may have to wait until all the others have allocated all their disks.
  return (rates[0]?.lockMs ?? 0) * SLOWDOWN * copies > LOCK_TIMEOUT_MS;
}

function mayAdd(copies: number, level: Level | undefined, next: Level | undefined): boolean {
  const [latest] = level?.rates ?? [];
  if (!level || !latest || isLockFull(copies, level)) return false;
  // A disk's size says little of its data, so guests of one size are compared where there are any.
  const alike = (rate: Rate): Rate | undefined => level.rates.find(({ bytes }) => bytes === rate.bytes);
  const tried = next?.rates.find(alike) ?? next?.rates[0];
  return !tried || tried.bytesPerMs >= (alike(tried) ?? latest).bytesPerMs * (1 + LEAST_GAIN / copies);
}

/** The lock was slow or timed out with this many copies. The storage is not the one that was measured, so it starts anew. */
export function afterSetback({ ceiling }: Tuning, copies: number): Tuning {
  return { ...UNTUNED, ceiling: Math.max(1, Math.min(ceiling, Math.round(copies) - 1)), isLockBusy: true };
}

/** A running copy has spent `ms` on the lock at a stretch. A slow lock counts at once, and a quick one by halves. */
export function afterLock(tuning: Tuning, copies: number, ms: number): Tuning {
  if (ms > LONGEST_LOCK_MS) return afterSetback(tuning, copies);
  return withLevel(tuning, copies, (level) => ({ ...level, stretchMs: Math.max(ms, (level.stretchMs + ms) / 2) }));
}

export function afterCopy(tuning: Tuning, { bytes, ms, copies, lockMs }: CopySample): Tuning {
  if (ms < SHORTEST_COPY_MS) return tuning;
  if (lockMs !== undefined && lockMs > ms * MOST_LOCK_SHARE) return afterSetback(tuning, copies);
  const measured = afterRate(tuning, copies, { bytes, bytesPerMs: (bytes * copies) / ms, lockMs: lockMs ?? 0 });
  const limit = limitOf(measured);
  if (tuning.copiesDone + 1 >= RETRY_AFTER) return { ...UNTUNED, levels: measured.levels.slice(0, limit) };
  const hasEased = Math.round(copies) === 1 && lockMs !== undefined && lockMs <= LONGEST_LOCK_MS;
  return {
    ceiling: measured.ceiling,
    // What lies above a step that does not pay is no longer measured, and would grow stale.
    levels: measured.levels.slice(0, limit + 1),
    isLockBusy: tuning.isLockBusy && !hasEased,
    copiesDone: tuning.copiesDone + 1,
  };
}

function afterRate(tuning: Tuning, copies: number, rate: Rate): Tuning {
  const whole = Math.floor(copies + MOST_MIXED);
  const isMixed = copies - whole > MOST_MIXED;
  const known = tuning.levels.slice(0, whole).map(({ rates }) => rates.find(({ bytes }) => bytes === rate.bytes));
  const ratio = rate.bytesPerMs / (known.findLast(Boolean) ?? rate).bytesPerMs;
  const isTrial = !isMixed && !known[whole - 1];
  let valid = tuning;
  // The storage has changed its speed, so the levels can no longer be compared. Or it cannot take this many copies.
  if (ratio < 1 / MOST_CHANGE || (ratio > MOST_CHANGE && !isMixed && !isTrial)) {
    const levels = tuning.levels.slice(0, 1).map((level) => ({ ...level, rates: [] }));
    valid = { ...tuning, levels, ceiling: isTrial ? Math.min(tuning.ceiling, whole - 1) : tuning.ceiling };
  }
  return isMixed ? valid : withLevel(valid, whole, (level) => withRate(level, rate));
}

function withRate(level: Level, { bytes, bytesPerMs, lockMs }: Rate): Level {
  const earlier = level.rates.find((rate) => rate.bytes === bytes);
  const mean = { bytes, bytesPerMs: meanOf(bytesPerMs, earlier?.bytesPerMs), lockMs: meanOf(lockMs, earlier?.lockMs) };
  return { ...level, rates: [mean, ...level.rates.filter((rate) => rate !== earlier)].slice(0, SIZES_KEPT) };
}

function meanOf(latest: number, earlier = latest): number {
  return (latest + earlier) / 2;
}

/** A level says something only beside the one below it, so none is kept past a gap. */
function withLevel(tuning: Tuning, copies: number, change: (level: Level) => Level): Tuning {
  if (copies > Math.min(tuning.levels.length + 1, MOST_COPIES)) return tuning;
  const level = change(tuning.levels[copies - 1] ?? { rates: [], stretchMs: 0 });
  return { ...tuning, levels: tuning.levels.toSpliced(copies - 1, 1, level) };
}
