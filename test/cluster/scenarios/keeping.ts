import assert from "node:assert/strict";
import { GIB } from "./drift.ts";
import { aProvider, setting } from "./needs.ts";

/** The API cannot read a volume, so PVE's list of tasks has to show that this one went to the holder and came back. */
async function replace(sandbox, root, old, wanted, slot) {
  const [vmid, holder] = sandbox.vmids;
  const tasks = () => sandbox.api.get(`/nodes/${old.node}/tasks`, { limit: 200 });
  const isOwn = (id) => [vmid, holder].includes(Number.parseInt(id, 10));
  await root.create(old);
  const earlier = new Set((await tasks()).map(({ upid }) => upid));

  root.declare(wanted);
  const replacing = ["--keep-data", `-replace=${root.addressOf(old)}`];
  assert.match((await root.tfpx(["plan", ...replacing])).stdout, new RegExp(`keeps \\S+ \\(${slot}, 1G\\)`));
  const { all } = await root.tfpx(["apply", "--yes", ...replacing]);
  assert.match(all, /1 added, 0 changed, 1 destroyed/);
  assert.doesNotMatch(all, /blank/);

  const steps = (await tasks())
    .filter(({ upid, type, id }) => !earlier.has(upid) && /move|destroy|start$/.test(type) && isOwn(id))
    .map(({ type, id, status }) => `${/move|destroy|start/.exec(type)} ${id} ${status}`);
  assert.deepEqual(
    steps.reverse().filter((step) => step !== `destroy ${holder} OK`),
    [
      `move ${vmid}-${slot}>${holder}-${slot} OK`,
      `destroy ${vmid} OK`,
      `move ${holder}-${slot}>${vmid}-${slot} OK`,
      ...(wanted.running ? [`start ${vmid} OK`] : []),
    ],
  );
  const vmidsOf = (entries) => entries.map((each) => Number(each.vmid));
  assert.deepEqual([vmidsOf(await sandbox.guests()), vmidsOf(await sandbox.volumes())], [[vmid], [vmid, vmid]]);
  assert.equal(await sandbox.sizeOf(vmid, slot), 2 * GIB);
  await root.expectEmptyPlan();
}

export const keepData = {
  name: "keep-data",
  title: "apply --keep-data replaces a VM, which first starts with its old disk, grown",
  needs: [aProvider],
  run(sandbox, root) {
    // The old VM is stopped, because tfpx stops none by force, and this one has no system that could shut down.
    const old = root.guest(0, { disks: [1, 1] });
    return replace(sandbox, root, old, { ...old, disks: [1, 2], running: true }, "scsi1");
  },
};

export const keepMount = {
  name: "keep-mount",
  title: "apply --keep-data replaces a container, which gets its old mount point, grown",
  needs: [aProvider, setting("ctTemplate", "CT_TEMPLATE")],
  run(sandbox, root) {
    const old = root.guest(0, { type: "lxc", mount: 1 });
    return replace(sandbox, root, old, { ...old, mount: 2 }, "mp0");
  },
};
