// The same guests written in three ways, for each of the four types.
import { stringify } from "yaml";
import { Blocks, blockLines, expression, formatted } from "../../../src/hcl/block.ts";
import { renderValue } from "../../../src/hcl/edit/render.ts";
import { BPG, requirementsOf, TELMATE } from "../../providers-live/support/providers.ts";
import { USUAL } from "./cases.ts";

const one = (body) => new Blocks([body]);

/** A guest's own block. It leaves out what is at the provider's default, so that a change needs a new argument or block. */
const literal = (guest) => ({
  value: (name, byDefault) => (guest[name] === byDefault ? undefined : guest[name]),
  joined: (separator, name) => guest[name].join(separator),
  text: (prefix, name, separator) => prefix + [guest[name]].flat().join(separator),
  choice: (name, yes, no) => (guest[name] ? yes : no),
  ordered: (name, body) => guest.order >= 0 && { [name]: one(body) },
  startup: () => (guest.order >= 0 ? `order=${guest.order}` : undefined),
  address: (index) => guest.cards[index] && `ip=${guest.cards[index].ip}`,
  block: (body) => (Object.values(body).some((value) => value !== undefined) ? one(body) : undefined),
  cards: (name, body) => ({
    [name]: new Blocks(guest.cards.map((card, index) => body({ ...card, index, name: `eth${index}` }))),
  }),
});

/** One block for all guests, whose values are members of `from`. */
function shared(from) {
  const dynamic = (name, collection, body) => ({
    [`dynamic "${name}"`]: one({ for_each: expression(collection), content: one(body) }),
  });
  return {
    value: (name) => expression(`${from}.${name}`),
    joined: (separator, name) => expression(`join("${separator}", ${from}.${name})`),
    text: (prefix, name, separator) => expression(`"${prefix}\${join("${separator}", ${from}.${name})}"`),
    choice: (name, yes, no) => expression(`${from}.${name} ? ${renderValue(yes)} : ${renderValue(no)}`),
    ordered: (name, body) => dynamic(name, `${from}.order >= 0 ? [1] : []`, body),
    startup: () => expression(`${from}.order >= 0 ? "order=\${${from}.order}" : ""`),
    address: (index) => expression(`length(${from}.cards) > ${index} ? "ip=\${${from}.cards[${index}].ip}" : ""`),
    block: one,
    cards(name, body) {
      const members = ["bridge", "vlan", "ip"].map((member) => [member, expression(`${name}.value.${member}`)]);
      const card = { index: expression(`${name}.key`), name: expression(`"eth\${${name}.key}"`) };
      return dynamic(name, `${from}.cards`, body({ ...Object.fromEntries(members), ...card }));
    },
  };
}

const bpgCommon = (g) => ({
  node_name: "alder",
  vm_id: g.value("vmid"),
  description: g.value("description", ""),
  tags: g.value("tags"),
  pool_id: g.value("pool"),
  started: g.value("running", true),
  protection: g.value("protection", false),
  ...g.ordered("startup", { order: g.value("order") }),
});

const bpgNetwork = (g) => ({
  dns: one({ domain: g.value("domain"), servers: g.value("dns") }),
  ...g.cards("ip_config", ({ ip }) => ({ ipv4: one({ address: ip }) })),
});

const telmateCommon = (g) => ({
  target_node: "alder",
  vmid: g.value("vmid"),
  tags: g.joined(";", "tags"),
  pool: g.value("pool"),
  memory: g.value("memory", 512),
  protection: g.value("protection", false),
  nameserver: g.joined(" ", "dns"),
  searchdomain: g.value("domain"),
});

