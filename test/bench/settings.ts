import { rmSync } from "node:fs";
import { join } from "node:path";
import { Unavailable } from "../providers-live/support/root.ts";
import { measureTfpx, median, target } from "./measure.ts";
import { measurePlan, withFleet } from "./sync.ts";

const COMMANDS = { diff: { status: 2, atLeast: 15 }, sync: { status: 0, atLeast: 10 } };

/** Each run starts from the same files, and reads state through the binary. `sync` comes last, and leaves its change. */
async function measureCommands(fleet, root, runs) {
  fleet.changeTenth();
  const figures = {};
  for (const [command, { status }] of Object.entries(COMMANDS)) {
    const results = [];
    for (let run = 0; run < runs; run++) {
      rmSync(join(root.directory, ".tfpx"), { recursive: true, force: true });
      root.write(fleet.files);
      fleet.cluster.clearRecord();
      results.push(await measureTfpx([command], { cwd: root.directory, env: root.env, status }));
    }
    const [seconds, megabytes] = [
      median(results.map((each) => each.seconds)),
      Math.max(...results.map((each) => each.megabytes)),
    ];
    console.log(
      `       ${command}: ${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB, ${fleet.cluster.requests.length} requests`,
    );
    figures[command] = { seconds, megabytes };
  }
  return figures;
}

async function benchmarkLayout(layout) {
  console.log(`1,000 guests, 100 changed, layout "${layout}"`);
  const thousand = await withFleet(layout, 1000, async (fleet, root) => {
    const figures = await measureCommands(fleet, root, 3);
    const plan = await measurePlan(fleet, root);
    for (const [command, { atLeast }] of Object.entries(COMMANDS)) {
      target(`plan / ${command}`, plan / figures[command].seconds, { atLeast });
      target(`${command}, peak memory in MB`, figures[command].megabytes, { atMost: 300 });
    }
    return figures;
  });
  console.log("10,000 guests, 1,000 changed");
  const large = await withFleet(layout, 10_000, (fleet, root) => measureCommands(fleet, root, 1));
  for (const command of Object.keys(COMMANDS))
    for (const unit of ["seconds", "megabytes"])
      target(`${command}, ${unit}, 10,000 / 1,000`, large[command][unit] / thousand[command][unit], { atMost: 10 });
}

export async function benchmarkSettings() {
  try {
    for (const layout of ["optional", "yaml"]) await benchmarkLayout(layout);
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    console.log(`Skipped, because the baseline is a real plan: ${error.message}.`);
  }
}
