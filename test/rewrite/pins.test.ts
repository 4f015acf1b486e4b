import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { estate } from "../support/estate.ts";
import { writeTree } from "../support/tree.ts";

const workers = (count, node = '"alder"') => `resource "proxmox_vm_qemu" "worker" {
  count       = ${count}
  target_node = ${node}
}
`;
const worker = (index) => `proxmox_vm_qemu.worker[${index}]`;
const three = { [worker(0)]: "alder", [worker(1)]: "alder", [worker(2)]: "alder" };

async function pinned(options = {}) {
  const site = await estate({ files: { "main.tf": workers(3) }, guests: three, ...options });
  const original = site.files();
  site.move({ [worker(2)]: "birch" });
  expect((await site.json(["sync-nodes", ...(options.flags ?? [])])).fixes).toMatchObject([{ edit: "pin" }]);
  return {
    ...site,
    original,
    edit: (path, from, to) => writeTree(site.top, { [path]: site.files()[path].replace(from, to) }),
  };
}

describe("a pin", () => {
  test("changes in one entry when its guest moves on", async () => {
    const site = await pinned();
    site.move({ [worker(0)]: "birch" });
    await site.run(["sync-nodes"]);
    const before = site.files();
    site.move({ [worker(2)]: "cedar" });
    await site.run(["sync-nodes"]);
    expect(site.files()).toEqual({
      ...before,
      "tfpx_pins.tf": before["tfpx_pins.tf"].replace('[2]" = "birch"', '[2]" = "cedar"'),
    });
  });

  test("goes with its wrapper and its file when the guest returns", async () => {
    const site = await pinned();
    site.move({ [worker(2)]: "alder" });
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, fixes: [{ edit: "unpin", state: true }] });
    expect(site.files()).toEqual(site.original);
  });

  test("goes when its guest leaves the configuration", async () => {
    const site = await pinned();
    site.edit("main.tf", "= 3", "= 2");
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, unpinned: [worker(2)] });
    expect(site.files()).toEqual({ "main.tf": workers(2) });
  });

  test("stays while the instances are unknown", async () => {
    const site = await pinned();
    site.edit("main.tf", "= 3", "= var.size");
    writeTree(site.top, { "variables.tf": 'variable "size" {}\n' });
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, outcome: "nothing" });
  });

  test("gives way to the shared value once all its guests are on one node", async () => {
    const site = await pinned();
    site.move({ [worker(0)]: "birch", [worker(1)]: "birch" });
    await site.run(["sync-nodes"]);
    expect(site.files()).toEqual({ "main.tf": workers(3, '"birch"') });
  });

  test("keeps comments that people add to its file", async () => {
    const site = await pinned();
    site.edit("tfpx_pins.tf", "locals {", "# Ask before you touch.\nlocals {");
    site.move({ [worker(2)]: "alder" });
    await site.run(["sync-nodes"]);
    expect(site.files()["tfpx_pins.tf"]).toMatch(/^# Pins .*\n\n# Ask before you touch.\n$/);
  });

  test("is shown by status, which says when it hides a new value", async () => {
    const site = await pinned();
    expect((await site.run(["status"])).stdout).toMatch(
      /worker\[2] +102 +birch \(pinned\) +birch +birch +keep its node/,
    );
    site.edit("main.tf", '"alder"', '"cedar"');
    const { guests, warnings } = await site.json(["status"]);
    expect(guests[2].pin).toEqual({ underneath: "cedar", hidesChange: true });
    expect(warnings).toMatchObject([{ code: "pin-hides-value", address: worker(2), location: "tfpx_pins.tf:6" }]);
  });

  test("never overwrites a value that the owner changed underneath it", async () => {
    const site = await estate({
      files: { "main.tf": workers(2) },
      guests: { [worker(0)]: "alder", [worker(1)]: "alder" },
    });
    site.move({ [worker(0)]: "birch", [worker(1)]: "cedar" });
    await site.run(["sync-nodes"]);
    writeTree(site.top, { "main.tf": site.files()["main.tf"].replace('"alder"', '"dogwood"') });
    site.move({ [worker(1)]: "birch" });
    await site.run(["sync-nodes"]);
    expect(site.files()["main.tf"]).toContain('"dogwood"');
  });

  test("is removed by --unpin, which says what the plan will do and leaves state alone", async () => {
    const site = await pinned();
    const state = site.stateText();
    const { status, stdout } = await site.run(["sync-nodes", "--unpin", worker(2)]);
    expect(stdout).toContain("without its pin the configuration says alder, and the plan would migrate.");
    expect([status, site.files(), site.stateText()]).toEqual([0, site.original, state]);
    expect((await site.run(["sync-nodes", "--unpin", worker(2)])).stderr).toContain("has no pin");
  });

  test("of another workspace is neither used nor removed", async () => {
    const site = await pinned({ env: { TF_WORKSPACE: "prod" } });
    site.edit("tfpx_pins.tf", "  }\n", '    "lab/proxmox_vm_qemu.worker[0]" = "cedar"\n  }\n');
    site.move({ [worker(2)]: "alder" });
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, unpinned: [] });
    expect(site.files()["tfpx_pins.tf"]).toMatch(/\{\n {4}"lab\/proxmox_vm_qemu.worker\[0]" = "cedar"\n {2}\}/);
    expect(site.files()["main.tf"]).toContain("lookup(local.tfpx_pins");
  });

  test("keeps a module's wrapper while another root module has a pin there", async () => {
    const call = 'module "pool" {\n  source = "../pool"\n}\n';
    const guests = Object.fromEntries(Object.entries(three).map(([address, node]) => [`module.pool.${address}`, node]));
    const site = await estate({
      files: { "a/main.tf": call, "b/main.tf": call, "pool/main.tf": workers(3) },
      guests,
      directory: "a",
    });
    site.move({ [`module.pool.${worker(0)}`]: "birch" });
    await site.run(["sync-nodes"]);
    const { "a/main.tf": main, "a/tfpx_pins.tf": pins, "pool/main.tf": wrapped } = site.files();
    writeTree(join(site.top, "b"), { "main.tf": main, "tfpx_pins.tf": pins });
    site.move({ [`module.pool.${worker(0)}`]: "alder" });
    await site.run(["sync-nodes"]);
    expect(site.files()).toMatchObject({ "pool/main.tf": wrapped, "b/tfpx_pins.tf": pins });
    expect(site.files()).not.toHaveProperty(["a/tfpx_pins.tf"]);
  });

  test("quotes keys and nodes as text", async () => {
    const key = 'a"$${b}%%{c}\\\\ é';
    const main = `resource "proxmox_vm_qemu" "vm" {\n  for_each    = toset(["${key.replace('"', '\\"')}", "plain"])\n  target_node = "alder"\n}\n`;
    const address = `proxmox_vm_qemu.vm["${key.replace('"', '\\"')}"]`;
    const guests = { [address]: "alder", 'proxmox_vm_qemu.vm["plain"]': "alder" };
    const site = await estate({ files: { "main.tf": main }, guests, cluster: { nodes: ["alder", "${x}"] } });
    site.move({ [address]: "${x}" });
    expect((await site.run(["sync-nodes"])).status).toBe(0);
    expect(site.files()["tfpx_pins.tf"]).toContain('"proxmox_vm_qemu.vm[a\\"$${b}%%{c}\\\\ é]" = "$${x}"');
    expect((await site.run(["status"])).status).toBe(0);
  });
});

