import assert from "node:assert/strict";
import { aProvider, setting, twoNodes } from "./needs.ts";

/** Moves a guest as a person would in PVE. */
export async function migrate(sandbox, { vmid, running }, target) {
  await sandbox.write("POST", vmid, "migrate", { target, ...(running && { online: 1, "with-local-disks": 1 }) });
  await arrival(sandbox, { vmid, running }, target);
}

function arrival(sandbox, { vmid, running }, target) {
  const status = running ? "running" : "stopped";
  return sandbox.listed(
    vmid,
    ({ node, lock, hastate = "started", ...rest }) =>
      node === target && !lock && hastate === "started" && rest.status === status,
  );
}

const uuidOf = async (sandbox, { vmid }) => (await sandbox.read(vmid, "config")).smbios1;

async function follow(root, vm, to) {
  const { guests } = await root.json(["status"], { status: 2 });
  assert.deepEqual([guests[0].state, guests[0].cluster], [vm.node, to]);
  await root.tfpx(["sync-nodes"]);
  assert.match(root.read(`${vm.label}.tf`), new RegExp(`node\\w* += "${to}"`));
  await root.expectEmptyPlan();
}

export const move = {
  name: "move",
  title: "sync-nodes follows a running VM that was migrated",
  needs: [twoNodes],
  async run(sandbox, root) {
    const vm = root.guest(0, { running: true });
    await root.create(vm);
    await migrate(sandbox, vm, sandbox.nodes[1]);
    await follow(root, vm, sandbox.nodes[1]);
  },
};

export const guard = {
  name: "guard",
  title: "apply refuses to undo a move, and the VM survives",
  needs: [twoNodes, aProvider, (_sandbox, { name }) => name !== "bpg" && "this provider would only migrate it back"],
  async run(sandbox, root) {
    const vm = root.guest(0);
    await root.create(vm);
    const uuid = await uuidOf(sandbox, vm);
    await migrate(sandbox, vm, sandbox.nodes[1]);
    assert.match((await root.tfpx(["apply", "--yes"], { status: 2 })).all, /sync-nodes/);
    await root.tfpx(["apply", "--yes", "--sync"]);
    assert.equal(await uuidOf(sandbox, vm), uuid);
    await root.expectEmptyPlan();
  },
};

export const pushNodes = {
  name: "push-nodes",
  title: "push-nodes migrates a running VM to the node in its block",
  needs: [twoNodes],
  async run(sandbox, root) {
    const vm = root.guest(0, { running: true });
    await root.create(vm);
    root.declare({ ...vm, node: sandbox.nodes[1] });
    await root.tfpx(["push-nodes", "--yes"]);
    assert.equal((await sandbox.find(vm.vmid)).node, sandbox.nodes[1]);
    assert.equal((await sandbox.read(vm.vmid, "status/current")).status, "running");
    await root.expectEmptyPlan();
  },
};

export const ha = {
  name: "ha",
  title: "sync-nodes follows a move by HA, and push-nodes has HA move it back",
  needs: [twoNodes, setting("ha", "HA=1")],
  async run(sandbox, root) {
    const [home, away] = sandbox.nodes;
    const extra = root.dialect.name === "telmate" ? '  hastate = "started"\n' : "";
    const vm = root.guest(0, { running: true, extra });
    await root.create(vm);
    if (!extra) await sandbox.api.write("POST", "/cluster/ha/resources", { sid: `vm:${vm.vmid}`, state: "started" });
    await sandbox.underHa(vm.vmid);
    await migrate(sandbox, vm, away);
    await follow(root, vm, away);

    root.declare(vm);
    await root.tfpx(["push-nodes", "--yes"]);
    assert.equal((await sandbox.find(vm.vmid)).node, home);
    await root.expectEmptyPlan();
  },
};

export const placement = {
  name: "placement",
  title: "new VMs are spread over the nodes, and keep their node after a move",
  needs: [twoNodes],
  async run(sandbox, root) {
    const vms = [0, 1].map((index) => root.guest(index, { nodeFrom: `module.place.nodes["guest${index}"]` }));
    const guests = JSON.stringify(Object.fromEntries(vms.map(({ label, vmid }) => [label, { vmid, spread: "all" }])));
    const [candidates, { storage }] = [JSON.stringify(sandbox.nodes), sandbox];
    async function place() {
      const input = JSON.stringify({ guests, candidates, storage });
      return JSON.parse((await root.tfpx(["external", "place"], { input })).stdout);
    }

    if (root.provider) {
      await root.tfpx(["init", "placement"]);
      const inputs = [`guests = ${guests}`, `candidates = ${candidates}`, `storage = "${storage}"`].join("\n  ");
      root.write({ "place.tf": `module "place" {\n  source = "./modules/tfpx-place"\n  ${inputs}\n}\n` });
      await root.run("init", "-no-color", "-input=false");
      await root.create(...vms);
    } else {
      const chosen = await place();
      await root.create(...vms.map((vm) => ({ ...vm, node: chosen[vm.label], nodeFrom: undefined })));
    }
    const [first, second] = await Promise.all(vms.map(async ({ vmid }) => (await sandbox.find(vmid)).node));
    assert.notEqual(first, second);

    await migrate(sandbox, vms[0], second);
    await migrate(sandbox, vms[1], first);
    assert.deepEqual(await place(), { guest0: second, guest1: first });
    if (root.provider) await root.expectEmptyPlan();
  },
};
