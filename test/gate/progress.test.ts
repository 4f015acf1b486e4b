import { expect, test } from "vitest";
import { parseCopies } from "../../src/gate/scheduling/copies.ts";
import { Progress, summaryOf } from "../../src/gate/scheduling/progress.ts";

const MINUTE = 60_000;

function backlog({ queued, usualMs, startedAt = 0, limit = 1 }) {
  const waiting = Array.from({ length: queued }, (_, index) => ({
    subject: String(105 + index),
    since: 0,
    patienceMs: 20 * MINUTE,
  }));
  const running = [{ verb: "copying", subject: "104", startedAt }];
  return { need: { lane: "ceph", label: "ceph" }, limit, running, waiting, usualMs };
}

test("says why guests wait, once for each state of the queue", () => {
  const progress = new Progress();
  expect(progress.news([backlog({ queued: 5 })], 500)).toEqual([]);
  const known = backlog({ queued: 5, usualMs: 48_000 });
  expect(progress.news([known], 40_000)).toEqual(["ceph: copying 104, 5 queued, about 4 min"]);
  expect(progress.news([known], 41_000)).toEqual([]);
});

test("warns during the first copy that the queue will outlast the deadline, and only once", () => {
  const progress = new Progress();
  expect(progress.news([backlog({ queued: 9 })], 2 * MINUTE)).toEqual(["ceph: copying 104, 9 queued"]);
  const [warning] = progress.news([backlog({ queued: 9 })], 2.1 * MINUTE);
  expect(warning).toMatch(/outlast the provider's deadline of 20 min for 113,.*-parallelism=8/);
  expect(progress.news([backlog({ queued: 9 })], 3 * MINUTE)).toEqual([]);
});

test("several copies at once shorten the estimate", () => {
  const news = new Progress().news([backlog({ queued: 9, usualMs: 3 * MINUTE, limit: 3 })], MINUTE);
  expect(news).toEqual(["ceph: copying 104, 9 queued, about 11 min"]);
});

test("the summary is left out when the gate had nothing to do", () => {
  expect(summaryOf({ copies: 0, locks: 0, waited: 0, longestWaitMs: 0 }, 0)).toEqual([]);
  expect(summaryOf({ copies: 12, locks: 1, waited: 11, longestWaitMs: 8 * MINUTE }, 2)).toEqual([
    "the gate scheduled 12 copies and 1 other storage operation; 11 waited, at most 8 min; 2 repeats after a lock",
  ]);
});

test("a storage's own limit comes before the general one", () => {
  expect(["ceph", "nas"].map(parseCopies(["ceph=3", "2"]))).toEqual([3, 2]);
  expect(["ceph", "nas"].map(parseCopies(["ceph=auto", "2"]))).toEqual([undefined, 2]);
  expect(["ceph", "nas"].map(parseCopies(["auto", "nas=2"]))).toEqual([undefined, 2]);
  expect(parseCopies([])("ceph")).toBeUndefined();
});

test.each(["0", "-1", "1.5", "ceph=", "=2", "ceph", ""])("refuses --copies %j", (value) => {
  expect(() => parseCopies([value])).toThrow("not a number of copies");
});
