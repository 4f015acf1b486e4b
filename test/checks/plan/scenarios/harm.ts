import { execFileSync } from "node:child_process";
import {
  containerAddress,
  containerResource,
  vmAddress,
  vmResource,
} from "../../../providers-live/support/examples.ts";
import { BPG, TELMATE } from "../../../providers-live/support/providers.ts";
import { cleanEnvironment } from "../../../support/run.ts";
import {
  answer,
  append,
  BOTH,
  counted,
  disk,
  download,
  fromDownload,
  fromLookup,
  haResource,
  keyed,
  move,
  newTemplate,
  rewrite,
  SECOND_TEMPLATE,
  stranger,
} from "./parts.ts";

export function git({ directory }, ...commands) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  for (const each of commands)
    execFileSync("git", [...identity, ...each.split(" ")], { cwd: directory, env: cleanEnvironment(), stdio: "pipe" });
}

/** Leaves the checkout at `older`, with the applied configuration one commit ahead on the branch `team`. */
export function behind(root, older) {
  const applied = root.read("main.tf");
  root.write({ "main.tf": older });
  git(root, "init -b main", "add main.tf versions.tf", "commit -m older", "switch -c team");
  root.write({ "main.tf": applied });
  git(root, "commit -am applied", "switch main");
}

const importNatively = (address, id) => async (_cluster, root) => {
  await root.run("state", "rm", address);
  await root.run("import", address, id);
};

const withMemory = (provider) => (provider === BPG ? append("memory {\n    dedicated = 1024\n  }") : ["2048", "1024"]);
const VM = vmAddress(BPG);

const sizedDisks = (sizes) =>
  vmResource(BPG).replace(
    /disk \{.*?\}/s,
    `dynamic "disk" {
    for_each = ${sizes}
    content {
      interface    = "scsi\${disk.key}"
      datastore_id = "ceph"
      file_format  = "raw"
      size         = disk.value
    }
  }`,
  );

const bootstrap = (trigger) => `resource "terraform_data" "bootstrap" {\n  ${trigger}\n}\n`;
const onChangeOf = (reference) => `lifecycle {\n    replace_triggered_by = [${reference}]\n  }`;

const imagePerNode = `resource "proxmox_virtual_environment_download_file" "image" {
  for_each     = toset(["alder", "birch"])
  node_name    = each.key
  datastore_id = "local"
  content_type = "iso"
  url          = "https://images.invalid/debian.img"
}
${vmResource(BPG, { node: '"birch"', extra: 'cdrom {\n    file_id = proxmox_virtual_environment_download_file.image["alder"].id\n  }' })}`;

