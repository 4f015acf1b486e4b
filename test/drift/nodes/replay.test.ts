// Each recording holds a state that a real provider wrote, what its real plan did after a move, and the diff of the
// `sync-nodes` run that left that plan empty.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { predictedPlan, restoreCluster } from "../../support/recorded-cluster.ts";
import { tfpx } from "../../support/run.ts";
import { readTree, temporaryTree } from "../../support/tree.ts";

const RECORDINGS = fileURLToPath(new URL("../../recordings/sync", import.meta.url));
const runs = readdirSync(RECORDINGS).flatMap((name) =>
  readdirSync(join(RECORDINGS, name)).map((label) => join(name, label)),
);

test.for(runs)("%s", async (name, { onTestFinished }) => {
  const { "run.json": run, ...files } = readTree(join(RECORDINGS, name));
  const recorded = JSON.parse(run);
  const cluster = await restoreCluster(recorded.cluster);
  onTestFinished(() => cluster.close());
  const cwd = temporaryTree(files);
  const flags = ["--json", "--state", "terraform.tfstate", "--endpoint", cluster.endpoint, "--insecure"];
  const json = async (command) =>
    JSON.parse((await tfpx([command, ...flags], { cwd, env: { TFPX_API_TOKEN: cluster.token } })).stdout);
  expect(predictedPlan((await json("status")).guests)).toEqual(recorded.plan);
  expect(await json("sync-nodes")).toMatchObject({ diff: recorded.diff, problems: [] });
  expect(predictedPlan((await json("status")).guests)).toEqual({});
});
