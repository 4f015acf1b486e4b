import { Agent, fetch } from "undici";
import { describe, expect, onTestFinished, test } from "vitest";
import { AUDITOR, GIB, startCluster } from "./index.ts";

const VM = "/nodes/alder/qemu/101";
const TEMPLATE = { vmid: 9000, template: true };

async function connect(options = {}) {
  const cluster = await startCluster({ guests: [{ vmid: 101 }], ...options });
  const dispatcher = new Agent({ connect: { ca: cluster.caPem } });
  onTestFinished(() => Promise.all([dispatcher.destroy(), cluster.close()]));
  async function call(signature, params = undefined, { token = cluster.token, endpoint = cluster.endpoint } = {}) {
    const [method, path] = signature.split(" ");
    const response = await fetch(`${endpoint}/api2/json${path}`, {
      method,
      dispatcher,
      headers: { authorization: `PVEAPIToken=${token}` },
      body: params && new URLSearchParams(params),
    });
    const text = await response.text();
    return { status: response.status, reason: response.statusText, text, ...(text && JSON.parse(text)) };
  }
  async function outcomes() {
    await Promise.all(cluster.tasks().map((task) => task.ended));
    return cluster.tasks().map((task) => task.exitstatus);
  }
  return { cluster, call, outcomes };
}

describe("reads", () => {
  test("a guest on another node is a 500, with a message in the body only on newer versions", async () => {
    const reason = "Configuration file 'nodes/birch/qemu-server/101.conf' does not exist";
    const [old, current] = [await connect({ version: 7 }), await connect({ version: 9 })];
    const path = "GET /nodes/birch/qemu/101/config";
    expect(await old.call(path)).toMatchObject({ status: 500, reason, text: '{"data":null}' });
    expect(await current.call(path)).toMatchObject({ status: 500, reason, message: `${reason}\n` });
  });

  test("a dead node's guests look as they did until the broadcast expires", async () => {
    const { cluster, call } = await connect();
    const guest = async () => (await call("GET /cluster/resources?type=vm")).data[0];
    cluster.setOffline("alder");
    await expect(call("GET /version", undefined, { endpoint: cluster.endpointOf("alder") })).rejects.toThrow();
    expect(await call(`GET ${VM}/config`)).toMatchObject({ status: 595, text: "" });
    expect(await guest()).toMatchObject({ node: "alder", name: "vm-101", status: "running" });
    cluster.expireBroadcast("alder");
    expect(await guest()).toEqual({ id: "qemu/101", type: "qemu", vmid: 101, node: "alder", status: "unknown" });
  });

  test("what a token may not see is left out silently, but nextid still knows", async () => {
    const { cluster, call } = await connect();
    const blind = { token: cluster.addToken({ hidden: [101] }) };
    const auditor = { token: cluster.addToken({ privileges: AUDITOR }) };
    expect((await call("GET /cluster/resources?type=vm", undefined, blind)).data).toEqual([]);
    expect((await call("GET /cluster/nextid?vmid=101", undefined, blind)).errors.vmid).toBe("VM 101 already exists");
    expect((await call("GET /nodes/alder/storage/ceph/content", undefined, auditor)).data).toEqual([]);
  });

  test("a fault can lose the reply to a write that was carried out", async () => {
    const { cluster, call } = await connect();
    cluster.inject({ method: "PUT", status: 596, reason: "Connection timed out", carriedOut: true, times: 1 });
    expect((await call(`PUT ${VM}/config`, { name: "written" })).status).toBe(596);
    expect(cluster.guest(101).config.name).toBe("written");
    expect((await call(`PUT ${VM}/config`, { name: "again" })).status).toBe(200);
  });
});

describe("access", () => {
  test("a user's own entry replaces its group's, and an entry for the token alone does not", async () => {
    const { cluster, call } = await connect();
    cluster.addUser({ username: "ann@pve", groups: ["admins"] });
    cluster.pveum("pveum acl modify / --roles Administrator --groups admins");
    const token = cluster.addToken({ user: "ann@pve", name: "tf" });
    const held = async () => (await call("GET /access/permissions?path=/vms", undefined, { token })).data;
    expect(await held()).toEqual({ "/vms": {} });
    cluster.pveum("pveum acl modify / --roles PVEAuditor --tokens 'ann@pve!tf'");
    expect(Object.keys((await held())["/vms"])).toEqual(AUDITOR);
    expect(cluster.privilegesOf("ann@pve", "/")).toContain("Sys.Modify");
    cluster.pveum("pveum acl modify / --roles PVEAuditor --users ann@pve");
    expect(cluster.privilegesOf("ann@pve", "/")).toEqual(AUDITOR);
  });

  test("a deeper path replaces a shallower one", async () => {
    const { cluster } = await connect();
    cluster.addUser({ username: "ann@pve", groups: [] });
    cluster.pveum("pveum role add Disks --privs VM.Config.Disk");
    cluster.pveum("pveum acl modify / --roles Disks --users ann@pve");
    cluster.pveum("pveum acl modify /vms/101 --roles PVEAuditor --users ann@pve");
    expect(cluster.privilegesOf("ann@pve", "/vms/102")).toEqual(["VM.Config.Disk"]);
    expect(cluster.privilegesOf("ann@pve", "/vms/101")).toEqual(AUDITOR);
    expect(() => cluster.pveum("pveum role add Disks --privs VM.Audit")).toThrow("already exists");
  });
});

