import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { BPG } from "../../providers-live/support/providers.ts";
import { writeTree } from "../../support/tree.ts";
import { example, mustRun } from "../example.ts";

const INVENTORY = `resource "proxmox_virtual_environment_vm" "app" {
  for_each      = var.apps
  name          = each.key
  vm_id         = each.value.id
  node_name     = each.value.node
  on_boot       = false
  tags          = ["prod"]
  scsi_hardware = "virtio-scsi-single"

  operating_system {
    type = "l26"
  }
  cpu {
    cores = each.value.cores
  }
  memory {
    dedicated = each.value.gb * 1024
  }
  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }
  network_device {
    bridge = "vmbr0"
  }
}

variable "apps" {
  type = map(object({ id = number, node = optional(string, "alder"), gb = optional(number, 2), cores = optional(number, 1) }))
}
`;

const loseState = ({ cwd }) => rmSync(join(cwd, "terraform.tfstate"));
const isUntouched = ({ cluster }) => expect(cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);

export const scenes = {
  listing: { start: example() },
  blocks: { provider: BPG, start: example(), afterwards: isUntouched, endsEmpty: true },
  entry: {
    provider: BPG,
    start: example(async (site) => {
      writeTree(site.cwd, { "apps.tf": INVENTORY, "terraform.tfvars": "apps = {\n  wiki = {\n    id = 120\n  }\n}\n" });
      await site.apply();
    }),
    endsEmpty: true,
  },
  lost: { provider: BPG, start: example(loseState), afterwards: isUntouched, endsEmpty: true },
  dropped: {
    provider: BPG,
    start: example((site) => site.run("state", "rm", "proxmox_virtual_environment_container.dns")),
    endsEmpty: true,
  },
  unreadable: { start: example(({ cluster }) => Object.assign(cluster.guest(150).config, { memory: "current=4096" })) },
  taken: { start: example() },
  owned: {
    needs: ["tofu"],
    start: example((site) => {
      site.statePath = undefined;
    }),
    steps: { newWorkspace: (_site, run) => mustRun(run, "rm versions.tf main.tf && tofu workspace new staging") },
  },
};
