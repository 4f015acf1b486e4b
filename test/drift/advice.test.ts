import { describe, expect, test } from "vitest";
import { shiftedSlots } from "../../src/drift/disks/shifts.ts";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";
import { codes, containerEstate, DIFF, diskBlock, diskEstate, PATCH, PUSH, VM, vmBlock } from "./disks/support.ts";

const DOWNLOAD = "proxmox_virtual_environment_download_file";
const advice = ({ problems }) => problems.map(({ nextStep }) => nextStep).join(" ");

describe("H8: disks whose slots follow from their place in a list", () => {
  const generated = (collection, slot = '"scsi${disk.key}"', size = "disk.value") =>
    vmBlock(`  dynamic "disk" {
    for_each = ${collection}
    content {
      interface    = ${slot}
      datastore_id = "ceph"
      size         = ${size}
    }
  }
`);
  const sizes = { scsi0: 8, scsi1: 50, scsi2: 100 };

  test.each(["[8, 100]", "[8, 100, 50]", "[8, 20, 50, 100]", "[50, 100]"])(
    "are neither pushed nor patched once [8, 50, 100] is %s",
    async (list) => {
      const place = await diskEstate(generated(list), { sizes });
      const diff = await place.json(DIFF);
      expect(new Set(codes(diff))).toEqual(new Set(["disk-shifted"]));
      expect(advice(diff)).not.toContain("tfpx");
      for (const argv of [PUSH, PATCH, [...PATCH, "--prefer", "cluster"]])
        expect(await place.json(argv)).toMatchObject({ status: 2, outcome: "nothing" });
      expect([place.writes(), place.read()]).toEqual([[], generated(list)]);
    },
  );

  test.each([
    ["a last element that goes", generated("[8, 50]")],
    ["one that grows to the size of the next", generated("[8, 100, 100]")],
    ["slots that are keys", generated("{ scsi0 = 8, scsi1 = 100 }", "disk.key")],
    [
      "slots in the elements",
      generated('[{ at = "scsi0", gb = 8 }, { at = "scsi1", gb = 100 }]', "disk.value.at", "disk.value.gb"),
    ],
    ["blocks of their own", vmBlock(diskBlock("scsi0", 8) + diskBlock("scsi1", 100))],
  ])("are pushed for %s", async (_, text) => {
    const place = await diskEstate(text, { sizes });
    expect(await place.json(PUSH)).toMatchObject({ status: 0, outcome: "pushed", problems: [] });
  });

  test("are told from sizes and storages alone, without a block", () => {
    const disks = (...list) => list.map((bytes, at) => ({ slot: `scsi${at}`, kind: "volume", storage: "ceph", bytes }));
    expect(shiftedSlots(disks(8, 50, 100), disks(8, 100))).toEqual([{ from: "scsi2", to: "scsi1" }]);
    expect(shiftedSlots(disks(8, 50, 100), disks(8, 60, 100, 8))).toEqual([]);
  });
});

test("H15: a push is not advised for a change that it would decline", async () => {
  const moved = await containerEstate({ "/data": 2 }, (text) => text.replace("ceph", "nas"));
  expect(advice(await moved.json(DIFF))).toMatch(/`pct move-volume 100 mp0 nas` on alder.*`tfpx disk patch \S+`/);
  const image = await diskEstate(vmBlock(diskBlock("scsi0", 8) + diskBlock("scsi1", 8, '    file_id = "nas:iso/a"\n')));
  const diff = await image.json(DIFF);
  expect(advice(diff)).toContain("Import the image in PVE");
  expect(diff.guests[0].disks[1].differences).toMatchObject([{ kind: "appended", cure: null }]);
});

describe("a download on each node", () => {
  async function withDownloads() {
    const main = `resource "${DOWNLOAD}" "image" {
  for_each  = toset(["alder", "birch"])
  node_name = each.key
}
${vmBlock(`  disk {\n    import_from = ${DOWNLOAD}.image["alder"].id\n  }\n`)}`;
    const resources = ["alder", "birch"].map((node) => ({
      address: `${DOWNLOAD}.image["${node}"]`,
      attributes: { node_name: node, datastore_id: "local" },
    }));
    const site = await estate({ files: { "main.tf": main }, guests: { [VM]: "alder" }, resources });
    site.cluster.failOver("alder", { to: "birch" });
    return site;
  }

  test.for([[[]], [[VM]]])("H9: is a problem when its node dies, also for the addresses %j", async ([addresses]) => {
    const site = await withDownloads();
    const problems = [{ code: "file-node-down", message: expect.stringContaining(`update ${VM}`) }];
    expect(await site.json(["sync-nodes", ...addresses])).toMatchObject({
      status: 2,
      fixes: [{ to: "birch" }],
      problems,
    });
  });

  test("H19: is not waited for when its node has left the cluster", async () => {
    const site = await withDownloads();
    site.cluster.removeNode("alder");
    const result = await site.json(["sync-nodes"]);
    expect(result.problems).toMatchObject([{ message: expect.stringContaining("no longer in the cluster") }]);
    expect(advice(result)).toBe(
      "Set its node_name to a node that is online, or take this instance out of the configuration.",
    );
  });
});

