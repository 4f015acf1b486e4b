import { readFileSync } from "node:fs";
import { vmResource } from "../providers-live/support/examples.ts";
import { BPG, requirementsOf } from "../providers-live/support/providers.ts";
import { startCluster } from "../simulator/index.ts";

const RECORDED = new URL("../recordings/lifecycle/bpg-0.111.1/state.json", import.meta.url);
const FIRST_VMID = 10_000;
const GROUP = 10;

const range = (length) => Array.from({ length }, (_, index) => index);

/** What the blocks of the layouts with settings add to state. */
const SETTINGS = {
  memory: [{ dedicated: 2048, floating: 0, hugepages: "", keep_hugepages: false, shared: 0 }],
  tags: ["base"],
};

const withSettings = (guests) =>
  vmResource(BPG, {
    name: "each.key",
    node: "each.value.node",
    vmid: "each.value.vmid",
    extra: `for_each = ${guests}\n  tags = each.value.tags\n  memory {\n    dedicated = each.value.memory\n  }`,
  });

const entries = (size, line) =>
  range(size)
    .map((index) => line(FIRST_VMID + index))
    .join("");

const byName = (index) => ({ key: `vm${FIRST_VMID + index}` });

/** Ways to describe the same guests: the files, and each guest's place in state. */
export const LAYOUTS = {
  /** One entry for each guest in a variable file, so a move changes a literal. */
  tfvars: (size) => ({
    files: {
      "main.tf": `variable "guests" {\n  type = map(object({ node = string, vmid = number }))\n}\n\n${vmResource(BPG, {
        name: "each.key",
        node: "each.value.node",
        vmid: "each.value.vmid",
        extra: "for_each = var.guests",
      })}`,
      "terraform.tfvars": `guests = {\n${range(size)
        .map((index) => `  vm${FIRST_VMID + index} = { node = "alder", vmid = ${FIRST_VMID + index} }\n`)
        .join("")}}\n`,
    },
    placeOf: byName,
  }),
  /** Groups of ten in a repeated module, with one node for all, so a move needs a pin. */
  modules: (size) => ({
    files: {
      "main.tf": `module "group" {\n  source = "./group"\n  count  = ${size / GROUP}\n  first  = ${FIRST_VMID} + count.index * ${GROUP}\n  node   = "alder"\n}\n`,
      "group/versions.tf": requirementsOf(BPG),
      "group/main.tf": `variable "first" {}\nvariable "node" {}\n\n${vmResource(BPG, {
        name: '"vm${var.first + count.index}"',
        node: "var.node",
        vmid: "var.first + count.index",
        extra: `count = ${GROUP}`,
      })}`,
    },
    placeOf: (index) => ({ module: `module.group[${Math.floor(index / GROUP)}]`, key: index % GROUP }),
  }),
  /** Memory comes from a default, so a change of it is a new key. Each guest has its own list of tags. */
  optional: (size) => ({
    files: {
      "main.tf": `variable "guests" {
  type = map(object({ node = string, vmid = number, tags = list(string), memory = optional(number, 2048) }))
}\n\n${withSettings("var.guests")}`,
      "terraform.tfvars": `guests = {\n${entries(size, (vmid) => `  vm${vmid} = { node = "alder", vmid = ${vmid}, tags = ["base"] }\n`)}}\n`,
    },
    placeOf: byName,
    settings: SETTINGS,
  }),
  yaml: (size) => ({
    files: {
      "main.tf": withSettings('yamldecode(file("guests.yaml"))'),
      "guests.yaml": entries(
        size,
        (vmid) => `vm${vmid}:\n  node: alder\n  vmid: ${vmid}\n  memory: 2048\n  tags: [base]\n`,
      ),
    },
    placeOf: byName,
    settings: SETTINGS,
  }),
};

/** The state that the real provider wrote for one VM, repeated for each guest. */
function stateFor(cluster, size, placeOf, settings) {
  const recorded = JSON.parse(readFileSync(RECORDED, "utf8"));
  const resource = recorded.resources.find(({ name }) => name === "vm");
  const [{ attributes: model, ...rest }] = resource.instances;
  const byModule = new Map();
  for (const index of range(size)) {
    const vmid = FIRST_VMID + index;
    const [mac] = /([\dA-F]{2}:){5}[\dA-F]{2}/.exec(cluster.guest(vmid).config.net0);
    const copy = JSON.stringify(model).replaceAll(model.mac_addresses[0], mac).replace("vm-101-", `vm-${vmid}-`);
    const attributes = {
      ...JSON.parse(copy),
      id: String(vmid),
      vm_id: vmid,
      name: `vm${vmid}`,
      migrate: false,
      ...settings,
    };
    const { module, key } = placeOf(index);
    if (!byModule.has(module)) byModule.set(module, { module, ...resource, instances: [] });
    byModule.get(module).instances.push({ index_key: key, ...rest, attributes });
  }
  return JSON.stringify({ ...recorded, resources: [...byModule.values()] });
}

/** A cluster of `size` VMs on alder, and the files and state of a root module that manages them. */
export async function createFleet(layout, size) {
  const { files, placeOf, settings } = LAYOUTS[layout](size);
  const config = {
    ...(settings && { tags: "base" }),
    scsihw: "virtio-scsi-pci",
    onboot: 1,
    keyboard: "en-us",
    boot: "order=scsi0",
  };
  const guests = range(size).map((index) => ({ vmid: FIRST_VMID + index, name: `vm${FIRST_VMID + index}`, config }));
  const cluster = await startCluster({ guests });
  return {
    cluster,
    files: { ...files, "terraform.tfstate": stateFor(cluster, size, placeOf, settings) },
    /** Gives every tenth guest more memory, and every other one of those a tag too. */
    changeTenth() {
      for (const index of range(size / GROUP)) {
        const { config } = cluster.guest(FIRST_VMID + index * GROUP + (index % GROUP));
        Object.assign(config, { memory: 4096 + index }, index % 2 === 0 && { tags: "base;hot" });
      }
    },
    /** Moves every tenth guest. */
    moveTenth(node) {
      for (const index of range(size / GROUP)) cluster.move(FIRST_VMID + index * GROUP + (index % GROUP), node);
    },
  };
}
