import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { blockLines, formatted } from "../../src/hcl/block.ts";
import { evaluate } from "../../src/hcl/evaluate/evaluate.ts";
import { parseFile } from "../../src/hcl/syntax/parse.ts";
import { BPG, BPG_OLD, requirementsOf, TELMATE, TELMATE_2 } from "../providers-live/support/providers.ts";
import { AUDITOR } from "../simulator/index.ts";
import { testWith } from "../support/binaries.ts";
import { tfpx } from "../support/run.ts";
import { describeGuests, stateOf } from "../support/states.ts";
import { codesOf, site, vmidsOf } from "./support.ts";

const VM = "proxmox_virtual_environment_vm";
const GUESTS = [
  { vmid: 101, name: "web-1", tags: "web;prod" },
  { vmid: 102, name: "web-2", tags: "web", node: "birch", pool: "shop" },
  { vmid: 110, name: "db", tags: "prod", pool: "shop" },
  { vmid: 201, name: "dns", type: "lxc", node: "birch" },
  { vmid: 9000, name: "base", template: true },
];
const stateWith = (address, vmid, name) => stateOf(describeGuests({ [address]: { node: "alder", vmid, name } }));

test("with no selection it lists what is not managed, and writes nothing", async () => {
  const { json, run, files } = await site({ provider: BPG, guests: GUESTS, state: stateWith(`${VM}.db`, 110, "db") });
  const { status, guests, skipped } = await json(["import"]);
  expect([status, vmidsOf(guests)]).toEqual([0, [101, 102, 201]]);
  expect(skipped.map(({ reason }) => reason)).toEqual(["managed", "template"]);
  expect((await run(["import"])).stdout).toMatch(/102 +VM +web-2 +birch +running +shop +web/);
  expect(Object.keys(files())).toEqual(["versions.tf"]);
});

test.each([
  ["--vmid 101,105-150", [101, 110]],
  ["--vmid 101 --vmid 201", [101, 201]],
  ["--name WEB-*", [101, 102]],
  ["--name d?", [110]],
  ["--tag prod", [101, 110]],
  ["--tag web --node birch", [102]],
  ["--pool shop", [102, 110]],
  ["--all", [101, 102, 110, 201]],
  ["--all --templates", [101, 102, 110, 201, 9000]],
])("%s selects %j", async (flags, vmids) => {
  const { json, files } = await site({ provider: BPG, guests: GUESTS });
  const { status, imported } = await json(["import", ...flags.split(" "), "--dry-run"]);
  expect([status, vmidsOf(imported)]).toEqual([0, vmids]);
  expect(files()["imported.tf"]).toBeUndefined();
});

test.each([
  [["--vmid", "12x"], 1, "not a VMID or a range"],
  [["--vmid", "200-100"], 1, "not a VMID or a range"],
  [["--tag", ""], 1, "empty value"],
  [["--all", "--file", "sub/a.tf"], 1, "not a file that the root module"],
  [["--all", "--file", "a_override.tf"], 1, "not a file that the root module"],
  [["--all", "--alias", "lab"], 1, 'no provider block has the alias "lab"'],
  [["--all", "--provider", "telmate"], 1, "does not require telmate/proxmox"],
  [["--vmid", "101-102", "--to", `${VM}.a`], 1, "--to attaches one guest"],
  [["--vmid", "555"], 2, "not on the cluster"],
  [["--name", "w.b(*"], 2, "matches the selection"],
])("%j is refused", async (flags, status, message) => {
  const { run, files } = await site({ provider: BPG, guests: GUESTS });
  expect(await run(["import", ...flags])).toMatchObject({ status, output: expect.stringContaining(message) });
  expect(Object.keys(files())).toEqual(["versions.tf"]);
});

test("names are valid and unique, and do not depend on the selection", async () => {
  const names = ["web.a", "web-a", "web-a-101", "7up", "taken"];
  const guests = names.map((name, index) => ({ vmid: 101 + index, name }));
  const { json } = await site({
    provider: BPG,
    guests,
    files: { "main.tf": `resource "${VM}" "taken" {\n  vm_id = 500\n}\n` },
  });
  const namesOf = async (...flags) =>
    (await json(["import", "--dry-run", ...flags])).imported.map(({ address }) => address.slice(VM.length + 1));
  expect(await namesOf("--all")).toEqual(["web_a_101_101", "web_a_102", "web_a_101", "vm_7up", "taken_105"]);
  expect(await namesOf("--vmid", "102")).toEqual(["web_a_102"]);
});

