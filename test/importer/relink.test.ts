import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { estate } from "../support/estate.ts";
import { BPG_CONTAINER, BPG_VM, describeGuests, stateOf } from "../support/states.ts";

const HA = "proxmox_virtual_environment_haresource";
const [A, B] = [`${BPG_VM}.a`, `${BPG_VM}.b`];
const MAC = "02:00:00:00:00:01";
const UUID = "11111111-1111-4111-8111-111111111111";
const CARD = { net0: `virtio=${MAC},bridge=vmbr0` };

const vm = (label, { vmid = 100, name = '"guest-0"', extra = "" } = {}) =>
  `resource "${BPG_VM}" "${label}" {\n  node_name = "alder"\n  vm_id     = ${vmid}\n  name      = ${name}\n${extra}}\n`;
const ha = (repetition, vmid) => `resource "${HA}" "a" {\n  ${repetition}\n  resource_id = "vm:\${${vmid}}"\n}\n`;
const haEntry = (key, vmid) => ({ address: `${HA}.a[${key}]`, attributes: { resource_id: `vm:${vmid}` } });

/** `{address: id}` of all that state has. */
function idsIn(site) {
  const entries = JSON.parse(site.stateText()).resources.flatMap(({ module, type, name, instances }) =>
    instances.map(({ index_key: key, attributes }) => [
      [module, type, name].filter(Boolean).join(".") + (key === undefined ? "" : `[${JSON.stringify(key)}]`),
      attributes.id ?? attributes.resource_id,
    ]),
  );
  return Object.fromEntries(entries);
}

async function expectDeclined(site, code) {
  const before = [site.files(), site.stateText()];
  const report = await site.json(["relink"]);
  expect(report).toMatchObject({ status: 2, outcome: "nothing", links: [] });
  expect(new Set(report.problems.map((each) => each.code))).toEqual(new Set([code]));
  expect([site.files(), site.stateText()]).toEqual(before);
}

const movedBlock = (from, to) => `moved {\n  from = ${from}\n  to   = ${to}\n}\n`;
const TWO = { [`${A}[0]`]: "alder", [`${A}[1]`]: "alder" };
const BY_INDEX = { vmid: "100 + count.index", name: '"guest-${count.index}"', extra: "  count = 2\n" };

test("count to for_each gives moved blocks for the guests and their HA resources, and leaves state alone", async () => {
  const each = "for_each = { x = 1, y = 0 }";
  const main =
    vm("a", { vmid: "100 + each.value", name: '"guest-${each.value}"', extra: `  ${each}\n` }) +
    ha(each, `${A}[each.key].id`);
  const site = await estate({ files: { "main.tf": main }, guests: TWO, resources: [haEntry(0, 100), haEntry(1, 101)] });
  const state = site.stateText();
  const { status, output } = await site.run(["relink"]);
  expect(status, output).toBe(0);
  expect(output).toContain(`${A}["x"] (101) was ${A}[1]: it has the same VMID and name`);
  expect(site.files()["moved.tf"]).toBe(
    [
      movedBlock(`${A}[1]`, `${A}["x"]`),
      movedBlock(`${A}[0]`, `${A}["y"]`),
      movedBlock(`${HA}.a[0]`, `${HA}.a["y"]`),
      movedBlock(`${HA}.a[1]`, `${HA}.a["x"]`),
    ].join("\n"),
  );
  expect(site.stateText()).toBe(state);
  expect((await site.run(["relink"])).output).toContain("Nothing to relink: 2 guests checked.");
});

test("a renamed resource or module gets one block, with the file's line endings", async () => {
  const files = {
    "main.tf": `${vm("b", BY_INDEX)}module "new" {\n  source = "./db"\n}\n`,
    "db/main.tf": `${vm("a", { vmid: 102, name: '"guest-2"' })}resource "terraform_data" "note" {}\n`,
    "moved.tf": "# Moves\r\n",
  };
  const resources = [{ address: "module.old.terraform_data.note", attributes: { id: "note" } }];
  const site = await estate({ files, guests: { ...TWO, [`module.old.${A}`]: "alder" }, resources });
  expect((await site.run(["relink"])).status).toBe(0);
  const blocks = `# Moves\n\n${movedBlock(A, B)}\n${movedBlock("module.old", "module.new")}`;
  expect(site.files()["moved.tf"]).toBe(blocks.replaceAll("\n", "\r\n"));
});

