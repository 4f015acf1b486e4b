import { expect, test } from "vitest";
import { UNHARMED } from "../drift/disks/recorded.ts";
import { BPG, containerAddress, containerResource, liveRoot, TELMATE, vmAddress, vmResource } from "./support/index.ts";

const DOWNLOAD = "proxmox_virtual_environment_download_file";

async function report(root, argv) {
  const { status, stdout } = await root.tfpx([...argv, "--json"]);
  return { status, ...JSON.parse(stdout) };
}

const DISK_ARGUMENTS = new Map([
  [BPG, 'interface = "scsi${disk.key}"\n datastore_id = "ceph"\n file_format = "raw"\n size = disk.value'],
  [TELMATE, 'slot = "scsi${disk.key}"\n type = "disk"\n storage = "ceph"\n format = "raw"\n size = "${disk.value}G"'],
]);

test.for([BPG, TELMATE])("H8, $label: shifted slots are neither pushed nor patched", async (provider, context) => {
  const disks = `  dynamic "disk" {\n for_each = [8, 50, 100]\n content {\n ${DISK_ARGUMENTS.get(provider)}\n }\n }\n`;
  const main = vmResource(provider).replace(/ {2}disks? \{\n.*?\n {2}\}\n/s, () => disks);
  const root = await liveRoot(context, provider, { files: { "main.tf": main } });
  await root.apply();
  root.edit("main.tf", "[8, 50, 100]", "[8, 100]");
  root.cluster.clearRecord();
  for (const argv of [["diff"], ["push", "--yes"], ["patch"]]) {
    const { status, problems } = await report(root, ["disk", ...argv]);
    expect([status, problems.map(({ code }) => code)]).toEqual([2, ["disk-shifted", "disk-shifted"]]);
  }
  expect(root.cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);

  root.edit("main.tf", "[8, 100]", "{ 0 = 8, 2 = 100 }");
  expect(await report(root, ["disk", "push", "--yes"])).toMatchObject({ status: 0, steps: [{ slot: "scsi1" }] });
  expect(root.cluster.guest(101).config.scsi2).toContain("size=100G");
  expect(root.cluster.record).toMatchObject(UNHARMED);
});

test("H9, H19: a download on each node, of which one dies and is then removed", async (context) => {
  const main = `resource "${DOWNLOAD}" "image" {
  for_each     = toset(["alder", "birch"])
  node_name    = each.key
  content_type = "iso"
  datastore_id = "local"
  url          = "https://images.invalid/debian.img"
  overwrite    = false
}
resource "terraform_data" "bootstrap" {
  lifecycle {
    replace_triggered_by = [${vmAddress(BPG)}]
  }
}
${vmResource(BPG, { extra: `cdrom {\n    file_id = ${DOWNLOAD}.image["alder"].id\n  }` })}`;
  const root = await liveRoot(context, BPG, { files: { "main.tf": main } });
  await root.apply();
  root.cluster.failOver("alder", { to: "birch" });
  const problems = [{ code: "file-node-down", address: `${DOWNLOAD}.image["alder"]` }];
  expect(await report(root, ["sync-nodes"])).toMatchObject({ status: 2, fixes: [{ to: "birch" }], problems });
  expect((await root.plan()).actions).toMatchObject({ "terraform_data.bootstrap": "replace" });

  root.cluster.removeNode("alder");
  const removed = await report(root, ["status"]);
  expect(removed.problems).toMatchObject([{ message: expect.stringContaining("no longer in the cluster") }]);
  root.edit("main.tf", '"alder", "birch"', '"birch"');
  root.edit("main.tf", 'image["alder"]', 'image["birch"]');
  expect((await report(root, ["status"])).status).toBe(0);
  await root.apply();
  expect([(await root.plan()).actions, root.cluster.record.destroyed]).toEqual([{}, []]);
});

test.for([BPG, TELMATE])(
  "H15, $label: a container's storage changes by a move and a patch",
  async (provider, context) => {
    const root = await liveRoot(context, provider, { files: { "main.tf": containerResource(provider) } });
    await root.apply();
    root.edit("main.tf", '"ceph"', '"nas"');
    const [{ cures }] = (await report(root, ["disk", "diff"])).problems;
    const patch = ["disk", "patch", containerAddress(provider)];
    expect(cures).toMatchObject([
      { steps: [{ argv: ["pct", "move-volume", "201", "rootfs", "nas"] }, { argv: ["tfpx", ...patch] }] },
    ]);
    await root.cluster.gui.stop(201);
    await root.cluster.gui.moveDisk(201, "rootfs", "nas");
    await root.cluster.gui.start(201);
    expect((await report(root, patch)).status).toBe(0);
    expect((await root.plan()).actions).toEqual({});
  },
);

test.for([BPG, TELMATE])("H16, $label: a guest moves between import and apply", async (provider, context) => {
  const root = await liveRoot(context, provider, { cluster: { guests: [{ vmid: 101, name: "web" }] } });
  expect(await report(root, ["import", "--vmid", "101"])).toMatchObject({ status: 0 });
  root.cluster.move(101, "birch");
  expect((await report(root, ["status"])).status).toBe(2);
  expect(await report(root, ["sync-nodes"])).toMatchObject({ status: 0, fixes: [{ to: "birch" }] });
  expect((await root.tfpx(["apply", "-auto-approve"])).status).toBe(0);
  expect([root.cluster.guest(101).node, (await root.plan()).actions]).toEqual(["birch", {}]);
  expect(root.cluster.record).toMatchObject(UNHARMED);
});
