import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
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
const MOST_OVER_BOUND = 1.15;
const LEAST_SPEED_ON_FAST = 1.25;

/** `onBusiest` is how many of the copies fall on one storage; `leastSpeed` is against `-parallelism=1`. */
const LAYOUTS = {
  shared: { title: "12 VMs, shared storage", count: 12, gib: 12, onBusiest: 12, leastSpeed: 1.6 },
  local: { title: "12 VMs, a local template per node", count: 12, gib: 12, onBusiest: 4, leastSpeed: 3.2 },
  migrated: { title: "12 VMs, one local template, then migration", count: 12, gib: 12, onBusiest: 12 },
  containers: { title: "6 containers", count: 6, gib: 8, onBusiest: 6, leastSpeed: 0.85 },
};

let turn = Promise.resolve();

/** Runs `use` with a cluster of its own, which has the templates of `shape`. */
async function withCluster(provider, shape, { timing = SLOW_TIMING, existing = [] }, use) {
  const previous = turn;
  turn = previous.then(() => sleep(STAGGER_MS));
  await previous;
  const guests = [...batch(provider, shape).guests, ...existing];
  const cluster = await startCluster({ guests, timing: { ...timing, scale: SCALE } });
  try {
    return await use(cluster);
  } finally {
    await cluster.close();
  }
}

/** Times `apply(root)` on a new root module. */
async function measure(provider, shape, cluster, apply) {
  const root = await createRoot({ provider, cluster, files: batch(provider, { ...shape, scale: SCALE }).files });
  try {
    cluster.clearRecord();
    const started = performance.now();
    const elapsed = () => (performance.now() - started) / 1000;
    let startUp = Number.NaN;
    cluster.inject({ path: /clone$/, times: 1, before: () => (startUp = elapsed()) });
    const { exitCode } = await apply(root);
    const seconds = elapsed();
    const left = Object.keys((await root.plan()).actions).length;
    return { seconds, startUp, left, faults: Number(exitCode !== 0) + left + cluster.record.failedTasks.length };
  } finally {
    root.remove();
  }
}

function plain(provider, shape, flags, options = {}) {
  return withCluster(provider, shape, options, (cluster) =>
    measure(provider, shape, cluster, (root) => root.attempt("apply", "-auto-approve", ...flags)),
  );
}

/** One batch after another through `tfpx apply` with no flag, on one cluster and with a cache that starts empty. */
function gated(provider, shapes, options = {}) {
  return withCluster(provider, shapes[0], options, async (cluster) => {
    const cache = mkdtempSync(join(tmpdir(), "tfpx-cache-"));
    const apply = (root) => {
      const env = cleanEnvironment({ ...root.env, ...gatedEnvironment(provider, cluster), TFPX_CACHE_DIR: cache });
      const settings = { cwd: root.directory, env, extendEnv: false, stdin: "ignore", reject: false };
      return execa(process.execPath, [BIN, "apply", "-auto-approve"], settings);
    };
    try {
      const runs = [];
      for (const shape of shapes) runs.push(await measure(provider, shape, cluster, apply));
      return runs;
    } finally {
      rmSync(cache, { recursive: true });
    }
  });
}

const twice = (shape) => [shape, { ...shape, vmidOf: (index) => 300 + index }];
const rounded = ({ seconds }) => `${Math.round(seconds)} s`;
/** The time before the first clone is all CPU, so it shows how much a busy machine has added. */
const both = (first, second) =>
  `gate ${rounded(first)} and then ${rounded(second)} (first clone after ${second.startUp.toFixed(1)} s)`;
const faultless = (...runs) => [
  "failed tasks, failed applies and changes left",
  runs.reduce((sum, { faults }) => sum + faults, 0),
  { atMost: 0 },
];

async function row(provider, layout) {
  const { title, count, gib, onBusiest, leastSpeed } = LAYOUTS[layout];
  // Where there is no target against the serial run, one guest that has to migrate gives the time of the other steps.
  const baseline = leastSpeed ? { layout, count } : { layout, count: 1, firstNode: 1 };
  const runs = [plain(provider, baseline, ["-parallelism=1"]), gated(provider, twice({ layout, count }))];
  // The runs with the default parallelism start last, since they end soonest.
  await sleep(1);
  const [serial, [first, second], usual] = await Promise.all([...runs, plain(provider, { layout, count }, [])]);
  const copy = gib * SLOW_TIMING.copyPerGib * SCALE;
  const bound = { seconds: onBusiest * copy + (serial.seconds / baseline.count - copy) };
  const times = `${leastSpeed ? `-parallelism=1 ${rounded(serial)}, ` : ""}${both(first, second)}, bound ${rounded(bound)}`;
  return [
    `${provider.name}, ${title}: ${usual.left} fail by default; ${times}`,
    faultless(first, second, serial),
    ["second batch over the bound", second.seconds / bound.seconds, { atMost: MOST_OVER_BOUND }],
    ...(leastSpeed ? [["speed against -parallelism=1", serial.seconds / second.seconds, { atLeast: leastSpeed }]] : []),
  ];
}

async function fastRow(provider) {
  const [shape, options] = [{ layout: "shared", count: 12 }, { timing: FAST_TIMING }];
  await sleep(1);
  const [fixed, [first, second]] = await Promise.all([
    plain(provider, shape, ["-parallelism=3"], options),
    gated(provider, twice(shape), options),
  ]);
  return [
    `${provider.name}, 12 VMs, fast shared storage: -parallelism=3 ${rounded(fixed)}, ${both(first, second)}`,
    faultless(first, second, fixed),
    ["second batch against -parallelism=3", fixed.seconds / second.seconds, { atLeast: LEAST_SPEED_ON_FAST }],
  ];
}

async function rowWithoutVmids(provider) {
  await sleep(1);
  const shape = { layout: "shared", count: 12, vmidOf: () => null };
  const [run] = await gated(provider, [shape], { existing: [{ vmid: 103 }] });
  return [`${provider.name}, 12 VMs, shared storage, no VMIDs and 103 taken: gate ${rounded(run)}`, faultless(run)];
}

/** Applies batches of full clones with the real providers, each on a simulated cluster of its own and all at once. */
export async function benchmarkClones() {
  console.log(`Simulated clusters at ${SCALE} of the model's durations. This takes about ten minutes.`);
  const providers = [TELMATE, BPG];
  const rows = await Promise.all([
    ...["shared", "local", "containers"].flatMap((layout) => providers.map((provider) => row(provider, layout))),
    row(BPG, "migrated"),
    ...providers.map(fastRow),
    ...providers.map(rowWithoutVmids),
  ]);
  for (const [heading, ...figures] of rows) {
    console.log(`\n${heading}`);
    for (const figure of figures) target(...figure);
  }
}
