import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { clusterWith, gateBefore, range, TEMPLATE } from "./support.ts";

const VM = "/nodes/alder/qemu/101";
const TIMEOUT = "cfs-lock 'storage-ceph' error: got lock request timeout";

async function withLockedCeph() {
  const cluster = await clusterWith({ guests: [{ vmid: 101, status: "stopped", config: { scsi0: "nas:1" } }] });
  const release = await cluster.holdStorageLock("ceph", "alder");
  const writes = () => cluster.requests.filter(({ method }) => method !== "GET");
  return { cluster, release, writes, ...(await gateBefore(cluster)) };
}

describe("a write that waited for a storage's lock in vain", () => {
  test.each([
    ["PUT", `${VM}/config`, { cores: 2, scsi1: "ceph:1" }],
    ["POST", `${VM}/config`, { ide2: "ceph:cloudinit" }],
    ["POST", `${VM}/move_disk`, { disk: "scsi0", storage: "ceph" }],
    ["POST", "/nodes/alder/qemu", { vmid: 102, scsi0: "ceph:1" }],
  ])("is repeated unseen by its client: %s %s", async (...request) => {
    const { cluster, release, bpg, said } = await withLockedCeph();
    cluster.inject({ when: () => said.some((line) => line.includes("repeating it")), before: release });
    expect(await bpg.write(...request)).toBe("OK");
    expect(said.filter((line) => line.includes("repeating it"))).toHaveLength(1);
    expect(cluster.volumes("ceph", "alder")).toHaveLength(1);
  });

  test("counts as done if its repeat needs no task", async () => {
    const { cluster, bpg, writes } = await withLockedCeph();
    cluster.inject({ method: "POST", when: () => cluster.record.failedTasks.length > 0, data: null });
    expect([await bpg.write("POST", `${VM}/config`, { scsi1: "ceph:1" }), writes().length]).toEqual(["OK", 2]);
  });

  test("is not repeated once it has allocated another disk", async () => {
    const { bpg, said, writes } = await withLockedCeph();
    expect(await bpg.write("PUT", `${VM}/config`, { scsi1: "nas:1", scsi2: "ceph:1" })).toBe(`500 ${TIMEOUT}`);
    expect(writes()).toHaveLength(1);
    expect(said.at(-1)).toContain("some of its volumes have changed");
  });

  test("is not repeated if the guest's volumes cannot be read", async () => {
    const { cluster, bpg, writes } = await withLockedCeph();
    cluster.inject({ path: /pending$/, status: 403, reason: "Permission check failed" });
    expect(await bpg.write("POST", `${VM}/config`, { scsi1: "ceph:1" })).toBe(TIMEOUT);
    expect(writes()).toHaveLength(1);
  });
});

test.each([
  ["a destroy", ["DELETE", VM], TIMEOUT],
  [
    "a write that was aborted under the lock",
    ["PUT", `${VM}/config`, { scsi1: "ceph:1" }],
    "'storage-ceph'-locked command timed out - aborting",
  ],
])("%s is never repeated", async (_name, request, reason) => {
  const { cluster, bpg, writes } = await withLockedCeph();
  cluster.inject({ method: request[0], status: 500, reason });
  expect(await bpg.write(...request)).toBe(`500 ${reason}`);
  expect(writes()).toHaveLength(1);
});

describe("where allocation is slow and the copy takes no time", () => {
  const timing = { scale: 0.1, lockHold: 4, lockHoldPerCopy: 0, copyPerGib: 0 };

  test("the lock is unfair: a clone's own allocations keep it from a write that waits", async () => {
    const config = Object.fromEntries(range(12).map((index) => [`scsi${index}`, "ceph:1"]));
    const guests = [{ ...TEMPLATE, config }, { vmid: 101 }];
    const cluster = await clusterWith({ timing: { ...timing, scale: 0.01, fork: 0 }, guests });
    const params = { newid: 200, full: 1 };
    const cloned = cluster.repeat({ method: "POST", path: "/nodes/alder/qemu/9000/clone", params, via: "alder" });
    await setImmediate();
    await expect(cluster.gui.set(101, { scsi1: "ceph:1" })).rejects.toThrow(TIMEOUT);
    await cloned;
  });

  test("the gate lets each new guest's config write go between the clones", async () => {
    const cluster = await clusterWith({ timing });
    const { bpg, said } = await gateBefore(cluster, { copies: [] });
    const build = async (vmid) => [
      await bpg.clone(vmid),
      await bpg.write("PUT", `/nodes/alder/qemu/${vmid}/config`, { scsi2: "ceph:1" }),
    ];
    expect((await Promise.all(range(4, 200).map(build))).flat()).toEqual(Array(8).fill("OK"));
    expect(said.join()).not.toContain("met a lock");
    const order = cluster.requests.filter(({ method }) => method !== "GET").map(({ method }) => method);
    expect(order.indexOf("PUT")).toBeLessThan(order.lastIndexOf("POST"));
  });
});
