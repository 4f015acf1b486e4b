import { rmSync } from "node:fs";
import { join } from "node:path";
import { BPG } from "../providers-live/support/providers.ts";
import { createRoot, Unavailable } from "../providers-live/support/root.ts";
import { createFleet } from "./fleet.ts";
import { measureTfpx, median, seconds, target } from "./measure.ts";

const RUNS = 3;

/** State goes through the real binary. Each run starts from the same files. */
async function measureSync(root, files) {
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    for (const path of [".tfpx", "tfpx_pins.tf", "group/tfpx_pins.tf"])
      rmSync(join(root.directory, path), { recursive: true, force: true });
    root.write(files);
    runs.push(await measureTfpx(["sync-nodes"], { cwd: root.directory, env: root.env }));
  }
  return { seconds: median(runs.map((run) => run.seconds)), megabytes: Math.max(...runs.map((run) => run.megabytes)) };
}

function describe(label, { seconds: time, megabytes }) {
  console.log(`       ${label}: ${time.toFixed(2)} s, ${megabytes.toFixed(0)} MB`);
}

async function withFleet(layout, size, action) {
  const fleet = await createFleet(layout, size);
  const root = await createRoot({ provider: BPG, cluster: fleet.cluster, files: fleet.files }).catch(async (error) => {
    await fleet.cluster.close();
    throw error;
  });
  try {
    return await action(fleet, root);
  } finally {
    root.remove();
    await fleet.cluster.close();
  }
}

/** The baseline, which also judges the result: it must be empty. */
async function measurePlan({ cluster }, root) {
  cluster.clearRecord();
  const time = await seconds(() => root.run("plan", "-input=false", "-detailed-exitcode"));
  console.log(`       real plan: ${time.toFixed(1)} s, ${cluster.requests.length} requests, empty`);
  return time;
}

function thousandGuests(layout) {
  console.log(`1,000 guests, layout "${layout}"`);
  return withFleet(layout, 1000, async (fleet, root) => {
    fleet.cluster.clearRecord();
    describe("nothing moved", await measureTfpx(["sync-nodes"], { cwd: root.directory, env: root.env }));
    target("requests when nothing moved", fleet.cluster.requests.length, { atMost: 4 });
    fleet.moveTenth("birch");
    const first = await measureSync(root, fleet.files);
    describe("100 moved", first);
    const edited = [
      ...Object.keys(fleet.files),
      ...(layout === "modules" ? ["tfpx_pins.tf", "group/tfpx_pins.tf"] : []),
    ];
    fleet.moveTenth("cedar");
    const second = await measureSync(root, Object.fromEntries(edited.map((path) => [path, root.read(path)])));
    describe("the same 100 moved again", second);
    const plan = await measurePlan(fleet, root);
    target("plan / sync-nodes", plan / Math.max(first.seconds, second.seconds), { atLeast: 25 });
    target("peak memory in MB", Math.max(first.megabytes, second.megabytes), { atMost: 250 });
    return first;
  });
}

function tenThousandGuests(layout, thousand) {
  return withFleet(layout, 10_000, async (fleet, root) => {
    fleet.moveTenth("birch");
    const large = await measureSync(root, fleet.files);
    describe("10,000 guests, 1,000 moved", large);
    target("time, 10,000 / 1,000", large.seconds / thousand.seconds, { atMost: 10 });
    target("memory, 10,000 / 1,000", large.megabytes / thousand.megabytes, { atMost: 10 });
  });
}

export async function benchmarkSync() {
  try {
    for (const layout of ["tfvars", "modules"]) await tenThousandGuests(layout, await thousandGuests(layout));
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    console.log(`Skipped, because the baseline is a real plan: ${error.message}.`);
  }
}
