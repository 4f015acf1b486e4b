import assert from "node:assert/strict";
import { MEMORY_MB, vmConfigOf } from "../blocks.ts";
import { migrate } from "./moves.ts";
import { aProvider, setting, twoNodes } from "./needs.ts";

export const GIB = 2 ** 30;

export const sync = {
  name: "sync",
  title: "sync adopts memory, cores and tags that were changed in PVE",
  async run(sandbox, root) {
    const vm = root.guest(0);
    await root.create(vm);
    await sandbox.write("PUT", vm.vmid, "config", { memory: 2 * MEMORY_MB, cores: 2, tags: "blue;green" });
    const { stdout } = await root.tfpx(["diff"], { status: 2 });
    for (const key of ["memory", "cores", "tags"]) assert.match(stdout, new RegExp(` ${key} .* cluster`));
    await root.tfpx(["sync"]);
    for (const value of [`= ${2 * MEMORY_MB}\n`, "cores += 2\n", "blue.+green"]) {
      assert.match(root.read(`${vm.label}.tf`), new RegExp(value));
    }
    await root.expectEmptyPlan();
  },
};

export const diskPatch = {
  name: "disk-patch",
  title: "disk patch adopts a disk that was added, and one that was grown",
  async run(sandbox, root) {
    const vm = root.guest(0);
    await root.create(vm);
    await sandbox.write("PUT", vm.vmid, "resize", { disk: "scsi0", size: "2G" });
    await sandbox.write("POST", vm.vmid, "config", { scsi1: `${vm.storage}:1,format=raw` });
    const { guests } = await root.json(["disk", "diff"], { status: 2 });
    const sizes = guests[0].disks.map(({ slot, trueBytes }) => [slot, trueBytes]);
    assert.deepEqual(Object.fromEntries(sizes), { scsi0: 2 * GIB, scsi1: GIB });
    await root.tfpx(["disk", "patch"]);
    assert.match(root.read(`${vm.label}.tf`), /size += "?2.*scsi1/s);
    await root.tfpx(["disk", "diff"]);
    await root.expectEmptyPlan();
  },
};

export const diskPush = {
  name: "disk-push",
  title: "disk push grows a disk and adds one, while the VM runs",
  async run(sandbox, root) {
    const vm = root.guest(0, { running: true });
    await root.create(vm);
    const { pid } = await sandbox.read(vm.vmid, "status/current");
    root.declare({ ...vm, disks: [2, 1] });
    await root.tfpx(["disk", "push", "--yes"]);
    assert.deepEqual([await sandbox.sizeOf(vm.vmid, "scsi0"), await sandbox.sizeOf(vm.vmid, "scsi1")], [2 * GIB, GIB]);
    const after = await sandbox.read(vm.vmid, "status/current");
    assert.deepEqual([after.status, after.pid], ["running", pid]);
    await root.expectEmptyPlan();
  },
};

export const diskMove = {
  name: "disk-move",
  title: "disk push moves a stopped VM's disk to another storage",
  needs: [setting("otherStorage", "OTHER_STORAGE")],
  async run(sandbox, root) {
    const storage = sandbox.settings.otherStorage;
    const vm = root.guest(0);
    await root.create(vm);
    root.declare({ ...vm, storage });
    await root.tfpx(["disk", "push", "--yes", "--delete-source"]);
    const storages = (await sandbox.volumes()).map(({ volid }) => volid.split(":")[0]);
    assert.deepEqual([storages, await sandbox.sizeOf(vm.vmid, "scsi0")], [[storage], GIB]);
    await root.expectEmptyPlan();
  },
};

export const container = {
  name: "container",
  title: "sync adopts a stopped container's new node, memory and size",
  needs: [twoNodes, aProvider, setting("ctTemplate", "CT_TEMPLATE")],
  async run(sandbox, root) {
    const ct = root.guest(0, { type: "lxc" });
    await root.create(ct);
    await sandbox.write("PUT", ct.vmid, "config", { memory: 2 * MEMORY_MB });
    await sandbox.write("PUT", ct.vmid, "resize", { disk: "rootfs", size: "3G" });
    await migrate(sandbox, ct, sandbox.nodes[1]);
    await root.tfpx(["diff"], { status: 2 });
    await root.tfpx(["sync"]);
    await root.expectEmptyPlan();
  },
};

export const importing = {
  name: "import",
  title: "import takes over a VM that was made in PVE, and leaves it as it is",
  async run(sandbox, root) {
    const vm = root.guest(0, { disks: [1, 2] });
    await sandbox.create("qemu", vm.vmid, { ...vmConfigOf(vm), cores: 2, description: "Made by hand" });
    await root.areListed([vm]);
    const { digest } = await sandbox.read(vm.vmid, "config");
    if (!root.provider) await root.create();
    await root.tfpx(["import", "--vmid", String(vm.vmid)]);
    for (const value of [`"${vm.name}"`, "cores += 2\n", "scsi1", `"${vm.pool}"`]) {
      assert.match(root.read("imported.tf"), new RegExp(value));
    }
    if (root.provider) {
      assert.deepEqual((await root.plan()).actions, {});
      await root.apply();
      await root.expectEmptyPlan();
    }
    assert.equal((await sandbox.read(vm.vmid, "config")).digest, digest);
  },
};
