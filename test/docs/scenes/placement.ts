import { expect } from "vitest";
import { BPG, liveRoot } from "../../providers-live/support/index.ts";
import { example, failOver } from "../example.ts";

export const scenes = {
  placed: {
    provider: BPG,
    async start(context, provider) {
      const root = await liveRoot(context, provider);
      root.cluster.addHaGroup({ group: "fast", nodes: "alder" });
      return root;
    },
    steps: { failOver, gather: ({ cluster }) => [101, 102].map((vmid) => cluster.move(vmid, "birch")) },
    afterwards: ({ cluster }) => expect(cluster.record.destroyed).toEqual([]),
  },
  nodes: { start: example(failOver) },
};
