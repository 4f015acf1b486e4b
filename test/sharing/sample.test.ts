import { expect, onTestFinished } from "vitest";
import { testWith } from "../support/binaries.ts";
import { restoreCluster } from "../support/recorded-cluster.ts";
import { configurationOf } from "./configuration.ts";
import { draw } from "./draw.ts";
import { follow } from "./run.ts";
import { readSample, summaryOf } from "./sample.ts";
import { createWorld } from "./world.ts";

const RECORD_AGAIN = "If the change is meant, run: RECORD=1 SHARING_RUNS=40 npm run test:providers -- sharing";

testWith("git").for(readSample())("seed $seed gets the edit that the real plans judged", async (run) => {
  const drawn = draw(run.seed);
  const configuration = configurationOf(drawn);
  expect(run.files, RECORD_AGAIN).toMatchObject({ ...configuration.files, ...configuration.afterApply });
  const cluster = await restoreCluster(run.cluster);
  const world = await createWorld(drawn.provider, { ...configuration, files: run.files }, cluster);
  onTestFinished(world.remove);
  const result = await follow(world, "--state", "terraform.tfstate");
  expect(summaryOf(result), `${result.output}\n${RECORD_AGAIN}`).toEqual(run.summary);
});
