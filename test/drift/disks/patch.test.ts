import { expect, test } from "vitest";
import { compareDisks } from "../../../src/drift/disks/compare.ts";
import { plannedDiskFaults } from "../../../src/drift/disks/recheck.ts";
import { observe } from "../../../src/drift/engine.ts";
import { Clusters } from "../../../src/project/clusters.ts";
import { Project } from "../../../src/project/project.ts";
import { codes, diskBlock, diskEstate, entry, PATCH, VM, vmBlock } from "./support.ts";

const BOOT = diskBlock("scsi0", 8);

async function withNewDisk(body = BOOT) {
  const place = await diskEstate(vmBlock(body));
  await place.gui.set(100, { scsi1: "ceph:10" });
  return place;
}

test("a saved patch writes nothing until it is applied", async () => {
  const place = await withNewDisk();
  expect(await place.json([...PATCH, "--dry-run"])).toMatchObject({ status: 0, outcome: "dry-run" });
  expect(await place.json([...PATCH, "--out", "disks.json"])).toMatchObject({ status: 0, outcome: "saved" });
  expect([place.read(), place.slots(), place.hasJournal()]).toEqual([vmBlock(BOOT), ["scsi0 8"], false]);
  expect(JSON.parse(place.read("disks.json")).intents).toContainEqual({
    address: VM,
    argument: "disk[1].size",
    value: 10,
  });
  expect(await place.run(["apply-patch", "disks.json"])).toMatchObject({ status: 0 });
  expect([place.read(), place.slots()]).toEqual([vmBlock(BOOT + diskBlock("scsi1", 10)), ["scsi0 8", "scsi1 10"]]);
});

test.for([
  ["grown", (gui) => gui.resize(100, "scsi1", "20G")],
  ["removed", (gui) => gui.remove(100, "scsi1")],
  ["joined by another", (gui) => gui.set(100, { scsi2: "ceph:1" })],
])("a saved patch is refused once the disk has been %s", async ([, change]) => {
  const place = await withNewDisk();
  await place.run([...PATCH, "--out", "disks.json"]);
  await change(place.gui);
  expect(codes(await place.json(["apply-patch", "disks.json"]))).toEqual(["disks-changed-again"]);
  expect(place.read()).toBe(vmBlock(BOOT));
});

test("--state-only edits no file, and records only a block that matches", async () => {
  const place = await withNewDisk();
  expect(await place.json([...PATCH, "--state-only"])).toMatchObject({ status: 2, outcome: "nothing" });
  place.edit(BOOT, BOOT + diskBlock("scsi1", 10, '    file_id = "local:iso/a.img"\n'));
  expect(await place.json([...PATCH, "--state-only"])).toMatchObject({ status: 0, files: [] });
  expect(place.stored("vm").disk[1]).toMatchObject({
    interface: "scsi1",
    file_id: "local:iso/a.img",
    aio: "io_uring",
    speed: [],
  });
});

test("a deliberate change is left, and a conflict declined, unless the cluster is preferred", async () => {
  const place = await diskEstate(vmBlock(diskBlock("scsi0", 30)));
  expect(await place.json(PATCH)).toMatchObject({ status: 0, outcome: "nothing", warnings: [{ code: "disk-larger" }] });
  await place.gui.resize(100, "scsi0", "20G");
  expect(await place.json(PATCH)).toMatchObject({ status: 2, outcome: "nothing" });
  expect(await place.run([...PATCH, "--prefer", "cluster"])).toMatchObject({ status: 0 });
  expect([place.read(), place.slots()]).toEqual([vmBlock(diskBlock("scsi0", 20)), ["scsi0 20"]]);
});

test("an option that was changed on the guest is adopted, and its text stays text", async () => {
  const place = await diskEstate(vmBlock(BOOT));
  await place.gui.set(100, { scsi0: `${place.cluster.guest(100).config.scsi0},serial=\${x}"` });
  expect(await place.run(PATCH)).toMatchObject({ status: 0 });
  expect(place.read()).toContain('serial       = "$${x}\\""');
});

test("a locked guest is left alone", async () => {
  const place = await withNewDisk();
  place.cluster.setLock(100, "rollback");
  expect(await place.json(PATCH)).toMatchObject({ status: 2, outcome: "nothing", problems: [{ code: "unread" }] });
});

test("--verify finds the disks that an empty plan is wrong about", async () => {
  const { cwd, env, statePath, cluster } = await withNewDisk();
  await cluster.gui.resize(100, "scsi0", "100G");
  const project = await Project.open({ directory: cwd, cwd, env, variables: [], stateFile: statePath, connection: {} });
  const { comparisons } = await compareDisks(await observe(project, new Clusters({ env })));
  const faults = (...disk) =>
    plannedDiskFaults(comparisons, { changes: [{ address: VM, actions: ["no-op"], after: { disk } }] });
  expect(faults(entry("scsi0", 100), entry("scsi1", 10))).toEqual([]);
  expect(faults(entry("scsi0", 8), entry("scsi2", 10))).toEqual([
    `the plan for ${VM} has scsi2, which the guest lacks`,
    `the plan for ${VM} has another size for scsi0 than the guest`,
    `the plan for ${VM} lacks scsi1, which the guest has`,
  ]);
});
