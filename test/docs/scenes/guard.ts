import { expect } from "vitest";
import { BPG } from "../../providers-live/support/providers.ts";
import { behindGate, direct, edit, example } from "../example.ts";

const guarded = (arrange) =>
  example((site) => {
    behindGate(site);
    arrange?.(site);
  });

const destroyed = (vmids) => (site) => {
  expect(site.cluster.record.destroyed).toEqual(vmids);
  direct(site);
};

export const scenes = {
  renamed: { provider: BPG, start: guarded(), afterwards: destroyed([]), endsEmpty: true },
  allowed: { provider: BPG, start: guarded((site) => edit(site, '"alder"', '"birch"')), afterwards: destroyed([101]) },
  migrates: {
    provider: BPG,
    start: guarded((site) => {
      edit(site, "  vm_id     = 101\n", "$&  migrate   = true\n");
      site.cluster.move(101, "birch");
    }),
  },
};
