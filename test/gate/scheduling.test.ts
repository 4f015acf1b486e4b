import { describe, expect, test, vi } from "vitest";
import { prepareGate } from "../../src/gate/apply/expectations.ts";
import { clusterWith, gateBefore, range, TEMPLATE } from "./support.ts";

const TIMING = { scale: 0.004 };
const allOk = async (endings) => expect(new Set(await Promise.all(endings))).toEqual(new Set(["OK"]));
const clonesIn = (cluster) => cluster.requests.filter(({ path }) => path.endsWith("/clone"));

/** Notes the most tasks that run at once, as each new one is asked for. */
function watchOverlap(cluster) {
  const seen = { most: 0 };
  const before = () => {
    seen.most = Math.max(seen.most, 1 + cluster.tasks().filter(({ status }) => status === "running").length);
  };
  cluster.inject({ when: ({ method }) => method !== "GET", before });
  return seen;
}

describe("copies", () => {
  const slowCopies = { scale: 0.01, lockHold: 0, lockHoldPerCopy: 0, fullSpeedCopies: 9, copyPerGib: 3 };
  const onEachNode = ["alder", "birch", "cedar"].map((node, index) => ({
    vmid: 9000 + index,
    node,
    template: true,
    config: { scsi0: "local-lvm:12" },
  }));

  test("onto a shared storage run one at a time, from whichever node", async () => {
    const cluster = await clusterWith({
      timing: TIMING,
      guests: [TEMPLATE, { ...TEMPLATE, vmid: 9001, node: "birch" }],
    });
    const overlap = watchOverlap(cluster);
    const { bpg, telmate, said, close } = await gateBefore(cluster);
    await allOk(
      range(3, 100).flatMap((vmid) => [bpg.clone(vmid), telmate.clone(vmid + 10, { source: "birch/qemu/9001" })]),
    );
    expect(overlap.most).toBe(1);
    await close();
    expect(said.at(-1)).toMatch(/scheduled 6 copies .* 5 waited/);
  });

  test("onto local storages of one name overlap", async () => {
    const cluster = await clusterWith({ timing: slowCopies, guests: onEachNode });
    const overlap = watchOverlap(cluster);
    const { bpg } = await gateBefore(cluster);
    await allOk(
      range(6).map((index) =>
        bpg.clone(100 + index, { source: `${onEachNode[index % 3].node}/qemu/${9000 + (index % 3)}` }),
      ),
    );
    expect(overlap.most).toBe(3);
  });

  test.each([
    ["a VM template", TEMPLATE, "qemu", 2],
    ["a stopped VM", { vmid: 9000, status: "stopped" }, "qemu", 2],
    ["a running VM", { vmid: 9000 }, "qemu", 1],
    ["a container", { vmid: 9000, type: "lxc", template: true }, "lxc", 1],
  ])("of %s with --copies ceph=2", async (_name, guest, type, most) => {
    const cluster = await clusterWith({ timing: slowCopies, guests: [guest] });
    const overlap = watchOverlap(cluster);
    const { bpg } = await gateBefore(cluster, { copies: ["ceph=2"] });
    await allOk(range(3, 100).map((vmid) => bpg.clone(vmid, { source: `alder/${type}/9000` })));
    expect([overlap.most, clonesIn(cluster).length]).toEqual([most, 3]);
  });

  test("count as shared where the token may not see the storage", async () => {
    const cluster = await clusterWith({ timing: TIMING, guests: onEachNode });
    cluster.inject({ path: /storage$/, status: 403, reason: "Permission check failed" });
    const overlap = watchOverlap(cluster);
    const { bpg } = await gateBefore(cluster);
    await allOk(onEachNode.map(({ node, vmid }) => bpg.clone(vmid - 8000, { source: `${node}/qemu/${vmid}` })));
    expect(overlap.most).toBe(1);
  });
});