describe("guests and nodes", () => {
  test("a restored guest is the same guest, and a new one with its VMID is not", async () => {
    const { cluster } = await connect();
    const marksOf = (vmid) => {
      const { identity, config } = cluster.guest(vmid);
      return [identity, config.smbios1, config.net0, cluster.volumeOf(vmid, "scsi0").identity];
    };
    const before = marksOf(101);
    cluster.restoreGuest(101, 150, { node: "birch" });
    cluster.addGuest({ vmid: 101 });
    expect(marksOf(150)).toEqual(before);
    expect(cluster.guest(150).config.scsi0).toBe("ceph:vm-150-disk-0,size=8G");
    expect(marksOf(101).filter((mark) => before.includes(mark))).toEqual([]);
  });

  test("a paused VM is paused in the cluster's list, and running on its node", async () => {
    const { call } = await connect({ guests: [{ vmid: 101, status: "paused" }] });
    expect((await call("GET /cluster/resources?type=vm")).data[0].status).toBe("paused");
    expect((await call(`GET ${VM}/status/current`)).data).toMatchObject({ status: "running", qmpstatus: "paused" });
  });

  test("a removed node is in no list, but a guest that was left on it is", async () => {
    const { cluster, call } = await connect();
    cluster.removeNode("alder");
    expect((await call("GET /nodes")).data.map(({ node }) => node)).toEqual(["birch", "cedar"]);
    expect((await call("GET /cluster/resources?type=vm")).data).toMatchObject([{ node: "alder", status: "unknown" }]);
    expect((await call(`GET ${VM}/config`)).reason).toContain("hostname lookup 'alder' failed");
  });

  test("a cluster that starts from a snapshot leaves the first one alone", async () => {
    const { cluster } = await connect();
    const { cluster: second } = await connect({ guests: [], snapshot: cluster.snapshot() });
    second.removeGuest(101);
    expect([cluster.allVolumes().length, second.allVolumes().length]).toEqual([1, 0]);
  });
});

describe("disks", () => {
  test("a pending drive string brings its old size back at the next start", async () => {
    const { cluster } = await connect();
    await cluster.gui.set(101, { scsi0: "ceph:vm-101-disk-0,discard=on" });
    await cluster.gui.resize(101, "scsi0", "20G");
    await cluster.gui.restart(101);
    expect(cluster.guest(101).config.scsi0).toBe("ceph:vm-101-disk-0,discard=on,size=8G");
    expect(cluster.volumeOf(101, "scsi0").size).toBe(20 * GIB);
    expect(cluster.record.restarts).toEqual([101]);
  });

  test("a resize to the true size leaves a stale note, and writing the drive back cures it", async () => {
    const { cluster } = await connect();
    const { config } = cluster.guest(101);
    cluster.growVolume(101, "scsi0", "20G");
    await cluster.gui.resize(101, "scsi0", "20G");
    expect(config.scsi0).toContain("size=8G");
    await cluster.gui.set(101, { scsi0: config.scsi0 });
    expect(config.scsi0).toContain("size=20G");
  });

  test("a detached disk is kept as unused until that entry is deleted", async () => {
    const { cluster } = await connect();
    await cluster.gui.set(101, { scsi1: "nas:4,format=qcow2" });
    await cluster.gui.detach(101, "scsi1");
    expect(cluster.guest(101).config.unused0).toBe("nas:101/vm-101-disk-0.qcow2");
    expect(cluster.record.freed).toEqual([]);
    await cluster.gui.detach(101, "unused0");
    expect(cluster.record.freed).toEqual(["nas:101/vm-101-disk-0.qcow2"]);
  });

  test("without hot-plug a new disk is allocated but pending, and the digest changes", async () => {
    const { call } = await connect({ guests: [{ vmid: 101, config: { hotplug: "0" } }] });
    const { digest } = (await call(`GET ${VM}/config`)).data;
    await call(`PUT ${VM}/config`, { scsi1: "ceph:4", digest });
    expect((await call(`GET ${VM}/config`)).data.scsi1).toBe("ceph:vm-101-disk-1,size=4G");
    expect((await call(`GET ${VM}/config?current=1`)).data.scsi1).toBeUndefined();
    expect((await call(`PUT ${VM}/config`, { scsi2: "ceph:4", digest })).reason).toContain("checksum mismatch");
  });

  test("a running container takes a new mount point at once, and loses one only when it stops", async () => {
    const { cluster } = await connect({ guests: [{ vmid: 201, type: "lxc" }] });
    const { config } = cluster.guest(201);
    await cluster.gui.set(201, { mp0: "ceph:2,mp=/data" });
    await cluster.gui.detach(201, "mp0");
    expect(config.mp0).toBe("ceph:vm-201-disk-1,mp=/data,size=2G");
    await cluster.gui.stop(201);
    expect([config.mp0, config.unused0]).toEqual([undefined, "ceph:vm-201-disk-1"]);
  });

  test("a linked clone's volume names its base", async () => {
    const { cluster, call } = await connect({ guests: [TEMPLATE] });
    await call("POST /nodes/alder/qemu/9000/clone", { newid: 102, target: "birch" });
    expect(cluster.guest(102)).toMatchObject({
      node: "birch",
      config: { scsi0: "ceph:base-9000-disk-0/vm-102-disk-0,size=8G" },
    });
  });
});