test("a second run adds to the file, skips what awaits apply, and is undone alone", async () => {
  const own = "\uFEFF# mine\r\nlocals {\r\n  a = 1\r\n}";
  const { json, run, files } = await site({ provider: BPG, guests: GUESTS, files: { "imported.tf": own } });
  await run(["import", "--vmid", "101"]);
  const first = files()["imported.tf"];
  expect(first.startsWith(`${own}\r\n\r\nimport {\r\n`)).toBe(true);
  expect((await run(["status"])).status).toBe(0);
  const { status, imported, skipped } = await json(["import", "--tag", "web"]);
  expect([status, vmidsOf(imported), skipped[0].reason]).toEqual([0, [102], "awaits-apply"]);
  await run(["undo"]);
  expect(files()["imported.tf"]).toBe(first);
});

test("undo refuses to remove a block whose import has been applied", async () => {
  const { run, files, statePath } = await site({ provider: BPG, guests: GUESTS });
  await run(["import", "--vmid", "110"]);
  writeFileSync(statePath, stateWith(`${VM}.db`, 110, "db"));
  expect(await run(["undo"])).toMatchObject({ status: 1, stderr: expect.stringContaining("would destroy") });
  expect(files()["imported.tf"]).toContain('"db"');
});

test.each([BPG, TELMATE])("$label: a saved import is applied later, and undone whole", async (provider) => {
  const { run, files, resources } = await site({ provider, guests: GUESTS });
  expect((await run(["import", "--all", "--out", "change.json"])).status).toBe(0);
  expect((await run(["apply-patch", "change.json"])).status).toBe(0);
  expect(files()["imported.tf"].match(/^resource/gm)).toHaveLength(4);
  expect((await run(["undo"])).status).toBe(0);
  expect([files()["imported.tf"], resources()]).toEqual([undefined, []]);
});

test("a guest that cannot be read is reported, and the rest are imported", async () => {
  const { json, cluster } = await site({ provider: BPG, guests: [...GUESTS, { vmid: 120, lock: "migrate" }] });
  cluster.inject({ path: /110\/config/, status: 500, reason: "unable to parse" });
  cluster.setOffline("birch");
  const { status, imported, problems } = await json(["import", "--all"]);
  expect([status, vmidsOf(imported)]).toEqual([2, [101]]);
  expect(codesOf(problems)).toEqual(["node-down", "unreadable", "in-transit", "node-down"]);
});

test("PVEAuditor is enough, and a guest that it cannot see is named as such", async () => {
  const { json, cluster, env } = await site({ provider: BPG, guests: GUESTS });
  const TFPX_API_TOKEN = cluster.addToken({ privileges: AUDITOR, hidden: [102] });
  const { imported, problems } = await json(["import", "--vmid", "101,102"], { env: { ...env, TFPX_API_TOKEN } });
  expect([vmidsOf(imported), codesOf(problems)]).toEqual([[101], ["hidden"]]);
});

