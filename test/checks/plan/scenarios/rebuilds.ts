import { vmAddress, vmResource } from "../../../providers-live/support/examples.ts";
import { BPG, TELMATE } from "../../../providers-live/support/providers.ts";
import { move, SECOND_TEMPLATE } from "./parts.ts";

const VM = vmAddress(BPG);
const floating = vmResource(BPG, { extra: "lifecycle {\n    ignore_changes = [node_name]\n  }" });
const sourceOnBirch = (vmid) => [/9000\n {4}node_name = "alder"/, `${vmid}\n    node_name = "birch"`];

const awayWithTemplate = (vmid) => (cluster) => {
  cluster.move(101, "cedar");
  cluster.move(vmid, "birch");
};

/** What asks for a new guest, and what goes with the old one. */
export const REBUILDS = [
  {
    name: "template-moved",
    main: vmResource(BPG),
    drift: move(9000),
    edit: sourceOnBirch(9000),
    rules: ["replaced-by-node"],
    says: /only because clone\[0\]\.node_name changed.*add clone\[0\]\.node_name to ignore_changes/,
    cured: true,
  },
  {
    name: "template-moved-while-floating",
    main: floating,
    drift: awayWithTemplate(9000),
    edit: sourceOnBirch(9000),
    rules: ["replaced-by-node"],
    says: /only because clone\[0\]\.node_name changed/,
  },
  {
    name: "new-template-elsewhere-while-floating",
    main: floating,
    templates: SECOND_TEMPLATE,
    drift: awayWithTemplate(9002),
    edit: sourceOnBirch(9002),
    rules: [],
  },
  {
    name: "template-chosen-by-node",
    main: `locals {
  node      = "alder"
  templates = { alder = 9000, birch = 9002 }
}
${vmResource(BPG, { node: "local.node" }).replace("9000", "local.templates[local.node]")}`,
    templates: SECOND_TEMPLATE,
    edit: ['"alder"', '"birch"'],
    rules: ["replaced-by-node", "replaced-by-node"],
    says: /even with its node settled, because clone\[0\]\.vm_id changed too.*push-nodes/,
  },
  {
    name: "template-chosen-by-node",
    provider: TELMATE,
    main: `locals {
  node      = "alder"
  templates = { alder = "vm-template", birch = "new-template" }
}
${vmResource(TELMATE, { node: "local.node" }).replace('"vm-template"', "local.templates[local.node]")}`,
    templates: SECOND_TEMPLATE,
    edit: ['"alder"', '"birch"'],
    rules: ["replaced-by-node"],
    says: /only because its new node changes clone\. To keep the guest, add clone to ignore_changes/,
    cured: true,
  },
  {
    name: "new-template-and-new-node",
    provider: TELMATE,
    main: vmResource(TELMATE),
    templates: SECOND_TEMPLATE,
    edit: [/"alder"(.*)"vm-template"/s, '"birch"$1"new-template"'],
    rules: [],
  },
  {
    name: "loses-firewall",
    main: `${vmResource(BPG)}resource "proxmox_virtual_environment_firewall_options" "vm" {
  node_name = ${VM}.node_name
  vm_id     = ${VM}.vm_id
  enabled   = true
}
`,
    flags: [`-replace=${VM}`],
    rules: [],
    warnings: ["loses-firewall"],
    says: /loses firewall settings.*replace_triggered_by/,
    cured: { afterwards: setsFirewallLast },
    mayLose: [101],
  },
].map((scenario) => ({ provider: BPG, ...scenario }));

function setsFirewallLast({ cluster: { requests } }) {
  const writes = requests.filter(({ method }) => method !== "GET");
  return writes.at(-1).path.endsWith("/firewall/options");
}
