import { expect, test } from "vitest";
import { containerResource, vmResource } from "../providers-live/support/examples.ts";
import { BPG, TELMATE } from "../providers-live/support/providers.ts";
import { codesOf, site, vmidsOf } from "./support.ts";

const [VM, CT] = ["proxmox_virtual_environment_vm", "proxmox_virtual_environment_container"];
const withoutVmid = (label, name) => vmResource(BPG, { label, name: `"${name}"`, vmid: "null" });

test("status points out what exists but is not in state, and --missing attaches it", async () => {
  const main = vmResource(BPG) + withoutVmid("named", "Named") + vmResource(BPG, { label: "new", vmid: 150 });
  const guests = [
    { vmid: 101, name: "vm" },
    { vmid: 140, name: "named" },
  ];
  const { json, resources } = await site({ provider: BPG, files: { "main.tf": main }, guests });
  const before = await json(["status"]);
  expect([before.status, vmidsOf(before.missing), codesOf(before.problems)]).toEqual([
    2,
    [101, 140],
    ["not-in-state", "not-in-state"],
  ]);
  expect(await json(["status", `${VM}.named`])).toMatchObject({
    status: 2,
    missing: [{ address: `${VM}.named`, cluster: "alder" }],
  });
  expect(await json(["import", "--all"])).toMatchObject({ status: 2, outcome: "nothing" });

  expect(vmidsOf((await json(["import", "--missing"])).imported)).toEqual([101, 140]);
  expect(resources()[0].instances[0].attributes).toMatchObject({
    id: "101",
    clone: [{ vm_id: 9000, full: true, retries: 1 }],
  });
  expect(await json(["status"])).toMatchObject({ status: 0, missing: [] });
  expect(await json(["import", "--missing"])).toMatchObject({ status: 0, outcome: "nothing" });
});

test("a setting that the guest lacks does not enter state from its block", async () => {
  const extra = 'ipconfig0 = "ip=dhcp"\n  ipconfig1 = "ip=dhcp"';
  const { json, resources } = await site({
    provider: TELMATE,
    files: { "main.tf": vmResource(TELMATE, { extra }) },
    guests: [{ vmid: 101, name: "vm", config: { ipconfig1: "ip=dhcp" } }],
  });
  expect((await json(["import", "--missing"])).status).toBe(0);
  expect(resources()[0].instances[0].attributes).toMatchObject({ ipconfig0: "", ipconfig1: "ip=dhcp" });
  expect(JSON.stringify(await json(["sync", "--dry-run"]))).not.toContain("ipconfig");
});

test("a name that fits several guests, or a guest that fits several blocks, attaches nothing", async () => {
  const main =
    withoutVmid("twin", "twin") +
    withoutVmid("a", "one") +
    withoutVmid("b", "one") +
    containerResource(BPG, { vmid: 104 });
  const guests = ["twin", "twin", "one", "ct"].map((name, index) => ({ vmid: 101 + index, name }));
  const { json, resources } = await site({ provider: BPG, files: { "main.tf": main }, guests });
  const { status, problems } = await json(["import", "--missing"]);
  expect([status, codesOf(problems), resources()]).toEqual([
    2,
    ["ambiguous", "vmid-taken", "ambiguous", "ambiguous"],
    [],
  ]);
  expect((await json(["import", "--vmid", "102", "--to", `${VM}.twin`])).status).toBe(0);
  expect(resources()[0].instances[0].attributes.id).toBe("102");
});

test("--to reaches into a module under for_each, corrects the node, and is undone whole", async () => {
  const files = {
    "ct/main.tf": `variable "node" {}\nvariable "vmid" {}\n${containerResource(BPG, { node: "var.node", vmid: "var.vmid" })}`,
    "main.tf": `module "ct" {\n  source   = "./ct"\n  for_each = { 201 = "alder", 202 = "alder" }\n  node     = each.value\n  vmid     = each.key\n}\n`,
  };
  const root = await site({ provider: BPG, files, guests: [{ vmid: 202, type: "lxc", name: "ct", node: "cedar" }] });
  const argv = ["import", "--vmid", "202", "--to", `module.ct["202"].${CT}.ct`];
  expect((await root.run(argv)).status).toBe(0);
  expect(root.files()["main.tf"]).toContain('{ 201 = "alder", 202 = "cedar" }');
  expect(root.resources()).toMatchObject([
    { module: 'module.ct["202"]', instances: [{ attributes: { node_name: "cedar", vm_id: 202 } }] },
  ]);
  expect(await root.json(argv)).toMatchObject({ status: 0, outcome: "nothing" });
  await root.run(["undo"]);
  expect([root.files()["main.tf"], root.resources()]).toEqual([files["main.tf"], []]);
});

