import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { batch, gatedEnvironment } from "../providers-live/support/batches.ts";
import { BPG, TELMATE } from "../providers-live/support/providers.ts";
import { createRoot } from "../providers-live/support/root.ts";
import { FAST_TIMING, SLOW_TIMING, startCluster } from "../simulator/index.ts";
import { cleanEnvironment } from "../support/run.ts";

const BIN = fileURLToPath(new URL("../../bin/tfpx.js", import.meta.url));
/** The providers poll every 1 or 2 s at any scale, so a smaller one would mostly measure their polling. */
const SCALE = Number(process.env.CLONES_SCALE ?? 0.4);
/** The runs mostly sleep, but each starts with a burst of work. */
const STAGGER_MS = 3_000;
const MOST_OVER_BOUND = 1.2;

/** `onBusiest` is how many of the copies fall on one storage; `leastSpeed` is against `-parallelism=1`. */
const LAYOUTS = {
  shared: { title: "12 VMs, shared storage", count: 12, gib: 12, onBusiest: 12, leastSpeed: 1.6 },
  local: { title: "12 VMs, a local template per node", count: 12, gib: 12, onBusiest: 4, leastSpeed: 3.2 },
  migrated: { title: "12 VMs, one local template, then migration", count: 12, gib: 12, onBusiest: 12 },
  containers: { title: "6 containers", count: 6, gib: 8, onBusiest: 6, leastSpeed: 0.85 },
};

let turn = Promise.resolve();

/** One apply on a cluster of its own: through `tfpx apply` with `gate` (its flags), else `tofu apply` with `flags`. */
async function measure(provider, shape, { gate, flags = [], timing = SLOW_TIMING, existing = [] }) {
  const previous = turn;
  turn = previous.then(() => sleep(STAGGER_MS));
  await previous;
  const { guests, files } = batch(provider, { ...shape, scale: SCALE });
  const cluster = await startCluster({ guests: [...guests, ...existing], timing: { ...timing, scale: SCALE } });
  const root = await createRoot({ provider, cluster, files });
  try {
    const env = cleanEnvironment({ ...root.env, ...gatedEnvironment(provider, cluster) });
    const options = { cwd: root.directory, env, extendEnv: false, stdin: "ignore", all: true, reject: false };
    const started = performance.now();
    const { exitCode } = await (gate
      ? execa(process.execPath, [BIN, "apply", "-auto-approve", ...gate], options)
      : root.attempt("apply", "-auto-approve", ...flags));
    const seconds = (performance.now() - started) / 1000;
    const left = Object.keys((await root.plan()).actions).length;
    return { seconds, left, isClean: exitCode === 0 && left === 0 && cluster.record.failedTasks.length === 0 };
  } finally {
    root.remove();
    await cluster.close();
  }
}

async function row(provider, layout) {
  const { title, count, gib, onBusiest, leastSpeed } = LAYOUTS[layout];
  // Where there is no target against the serial run, one guest that has to migrate gives the time of the other steps.
  const baseline = leastSpeed ? { layout, count } : { layout, count: 1, firstNode: 1 };
  const serial = measure(provider, baseline, { flags: ["-parallelism=1"] });
  await sleep(1);
  const gated = await measure(provider, { layout, count }, { gate: [] });
  const plain = await measure(provider, { layout, count }, {});
  const { seconds, isClean } = await serial;
  const copy = gib * SLOW_TIMING.copyPerGib * SCALE;
  const bound = onBusiest * copy + (seconds / baseline.count - copy);
  const [overBound, speed] = [gated.seconds / bound, seconds / gated.seconds];
  return {
    case: `${provider.name}, ${title}`,
    "fail by default": plain.left,
    "-parallelism=1 (s)": leastSpeed ? Math.round(seconds) : "not run",
    "gate (s)": Math.round(gated.seconds),
    "bound (s)": Math.round(bound),
    "gate / bound": overBound.toFixed(2),
    speed: leastSpeed ? speed.toFixed(2) : "",
    clean: gated.isClean,
    met: isClean && gated.isClean && overBound <= MOST_OVER_BOUND && (!leastSpeed || speed >= leastSpeed),
  };
}

async function fastRow() {
  const shape = { layout: "shared", count: 12 };
  const [fixed, gated] = await Promise.all([
    measure(BPG, shape, { flags: ["-parallelism=3"], timing: FAST_TIMING }),
    measure(BPG, shape, { gate: ["--copies", "3"], timing: FAST_TIMING }),
  ]);
  return {
    case: `bpg, 12 VMs, fast shared storage, --copies 3 against -parallelism=3 (${Math.round(fixed.seconds)} s)`,
    "gate (s)": Math.round(gated.seconds),
    speed: (fixed.seconds / gated.seconds).toFixed(2),
    clean: gated.isClean,
    met: fixed.isClean && gated.isClean && gated.seconds < fixed.seconds,
  };
}

async function rowWithoutVmids(provider) {
  const shape = { layout: "shared", count: 12, vmidOf: () => null };
  const gated = await measure(provider, shape, { gate: [], existing: [{ vmid: 103 }] });
  return {
    case: `${provider.name}, 12 VMs, shared storage, no VMIDs, 103 taken`,
    "gate (s)": Math.round(gated.seconds),
    clean: gated.isClean,
    met: gated.isClean,
  };
}

/**
 * Applies batches of full clones with the real providers, each on a simulated cluster of its own and all at once.
 * `clean` means exit status 0, no failed task and an empty second plan. Takes about ten minutes.
 */
export async function clones() {
  const both = [BPG, TELMATE];
  const rows = await Promise.all([
    ...["shared", "local", "containers"].flatMap((layout) => both.map((provider) => row(provider, layout))),
    row(BPG, "migrated"),
    fastRow(),
    ...both.map(rowWithoutVmids),
  ]);
  console.log(`Full clones on a simulated cluster, at ${SCALE} of the model's durations`);
  console.table(rows);
  return rows;
}
