import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { UNHARMED } from "../drift/disks/recorded.ts";
import { codes, containerEstate, DIFF, diskBlock, diskEstate, PUSH, vmBlock } from "../drift/disks/support.ts";

const BOOT = diskBlock("scsi0", 8);
const DATA = diskBlock("scsi1", 10);

/** A VM from which a push has detached scsi1. */
async function afterDetaching(arrange) {
  const place = await diskEstate(vmBlock(BOOT), { sizes: { scsi0: 8, scsi1: 10 } });
  const { identity } = place.cluster.volumeOf(100, "scsi1");
  await arrange?.(place);
  await place.run(PUSH);
  const declare = (blocks) => place.edit(/.*/s, vmBlock(BOOT + blocks));
  return { ...place, declare, isOld: (slot) => place.cluster.volumeOf(100, slot).identity === identity };
}

test("a slot that is declared again gets its volume back, with the options of its block", async () => {
  const place = await afterDetaching();
  place.declare(diskBlock("scsi1", 10, "    backup = false\n"));
  expect((await place.run(DIFF)).stdout).toMatch(
    /tfpx detached ceph:vm-100-disk-1.*empty disk.*gives that volume back/s,
  );
  expect(await place.json(PUSH)).toMatchObject({ status: 0 });
  expect([place.isOld("scsi1"), place.slots()]).toEqual([true, ["scsi0 8", "scsi1 10"]]);
  expect(place.cluster.guest(100).config).toMatchObject({ scsi1: expect.stringContaining("backup=0") });
  expect([place.cluster.volumes("ceph").length, place.cluster.record]).toMatchObject([2, UNHARMED]);
});

test("a new slot gets an empty volume, and the old slot its own later", async () => {
  const place = await afterDetaching();
  place.declare(diskBlock("scsi2", 10));
  expect((await place.run(PUSH)).stdout).toContain("a new and empty volume, and leave unused0 detached");
  place.declare(diskBlock("scsi2", 10) + DATA);
  expect(await place.json(PUSH)).toMatchObject({ status: 0 });
  expect([place.isOld("scsi2"), place.isOld("scsi1")]).toEqual([false, true]);
});

test("two slots each get their own, whatever their unused numbers", async () => {
  const place = await diskEstate(vmBlock(BOOT), { sizes: { scsi0: 8, scsi2: 10, scsi1: 10 } });
  const volumes = () => ["scsi1", "scsi2"].map((slot) => place.cluster.volumeOf(100, slot).identity);
  const before = volumes();
  await place.run(PUSH);
  place.edit(BOOT, BOOT + DATA + diskBlock("scsi2", 10));
  expect([(await place.run(PUSH)).status, volumes()]).toEqual([0, before]);
});

test.for([
  ["the detachment is still pending", ({ gui }) => gui.set(100, { hotplug: "network" })],
  [
    "the reply to it was lost",
    ({ cluster }) => cluster.inject({ method: "POST", reset: true, carriedOut: true, times: 1 }),
  ],
  [
    "state never recorded it",
    ({ cluster, writes }) =>
      cluster.inject({ path: /pending$/, when: () => writes().length > 0, status: 595, times: 2 }),
  ],
])("it comes back although %s", async ([, arrange]) => {
  const place = await afterDetaching(arrange);
  place.declare(DATA);
  expect(await place.json(PUSH)).toMatchObject({ status: 0, steps: [{ kind: "attach" }] });
  await place.gui.restart(100);
  expect([place.isOld("scsi1"), place.slots()]).toEqual([true, ["scsi0 8", "scsi1 10"]]);
});

test("a larger block grows the old volume", async () => {
  const place = await afterDetaching();
  place.declare(diskBlock("scsi1", 20));
  expect(await place.json(PUSH)).toMatchObject({ status: 0 });
  expect([place.isOld("scsi1"), place.slots()]).toEqual([true, ["scsi0 8", "scsi1 20"]]);
});

test.for([
  ["size = 10", diskBlock("scsi1", 5)],
  ['datastore_id = "ceph"', DATA.replace("ceph", "nas")],
])("a block that does not fit it is told to write %s", async ([cure, block]) => {
  const place = await afterDetaching();
  place.declare(block);
  place.cluster.clearRecord();
  const result = await place.json(PUSH);
  expect([codes(result), result.problems[0].nextStep]).toEqual([["push-declined"], expect.stringContaining(cure)]);
  expect(place.writes()).toEqual([]);
});

/** PVE gives the freed name to the next volume. */
async function reuseName({ gui }, size) {
  await gui.set(100, { delete: "unused0" });
  await gui.set(100, { scsi5: `ceph:${size}` });
  await gui.detach(100, "scsi5");
}

async function reuseThroughPush(place) {
  await place.gui.set(100, { delete: "unused0" });
  place.declare(diskBlock("scsi2", 10));
  await place.run(PUSH);
  await place.gui.detach(100, "scsi2");
  await place.run(["disk", "patch"]);
}

function replaceGuest({ cluster }) {
  cluster.guest(100).config.smbios1 = "uuid=00000000-0000-4000-8000-000000000001";
}

test.for([
  ["a volume of another size has its name", (place) => reuseName(place, 4)],
  ["a push has given its name to another volume", reuseThroughPush],
  ["the guest has been replaced", replaceGuest],
])("the slot gets an empty volume once %s", async ([, arrange]) => {
  const place = await afterDetaching();
  await arrange(place);
  const { unused0 } = place.cluster.guest(100).config;
  place.declare(DATA);
  expect(await place.json(PUSH)).toMatchObject({
    status: 0,
    steps: [{ description: expect.stringMatching(/^attach ceph:10,/) }],
  });
  expect([unused0, place.cluster.guest(100).config.unused0]).toEqual(["ceph:vm-100-disk-1", unused0]);
});

test("it declines where the storage gives the volume another date", async () => {
  const place = await afterDetaching();
  await reuseName(place, 10);
  const data = place.cluster.volumes("ceph").map(({ volid, size }) => ({ volid, size, ctime: 1760000000 }));
  place.cluster.inject({ path: /content$/, data });
  place.declare(DATA);
  expect((await place.json(PUSH)).problems).toMatchObject([{ message: expect.stringContaining("another date") }]);
});

test("a container's volume goes back to its path, and not to whatever takes its slot", async () => {
  const place = await containerEstate({ "/data": 2 });
  const [declared, { identity }] = [place.read(), place.cluster.volumeOf(100, "mp0")];
  const [mount] = / {2}mount_point \{[^}]*\}\n/.exec(declared);
  place.edit(mount, "");
  await place.run(PUSH);
  await place.gui.restart(100);
  const logs = mount.replace("/data", "/logs");
  for (const blocks of [logs, logs + mount]) {
    place.edit(/.*/s, declared.replace(mount, blocks));
    expect(await place.json(PUSH)).toMatchObject({ status: 0 });
  }
  expect(["mp0", "mp1"].map((slot) => place.cluster.volumeOf(100, slot).identity === identity)).toEqual([false, true]);
});

test("a damaged list is named, and nothing is attached", async () => {
  const place = await afterDetaching();
  writeFileSync(join(place.cwd, ".tfpx/detached/100.json"), "{");
  place.declare(DATA);
  expect(await place.run(PUSH)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/100\.json.*Move that file/s),
  });
  expect(place.cluster.guest(100).config.scsi1).toBeUndefined();
});
