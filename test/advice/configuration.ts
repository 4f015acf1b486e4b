// A configuration is a list of blocks. A block has a shape and members, and each member stands for one guest.
import { containerAddress, containerResource, vmAddress, vmResource } from "../providers-live/support/examples.ts";
import { requirementsOf } from "../providers-live/support/providers.ts";
import { randomFrom } from "./random.ts";

const SHAPES = ["count", "for_each", "module", "single"];

/** Each shape, with VMs and with containers, with fixed VMIDs and without. */
export const LAYOUTS = SHAPES.length * 4;

export const TEMPLATES = [
  { vmid: 9000, name: "vm-template", template: true },
  { vmid: 9002, name: "vm-template-2", template: true },
];

export function newMember(key, name, vmid, node) {
  return { key, name, vmid, node, memory: 2048 };
}

/** The configuration with this number: one block of the shape that the number gives, and a plain one beside it. */
export function drawConfiguration(layout) {
  const random = randomFrom(`layout ${layout}`);
  const shape = SHAPES[layout % SHAPES.length];
  const [type, otherType] = (layout + (layout >> 2)) % 2 ? ["lxc", "qemu"] : ["qemu", "lxc"];
  const sharesNode = random.chance(0.4);
  const keys = shape === "single" ? ["a"] : ["a", "b"];
  const members = keys.map((key, index) =>
    newMember(key, `web-${key}`, 301 + index, sharesNode ? "birch" : random.pick(["alder", "birch"])),
  );
  const web = { label: "web", type, shape, members, sharesNode, fixedIds: layout < LAYOUTS / 2 };
  const db = { label: "db", type: otherType, shape: "single", members: [newMember("a", "db", 401, "birch")] };
  return {
    blocks: [
      { ...web, hasData: random.chance(0.6) },
      { ...db, hasData: random.chance(0.4), fixedIds: random.chance(0.5) },
    ],
    moved: [],
    inGit: random.chance(0.5),
  };
}

export function describeBlock({ label, type, shape, fixedIds, hasData, sharesNode }) {
  const traits = [type, shape, fixedIds && "fixed VMIDs", hasData && "data disk", sharesNode && "var.node"];
  return `${label} (${traits.filter(Boolean).join(", ")})`;
}

const resourceAddress = (provider, type, label) => (type === "lxc" ? containerAddress : vmAddress)(provider, label);

export const blockAddress = (provider, { type, shape, label }) =>
  shape === "module" ? `module.${label}` : resourceAddress(provider, type, label);

export function memberAddress(provider, block, member) {
  const key = { single: "", count: `[${block.members.indexOf(member)}]` }[block.shape] ?? `["${member.key}"]`;
  const inside = block.shape === "module" ? `.${resourceAddress(provider, block.type, "this")}` : "";
  return blockAddress(provider, block) + key + inside;
}

function templateOf(provider, { type, hasNewTemplate }) {
  if (type === "lxc") return `"local:vztmpl/debian-${hasNewTemplate ? 13 : 12}.tar.zst"`;
  const { vmid, name } = TEMPLATES[hasNewTemplate ? 1 : 0];
  return provider.name === "bpg" ? String(vmid) : `"${name}"`;
}

const nested = (name, ...lines) => `${name} {\n${lines.map((line) => `    ${line}\n`).join("")}  }`;

const DATA_DISKS = {
  "bpg qemu": nested("disk", 'interface = "scsi1"', 'datastore_id = "ceph"', 'file_format = "raw"', "size = 4"),
  "bpg lxc": nested("mount_point", 'volume = "ceph"', 'size = "4G"', 'path = "/data"'),
  "telmate lxc": nested("mountpoint", 'key = "0"', "slot = 0", 'storage = "ceph"', 'mp = "/data"', 'size = "4G"'),
};

