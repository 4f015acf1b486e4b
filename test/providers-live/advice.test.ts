import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { test } from "vitest";
import { drawConfiguration } from "../advice/configuration.ts";
import { isFault, runSeed, tally } from "../advice/run.ts";
import { recordSample } from "../advice/sample.ts";
import { layoutOf } from "../advice/scenario.ts";
import { createWorld, deploy } from "../advice/world.ts";
import { BPG, liveRoot, TELMATE } from "./support/index.ts";

const { ADVICE_SEED, ADVICE_RUNS, ADVICE_JOBS, ADVICE_STORIES } = process.env;
const RUNS = Number(ADVICE_RUNS ?? (ADVICE_SEED ? 1 : 200));
const SEEDS = (ADVICE_SEED ?? "0")
  .split(",")
  .flatMap((first) => Array.from({ length: RUNS }, (_, index) => Number(first) + index));

/** More than there are processors, since the providers sleep between polls. */
const JOBS = Number(ADVICE_JOBS ?? 2 * availableParallelism());

const HOUR = 3_600_000;

async function pluginsOf(context, provider) {
  return join((await liveRoot(context, provider)).directory, ".terraform/providers");
}

test.for([BPG, TELMATE])(
  "following the advice costs no guest, $label",
  { timeout: HOUR },
  async (provider, context) => {
    const plugins = await pluginsOf(context, provider);
    const deployed = new Map();
    async function deployLayout(layout) {
      const world = await createWorld(provider);
      context.onTestFinished(world.remove);
      await deploy(world, drawConfiguration(layout), plugins);
      return world;
    }

    const [waiting, results] = [[...SEEDS], []];
    async function work() {
      for (let seed = waiting.shift(); seed !== undefined; seed = waiting.shift()) {
        const layout = layoutOf(seed);
        if (!deployed.has(layout)) deployed.set(layout, deployLayout(layout));
        const world = await createWorld(provider, await deployed.get(layout));
        const result = await runSeed(seed, world).finally(world.remove);
        results.push(result);
        if (ADVICE_STORIES) writeFileSync(join(ADVICE_STORIES, `${provider.name}-${seed}.txt`), `${result.story}\n`);
      }
    }
    await Promise.all(Array.from({ length: JOBS }, work));

    process.stdout.write(`${tally(provider.label, results)}\n`);
    const faults = results.filter(isFault);
    context.expect(faults.length, faults.map(({ story }) => story).join("\n\n")).toBe(0);
    const finished = results.filter(({ outcome }) => outcome === "empty plan");
    // A few chosen seeds say nothing about the share.
    if (!ADVICE_SEED) context.expect(finished.length / results.length).toBeGreaterThanOrEqual(0.95);
  },
);

test.runIf(process.env.RECORD === "1").for([BPG, TELMATE])("records the sample, $label", async (provider, context) => {
  const results = await recordSample(provider, await pluginsOf(context, provider));
  context.expect(results.filter(isFault).map(({ story }) => story)).toEqual([]);
});
