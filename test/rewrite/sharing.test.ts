// What the generator in test/sharing/ found, each in its smallest form.
import { describe, expect, test } from "vitest";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";

const vm = (node, name = "vm", extra = "") => `resource "${BPG_VM}" "${name}" {\n  node_name = ${node}\n${extra}}\n`;
const [VM, OTHER] = [`${BPG_VM}.vm`, `${BPG_VM}.other`];
const variable = (name, value) => `variable "${name}" {\n${value ? `  default = ${value}\n` : ""}}\n`;
const data = (name, body) => `resource "terraform_data" "${name}" {\n  ${body}\n}\n`;

async function afterMove(files, { guests = { [VM]: "alder" }, flags = [], ...options } = {}) {
  const site = await estate({ files, guests, ...options });
  const before = site.files();
  site.cluster.move(100, "birch");
  const result = await site.json(["sync-nodes", ...flags]);
  return { ...result, site, before, edits: result.fixes?.map(({ edit }) => edit) };
}

test.each([
  ["staging.tfvars", "id = 200\n", /^tfpx_pins = \{\}$/m],
  ["staging.tfvars.json", '{\n  "id": 200\n}\n', /"tfpx_pins": \{\}/],
])("a pin of the deployment without a variable file stays out of %s", async (name, text, emptyTable) => {
  const main = variable("id", 100) + vm('"alder"', "vm", "  vm_id     = var.id\n");
  const { status, edits, site, before } = await afterMove({ "main.tf": main, [name]: text });
  expect([status, edits]).toEqual([0, ["pin"]]);
  expect(site.files()[name]).toMatch(emptyTable);
  site.cluster.move(100, "alder");
  expect((await site.run(["sync-nodes"])).status).toBe(0);
  expect(site.files()).toEqual(before);
});

test.each([
  ["needs", undefined, "expression"],
  ["has a default for", '"cedar"', "value"],
])("another root module %s the variable that our variable file sets", async (_, fallback, edit) => {
  const files = {
    "main.tf": variable("node") + vm("var.node"),
    "prod.tfvars": 'node = "alder"\n',
    "edge/main.tf": variable("node", fallback) + vm("var.node", "edge"),
  };
  expect((await afterMove(files, { flags: ["--var-file=prod.tfvars"] })).edits).toEqual([edit]);
});

describe("a sensitive node whose pin goes from a variable file into a module", () => {
  const address = (index) => `module.a.${VM}[${index}]`;
  const guests = Object.fromEntries(
    [0, 1].map((index) => [address(index), { node: "alder", sensitive: ["node_name"] }]),
  );
  const files = (node) => ({
    "main.tf": `${variable("id")}module "a" {\n  source = "./guest"\n  node = sensitive("alder")\n  id = var.id\n}\n`,
    "guest/main.tf":
      variable("node") + variable("id") + vm(node, "vm", "  count = 2\n  vm_id = var.id + count.index\n"),
    "prod.tfvars": "id = 100\n",
    "staging.tfvars": "id = 200\n",
  });
  const options = { guests, flags: ["--var-file=prod.tfvars"] };

  test("keeps its mark", async () => {
    const { status, site } = await afterMove(files("var.node"), options);
    expect([status, site.files()["guest/main.tf"]]).toEqual([
      0,
      expect.stringContaining("sensitive(lookup(var.tfpx_pins"),
    ]);
  });

  test("is declined if a lookup that is already there would lose the mark", async () => {
    const given = files(`lookup(var.tfpx_pins, "${VM}[\${count.index}]", var.node)`);
    given["guest/main.tf"] += variable("tfpx_pins", "{}");
    expect(await afterMove(given, options)).toMatchObject({ status: 2, outcome: "nothing" });
  });
});

test("a program is given the configuration file that holds the node", async () => {
  const files = {
    "nodes.tf": variable("node", '"alder"'),
    "main.tf": `${vm("var.node")}data "external" "read" {\n  program = ["read", "\${path.module}/nodes.tf"]\n}\n`,
  };
  expect((await afterMove(files)).edits).toEqual(["expression"]);
});

test.each([
  [`provisioner "local-exec" {\n    command = ${VM}.node_name\n  }`, 0],
  [`connection {\n    host = ${VM}.node_name\n  }`, 0],
  [`input = ${VM}.node_name\n  lifecycle {\n    ignore_changes = [input]\n  }`, 0],
  [`input = ${VM}.node_name`, 2],
])("only a reader that a plan shows is a side effect: %j", async (body, status) => {
  expect((await afterMove({ "main.tf": vm('"alder"') + data("reader", body) })).status).toBe(status);
});

describe("a guest that takes its node from the moved one, and has stayed", () => {
  const guests = { [VM]: "alder", [OTHER]: "alder" };
  const main = vm('"alder"') + vm(`${VM}.node_name`, "other");

  test("is pinned until the two are together again", async () => {
    const { status, fixes, site, before } = await afterMove({ "main.tf": main }, { guests });
    expect([status, fixes]).toMatchObject([0, [{ to: "birch" }, { address: OTHER, to: "alder", edit: "pin" }]]);
    expect(await site.json(["status"])).toMatchObject({ status: 0, warnings: [] });
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, outcome: "nothing" });
    site.cluster.move(100, "alder");
    expect((await site.run(["sync-nodes"])).status).toBe(0);
    expect(site.files()).toEqual(before);
  });

  test("loses its pin by undo", async () => {
    const { site, before } = await afterMove({ "main.tf": main }, { guests });
    expect((await site.run(["undo"])).status).toBe(0);
    expect(site.files()).toEqual(before);
  });

  test.each([
    ["with --no-pins", "", ["--no-pins"]],
    ["if another reader stands in the way", data("reader", `input = ${VM}.node_name`), []],
  ])("is not pinned %s", async (_, more, flags) => {
    expect(await afterMove({ "main.tf": main + more }, { guests, flags })).toMatchObject({
      status: 2,
      outcome: "nothing",
    });
  });
});

describe("Telmate's attributes that contain the node", () => {
  const ADDRESS = "proxmox_vm_qemu.vm";
  const main = 'resource "proxmox_vm_qemu" "vm" {\n  target_node = "alder"\n}\n';
  const guests = { [ADDRESS]: "alder" };

  test("a trigger on current_node is a side effect", async () => {
    const files = { "main.tf": main + data("reader", `triggers_replace = ${ADDRESS}.current_node`) };
    expect(await afterMove(files, { guests })).toMatchObject({ status: 2, problems: [{ code: "side-effects" }] });
  });

  test.each([
    [`${ADDRESS}.id`, "birch/qemu/100"],
    ['"alder/qemu/100"', "alder/qemu/100"],
  ])("a trigger on %s ends as %s, and its other values are not shown", async (id, expected) => {
    const reader = `resource "null_resource" "setup" {\n  triggers = { id = ${id}, other = "hunter2" }\n}\n`;
    const resources = [
      { address: "null_resource.setup", attributes: { triggers: { id: "alder/qemu/100", other: "hunter2" } } },
    ];
    const { site, status, warnings, diff } = await afterMove({ "main.tf": main + reader }, { guests, resources });
    expect([status, warnings, site.stored("setup").triggers]).toEqual([0, [], { id: expected, other: "hunter2" }]);
    expect(diff).not.toContain("hunter2");
  });
});
