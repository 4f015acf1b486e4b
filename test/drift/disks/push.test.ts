import { expect, test } from "vitest";
import { BPG_VM } from "../../support/states.ts";
import { UNHARMED } from "./recorded.ts";
import { codes, DIFF, diskBlock, diskEstate, entry, PUSH, VM, vmBlock } from "./support.ts";

const BOOT = diskBlock("scsi0", 8);
const ADDED = vmBlock(BOOT + diskBlock("scsi1", 10));

test("it shows the steps, and does nothing without a yes", async () => {
  const place = await diskEstate(ADDED);
  for (const [argv, stdin, status] of [
    [["--dry-run"], "", 0],
    [[], "y\n", 2],
    [[], "", 2],
  ]) {
    const result = await place.run(["disk", "push", ...argv], { stdin });
    expect(result).toMatchObject({ status, stdout: expect.stringContaining("scsi1: attach ceph:10,") });
  }
  expect([place.writes(), place.hasJournal()]).toEqual([[], false]);
  expect(await place.run(["disk", "push"], { stdin: "yes\r\n" })).toMatchObject({ status: 0 });
  const scsi1 = "ceph:10,aio=io_uring,backup=1,cache=none,discard=ignore,iothread=0,replicate=1,ssd=0";
  expect(place.writes().map(({ params }) => params)).toEqual([{ scsi1, digest: expect.stringMatching(/^\w{40}$/) }]);
  expect(place.slots()).toEqual(["scsi0 8", "scsi1 10"]);
  expect((await place.run(["undo"])).stdout).toContain("The cluster is not reverted");
});

test("a run whose answer was lost is finished by the next, without a second volume", async () => {
  const place = await diskEstate(ADDED);
  place.cluster.inject({ method: "POST", path: /config$/, reset: true, carriedOut: true, times: 1 });
  place.cluster.inject({
    path: /pending$/,
    when: () => place.writes().length > 0,
    status: 595,
    reason: "gone",
    times: 1,
  });
  expect(await place.json(PUSH)).toMatchObject({ status: 1 });
  expect(place.slots()).toEqual(["scsi0 8"]);
  expect(await place.json(PUSH)).toMatchObject({ status: 0, steps: [] });
  expect([place.cluster.volumes("ceph").length, place.slots()]).toEqual([2, ["scsi0 8", "scsi1 10"]]);
});

test("a guest that changes after it was read is not written", async () => {
  const place = await diskEstate(ADDED);
  place.cluster.inject({
    path: /content$/,
    times: 1,
    before: () => Object.assign(place.cluster.guest(100).config, { cores: 2 }),
  });
  const result = await place.json(PUSH);
  expect([result.status, result.problems[0].message]).toEqual([1, expect.stringContaining("checksum mismatch")]);
  expect(place.cluster.volumes("ceph")).toHaveLength(1);
});

test("with hot-plug off it says that a restart is needed, and a second run allocates nothing", async () => {
  const place = await diskEstate(ADDED);
  await place.gui.set(100, { hotplug: "network" });
  const { status, stdout } = await place.run(PUSH);
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/attach .*\(a restart is needed\).*A restart is needed/s),
  ]);
  expect(await place.json(PUSH)).toMatchObject({ status: 0, outcome: "nothing" });
  expect(place.cluster.record).toMatchObject(UNHARMED);
});

test("a detached disk stays on its storage", async () => {
  const place = await diskEstate(vmBlock(BOOT), { sizes: { scsi0: 8, scsi1: 4 } });
  expect(await place.run(PUSH)).toMatchObject({ status: 0 });
  expect([place.cluster.guest(100).config.unused0, place.slots()]).toEqual(["ceph:vm-100-disk-1", ["scsi0 8"]]);
  expect(place.cluster.record).toMatchObject(UNHARMED);
});

const UNKNOWN_LIST =
  '  dynamic "disk" {\n    for_each = data.external.d.result\n    content {\n      interface = disk.key\n    }\n  }\n';

test.for([
  ["a shrink", vmBlock(diskBlock("scsi0", 4) + diskBlock("scsi1", 4)), ["disk-smaller"]],
  ["detaching the boot disk", vmBlock(diskBlock("scsi1", 4)), ["push-declined"]],
  [
    "a disk from an image",
    vmBlock(BOOT + diskBlock("scsi1", 4) + diskBlock("scsi2", 4, '    import_from = "a:b"\n')),
    ["push-declined"],
  ],
  ["a comma in an option", vmBlock(BOOT + diskBlock("scsi1", 4, '    serial = "a,file=x"\n')), ["push-declined"]],
  ["a slot that has cloud-init", vmBlock(BOOT + diskBlock("scsi1", 4) + diskBlock("scsi9", 4)), ["disk-occupied"]],
  ["growth to a default size", vmBlock(BOOT + diskBlock("scsi1", "null")), ["push-declined"]],
  ["a move to no storage", vmBlock(BOOT + diskBlock("scsi1", 4).replace("ceph", "none")), ["push-declined"]],
  ["blocks that it cannot count", `data "external" "d" {}\n${vmBlock(BOOT + UNKNOWN_LIST)}`, []],
  ["a guest that has left the configuration", "locals {}\n", []],
])("it sends nothing for %s", async ([, text, expected]) => {
  const place = await diskEstate(text, { sizes: { scsi0: 8, scsi1: 4 } });
  await place.gui.set(100, { scsi9: "ceph:cloudinit" });
  expect(codes(await place.json(PUSH))).toEqual(expected);
  expect([place.writes(), place.slots()]).toEqual([[], ["scsi0 8", "scsi1 4"]]);
});

test("writing back a stale note keeps the pending change", async () => {
  const disk = [{ ...entry("scsi0", 8), cache: "writeback" }];
  const place = await diskEstate(vmBlock(diskBlock("scsi0", 100, '    cache = "writeback"\n')), {
    attributes: { disk },
  });
  await place.gui.set(100, { scsi0: `${place.cluster.guest(100).config.scsi0},cache=writeback` });
  await place.gui.resize(100, "scsi0", "100G");
  expect(await place.run(PUSH)).toMatchObject({ status: 0 });
  expect(place.cluster.guest(100).pending).toEqual({ scsi0: "ceph:vm-100-disk-0,cache=writeback,size=100G" });
  expect(await place.run(DIFF)).toMatchObject({ status: 0 });
});

test("a stale note stays while the configuration cannot take the true size", async () => {
  const place = await diskEstate(vmBlock(`  count = 2\n${BOOT}`), { addresses: [`${VM}[0]`, `${VM}[1]`] });
  place.cluster.growVolume(100, "scsi0", "100G");
  expect(codes(await place.json(PUSH))).toEqual(["push-declined"]);
  expect(place.writes()).toEqual([]);
});

test("a block in JSON syntax that it cannot read is not taken for removed", async () => {
  const vm = { node_name: "alder", disk: { interface: "scsi1", datastore_id: "ceph", size: 4 } };
  const text = JSON.stringify({ resource: { [BPG_VM]: { vm } } });
  const place = await diskEstate({ "main.tf.json": text }, { sizes: { scsi0: 8, scsi1: 4 } });
  expect(await place.json(PUSH)).toMatchObject({ status: 0, steps: [] });
});