test.each([
  ["102", `${VM}.vm`, "has VMID 101"],
  ["201", `${VM}.named`, "is a container"],
  ["101", `${VM}.nothing`, "is not a VM or container of this configuration"],
])("--vmid %s --to %s is refused", async (vmid, address, message) => {
  const guests = [{ vmid: 101 }, { vmid: 102 }, { vmid: 201, type: "lxc" }];
  const { run, resources } = await site({
    provider: BPG,
    files: { "main.tf": vmResource(BPG) + withoutVmid("named", "x") },
    guests,
  });
  expect(await run(["import", "--vmid", vmid, "--to", address])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
  expect(resources()).toEqual([]);
});

test("a guest is never given a second address", async () => {
  const { run } = await site({
    provider: BPG,
    files: { "main.tf": vmResource(BPG) + withoutVmid("other", "vm") },
    guests: [{ vmid: 101, name: "vm" }],
  });
  await run(["import", "--vmid", "101", "--to", `${VM}.vm`]);
  expect((await run(["import", "--vmid", "101", "--to", `${VM}.other`])).stderr).toContain(
    `already in state, as ${VM}.vm`,
  );
  expect((await run(["import", "--missing"])).stdout).toContain("Nothing to import.");
});

test("an unknown creation-only argument keeps a guest out of state, unless the block ignores it", async () => {
  const block = (label, vmid, extra) =>
    containerResource(BPG, { label, vmid, extra }).replace(/"local:vztmpl.*"/, "terraform_data.image.id");
  const main = `resource "terraform_data" "image" {}\n${block("a", 201)}${block("b", 202, "lifecycle { ignore_changes = [operating_system] }")}`;
  const guests = [201, 202].map((vmid) => ({ vmid, type: "lxc", name: vmid === 201 ? "a" : "b" }));
  const { json } = await site({ provider: BPG, files: { "main.tf": main }, guests });
  const { status, imported, problems } = await json(["import", "--missing"]);
  expect([status, vmidsOf(imported), codesOf(problems)]).toEqual([2, [202], ["unknown-argument"]]);
});

test("H6: a guest of another name is attached only by --to, which says so", async () => {
  const guests = [{ vmid: 101, name: "payroll-db" }];
  const { json, resources } = await site({ provider: BPG, files: { "main.tf": vmResource(BPG) }, guests });
  const { status, missing, problems } = await json(["status"]);
  expect([status, missing, codesOf(problems)]).toEqual([2, [], ["vmid-taken"]]);
  expect(problems[0].cures[0]).toMatchObject({ text: /choose another VMID/, steps: [{ kind: "edit", text: "102" }] });
  expect([(await json(["import", "--missing"])).status, resources()]).toEqual([2, []]);
  const { warnings } = await json(["import", "--vmid", "101", "--to", `${VM}.vm`]);
  expect(codesOf(warnings)).toContain("name-differs");
});

test("a clone's source may be another guest that is being attached", async () => {
  const main = vmResource(BPG, { label: "base", vmid: 9001 }) + vmResource(BPG).replace("9000", `${VM}.base.id`);
  const { run, resources } = await site({
    provider: BPG,
    files: { "main.tf": main },
    guests: [
      { vmid: 101, name: "vm" },
      { vmid: 9001, name: "base" },
    ],
  });
  expect((await run(["import", "--missing"])).status).toBe(0);
  expect(resources()[1].instances[0].attributes.clone[0].vm_id).toBe("9001");
});

test("a password reaches state, and neither the output, the journal nor a saved change", async () => {
  const files = { "main.tf": containerResource(TELMATE, { extra: 'password = "hunter2"' }) };
  const root = await site({ provider: TELMATE, files, guests: [{ vmid: 201, type: "lxc", name: "ct" }] });
  expect(await root.run(["import", "--missing", "--out", "change.json"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("secret"),
  });
  const { output } = await root.run(["import", "--missing"]);
  expect(root.resources()[0].instances[0].attributes.password).toBe("hunter2");
  expect(output + root.journal()).not.toContain("hunter2");
  expect((await root.run(["undo"])).status).toBe(0);
  expect(root.resources()).toEqual([]);
});

test("a template is attached by name only to a block that makes a template", async () => {
  const base = vmResource(BPG, { label: "base", name: '"base"', vmid: "null", extra: "template = true\n" });
  const guests = ["debian", "base"].map((name, index) => ({ vmid: 9000 + index, name, template: true }));
  const { json } = await site({ provider: BPG, files: { "main.tf": withoutVmid("new", "debian") + base }, guests });
  expect(vmidsOf((await json(["import", "--missing"])).imported)).toEqual([9001]);
});

test("a guest that awaits an import block is given to no other block", async () => {
  const main = `${vmResource(BPG)}${withoutVmid("other", "vm")}import {\n  to = ${VM}.vm\n  id = "alder/101"\n}\n`;
  const guests = [{ vmid: 101, name: "vm" }];
  const { json, run, resources } = await site({ provider: BPG, files: { "main.tf": main }, guests });
  expect(await json(["status"])).toMatchObject({ status: 0, missing: [] });
  expect(await json(["import", "--missing"])).toMatchObject({ status: 0, outcome: "nothing" });
  expect(await json(["import", "--all"])).toMatchObject({ outcome: "nothing", skipped: [{ reason: "awaits-apply" }] });
  expect((await run(["import", "--vmid", "101", "--to", `${VM}.other`])).stderr).toContain(`block, for ${VM}.vm`);
  expect(resources()).toEqual([]);
});
