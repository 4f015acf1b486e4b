import fc from "fast-check";
import { expect, test } from "vitest";
import { Scheduler } from "../../src/gate/scheduling/scheduler.ts";

const ANY = Number.POSITIVE_INFINITY;
const job = (since, lanes) => ({ since, claims: Object.entries(lanes).map(([lane, limit]) => ({ lane, limit })) });

const claims = fc.uniqueArray(
  fc.oneof(
    fc.constantFrom({ lane: "ceph", limit: 1 }, { lane: "nvme", limit: 3 }, { lane: "nas", limit: 2 }),
    fc.record({ lane: fc.constantFrom("9000", "9001"), limit: fc.constantFrom(1, ANY) }),
  ),
  { selector: ({ lane }) => lane, minLength: 1, maxLength: 4 },
);
const jobs = fc.array(
  fc.record({
    claims,
    since: fc.nat(40),
    takes: fc.integer({ min: 1, max: 12 }),
    leavesAfter: fc.option(fc.nat(20), { freq: 2, nil: ANY }),
  }),
  { maxLength: 40, size: "max" },
);

/** Runs the jobs on a clock of whole ticks, calling `observe` after every decision. */
function simulate(given, observe = () => {}) {
  const scheduler = new Scheduler();
  const all = given.map((each) => ({ ...each }));
  for (let now = 0; now <= 40 + 12 * all.length; now++) {
    const start = (started) => {
      for (const each of started) each.startedAt = now;
      observe(scheduler, started);
    };
    for (const each of all) {
      if (each.since === now) start(scheduler.add(each));
      const isOver = each.startedAt === undefined ? each.since + each.leavesAfter : each.startedAt + each.takes;
      if (isOver !== now) continue;
      each.endedAt = now;
      start(scheduler.remove(each));
    }
  }
  return { scheduler, all };
}

const holds = (property) => fc.assert(fc.property(jobs, property), { seed: 7, numRuns: 200 });

test("no job starts in a lane that is full for it or for one that is in it", () =>
  holds((given) => {
    simulate(given, (scheduler, started) => {
      for (const { lane } of started.flatMap((each) => each.claims)) {
        const present = scheduler.running.flatMap((each) => each.claims).filter((claim) => claim.lane === lane);
        expect(present.length).toBeLessThanOrEqual(Math.min(...present.map((claim) => claim.limit)));
      }
    });
  }));

test("every job that stays runs, and every place is given back", () =>
  holds((given) => {
    const { scheduler, all } = simulate(given);
    expect(all.filter((each) => each.leavesAfter === ANY && each.startedAt === undefined)).toEqual([]);
    expect([...scheduler.running, ...scheduler.waiting]).toEqual([]);
  }));

test("the oldest waiter waits only for jobs that were running, however many come later", () =>
  holds((given) => {
    const allowed = new Map();
    simulate(given, ({ waiting: [oldest], running }) => {
      if (!oldest) return;
      if (!allowed.has(oldest)) allowed.set(oldest, running);
      expect(running.some((each) => allowed.get(oldest).includes(each))).toBe(true);
    });
  }));

test("a stream of readers does not starve a writer", () => {
  const readers = Array.from({ length: 40 }, (_, since) => ({ ...job(since, { 9000: ANY }), takes: 5 }));
  const { all } = simulate([{ ...job(2, { 9000: 1 }), takes: 1 }, ...readers]);
  expect(all[0].startedAt).toBe(6);
});

test("clones that queue for one container leave the storage's other places free", () => {
  const scheduler = new Scheduler();
  for (const since of [1, 2, 3, 4]) scheduler.add(job(since, { nvme: 3, 9001: 1 }));
  const vm = job(5, { nvme: 3, 9000: ANY });
  expect(scheduler.add(vm)).toEqual([vm]);
});

test("a repeated job goes before those that came after its first try", () => {
  const scheduler = new Scheduler();
  const [running, later, repeated] = [job(2, { ceph: 1 }), job(3, { ceph: 1 }), job(1, { ceph: 1 })];
  for (const each of [running, later, repeated]) scheduler.add(each);
  expect(scheduler.remove(running)).toEqual([repeated]);
});

const copyAt = (since) => ({ since, takes: 5, claims: [{ lane: "copy", limit: 1, avoids: "lock" }] });
const writeAt = (since, avoids) => ({ since, takes: 3, claims: [{ lane: "lock", limit: 1, avoids }] });
const startsOf = (given) => simulate(given).all.map(({ startedAt }) => startedAt);

test("a short write starts beside a copy, and the next copy waits for that write but not for later ones", () => {
  expect(startsOf([copyAt(0), copyAt(1), writeAt(4), writeAt(5), writeAt(6)])).toEqual([0, 7, 4, 7, 10]);
});

test("where the two avoid each other they take turns, and a guest that was begun goes first", () => {
  const finishing = { ...writeAt(6, "copy"), rank: 0 };
  expect(startsOf([copyAt(0), copyAt(1), copyAt(2), finishing, writeAt(7, "copy")])).toEqual([0, 5, 13, 10, 18]);
});
