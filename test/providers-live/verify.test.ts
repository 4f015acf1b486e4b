import { describe, expect, test } from "vitest";
import { BPG, containerAddress, containerResource, liveRoot, TELMATE, vmAddress, vmResource } from "./support/index.ts";

const VM = vmAddress(BPG);
const DOWNLOAD = "proxmox_virtual_environment_download_file";
const dependent = (body) => `resource "terraform_data" "setup" {\n  ${body}\n}\n`;
const triggeredBy = (address) => dependent(`lifecycle {\n    replace_triggered_by = [${address}]\n  }`);

async function applied(context, provider, text) {
  const root = await liveRoot(context, provider, { files: { "main.tf": text } });
  await root.apply("-parallelism=1");
  async function json(...argv) {
    const { status, stdout, stderr } = await root.tfpx([...argv, "--json"]);
    const document = JSON.parse(stdout);
    const faults = document.problems?.filter(({ code }) => code === "verify-failed").map(({ message }) => message);
    return { ...document, status, faults: faults?.join("\n"), isVerified: stderr.includes("Verified") };
  }
  return { ...root, json };
}

describe.concurrent("--verify", () => {
  test("H9: fails for a download that the refresh dropped with its node", async (context) => {
    const images = `resource "${DOWNLOAD}" "os" {
  for_each     = toset(["alder", "birch"])
  node_name    = each.key
  datastore_id = "local"
  content_type = "iso"
  url          = "https://images.invalid/debian.img"
}
locals {
  node = "alder"
}
resource "proxmox_virtual_environment_vm" "vm" {
  name      = "vm"
  node_name = local.node
  vm_id     = 101
  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
    import_from  = ${DOWNLOAD}.os[local.node].id
  }
}
`;
    const root = await applied(context, BPG, images + triggeredBy(VM));
    root.cluster.failOver("alder", { to: "birch" });
    const result = await root.json("sync-nodes", "--verify");
    expect(result).toMatchObject({ status: 2, isVerified: false });
    expect(result.faults).toContain(
      `replace terraform_data.setup, because the refresh did not find ${DOWNLOAD}.os["alder"]`,
    );
  });

  test("fails for a dependent that is replaced with another guest that has moved", async (context) => {
    const root = await applied(context, BPG, vmResource(BPG) + containerResource(BPG) + triggeredBy(VM));
    root.cluster.move(101, "birch");
    root.cluster.move(201, "birch");
    const { status, outcome, faults } = await root.json("sync-nodes", containerAddress(BPG), "--verify");
    expect([status, outcome]).toEqual([2, "written"]);
    expect(faults).toContain(`replace terraform_data.setup, because ${VM}.node_name changed outside Terraform`);
    expect(await root.json("sync-nodes", "--verify")).toMatchObject({ status: 0, isVerified: true, warnings: [] });
  });

  test.for([
    [BPG, "node_name", "lifecycle {\n ignore_changes = [node_name]\n}"],
    [TELMATE, "id", ""],
  ])("fails for a reader of a value that the move changed: %#", async ([provider, attribute, extra], context) => {
    const reader = dependent(`triggers_replace = "on \${${vmAddress(provider)}.${attribute}}"`);
    const root = await applied(context, provider, vmResource(provider, { extra }) + reader);
    root.cluster.move(101, "birch");
    const result = await root.json("sync-nodes", "--verify");
    expect(result).toMatchObject({ status: 2, isVerified: false });
    expect(result.faults).toContain("replace terraform_data.setup");
  });

  test("passes the owner's pending edits and what they trigger, and names them", async (context) => {
    const root = await applied(context, BPG, vmResource(BPG, { extra: 'description = "old"' }) + triggeredBy(VM));
    root.cluster.move(101, "birch");
    root.edit("main.tf", '"old"', '"new"');
    expect(await root.json("sync-nodes", "--verify")).toMatchObject({
      status: 0,
      isVerified: true,
      warnings: [
        { code: "other-changes", message: `the plan would also update ${VM} and replace terraform_data.setup` },
      ],
    });
  });

  test("fails for a setting that the plan reverts, even with nothing to write", async (context) => {
    const root = await applied(context, BPG, vmResource(BPG, { extra: "memory {\n dedicated = 1024\n}" }));
    await root.cluster.gui.set(101, { memory: 4096 });
    await root.cluster.gui.restart(101);
    const { status, outcome, faults } = await root.json("sync-nodes", "--verify");
    expect([status, outcome, faults]).toEqual([2, "nothing", expect.stringContaining("memory[0].dedicated")]);
  });
});

describe.concurrent("check", () => {
  test("H17: passes the commit that sync-nodes asked for, and the plan is empty", async (context) => {
    const ha = `resource "proxmox_virtual_environment_haresource" "vm" {\n  resource_id = "vm:\${${VM}.vm_id}"\n}\n`;
    const root = await applied(context, BPG, vmResource(BPG) + ha);
    root.cluster.failOver("alder", { to: "birch" });
    expect((await root.json("sync-nodes")).status).toBe(0);
    expect((await root.json("check", "main.tf", "--timeout", "60")).status).toBe(0);
    expect((await root.plan()).actions).toEqual({});
  });

  test.for([BPG, TELMATE])("H18: finds an unknown node and a taken VMID: $label", async (provider, context) => {
    const main = vmResource(provider, { node: '"brich"' }) + vmResource(provider, { label: "other", vmid: 150 });
    const root = await liveRoot(context, provider, { files: { "main.tf": main } });
    root.cluster.addGuest({ vmid: 150, name: "payroll-db" });
    const { status, stdout } = await root.tfpx(["check", "--require-cluster", "--json"]);
    expect([status, ...JSON.parse(stdout).findings.map(({ rule }) => rule)]).toEqual([2, "no-such-node", "vmid-taken"]);
  });
});
