import { expect } from "vitest";
import { BPG, TELMATE } from "../providers-live/support/index.ts";
import { rootWithData } from "../providers-live/support/keeping.ts";
import { expectWhole, writeData } from "../push/keeping/data.ts";
import { withJsonLines } from "./carry-out.ts";

const DB = [{ kind: "vm", label: "db", vmid: 101 }];

/** Follows the cure of a refused plan, and then rebuilds the guest with its data. */
const refused = (name, provider, arrange) => ({
  code: "cannot-keep-data",
  name,
  provider,
  async provoke(context) {
    const root = await rootWithData(context, provider, DB);
    const more = await arrange(root);
    root.changeTemplate();
    async function afterwards() {
      const { status, output } = await root.keep();
      expect(status, output).toBe(0);
      expectWhole(root.cluster, root.written);
    }
    const argv = ["plan", "--keep-data"];
    return { site: withJsonLines(root), argv, env: root.gated, mayLose: [101, 900000101], afterwards, ...more };
  },
});

export const cases = [
  refused("a snapshot", BPG, async ({ cluster }) => {
    await cluster.gui.takeSnapshot(101, "before-upgrade");
    return { programs: { qm: ([, vmid, name]) => cluster.gui.deleteSnapshot(Number(vmid), name) } };
  }),
  refused("a disk that was added on the cluster", TELMATE, async ({ cluster, written }) => {
    await cluster.gui.set(101, { scsi2: "ceph:4" });
    written.push(...writeData(cluster, [[101, "scsi2"]]));
  }),
  {
    code: "volumes-held",
    provider: BPG,
    async provoke(context, provider) {
      const root = await rootWithData(context, provider, DB);
      root.changeTemplate();
      const mend = root.cluster.inject({ method: "POST", path: /\/clone$/, status: 400, reason: "no space left" });
      await root.keep();
      mend();
      const afterwards = () => expectWhole(root.cluster, root.written);
      // The empty holder goes, and so does the blank volume that the new guest came with.
      return { site: root, argv: ["status"], env: root.gated, mayLose: [900000101, "vm-101-disk-1"], afterwards };
    },
  },
];
