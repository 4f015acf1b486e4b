import { expect, test } from "vitest";
import { cloneSourceOf, storagesOf, takesOverNamesake } from "../../src/providers/creation.ts";
import { diskLayoutOf } from "../../src/providers/disks.ts";
import { asAttributes, describeGuest } from "../../src/providers/import.ts";
import { guestTypeOf, PROVIDERS, providerOf } from "../../src/providers/registry.ts";
import { Settings } from "../../src/providers/settings.ts";
import { entryAt, fromPve, toPve } from "../../src/providers/table.ts";
import { NEWEST, parseVersion } from "../../src/providers/version.ts";
import { parseDrive } from "../../src/pve/drives.ts";

const [VM, CT] = ["proxmox_virtual_environment_vm", "proxmox_virtual_environment_container"];
const [QEMU, LXC] = ["proxmox_vm_qemu", "proxmox_lxc"];

function described(type, version, config, status = "running") {
  const guest = { vmid: 101, node: "alder", type: guestTypeOf(type).kind, status };
  return describeGuest(providerOf(type).importer, parseVersion(version), guest, config).fields;
}

function diskSchema(type, version, slot, drive) {
  const live = { slots: new Map([[slot, { slot, drive: parseDrive(drive) }]]) };
  return diskLayoutOf(type, parseVersion(version), {}, { efidisk: [] }, live).of(slot);
}

test.each([
  [VM, "0.111.1", "memory[0].dedicated", { key: "memory.current", default: 512, change: "restart" }],
  [VM, "0.111.1", "tags", { key: "tags", change: "in-place" }],
  [VM, "0.111.1", "template", { change: "in-place" }],
  [VM, "0.57.0", "template", { change: "replace" }],
  [VM, "0.111.1", "clone[0].vm_id", { change: "create-only" }],
  [QEMU, "3.0.1-rc6", "cores", { key: "cores" }],
  [QEMU, "3.0.2-rc07", "cpu[0].cores", { key: "cores", default: 1 }],
  [QEMU, "3.0.2-rc07", "efidisk[0].storage", { change: "create-only" }],
  [QEMU, "3.0.2-rc08", "efidisk[0].storage", { change: "restart" }],
])("%s %s has %s", (type, version, path, expected) => {
  expect(entryAt(guestTypeOf(type).fields, path, parseVersion(version))).toMatchObject(expected);
});

test("a version lacks what came later, and what was renamed", () => {
  expect(entryAt(guestTypeOf(VM).fields, "watchdog[0].model", parseVersion("0.57.0"))).toBeUndefined();
  expect(entryAt(guestTypeOf(QEMU).fields, "desc", NEWEST)).toBeUndefined();
});

test("every field with a key maps to PVE and back", () => {
  const fieldsOf = (table) => Object.values(table).flatMap((entry) => (entry.fields ? fieldsOf(entry.fields) : entry));
  const all = PROVIDERS.flatMap(({ guestTypes }) => [...guestTypes.values()].flatMap(({ fields }) => fieldsOf(fields)));
  const keyed = [...new Set(all)].filter(({ key, read }) => key && !read);
  expect(keyed.length).toBeGreaterThan(250);
  for (const field of keyed) {
    const [key, option] = field.key.split(".");
    const read = (text) => fromPve(field, new Settings({ [key]: option ? `${option}=${text}` : text }));
    const values = ["0", "1", "2048", "a;b", "1-2", "a:b"].map(read).filter((value) => value !== undefined);
    expect(values, field.key).not.toEqual([]);
    for (const value of values) expect(read(toPve({ ...field, isAlwaysSent: true }, value)), field.key).toEqual(value);
  }
});

test.each([
  [VM, "tags", ["b", "a"], ["a", "b"], ["a"]],
  [QEMU, "tags", "b;a", "a; b", "a"],
  [QEMU, "network[0].macaddr", "bc:24:11:00:00:0a", "BC:24:11:00:00:0A", "BC:24:11:00:00:0B"],
  [CT, "mount_point[0].size", "1024M", "1G", "2G"],
])("%s compares %s by meaning", (type, path, value, same, other) => {
  const { agrees } = entryAt(guestTypeOf(type).fields, path, NEWEST).type;
  expect([agrees(value, same), agrees(value, other)]).toEqual([true, false]);
});

test.each([
  [VM, "0.111.1", {}, { started: false }],
  [CT, "0.111.1", {}, { started: false }],
  [LXC, "3.0.2-rc07", { start: true }, {}],
  [QEMU, "3.0.2-rc07", {}, { vm_state: "stopped" }],
  [QEMU, "3.0.2-rc08", { power_state: "running" }, { power_state: "stopped" }],
])("H12, I3: to %s %s, only a stopped guest is stopped", (type, version, on, off) => {
  const power = (status) => {
    const { started, start, vm_state, power_state } = described(type, version, {}, status);
    return { started, start, vm_state, power_state };
  };
  expect(["running", "paused", "io-error", "prelaunch", "stopped"].map(power)).toEqual([on, on, on, on, off]);
});

