import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTree } from "../support/tree.ts";
import {
  BPG,
  BPG_OLD,
  containerAddress,
  containerResource,
  liveRoot,
  PROVIDERS,
  requirementsOf,
  TELMATE,
  vmResource,
} from "./support/index.ts";

const PASSWORD = "correct-horse-battery";
const VARIABLE = 'variable "password" {\n  sensitive = true\n}\n';

const BPG_MORE = `
resource "proxmox_virtual_environment_vm" "plain" {
  name      = "plain"
  node_name = "birch"
  efi_disk {}
  tpm_state {}
  cdrom {
    interface = "ide2"
    file_id   = "local:iso/debian.iso"
  }
  disk {
    interface    = "virtio0"
    datastore_id = "ceph"
    file_format  = "raw"
  }
  initialization {
    datastore_id = "ceph"
    interface    = "ide0"
    user_account {
      username = "ops"
      password = var.password
    }
  }
  network_device {}
}

resource "proxmox_virtual_environment_container" "cloned" {
  node_name = "alder"
  vm_id     = 202
  clone {
    vm_id = 9001
  }
  initialization {
    hostname = "cloned"
    user_account {
      password = var.password
    }
  }
}
`;

const TELMATE_MORE = `
resource "proxmox_vm_qemu" "plain" {
  name            = "plain"
  target_nodes    = ["birch"]
  additional_wait = 0
  cipassword      = var.password
  cpu {}
  startup_shutdown {}
  efidisk {
    storage = "ceph"
  }
  disk {
    slot    = "virtio0"
    storage = "ceph"
    size    = "4G"
    format  = "raw"
  }
}

resource "proxmox_lxc" "cloned" {
  hostname     = "cloned"
  target_node  = "alder"
  vmid         = 202
  clone        = "ct-template"
  full         = true
  unprivileged = true
  cores        = 1
  password     = var.password
  rootfs {
    storage = "ceph"
    size    = "8G"
  }
}
`;

const MORE = new Map([
  [BPG, BPG_MORE],
  [TELMATE, TELMATE_MORE],
]);

const writesTo = (cluster) => cluster.requests.filter(({ method }) => method !== "GET");

async function expectEmptyPlan(root) {
  const { actions, text } = await root.plan();
  expect(actions, text).toEqual({});
}

for (const provider of PROVIDERS) {
  test(`${provider.label}: --missing rebuilds a deleted state`, async (context) => {
    const main = [VARIABLE, vmResource(provider), containerResource(provider), MORE.get(provider) ?? ""].join("\n");
    const root = await liveRoot(context, provider, { files: { "main.tf": main }, env: { TF_VAR_password: PASSWORD } });
    await root.apply();
    await expectEmptyPlan(root);
    const count = (await root.state()).resources.length;
    for (const name of ["terraform.tfstate", "terraform.tfstate.backup"])
      rmSync(join(root.directory, name), { force: true });
    root.cluster.clearRecord();
    expect((await root.tfpx(["status"])).status).toBe(2);

    const { status, output } = await root.tfpx(["import", "--missing"]);
    expect(status, output).toBe(0);
    expect(output).not.toMatch(/Warning/);
    expect((await root.state()).resources).toHaveLength(count);
    expect(output + JSON.stringify(readTree(join(root.directory, ".tfpx")))).not.toContain(PASSWORD);
    await expectEmptyPlan(root);
    expect((await root.tfpx(["status"])).status).toBe(0);

    // Without the binary, state holds only what the blocks say until the next refresh.
    expect((await root.tfpx(["undo"])).status).toBe(0);
    expect((await root.state()).resources).toEqual([]);
    if (MORE.has(provider)) {
      expect((await root.tfpx(["import", "--missing", "--state", "terraform.tfstate"])).status).toBe(0);
      await expectEmptyPlan(root);
      const guests = root.cluster.guests().map(({ vmid, type, node, config }) => ({ vmid, type, node, config }));
      const { resources } = JSON.parse(readFileSync(join(root.directory, "terraform.tfstate"), "utf8"));
      root.record("import-missing", {
        "main.tf": main,
        "guests.json": JSON.stringify(guests),
        "resources.json": resources,
      });
    }
    expect(writesTo(root.cluster)).toEqual([]);
  });
}

