import { expect, test } from "vitest";
import { disksIn } from "../../src/providers/disks.ts";
import { toGuestDisks } from "../../src/pve/guest-disks.ts";
import { GIB } from "../../src/pve/sizes.ts";

const brief = (disks) => disks.map(({ slot, kind, storage, bytes }) => [slot, kind, storage, bytes && bytes / GIB]);

test("bpg's disks, its blank element and its EFI disk", () => {
  const disk = [
    { interface: "scsi0", datastore_id: "ceph", path_in_datastore: "vm-1-disk-0", size: 8 },
    { interface: null },
  ];
  const disks = disksIn("proxmox_virtual_environment_vm", {
    disk,
    efi_disk: [{ datastore_id: "nas" }],
    tpm_state: null,
  });
  expect(brief(disks)).toEqual([
    ["scsi0", "volume", "ceph", 8],
    ["", "volume", undefined, undefined],
    ["efidisk0", "volume", "nas", undefined],
  ]);
  expect(disks[0]).toMatchObject({ volume: "ceph:vm-1-disk-0", path: ["disk", 0] });
});

test("bpg's mount points take their slots from the guest", () => {
  const live = toGuestDisks([{ key: "mp1", value: "ceph:vm-1-disk-1,mp=/a,size=2G" }]);
  const mount_point = [
    { path: "/a", volume: "ceph:vm-1-disk-1", size: "2G" },
    { path: "/b", volume: "/srv" },
  ];
  expect(brief(disksIn("proxmox_virtual_environment_container", { mount_point }, live))).toEqual([
    ["mp1", "volume", "ceph", 2],
    ["mp0", "other", undefined, undefined],
  ]);
});

test.each([
  ["2.9", { disk: [{ type: "scsi", slot: 7, storage: "ceph", size: "8G" }] }],
  ["the list", { disk: [{ type: "disk", slot: "scsi0", storage: "ceph", size: "8" }] }],
  [
    "the nest",
    { disks: [{ scsi: [{ scsi0: [{ cdrom: [], disk: [{ storage: "ceph", size: "8192M" }] }], scsi1: [] }] }] },
  ],
])("Telmate's disks in %s", (_form, attributes) => {
  expect(brief(disksIn("proxmox_vm_qemu", attributes))).toEqual([["scsi0", "volume", "ceph", 8]]);
});
