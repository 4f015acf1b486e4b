import { rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { codes, diskBlock, diskEstate, PUSH, vmBlock } from "../drift/disks/support.ts";
import { labelOf, yesAfter } from "./support.ts";

const ADDED = vmBlock(diskBlock("scsi0", 8) + diskBlock("scsi1", 10));
const RECORDED = ["scsi0 8", "scsi1 10"];
const POLL = { path: /tasks.*status$/ };

test("R3: a state that is locked while the question stands keeps the cluster untouched", async () => {
  const place = await diskEstate(ADDED);
  const result = await place.run(["disk", "push"], { stdin: yesAfter(() => writeFileSync(labelOf(place), "")) });
  expect([result.status, result.stderr, place.writes()]).toEqual([1, expect.stringContaining("locked"), []]);
});

test.for([
  ["a poll fails", ({ inject }) => inject({ ...POLL, status: 500, reason: "busy", times: 2 })],
  ["the guest moves", (cluster) => cluster.inject({ ...POLL, times: 1, before: () => cluster.move(100, "birch") })],
  ["the reply is lost", ({ inject }) => inject({ method: "POST", reset: true, carriedOut: true, times: 1 })],
])("R3: a step is done and recorded although %s", async ([, arrange]) => {
  const place = await diskEstate(ADDED);
  arrange(place.cluster);
  expect(await place.json(PUSH)).toMatchObject({ status: 0, steps: [{ status: "done" }], files: [] });
  expect([place.slots(), place.writes().length]).toEqual([RECORDED, 1]);
});

test.for([
  ["the state is locked", (place) => writeFileSync(labelOf(place), ""), (place) => rmSync(labelOf(place))],
  ["the node dies", ({ cluster }) => cluster.setOffline("alder"), ({ cluster }) => cluster.setOnline("alder")],
  ["the endpoint dies", ({ cluster }) => cluster.setOffline("cedar"), ({ cluster }) => cluster.setOnline("cedar")],
])("R3: if %s after the step, it says what was done, and the next run records it", async ([, fail, repair]) => {
  const place = await diskEstate(ADDED);
  const when = () => place.writes().length > 0;
  place.cluster.inject({ path: "/cluster/status", when, times: 1, before: () => fail(place) });
  const result = await place.json(PUSH);
  expect(result).toMatchObject({ status: 1, outcome: "pushed", steps: [{ status: "done" }] });
  expect([codes(result), JSON.stringify(result)]).toEqual([
    ["push-unrecorded"],
    expect.not.stringContaining("Nothing was"),
  ]);
  repair(place);
  expect(await place.json(PUSH)).toMatchObject({ status: 0, steps: [] });
  expect(place.slots()).toEqual(RECORDED);
});

test("R3: a step without a reply or a trace is unknown, and the next is not started", async () => {
  const place = await diskEstate(vmBlock(diskBlock("scsi0", 8) + diskBlock("scsi1", 10) + diskBlock("scsi2", 10)));
  place.cluster.inject({ method: "POST", reset: true });
  const steps = [{ status: "unknown" }, { status: "not-started" }];
  expect(await place.json(PUSH)).toMatchObject({ status: 1, outcome: "unknown", steps });
});

function reuse({ cluster }) {
  cluster.removeGuest(100);
  cluster.addGuest({ vmid: 100, name: "guest-0", config: { scsi0: "ceph:8", scsi1: "ceph:10" } });
}

test("R4: a VMID that is reused while the question stands is neither written to nor recorded", async () => {
  const place = await diskEstate(ADDED);
  const result = await place.json(["disk", "push"], { stdin: yesAfter(() => reuse(place)) });
  expect(result).toMatchObject({ status: 1, problems: [{ message: expect.stringContaining("another guest") }] });
  expect([place.writes(), place.slots()]).toEqual([[], ["scsi0 8"]]);
});

test("R4: nor is one recorded that is reused after the step", async () => {
  const place = await diskEstate(ADDED);
  place.cluster.inject({ ...POLL, times: 1, before: () => reuse(place) });
  expect([codes(await place.json(PUSH)), place.slots()]).toEqual([["push-unrecorded"], ["scsi0 8"]]);
});
