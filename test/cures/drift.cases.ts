import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { DIFF, diskBlock, diskEstate, entry, PATCH, PUSH, VM, vmBlock } from "../drift/disks/support.ts";
import { requirementsOf, TELMATE } from "../providers-live/support/providers.ts";
import { estate } from "../support/estate.ts";
import { BPG_CONTAINER } from "../support/states.ts";

const BOOT = diskBlock("scsi0", 8);
const TWO = { sizes: { scsi0: 8, scsi1: 10 } };
const DOWNLOAD = "proxmox_virtual_environment_download_file";

/** `arrange` changes the cluster, and may give more of the scene. No difference at all may be left afterwards. */
const disks = (code, name, body, options = {}, arrange = () => {}) => ({
  code,
  name,
  async provoke() {
    const site = await diskEstate(body.startsWith("resource") ? body : vmBlock(body), options);
    const afterwards = async () => expect(await site.json(DIFF)).toMatchObject({ status: 0 });
    return { site, argv: DIFF, afterwards, ...(await arrange(site)) };
  },
});

const onGuest = (action) => async (site) => {
  await action(site.gui, site);
};
const addDisk = onGuest((gui) => gui.set(100, { scsi1: "ceph:10" }));
const growTo = (size) => onGuest((gui) => gui.resize(100, "scsi0", size));

const TELMATE_VM = `resource "proxmox_vm_qemu" "vm" {
  target_node = "alder"
  disk {
    slot    = "scsi0"
    type    = "disk"
    storage = "ceph"
    size    = "8192M"
  }
}
`;
const TELMATE_STATE = {
  addresses: ["proxmox_vm_qemu.vm"],
  attributes: { disk: [{ slot: "scsi0", type: "disk", storage: "ceph", size: "8G" }] },
};

/** A move leaves behind the volume that it copied. */
const MOVED = { mayLose: ["ceph:vm-100-disk-0"] };
const EFI = `${BOOT}  efi_disk {\n    datastore_id = "ceph"\n    type         = "4m"\n  }\n`;
const EFI_STATE = { attributes: { disk: [entry("scsi0", 8)], efi_disk: [{ datastore_id: "ceph", type: "2m" }] } };

const GENERATED = `  dynamic "disk" {
    for_each = [8, 100]
    content {
      interface    = "scsi\${disk.key}"
      datastore_id = "ceph"
      size         = disk.value
    }
  }
`;