test("a list that lost its first element moves entries in state, and undo brings their secrets back", async () => {
  const extra = "  count = length(local.ids)\n";
  const main =
    "locals {\n  ids = [1, 2]\n}\n" +
    vm("a", { vmid: "100 + local.ids[count.index]", name: '"guest-${local.ids[count.index]}"', extra }) +
    ha("count = length(local.ids)", "100 + local.ids[count.index]") +
    'resource "terraform_data" "unrelated" {\n  count = 3\n}\n';
  const guests = Object.fromEntries(
    [0, 1, 2].map((index) => [`${A}[${index}]`, { node: "alder", attributes: { password: `hunter-${index}` } }]),
  );
  const resources = [0, 1, 2].flatMap((index) => [
    haEntry(index, 100 + index),
    { address: `terraform_data.unrelated[${index}]`, attributes: { id: `u${index}` } },
  ]);
  const site = await estate({ files: { "main.tf": main }, guests, resources });
  const before = idsIn(site);
  // One address brings along those that must make room for it.
  const report = await site.json(["relink", `${A}[2]`]);
  expect(report).toMatchObject({ status: 0, files: [], warnings: [{ code: "no-block", address: `${A}[3]` }] });
  expect(idsIn(site)).toEqual({
    ...Object.fromEntries(Object.entries(before).filter(([address]) => address.includes("unrelated"))),
    [`${A}[0]`]: "101",
    [`${A}[1]`]: "102",
    [`${A}[3]`]: "100",
    [`${HA}.a[0]`]: "vm:101",
    [`${HA}.a[1]`]: "vm:102",
    [`${HA}.a[3]`]: "vm:100",
  });
  expect(JSON.stringify(report) + readFileSync(join(site.cwd, ".tfpx/000001.json"), "utf8")).not.toContain("hunter");
  expect((await site.run(["undo"])).status).toBe(0);
  expect(idsIn(site)).toEqual(before);
  expect(
    site
      .stateText()
      .match(/hunter-\d/g)
      .sort(),
  ).toEqual(["hunter-0", "hunter-1", "hunter-2"]);
});

test.for([
  ["two blocks fit one guest", vm("b", { vmid: null }) + vm("c", { vmid: null }), { [A]: "alder" }],
  [
    "two guests fit one block",
    vm("b", { vmid: null }),
    { [A]: "alder", [`${BPG_VM}.z`]: { node: "alder", name: "guest-0" } },
  ],
  ["the name agrees and the VMID does not", vm("b", { vmid: 150 }), { [A]: "alder" }],
  ["the VMID agrees and the name does not", vm("b", { name: '"other"' }), { [A]: "alder" }],
  ["names shift along fixed VMIDs", vm("a", { ...BY_INDEX, name: '"guest-${1 - count.index}"' }), TWO],
])("nothing is written when %s", async ([, main, guests]) => {
  await expectDeclined(await estate({ files: { "main.tf": main }, guests }), "ambiguous");
});

test("a guest that is renamed in place does not go to the new block that takes its name", async () => {
  const main = vm("a", { vmid: null, name: '"retired"' }) + vm("b", { vmid: null });
  const site = await estate({ files: { "main.tf": main }, guests: { [A]: "alder" } });
  expect(await site.json(["relink"])).toMatchObject({ status: 0, outcome: "nothing" });
});

/** VM 100 is in state with a UUID and a MAC address, and the cluster has these guests in its place. */
async function restored(guests, files = { "main.tf": vm("a") }, rest = {}) {
  const attributes = { vm_id: 100, smbios: [{ uuid: UUID }], network_device: [{ mac_address: MAC }] };
  const site = await estate({ files, guests: { [A]: { node: "alder", attributes } }, cluster: { guests }, ...rest });
  site.cluster.removeGuest(100);
  return site;
}

const copy = (vmid, more) => ({ vmid, name: "guest-0", config: { ...CARD, smbios1: `uuid=${UUID}` }, ...more });