describe("other writes", () => {
  const stopped = (storage) =>
    range(8, 100).map((vmid) => ({ vmid, status: "stopped", config: { scsi0: `${storage}:1` } }));

  test.each([
    ["move_disk", "nas", (vmid) => ["POST", `/${vmid}/move_disk`, { disk: "scsi0", storage: "ceph" }]],
    ["destroy", "ceph", (vmid) => ["DELETE", `/${vmid}/`, { purge: 1 }]],
    [
      "a config that adds disks",
      "ceph",
      (vmid) => ["PUT", `/${vmid}/config`, { scsi1: "ceph:1", scsi2: "file=ceph:1" }],
    ],
    ["a resize on LVM", "local-lvm", (vmid) => ["PUT", `/${vmid}/resize`, { disk: "scsi0", size: "2G" }]],
    ["a migration of local disks", "local-lvm", (vmid) => ["POST", `/${vmid}/migrate`, { target: "birch" }]],
    ["create", "ceph", (vmid) => ["POST", "", { vmid: vmid + 100, scsi0: "ceph:1" }]],
    ["template", "ceph", (vmid) => ["POST", `/${vmid}/template`]],
  ])("%s waits for the storage's lock", async (_name, storage, requestFor) => {
    const cluster = await clusterWith({ timing: { scale: 0.01, lockHold: 3 }, guests: stopped(storage) });
    const { bpg } = await gateBefore(cluster);
    const requests = range(8, 100).map(requestFor);
    await allOk(requests.map(([method, path, params]) => bpg.write(method, `/nodes/alder/qemu${path}`, params)));
  });

  test("pass a running copy: a short one beside it, and a start or a resize on Ceph at once", async () => {
    const cluster = await clusterWith({
      timing: { scale: 0.01, copyPerGib: 1000 },
      guests: [TEMPLATE, ...stopped("ceph")],
    });
    const { bpg, said } = await gateBefore(cluster);
    await bpg.send("POST", "/nodes/alder/qemu/9000/clone", { newid: 200, full: 1 });
    bpg.clone(201).catch(() => {});
    await allOk([
      bpg.write("PUT", "/nodes/alder/qemu/100/config", { scsi1: "ceph:1" }),
      bpg.write("PUT", "/nodes/alder/qemu/101/resize", { disk: "scsi0", size: "2G" }),
      bpg.write("POST", "/nodes/alder/qemu/102/status/start"),
      bpg.clone(202, { full: 0 }),
    ]);
    await vi.waitFor(() => expect(said).toContain("ceph: copying 200, 1 queued"), 5_000);
  });
});

test("a held request whose client has hung up is never sent", async () => {
  const cluster = await clusterWith({ timing: { scale: 0.02 } });
  const { bpg } = await gateBefore(cluster);
  const first = await bpg.send("POST", "/nodes/alder/qemu/9000/clone", { newid: 100, full: 1 });
  const impatient = bpg.send(
    "POST",
    "/nodes/alder/qemu/9000/clone",
    { newid: 101, full: 1 },
    { signal: AbortSignal.timeout(200) },
  );
  await expect(impatient).rejects.toThrow("aborted");
  await allOk([bpg.finish(first), bpg.clone(102)]);
  expect(clonesIn(cluster).map(({ params }) => params.newid)).toEqual(["100", "102"]);
});

test("warns when the queue will outlast the deadline that the plan sets", async () => {
  const cluster = await clusterWith({ timing: { scale: 1 } });
  const { bpg, gate, said } = await gateBefore(cluster);
  const after = { vm_id: 101, clone: [{}], timeout_clone: 2 };
  const change = { address: "vm", mode: "managed", type: "proxmox_virtual_environment_vm", actions: ["create"], after };
  prepareGate(gate, { changes: [change], drift: [], data: new Map() });
  await bpg.send("POST", "/nodes/alder/qemu/9000/clone", { newid: 100, full: 1 });
  bpg.clone(101).catch(() => {});
  await vi.waitFor(() => expect(said.join()).toContain("outlast the provider's deadline of 2 s for 101"), 10_000);
});

test("the queue moves on when a task's node dies", async () => {
  const guests = [
    { ...TEMPLATE, config: { scsi0: "ceph:1000" } },
    { vmid: 9001, node: "birch", template: true },
  ];
  const cluster = await clusterWith({ timing: TIMING, guests });
  const { bpg, said } = await gateBefore(cluster);
  await bpg.send("POST", "/nodes/alder/qemu/9000/clone", { newid: 100, full: 1 });
  cluster.setOffline("alder");
  await allOk([bpg.clone(101, { source: "birch/qemu/9001" })]);
  expect(said.join()).toContain("lost sight of the task that is copying 100");
});

