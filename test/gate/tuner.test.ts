import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Pace } from "../../src/gate/scheduling/pace.ts";
import {
  afterCopy,
  afterSetback,
  limitOf,
  MOST_COPIES,
  RETRY_AFTER,
  UNTUNED,
} from "../../src/gate/scheduling/tuner.ts";
import { FAST_TIMING, SLOW_TIMING } from "../simulator/timing.ts";
import { runBatch } from "./storage-model.ts";

const BATCH = { count: 12, disks: [0, 8, 4] };
/** The seconds that trying one more copy may lose on the lock. */
const ONE_TRIAL = 10;
const RUNS = { seed: 7, numRuns: Number(process.env.TUNER_RUNS ?? 60) };

const tenths = (min, max) => fc.integer({ min: min * 10, max: max * 10 }).map((count) => count / 10);
const storage = (changes) =>
  fc.record({
    copyPerGib: tenths(0.1, 4),
    fullSpeedCopies: fc.integer({ min: 1, max: 10 }),
    lockHold: tenths(0, 4),
    lockHoldPerCopy: tenths(0, 2),
    ...changes,
  });
const quickLock = { copyPerGib: tenths(2, 4), lockHold: tenths(0, 0.3), lockHoldPerCopy: tenths(0, 0.1) };
const anyDisks = fc.constantFrom([8], [0, 8], [0, 8, 4], [8, 4, 0], [0, 0, 6, 6]);

function twoBatches(timing, batch = BATCH) {
  const first = runBatch(() => timing, batch);
  return [first, runBatch(() => timing, { ...batch, tuning: first.tuning })];
}

describe("on any storage", () => {
  test("no lock times out, and no batch is much slower than one copy at a time", () =>
    fc.assert(
      fc.property(storage(), anyDisks, (timing, disks) => {
        const serial = runBatch(() => timing, { count: 12, disks, fixed: 1 });
        for (const { timeouts, seconds, most } of twoBatches(timing, { count: 12, disks })) {
          expect(timeouts).toEqual([]);
          expect(most).toBeLessThanOrEqual(MOST_COPIES);
          expect(seconds).toBeLessThanOrEqual(serial.seconds * 1.05 + ONE_TRIAL);
        }
      }),
      RUNS,
    ));

  test("whose lock is quick, the limit settles at the number of copies that run at full speed", () =>
    fc.assert(
      fc.property(storage({ ...quickLock, fullSpeedCopies: fc.integer({ min: 1, max: 4 }) }), (timing) => {
        const { limit } = runBatch(() => timing, { count: 24, disks: [0, 12] });
        expect(limit).toBe(timing.fullSpeedCopies);
      }),
      RUNS,
    ));

  test("that turns slow mid-run, only copies that were running by then can time out, and the limit falls", () =>
    fc.assert(
      fc.property(
        storage({ ...quickLock, fullSpeedCopies: fc.integer({ min: 2, max: 6 }) }),
        storage({ fullSpeedCopies: fc.constant(1), copyPerGib: tenths(3, 5), lockHold: tenths(1, 2) }),
        fc.nat(60),
        (fast, slow, turnsAt) => {
          const { tuning, limit } = runBatch(() => fast, BATCH);
          expect(limit).toBeGreaterThan(1);
          const run = runBatch((now) => (now < turnsAt ? fast : slow), { ...BATCH, count: 28, tuning });
          expect(run.timeouts.filter(({ startedAt }) => startedAt >= turnsAt)).toEqual([]);
          expect(run.limit).toBeLessThanOrEqual(2);
        },
      ),
      RUNS,
    ));
});

test("on the fast model a second batch is as quick as the best fixed number", () => {
  const [, second] = twoBatches(FAST_TIMING);
  expect(second.limit).toBe(3);
  expect(second.seconds).toBeLessThan(runBatch(() => FAST_TIMING, { ...BATCH, fixed: 3 }).seconds * 1.05);
});

test("on the slow model a second batch makes one copy at a time", () => {
  expect(twoBatches(SLOW_TIMING)[1].most).toBe(1);
});

test("a lock that is too slow for a second copy is not excused by a later disk that takes it only once", () => {
  const timing = { ...SLOW_TIMING, lockHold: 1.2 };
  expect(twoBatches(timing).map(({ most }) => most)).toEqual([1, 1]);
});

test("a storage that was fast last time and is slow now has no timeout, where the old number has", () => {
  const { tuning } = runBatch(() => ({ ...FAST_TIMING, fullSpeedCopies: 6, lockHoldPerCopy: 0 }), {
    ...BATCH,
    count: 24,
  });
  expect(limitOf(tuning)).toBeGreaterThanOrEqual(5);
  expect(runBatch(() => SLOW_TIMING, { ...BATCH, tuning })).toMatchObject({ timeouts: [], limit: 1 });
  expect(runBatch(() => SLOW_TIMING, { ...BATCH, fixed: limitOf(tuning) }).timeouts).not.toEqual([]);
});

test("a storage that has become fast again is found out", () => {
  const tuning = afterSetback(UNTUNED, 1);
  expect(runBatch(() => FAST_TIMING, { ...BATCH, count: RETRY_AFTER - 1, tuning }).most).toBe(1);
  expect(runBatch(() => FAST_TIMING, { ...BATCH, count: RETRY_AFTER + 12, tuning }).limit).toBe(3);
});

test("copies that do little but allocate stay alone, and count as keeping the lock busy", () => {
  const run = runBatch(() => ({ ...SLOW_TIMING, lockHold: 0.6, copyPerGib: 0.01 }), BATCH);
  expect([run.most, run.tuning.isLockBusy]).toEqual([1, true]);
  expect(runBatch(() => SLOW_TIMING, { ...BATCH, tuning: run.tuning }).tuning.isLockBusy).toBe(false);
});

test("a large empty disk, which is copied in no time, does not make two copies look faster than one", () => {
  const samples = [
    { bytes: 8, ms: 10_000, copies: 1 },
    { bytes: 8, ms: 20_000, copies: 2 },
    { bytes: 500, ms: 20_000, copies: 2 },
  ];
  expect(limitOf(samples.reduce(afterCopy, UNTUNED))).toBe(1);
});

test("a limit that falls because of a copy's whole time on the lock says so", () => {
  const said = [];
  const known = afterCopy(UNTUNED, { bytes: 1, ms: 60_000, copies: 1 });
  const pace = new Pace(known, undefined, (...news) => said.push(news));
  const copy = pace.begin(2, 0);
  for (let disk = 0; disk < 5; disk++) {
    pace.observe(copy, "allocating", disk * 10_000);
    pace.observe(copy, "filling", disk * 10_000 + 1_500);
  }
  pace.end(copy, 60_000, { isDone: true });
  expect(said).toEqual([[1, "its lock is slow"]]);
});

test("a given number wins over what was measured", () => {
  const [{ tuning }] = twoBatches(FAST_TIMING);
  expect([1, 5].map((fixed) => runBatch(() => FAST_TIMING, { ...BATCH, tuning, fixed }).most)).toEqual([1, 5]);
});

test("a copy whose log tells nothing keeps the next one back only for a moment", () => {
  const pace = new Pace(afterCopy(UNTUNED, { bytes: 1, ms: 9_000, copies: 1 }), undefined, () => {});
  const copy = pace.begin(1, 0);
  const placesAt = (now) => {
    pace.observe(copy, "starting", now);
    return pace.places;
  };
  expect([1_000, 2_000].map(placesAt)).toEqual([1, 2]);
});
