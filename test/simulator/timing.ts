import { setTimeout as delay } from "node:timers/promises";

/** Assumed durations of a slow cluster, in seconds. None was measured on hardware. */
export const SLOW_TIMING = {
  scale: 1,
  copyPerGib: 4,
  fullSpeedCopies: 1,
  lockHold: 1,
  lockHoldPerCopy: 1.5,
  fork: 0.1,
  start: 2,
  agentDelay: 36,
};

export const FAST_TIMING = { ...SLOW_TIMING, lockHold: 0.3, lockHoldPerCopy: 0.3, fullSpeedCopies: 3 };

/** The copies onto one storage, which share its bandwidth evenly. */
function createChannel(fullSpeedCopies) {
  const copies = new Set();
  let [updatedAt, timer] = [0, undefined];
  const speed = () => Math.min(1, fullSpeedCopies / copies.size);
  function advance(added) {
    const progress = (performance.now() - updatedAt) * speed();
    updatedAt = performance.now();
    for (const copy of copies) {
      copy.remaining -= progress;
      if (copy.remaining > 0) continue;
      copies.delete(copy);
      copy.finish();
    }
    if (added) copies.add(added);
    clearTimeout(timer);
    const shortest = Math.min(...[...copies].map((copy) => copy.remaining));
    if (copies.size > 0) timer = setTimeout(advance, shortest / speed()).unref();
  }
  return { copies, transfer: (remaining) => new Promise((finish) => advance({ remaining, finish })) };
}

/** Without `timing` nothing takes any time, so a task has ended before the next request is read. */
export function createClock(timing) {
  const settings = { ...SLOW_TIMING, ...(timing ?? { scale: 0 }) };
  const milliseconds = (seconds) => seconds * settings.scale * 1000;
  const channels = new Map();
  return {
    ...settings,
    milliseconds,
    async sleep(seconds) {
      if (milliseconds(seconds) > 0) await delay(milliseconds(seconds), undefined, { ref: false });
    },
    copiesOn: (shelf) => channels.get(shelf)?.copies.size ?? 0,
    async copy(shelf, bytes) {
      const duration = milliseconds((bytes / 2 ** 30) * settings.copyPerGib);
      if (duration === 0) return;
      if (!channels.has(shelf)) channels.set(shelf, createChannel(settings.fullSpeedCopies));
      await channels.get(shelf).transfer(duration);
    },
  };
}
