import { expect } from "vitest";
import { BPG } from "../../providers-live/support/providers.ts";
import { expectWhole, writeData } from "../../push/keeping/data.ts";
import { behindGate, direct, edit, example } from "../example.ts";

const DATA_DISK = `  disk {
    interface    = "scsi1"
    datastore_id = "ceph"
    size         = 500
  }

`;

/** The VM web has a data disk, and there is a second template. */
const withData = (arrange) =>
  example(async (site) => {
    edit(site, "  network_device {", `${DATA_DISK}$&`);
    await site.apply();
    site.written = writeData(site.cluster, [[101, "scsi1"]]);
    site.cluster.addGuest({ vmid: 9001, name: "new-template", node: "cedar", template: true });
    behindGate(site);
    await arrange?.(site);
  });

function expectKept(site) {
  expectWhole(site.cluster, site.written);
  expect(site.cluster.guest(101).firstBoot.scsi1).toBe(site.written[0].identity);
  direct(site);
}

export const scenes = {
  rebuild: { provider: BPG, start: withData(), afterwards: expectKept, endsEmpty: true },
  interrupted: {
    provider: BPG,
    start: withData((site) => {
      edit(site, "9000", "9001");
      site.mend = site.cluster.inject({ method: "POST", path: /\/clone$/, status: 400, reason: "no space left" });
    }),
    steps: { mend: (site) => site.mend() },
    afterwards: expectKept,
    endsEmpty: true,
  },
  snapshot: {
    provider: BPG,
    start: withData(async (site) => {
      edit(site, "9000", "9001");
      await site.cluster.gui.takeSnapshot(101, "before-upgrade");
    }),
  },
};
