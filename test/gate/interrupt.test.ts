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
