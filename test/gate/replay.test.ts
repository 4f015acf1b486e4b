import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { clusterWith, gateBefore } from "./support.ts";

const RECORDINGS = [
  ["shared", "bpg-0.111.1"],
  ["shared", "telmate-3.0.2-rc07"],
  ["migrated", "bpg-0.111.1"],
  ["containers", "bpg-0.111.1"],
  ["containers", "telmate-3.0.2-rc07"],
];

/** Replays each guest's writes in order, and all guests at once. Resolves to what failed. */
async function replay(client, guests) {
  async function failuresOf(requests) {
    for (const {
      method,
      path,
      params: { digest: _stale, ...params },
    } of requests) {
      const ending = await client.write(method, path, params);
      if (ending !== "OK") return [ending];
    }
    return [];
  }
  return (await Promise.all(guests.map(failuresOf))).flat();
}

async function recording(layout, label) {
  const file = new URL(`../recordings/gate-${layout}/${label}/requests.json`, import.meta.url);
  const { templates, created, destroyed } = JSON.parse(readFileSync(file, "utf8"));
  return {
    created,
    destroyed,
    cluster: await clusterWith({ guests: templates, timing: { scale: 0.01, copyPerGib: 1 } }),
  };
}

test.each(RECORDINGS)("the writes of a %s batch by %s pass without a failed task", async (layout, label) => {
  const { cluster, created, destroyed } = await recording(layout, label);
  const client = (await gateBefore(cluster))[label.split("-")[0]];
  expect(await replay(client, created)).toEqual([]);
  expect(cluster.guests()).toHaveLength(7);
  expect(await replay(client, destroyed)).toEqual([]);
  expect([cluster.guests().length, cluster.record.failedTasks]).toEqual([1, []]);
});

test("the same writes collide when the limit is too high for the storage", async () => {
  const { cluster, created } = await recording("shared", "bpg-0.111.1");
  await replay((await gateBefore(cluster, { copies: ["6"] })).bpg, created);
  expect(cluster.record.failedTasks[0].exitstatus).toContain("got lock request timeout");
});
