import { expect } from "vitest";
import { BPG } from "../../providers-live/support/providers.ts";
import { writeTree } from "../../support/tree.ts";
import { behindGate, direct, edit, example } from "../example.ts";

const WORKERS = [110, 111];

function withNewTemplate(site) {
  behindGate(site);
  site.cluster.addGuest({ vmid: 9001, name: "new-template", node: "cedar", template: true });
}

export const scenes = {
  drain: {
    start: example(),
    afterwards: ({ cluster }) => expect(cluster.guests().filter(({ node }) => node === "birch")).toEqual([]),
    endsEmpty: true,
  },
  maintenance: {
    start: example(({ cluster }) => {
      cluster.setMaintenance("birch", true);
      for (const vmid of WORKERS) cluster.move(vmid, "cedar");
    }),
    endsEmpty: true,
  },
  upgrade: {
    provider: BPG,
    start: example(withNewTemplate),
    steps: {
      mend({ cluster, cwd }) {
        expect(cluster.record.destroyed).toEqual([110]);
        writeTree(cwd, { "ready/110": "", "ready/111": "" });
      },
    },
    afterwards(site) {
      expect(site.cluster.record.destroyed).toEqual(WORKERS);
      direct(site);
    },
    endsEmpty: true,
  },
  moved: {
    provider: BPG,
    start: example((site) => {
      withNewTemplate(site);
      edit(site, /"worker"(.*?)9000/s, (_all, between) => `"node"${between}9001`);
      const type = "proxmox_virtual_environment_vm";
      writeTree(site.cwd, { "moved.tf": `moved {\n  from = ${type}.worker\n  to   = ${type}.node\n}\n` });
    }),
  },
};