for (const provider of [BPG, BPG_OLD]) {
  test(`${provider.label}: a container that a refresh dropped is attached again, on its new node`, async (context) => {
    const variables = 'variable "node" {}\nvariable "vmid" {}\n';
    const files = {
      "ct/main.tf":
        requirementsOf(provider) + variables + containerResource(provider, { node: "var.node", vmid: "var.vmid" }),
      "main.tf": `module "ct" {\n  source   = "./ct"\n  for_each = { a = { node = "alder", vmid = 201 }, b = { node = "alder", vmid = 202 } }\n  node     = each.value.node\n  vmid     = each.value.vmid\n}\n`,
    };
    const root = await liveRoot(context, provider, { files });
    await root.apply();
    root.cluster.move(202, "cedar");
    await root.apply("-refresh-only");
    root.cluster.clearRecord();

    const address = `module.ct["b"].${containerAddress(provider)}`;
    const { status, output } = await root.tfpx(["import", "--vmid", "202", "--to", address, "--verify"]);
    expect(status, output).toBe(0);
    expect(root.read("main.tf")).toContain('b = { node = "cedar", vmid = 202 }');
    await expectEmptyPlan(root);
    expect(writesTo(root.cluster)).toEqual([]);
  });
}

test("a guest that its block would replace stays out of state, and one that differs is attached with a warning", async (context) => {
  const guests = [
    { vmid: 201, type: "lxc", name: "ct", config: { unprivileged: 0 } },
    { vmid: 202, type: "lxc", name: "other", config: { memory: 4096 } },
  ];
  const main = containerResource(BPG) + containerResource(BPG, { label: "other", vmid: 202 });
  const root = await liveRoot(context, BPG, { files: { "main.tf": main }, cluster: { guests } });
  const { status, stdout } = await root.tfpx(["import", "--missing", "--json"]);
  const report = JSON.parse(stdout);
  expect(status).toBe(2);
  expect(report.problems).toMatchObject([{ code: "would-replace", message: expect.stringContaining("unprivileged") }]);
  expect(report.warnings).toMatchObject([{ code: "would-update", message: expect.stringContaining("memory") }]);
  expect((await root.plan()).actions).toEqual({
    [containerAddress(BPG)]: "create",
    [containerAddress(BPG, "other")]: "update",
  });
});

test("a disk's file_id is taken from the state of the resource that it refers to", async (context) => {
  const main = `resource "terraform_data" "image" {
  input = "local:iso/cloud.img"
}
locals {
  image = split("|", "local:iso/cloud.img|\${terraform_data.image.id}")[0]
}
${vmResource(BPG)
  .replace(/ {2}clone \{[^}]*\}\n/, "")
  .replace("  size ", "  file_id = local.image\n  size ")}`;
  const config = { memory: 512, scsihw: "virtio-scsi-pci", ostype: "other", onboot: 1 };
  const root = await liveRoot(context, BPG, {
    files: { "main.tf": main },
    cluster: { guests: [{ vmid: 101, name: "vm", config }] },
  });
  expect(await root.tfpx(["import", "--missing"])).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("disk[0].file_id"),
  });
  await root.apply("-target=terraform_data.image");
  const { status, output } = await root.tfpx(["import", "--missing"]);
  expect(status, output).toBe(0);
  await expectEmptyPlan(root);
});

test("bpg's cloned_vm is attached too", async (context) => {
  const main = `resource "proxmox_cloned_vm" "this" {
  name      = "cloned"
  node_name = "alder"
  clone     = { source_vm_id = 9000 }
}
`;
  const root = await liveRoot(context, BPG, { files: { "main.tf": main } });
  await root.apply();
  rmSync(join(root.directory, "terraform.tfstate"));
  const { status, output } = await root.tfpx(["import", "--missing"]);
  expect(status, output).toBe(0);
  await expectEmptyPlan(root);
});
