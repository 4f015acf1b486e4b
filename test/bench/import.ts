import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FLEET } from "../importer/fleet.ts";
import { BPG, connectionEnvironment, requirementsOf } from "../providers-live/support/providers.ts";
import { startCluster } from "../simulator/index.ts";
import { measureTfpx, median, target } from "./measure.ts";

const SIZES = [125, 250, 500];
const RUNS = 3;

async function generate(cluster) {
  const cwd = mkdtempSync(join(tmpdir(), "tfpx-bench-"));
  try {
    writeFileSync(join(cwd, "versions.tf"), requirementsOf(BPG));
    const env = connectionEnvironment(BPG, cluster);
    const result = await measureTfpx(["import", "--all", "--state", "state.json"], { cwd, env });
    const blocks = readFileSync(join(cwd, "imported.tf"), "utf8").match(/^resource "\w+_(vm|container)"/gm);
    if (blocks.length !== cluster.guests().length) throw new Error("A guest was left out");
    return result;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Writes blocks for bpg, for ever more copies of the varied guests of the tests. */
export async function benchmarkImport() {
  const kinds = FLEET.filter(({ template }) => !template);
  const guestsOf = (size) =>
    Array.from({ length: size }, (_, index) => ({ ...kinds[index % kinds.length], vmid: 1000 + index }));
  const cases = await Promise.all(
    SIZES.map(async (size) => ({ size, cluster: await startCluster({ guests: guestsOf(size) }), runs: [] })),
  );
  // In turns, so that a change in the machine's load falls on every size alike.
  for (let round = 0; round < RUNS; round++) for (const { cluster, runs } of cases) runs.push(await generate(cluster));
  const times = new Map();
  for (const { size, cluster, runs } of cases) {
    times.set(size, median(runs.map(({ seconds }) => seconds)));
    const requests = cluster.requests.length / RUNS;
    console.log(
      `${size} guests: ${times.get(size).toFixed(2)} s, ${runs[0].megabytes.toFixed(0)} MB, ${requests} requests`,
    );
    await cluster.close();
  }
  target("time for 500 guests / time for 125", times.get(500) / times.get(125), { atMost: 4.4 });
  target("time for 500 guests / time for 250", times.get(500) / times.get(250), { atMost: 2.2 });
}