test("progress goes to stderr", async () => {
  const guests = Array.from({ length: 50 }, (_, index) => ({ vmid: 100 + index }));
  const { run } = await site({ provider: BPG, guests });
  expect((await run(["import", "--all", "--dry-run"])).stderr).toContain("Reading guests: 25/50\n");
  expect((await run(["import", "--vmid", "100-103", "--dry-run"], { terminal: true })).stderr).toMatch(
    /\[#+\.+\] 2\/4/,
  );
});

test("what the provider or its version cannot express is named, without its value", async () => {
  const config = { localtime: 1, cipassword: "hunter2", scsi0: "ceph:vm-101-disk-0,serial=A1,size=8G,wwn=0x5000" };
  const { json, files } = await site({ provider: BPG_OLD, guests: [{ vmid: 101, config }] });
  const { status, imported, warnings } = await json(["import", "--all"]);
  expect(imported[0].omitted).toEqual([
    "cipassword",
    "localtime",
    "wwn of scsi0",
    "disk.serial (needs provider 0.60.0)",
  ]);
  expect([status, codesOf(warnings)]).toEqual([0, ["not-rehearsed", "not-expressed", "ignored"]]);
  expect(files()["imported.tf"]).toMatch(/^# On the guest, but not expressed here: cipassword, localtime/);
});

test("a container's raw lines and variables are read, but not a secret among them", async () => {
  const { json, files, cluster } = await site({ provider: BPG, guests: [{ vmid: 201, type: "lxc" }] });
  const lxc = [
    ["lxc.idmap", "u 0 100000 65536"],
    ["lxc.cap.drop", ""],
  ];
  cluster.inject({
    path: /201\/config/,
    data: { ...cluster.guest(201).config, lxc, env: "TZ=UTC\0DB_PASSWORD=hunter2" },
  });
  expect((await json(["import", "--all"])).imported[0].omitted).toEqual(["env", "lxc.cap.drop"]);
  expect(files()["imported.tf"]).toMatch(/idmap \{\s+type += "uid"\s+container_id = 0\s+host_id += 100000/);
  expect(files()["imported.tf"]).not.toContain("hunter2");
});

test("Telmate's first update is warned of, and its version 2 gets containers only", async () => {
  const current = await site({ provider: TELMATE, guests: [{ vmid: 101, config: { cipassword: "hunter2" } }] });
  const { warnings } = await current.json(["import", "--all"]);
  expect(warnings.find(({ code }) => code === "first-update").message).toMatch(/restarts.*balloon=0.*password/);
  const old = await site({ provider: TELMATE_2, guests: GUESTS });
  const { imported, problems } = await old.json(["import", "--vmid", "101,201"]);
  expect([vmidsOf(imported), codesOf(problems)]).toEqual([[201], ["old-provider"]]);
});

test("a local name and an alias reach the block and the state", async () => {
  const main = `${requirementsOf(TELMATE).replace("proxmox =", "pve =")}provider "pve" {\n  alias = "lab"\n}\n`;
  const { run, files, resources } = await site({ files: { "main.tf": main }, guests: GUESTS });
  expect((await run(["import", "--vmid", "201"])).status).toBe(0);
  expect(files()["imported.tf"]).toMatch(/provider += pve\.lab\n/);
  expect(resources()[0].provider).toBe('provider["registry.opentofu.org/telmate/proxmox"].lab');
});

test("blocks that another workspace would create are not written", async () => {
  const { run, files } = await site({
    provider: BPG,
    guests: GUESTS,
    files: { "terraform.tfstate.d/lab/terraform.tfstate": "" },
  });
  expect(await run(["import", "--all"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('workspace "lab"'),
  });
  expect(files()["imported.tf"]).toBeUndefined();
});

for (const provider of ["bpg", "telmate"]) {
  testWith("tofu")(`${provider}: an empty directory gets the requirements too`, async () => {
    const { cwd, env, files, cluster } = await site({ guests: GUESTS });
    const run = (...argv) => tfpx(argv, { cwd, env });
    expect((await run("import")).stdout).toContain("web-1");
    expect(await run("import", "--all")).toMatchObject({ status: 1, stderr: expect.stringContaining("--provider") });
    expect(await run("import", "--all", "--provider", provider)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("`tofu init`"),
    });
    expect(files()["providers.tf"]).toContain(`source  = "${provider}/proxmox"`);
    expect(files()["providers.tf"]).toContain(cluster.endpoint);
    expect(files()["providers.tf"]).not.toContain(cluster.token.split("=")[1]);
  });
}

test("any text comes back from its block unchanged", () => {
  const piece = fc.constantFrom(
    "\n",
    "\n",
    " ",
    "\t",
    "EOT",
    "${",
    "%{",
    "$",
    '"',
    "\\",
    "\r",
    "é",
    "a = 1",
    "#",
    "}",
    "\u2028",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const description = `${pieces.join("")}\n`;
      const text = formatted(blockLines("guest", { description, after: 1 }));
      const { value } = parseFile({ path: "a.tf", text }).blocks[0].body.attributes.get("description");
      expect(evaluate(value, {}).value).toBe(description);
    }),
    { seed: 8, numRuns: 500 },
  );
});
