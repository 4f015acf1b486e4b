import { expect, test } from "vitest";
import { clusterWith, gateBefore, TEMPLATE } from "./support.ts";

test("after an interrupt no guest is made or destroyed, but the one that was begun is finished", async () => {
  const cluster = await clusterWith({
    guests: [TEMPLATE, { vmid: 300, status: "stopped" }],
    timing: { copyPerGib: 0, lockHold: 0, lockHoldPerCopy: 0 },
  });
  const release = await cluster.holdStorageLock("ceph", "alder");
  const interruption = new AbortController();
  const { bpg, said } = await gateBefore(cluster, { interrupted: interruption.signal });
  const running = await bpg.send("POST", "/nodes/alder/qemu/9000/clone", { newid: 100, full: 1 });
  const queued = [bpg.clone(101), bpg.clone(102)];
  await expect.poll(() => said.join(), { timeout: 20_000 }).toContain("2 queued");
  interruption.abort();
  const late = [bpg.write("POST", "/nodes/alder/lxc", { vmid: 103 }), bpg.write("DELETE", "/nodes/alder/qemu/300")];
  expect(await Promise.all([...queued, ...late])).toEqual(
    ["copying 101", "copying 102", "creating 103", "destroying 300"].map(
      (what) => `409 tfpx: ${what} was not begun, because the run was interrupted`,
    ),
  );
  release();
  expect(await bpg.finish(running)).toBe("OK");
  expect(await bpg.write("PUT", "/nodes/alder/qemu/100/config", { scsi2: "ceph:1" })).toBe("OK");
  expect(
    cluster
      .guests()
      .map(({ vmid }) => vmid)
      .sort(),
  ).toEqual([100, 300, 9000]);
});

test("a guest whose client did not wait for its task is named at the end, and no other", async () => {
  const cluster = await clusterWith({ timing: { copyPerGib: 0, lockHold: 0, lockHoldPerCopy: 0 } });
  const { bpg, said, close } = await gateBefore(cluster);
  const begin = (newid) => bpg.send("POST", "/nodes/alder/qemu/9000/clone", { newid, full: 1 });
  await begin(100);
  await bpg.send("POST", "/nodes/alder/qemu", { vmid: 101 });
  await bpg.send("POST", "/nodes/alder/qemu", { vmid: 102, scsi0: "ceph:0,import-from=ceph:vm-1-disk-0" });
  expect(await bpg.clone(103)).toBe("OK");
  await cluster.holdStorageLock("ceph", "alder");
  await begin(104);
  await close();
  expect(cluster.record.failedTasks.map(({ id }) => id)).toEqual(["102"]);
  expect(said.flatMap((line) => /did not wait until guest (\d+)/.exec(line)?.[1] ?? [])).toEqual(["100", "101", "104"]);
});