/** `body(values, isClone)` gives the arguments of the resource. */
export const TYPES = {
  "bpg-vm": {
    provider: BPG,
    resource: "proxmox_virtual_environment_vm",
    body: (g, isClone) => ({
      name: g.value("name"),
      ...bpgCommon(g),
      on_boot: g.value("onboot", true),
      boot_order: g.value("boot"),
      clone: isClone ? one({ vm_id: 9000 }) : undefined,
      agent: g.block({ enabled: g.value("agent", false) }),
      cpu: one({ cores: g.value("cores", 1), type: g.value("cpu_type") }),
      memory: g.block({ dedicated: g.value("memory", 512), floating: g.value("balloon", 0) }),
      disk: one({ interface: "scsi0", datastore_id: "ceph", file_format: "raw", size: 8 }),
      ...g.cards("network_device", ({ bridge, vlan }) => ({ bridge, vlan_id: vlan || undefined })),
      initialization: one({ datastore_id: "ceph", ...bpgNetwork(g) }),
    }),
  },
  "bpg-container": {
    provider: BPG,
    resource: "proxmox_virtual_environment_container",
    body: (g, isClone) => ({
      ...bpgCommon(g),
      start_on_boot: g.value("onboot", true),
      ...(isClone
        ? { clone: one({ vm_id: 9001 }) }
        : {
            unprivileged: true,
            operating_system: one({ template_file_id: "local:vztmpl/debian-12.tar.zst", type: "debian" }),
            disk: one({ datastore_id: "ceph", size: 8 }),
          }),
      cpu: g.block({ cores: g.value("cores", 1) }),
      memory: g.block({ dedicated: g.value("memory", 512), swap: g.value("swap", 0) }),
      features: one({ nesting: g.value("nesting"), keyctl: g.value("keyctl", false) }),
      ...g.cards("network_interface", ({ name, bridge, vlan }) => ({ name, bridge, vlan_id: vlan || undefined })),
      initialization: one({ hostname: g.value("name"), ...bpgNetwork(g) }),
    }),
  },
  "telmate-vm": {
    provider: TELMATE,
    resource: "proxmox_vm_qemu",
    body: (g) => ({
      name: g.value("name"),
      ...telmateCommon(g),
      description: g.value("description"),
      clone: "vm-template",
      clone_wait: 0,
      additional_wait: 0,
      define_connection_info: false,
      scsihw: "virtio-scsi-single",
      balloon: g.value("balloon", 0),
      start_at_node_boot: g.value("onboot"),
      boot: g.text("order=", "boot", ";"),
      agent: g.choice("agent", 1, 0),
      vm_state: g.choice("running", "running", "stopped"),
      ipconfig0: g.address(0),
      ipconfig1: g.address(1),
      cpu: one({ cores: g.value("cores", 1), type: g.value("cpu_type") }),
      startup_shutdown: one({ order: g.value("order", -1) }),
      disks: one({
        ide: one({ ide2: one({ cloudinit: one({ storage: "ceph" }) }) }),
        scsi: one({ scsi0: one({ disk: one({ storage: "ceph", size: "8G" }) }) }),
      }),
      ...g.cards("network", ({ index, bridge, vlan }) => ({
        id: index,
        model: "virtio",
        bridge,
        tag: vlan || undefined,
      })),
    }),
  },
  "telmate-container": {
    provider: TELMATE,
    resource: "proxmox_lxc",
    body: (g) => ({
      hostname: g.value("name"),
      ...telmateCommon(g),
      description: g.value("description", ""),
      ostemplate: "local:vztmpl/debian-12.tar.zst",
      unprivileged: true,
      cores: g.value("cores"),
      swap: g.value("swap", 0),
      onboot: g.value("onboot"),
      start: g.value("running"),
      startup: g.startup(),
      rootfs: one({ storage: "ceph", size: "8G" }),
      features: one({ nesting: g.value("nesting"), keyctl: g.value("keyctl", false) }),
      ...g.cards("network", ({ name, bridge, vlan, ip }) => ({ name, bridge, tag: vlan, ip })),
    }),
  },
};

const resourceText = ({ resource }, label, body) => formatted(blockLines(`resource "${resource}" "${label}"`, body));

function typeOf(value) {
  if (!Array.isArray(value)) return { string: "string", number: "number", boolean: "bool" }[typeof value];
  return typeof value[0] === "object"
    ? "list(object({ bridge = string, vlan = optional(number, 0), ip = string }))"
    : "list(string)";
}

/** As an owner writes it: only what differs from the usual, and the cards, which are each guest's own. */
const entryOf = ({ name, vmid, start }) => ({ name, vmid, cards: USUAL.cards, ...start });

const inModule = (isClone) => ({
  addressOf: ({ resource }, name) => `module.guest["${name}"].${resource}.this`,
  files(type, cases) {
    const members = Object.entries(USUAL).map(
      ([name, value]) => `    ${name} = optional(${typeOf(value)}, ${renderValue(value)})\n`,
    );
    const entries = cases.map((each) => `  ${each.name} = ${renderValue(entryOf(each))}\n`);
    return {
      "main.tf": `variable "guests" {\n  type = map(object({\n    name = string\n    vmid = number\n${members.join("")}  }))\n}
module "guest" {\n  source   = "./guest"\n  for_each = var.guests\n  guest    = each.value\n}\n`,
      "terraform.tfvars": `guests = {\n${entries.join("")}}\n`,
      "guest/versions.tf": requirementsOf(type.provider),
      "guest/main.tf": `variable "guest" {}\n\n${resourceText(type, "this", type.body(shared("var.guest"), isClone))}`,
    };
  },
});

/** `files(type, cases)`, and `addressOf(type, name)`. */
export const SHAPES = {
  literals: {
    addressOf: ({ resource }, name) => `${resource}.${name}`,
    files: (type, cases) => ({
      "main.tf": cases
        .map((each) => resourceText(type, each.name, type.body(literal({ ...USUAL, ...entryOf(each) }))))
        .join("\n"),
    }),
  },
  module: inModule(false),
  clones: inModule(true),
  yaml: {
    addressOf: ({ resource }, name) => `${resource}.guest["${name}"]`,
    files: (type, cases) => ({
      "main.tf": `locals {
  inventory = yamldecode(file("\${path.module}/guests.yaml"))
  guests    = { for name, guest in local.inventory.guests : name => merge(local.inventory.defaults, guest) }
}

${resourceText(type, "guest", { for_each: expression("local.guests"), ...type.body(shared("each.value")) })}`,
      "guests.yaml": stringify(
        { defaults: USUAL, guests: Object.fromEntries(cases.map((each) => [each.name, entryOf(each)])) },
        { aliasDuplicateObjects: false },
      ),
    }),
  },
};

/** Each type in each shape, as `[type, shape]`. Only bpg reads less of a clone than of another guest. */
export const MATRIX = Object.entries(TYPES).flatMap(([name, { provider }]) =>
  Object.keys(SHAPES).flatMap((shape) => (shape !== "clones" || provider === BPG ? [[name, shape]] : [])),
);
