import { expect, test } from "vitest";
import { requirementsOf } from "../../providers-live/support/providers.ts";
import { AUDITOR } from "../../simulator/index.ts";
import { codes, DIFF, diskBlock, diskEstate, PATCH, PUSH, VM, vmBlock } from "./support.ts";

const ONE = vmBlock(diskBlock("scsi0", 8));

function fleet(size, nodeOf) {
  const indexes = Array.from({ length: size }, (_, index) => index);
  return diskEstate(vmBlock(`  count = ${size}\n${diskBlock("scsi0", 8)}`), {
    addresses: indexes.map((index) => `${VM}[${index}]`),
    nodes: indexes.map(nodeOf),
  });
}

test("a slot shows all four places, what an apply would do, and the cure", async () => {
  const place = await diskEstate(ONE);
  await place.gui.set(100, { scsi1: "ceph:10" });
  place.cluster.growVolume(100, "scsi0", "100G");
  const { status, stdout } = await place.run(DIFF);
  expect(status).toBe(2);
  expect(stdout).toMatch(/scsi0 +ceph 8G +ceph 8G +ceph 8G +- +100G +unnoticed\n/);
  expect(stdout).toMatch(/scsi1 +- +- +ceph 10G +- +10G +hidden-detach\n/);
  expect(stdout).toMatch(
    /notes 8G, but the volume has 100G. The plan does not show this.\n +Run `tfpx disk push \S+\.vm`/,
  );
  expect(stdout).toMatch(/detaches the disk unannounced.\n +Run `tfpx disk patch \S+\.vm`/);
});

test("a CD-ROM, cloud-init, an unused disk and a size between whole GiB are no difference", async () => {
  const place = await diskEstate(ONE);
  await place.gui.set(100, { ide0: "local:iso/a.iso,media=cdrom", ide2: "ceph:cloudinit", scsi1: "ceph:1" });
  await place.gui.detach(100, "scsi1");
  await place.gui.resize(100, "scsi0", "+204M");
  expect(await place.json(DIFF)).toMatchObject({
    status: 0,
    guests: [{ disks: [{ slot: "scsi0", differences: [] }] }],
  });
});

test("an auditor is told which privilege true sizes need, and gets the rest", async () => {
  const place = await diskEstate(ONE);
  await place.gui.resize(100, "scsi0", "20G");
  const result = await place.json(DIFF, { env: { TFPX_API_TOKEN: place.cluster.addToken({ privileges: AUDITOR }) } });
  expect(codes(result)).toEqual(["disk-smaller"]);
  expect(result.warnings).toMatchObject([
    { code: "sizes-unread", nextStep: expect.stringContaining("VM.Config.Disk") },
  ]);
});

test("without true sizes, a note below state's size is not adopted", async () => {
  const place = await diskEstate(vmBlock(diskBlock("scsi0", 100)), { sizes: { scsi0: 100 } });
  place.cluster.growVolume(100, "scsi0", "100G");
  const result = await place.json(PATCH, { env: { TFPX_API_TOKEN: place.cluster.addToken({ privileges: AUDITOR }) } });
  expect(result.outcome).toBe("nothing");
});

test("each guest costs one request and a shared storage one, a few at a time, under a progress bar", async () => {
  const place = await fleet(30, (index) => ["alder", "birch"][index % 2]);
  const arrivals = [];
  place.cluster.inject({ path: /pending$/, delay: 50, before: () => arrivals.push(performance.now()) });
  const { status, stderr } = await place.run(DIFF, { terminal: true });
  expect(status).toBe(0);
  expect(place.cluster.requests).toHaveLength(2 + 30 + 1);
  expect(arrivals.slice(4).every((time, index) => time - arrivals[index] >= 45)).toBe(true);
  expect(stderr).toContain("] 15/30");
  expect((await place.run(DIFF)).stderr).toBe("");
});

