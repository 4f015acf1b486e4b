// What `disk push` does to volumes, and the disk faults that only a real plan shows.
import { test } from "vitest";
import { UNHARMED } from "../drift/disks/recorded.ts";
import { rowsOf } from "../drift/disks/rows.ts";
import {
  BPG,
  BPG_OLD,
  containerResource,
  liveRoot,
  TELMATE,
  TELMATE_2,
  TELMATE_RC6,
  vmResource,
} from "./support/index.ts";

const PUSH = ["disk", "push", "--yes", "--verify"];
const PATCH = ["disk", "patch", "--verify"];

const named = (provider, labels) => rowsOf(provider).filter(({ label }) => labels.includes(label));
const filesOf = (rows, textOf) => Object.fromEntries(rows.map((row) => [row.file, textOf(row)]));
const slotOf = ({ label }) => (label.startsWith("mount") ? "mp0" : "scsi1");

async function settles({ expect }, root, argv) {
  const { status, output } = await root.tfpx(argv);
  expect([status, output], output).toEqual([0, expect.stringContaining("Verified with a real plan.")]);
  const plan = await root.plan("-refresh=false");
  expect(plan.actions, plan.text).toEqual({});
}

test.concurrent.for([BPG, BPG_OLD, TELMATE, TELMATE_RC6, TELMATE_2])(
  "$label: a data volume is the same after it is detached, declared again and moved",
  async (provider, context) => {
    const rows = named(provider, ["block_removed", "list_block_removed", "mount_block_removed"]);
    const root = await liveRoot(context, provider, { files: filesOf(rows, ({ created }) => created) });
    const { cluster } = root;
    const volumes = () => rows.map((row) => structuredClone(cluster.volumeOf(row.vmid, slotOf(row))));
    const containers = rows.filter((row) => slotOf(row) === "mp0");
    await root.apply();
    const before = volumes();

    root.write(filesOf(rows, ({ edited }) => edited));
    await settles(context, root, PUSH);
    // A container lets go of a mount point only at its next start.
    for (const { vmid } of containers) await cluster.gui.restart(vmid);
    context
      .expect(rows.map(({ vmid }) => cluster.guest(vmid).config.unused0))
      .toEqual(before.map(({ volid }) => volid));

    cluster.clearRecord();
    root.write(filesOf(rows, ({ created }) => created));
    await settles(context, root, PUSH);
    context.expect(volumes()).toEqual(before);

    const vms = rows.filter((row) => !containers.includes(row));
    root.write(filesOf(vms, ({ created }) => created.replaceAll('"ceph"', '"local-lvm"')));
    await settles(context, root, PUSH);
    const moved = before.map(({ identity }, index) => ({
      identity,
      volid: context.expect.stringMatching(vms.includes(rows[index]) ? /^local-lvm:/ : /^ceph:/),
    }));
    context.expect([volumes(), cluster.record]).toMatchObject([moved, UNHARMED]);
  },
);

test.concurrent.for([BPG, TELMATE])("$label: a stopped container's volumes move", async (provider, context) => {
  const [{ file, created, vmid }] = named(provider, ["mount_block_removed"]);
  const stopped =
    provider === BPG
      ? created.replace("unprivileged", "started = false\n$&")
      : created.replace(/(start +=) true/, "$1 false");
  const root = await liveRoot(context, provider, { files: { [file]: stopped } });
  await root.apply();
  const volumes = () => ["rootfs", "mp0"].map((slot) => root.cluster.volumeOf(vmid, slot));
  const moved = volumes().map(({ identity }) => ({ identity, volid: context.expect.stringMatching(/^local-lvm:/) }));
  root.write({ [file]: stopped.replaceAll('"ceph"', '"local-lvm"') });
  await settles(context, root, [...PUSH, "--delete-source"]);
  context.expect([volumes(), root.cluster.record.freed.length]).toMatchObject([moved, 2]);
});

const WITH_CLOUD_INIT = new Map([
  [BPG, vmResource(BPG, { extra: 'initialization {\n    datastore_id = "ceph"\n  }' })],
  [
    TELMATE,
    vmResource(TELMATE, { extra: 'ipconfig0 = "ip=dhcp"\n  define_connection_info = false' }).replace(
      "    scsi {",
      '    ide {\n      ide2 {\n        cloudinit {\n          storage = "ceph"\n        }\n      }\n    }\n$&',
    ),
  ],
]);

test.concurrent.for([BPG, TELMATE])("D1, $label: one variable follows all the volumes", async (provider, context) => {
  const resource = WITH_CLOUD_INIT.get(provider).replaceAll('"ceph"', "var.storage");
  const main = `variable "storage" {\n  default = "ceph"\n}\n${resource}`;
  const root = await liveRoot(context, provider, { files: { "main.tf": main } });
  const { gui } = root.cluster;
  await root.apply();
  await gui.stop(101);
  for (const slot of ["scsi0", "ide2"]) await gui.moveDisk(101, slot, "local-lvm");
  await gui.start(101);
  await settles(context, root, PATCH);
  context.expect(root.read("main.tf")).toBe(main.replace('"ceph"', '"local-lvm"'));
});

test.concurrent("D4: --verify keeps a patch that leaves a stale size= to push", async (context) => {
  const [{ file, created, vmid }] = named(BPG, ["block_removed"]);
  const root = await liveRoot(context, BPG, { files: { [file]: created } });
  await root.apply();
  await root.cluster.gui.resize(vmid, "scsi1", "12G");
  root.cluster.growVolume(vmid, "scsi0", "100G");
  const { status, output } = await root.tfpx(PATCH);
  context.expect([status, root.read(file)], output).toEqual([2, created.replace("size = 10", "size = 12")]);
  await settles(context, root, PUSH);
});

test.concurrent("D5: Telmate still plans after patch has declined a mount point", async (context) => {
  const root = await liveRoot(context, TELMATE, { files: { "main.tf": containerResource(TELMATE) } });
  await root.apply();
  await root.cluster.gui.set(201, { mp0: "ceph:2,mp=/data,mountoptions=noatime" });
  context.expect((await root.tfpx(["disk", "patch"])).status).toBe(2);
  context.expect((await root.plan()).actions).toEqual({});
});

test.concurrent("D8: the format that patch writes ends Telmate's standing diff", async (context) => {
  const [{ file, created, address }] = named(TELMATE, ["list_block_added"]);
  const root = await liveRoot(context, TELMATE, { files: { [file]: created.replace(/.*format.*\n/, "") } });
  await root.apply();
  context.expect((await root.plan()).actions).toEqual({ [address]: "update" });
  await settles(context, root, PATCH);
});

test.concurrent("D9: bpg 0.57.0 agrees with disk diff about an imported backup=0", async (context) => {
  const guests = [{ vmid: 201, name: "ct", type: "lxc" }];
  const root = await liveRoot(context, BPG_OLD, { cluster: { guests } });
  await root.cluster.gui.set(201, { mp0: "ceph:2,mp=/data,backup=0" });
  const { status, output } = await root.tfpx(["import", "--vmid", "201", "--state", "terraform.tfstate"]);
  context.expect(status, output).toBe(0);
  await root.apply();
  const { guests: compared } = JSON.parse((await root.tfpx(["disk", "diff", "--json"])).stdout);
  context.expect(compared).toMatchObject([{ disks: ["rootfs", "mp0"].map((slot) => ({ slot, differences: [] })) }]);
  const plan = await root.plan();
  context.expect(plan.actions, plan.text).toEqual({});
});
