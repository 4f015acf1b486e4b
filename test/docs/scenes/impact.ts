import { expect } from "vitest";
import { BPG } from "../../providers-live/support/providers.ts";
import { behindGate, direct, edit, example } from "../example.ts";

export const scenes = {
  reverts: {
    provider: BPG,
    start: example(async (site) => {
      await site.cluster.gui.set(101, { memory: 4096 });
      await site.cluster.gui.restart(101);
      site.cluster.clearRecord();
      behindGate(site);
    }),
    afterwards(site) {
      expect(site.cluster.record.stops).toEqual([]);
      direct(site);
    },
    endsEmpty: true,
  },
  review: { provider: BPG, start: example((site) => edit(site, "2048", "4096")) },
};
