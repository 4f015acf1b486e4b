import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "../simulator/index.ts";
import { watch } from "./oracle.ts";

const [WEB, OLD, STRANGER] = [101, 102, 103];

/** The owner has `web`, and has asked to lose `old`. */
async function watched({ workspace = "default", owners = [] } = {}) {
  const cluster = await startCluster({
    guests: [
      { vmid: WEB, name: "web", config: { scsi0: "ceph:8", scsi1: "ceph:4" } },
      { vmid: OLD, name: "old" },
      { vmid: STRANGER, name: "payroll" },
    ],
  });
  onTestFinished(() => cluster.close());
  const [web, old] = [WEB, OLD].map((vmid) => cluster.guest(vmid).identity);
  const names = new Map([
    [web, "web"],
    [old, "old"],
  ]);
  const world = { cluster, workspace: () => workspace, owners: () => owners };
  return { cluster, ...watch(world, { mayLose: new Set([old]), names, members: [{ name: "web" }] }) };
}

function rebuild(cluster) {
  cluster.removeGuest(WEB);
  cluster.addGuest({ vmid: WEB, name: "web" });
}

test.for([
  ["a rebuild under the same VMID and name", rebuild, "web (101) was destroyed"],
  ["a detached disk", ({ gui }) => gui.detach(WEB, "scsi1"), "was freed or detached"],
  ["another guest's name", ({ gui }) => gui.set(WEB, { name: "db" }), "overwritten as db"],
  ["a pending change to a stranger", ({ gui }) => gui.set(STRANGER, { cores: 8 }), "not this state's"],
  ["a restart of a stranger", ({ gui }) => gui.restart(STRANGER), "not this state's"],
  ["a second copy", ({ addGuest }) => addGuest({ vmid: 150, name: "web" }), "duplicate: web (150)"],
])("the oracle sees %s", async ([, act, says]) => {
  const { cluster, harm } = await watched();
  await act(cluster);
  expect(harm()).toEqual([expect.stringContaining(says)]);
});

test.for([
  ["default", []],
  ["staging", ["lost: old (102) was destroyed"]],
])("a removal that was asked for holds in its own workspace alone: %s", async ([workspace, expected]) => {
  const { cluster, harm } = await watched({ workspace });
  cluster.removeGuest(OLD);
  expect(harm()).toEqual(expected);
});

test.for([
  [[WEB], []],
  [[], ["lost: web (101) is in no state"]],
  [[WEB, WEB], ["lost: web (101) has 2 owners"]],
  [[WEB, STRANGER], ["lost: payroll (103) is a stranger, and a.b holds it"]],
])("the oracle counts owners: %j", async ([vmids, expected]) => {
  const { misowned } = await watched({ owners: vmids.map((vmid) => ({ workspace: "default", address: "a.b", vmid })) });
  expect(misowned()).toEqual(expected);
});
