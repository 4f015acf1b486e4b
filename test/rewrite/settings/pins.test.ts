import { expect, test } from "vitest";
import { estate } from "../../support/estate.ts";
import { DB, each, rootModule, set, tags, WEB } from "./support.ts";

const BODY = `  on   = true
  tags = ["a"]

  memory {
    size = 2048
  }

  dynamic "net" {
    for_each = ["b0", "b1"]
    content {
      bridge = net.value
    }
  }`;
const shared = { "main.tf": each(BODY, 'toset(["db", "web"])') };
const changed = [
  set("on", false),
  tags(["a", "b"]),
  set("memory[0].size", 4096),
  set("net[1].bridge", "x"),
  set("new", 1),
  set("memory[0].free", 512),
];
const back = [
  set("on", true),
  tags(["a"]),
  set("memory[0].size", 2048),
  set("net[1].bridge", "b1"),
  set("new", null),
  set("memory[0].free", null),
];

test("pins hold booleans, lists, numbers, nested arguments and those that are not written", async () => {
  const { files, said } = await rootModule(shared)({ [WEB]: changed });
  expect(said).toEqual(changed.map(() => "pinned"));
  expect(files["tfpx_pins.tf"].split("\n").filter((line) => line.includes('" = '))).toEqual([
    '    "x_vm.vm[web].on" = false',
    '    "x_vm.vm[web].tags" = ["a", "b"]',
    '    "x_vm.vm[web].memory[0].size" = 4096',
    '    "x_vm.vm[web].net[1].bridge" = "x"',
    '    "x_vm.vm[web].new" = 1',
    '    "x_vm.vm[web].memory[0].free" = 512',
  ]);
  expect(files["main.tf"]).toContain(
    'lookup(local.tfpx_pins, "x_vm.vm[${each.key}].net[${net.key}].bridge", net.value)',
  );
  expect(files["main.tf"]).toContain('free = lookup(local.tfpx_pins, "x_vm.vm[${each.key}].memory[0].free", null)');
});

test.for([
  ["in the root module", shared, ""],
  [
    "in a module",
    { "main.tf": 'module "m" {\n  source = "./m"\n  count  = 2\n}\n', "m/main.tf": shared["main.tf"] },
    "module.m[1].",
  ],
])("pins %s change, are shared with a sibling, and go without a trace", async ([, files, prefix]) => {
  const edit = rootModule(files);
  const [web, db] = [prefix + WEB, prefix + DB];
  await edit({ [web]: changed });
  const { files: second } = await edit({
    [web]: [set("memory[0].size", 1024)],
    [db]: [set("memory[0].size", 512), set("new", 2)],
  });
  expect(
    Object.values(second)
      .join("")
      .match(/\.size", 2048\)|\.size" = \d+/g)
      .sort(),
  ).toEqual(['.size" = 1024', '.size" = 512', '.size", 2048)']);
  expect(await edit({ [web]: back, [db]: [set("memory[0].size", 2048), set("new", null)] })).toEqual({
    files,
    said: Array(8).fill("pin removed"),
  });
});

test("a pin goes on the argument of a module call, and leaves the module alone", async () => {
  const module =
    'variable "size" {}\nvariable "tags" {}\nresource "x_vm" "vm" {\n  size = var.size.mb\n  cpus = var.size.cpus\n  tags = var.tags\n}\n';
  const call =
    'module "m" {\n  source = "./m"\n  count  = 2\n  size   = { mb = 1, cpus = 1 }\n  tags   = concat(["a"])\n}\n';
  const edits = [set("size", 2), set("cpus", 2), tags(["b"])];
  const { files, said } = await rootModule({ "main.tf": call, "m/main.tf": module })({ "module.m[0].x_vm.vm": edits });
  expect([said, files["m/main.tf"]]).toEqual([["pinned", "pinned", "pinned"], module]);
});

test("the note of a pin does not repeat a sensitive value", async () => {
  const files = {
    "main.tf": `variable "text" {\n  sensitive = true\n}\n${each("  text = var.text", 'toset(["db", "web"])')}`,
    "terraform.tfvars": 'text = "hunter2"\n',
  };
  const edited = await rootModule(files)({ [WEB]: [{ ...set("text", "x"), sensitive: true }] });
  expect([edited.said, edited.files["tfpx_pins.tf"].includes("hunter2")]).toEqual([["pinned"], false]);
});

test("sync-nodes adds and removes a node's pin beside those of settings, and leaves them as they are", async () => {
  const main =
    'resource "proxmox_vm_qemu" "vm" {\n  count       = 2\n  target_node = "alder"\n  memory      = 512\n  tags        = "a"\n}\n';
  const [first, second] = ["proxmox_vm_qemu.vm[0]", "proxmox_vm_qemu.vm[1]"];
  const { files } = await rootModule({ "main.tf": main })({ [first]: [set("memory", 1024), set("onboot", true)] });
  const site = await estate({ files, guests: { [first]: "alder", [second]: "alder" } });
  site.move({ [first]: "birch" });
  expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, fixes: [{ edit: "pin" }], unpinned: [] });
  expect(site.files()["tfpx_pins.tf"].match(/vm\[0\].*/g)).toEqual([
    'vm[0].memory" = 1024',
    'vm[0].onboot" = true',
    'vm[0]" = "birch"',
  ]);
  site.move({ [first]: "alder" });
  await site.run(["sync-nodes"]);
  expect(site.files()).toEqual(files);
});