test("a node that does not answer is asked once, and its guests are unread", async () => {
  const place = await fleet(12, (index) => ["alder", "birch", "cedar"][index % 3]);
  place.cluster.setOffline("alder");
  place.cluster.inject({ path: /^\/nodes\/birch\//, status: 595, reason: "Connection timed out" });
  const result = await place.json(DIFF);
  expect([result.status, result.unread.length, result.guests.length]).toEqual([2, 8, 4]);
  expect(place.cluster.requests.filter(({ path }) => /alder|birch/.test(path))).toHaveLength(1);
});

test("a CSI driver's disk is reported with its risk, and adopted only on request", async () => {
  const place = await diskEstate(ONE);
  place.cluster.addVolume("ceph:vm-9999-pvc-1");
  await place.gui.set(100, { scsi5: "ceph:vm-9999-pvc-1" });
  for (const argv of [DIFF, PATCH, PUSH]) {
    const { problems } = await place.json(argv);
    expect(problems).toMatchObject([
      { code: "disk-foreign", message: expect.stringMatching(/VMID 9999.*unannounced/) },
    ]);
  }
  expect([place.read(), place.writes()]).toEqual([ONE, []]);
  expect(await place.run([...PATCH, "--adopt-foreign"])).toMatchObject({ status: 0 });
  expect(place.stored("vm").disk[1]).toMatchObject({ interface: "scsi5", path_in_datastore: "vm-9999-pvc-1" });
});

test("what ignore_changes covers is left alone", async () => {
  const place = await diskEstate(vmBlock(`${diskBlock("scsi0", 8)}  lifecycle {\n    ignore_changes = [disk]\n  }\n`));
  await place.gui.set(100, { scsi1: "ceph:10" });
  await place.gui.resize(100, "scsi0", "20G");
  expect(await place.json(DIFF)).toMatchObject({ status: 0, warnings: [] });
  expect(await place.json(PATCH)).toMatchObject({ status: 0, outcome: "nothing" });
});

test("under an old provider the diff works and the writers name the upgrade", async () => {
  const versions = requirementsOf({ source: "bpg/proxmox", version: "0.50.0" });
  const place = await diskEstate({ "main.tf": vmBlock(diskBlock("scsi0", 12)), "versions.tf": versions });
  await place.gui.set(100, { scsi1: "ceph:10" });
  const before = [place.files(), place.stateText(), []];
  for (const argv of [DIFF, PATCH, PUSH]) {
    const { status, stdout } = await place.run(argv);
    expect([status, stdout]).toEqual([2, expect.stringContaining("Upgrade the provider to 0.57.0")]);
  }
  expect([place.files(), place.stateText(), place.writes()]).toEqual(before);
});

test("a cloned_vm is compared in the slots that it declares", async () => {
  const resource =
    'resource "proxmox_cloned_vm" "vm" {\n  node_name = "alder"\n  disk = { scsi0 = { size_gb = 8 } }\n}\n';
  const place = await diskEstate(resource, {
    addresses: ["proxmox_cloned_vm.vm"],
    attributes: { disk: { scsi0: { size_gb: 8 } } },
  });
  await place.gui.set(100, { scsi1: "ceph:10" });
  await place.gui.resize(100, "scsi0", "20G");
  expect(codes(await place.json(DIFF))).toEqual(["disk-smaller"]);
});

test("a mount point that is a resource of its own is not adopted into its container", async () => {
  const resource = 'resource "proxmox_lxc" "ct" {\n  target_node = "alder"\n}\n';
  const resources = [{ address: "proxmox_lxc_disk.data", attributes: { container: "alder/lxc/100", slot: 1 } }];
  const place = await diskEstate(resource, { addresses: ["proxmox_lxc.ct"], attributes: {}, resources });
  await place.gui.set(100, { mp1: "ceph:2,mp=/data" });
  expect(await place.json(PATCH)).toMatchObject({ status: 0, outcome: "nothing" });
});
