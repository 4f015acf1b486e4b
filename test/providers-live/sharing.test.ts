import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { test } from "vitest";
import { mapConcurrently } from "../../src/support/collections.ts";
import { isFault, runSeed, tally } from "../sharing/run.ts";
import { SAMPLE, writeSample } from "../sharing/sample.ts";
import { EXTERNAL } from "../sharing/world.ts";
import { BPG, liveRoot, requirementsOf, TELMATE } from "./support/index.ts";

const { SHARING_SEED, SHARING_RUNS, SHARING_JOBS, SHARING_STORIES, RECORD } = process.env;
const ALL = 300;
const RUNS = Number(SHARING_RUNS ?? (SHARING_SEED ? 1 : ALL));
const SEEDS = (SHARING_SEED ?? "0")
  .split(",")
  .flatMap((first) => Array.from({ length: RUNS }, (_, index) => Number(first) + index));

/** More than there are processors, since the providers sleep between polls. */
const JOBS = Number(SHARING_JOBS ?? 6 * availableParallelism());

const HOUR = 3_600_000;

async function pluginsOf(context, provider) {
  const external = `external = {\n      source = "${EXTERNAL.source}"\n      version = "${EXTERNAL.version}"\n    }\n    `;
  const files = { "versions.tf": requirementsOf(provider).replace("proxmox = {", `${external}$&`) };
  return join((await liveRoot(context, provider, { files })).directory, ".terraform/providers");
}

test("however a node is shared and read, every plan is empty or nothing is written", {
  timeout: HOUR,
}, async (context) => {
  const plugins = { bpg: await pluginsOf(context, BPG), telmate: await pluginsOf(context, TELMATE) };
  const results = await mapConcurrently(SEEDS, JOBS, async (seed) => {
    const result = await runSeed(seed, ({ name }) => plugins[name]);
    if (SHARING_STORIES) writeFileSync(join(SHARING_STORIES, `${seed}.txt`), `${result.story}\n`);
    return result;
  });

  process.stdout.write(`${tally(results)}\n`);
  const sample = results.filter((result) => SAMPLE.includes(result.seed) && !isFault(result));
  if (RECORD === "1" && sample.length === SAMPLE.length) writeSample(sample);
  context.expect(results.filter(isFault).map(({ seed, detail }) => `seed ${seed}: ${detail}`)).toEqual([]);
  // In fewer runs, the share says little.
  if (results.length >= ALL)
    context
      .expect(results.filter(({ outcome }) => outcome === "declined").length)
      .toBeLessThanOrEqual(results.length / 10);
});
