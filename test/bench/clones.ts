import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { batch, gatedEnvironment } from "../providers-live/support/batches.ts";
import { BPG, TELMATE } from "../providers-live/support/providers.ts";
import { createRoot } from "../providers-live/support/root.ts";
import { FAST_TIMING, SLOW_TIMING, startCluster } from "../simulator/index.ts";
import { BIN, cleanEnvironment } from "../support/run.ts";
import { target } from "./measure.ts";

/** The providers poll every 1 or 2 s at any scale, so a smaller one would mostly measure their polling. */
const SCALE = 0.4;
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
    return { seconds, left, faults: Number(exitCode !== 0) + left + cluster.record.failedTasks.length };
  } finally {
    root.remove();
    await cluster.close();
  }
}

const rounded = ({ seconds }) => `${Math.round(seconds)} s`;
const faultless = (...runs) => [
  "failed tasks, failed applies and changes left",
  runs.reduce((sum, { faults }) => sum + faults, 0),
  { atMost: 0 },
];

async function row(provider, layout) {
  const { title, count, gib, onBusiest, leastSpeed } = LAYOUTS[layout];
  // Where there is no target against the serial run, one guest that has to migrate gives the time of the other steps.
  const baseline = leastSpeed ? { layout, count } : { layout, count: 1, firstNode: 1 };
  const slowest = measure(provider, baseline, { flags: ["-parallelism=1"] });
  // Every serial run starts before any other, since they take longest.
  await sleep(1);
  const gated = await measure(provider, { layout, count }, { gate: [] });
  const [plain, serial] = await Promise.all([measure(provider, { layout, count }, {}), slowest]);
  const copy = gib * SLOW_TIMING.copyPerGib * SCALE;
  const bound = { seconds: onBusiest * copy + (serial.seconds / baseline.count - copy) };
  const times = `${leastSpeed ? `-parallelism=1 ${rounded(serial)}, ` : ""}gate ${rounded(gated)}, bound ${rounded(bound)}`;
  return [
    `${provider.name}, ${title}: ${plain.left} fail by default; ${times}`,
    faultless(gated, serial),
    ["time over the bound", gated.seconds / bound.seconds, { atMost: MOST_OVER_BOUND }],
    ...(leastSpeed ? [["speed against -parallelism=1", serial.seconds / gated.seconds, { atLeast: leastSpeed }]] : []),
  ];
}

async function fastRow() {
  const shape = { layout: "shared", count: 12 };
  await sleep(1);
  const [fixed, gated] = await Promise.all([
    measure(BPG, shape, { flags: ["-parallelism=3"], timing: FAST_TIMING }),
    measure(BPG, shape, { gate: ["--copies", "3"], timing: FAST_TIMING }),
  ]);
  return [
    `bpg, 12 VMs, fast shared storage: -parallelism=3 ${rounded(fixed)}, gate with --copies 3 ${rounded(gated)}`,
    faultless(gated, fixed),
    ["speed against -parallelism=3", fixed.seconds / gated.seconds, { atLeast: 1 }],
  ];
}

async function rowWithoutVmids(provider) {
  await sleep(1);
  const shape = { layout: "shared", count: 12, vmidOf: () => null };
  const gated = await measure(provider, shape, { gate: [], existing: [{ vmid: 103 }] });
  return [`${provider.name}, 12 VMs, shared storage, no VMIDs and 103 taken: gate ${rounded(gated)}`, faultless(gated)];
}

/** Applies batches of full clones with the real providers, each on a simulated cluster of its own and all at once. */
export async function benchmarkClones() {
  console.log(`Simulated clusters at ${SCALE} of the model's durations. This takes about ten minutes.`);
  const both = [TELMATE, BPG];
  const rows = await Promise.all([
    ...["shared", "local", "containers"].flatMap((layout) => both.map((provider) => row(provider, layout))),
    row(BPG, "migrated"),
    fastRow(),
    ...both.map(rowWithoutVmids),
  ]);
  for (const [heading, ...figures] of rows) {
    console.log(`\n${heading}`);
    for (const figure of figures) target(...figure);
  }
}
