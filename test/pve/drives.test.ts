import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { PveClient } from "../../src/pve/client.ts";
import { formatDrive, isSlot, kindOf, ownerOf, parseDrive, slotOrder } from "../../src/pve/drives.ts";
import { readGuestDisks } from "../../src/pve/guest-disks.ts";
import { formatSize, GIB, parseSize } from "../../src/pve/sizes.ts";
import { startCluster } from "../simulator/index.ts";

const volume = fc.oneof(
  fc.stringMatching(/^[a-z][a-z0-9-]{1,8}:([0-9]{3}\/)?(vm|base|subvol)-[0-9]{3}-disk-[0-9](\.qcow2)?$/),
  fc.stringMatching(/^\/[a-zA-Z0-9/:=_. -]{1,30}$/),
);
const names = "aio backup cache discard iops_rd iothread media mountoptions mp serial size ssd wwn".split(" ");
const options = fc.dictionary(fc.constantFrom(...names), fc.stringMatching(/^[a-zA-Z0-9/;=%._ -]{1,12}$/));
const drive = fc.record({ volume, options });

test("a drive survives printing and parsing, in any order of its parts", () => {
  fc.assert(
    fc.property(drive, fc.nat(), (given, turn) => {
      const text = formatDrive(given);
      const parts = text.split(",");
      const turned = [...parts.slice(turn % parts.length), "", ...parts.slice(0, turn % parts.length)].join(",");
      expect(parseDrive(text)).toEqual(given);
      expect(formatDrive(parseDrive(turned))).toBe(text);
    }),
    { seed: 6, numRuns: 500 },
  );
});

test("a size survives printing and parsing", () => {
  fc.assert(
    fc.property(fc.nat(8000), fc.nat(4), (amount, power) => {
      expect(parseSize(formatSize(amount * 1024 ** power))).toBe(amount * 1024 ** power);
    }),
    { seed: 6 },
  );
  expect(["2252M", "1.5TiB", "512", "G", ""].map((text) => parseSize(text))).toEqual([
    2252 * 2 ** 20,
    1536 * GIB,
    512,
    undefined,
    undefined,
  ]);
  expect([formatSize(1024 * GIB), formatSize(1024 * GIB, "G")]).toEqual(["1T", "1024G"]);
});

test.each([
  ["local-lvm:vm-100-disk-0,iothread=1,size=32G", "volume", 100],
  ["file=tank:base-9000-disk-0/vm-100-disk-0", "volume", 100],
  ["local:9000/base-9000-disk-0.qcow2/100/vm-100-disk-0.qcow2", "volume", 100],
  ["local:100/data.qcow2", "volume", 100],
  ["ceph:vm-9999-pvc-0a1b,backup=0", "volume", 9999],
  ["tank:subvol-101-disk-0,mp=/data", "volume", 101],
  ["local:100/vm-100-cloudinit.qcow2,media=cdrom", "cloudinit", 100],
  ["local:iso/x.iso,media=cdrom", "cdrom", undefined],
  ["/dev/disk/by-id/usb-0:0,size=1T", "host", undefined],
])("%s is a %s", (text, kind, owner) => {
  expect([kindOf(parseDrive(text)), ownerOf(parseDrive(text).volume)]).toEqual([kind, owner]);
});

test("slots are told from other keys, and ordered by bus and number", () => {
  const keys = ["virtio0", "scsihw", "scsi10", "virtiofs0", "unused0", "scsi2", "efidisk0", "ide2"];
  expect(keys.filter(isSlot).sort(slotOrder)).toEqual(["ide2", "scsi2", "scsi10", "virtio0", "efidisk0"]);
});

test("one request gives what is in force, pending and unused", async () => {
  const config = { scsi0: "ceph:8", scsi1: "ceph:4", sata0: "ceph:2", boot: "order=scsi0;net0" };
  const cluster = await startCluster({ guests: [{ vmid: 101, config }] });
  onTestFinished(() => cluster.close());
  await cluster.gui.set(101, { scsi0: `${cluster.guest(101).config.scsi0},cache=writeback`, delete: "scsi1,sata0" });
  const [id, secret] = cluster.token.split("=");
  const connection = {
    endpoints: [cluster.endpoint],
    credentials: { kind: "token", id, secret },
    trust: { insecure: true, fingerprints: [] },
  };
  const disks = await readGuestDisks(new PveClient(connection, { env: {} }), cluster.guest(101));
  expect(disks.slots.get("scsi0")).toMatchObject({
    pending: { options: { cache: "writeback" } },
    drive: { options: { cache: "writeback" } },
  });
  expect(disks.slots.get("scsi0").inForce.options.cache).toBeUndefined();
  expect(disks.slots.get("sata0")).toMatchObject({ isPendingRemoval: true, drive: undefined });

  expect(disks).toMatchObject({ bootSlots: ["scsi0"], hotplugsDisks: true, digest: expect.stringMatching(/^\w{40}$/) });
  expect(cluster.requests).toHaveLength(1);
});