test.each([
  ["is still listed there", () => {}, "node-down", "/etc/pve/nodes/alder/qemu-server/100.conf"],
  ["went with it", (cluster) => cluster.removeGuest(100), "gone", "set its node_name to one of birch, cedar"],
])("H19: a guest of a removed node that %s", async (_, arrange, code, words) => {
  const site = await estate({ files: { "main.tf": vmBlock("") }, guests: { [VM]: "alder" } });
  arrange(site.cluster);
  site.cluster.removeNode("alder");
  const result = await site.json(["status"]);
  expect(codes(result)).toEqual([code]);
  expect(advice(result)).toContain(words);
  expect(advice(result)).not.toMatch(/\bback\b/);
});

test.each([".terragrunt-stack/web", "web"])("H10: nothing is written into the generated unit %s", async (directory) => {
  const files = {
    "terragrunt.stack.hcl": "",
    "modules/vms/main.tf": `variable "node" {}\nresource "${BPG_VM}" "vm" {\n  count     = 2\n  node_name = var.node\n}\n`,
    [`${directory}/.terragrunt-stack-manifest`]: "",
    [`${directory}/terragrunt.hcl`]: `terraform {\n  source = "${directory.replace(/[^/]+/g, "..")}/modules/vms"\n}\ninputs = {\n  node = "alder"\n}\n`,
  };
  const site = await estate({ files, directory, guests: { [`${VM}[0]`]: "alder", [`${VM}[1]`]: "alder" } });
  for (const vmid of [100, 101]) {
    site.cluster.move(vmid, "birch");
    const result = await site.json(["sync-nodes"]);
    expect(result).toMatchObject({ status: 2, outcome: "nothing" });
    expect(advice(result)).toMatch(/`values` in \S*terragrunt\.stack\.hcl/);
  }
  expect(site.files()).toEqual(files);
});

test("status gives its own cure as data", async () => {
  const place = await diskEstate(vmBlock(""));
  expect((await place.json(["status"])).cures).toEqual([]);
  place.cluster.move(100, "birch");
  const [{ steps }] = (await place.json(["status"])).cures;
  expect(steps[0].argv.slice(0, 2)).toEqual(["tfpx", "sync-nodes"]);
});

describe.each([[["status"]], [["sync-nodes"]], [DIFF], [PATCH]])("%j", (argv) => {
  test("says what it did not compare", async () => {
    const place = await diskEstate(vmBlock(diskBlock("scsi0", 8)));
    const { status, stdout } = await place.run(argv);
    expect(status).toBe(0);
    expect(stdout).toMatch(/only (nodes|data disks)( were compared|\.).* settings/i);
    expect(stdout).not.toContain("change nothing");
  });

  test("H13: names the Proxmox types that it does not know", async () => {
    const main = 'resource "proxmox_written" "a" {}\nresource "terraform_data" "b" {}\ndata "proxmox_read" "c" {}\n';
    const resources = [{ address: "proxmox_stored.d", attributes: {} }];
    const { warnings } = await (await diskEstate(vmBlock(diskBlock("scsi0", 8)) + main, { resources })).json(argv);
    expect(warnings).toMatchObject([
      { code: "unchecked-type", message: expect.stringContaining("proxmox_stored.d") },
      { code: "unchecked-type", message: expect.stringContaining("proxmox_written.a") },
    ]);
  });
});

describe("H16: a guest that moves while its import block waits", () => {
  async function awaited(id, node = '"alder"') {
    const main = `locals {\n  node = "alder"\n}\nimport {\n  to = ${VM}\n  id = ${id}\n}\n${vmBlock("").replace('"alder"', node)}`;
    const site = await estate({ files: { "main.tf": main }, guests: {}, cluster: { guests: [{ vmid: 101 }] } });
    site.cluster.move(101, "birch");
    return { ...site, main };
  }

  test.for([[[]], [[VM]]])("is followed in both blocks, by one change, for the addresses %j", async ([addresses]) => {
    const site = await awaited('"alder/101"', "local.node");
    expect(codes(await site.json(["status"]))).toEqual(["moved-before-import"]);
    const fixes = [{ address: VM, from: "alder", to: "birch", state: false }];
    expect(await site.json(["sync-nodes", ...addresses])).toMatchObject({ status: 0, fixes });
    expect(site.files()["main.tf"]).toBe(site.main.replaceAll("alder", "birch"));
    expect(await site.json(["sync-nodes", ...addresses])).toMatchObject({ status: 0, outcome: "nothing" });
    await site.run(["undo"]);
    expect(site.files()["main.tf"]).toBe(site.main);
  });

  test("has only its id changed if its node is right already", async () => {
    const site = await awaited('"alder/101"', '"birch"');
    expect((await site.run(["sync-nodes"])).status).toBe(0);
    expect(site.files()["main.tf"]).toBe(site.main.replace("alder/", "birch/"));
  });

  test.each([
    ["local.node", []],
    ['"alder"', ["no-safe-edit"]],
  ])("keeps a computed id, with the node %s", async (node, problems) => {
    const site = await awaited('"${local.node}/101"', node);
    expect(codes(await site.json(["sync-nodes"]))).toEqual(problems);
    expect(site.files()["main.tf"]).toContain('"${local.node}/101"');
  });
});
