import { afterAll, expect, test } from "vitest";
import { connect } from "../cluster/api.ts";
import { AUDITOR, startCluster } from "./index.ts";

// The answers in this file are those that PVE's own code gave to the same requests.
const cluster = await startCluster({
  version: 9,
  guests: [
    { vmid: 101, status: "stopped", pool: "web", ha: { state: "ignored" }, config: { ide2: "nas:cloudinit" } },
    { vmid: 102, status: "stopped" },
    { vmid: 201, type: "lxc" },
    { vmid: 9000, template: true, config: { name: undefined, scsi0: "nas:1" } },
  ],
});
cluster.addPool("empty");
cluster.addPool("empty/inner");
afterAll(() => cluster.close());

const apiOf = (token) => connect({ endpoint: cluster.endpoint, token, ca: cluster.caPem });
const api = apiOf(cluster.token);
const VMS = "/nodes/alder/qemu";

test.for([
  ["POST", "/pools", "poolid=web", "500 create pool failed: pool 'web' already exists"],
  ["PUT", "/pools/web", "vms=101", "500 update pools failed: VM 101 is already a pool member"],
  ["PUT", "/pools/web", "vms=102&delete=1", "500 update pools failed: VM 102 is not a pool member"],
  ["PUT", "/pools/empty", "vms=101", "VM 101 belongs already to pool 'web' and 'allow-move' is not set"],
  ["DELETE", "/pools/empty", "", "500 delete pool failed: pool 'empty' is not empty (contains pool 'empty/inner')"],
  ["POST", VMS, "vmid=103&pool=none", "403 Permission check failed (pool 'none' does not exist)"],
  ["POST", VMS, "vmid=103&scsi0=none:1", "500 storage 'none' does not exist"],
  ["PUT", `${VMS}/101/config`, "", "500 no options specified"],
  ["POST", "/cluster/ha/resources", "sid=vm:103", "500 resource 'vm:103' does not exist in cluster"],
  ["POST", "/cluster/ha/resources", "sid=vm:101", "500 create resource failed: resource ID 'vm:101' already defined"],
  ["DELETE", "/cluster/ha/resources/vm:102", "", "500 cannot delete service 'vm:102', not HA managed!"],
])("%s %s %s is refused", async ([method, path, form, answer]) => {
  await expect(api.write(method, path, form)).rejects.toThrow(answer);
});

test("a new disk needs space on its storage", async () => {
  const limited = apiOf(cluster.addToken({ privileges: [...AUDITOR, "VM.Config.Disk"] }));
  await expect(limited.write("POST", `${VMS}/102/config`, "scsi1=nas:1")).rejects.toThrow(
    "403 Permission check failed (/storage/nas, Datastore.AllocateSpace)",
  );
});

test("a template stays while a linked clone uses it", async () => {
  await api.write("POST", `${VMS}/9000/clone`, "newid=104");
  await expect(api.write("DELETE", `${VMS}/9000`)).rejects.toThrow(
    "base volume 'nas:9000/base-9000-disk-0.raw' is still in use by linked cloned",
  );
});

test("a cloud-init drive on a file storage is a qcow2", async () => {
  expect((await api.get(`${VMS}/101/config`)).ide2).toBe("nas:101/vm-101-cloudinit.qcow2,media=cdrom");
});

test("pools are among the cluster's resources", async () => {
  expect(await api.get("/cluster/resources")).toContainEqual({ id: "/pool/empty", type: "pool", pool: "empty" });
});

test("a disk that is reassigned gets the other VM's name, and leaves the boot order", async () => {
  await api.write("POST", VMS, "vmid=701&scsi0=nas:1&boot=order=scsi0");
  await api.write("POST", VMS, "vmid=702&protection=1");
  const reassign = (form) => api.write("POST", `${VMS}/701/move_disk`, `disk=scsi0&${form}`);
  await expect(reassign("target-vmid=701&target-disk=scsi5")).rejects.toThrow("must be different than source VMID");
  await expect(reassign("target-vmid=702&digest=0000")).rejects.toThrow("500 VM 701: detected modified configuration");
  await reassign("target-vmid=702");
  expect((await api.get(`${VMS}/701/config`)).boot).toBe(" ");
  expect((await api.get(`${VMS}/702/config`)).scsi0).toBe("nas:702/vm-702-disk-0.raw,size=1G");
  await expect(api.write("PUT", `${VMS}/702/config`, "delete=scsi0")).rejects.toThrow(
    "500 can't remove drive 'scsi0' - protection mode enabled",
  );
});

test("a config names its last snapshot as its parent", async () => {
  await api.write("POST", `${VMS}/102/snapshot`, "snapname=one");
  expect((await api.get(`${VMS}/102/config`)).parent).toBe("one");
  await api.write("DELETE", `${VMS}/102/snapshot/one`);
  expect(await api.get(`${VMS}/102/config`)).not.toHaveProperty("parent");
});
