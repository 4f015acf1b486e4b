import { expect, test } from "vitest";
import { expectNoLoss, expectWhole, holdersIn, isWrite } from "./data.ts";
import { disk, rebuildable } from "./stand-in.ts";
import { sweep } from "./sweep.ts";

const linesOf = ({ review }) => review.impact[0].effects.slice(1).map(({ message }) => message);
const isCreation = ({ params }) => params.vmid === "101";

/** The old guest is gone, and the volume waits with the holder. */
async function afterFailedCreation(kind) {
  const site = await rebuildable(kind);
  site.cluster.inject({ method: "POST", when: isCreation, status: 500, reason: "no space", times: 1 });
  expect(await site.apply()).toMatchObject({ status: 1, output: expect.stringContaining("on the holder") });
  site.cluster.clearRecord();
  return site;
}

async function killedAtDestruction() {
  const site = await rebuildable();
  const { effect, revive } = site.killing();
  site.cluster.inject({ method: "DELETE", times: 1, ...effect, carriedOut: false });
  await site.apply();
  revive();
  site.cluster.clearRecord();
  return site;
}

test("without the flag, the impact names the data volumes and the flag", async () => {
  const { apply } = await rebuildable();
  expect(linesOf(await apply({ keepData: false }))).toEqual([
    "frees ceph:vm-101-disk-0 (scsi0, 8G)",
    "frees ceph:vm-101-disk-1 (scsi1, 32G), a data volume; to keep it, pass --keep-data",
  ]);
});

test.for(["qemu", "lxc"])(
  "%s: under another VMID, on another node and protected, it first boots with its data",
  async (kind) => {
    const { cluster, apply, written } = await rebuildable(kind);
    const { status, output } = await apply({ change: { vm_id: 102, node_name: "birch", protection: 1 } });
    expect(status, output).toBe(0);
    expectWhole(cluster, written);
    const { node, config, firstBoot } = cluster.guest(102);
    expect([node, config.protection, firstBoot[written[0].slot]]).toEqual(["birch", "1", written[0].identity]);
    expect(config.boot).toBe(kind === "qemu" ? "order=scsi0;scsi1" : undefined);
  },
);

test("a guest that its block leaves stopped gets its data and stays stopped", async () => {
  const { cluster, apply, written } = await rebuildable();
  expect(await apply({ change: { started: false } })).toMatchObject({ status: 0 });
  expectWhole(cluster, written, { status: "stopped" });
});

test("a disk whose block was deleted is listed as freed, and the other is kept", async () => {
  const disks = [disk("scsi0", 8), disk("scsi1", 32), disk("scsi2", 4)];
  const { cluster, apply, written } = await rebuildable("qemu", { attributes: { disk: disks } });
  expect(linesOf(await apply({ change: { disk: disks.slice(0, 2) } }))).toEqual([
    "keeps ceph:vm-101-disk-1 (scsi1, 32G)",
    "frees ceph:vm-101-disk-0 (scsi0, 8G)",
    "frees ceph:vm-101-disk-2 (scsi2, 4G)",
  ]);
  expectWhole(cluster, written);
});

test("a mount point follows its path when the one before it is deleted", async () => {
  const mounts = ["/cache", "/data"].map((path) => ({ volume: "ceph", size: "32G", path }));
  const { cluster, apply, written } = await rebuildable("lxc", { attributes: { mount_point: mounts }, slots: ["mp1"] });
  expect(linesOf(await apply({ change: { mount_point: mounts.slice(1) } }))[0]).toMatch(/\(mp1, 32G\), as mp0$/);
  expectWhole(cluster, [{ ...written[0], slot: "mp0" }]);
});

test("the holder takes neither a VMID that exists nor one that the plan is about to use", async () => {
  const { cluster, apply, written } = await rebuildable();
  const { output } = await apply({ env: { TFPX_HOLDER_VMID: "101" }, change: { vm_id: 102 } });
  expect(output).toContain("held by VM 103");
  expectWhole(cluster, written);
});

test("an apply that fails before the destruction leaves the old guest as it was", async () => {
  const { cluster, apply, written, hasJournal } = await rebuildable();
  const before = structuredClone(cluster.guest(101).config);
  cluster.inject({ method: "DELETE", path: /\/101$/, status: 500, reason: "busy" });
  expect([(await apply()).status, cluster.guest(101).config, hasJournal()]).toEqual([1, before, false]);
  expectWhole(cluster, written);
});

test("an interrupt before the apply stops no guest", async () => {
  const { cluster, apply, written } = await rebuildable();
  expect([(await apply({ interrupted: AbortSignal.abort() })).status, cluster.record.stops]).toEqual([1, []]);
  expectWhole(cluster, written);
});

test.for([1, 2])("a volume that reassignment %i leaves in no config is found and attached", async (failing) => {
  const { cluster, apply, written } = await rebuildable();
  let count = 0;
  cluster.duringReassignment(() => {
    if (++count === failing) throw new Error("got lock timeout");
  });
  expect(await apply()).toMatchObject({ status: 1 });
  expectNoLoss(cluster, written);
  expect(await apply()).toMatchObject({ status: 0 });
  expectWhole(cluster, written);
});