test("a guest that was renamed in the configuration and restored on another node is followed in one change", async () => {
  const site = await restored([copy(150, { node: "birch" })], { "main.tf": vm("b") });
  const before = [site.files(), idsIn(site)];
  expect(await site.json(["relink"])).toMatchObject({
    status: 0,
    links: [
      { address: B, cause: "refactor", was: A },
      { address: B, cause: "restore", was: 100, vmid: 150, evidence: "it has the same UUID" },
    ],
  });
  expect(site.files()["main.tf"]).toBe(vm("b", { vmid: 150 }).replace("alder", "birch"));
  expect(site.stored("a")).toMatchObject({ id: "150", vm_id: 150, node_name: "birch" });
  expect(site.cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  expect((await site.run(["undo"])).status).toBe(0);
  expect([site.files(), idsIn(site)]).toEqual(before);
});

test("a restore is declined for two copies, until the block names one", async () => {
  const site = await restored([copy(150), copy(151)]);
  await expectDeclined(site, "ambiguous");
  writeFileSync(join(site.cwd, "main.tf"), vm("a", { vmid: 151 }));
  expect(await site.json(["relink"])).toMatchObject({ status: 0, links: [{ vmid: 151 }] });
});

test("a namesake with another UUID is not the guest, even with its MAC address", async () => {
  const config = { ...CARD, smbios1: `uuid=${UUID.replace("1", "2")}` };
  await expectDeclined(await restored([copy(150, { config })]), "gone");
});

test("a restored guest that another root module has in state is left to it", async () => {
  const theirs = stateOf(describeGuests({ [B]: { node: "alder", vmid: 150 } })).replace("00000000", "11111111");
  const files = { "own/main.tf": vm("a"), "other/main.tf": vm("b", { vmid: 150 }), "other/terraform.tfstate": theirs };
  await expectDeclined(await restored([copy(150)], files, { directory: "own" }), "gone");
});

test("what reads the VMID stops a restore, unless it belongs to the guest", async () => {
  const reader = `resource "terraform_data" "dns" {\n  input = ${A}.vm_id\n}\n`;
  await expectDeclined(await restored([copy(150)], { "main.tf": vm("a") + reader }), "side-effects");
  const site = await restored([copy(150)], { "main.tf": vm("a") + ha("", `${A}.vm_id`) });
  expect(await site.json(["relink"])).toMatchObject({ problems: [], outcome: "written" });
});

test("--dry-run writes nothing, and a saved change is made only while the guest is still there", async () => {
  const site = await restored([copy(150)]);
  expect(await site.json(["relink", "--dry-run"])).toMatchObject({ status: 0, outcome: "dry-run" });
  expect(await site.json(["relink", "--out", "link.json"])).toMatchObject({ status: 0, outcome: "saved" });
  site.cluster.removeGuest(150);
  site.cluster.addGuest({ vmid: 150, name: "payroll-db" });
  expect(await site.json(["apply-patch", "link.json"])).toMatchObject({
    status: 2,
    problems: [{ code: "proof-failed" }],
  });
  expect(idsIn(site)).toEqual({ [A]: "100" });
  site.cluster.removeGuest(150);
  site.cluster.addGuest(copy(150));
  expect(await site.json(["apply-patch", "link.json"])).toMatchObject({ status: 0, outcome: "written" });
  expect(idsIn(site)).toEqual({ [A]: "150" });
});

test("after an import, state gets the template; an edit of the template stays the owner's", async () => {
  const container = (label, index) =>
    `resource "${BPG_CONTAINER}" "${label}" {\n  node_name = "alder"\n  initialization {\n    hostname = "guest-${index}"\n    user_account {\n      password = "hunter2"\n    }\n  }\n  operating_system {\n    template_file_id = "local:vztmpl/new.tar"\n  }\n}\n`;
  const from = (template) => ({ node: "alder", attributes: { operating_system: [{ template_file_id: template }] } });
  const site = await estate({
    files: { "main.tf": container("imported", 0) + container("edited", 1) },
    guests: { [`${BPG_CONTAINER}.imported`]: from(""), [`${BPG_CONTAINER}.edited`]: from("local:vztmpl/old.tar") },
  });
  const report = await site.json(["relink"]);
  expect(report).toMatchObject({ status: 0, files: [], links: [{ cause: "import", vmid: 100 }] });
  expect(JSON.stringify(report)).not.toContain("hunter2");
  const templates = ["imported", "edited"].map((name) => site.stored(name).operating_system[0].template_file_id);
  expect(templates).toEqual(["local:vztmpl/new.tar", "local:vztmpl/old.tar"]);
});

test("a block of another type gets a new entry in the place of the old one", async () => {
  const site = await estate({ files: { "main.tf": vm("a") }, guests: { "proxmox_vm_qemu.a": "alder" } });
  expect(await site.json(["relink"])).toMatchObject({ status: 0, links: [{ address: A, method: "state" }] });
  expect(idsIn(site)).toEqual({ [A]: "100" });
});

test("an address that selects nothing is an error", async () => {
  const site = await estate({ files: { "main.tf": vm("a") }, guests: { [A]: "alder" } });
  expect(await site.run(["relink", B])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("matches no guest"),
  });
});
