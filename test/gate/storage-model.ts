import { Pace } from "../../src/gate/scheduling/pace.ts";
import { UNTUNED } from "../../src/gate/scheduling/tuner.ts";

const TICK = 0.2;
const LOCK_TRIES = 10;

/**
 * Clones `count` guests onto one storage on a clock of its own, in seconds, paced as the gate paces them. `timingAt(now)`
 * gives the simulator's settings. `disks` are in GiB, and 0 is a cloud-init drive. A clone that times out is repeated.
 */
export function runBatch(timingAt, { count, disks, tuning = UNTUNED, fixed = undefined }) {
  const pace = new Pace(tuning, fixed, () => {});
  const bytes = disks.reduce((sum, gib) => sum + gib * 2 ** 30, 0);
  const [running, timeouts] = [new Set(), []];
  let [now, queued, most, holder] = [0, count, 0, undefined];

  function nextDisk(clone) {
    const gib = clone.disks.shift();
    if (gib === undefined) {
      running.delete(clone);
      pace.end(clone.copy, now * 1000, { isDone: true });
      return;
    }
    Object.assign(clone, { state: "waiting", gib, tries: 0, until: now });
    pace.observe(clone.copy, "allocating", now * 1000);
    tryLock(clone);
  }

  function tryLock(clone) {
    if (!holder) {
      const { lockHold, lockHoldPerCopy } = timingAt(now);
      holder = Object.assign(clone, { state: "holding", until: now + lockHold + lockHoldPerCopy * filling() });
    } else if (++clone.tries < LOCK_TRIES) clone.until = now + 1;
    else {
      timeouts.push({ startedAt: clone.copy.startedAt / 1000 });
      pace.timedOut();
      pace.end(clone.copy, now * 1000, { isDone: false });
      running.delete(clone);
      queued++;
    }
  }

  function release(clone) {
    holder = undefined;
    if (clone.gib === 0) return nextDisk(clone);
    clone.state = "filling";
    return pace.observe(clone.copy, "filling", now * 1000);
  }

  const filling = () => [...running].filter(({ state }) => state === "filling").length;

  for (; queued + running.size > 0; now += TICK) {
    const { copyPerGib, fullSpeedCopies } = timingAt(now);
    const gibEach = (TICK / copyPerGib) * Math.min(1, fullSpeedCopies / filling());
    for (const clone of running) {
      if (clone.state === "filling") {
        clone.gib -= gibEach;
        if (clone.gib <= 0) nextDisk(clone);
      } else if (now >= clone.until - 1e-6) (clone.state === "holding" ? release : tryLock)(clone);
    }
    while (queued > 0 && running.size < pace.places) {
      const clone = { disks: [...disks], copy: pace.begin(bytes, now * 1000) };
      queued--;
      most = Math.max(most, running.add(clone).size);
      nextDisk(clone);
    }
  }
  return { seconds: now, timeouts, most, limit: pace.limit, tuning: pace.tuning };
}