/** The shared example of a guest, with `values` as its expressions. */
function resource(provider, { type, hasData, fixedIds }, label, values, repetition = "") {
  const isBpg = provider.name === "bpg";
  const extra = [
    isBpg ? nested("memory", `dedicated = ${values.memory}`) : type === "lxc" && `memory = ${values.memory}`,
    hasData && DATA_DISKS[`${provider.name} ${type}`],
    // bpg otherwise waits half an hour for a container whose VMID is taken.
    isBpg && type === "lxc" && "timeout_create = 60",
  ];
  const write = type === "lxc" ? containerResource : vmResource;
  return write(provider, { label, ...values, extra: extra.filter(Boolean).join("\n  ") })
    .replace(/^ {2}vm_?id .*\n/m, (line) => (fixedIds ? line : ""))
    .replace(/9000|"vm-template"|"local:vztmpl.*"/, values.template)
    .replace(/(memory +=) 2048/, `$1 ${values.memory}`)
    .replace(/^ {6}scsi0 \{[^}]*\}[^}]*\}\n/m, (disk) =>
      hasData ? disk + disk.replace("scsi0", "scsi1").replace("8G", "4G") : disk,
    )
    .replace("{\n", `{\n${repetition}`);
}

const fieldsOf = (block) => [
  "name",
  ...(block.fixedIds ? ["vmid"] : []),
  ...(block.sharesNode ? [] : ["node"]),
  "memory",
];

function valuesOf(provider, block, expressionFor) {
  const own = fieldsOf(block).map((field) => [field, expressionFor(field)]);
  return { node: "var.node", ...Object.fromEntries(own), template: templateOf(provider, block) };
}

const moduleDirectory = ({ type }) => `modules/${type}`;

function blockText(provider, block) {
  const { label, shape, members } = block;
  const literal = (member) => (field) => JSON.stringify(member[field]);
  if (shape === "single") return resource(provider, block, label, valuesOf(provider, block, literal(members[0])));
  const objectOf = (member) =>
    `{ ${fieldsOf(block)
      .map((field) => `${field} = ${literal(member)(field)}`)
      .join(", ")} }`;
  if (shape === "count") {
    const list = members.map((member) => `    ${objectOf(member)},\n`).join("");
    const values = valuesOf(provider, block, (field) => `local.${label}[count.index].${field}`);
    const text = resource(provider, block, label, values, `  count = length(local.${label})\n`);
    return `locals {\n  ${label} = [\n${list}  ]\n}\n\n${text}`;
  }
  const repetition = `  for_each = {\n${members.map((member) => `    ${member.key} = ${objectOf(member)}\n`).join("")}  }\n`;
  const values = valuesOf(provider, block, (field) => `each.value.${field}`);
  if (shape === "for_each") return resource(provider, block, label, values, repetition);
  const inputs = Object.entries(values).map(([name, value]) => `  ${name} = ${value}\n`);
  return `module "${label}" {\n  source = "./${moduleDirectory(block)}"\n${repetition}${inputs.join("")}}\n`;
}

function moduleText(provider, block) {
  const names = Object.keys(valuesOf(provider, block, String));
  const values = Object.fromEntries(names.map((name) => [name, `var.${name}`]));
  const variables = names.map((name) => `variable "${name}" {}\n`).join("");
  return [requirementsOf(provider), variables, resource(provider, block, "this", values)].join("\n");
}

/** The files of the root module, with the list of modules that `init` would write. */
export function render(provider, { blocks, moved }) {
  const calls = blocks.filter(({ shape }) => shape === "module");
  const installed = calls.map((call) => ({
    Key: call.label,
    Source: `./${moduleDirectory(call)}`,
    Dir: moduleDirectory(call),
  }));
  return {
    "versions.tf": requirementsOf(provider),
    "main.tf": [
      'variable "node" {\n  default = "birch"\n}\n',
      ...blocks.map((block) => blockText(provider, block)),
      ...moved.map(({ from, to }) => `moved {\n  from = ${from}\n  to   = ${to}\n}\n`),
    ].join("\n"),
    ...Object.fromEntries(calls.map((call) => [`${moduleDirectory(call)}/main.tf`, moduleText(provider, call)])),
    ".terraform/modules/modules.json": JSON.stringify({ Modules: [{ Key: "", Source: "", Dir: "." }, ...installed] }),
  };
}
