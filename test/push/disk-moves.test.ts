import { afterEach, expect, test, vi } from "vitest";
import { UNHARMED } from "../drift/disks/recorded.ts";
import { codes, containerEstate, DIFF, diskBlock, diskEstate, entry, PUSH, vmBlock } from "../drift/disks/support.ts";

const BOOT = diskBlock("scsi0", 8);
const onStorage = (storage, size = 8, more = "") => vmBlock(diskBlock("scsi0", size, more).replace("ceph", storage));
const STORED = { ...entry("scsi0", 8), path_in_datastore: "vm-100-disk-0", file_format: "raw", backup: true };
const moving = (text, options) => diskEstate(text, { attributes: { disk: [STORED] }, ...options });
const MOVE = { method: "POST", path: /move_disk$/ };

afterEach(() => vi.useRealTimers());

test("a running VM's disk moves, state follows, and the old volume stays", async () => {
  const place = await moving(onStorage("nas"));
  const { identity } = place.cluster.volumeOf(100, "scsi0");
  expect((await place.json(DIFF)).guests[0].disks[0].differences).toMatchObject([{ cure: "tfpx disk push" }]);
  expect(await place.json([...PUSH, "--dry-run"])).toMatchObject({ status: 0, steps: [{ kind: "move" }] });
  expect(place.writes()).toEqual([]);
  expect(await place.json(PUSH)).toMatchObject({ status: 0, steps: [{ kind: "move", status: "done" }] });
  expect(place.cluster.volumeOf(100, "scsi0")).toMatchObject({ identity, volid: "nas:100/vm-100-disk-0.raw" });
  expect(place.stored("vm").disk).toMatchObject([{ datastore_id: "nas", path_in_datastore: "100/vm-100-disk-0.raw" }]);
  expect(place.cluster.guest(100).config.unused0).toBe("ceph:vm-100-disk-0");
  expect(place.cluster.record).toMatchObject(UNHARMED);
  expect(await place.json(DIFF)).toMatchObject({ status: 0 });
});

test("--delete-source is announced, and frees the old volume", async () => {
  const place = await moving(onStorage("nas"));
  const { status, stdout } = await place.run([...PUSH, "--delete-source"]);
  expect([status, stdout]).toEqual([0, expect.stringContaining("to nas, delete the old volume")]);
  expect(place.cluster.record.freed).toEqual(["ceph:vm-100-disk-0"]);
});

test("the cure for a move that could not be recorded keeps --delete-source, and records it", async () => {
  const place = await moving(onStorage("nas"));
  const unreadable = () => place.cluster.inject({ path: /cluster\/resources$/, status: 403, times: 1 });
  place.cluster.inject({ ...MOVE, times: 1, before: unreadable });
  const result = await place.json([...PUSH, "--delete-source"]);
  expect(codes(result)).toEqual(["push-unrecorded"]);
  expect(JSON.stringify(result)).toMatch(/tfpx disk push \S+ --delete-source/);
  expect(await place.json([...PUSH, "--delete-source"])).toMatchObject({ status: 0 });
  expect(place.stored("vm").disk).toMatchObject([{ datastore_id: "nas" }]);
});

test("one step moves, converts, grows and sets an option", async () => {
  const place = await moving(onStorage("nas", 12, '    file_format = "qcow2"\n    backup = false\n'));
  expect(await place.json(PUSH)).toMatchObject({ status: 0, steps: [{ status: "done" }] });
  expect(place.cluster.guest(100).config.scsi0).toMatch(/^nas:100\/vm-100-disk-0.qcow2,backup=0,.*size=12G$/);
  expect(place.stored("vm").disk).toMatchObject([{ file_format: "qcow2", size: 12, backup: false }]);
});

test("a long move tells how far it is, in the words of its task", async () => {
  const place = await moving(onStorage("nas"));
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  const later = () => vi.setSystemTime(Date.now() + 6000);
  place.cluster.inject({ path: /tasks.*status$/, times: 1, before: later, data: { status: "running" } });
  place.cluster.inject({ path: /tasks.*log$/, data: [{ n: 1, t: "drive-scsi0: transferred 2.0 GiB of 8.0 GiB" }] });
  const { status, stdout } = await place.run(PUSH);
  expect([status, stdout]).toEqual([0, expect.stringMatching(/scsi0: \d+ s: drive-scsi0: transferred 2.0 GiB/)]);
});