describe("a clone that meets a lock", () => {
  test("is repeated unseen by its client, and lowers the limit", async () => {
    const cluster = await clusterWith({ timing: TIMING });
    const release = await cluster.holdStorageLock("ceph", "alder");
    cluster.inject({ path: /nextid/, before: release });
    const { bpg, said } = await gateBefore(cluster, { copies: ["3"] });
    const reply = await bpg.send("POST", "/nodes/alder/qemu/9000/clone", { newid: 100, full: 1 });
    expect(await bpg.finish(reply)).toBe("OK");
    expect(cluster.record.failedTasks).toHaveLength(1);
    expect(said).toContain("ceph: its lock timed out, so the limit on copies is now 2");
    expect((await bpg.send("GET", `/nodes/alder/tasks/${reply.data}/log`)).data.at(-1).t).toBe("TASK OK");
  });

  test("fails in PVE's words after the last repeat", async () => {
    const cluster = await clusterWith({ timing: TIMING });
    await cluster.holdStorageLock("ceph", "alder");
    const { bpg } = await gateBefore(cluster);
    expect(await bpg.clone(100)).toBe("clone failed: cfs-lock 'storage-ceph' error: got lock request timeout");
    expect(clonesIn(cluster)).toHaveLength(5);
  });

  test("on its source is repeated while the backup runs", async () => {
    const cluster = await clusterWith();
    cluster.inject({ path: /clone$/, times: 2, status: 500, reason: "VM is locked (backup)" });
    const { bpg } = await gateBefore(cluster);
    expect(await bpg.clone(100)).toBe("OK");
    cluster.setLock(9000, "backup");
    expect(await bpg.clone(101)).toBe("500 VM is locked (backup)");
  });

  test("is not repeated once its VMID is taken", async () => {
    const cluster = await clusterWith({ guests: [{ ...TEMPLATE, lock: "backup" }, { vmid: 100 }] });
    const { bpg, said } = await gateBefore(cluster);
    expect(await bpg.clone(100)).toBe("500 VM is locked (backup)");
    expect(clonesIn(cluster)).toHaveLength(1);
    expect(said.at(-1)).toContain("that VMID is not free");
  });
});

describe("VMIDs", () => {
  const nextId = async (client, params) => (await client.send("GET", "/cluster/nextid", params)).data;

  test("are given once each, past existing, hidden and reserved ones", async () => {
    const cluster = await clusterWith({ guests: [{ vmid: 101 }, { vmid: 104 }] });
    cluster.token = cluster.addToken({ hidden: [104] });
    const { bpg, gate } = await gateBefore(cluster);
    gate.reserve([100, 103]);
    const given = await Promise.all(range(4).map(() => nextId(bpg)));
    expect(given.sort()).toEqual(["102", "105", "106", "107"]);
    expect(await nextId(bpg, { vmid: 103 })).toBeNull();
  });

  test("can be confirmed once by bpg, and not by Telmate, which would be another process stepping onto it", async () => {
    const { bpg, telmate } = await gateBefore(await clusterWith());
    expect([await nextId(bpg), await nextId(bpg, { vmid: 100 })]).toEqual(["100", "100"]);
    expect(await bpg.send("GET", "/cluster/nextid", { vmid: 100 })).toMatchObject({
      status: 400,
      phrase: "Parameter verification failed.",
      errors: { vmid: "VM 100 already exists" },
    });
    expect([await nextId(telmate), await nextId(telmate, { vmid: 101 })]).toEqual(["101", null]);
    expect([await nextId(telmate, { vmid: 102 }), await nextId(bpg)]).toEqual(["102", "103"]);
  });
});

test("a task's warnings read as OK to Telmate alone", async () => {
  const config = { scsihw: "virtio-scsi-pci", scsi0: "ceph:8,iothread=1" };
  const cluster = await clusterWith({ guests: [100, 101].map((vmid) => ({ vmid, status: "stopped", config })) });
  const { bpg, telmate, said } = await gateBefore(cluster);
  expect(await bpg.write("POST", "/nodes/alder/qemu/100/status/start")).toBe("WARNINGS: 1");
  expect(await telmate.write("POST", "/nodes/alder/qemu/101/status/start")).toBe("OK");
  expect(said.join()).toContain("ended with warnings");
});

test("a fault in the gate's own logic lets the request through", async () => {
  const cluster = await clusterWith();
  const { bpg, said, close } = await gateBefore(cluster, { limits: () => [].first.second });
  await allOk([bpg.clone(100), bpg.clone(101)]);
  await close();
  expect(said).toEqual([expect.stringContaining("the gate met a fault (TypeError)")]);
});
