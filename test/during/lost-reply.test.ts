import { expect, test, vi } from "vitest";
import { clusterWith, gateBefore } from "../gate/support.ts";

const CLONE = { method: "POST", path: /\/clone$/, times: 1 };
const clonesAsked = (cluster) => cluster.requests.filter(({ path }) => path.endsWith("/clone"));

test.for([
  ["the connection is reset", { reset: true }],
  ["a reverse proxy answers 504", { status: 504, body: "" }],
  ["another node answers 596", { status: 596, reason: "Connection timed out" }],
])("R9: a clone keeps its place when %s, and its guest is named", async ([, fault]) => {
  const cluster = await clusterWith({ timing: { copyPerGib: 0, lockHold: 0, lockHoldPerCopy: 0 } });
  const { bpg, said } = await gateBefore(cluster);
  // The copy cannot end while this is held.
  const release = await cluster.holdStorageLock("ceph", "alder");
  cluster.inject({ ...CLONE, ...fault, carriedOut: true });
  const first = bpg.clone(101).catch(() => "lost");
  await vi.waitFor(() => expect(said.join()).toContain("no reply came for copying 101"));
  const second = bpg.clone(102);
  // For longer than a request that left no task is waited for.
  await vi.waitFor(
    () => expect(cluster.requests.filter(({ path }) => path.endsWith("/tasks")).length).toBeGreaterThan(25),
    20_000,
  );
  expect(clonesAsked(cluster)).toHaveLength(1);
  release();
  expect([await first, await second]).toEqual([expect.stringMatching(/lost|504|596/), "OK"]);
  expect(said.join("\n")).toMatch(/guest 101 exists.*outside state.*`tfpx import --vmid 101 --to ADDRESS`/);
});

test("a clone that never arrived gives up its place, and is said to have left nothing", async () => {
  const cluster = await clusterWith();
  const { bpg, said } = await gateBefore(cluster);
  cluster.inject({ ...CLONE, reset: true });
  await expect(bpg.clone(101)).rejects.toThrow();
  expect([await bpg.clone(102), said.at(-1)]).toEqual(["OK", expect.stringContaining("there is no guest 101")]);
});

test("what cannot be seen is said to be unknown", async () => {
  const cluster = await clusterWith();
  const { bpg, said } = await gateBefore(cluster);
  cluster.inject({
    ...CLONE,
    reset: true,
    carriedOut: true,
    before: () => cluster.inject({ method: "GET", status: 595 }),
  });
  await expect(bpg.clone(101)).rejects.toThrow();
  expect(said.join("\n")).toMatch(/unknown whether copying 101 has ended.*guest 101 may exist/s);
});

test("a poll of a clone that is lost does not reach the provider as a failure", async () => {
  const cluster = await clusterWith();
  const { telmate } = await gateBefore(cluster);
  const started = await telmate.send("POST", "/nodes/alder/qemu/9000/clone", { newid: 101, full: 1 });
  cluster.inject({ path: /\/status$/, times: 3, status: 502, body: "" });
  expect(await telmate.finish(started)).toBe("OK");
});

test("a new container whose reply is lost is named too", async () => {
  const cluster = await clusterWith();
  const { bpg, said } = await gateBefore(cluster);
  cluster.inject({ method: "POST", path: /\/lxc$/, reset: true, carriedOut: true });
  const container = { vmid: 201, ostemplate: "local:vztmpl/debian.tar.zst", rootfs: "ceph:8" };
  await expect(bpg.write("POST", "/nodes/alder/lxc", container)).rejects.toThrow();
  expect(said.at(-1)).toContain("guest 201 exists");
});
