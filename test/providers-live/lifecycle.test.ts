import { describe, expect, test } from "vitest";
import {
  BPG,
  BPG_OLD,
  containerAddress,
  containerResource,
  liveRoot,
  PROVIDERS,
  TELMATE,
  TELMATE_2,
  TELMATE_RC6,
  TEMPLATES,
  vmAddress,
  vmResource,
} from "./support/index.ts";

async function expectSettled(root) {
  const plan = await root.plan();
  expect(plan.actions, plan.text).toEqual({});
}

async function expectCleanDestroy({ cluster, destroy }) {
  await destroy();
  expect(cluster.guests().map((guest) => guest.vmid)).toEqual([9000, 9001]);
  expect(cluster.volumes("ceph").map((volume) => volume.vmid)).toEqual([9000, 9001]);
  expect(cluster.requests.filter((request) => request.status === 501)).toEqual([]);
}

describe.concurrent.for(PROVIDERS)("$name $version", (provider) => {
  test("creates, updates, migrates and destroys a VM and a container", async (context) => {
    const vm = vmResource(provider, { extra: provider.name === "bpg" ? "migrate = true" : "" });
    const root = await liveRoot(context, provider, { files: { "main.tf": `${vm}\n${containerResource(provider)}` } });
    const { cluster } = root;
    await root.apply();
    await expectSettled(root);
    expect(cluster.guest(101).status).toBe("running");
    const state = await root.state();

    cluster.move(101, "birch");
    cluster.move(201, "birch");
    const moved = await root.plan();
    expect(moved.actions).toEqual({
      // 3.0.1-rc6 keeps the node that it has in state.
      ...(provider !== TELMATE_RC6 && { [vmAddress(provider)]: "update" }),
      [containerAddress(provider)]: provider.name === "bpg" ? "create" : provider === TELMATE ? "update" : "replace",
    });
    root.record("lifecycle", { ...root.configuration(), "state.json": state, "plan-moved.json": moved.json });

    cluster.move(201, "alder");
    // 3.0.1-rc6 cannot migrate either, and can only be told where the VM is.
    if (provider === TELMATE_RC6) root.edit("main.tf", '"alder"', '"birch"');
    root.edit("main.tf", '"vm"\n', '"renamed"\n');
    root.edit("main.tf", /hostname( +)= "ct"/, 'hostname$1= "renamed"');
    root.edit("main.tf", /(size += "?)8/, (_all, start) => `${start}12`);
    await root.apply();
    if (provider === BPG_OLD) {
      // It leaves the old size pending, and the reboot copies that over the note. The volume did grow.
      expect(cluster.guest(101).config.scsi0).toContain("size=8G");
      await cluster.gui.set(101, { scsi0: cluster.guest(101).config.scsi0 });
    }
    await expectSettled(root);
    expect(cluster.guest(101)).toMatchObject({
      node: provider === TELMATE_RC6 ? "birch" : "alder",
      config: { name: "renamed" },
    });
    expect(cluster.volumeOf(101, "scsi0").size).toBe(12 * 2 ** 30);
    expect(cluster.guest(201).config.hostname).toBe("renamed");
    expect(cluster.record.destroyed).toEqual([]);
    await expectCleanDestroy(root);
  });
});

const bpgOthers = (provider) => `
resource "proxmox_virtual_environment_download_file" "image" {
  node_name    = "alder"
  datastore_id = "nas"
  content_type = "iso"
  url          = "https://images.invalid/installer.iso"
}

resource "proxmox_virtual_environment_vm" "plain" {
  node_name = "birch"
  bios      = "ovmf"
  agent {
    enabled = true
  }
  cdrom {
    enabled = ${provider === BPG_OLD}
    file_id = proxmox_virtual_environment_download_file.image.id
  }
  disk {
    interface    = "virtio0"
    datastore_id = "local-lvm"
    file_format  = "raw"
    size         = 4
  }
  efi_disk {
    datastore_id = "local-lvm"
    file_format  = "raw"
    type         = "4m"
  }
  tpm_state {
    datastore_id = "local-lvm"
  }
  initialization {
    datastore_id = "local-lvm"
    ip_config {
      ipv4 {
        address = "dhcp"
      }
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
  }
}

resource "proxmox_virtual_environment_vm2" "next" {
  node_name = "alder"
  id        = 302
  name      = "next"
}
`;

const BPG_CLONED_VM = `
resource "proxmox_virtual_environment_cloned_vm" "cloned" {
  node_name = "birch"
  id        = 301
  name      = "cloned"
  clone = {
    source_vm_id     = 9000
    source_node_name = "alder"
  }
}
`;

const telmateOthers = (
  provider,
) => `${containerResource(provider, { extra: "lifecycle {\n ignore_changes = [mountpoint]\n }" })}
resource "proxmox_lxc_disk" "data" {
  container = proxmox_lxc.ct.id
  slot      = 0
  storage   = "ceph"
  mp        = "/data"
  size      = "4G"
  lifecycle {
    ignore_changes = [mountoptions]
  }
}

resource "proxmox_lxc" "cloned" {
  hostname     = "cloned"
  target_node  = "alder"
  vmid         = 202
  clone        = "${provider === TELMATE_2 ? 9001 : "ct-template"}"
  full         = true
  start        = true
  unprivileged = true
  cores        = 1
  rootfs {
    storage = "ceph"
    size    = "8G"
  }
}
`;

const TELMATE_LXC_GUEST = `
resource "proxmox_lxc_guest" "guest" {
  name         = "guest"
  target_node  = "alder"
  guest_id     = 203
  password     = "container-password"
  unprivileged = true
  template {
    file    = "debian-12.tar.zst"
    storage = "local"
  }
  cpu {}
  mounts {}
  networks {}
  startup_shutdown {}
  root_mount {
    storage = "ceph"
    size    = "8G"
  }
}
`;

test.concurrent.for([
  { provider: BPG_OLD, main: bpgOthers(BPG_OLD), guests: 3 },
  { provider: BPG, main: bpgOthers(BPG) + BPG_CLONED_VM, guests: 4, version: 9 },
  { provider: TELMATE_2, main: telmateOthers(TELMATE_2), guests: 2, version: 7 },
  { provider: TELMATE, main: telmateOthers(TELMATE) + TELMATE_LXC_GUEST, guests: 3, version: 9 },
])("$provider.label manages its other resource types", async ({ provider, main, guests, version }, context) => {
  const root = await liveRoot(context, provider, { files: { "main.tf": main }, cluster: { version } });
  await root.apply();
  await expectSettled(root);
  expect(root.cluster.guests()).toHaveLength(TEMPLATES.length + guests);
  await expectCleanDestroy(root);
});

test("terraform drives a provider as tofu does", async (context) => {
  const root = await liveRoot(context, BPG, { files: { "main.tf": vmResource(BPG) }, binary: "terraform" });
  await root.apply();
  await expectSettled(root);
  expect((await root.state()).resources[0].provider).toContain("registry.terraform.io/bpg/proxmox");
});

test("parallel clones fail on the storage lock", async (context) => {
  const main = vmResource(BPG, { vmid: "101 + count.index", extra: "count = 10" });
  const cluster = { timing: { scale: 0.01 } };
  const root = await liveRoot(context, BPG, { files: { "main.tf": main }, cluster });
  const { failedTasks } = root.cluster.record;
  await root.cluster.gui.set(9000, { scsi1: "ceph:4", ide2: "ceph:cloudinit" });

  const parallel = await root.attempt("apply", "-no-color", "-auto-approve");
  expect(parallel.exitCode).toBe(1);
  expect(new Set(failedTasks.map((task) => task.exitstatus))).toEqual(
    new Set(["clone failed: cfs-lock 'storage-ceph' error: got lock request timeout"]),
  );
  expect(root.cluster.guests()).toHaveLength(TEMPLATES.length + 10 - failedTasks.length);
});
