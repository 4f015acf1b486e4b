import { describe, expect, test } from "vitest";
import { estate } from "../../support/estate.ts";
import { BPG_CONTAINER, BPG_VM } from "../../support/states.ts";

const DOWNLOAD = "proxmox_virtual_environment_download_file";
const CT = `${BPG_CONTAINER}.ct`;

async function withFile({ storage, type = DOWNLOAD, lifecycle = "", node = "alder" }) {
  const main = `locals {
  node = "${node}"
}
resource "${type}" "os" {
  node_name = local.node
}
resource "${BPG_CONTAINER}" "ct" {
  node_name = local.node
  operating_system {
    template_file_id = ${type}.os.id
  }
  ${lifecycle}
}
`;
  const resources = [{ address: `${type}.os`, attributes: { node_name: "alder", datastore_id: storage } }];
  const site = await estate({ files: { "main.tf": main }, guests: { [CT]: "alder" }, resources });
  return { ...site, main };
}

describe("a file on the dead node", () => {
  test("on shared storage goes with its guests, in one edit", async () => {
    const site = await withFile({ storage: "nas" });
    site.cluster.failOver("alder", { to: "cedar" });
    expect((await site.run(["sync-nodes"])).status).toBe(0);
    expect([site.files()["main.tf"], site.stored("os").node_name]).toEqual([
      site.main.replace("alder", "cedar"),
      "cedar",
    ]);
  });

  test("on local storage is named with the guests that it costs, even once they are fixed", async () => {
    const site = await withFile({ storage: "local" });
    site.cluster.failOver("alder", { to: "birch" });
    const problems = [
      { code: "file-replaces-guests", address: `${DOWNLOAD}.os`, message: expect.stringContaining(CT) },
    ];
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 2, fixes: [{ address: CT }], problems });
    expect(await site.json(["status"])).toMatchObject({ status: 2, guests: [{ plan: "replace" }], problems });
  });

  test("H9: costs no guest that ignores it, but still fails the apply", async () => {
    const site = await withFile({ storage: "local", lifecycle: "lifecycle { ignore_changes = [operating_system] }" });
    site.cluster.failOver("alder");
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 2, problems: [{ code: "file-node-down" }] });
  });

  test("that was uploaded fails the plan", async () => {
    const site = await withFile({ storage: "local", type: "proxmox_virtual_environment_file" });
    site.cluster.failOver("alder");
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 2, problems: [{ code: "file-node-down" }] });
  });
});

test("a hasty edit of the value that also places a local file is reported", async () => {
  const site = await withFile({ storage: "local", node: "birch" });
  site.move({ [CT]: "birch" });
  expect(await site.json(["sync-nodes"])).toMatchObject({ status: 2, problems: [{ code: "file-replaces-guests" }] });
});

describe("what else a move affects", () => {
  async function warningsFor(attributes, arrange = () => {}, more = "") {
    const files = { "main.tf": `resource "${BPG_VM}" "vm" {\n  node_name = "alder"\n${more}}\n` };
    const site = await estate({ files, guests: { [`${BPG_VM}.vm`]: { node: "alder", attributes } } });
    arrange(site.cluster);
    site.cluster.move(100, "birch");
    const { status, warnings } = await site.json(["sync-nodes"]);
    expect(status).toBe(0);
    return warnings.map(({ code }) => code);
  }
  const snippet = (storage) => ({ initialization: [{ user_data_file_id: `${storage}:snippets/user.yaml` }] });
  const template = (cluster) => cluster.addGuest({ vmid: 9000, template: true });

  test("a snippet that the new node lacks", async () => {
    expect(await warningsFor(snippet("local"))).toEqual(["stranded-file"]);
    expect(await warningsFor(snippet("nas"))).toEqual([]);
    expect(
      await warningsFor(snippet("local"), (cluster) =>
        cluster.addVolume("local:snippets/user.yaml", { node: "birch" }),
      ),
    ).toEqual([]);
  });

  test("a template that a rebuild would not find", async () => {
    expect(await warningsFor({ clone: [{ vm_id: 9000, node_name: "" }] }, template)).toEqual(["stranded-template"]);
    expect(await warningsFor({ clone: [{ vm_id: 9000, node_name: "alder" }] }, template)).toEqual([]);
  });

  test("a floating guest needs its snippet where it is, and its template only at home", async () => {
    const floats = "  lifecycle {\n    ignore_changes = [node_name]\n  }\n";
    const image = { disk: [{ interface: "scsi0", file_id: "local:iso/debian.img" }] };
    expect(await warningsFor(image)).toEqual(["stranded-template"]);
    const attributes = { ...snippet("local"), ...image, clone: [{ vm_id: 9000, node_name: "" }] };
    expect(await warningsFor(attributes, template, floats)).toEqual(["stranded-file"]);
  });

  test("a replication job that has flipped", async () => {
    expect(await warningsFor({}, (cluster) => cluster.addReplication({ vmid: 100, target: "birch" }))).toEqual([
      "replication-flipped",
    ]);
    expect(await warningsFor({}, (cluster) => cluster.addReplication({ vmid: 100, target: "cedar" }))).toEqual([]);
  });
});

describe("what holds a Telmate container's id", () => {
  const files = (container) => ({
    "main.tf": `resource "proxmox_lxc" "ct" {\n  target_node = "alder"\n}\nresource "proxmox_lxc_disk" "data" {\n  container = ${container}\n}\nresource "terraform_data" "note" {\n  input = ${container}\n}\n`,
  });
  const resources = [{ address: "proxmox_lxc_disk.data", attributes: { container: "alder/lxc/100" } }];

  test.each([
    ["proxmox_lxc.ct.id", "birch/lxc/100", ["id-changes"]],
    ['"alder/lxc/100"', "alder/lxc/100", []],
  ])("as %s ends as %s", async (container, expected, codes) => {
    const site = await estate({ files: files(container), guests: { "proxmox_lxc.ct": "alder" }, resources });
    site.cluster.move(100, "birch");
    const { warnings } = await site.json(["sync-nodes"]);
    expect([site.stored("data").container, warnings.map(({ code }) => code)]).toEqual([expected, codes]);
  });
});

test("a guest that takes its node from a moved one is never moved along", async () => {
  const main = `resource "${BPG_VM}" "a" {\n  node_name = "alder"\n}\nresource "${BPG_VM}" "b" {\n  node_name = ${BPG_VM}.a.node_name\n}\n`;
  const site = await estate({
    files: { "main.tf": main },
    guests: { [`${BPG_VM}.a`]: "alder", [`${BPG_VM}.b`]: "alder" },
  });
  site.cluster.move(100, "birch");
  expect(await site.json(["sync-nodes", "--allow-side-effects", "--no-pins"])).toMatchObject({
    status: 2,
    outcome: "nothing",
  });
  site.cluster.move(101, "birch");
  expect((await site.run(["sync-nodes"])).status).toBe(0);
  expect(site.files()["main.tf"]).toBe(main.replace("alder", "birch"));
});
