import { expect, test } from "vitest";
import { MADE_BY_HAND, MAIN } from "../demo/example.ts";
import { BPG, liveRoot } from "./support/index.ts";

test("the demo's configuration applies, and then plans empty", async (context) => {
  const root = await liveRoot(context, BPG, { files: { "main.tf": MAIN }, cluster: { guests: MADE_BY_HAND } });
  await root.apply();
  await root.apply("-refresh-only");
  expect((await root.plan()).actions).toEqual({});
  const guests = root.cluster
    .guests()
    .map(({ vmid, type, node, status, config }) => ({ vmid, type, node, status, config }));
  root.record("demo", { "state.json": await root.state(), "guests.json": guests.sort((a, b) => a.vmid - b.vmid) });
});
