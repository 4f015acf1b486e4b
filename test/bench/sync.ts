import { rmSync } from "node:fs";
import { join } from "node:path";
import { BPG } from "../providers-live/support/providers.ts";
import { createRoot, Unavailable } from "../providers-live/support/root.ts";
import { createFleet } from "./fleet.ts";
import { measureTfpx, median, seconds, target } from "./measure.ts";

const PIN_FILES = ["tfpx_pins.tf", "group/tfpx_pins.tf"];

/** The target is set on the first. tfpx does not look behind a wrapper, so it then pulls as often as from a backend. */
const WAYS = {
  "through tofu": [],
  "through tofu with three pulls": ["--binary", "env tofu"],
  "with --state": ["--state", "terraform.tfstate"],
};
const [USUAL] = Object.keys(WAYS);

/** Each run starts from the same files. */
async function measureSync(root, files, label, { way = USUAL, runs = 5 } = {}) {
  const results = [];
  for (let run = 0; run < runs; run++) {
    for (const path of [".tfpx", ...PIN_FILES]) rmSync(join(root.directory, path), { recursive: true, force: true });
    root.write(files);
    results.push(await measureTfpx(["sync-nodes", ...WAYS[way]], { cwd: root.directory, env: root.env }));
  }
  const [time, megabytes] = [
    median(results.map((each) => each.seconds)),
    Math.max(...results.map((each) => each.megabytes)),
  ];
  console.log(`       ${label}, ${way}: ${time.toFixed(2)} s, ${megabytes.toFixed(0)} MB`);
  return { label, way, seconds: time, megabytes };
}

export async function withFleet(layout, size, action) {
  const fleet = await createFleet(layout, size);
  let root = null;
  try {
    root = await createRoot({ provider: BPG, cluster: fleet.cluster, files: fleet.files });
    return await action(fleet, root);
  } finally {
    root?.remove();
    await fleet.cluster.close();
  }
}

/** The baseline, which also judges the result: it must be empty. */
export async function measurePlan({ cluster }, root) {
  cluster.clearRecord();
  const time = await seconds(() => root.run("plan", "-input=false", "-detailed-exitcode"));
  console.log(`       real plan: ${time.toFixed(1)} s, ${cluster.requests.length} requests, empty`);
  return time;
}

function thousandGuests(layout) {
  console.log(`1,000 guests, layout "${layout}"`);
  return withFleet(layout, 1000, async (fleet, root) => {
    fleet.cluster.clearRecord();
    await measureSync(root, fleet.files, "nothing moved", { runs: 1 });
    target("requests when nothing moved", fleet.cluster.requests.length, { atMost: 4 });
    const rounds = [];
    let { files } = fleet;
    for (const [label, node] of Object.entries({ "100 moved": "birch", "the same 100 moved again": "cedar" })) {
      fleet.moveTenth(node);
      // The usual way comes last, so that the plan judges what it wrote.
      for (const way of Object.keys(WAYS).reverse()) rounds.push(await measureSync(root, files, label, { way }));
      const paths = [...Object.keys(fleet.files), ...(layout === "modules" ? PIN_FILES : [])];
      files = Object.fromEntries(paths.map((path) => [path, root.read(path)]));
    }
    const plan = await measurePlan(fleet, root);
    for (const round of rounds) {
      const [name, ratio] = [`plan / sync-nodes ${round.way}, ${round.label}`, plan / round.seconds];
      if (round.way === USUAL) target(name, ratio, { atLeast: 20 });
      else console.log(`       ${name}: ${ratio.toFixed(1)}`);
    }
    target("peak memory in MB", Math.max(...rounds.map(({ megabytes }) => megabytes)), { atMost: 250 });
    return rounds.find(({ way }) => way === USUAL);
  });
}

function tenThousandGuests(layout, thousand) {
  return withFleet(layout, 10_000, async (fleet, root) => {
    fleet.moveTenth("birch");
    const large = await measureSync(root, fleet.files, "10,000 guests, 1,000 moved", { runs: 1 });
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