test("a run that finds its move under way waits for it, and copies nothing twice", async () => {
  const place = await moving(onStorage("nas"));
  const upid = "UPID:alder:1:1:1:qmmove:100:root@pam:";
  const end = () => Object.assign(place.cluster.guest(100).config, { scsi0: "nas:100/vm-100-disk-0.raw,size=8G" });
  place.cluster.addVolume("nas:100/vm-100-disk-0.raw", { size: 8 * 2 ** 30 });
  place.cluster.inject({ path: "/cluster/tasks", data: [{ upid, node: "alder", type: "qmmove", id: "100" }] });
  place.cluster.inject({ path: /tasks.*status$/, before: end, data: { status: "stopped", exitstatus: "OK" } });
  const { status, stdout } = await place.run(PUSH);
  expect([status, stdout]).toEqual([0, expect.stringContaining("waiting for the move that is under way")]);
  expect([place.writes(), place.stored("vm").disk[0].datastore_id]).toEqual([[], "nas"]);
});

test("a move whose reply is lost is recorded, and one that is refused is not", async () => {
  const place = await moving(onStorage("nas"));
  place.cluster.inject({ ...MOVE, status: 500, reason: "storage is full", times: 1 });
  expect(await place.json(PUSH)).toMatchObject({ status: 1, steps: [{ status: "failed" }] });
  expect(place.stored("vm").disk).toEqual([STORED]);
  place.cluster.inject({ ...MOVE, reset: true, carriedOut: true, times: 1 });
  expect(await place.json(PUSH)).toMatchObject({ status: 0, steps: [{ status: "done" }] });
  expect(place.stored("vm").disk[0].datastore_id).toBe("nas");
});

const pending = ({ gui }) => gui.set(100, { scsi0: "ceph:vm-100-disk-0,cache=writeback" });
const fill = ({ cluster }) => Object.assign(cluster.storage("nas"), { total: 2 ** 30 });
const onlyIsos = ({ cluster }) => Object.assign(cluster.storage("nas"), { content: "iso" });

test.for([
  ["a storage that does not exist", onStorage("nass"), "no active storage nass"],
  ["a storage without room", onStorage("nas"), "less room", fill],
  ["a storage that takes no disks", onStorage("nas"), "content images", onlyIsos],
  ["a format that the storage lacks", onStorage("local-lvm", 8, '    file_format = "qcow2"\n'), "cannot hold qcow2"],
  ["a storage that nobody wrote", vmBlock(BOOT.replace(/.*datastore_id.*\n/, "")), "provider's default"],
  ["a drive with a pending change", onStorage("nas", 8, '    cache = "writeback"\n'), "pending", pending],
  ["a block that names its volume", onStorage("nas", 8, '    path_in_datastore = "vm-100-disk-0"\n'), "new name"],
])("it declines %s", async ([, text, reason, arrange]) => {
  const place = await moving(text);
  await arrange?.(place);
  const result = await place.json(PUSH);
  expect([result.status, codes(result), place.writes()]).toEqual([2, ["push-declined"], []]);
  expect(result.problems[0].message).toContain(reason);
  const { differences } = (await place.json(DIFF)).guests[0].disks[0];
  expect(differences.find(({ kind }) => kind === "placement").cure).toBeNull();
});

async function withTpm() {
  const tpm_state = [{ datastore_id: "ceph", version: "v2.0" }];
  const attributes = { disk: [STORED], tpm_state };
  const place = await diskEstate(vmBlock(`${BOOT}  tpm_state {\n    datastore_id = "nas"\n  }\n`), { attributes });
  await place.gui.set(100, { tpmstate0: "ceph:1,version=v2.0" });
  await place.gui.restart(100);
  return place;
}

async function withCloudInit() {
  const attributes = { disk: [STORED], initialization: [{ datastore_id: "ceph" }] };
  const place = await diskEstate(vmBlock(`${BOOT}  initialization {\n    datastore_id = "nas"\n  }\n`), { attributes });
  await place.gui.set(100, { ide2: "ceph:cloudinit" });
  await place.gui.restart(100);
  return place;
}

test.for([
  ["mp0", () => containerEstate({ "/data": 2 }, (text) => text.replace('volume = "ceph"', 'volume = "nas"'))],
  ["tpmstate0", withTpm],
  ["ide2", withCloudInit],
])("%s moves only while its guest is stopped", async ([slot, arrange]) => {
  const place = await arrange();
  expect([codes(await place.json(PUSH)), place.writes()]).toEqual([["push-declined"], []]);
  await place.gui.stop(100);
  expect(await place.json(PUSH)).toMatchObject({ status: 0, steps: [{ slot, kind: "move" }] });
  expect(place.cluster.guest(100).config[slot]).toMatch(/^nas:/);
  expect(await place.json(DIFF)).toMatchObject({ status: 0 });
});
