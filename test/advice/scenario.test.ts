import { expect, test } from "vitest";
import { BPG } from "../providers-live/support/providers.ts";
import { startCluster } from "../simulator/index.ts";
import { temporaryTree } from "../support/tree.ts";
import { drawConfiguration } from "./configuration.ts";
import { layoutOf, MISHAPS, playScenario, REQUESTS } from "./scenario.ts";

/** The events of a seed, on guests that were put on the cluster by hand. No binary runs. */
async function eventsOf(seed, cluster, directory) {
  for (const node of cluster.nodes) cluster.setOnline(node);
  for (const { vmid } of cluster.guests()) cluster.removeGuest(vmid);
  const configuration = drawConfiguration(layoutOf(seed));
  for (const { type, members } of configuration.blocks) {
    for (const { vmid, name, node } of members) cluster.addGuest({ vmid, type, name, node });
  }
  const owners = () => cluster.guests().map(({ vmid }) => ({ vmid }));
  const world = { provider: BPG, cluster, directory, owners, write() {}, run() {} };
  return (await playScenario(seed, world, configuration)).events.map(({ kind }) => kind);
}

test("200 seeds draw every event, and each holds one to three mishaps unless it holds only requests", async (context) => {
  const [cluster, directory] = [await startCluster(), temporaryTree()];
  context.onTestFinished(() => cluster.close());
  const drawn = [];
  for (let seed = 0; seed < 200; seed++) {
    const events = await eventsOf(seed, cluster, directory);
    expect(seed % 4 === 0 ? [0] : [1, 2, 3]).toContain(events.filter((kind) => kind in MISHAPS).length);
    drawn.push(...events);
  }
  expect(new Set(drawn)).toEqual(new Set(Object.keys({ ...MISHAPS, ...REQUESTS })));
});
