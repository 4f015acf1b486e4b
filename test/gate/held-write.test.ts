import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { HeldWrite } from "../../src/gate/requests/held-write.ts";
import { PATIENCE } from "../../src/gate/requests/tasks.ts";
import { Queue } from "../../src/gate/scheduling/queue.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const LOCKED = "clone failed: cfs-lock 'storage-ceph' error: got lock request timeout";
const reply = (status, data, phrase = "") => ({
  status,
  phrase,
  headers: [],
  body: Buffer.from(JSON.stringify({ data })),
});

const TASK_ENDINGS = { succeeds: "OK", fails: "clone failed: no space left", "meets a lock": LOCKED };
const fate = fc.constantFrom(...Object.keys(TASK_ENDINGS), "node dies", "refused", "refused on a lock", "unanswered");
const clients = fc.array(
  fc.record({
    storage: fc.constantFrom("ceph", "nas"),
    arrives: fc.nat(5_000),
    takes: fc.nat(3_000),
    fates: fc.array(fate, { minLength: 1, maxLength: 3 }),
    leavesAfter: fc.option(fc.nat(8_000), { freq: 2, nil: Number.POSITIVE_INFINITY }),
  }),
  { minLength: 1, maxLength: 8 },
);

/** A clone whose tries end as `fates` say, the last one for ever, and a client that polls each second until it leaves. */
async function clone({ storage, arrives, takes, fates, leavesAfter }, vmid, run, tries) {
  await new Promise((resolve) => setTimeout(resolve, arrives));
  const [hangUp, leavesAt] = [new AbortController(), Date.now() + leavesAfter];
  let [current, polling] = [undefined, undefined];
  const leaving = Number.isFinite(leavesAfter) && setTimeout(() => polling || hangUp.abort(), leavesAfter);
  const exchange = {
    write: { action: "clone", node: "alder", type: "qemu", vmid: 9000 },
    hungUp: hangUp.signal,
    async send() {
      const count = tries.filter((each) => each.vmid === vmid).length;
      const ending = fates[count] ?? fates.at(-1);
      const isTask = ending in TASK_ENDINGS || ending === "node dies" || ending === "unanswered";
      current = { vmid, storage, ending, leavesAt, from: Date.now(), to: Date.now() + (isTask ? takes : 0) };
      tries.push(current);
      if (ending === "unanswered") throw new Error("connection reset");
      if (isTask) return reply(200, `UPID:alder:${vmid}-${count}:`);
      return reply(500, null, ending === "refused" ? "no such storage" : "VM is locked (backup)");
    },
    async ask(path) {
      const task = { upid: `UPID:alder:${vmid}:`, type: "qmclone", id: "9000" };
      if (path.endsWith("source=active")) return reply(200, Date.now() < current.to ? [task] : []);
      if (!path.endsWith("/status")) return reply(200, path.includes("nextid") ? vmid : []);
      if (Date.now() < current.to) return reply(200, { status: "running" });
      if (current.ending === "node dies") return reply(595, null);
      return reply(200, { status: "stopped", exitstatus: TASK_ENDINGS[current.ending] ?? LOCKED });
    },
    answer({ status, body }) {
      const followed = status === 200 && run.tasks.get(JSON.parse(body).data);
      if (followed) polling = setInterval(() => Date.now() < leavesAt && followed.status(exchange.ask), 1_000);
    },
  };
  const claims = [{ kind: "copy", lane: storage, label: storage, limit: 1 }];
  const work = { claims, since: Date.now(), verb: "copying", subject: String(vmid) };
  const effects = { copies: [storage], locks: [], node: "alder", vmid, source: { vmid: 9000, isShared: true } };
  await new HeldWrite(work, effects, exchange, run)
    .carryOut()
    .catch((error) => expect(error.message).toBe("connection reset"));
  clearInterval(polling);
  clearTimeout(leaving);
}

function holds(check) {
  const property = fc.asyncProperty(clients, async (given) => {
    const run = {
      queue: new Queue(),
      tasks: new Map(),
      patience: PATIENCE,
      closed: new AbortController().signal,
      say() {},
      repeats: 0,
    };
    const tries = [];
    let ended = 0;
    const all = Promise.all(given.map((client, vmid) => clone(client, vmid, run, tries).then(() => ended++)));
    await vi.advanceTimersByTimeAsync(600_000);
    expect(ended).toBe(given.length);
    await all;
    await check({ given, tries, run });
  });
  return fc.assert(property, { seed: 7, numRuns: 60 });
}

test("a place is given back whether the task fails, the node dies or the client hangs up", () =>
  holds(async ({ given, tries, run }) => {
    const staying = given.flatMap(({ leavesAfter }, vmid) => (Number.isFinite(leavesAfter) ? [] : [vmid]));
    expect(tries.map(({ vmid }) => vmid)).toEqual(expect.arrayContaining(staying));
    const both = { claims: ["ceph", "nas"].map((lane) => ({ lane, limit: 1 })), since: Date.now() };
    const next = run.queue.hold(both, run.closed, async () => "ran");
    expect(run.queue.backlogs()).toEqual([]);
    expect(await next).toBe("ran");
  }));

test("two copies onto one storage never overlap, even after their clients have left", () =>
  holds(({ tries }) => {
    for (const [index, later] of tries.entries()) {
      const earlier = tries.slice(0, index).filter(({ storage }) => storage === later.storage);
      expect(earlier.filter(({ to }) => to > later.from)).toEqual([]);
    }
  }));

test("only a failure on a lock is repeated, a bounded number of times, and never for a client that has left", () =>
  holds(({ given, tries }) => {
    for (const vmid of given.keys()) {
      const own = tries.filter((each) => each.vmid === vmid);
      expect(own.length).toBeLessThanOrEqual(PATIENCE.repeatPausesMs.length + 1);
      expect(own.slice(0, -1).filter(({ ending }) => !ending.endsWith("a lock"))).toEqual([]);
      expect(own.filter(({ from, leavesAt }) => from > leavesAt)).toEqual([]);
    }
  }));
