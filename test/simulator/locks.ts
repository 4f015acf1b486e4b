import { failure } from "./errors.ts";
import { shelfName, storageOn } from "./storage.ts";

const USUAL_WAIT = 10;

function admitWaiters(lock) {
  for (const claim of lock.waiting) {
    if (![...lock.held].every((holder) => holder.shared && claim.shared)) continue;
    lock.waiting.delete(claim);
    lock.held.add(claim);
    claim.grant();
  }
}

/** Resolves to a function that releases the lock, or fails with `message` after `wait` seconds. */
function acquire(model, name, { shared = false, wait = USUAL_WAIT, message }) {
  if (!model.locks.has(name)) model.locks.set(name, { held: new Set(), waiting: new Set() });
  const lock = model.locks.get(name);
  return new Promise((resolve, reject) => {
    const giveUp = () => {
      lock.waiting.delete(claim);
      reject(failure(message));
    };
    const release = () => {
      lock.held.delete(claim);
      admitWaiters(lock);
    };
    const timer = setTimeout(giveUp, model.clock.milliseconds(wait)).unref();
    const grant = () => {
      clearTimeout(timer);
      resolve(release);
    };
    const claim = { shared, grant };
    lock.waiting.add(claim);
    admitWaiters(lock);
  });
}

/** A shared storage's lock has no queue. Each waiter tries once a second, so a new request can overtake it. */
async function acquireByPolling(model, name, message) {
  for (let tries = 1; model.locks.has(name); tries++) {
    if (tries === USUAL_WAIT) throw failure(message);
    await model.clock.sleep(1);
  }
  const claim = {};
  model.locks.set(name, claim);
  return () => model.locks.get(name) === claim && model.locks.delete(name);
}

async function holding(acquired, work) {
  const release = await acquired;
  try {
    return await work();
  } finally {
    release();
  }
}

/** The flock on a guest's config, which only its own node knows of. */
export function withConfigLock(model, { type, vmid, node }, work, options = {}) {
  const file = type === "lxc" ? `/run/lock/lxc/pve-config-${vmid}.lock` : `/var/lock/qemu-server/lock-${vmid}.conf`;
  const message = `can't lock file '${file}' - got timeout`;
  return holding(acquire(model, `${node}:${file}`, { ...options, message }), work);
}

export function acquireStorageLock(model, node, id) {
  const storage = storageOn(model, node, id);
  const message = storage.shared
    ? `cfs-lock 'storage-${id}' error: got lock request timeout`
    : `can't lock file '/var/lock/pve-manager/pve-storage-${id}' - got timeout`;
  const name = shelfName(storage, node);
  // With the clock off, a waiter would use up its tries at once.
  const isPolled = storage.shared && model.clock.scale > 0;
  return isPolled ? acquireByPolling(model, name, message) : acquire(model, name, { message });
}

/** Copies run outside the lock, but they slow down whoever holds it. */
export function withStorageLock(model, node, id, work) {
  const { clock } = model;
  return holding(acquireStorageLock(model, node, id), async () => {
    const copies = clock.copiesOn(shelfName(storageOn(model, node, id), node));
    await clock.sleep(clock.lockHold + clock.lockHoldPerCopy * copies);
    return work();
  });
}

/** Sets the `lock:` property, the only lock that the API shows, for as long as `work` runs. */
export function withLockProperty(guest, lock, work) {
  guest.config.lock = lock;
  return holding(() => delete guest.config.lock, work);
}
