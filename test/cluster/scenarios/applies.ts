import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { vmConfigOf } from "../blocks.ts";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

function cloneWithoutProvider(root, template, vms) {
  const batch = {
    source: `/nodes/${template.node}/qemu/${template.vmid}`,
    clones: vms.map(({ vmid, name, pool }) => ({ newid: vmid, name, pool })),
  };
  const client = [pathOf("../../../node_modules/.bin/jiti"), pathOf("../clone-batch.ts"), JSON.stringify(batch)];
  return root.tfpx(["exec", "--", ...client]);
}

export const clones = {
  name: "clones",
  title: "six full clones at once pass the gate",
  async run(sandbox, root) {
    const template = root.guest(0, { label: "template" });
    await sandbox.create("qemu", template.vmid, vmConfigOf(template));
    await sandbox.write("POST", template.vmid, "template");
    await sandbox.listed(template.vmid, (guest) => guest.template === 1);

    const vms = [1, 2, 3, 4, 5, 6].map((index) => root.guest(index, { clone: template.vmid }));
    root.declare(...vms);
    const { stderr } = await (root.provider
      ? root.tfpx(["apply", "--yes"])
      : cloneWithoutProvider(root, template, vms));
    assert.match(stderr, /the gate scheduled 6 copies/);
    for (const { vmid, name } of vms) {
      const config = await sandbox.read(vmid, "config");
      assert.deepEqual([config.name, config.lock], [name, undefined]);
      assert.match(config.scsi0, new RegExp(`vm-${vmid}-disk`));
    }
    if (root.provider) await root.expectEmptyPlan();
  },
};