test.each([
  ["0.57.0", true, false],
  ["0.111.1", false, undefined],
])("D9: under bpg %s, import, state and disk diff have one default for backup", (version, byDefault, written) => {
  const mp0 = "ceph:vm-101-disk-1,mp=/data,backup=0,size=2G";
  const body = described(CT, version, { mp0 });
  expect(body.mount_point.items[0].backup).toBe(written);
  expect(asAttributes(body, guestTypeOf(CT).fields, parseVersion(version)).mount_point[0].backup).toBeFalsy();
  expect(diskSchema(CT, version, "mp0", mp0).fields.find(({ name }) => name === "backup").fallback).toBe(byDefault);
});

test("D5: neither import nor disk patch declares a mount point that Telmate cannot read", () => {
  const mp0 = "ceph:vm-101-disk-1,mp=/data,mountoptions=noatime,size=2G";
  expect(described(LXC, "3.0.2-rc07", { mp0 }).mountpoint).toBeUndefined();
  expect(diskSchema(LXC, "3.0.2-rc07", "mp0", mp0).readOnly.message).toContain("mountoptions");
  expect(diskSchema(LXC, "3.0.2-rc07", "mp0", mp0.replace("mountoptions=noatime", "acl=1")).readOnly).toBeUndefined();
});

test.each([
  ["3.0.1-rc6", false],
  ["3.0.1-rc7", true],
])("import and disk diff agree on whether Telmate %s has pre_enrolled_keys", (version, expected) => {
  const efidisk0 = "ceph:vm-101-disk-0,efitype=4m,pre-enrolled-keys=1";
  expect("pre_enrolled_keys" in described(QEMU, version, { efidisk0 }).efidisk.items[0]).toBe(expected);
  expect(diskSchema(QEMU, version, "efidisk0", efidisk0).fields.some(({ name }) => name === "pre_enrolled_keys")).toBe(
    expected,
  );
});

test.each([
  [
    VM,
    "0.111.1",
    { node_name: "birch", clone: [{ vm_id: 9000, node_name: "" }] },
    { vmid: 9000, node: "birch", isOnOwnNode: true },
  ],
  [
    CT,
    "0.111.1",
    { node_name: "birch", clone: [{ vm_id: 9001, node_name: "alder" }] },
    { vmid: 9001, node: "alder", isOnOwnNode: false },
  ],
  [
    "proxmox_cloned_vm",
    "0.111.1",
    { node_name: "birch", clone: { source_vm_id: 9000 } },
    { vmid: 9000, node: "birch", isOnOwnNode: true },
  ],
  [VM, "0.111.1", { node_name: "birch", clone: [] }, undefined],
  [QEMU, "3.0.2-rc07", { clone: "debian", clone_id: null }, { name: "debian", isOnOwnNode: false }],
  [QEMU, "3.0.2-rc07", { clone_id: 9000 }, { vmid: 9000, isOnOwnNode: false }],
  [LXC, "2.9.14", { target_node: "birch", clone: "9001" }, { vmid: 9001, node: "birch", isOnOwnNode: true }],
  [LXC, "3.0.2-rc07", { target_node: "birch", clone: "9001" }, { name: "9001", isOnOwnNode: false }],
])("the clone source of %s %s with %j", (type, version, attributes, expected) => {
  expect(cloneSourceOf(type, attributes, parseVersion(version))).toEqual(expected);
});

test("a source's node that is not known yet is not the guest's own", () => {
  const source = cloneSourceOf(VM, { node_name: "birch", clone: [{ vm_id: 9000 }] }, NEWEST, {
    clone: [{ node_name: true }],
  });
  expect(source).toEqual({ vmid: 9000, isOnOwnNode: false });
});

test("what else a new guest needs and does", () => {
  const disk = [{ interface: "scsi0", datastore_id: "ceph" }];
  expect(storagesOf(VM, { disk, initialization: [{ datastore_id: "nas" }], clone: [{ datastore_id: "" }] })).toEqual([
    "ceph",
    "nas",
  ]);
  expect(["3.0.2-rc04", "3.0.2-rc05"].map((each) => takesOverNamesake(QEMU, parseVersion(each)))).toEqual([
    true,
    false,
  ]);
  const { creationOnly, replacingFileArguments, diskArguments } = guestTypeOf(VM);
  const paths = ["clone", "clone[0].vm_id", "disk[1].file_id", "disk[1].size", "cloned"];
  expect(paths.filter((path) => creationOnly.test(path))).toEqual(paths.slice(0, 3));
  expect(paths.filter((path) => replacingFileArguments.test(path))).toEqual(["disk[1].file_id"]);
  expect(diskArguments).toEqual(["efi_disk", "tpm_state", "disk"]);
});

test.each([
  [VM, { clone: [{}], timeout_clone: 3600, timeout_create: 60 }, 60],
  [CT, { clone: [{}], timeout_clone: 3600 }, 20],
  [QEMU, { clone: "template", timeouts: { create: "1h30m" } }, 90],
])("a planned %s with %j has %i minutes", (type, planned, minutes) => {
  expect(guestTypeOf(type).deadlineMs(planned)).toBe(minutes * 60_000);
});
