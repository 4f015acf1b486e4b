import { BPG } from "../providers-live/support/providers.ts";
import { createRoot, Unavailable } from "../providers-live/support/root.ts";
import { createFleet } from "./fleet.ts";
import { measureTfpx, median, seconds, target } from "./measure.ts";

const GUESTS = 1000;
const RUNS = 3;

async function compareWithPlan({ cluster }, root) {
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    cluster.clearRecord();
    runs.push(await measureTfpx(["disk", "diff"], { cwd: root.directory, env: root.env }));
  }
  const [diff, requests] = [median(runs.map((run) => run.seconds)), cluster.requests.length];
  console.log(`       disk diff: ${diff.toFixed(1)} s, ${requests} requests, ${runs[0].megabytes.toFixed(0)} MB`);
  cluster.clearRecord();
  const plan = await seconds(() => root.run("plan", "-input=false", "-detailed-exitcode"));
  console.log(`       real plan: ${plan.toFixed(1)} s, ${cluster.requests.length} requests, empty`);
  target("requests for each guest", requests / GUESTS, { atMost: 2 });
  target("plan / disk diff", plan / diff, { atLeast: 5 });
}

export async function benchmarkDisks() {
  const fleet = await createFleet("tfvars", GUESTS);
  try {
    const root = await createRoot({ provider: BPG, cluster: fleet.cluster, files: fleet.files });
    console.log("1,000 guests with one disk each");
    await compareWithPlan(fleet, root).finally(root.remove);
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    console.log(`Skipped, because the baseline is a real plan: ${error.message}.`);
  } finally {
    await fleet.cluster.close();
  }
}