const DISK_CASES = [
  disks("disk-undeclared", "", BOOT, {}, addDisk),
  disks("disk-unrecorded", "", BOOT + diskBlock("scsi1", 10), {}, addDisk),
  disks("disk-dropped", "", BOOT, TWO, () => ({ mayLose: ["100/scsi1"] })),
  disks("disk-appended", "", BOOT + diskBlock("scsi1", 10)),
  disks("disk-inserted", "", BOOT + diskBlock("scsi1", 5) + diskBlock("scsi2", 10), { sizes: { scsi0: 8, scsi2: 10 } }),
  disks(
    "disk-missing",
    "",
    BOOT + diskBlock("scsi1", 10),
    TWO,
    onGuest((gui) => gui.remove(100, "scsi1")),
  ),
  disks("disk-leftover", "", BOOT, { attributes: { disk: [entry("scsi0", 8), entry("scsi1", 10)] } }),
  disks("disk-smaller", "", BOOT, {}, growTo("20G")),
  disks("disk-behind", "", diskBlock("scsi0", 20), {}, growTo("20G")),
  disks("disk-larger", "by the owner", diskBlock("scsi0", 30)),
  { ...disks("disk-larger", "on both sides", diskBlock("scsi0", 30), {}, growTo("20G")), cures: [1] },
  disks("disk-option", "", diskBlock("scsi0", 8, "    backup = false\n"), {
    attributes: { disk: [{ ...entry("scsi0", 8), backup: true }] },
  }),
  disks("disk-spelling", "", TELMATE_VM, TELMATE_STATE),
  disks("disk-format", "", TELMATE_VM, TELMATE_STATE, (site) => ({
    argv: ["check", "--offline"],
    byHand: () => site.edit('"8192M"', '"8G"\n    format  = "raw"\n    replicate = true'),
    afterwards: undefined,
  })),
  disks("disk-stale", "", BOOT, {}, (site) => void site.cluster.growVolume(100, "scsi0", "100G")),
  disks(
    "disk-placement",
    "on the cluster",
    BOOT,
    {},
    onGuest((gui) => gui.moveDisk(100, "scsi0", "nas")),
  ),
  disks("disk-placement", "by the owner", BOOT.replace("ceph", "nas"), {}, () => MOVED),
  {
    ...disks(
      "disk-placement",
      "onto a storage that seems full",
      BOOT.replace("ceph", "nas"),
      {},
      ({ gui, cluster }) => {
        cluster.storage("nas").total = 2 ** 30;
        return { programs: { qm: ([, vmid, slot, storage]) => gui.moveDisk(Number(vmid), slot, storage) }, ...MOVED };
      },
    ),
    cures: [1],
  },
  disks(
    "disk-placement",
    "of what a volume keeps for life",
    EFI,
    EFI_STATE,
    onGuest((gui) => gui.set(100, { efidisk0: "ceph:1" })),
  ),
  disks("disk-appended", "after tfpx detached it", BOOT, TWO, async (site) => {
    await site.run(PUSH);
    site.edit(BOOT, BOOT + diskBlock("scsi1", 10));
  }),
  disks("disk-shifted", "", GENERATED, { sizes: { scsi0: 8, scsi1: 50, scsi2: 100 } }, (site) => ({
    byHand: () => site.edit("[8, 100]", "{ 0 = 8, 2 = 100 }"),
    afterwards: async () => expect(await site.json(PUSH)).toMatchObject({ steps: [{ slot: "scsi1", kind: "detach" }] }),
    mayLose: ["100/scsi1"],
  })),
  disks("disk-occupied", "", BOOT + diskBlock("scsi1", 10), {}, async (site) => {
    await site.gui.set(100, { scsi1: "none,media=cdrom" });
    return { byHand: () => site.edit("scsi1", "scsi2"), afterwards: undefined };
  }),
  disks("push-declined", "", diskBlock("scsi1", 10), TWO, async (site) => {
    await site.gui.set(100, { boot: "order=scsi0" });
    return { argv: PUSH };
  }),
  disks("push-failed", "", diskBlock("scsi0", 30), {}, (site) => {
    const mend = site.cluster.inject({ method: "PUT", path: /resize$/, status: 500, reason: "storage is busy" });
    return { argv: PUSH, byHand: () => void mend() };
  }),
  disks("disks-changed-again", "", BOOT, {}, async (site) => {
    await addDisk(site);
    await site.run([...PATCH, "--out", "saved.json"]);
    await site.gui.resize(100, "scsi1", "20G");
    return { argv: ["apply-patch", "saved.json"], byHand: () => ({ argv: DIFF }) };
  }),
];

const nodes = (code, main, arrange, more = {}) => ({
  code,
  ...more,
  async provoke() {
    const site = await diskEstate(main, more.estate);
    return { site, argv: ["status"], ...(await arrange(site)) };
  },
});

const on = (node) => vmBlock("").replace("alder", node);
const COUNTED = { estate: { addresses: [`${VM}[0]`, `${VM}[1]`] } };

async function pinned(site) {
  site.cluster.move(101, "birch");
  await site.run(["sync-nodes"]);
}

const withFile = (code, lifecycle) => ({
  code,
  async provoke() {
    const main = `resource "${DOWNLOAD}" "os" {\n  node_name = "alder"\n}
resource "${BPG_CONTAINER}" "ct" {\n  node_name = "birch"\n  operating_system {\n    template_file_id = ${DOWNLOAD}.os.id\n  }\n${lifecycle}}\n`;
    const resources = [{ address: `${DOWNLOAD}.os`, attributes: { node_name: "alder", datastore_id: "nas" } }];
    const site = await estate({ files: { "main.tf": main }, guests: { [`${BPG_CONTAINER}.ct`]: "birch" }, resources });
    site.cluster.setOffline("alder");
    return { site, argv: ["status"] };
  },
});

const NODE_CASES = [
  nodes("conflict", on("cedar"), (site) => site.cluster.move(100, "birch")),
  nodes("deliberate-move", on("cedar"), () => {}),
  nodes("node-down", on("alder"), (site) => {
    site.cluster.setOffline("alder");
    return { byHand: () => void site.cluster.setOnline("alder") };
  }),
  nodes("moved-again", on("alder"), async (site) => {
    site.cluster.move(100, "birch");
    await site.run(["sync-nodes", "--out", "saved.json"]);
    site.cluster.move(100, "cedar");
    const afterwards = () => expect(site.read()).toBe(on("cedar"));
    return { argv: ["apply-patch", "saved.json"], byHand: () => ({ argv: ["status"] }), afterwards };
  }),
  nodes(
    "pin-hides-value",
    vmBlock("  count     = 2\n  migrate   = true\n"),
    async (site) => {
      await pinned(site);
      site.edit('"alder"', '"cedar"');
    },
    COUNTED,
  ),
  nodes(
    "unpinned",
    vmBlock("  count     = 2\n"),
    async (site) => {
      await pinned(site);
      const afterwards = async () => expect((await site.json(["status"])).guests[1].plan).toBe("nothing");
      return { argv: ["sync-nodes", "--unpin", `${VM}[1]`], byHand: () => ({ argv: ["status"] }), afterwards };
    },
    COUNTED,
  ),
  withFile("file-replaces-guests", ""),
  withFile("file-node-down", "  lifecycle {\n    ignore_changes = [operating_system]\n  }\n"),
];