describe("locks", () => {
  // Holding the lock by hand keeps tasks in flight without a race against the clock.
  async function whileStorageIsLocked(cluster, work) {
    const release = await cluster.holdStorageLock("ceph");
    await work();
    release();
  }
  const timing = { copyPerGib: 0, lockHold: 0, fork: 0 };

  test("a clone that cannot get the storage lock fails as a task and leaves no guest", async () => {
    const { cluster, call, outcomes } = await connect({ guests: [TEMPLATE] });
    await whileStorageIsLocked(cluster, async () => {
      expect((await call("POST /nodes/alder/qemu/9000/clone", { newid: 102, full: 1 })).status).toBe(200);
      expect(await outcomes()).toEqual(["clone failed: cfs-lock 'storage-ceph' error: got lock request timeout"]);
    });
    expect(cluster.guest(102)).toBeUndefined();
  });

  test("a second clone of a container is refused at once", async () => {
    const { cluster, call, outcomes } = await connect({ guests: [{ ...TEMPLATE, type: "lxc" }], timing });
    await whileStorageIsLocked(cluster, async () => {
      await call("POST /nodes/alder/lxc/9000/clone", { newid: 201 });
      expect((await call("POST /nodes/alder/lxc/9000/clone", { newid: 202 })).reason).toBe("CT is locked (disk)");
    });
    expect(await outcomes()).toEqual(["OK"]);
  });

  test("clones share a stopped source but not a running one", async () => {
    const { cluster, call, outcomes } = await connect({ guests: [TEMPLATE, { vmid: 101 }], timing });
    await whileStorageIsLocked(cluster, async () => {
      for (const [index, source] of [9000, 9000, 101, 101].entries()) {
        await call(`POST /nodes/alder/qemu/${source}/clone`, { newid: 102 + index, full: 1 });
      }
      await cluster.tasks().at(-1).ended;
    });
    expect(await outcomes()).toEqual([
      "OK",
      "OK",
      "OK",
      "can't lock file '/var/lock/qemu-server/lock-101.conf' - got timeout",
    ]);
  });

  test("a VM's clone onto a VMID taken on another node is accepted, and then fails", async () => {
    const { call, outcomes } = await connect({ guests: [TEMPLATE, { vmid: 102, node: "birch" }] });
    expect((await call("POST /nodes/alder/qemu/9000/clone", { newid: 102 })).status).toBe(200);
    expect(await outcomes()).toEqual([expect.stringContaining("102.conf' failed: File exists")]);
  });

  test("iothread without virtio-scsi-single starts with a warning, and a second start fails", async () => {
    const config = { scsihw: "virtio-scsi-pci", scsi0: "ceph:8,iothread=1" };
    const { call, outcomes } = await connect({ guests: [{ vmid: 101, status: "stopped", config }] });
    await call(`POST ${VM}/status/start`);
    await call(`POST ${VM}/status/start`);
    expect(await outcomes()).toEqual(["WARNINGS: 1", "VM 101 already running"]);
  });
});
