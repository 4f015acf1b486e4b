import { expect } from "vitest";
import { edit, example, mustRun } from "../example.ts";

export const scenes = {
  move: { start: example(), endsEmpty: true },
  refused: {
    start: example((site) => {
      edit(site, '"alder"', '"birch"');
      site.cluster.node("birch").bridges = [];
    }),
  },
  home: {
    start: example(({ cluster }) => cluster.move(111, "cedar")),
    steps: { follow: (_site, run) => mustRun(run, "tfpx sync-nodes") },
    endsEmpty: true,
  },
  privileges: {
    start: example((site) => {
      edit(site, '"alder"', '"birch"');
      const { cluster } = site;
      cluster.addUser({ username: "tfpx@pve" });
      site.env.TFPX_API_TOKEN = cluster.addToken({ user: "tfpx@pve", name: "ci" });
      cluster.pveum("pveum acl modify / --roles PVEAuditor --tokens tfpx@pve!ci");
      site.programs = { pveum: (args) => cluster.pveum(["pveum", ...args]) };
    }),
    async afterwards({ cluster }, run) {
      await mustRun(run, "tfpx push-nodes --yes");
      expect(cluster.guest(101).node).toBe("birch");
    },
  },
};