const ESTATE = {
  "main.tf": `variable "usual" {
  default = "alder"
}

variable "apps" {
  type    = map(object({ node = optional(string) }))
  default = { a = {}, b = { node = "birch" } }
}

${workers(2, "var.usual")}
resource "proxmox_vm_qemu" "single" {
  target_node = var.usual # the usual place
}

resource "proxmox_vm_qemu" "app" {
  for_each    = var.apps
  target_node = coalesce(each.value.node, "cedar")
}

resource "proxmox_vm_qemu" "spread" {
  count       = 2
  target_node = element(["alder", "birch"], count.index)
}

module "pool" {
  source   = "./pool"
  for_each = toset(["x", "y"])
  node     = "cedar"
}

module "one" {
  source = "./one"
  count  = 2
  node   = "birch"
}
`,
  "pool/main.tf": `variable "node" {}\n\n${workers(2, "var.node")}`,
  "one/main.tf": 'variable "node" {}\n\nresource "proxmox_lxc" "this" {\n  target_node = var.node\n}\n',
};

const HOMES = {
  [worker(0)]: "alder",
  [worker(1)]: "alder",
  "proxmox_vm_qemu.single": "alder",
  'proxmox_vm_qemu.app["a"]': "cedar",
  'proxmox_vm_qemu.app["b"]': "birch",
  "proxmox_vm_qemu.spread[0]": "alder",
  "proxmox_vm_qemu.spread[1]": "birch",
  ...Object.fromEntries(
    ["x", "y"].flatMap((key) => [0, 1].map((index) => [`module.pool["${key}"].${worker(index)}`, "cedar"])),
  ),
  "module.one[0].proxmox_lxc.this": "birch",
  "module.one[1].proxmox_lxc.this": "birch",
};

test.each([1, 2])(
  "50 rounds of random moves are all followed, and going home leaves no pin (seed %i)",
  async (seed) => {
    const site = await estate({ files: ESTATE, guests: HOMES });
    const moves = fc.dictionary(fc.constantFrom(...Object.keys(HOMES)), fc.constantFrom("alder", "birch", "cedar"), {
      minKeys: 1,
      maxKeys: 8,
    });
    for (const round of [...fc.sample(moves, { seed, numRuns: 50 }), HOMES]) {
      site.move(round);
      expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, problems: [] });
      const { guests } = await site.json(["status"]);
      expect(
        guests.filter(({ configuration, state, cluster }) => configuration !== cluster || state !== cluster),
      ).toEqual([]);
      const text = Object.values(site.files()).join("");
      expect(text).not.toMatch(/lookup\(.*lookup\(/);
      expect(text.match(/# pinned by tfpx/g) ?? []).toHaveLength(guests.filter(({ pin }) => pin).length);
      expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, outcome: "nothing" });
    }
    expect(Object.keys(site.files()).sort()).toEqual(Object.keys(ESTATE).sort());
    expect(Object.values(site.files()).join("")).not.toContain("tfpx");
  },
);
