import { expect, test } from "vitest";
import { DEFAULT_STORAGES } from "../../simulator/index.ts";
import { expectWhole, isWrite } from "./data.ts";
import { disk, rebuildable } from "./stand-in.ts";

const onStorage = (storage) => ({ attributes: { disk: [disk("scsi0", 8), disk("scsi1", 32, storage)] } });
const planning = (...disks) => ({ change: { disk: [disk("scsi0", 8), ...disks] } });

const REFUSALS = [
  { words: "a snapshot names, as before-upgrade does", arrange: ({ gui }) => gui.takeSnapshot(101, "before-upgrade") },
  {
    words: "replicated by the job 101-0",
    arrange: (cluster) => cluster.addReplication({ vmid: 101, target: "birch" }),
  },
  { words: "it is protected", arrange: ({ gui }) => gui.set(101, { protection: 1 }) },
  { words: "it is locked (backup)", arrange: (cluster) => cluster.setLock(101, "backup") },
  { words: "a change of scsi1 is pending", arrange: (cluster) => cluster.guest(101).pendingDeletes.add("scsi1") },
  {
    words: "does not say which of scsi0 and scsi1",
    arrange: ({ gui }) => gui.set(101, { boot: "order=net0" }).then(() => gui.restart(101)),
  },
  {
    words: "is a base image",
    arrange: (cluster) => Object.assign(cluster.guest(101).config, { scsi1: "ceph:base-101-disk-1,size=32G" }),
  },
  {
    words: "a storage of type zfs",
    shape: { ...onStorage("san"), cluster: { storages: [...DEFAULT_STORAGES, { id: "san", type: "zfs" }] } },
  },
  {
    words: "built on birch, which cannot reach the storage local-lvm",
    shape: onStorage("local-lvm"),
    how: { change: { node_name: "birch" } },
  },
  { words: "would still need its volumes", how: { actions: ["create", "delete"], change: { vm_id: 102 } } },
  { words: "the new guest is a template", how: { change: { template: true } } },
  { words: "a volume cannot shrink", how: planning(disk("scsi1", 16)) },
  { words: "scsi1 is on ceph, and its block says nas", how: planning(disk("scsi1", 32, "nas")) },
  {
    words: 'file_format = "qcow2"',
    shape: onStorage("nas"),
    how: planning({ ...disk("scsi1", 32, "nas"), file_format: "qcow2" }),
  },
  { words: "scsi1 has left its block while virtio1 has joined it", how: planning(disk("virtio1", 32)) },
  {
    words: "names the volume ceph:vm-101-disk-1",
    how: planning({ ...disk("scsi1", 32), path_in_datastore: "vm-101-disk-1" }),
  },
  {
    words: "boots from scsi0, while its block fills scsi1",
    how: planning({ ...disk("scsi1", 32), import_from: "local:import/a.qcow2" }),
  },
  {
    words: "no container template",
    kind: "lxc",
    arrange: (cluster) =>
      cluster.inject({ path: /content$/, when: ({ params }) => params.content === "vztmpl", data: [] }),
  },
  { words: "lack VM.Allocate on /vms/900000101", without: ["VM.Allocate"] },
  { words: "lack Datastore.AllocateSpace on /storage/ceph", without: ["Datastore.AllocateSpace"] },
  { words: "TFPX_HOLDER_VMID is no VMID", how: { env: { TFPX_HOLDER_VMID: "12" } } },
];

test.for(REFUSALS)(
  "refuses before any write, --allow or not: $words",
  async ({ words, kind, shape, arrange, how, without }) => {
    const { cluster, apply, address } = await rebuildable(kind, shape);
    await arrange?.(cluster);
    const env = without && { TFPX_API_TOKEN: cluster.addToken({ without }) };
    const { status, review } = await apply({ env, allow: [address], ...how });
    expect(review.diagnostics).toContainEqual(
      expect.objectContaining({ code: "cannot-keep-data", message: expect.stringContaining(words) }),
    );
    expect([status, cluster.requests.filter(isWrite)]).toEqual([2, []]);
  },
);

test("a snapshot from before the data disk is no obstacle", async () => {
  const { cluster, apply, written } = await rebuildable();
  await cluster.gui.takeSnapshot(101, "early");
  delete cluster.guest(101).snapshotConfigs.early.scsi1;
  expect(await apply()).toMatchObject({ status: 0 });
  expectWhole(cluster, written);
});