const FOR_BOTH = (provider) => [
  {
    name: "H1-count-to-for-each",
    main: counted(provider, ["a", "b"]),
    edit: rewrite(keyed(provider)),
    rules: ["address-changed", "address-changed"],
    says: /VM 101 \(a\) would be destroyed.*tfpx relink.*moved \{.*from = \S+vm\[0\].*to += \S+vm\["a"\]/,
    cured: { address: `${vmAddress(provider)}[0]` },
  },
  {
    name: "first-of-list-removed",
    main: counted(provider, ["a", "b"], "null"),
    edit: ['"a",', ""],
    rules: ["index-shifted"],
    says: /name of VM \d+ \(b\) goes from \S+vm\[1\] to \S+vm\[0\].*tfpx relink.*state mv/,
    cured: true,
    mayLose: [100, 101],
  },
  {
    name: "H2-imported",
    main: vmResource(provider),
    drift: importNatively(vmAddress(provider), provider === BPG ? "alder/101" : "alder/qemu/101"),
    rules: ["replaced-after-import"],
    says:
      provider === BPG
        ? /clone.*full.*node_name.*vm_id as the block does.*tfpx relink/
        : /clone and full_clone as the block does/,
    cured: true,
  },
  {
    name: "container-imported",
    main: containerResource(provider),
    drift: importNatively(containerAddress(provider), provider === BPG ? "alder/201" : "alder/lxc/201"),
    rules: ["replaced-after-import"],
    cured: true,
  },
  {
    name: "H7-restored",
    main: vmResource(provider),
    drift: (cluster) => cluster.restoreGuest(101, 150),
    rules: ["duplicate-guest"],
    says: /restored as 150 \(vm\).*tfpx relink/,
    cured: true,
  },
  {
    name: "H20-vmid-reused",
    main: vmResource(provider),
    drift: stranger,
    edit: withMemory(provider),
    rules: ["vmid-reused"],
    says: /VMID 101 now seems to be another guest.*state rm/,
    cured: true,
  },
  {
    name: "H20-reused-while-asking",
    main: vmResource(provider),
    edit: withMemory(provider),
    afterPlan: stranger,
    rules: ["vmid-reused"],
  },
  {
    name: "reused-then-destroyed",
    main: vmResource(provider),
    drift: stranger,
    flags: ["-destroy"],
    rules: ["vmid-reused"],
  },
  {
    name: "H22-template-down",
    main: vmResource(provider, { node: '"birch"' }),
    drift: (cluster) => cluster.setOffline("alder"),
    flags: [`-replace=${vmAddress(provider)}`],
    rules: ["cannot-rebuild"],
    says: /template \S+ is on alder, which is down/,
    cured: true,
    byHand: ({ cluster }) => cluster.setOnline("alder"),
    mayLose: [101],
  },
  {
    name: "template-misspelt",
    main: vmResource(provider),
    edit: newTemplate(provider),
    rules: ["cannot-rebuild"],
    says: /is not on the cluster/,
  },
  {
    name: "H23-node-died",
    main: containerResource(provider),
    edit: [/$/, vmResource(provider, { node: '"birch"' })],
    afterPlan: (cluster) => cluster.setOffline("birch"),
    rules: ["cannot-create"],
    says: /birch is down. Plan again/,
    cured: true,
    byHand: ({ cluster }) => cluster.setOnline("birch"),
  },
  {
    name: "H23-moved-before-destroy",
    main: keyed(provider),
    edit: ["a = 101, ", ""],
    afterPlan: move(101),
    rules: ["stale-plan"],
    says: /moved from alder to birch.*plan again/,
    cured: true,
    mayLose: [101],
  },
  {
    name: "H25-behind",
    main: keyed(provider, "{ a = 101, b = 102, c = 103 }"),
    drift: (_cluster, root) => behind(root, keyed(provider, "{ a = 101 }")),
    rules: ["checkout-behind", "checkout-behind"],
    says: /lacks a commit of the branch team.*git merge/,
    cured: true,
    liveOnly: true,
  },
  {
    name: "data-source-changed",
    templates: SECOND_TEMPLATE,
    main: fromLookup(provider),
    files: { "debian.json": answer(provider, 0) },
    drift: (_cluster, root) => root.write({ "debian.json": answer(provider, 1) }),
    rules: ["replaced-by-input"],
    says: /it follows data.external.image.*ignore_changes/,
    cured: true,
  },
];

const FOR_ONE = [
  {
    name: "H3-upstream-changed",
    provider: BPG,
    main: fromDownload("birch"),
    drift: (cluster) =>
      cluster.inject({ path: /query-url-metadata/, data: { filename: "debian.tar.zst", size: 4096 } }),
    rules: ["replaced-by-file"],
    says: /download_file.image.* has changed at its source.*overwrite = false/,
    cured: true,
    // With the second cure the guest is kept, and the image is fetched anew.
    mayLose: ["nas:vztmpl/debian.tar.zst"],
  },
  {
    name: "H8-disks-shifted",
    provider: BPG,
    main: sizedDisks("[8, 50, 100]"),
    edit: ["50, ", ""],
    rules: ["disk-shifted"],
    says: /from scsi2 to scsi1/,
    cured: true,
    byHand: (root) => root.write({ "main.tf": sizedDisks("{ 0 = 8, 2 = 100 }") }),
    mayLose: ["101/scsi1"],
  },
  {
    name: "H9-image-on-dead-node",
    provider: BPG,
    main: imagePerNode + bootstrap(onChangeOf(VM)),
    drift: (cluster) => cluster.setOffline("alder"),
    rules: ["cannot-create", "dependent-replaced"],
    says: /alder is down.*did not find \S+image\["alder"\]/,
  },
  {
    name: "H15-datastore-changed",
    provider: BPG,
    main: containerResource(BPG),
    edit: ['"ceph"', '"local-lvm"'],
    rules: ["replaced-by-disks"],
    says: /pct move-volume 201 rootfs local-lvm/,
    cured: {
      programs: ({ cluster }) => ({
        async pct([, vmid, slot, storage]) {
          await cluster.gui.stop(Number(vmid));
          await cluster.gui.moveDisk(Number(vmid), slot, storage);
          await cluster.gui.start(Number(vmid));
        },
      }),
    },
    mayLose: ["ceph:vm-201-disk-0"],
  },
  {
    name: "H21-moved-while-asking",
    provider: TELMATE,
    main: vmResource(TELMATE),
    edit: withMemory(TELMATE),
    afterPlan: move(101),
    rules: ["stale-plan"],
    says: /moved from alder to birch.*tfpx sync-nodes/,
    cured: true,
  },
  {
    name: "migrates-to-dead-node",
    provider: TELMATE,
    main: vmResource(TELMATE),
    drift: (cluster) => cluster.failOver("alder", { to: "birch" }),
    rules: ["cannot-migrate"],
    says: /migrated to alder, but alder is down.*tfpx sync-nodes/,
    cured: true,
  },
  {
    name: "H24-leaves-ha",
    provider: BPG,
    main: vmResource(BPG) + haResource,
    flags: [`-replace=${VM}`],
    rules: [],
    warnings: ["leaves-ha"],
    says: /replace_triggered_by/,
    cured: {
      afterwards: ({ cluster }) =>
        cluster.requests.some(({ method, path }) => method === "POST" && path.endsWith("/ha/resources")),
    },
    mayLose: [101],
  },
  {
    name: "H25-disk-on-another-branch",
    provider: BPG,
    main: vmResource(BPG, { extra: disk("scsi1") }),
    drift: (_cluster, root) => behind(root, vmResource(BPG)),
    rules: ["checkout-behind"],
    says: /would detach scsi1/,
    cured: true,
    liveOnly: true,
  },
  {
    name: "unprivileged-drifted",
    provider: BPG,
    main: containerResource(BPG),
    drift: (cluster) => Object.assign(cluster.guest(201).config, { unprivileged: 0 }),
    rules: ["replaced-by-drift"],
    says: /unprivileged changed on the cluster/,
    cured: true,
  },
  {
    name: "key-gone-from-data-source",
    provider: BPG,
    main: `data "external" "guests" {\n  program = ["cat", "guests.json"]\n}\n${keyed(BPG, "data.external.guests.result")}`,
    files: { "guests.json": '{"a": "101", "b": "102"}' },
    drift: (_cluster, root) => root.write({ "guests.json": '{"a": "101"}' }),
    rules: ["removed-by-input"],
    says: /VM 102 \(b\) would be destroyed.*data.external.guests/,
    cured: true,
    byHand: (root) => root.write({ "guests.json": '{"a": "101", "b": "102"}' }),
  },
  {
    name: "variable-file-forgotten",
    provider: BPG,
    main: `variable "guests" {\n  default = {}\n}\n${keyed(BPG, "var.guests")}`,
    files: { "terraform.tfvars": "guests = { a = 101 }\n" },
    drift: (_cluster, root) => root.write({ "terraform.tfvars": "", "prod.tfvars": "guests = { a = 101 }\n" }),
    rules: ["variable-file-missing"],
    says: /Plan again with -var-file=prod.tfvars/,
    cured: true,
    flagsOfCure: ["-var-file=prod.tfvars"],
    liveOnly: true,
  },
  {
    name: "triggered-by-upstream",
    provider: BPG,
    main: download("alder") + vmResource(BPG, { extra: onChangeOf("proxmox_virtual_environment_download_file.image") }),
    drift: (cluster) =>
      cluster.inject({ path: /query-url-metadata/, data: { filename: "debian.tar.zst", size: 4096 } }),
    rules: ["replaced-by-trigger"],
    says: /the provider changes \S+image.size/,
    cured: { plansOnly: true },
    byHand: (root) => root.edit("main.tf", /\[proxmox\S+image\]/, "[]"),
  },
  {
    name: "move-reruns-bootstrap",
    provider: TELMATE,
    main: vmResource(TELMATE) + bootstrap(onChangeOf(vmAddress(TELMATE))),
    drift: move(101),
    rules: ["dependent-replaced"],
    warnings: ["migrates-guest"],
    says: /target_node changed outside Terraform/,
    cured: true,
  },
  {
    name: "floating-node-is-read",
    provider: BPG,
    main:
      vmResource(BPG, { extra: "lifecycle {\n    ignore_changes = [node_name]\n  }" }) +
      bootstrap(`triggers_replace = ${VM}.node_name`),
    drift: move(101),
    rules: ["dependent-replaced"],
    cured: true,
  },
];

/** Plans that would cost a guest or a volume which nobody asked to lose. */
export const HARM = [
  ...BOTH.flatMap((provider) => FOR_BOTH(provider).map((each) => ({ ...each, provider }))),
  ...FOR_ONE,
];