test("while the holder's node is down, status and doctor say where the volume is, and nothing is applied", async () => {
  const { cluster, apply, run, written } = await afterFailedCreation();
  cluster.setOffline("alder");
  cluster.expireBroadcast("alder");
  const where = "its scsi1 is ceph:vm-900000101-disk-0 on the holder. The holder is VM 900000101 on alder";
  for (const command of ["status", "doctor"]) expect((await run([command])).stdout).toContain(where);
  expect([(await apply({ change: { node_name: "birch" } })).status, cluster.requests.filter(isWrite)]).toEqual([1, []]);
  cluster.setOnline("alder");
  expect(await apply()).toMatchObject({ status: 0 });
  expectWhole(cluster, written);
});

test("a checkout without the journal refuses a plain apply, and finishes with the flag", async () => {
  const { cluster, apply, loseJournal, written } = await afterFailedCreation("lxc");
  loseJournal();
  expect(await apply({ keepData: false })).toMatchObject({ status: 2, output: expect.stringMatching(/^volumes-held/) });
  expect(linesOf(await apply())).toEqual(["keeps ceph:vm-900000101-disk-1 (mp0, 32G)"]);
  expectWhole(cluster, written);
});

test("such a checkout takes over from a run that may be alive only with --allow", async () => {
  const { cluster, apply, loseJournal, written, address } = await killedAtDestruction();
  loseJournal();
  expect(await apply()).toMatchObject({ status: 1, output: expect.stringContaining("under way or was killed") });
  expect(cluster.requests.filter(isWrite)).toEqual([]);
  expect(await apply({ allow: [address] })).toMatchObject({ status: 0 });
  expectWhole(cluster, written);
});

test("a run from which another has taken over does not destroy the guest", async () => {
  const { cluster, apply, written, address } = await rebuildable();
  const { status, output } = await apply({ meanwhile: () => apply({ allow: [address], isReplaced: false }) });
  expect([status, cluster.guest(101).identity], output).toEqual([1, "101"]);
  expectWhole(cluster, written);
});

test("a stranger that has taken the VMID gets no volume and is not destroyed", async () => {
  const { cluster, apply, written } = await afterFailedCreation();
  const stranger = cluster.addGuest({ vmid: 101, name: "db", config: { scsi0: "ceph:8" } });
  await cluster.gui.restart(101);
  await cluster.gui.stop(101);
  const before = structuredClone(stranger);
  expect([(await apply()).status, cluster.guest(101), holdersIn(cluster).length]).toEqual([2, before, 1]);
  expectNoLoss(cluster, written);
});

test.for([
  { since: "nothing", meanwhile: () => {}, status: 0 },
  { since: "a restart", meanwhile: ({ gui }) => gui.restart(101), status: 2 },
  { since: "a new disk", meanwhile: ({ gui }) => gui.set(101, { mp7: "ceph:1,mp=/more" }), status: 2 },
])(
  "killed as the new container starts, with $since since: the next run exits $status",
  async ({ meanwhile, status }) => {
    const { cluster, apply, killing, written, forget } = await rebuildable("lxc");
    const { effect, revive } = killing();
    cluster.inject({ path: /status\/start$/, times: 1, ...effect });
    await apply();
    revive();
    forget();
    const { identity } = cluster.guest(101);
    await meanwhile(cluster);
    expect([(await apply()).status, cluster.guest(101).identity === identity]).toEqual([status, status === 2]);
    if (status === 0) expectWhole(cluster, written);
    else expectNoLoss(cluster, written);
  },
);

test("after an apply without tfpx, the guest gets its data and keeps what it wrote meanwhile", async () => {
  const { cluster, apply, applyPlainly, written } = await afterFailedCreation();
  await applyPlainly();
  await cluster.gui.restart(101);
  cluster.volumeOf(101, "scsi1").data = "a week of work";
  expect(await apply({ isReplaced: false })).toMatchObject({
    status: 0,
    output: expect.stringContaining("stays as unused0"),
  });
  expect(["scsi1", "unused0"].map((key) => cluster.volumeOf(101, key).data)).toEqual([
    written[0].data,
    "a week of work",
  ]);
  expect([cluster.guest(101).status, cluster.record.freed]).toEqual(["running", []]);
});

test("a kill at every fifth write loses nothing; steps.test.ts has them all", async () => {
  expect(await sweep("qemu", "is the last before a kill", { stride: 5 })).toBeGreaterThan(15);
});

test("under HA, no volume moves until the manager knows the guest and has stopped it", async () => {
  const { cluster, apply, written } = await rebuildable();
  await cluster.repeat({ method: "POST", path: "/cluster/ha/resources", params: { sid: "vm:101" }, via: "alder" });
  const isAsked = () => cluster.requests.some(({ path }) => path.endsWith("/shutdown"));
  const answer = (when, request_state, crm_state) =>
    cluster.inject({
      path: "/cluster/ha/status/current",
      when,
      times: 1,
      data: [{ sid: "vm:101", request_state, crm_state }],
    });
  answer(() => !isAsked(), "started", undefined);
  answer(isAsked, "started", "started");
  answer(isAsked, "stopped", "request_stop");
  const { status, output } = await apply();
  const steps = cluster.requests.flatMap(({ path }) => /ha\/status\/current|shutdown|move_disk/.exec(path) ?? []);
  const look = "ha/status/current";
  expect([status, steps.slice(0, 7)], output).toEqual([0, [look, look, "shutdown", look, look, look, "move_disk"]]);
  expectWhole(cluster, written);
});
