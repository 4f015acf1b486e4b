import { containerResource, vmResource } from "../../../providers-live/support/examples.ts";
import { BPG } from "../../../providers-live/support/providers.ts";
import { behind, git } from "./harm.ts";
import {
  answer,
  BOTH,
  counted,
  fromDownload,
  fromLookup,
  keyed,
  newTemplate,
  rewrite,
  SECOND_TEMPLATE,
} from "./parts.ts";

const FOR_BOTH = (provider) => [
  { name: "key-removed", main: keyed(provider), edit: [", b = 102", ""] },
  { name: "last-of-list-removed", main: counted(provider, ["a", "b"]), edit: [',"b"', ""] },
  { name: "new-template", templates: SECOND_TEMPLATE, main: vmResource(provider), edit: newTemplate(provider) },
  { name: "new-container-image", main: containerResource(provider), edit: ["debian-12", "debian-13"] },
  {
    name: "data-source-asked-anew",
    templates: SECOND_TEMPLATE,
    main: fromLookup(provider),
    files: { "debian.json": answer(provider, 0), "ubuntu.json": answer(provider, 1) },
    edit: ["debian.json", "ubuntu.json"],
  },
];

const FOR_BPG = [
  { name: "new-download", main: fromDownload("birch"), edit: ["debian.tar", "ubuntu.tar"] },
  {
    name: "trigger-raised",
    main: `resource "terraform_data" "generation" {\n  input = "first"\n}\n${vmResource(BPG, { extra: "lifecycle {\n    replace_triggered_by = [terraform_data.generation]\n  }" })}`,
    edit: ["first", "second"],
  },
  {
    name: "bootstrap-follows-rebuild",
    templates: SECOND_TEMPLATE,
    main: `${vmResource(BPG)}resource "terraform_data" "bootstrap" {\n  triggers_replace = proxmox_virtual_environment_vm.vm.id\n}\n`,
    edit: newTemplate(BPG),
  },
  {
    name: "removed-beside-another-deployment",
    main: `variable "guests" {}\n${keyed(BPG, "var.guests")}`,
    files: { "terraform.tfvars": "guests = { a = 101 }\n", "lab.tfvars": "guests = { a = 501 }\n" },
    drift: (_cluster, root) => root.write({ "terraform.tfvars": "guests = {}\n" }),
    liveOnly: true,
  },
  {
    name: "renamed-for-its-successor",
    main: containerResource(BPG, { name: '"web"' }),
    edit: rewrite(
      containerResource(BPG, { name: '"web-old"' }) +
        containerResource(BPG, { label: "next", name: '"web"', vmid: 202 }),
    ),
  },
  {
    name: "edited-around-a-foreign-file",
    main: `resource "terraform_data" "setup" {\n  input = "v1 \${file("../.ssh/id.pub")}"\n}\n${containerResource(BPG, { extra: "lifecycle {\n    replace_triggered_by = [terraform_data.setup]\n  }" })}`,
    files: { "../.ssh/id.pub": "ssh-ed25519 AAAA" },
    edit: ["v1", "v2"],
    liveOnly: true,
  },
  {
    name: "removed-after-squash",
    main: keyed(BPG),
    drift(_cluster, root) {
      behind(root, keyed(BPG, "{ a = 101 }"));
      git(root, "merge --squash team", "commit -m squashed");
      root.edit("main.tf", ", b = 102", "");
      git(root, "commit -am removed");
    },
    liveOnly: true,
  },
];

/** Plans that lose only what the owner asked to lose. */
export const WISHES = [
  ...BOTH.flatMap((provider) => FOR_BOTH(provider).map((each) => ({ ...each, provider }))),
  ...FOR_BPG.map((each) => ({ ...each, provider: BPG })),
].map((each) => ({ ...each, rules: [] }));
