import assert from "node:assert/strict";
import { connect } from "../api.ts";
import { MEMORY_MB } from "../blocks.ts";
import { GIB } from "./drift.ts";
import { setting, twoNodes } from "./needs.ts";

/** What the manual asks for beyond PVEAuditor, for `disk push` and `push-nodes`. */
export const WRITE_PRIVILEGES = ["Datastore.AllocateSpace", "VM.Config.Disk", "VM.Migrate"];

/** A token with more than is documented would pass, and prove nothing. */
async function requireOnly({ settings, vmids, storage }, token, allowed) {
  const api = connect({ ...settings, token });
  for (const path of [`/vms/${vmids[0]}`, `/storage/${storage}`]) {
    const held = Object.keys((await api.get("/access/permissions", { path }))[path] ?? {});
    const more = held.filter((privilege) => !privilege.endsWith(".Audit") && !allowed.includes(privilege));
    assert.ok(more.length === 0, `the token has ${more.join(", ")} on ${path}. Make it as docs/versions.md shows.`);
  }
}

export const readPrivileges = {
  name: "read-privileges",
  title: "PVEAuditor is enough for the commands that only read the cluster",
  needs: [setting("readToken", "READ_TOKEN")],
  async run(sandbox, root) {
    const token = sandbox.settings.readToken;
    const vm = root.guest(0);
    await root.create(vm);
    await requireOnly(sandbox, token, []);
    await sandbox.write("PUT", vm.vmid, "config", { memory: 2 * MEMORY_MB });
    for (const command of ["doctor", "status", "nodes", "sync", "disk diff", "check --require-cluster"]) {
      await root.tfpx(command.split(" "), { token });
    }
    await root.expectEmptyPlan();

    root.declare({ ...vm, disks: [2] });
    const { all } = await root.tfpx(["disk", "push", "--yes"], { token, status: 1 });
    assert.match(all, /VM\.Config\.Disk/);
    assert.equal(await sandbox.sizeOf(vm.vmid, "scsi0"), GIB);
  },
};

export const writePrivileges = {
  name: "write-privileges",
  title: "the documented privileges are enough for disk push and push-nodes",
  needs: [twoNodes, setting("writeToken", "WRITE_TOKEN")],
  async run(sandbox, root) {
    const token = sandbox.settings.writeToken;
    const vm = root.guest(0);
    await root.create(vm);
    await requireOnly(sandbox, token, WRITE_PRIVILEGES);
    root.declare({ ...vm, disks: [2, 1] });
    await root.tfpx(["disk", "push", "--yes"], { token });
    assert.equal(await sandbox.sizeOf(vm.vmid, "scsi0"), 2 * GIB);
    root.declare({ ...vm, disks: [2, 1], node: sandbox.nodes[1] });
    await root.tfpx(["push-nodes", "--yes"], { token });
    assert.equal((await sandbox.find(vm.vmid)).node, sandbox.nodes[1]);
    await root.expectEmptyPlan();
  },
};
