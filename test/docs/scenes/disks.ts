import { expect } from "vitest";
import { diskEstate, vmBlock } from "../../drift/disks/support.ts";
import { BPG } from "../../providers-live/support/providers.ts";
import { edit, example, mustRun } from "../example.ts";

const DATA = '  disk {\n    interface    = "scsi1"\n    datastore_id = "ceph"\n    size         = 50\n  }\n\n';
const CARD = "  network_device {";

const grow = async ({ cluster }) => void (await cluster.gui.resize(101, "scsi0", "20G"));

const GENERATED = `  dynamic "disk" {
    for_each = [8, 50, 100]
    content {
      interface    = "scsi\${disk.key}"
      datastore_id = "ceph"
      size         = disk.value
    }
  }
`;

export const scenes = {
  plan: { provider: BPG, start: example(grow) },
  gui: {
    start: example(async (site) => {
      await grow(site);
      await site.cluster.gui.set(101, { scsi1: "ceph:10" });
    }),
    endsEmpty: true,
  },
  push: { start: example(), endsEmpty: true },
  move: { start: example(), endsEmpty: true },
  back: {
    start: example(),
    steps: {
      async attach(site, run) {
        edit(site, CARD, DATA + CARD);
        await mustRun(run, "tfpx disk push --yes");
        edit(site, DATA, "");
      },
      declare: (site) => edit(site, CARD, DATA + CARD),
    },
    afterwards: ({ cluster }) => expect(cluster.guest(101).config).not.toHaveProperty("unused0"),
    endsEmpty: true,
  },
  stale: { start: example(({ cluster }) => void cluster.growVolume(101, "scsi0", "100G")), endsEmpty: true },
  container: {
    start: example((site) => edit(site, /"ceph"(?!.*"ceph")/s, '"local-lvm"')),
  },
  conflict: {
    start: example(async (site) => {
      edit(site, "size         = 8", "size         = 30");
      await grow(site);
    }),
  },
  shift: { start: () => diskEstate(vmBlock(GENERATED), { sizes: { scsi0: 8, scsi1: 50, scsi2: 100 } }) },
};
