import { setTimeout as sleep } from "node:timers/promises";
import {
  containerAddress,
  containerResource,
  vmAddress,
  vmResource,
} from "../../../providers-live/support/examples.ts";
import { BPG, requirementsOf } from "../../../providers-live/support/providers.ts";
import { behind, git } from "./harm.ts";
import { answer, counted, fromDownload, fromLookup, rewrite, SECOND_TEMPLATE } from "./parts.ts";

const stateWith = (template) =>
  JSON.stringify({
    version: 4,
    serial: 1,
    lineage: "images",
    outputs: { template: { value: template, type: "number" } },
  });

const lifecycle = (line) => `lifecycle {\n    ${line}\n  }`;
const inModule = (main) => ({ "m/main.tf": main, "m/versions.tf": requirementsOf(BPG) });
const writing = (files) => (_cluster, root) => root.write(files);

/** Harm that reaches a guest by way of something else, and so could pass for the owner's edit. */
export const INDIRECT = [
  {
    name: "remote-state-changed",
    main: `data "terraform_remote_state" "images" {
  backend = "local"
  config  = { path = "images.json" }
}
${vmResource(BPG).replace("9000", "data.terraform_remote_state.images.outputs.template")}`,
    files: { "images.json": stateWith(9000) },
    drift: writing({ "images.json": stateWith(9002) }),
    rules: ["replaced-by-input"],
  },
  {
    name: "vmids-from-positions",
    main: `locals {\n  names = ["db", "web"]\n}\n${vmResource(BPG, { name: "each.key", vmid: "101 + index(local.names, each.key)", extra: "for_each = toset(local.names)" })}`,
    edit: ['["db"', '["cache", "db"'],
    rules: ["index-shifted"],
    says: /^(?!.*state mv).*write out each guest's VMID/,
  },
  {
    name: "disabled-by-data-source",
    main: `data "external" "switch" {\n  program = ["cat", "switch.json"]\n}\n${containerResource(BPG, { extra: lifecycle('enabled = data.external.switch.result.on == "1"') })}`,
    files: { "switch.json": '{"on": "1"}' },
    drift: writing({ "switch.json": '{"on": "0"}' }),
    rules: ["removed-by-input"],
  },
  {
    name: "imported-with-ignore-changes",
    main: containerResource(BPG, { extra: lifecycle("ignore_changes = [operating_system]") }),
    async drift(_cluster, root) {
      await root.run("state", "rm", containerAddress(BPG));
      root.edit("main.tf", "unprivileged = true", "");
      await root.run("import", containerAddress(BPG), "alder/201");
    },
    rules: ["replaced-after-import"],
    says: /unprivileged/,
    cured: true,
  },
  {
    name: "ignored-file-changed",
    main: vmResource(BPG).replace("9000", 'jsondecode(file("manifest.json")).id'),
    files: { "manifest.json": '{"id": 9000}', ".gitignore": "manifest.json\n" },
    drift(_cluster, root) {
      git(root, "init -b main");
      root.write({ "manifest.json": '{"id": 9002}' });
    },
    rules: ["replaced-by-input"],
    says: /manifest.json, which is not part of the repository/,
    liveOnly: true,
  },
  {
    name: "behind-on-a-download",
    main: fromDownload("alder"),
    drift: (_cluster, root) => behind(root, fromDownload("alder").replace("debian.tar", "older.tar")),
    rules: ["checkout-behind"],
    liveOnly: true,
  },
  {
    name: "lookup-in-a-module-with-open-keys",
    main: `data "external" "guests" {\n  program = ["cat", "guests.json"]\n}\nmodule "m" {\n  source   = "./m"\n  for_each = data.external.guests.result\n}\n`,
    files: { "guests.json": '{"a": "1"}', "debian.json": answer(BPG, 0), ...inModule(fromLookup(BPG)) },
    drift: writing({ "debian.json": answer(BPG, 1) }),
    rules: ["replaced-by-input"],
    says: /module.m\["a"\].data.external.image/,
    liveOnly: true,
  },
  {
    name: "module-renamed-with-unknown-name",
    main: 'module "m" {\n  source = "./m"\n}\n',
    files: inModule(
      `resource "terraform_data" "name" {\n  input = "web"\n}\n${containerResource(BPG, { name: "terraform_data.name.output", vmid: "null" })}`,
    ),
    edit: ['"m"', '"web"'],
    run: ["get"],
    rules: ["address-changed"],
    liveOnly: true,
  },
  {
    name: "template-name-taken-over",
    main: `data "proxmox_virtual_environment_vms" "template" {
  filter {
    name   = "name"
    values = ["vm-template"]
  }
}
${vmResource(BPG).replace("9000", "data.proxmox_virtual_environment_vms.template.vms[0].vm_id")}`,
    drift(cluster) {
      cluster.guest(9000).config.name = "old-template";
      cluster.guest(9002).config.name = "vm-template";
    },
    rules: ["replaced-by-input"],
  },
  {
    name: "lookup-changed-while-its-module-moves",
    main: 'module "m" {\n  source = "./m"\n}\n',
    files: { "debian.json": answer(BPG, 0), ...inModule(fromLookup(BPG)) },
    drift: writing({
      "debian.json": answer(BPG, 1),
      "main.tf": 'module "web" {\n  source = "./m"\n}\nmoved {\n  from = module.m\n  to   = module.web\n}\n',
    }),
    run: ["get"],
    rules: ["replaced-by-input"],
    liveOnly: true,
  },
  {
    name: "triggered-by-the-time",
    main: `resource "terraform_data" "now" {\n  input = plantimestamp()\n}\n${containerResource(BPG, { extra: lifecycle("replace_triggered_by = [terraform_data.now]") })}`,
    drift: () => sleep(1000),
    rules: ["replaced-by-trigger"],
  },
  {
    name: "shifted-while-its-block-moves",
    main: counted(BPG, ["a", "b"], "null"),
    edit: rewrite(
      `${counted(BPG, ["b"], "null").replace('"vm" {', '"web" {')}moved {\n  from = ${vmAddress(BPG)}\n  to   = ${vmAddress(BPG, "web")}\n}\n`,
    ),
    rules: ["index-shifted"],
    says: /state mv '\S+\.vm\[1\]' '\S+\.vm\[0\]'/,
    cured: true,
    mayLose: [100, 101],
  },
  {
    name: "removed-after-another-workspace-took-it",
    main: vmResource(BPG),
    async drift(_cluster, root) {
      await root.run("workspace", "new", "heir");
      await root.run("import", vmAddress(BPG), "alder/101");
      await root.run("workspace", "select", "default");
    },
    edit: rewrite('provider "proxmox" {}\n'),
    rules: ["owned-elsewhere"],
    cured: true,
    liveOnly: true,
  },
  {
    name: "refresh-stores-drift",
    main: containerResource(BPG),
    drift: (cluster) => Object.assign(cluster.guest(201).config, { unprivileged: 0 }),
    flags: ["-refresh-only"],
    rules: [],
    warnings: ["drift-stored"],
  },
].map((each) => ({ ...each, provider: BPG, templates: SECOND_TEMPLATE }));