/** Its cure has no steps, so `arrange` gives what the person does. */
const byHand = (code, main, arrange, options) => ({
  code,
  async provoke() {
    const site = await diskEstate(main, options);
    const { act, ...scene } = await arrange(site);
    return { site, argv: DIFF, byHand: async () => void (await act()), ...scene };
  },
});

const PLAIN = vmBlock(BOOT);
const SYNC = ["sync-nodes"];
const withVariable = (rest) => `variable "x" {}\n${rest}`;
const settingX = (value) => ({ argv: SYNC, byHand: () => ({ argv: [...SYNC, "--var", `x=${value}`] }) });
const moving = (more) => (site) => {
  site.cluster.move(100, "birch");
  return more(site);
};
const stranded = (code, attributes, volume) =>
  byHand(
    code,
    on("alder"),
    moving(({ cluster }) => ({ argv: ["status"], act: () => cluster.addVolume(volume, { node: "birch" }) })),
    { attributes },
  );

const BY_HAND_CASES = [
  byHand("disk-foreign", PLAIN, async (site) => {
    site.cluster.addVolume("ceph:vm-9999-pvc", { size: 2 ** 30 });
    await site.gui.set(100, { scsi1: "ceph:vm-9999-pvc" });
    return { act: () => site.edit(BOOT, `${BOOT}  lifecycle {\n    ignore_changes = [disk]\n  }\n`) };
  }),
  byHand(
    "no-safe-edit",
    vmBlock("  count     = 2\n"),
    moving((site) => ({
      argv: [...SYNC, "--no-pins"],
      act: () => site.edit('"alder"', '["birch", "alder"][count.index]'),
    })),
    COUNTED.estate,
  ),
  byHand(
    "side-effects",
    `${on("alder")}resource "terraform_data" "label" {\n  input = ${VM}.node_name\n}\n`,
    moving(() => ({ argv: SYNC, byHand: () => ({ argv: [...SYNC, "--allow-side-effects"] }) })),
  ),
  byHand(
    "node-unknown",
    withVariable(on("${var.x}")),
    moving(() => settingX("alder")),
  ),
  byHand(
    "not-configured",
    `variable "x" {\n  default = 0\n}\n${vmBlock("  count     = var.x\n")}`,
    moving(() => settingX(1)),
    { addresses: [`${VM}[0]`] },
  ),
  byHand("not-approved", vmBlock(diskBlock("scsi0", 30)), () => ({
    argv: ["disk", "push"],
    byHand: () => ({ argv: PUSH }),
  })),
  byHand(
    "restart-needed",
    requirementsOf(TELMATE) + TELMATE_VM,
    async ({ gui, cluster }) => {
      await gui.set(100, { scsi0: `${cluster.guest(100).config.scsi0},discard=on` });
      return { act: () => gui.restart(100) };
    },
    TELMATE_STATE,
  ),
  byHand("sizes-unread", PLAIN, ({ cluster }) => ({
    act: cluster.inject({ path: /content$/, status: 500, reason: "storage is not online" }),
  })),
  byHand("unread", PLAIN, ({ cluster }) => {
    cluster.setLock(100, "rollback");
    return { act: () => cluster.setLock(100, undefined) };
  }),
  stranded(
    "stranded-file",
    { initialization: [{ user_data_file_id: "local:snippets/a.yaml" }] },
    "local:snippets/a.yaml",
  ),
  stranded("stranded-template", { disk: [{ file_id: "local:iso/a.img" }] }, "local:iso/a.img"),
  byHand("proof-failed", `locals {\n  node = "alder"\n}\n${on("${local.node}")}`, async (site) => {
    site.cluster.move(100, "birch");
    await site.run([...SYNC, "--out", "saved.json"]);
    writeFileSync(join(site.top, "more.tf"), 'resource "terraform_data" "label" {\n  input = local.node\n}\n');
    return { argv: ["apply-patch", "saved.json"], byHand: () => ({ argv: SYNC }) };
  }),
];

export const cases = [...DISK_CASES, ...NODE_CASES, ...BY_HAND_CASES];
