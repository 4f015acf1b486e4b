import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { testWith } from "../support/binaries.ts";
import { estate } from "../support/estate.ts";
import { httpBackend } from "../support/http-backend.ts";
import { cleanEnvironment, tfpx } from "../support/run.ts";
import { BPG_VM, describeGuests, stateOf } from "../support/states.ts";

const A = `${BPG_VM}.a`;
const vm = (label, extra = "") =>
  `resource "${BPG_VM}" "${label}" {\n  node_name = "alder"\n  vm_id = 100\n  name = "guest-0"\n  ${extra}\n}\n`;
const enabled = (condition) => `lifecycle {\n    enabled = ${condition}\n  }`;
const theirs = (guest = "alder") => stateOf(describeGuests({ [A]: guest })).replace("00000000", "11111111");

/** The root module `own` has a block for VM 100, which exists, and an empty state. */
function beside(files) {
  const cluster = { guests: [{ vmid: 100, name: "guest-0" }] };
  return estate({ files: { "own/main.tf": vm("a"), ...files }, guests: {}, directory: "own", cluster });
}

const stampsOf = (top) =>
  readdirSync(top, { recursive: true }).map((path) => [path, statSync(join(top, path)).mtimeMs]);
const ownedBy = (label) => [{ code: "owned-elsewhere", message: expect.stringContaining(`${A} in ${label}`) }];

test.each([
  ['workspace "lab"', { "own/terraform.tfstate.d/lab/terraform.tfstate": theirs() }],
  ["the root module ../db", { "db/main.tf": "", "db/terraform.tfstate": theirs() }],
  [
    'workspace "b" of the root module ../db',
    { "db/main.tf": "", "db/terraform.tfstate.d/b/terraform.tfstate": theirs() },
  ],
  [
    "the root module ../db",
    { "db/main.tf": 'terraform {\n  backend "local" {\n    path = "../db.state"\n  }\n}\n', "db.state": theirs() },
  ],
  [
    "the root module ../unit",
    {
      "unit/terragrunt.hcl":
        'remote_state {\n  backend = "local"\n  config = { path = "${get_terragrunt_dir()}/unit.state" }\n}\n',
      "unit/unit.state": theirs(),
    },
  ],
])("H5: a guest of %s is neither advised nor attached", async (label, files) => {
  const site = await beside(files);
  const before = site.stateText();
  expect(await site.json(["status"])).toMatchObject({ status: 2, missing: [], problems: ownedBy(label) });
  expect(await site.json(["import", "--missing"])).toMatchObject({ status: 2, problems: ownedBy(label) });
  expect((await site.run(["import", "--vmid", "100", "--to", A])).stderr).toContain(`${A} in ${label}`);
  expect(await site.json(["import", "--all", "--provider", "bpg"])).toMatchObject({
    outcome: "nothing",
    skipped: [{ vmid: 100, reason: "owned-elsewhere", address: A, owner: label }],
  });
  expect(site.stateText()).toBe(before);
});

test.each([
  ["node", "oak"],
  ["MAC address", { node: "alder", attributes: { network_device: [{ mac_address: "02:00:00:00:00:01" }] } }],
])("another cluster's guest with the same VMID and name is told apart by its %s", async (_, guest) => {
  const site = await beside({ "db/main.tf": "", "db/terraform.tfstate": theirs(guest) });
  expect(await site.json(["status"])).toMatchObject({ problems: [{ code: "not-in-state" }], warnings: [] });
});

test("a guest that another workspace had under a VMID that is gone is neither advised nor attached", async () => {
  const lost = theirs({ node: "alder", attributes: { id: "900", vm_id: 900 } });
  const site = await beside({ "own/terraform.tfstate.d/lab/terraform.tfstate": lost });
  expect(await site.json(["import", "--missing"])).toMatchObject({
    imported: [],
    problems: ownedBy('workspace "lab"'),
  });
});

test("where no edit of the VMID is safe, no cure with steps takes over the stranger", async () => {
  const site = await beside({
    "own/main.tf": vm("a").replace("guest-0", "other"),
    "own/terraform.tfstate.d/lab/terraform.tfstate": stateOf([]),
  });
  const [{ code, cures }] = (await site.json(["status"])).problems;
  expect([code, cures.map(({ steps }) => steps)]).toEqual(["vmid-taken", [[], []]]);
});

test("each state that cannot be read is named, and stops nothing", async () => {
  const site = await beside({
    "broken/main.tf": "",
    "broken/terraform.tfstate": "{",
    "remote/main.tf": (await httpBackend()).block,
  });
  const { status, imported, warnings } = await site.json(["import", "--missing"]);
  expect([status, imported.length]).toEqual([0, 1]);
  expect(warnings.filter(({ code }) => code === "state-not-read").map(({ message }) => message)).toEqual([
    expect.stringMatching(/\.\.\/broken.*not valid JSON/),
    expect.stringMatching(/\.\.\/remote.*not initialised/),
  ]);
});

for (const binary of ["tofu", "terragrunt"]) {
  testWith("tofu", binary)(`${binary}: a neighbour's remote state is read, and nothing is written there`, async () => {
    const backend = await httpBackend();
    const unit = { "code/main.tf": backend.block, "db/terragrunt.hcl": 'terraform {\n  source = "../code"\n}\n' };
    const site = await beside(binary === "tofu" ? { "db/main.tf": backend.block } : unit);
    const env = cleanEnvironment({ TG_TF_PATH: "tofu" });
    await execa(binary, ["init"], { cwd: join(site.top, "db"), env, extendEnv: false });
    [backend.state, backend.requests] = [theirs(), []];
    const before = stampsOf(site.top);
    expect((await site.json(["status"])).problems).toMatchObject(ownedBy("the root module ../db"));
    expect([stampsOf(site.top), new Set(backend.requests)]).toEqual([before, new Set(["GET"])]);
  });
}

test.each([
  ["a resource", { "own/main.tf": vm("a", enabled('terraform.workspace == "default"')) }],
  [
    "a module",
    {
      "own/main.tf": `module "m" {\n  source = "./m"\n  ${enabled('terraform.workspace == "default"')}\n}\n`,
      "own/m/main.tf": vm("a"),
    },
  ],
])("H4: %s that is not enabled has no instance", async (_, files) => {
  const site = await beside(files);
  expect((await site.json(["status"])).missing).toHaveLength(1);
  const elsewhere = await site.json(["status"], { env: { TF_WORKSPACE: "lab" } });
  expect(elsewhere).toMatchObject({ status: 0, missing: [], problems: [] });
});

test("H4: where enabled is unknown, only state says that an instance exists", async () => {
  const main = `resource "terraform_data" "x" {}\n${vm("a", enabled('terraform_data.x.id != ""'))}`;
  expect(await (await beside({ "own/main.tf": main })).json(["status"])).toMatchObject({ status: 0, missing: [] });
  const site = await estate({ files: { "main.tf": main }, guests: { [A]: "alder" } });
  expect((await site.json(["status"])).guests).toMatchObject([{ address: A, configuration: "alder" }]);
});

test.each([
  ["false", []],
  ["true", ["duplicate-vmid"]],
])("H4: a second block for a VMID, with enabled = %s, gives %j", async (condition, rules) => {
  const site = await estate({ files: { "main.tf": vm("a") + vm("b", enabled(condition)) }, guests: {} });
  expect((await site.json(["check", "--offline"])).findings.map(({ rule }) => rule)).toEqual(rules);
});

test("a VMID that is taken by a guest out of sight is taken", async () => {
  const site = await beside({});
  const env = { TFPX_API_TOKEN: site.cluster.addToken({ hidden: [100] }) };
  expect(await site.json(["status"], { env })).toMatchObject({ status: 2, problems: [{ code: "vmid-taken" }] });
});

testWith("terragrunt")("H10: a stack's units are found, and none is written to", async () => {
  const unit = (name, extra = "") =>
    `unit "${name}" {\n  source = "../code"\n  path = "${name}"\n  values = { node = "alder" }\n  ${extra}\n}\n`;
  const site = await estate({
    files: {
      "live/terragrunt.stack.hcl": unit("a") + unit("b", "no_dot_terragrunt_stack = true"),
      "code/terragrunt.hcl": "inputs = { node = values.node }\n",
      "code/main.tf": `variable "node" {}\n${vm("a").replace('"alder"', "var.node")}`,
    },
    guests: { [A]: "alder" },
    directory: "live",
    cluster: { guests: [{ vmid: 150, name: "other" }] },
  });
  await execa("terragrunt", ["stack", "generate"], { cwd: site.cwd, env: cleanEnvironment(), extendEnv: false });
  site.move({ [A]: "birch" });
  const before = [site.files(), site.stateText()];
  for (const directory of [".terragrunt-stack/a", "b"]) {
    const synced = await site.run(["sync-nodes", "--chdir", directory]);
    expect([synced.status, synced.output]).toEqual([2, expect.stringContaining("terragrunt.stack.hcl")]);
    const imported = await site.run(["import", "--vmid", "150", "--provider", "bpg", "--chdir", directory]);
    expect([imported.status, imported.stderr]).toEqual([1, expect.stringContaining("Terragrunt generates")]);
  }
  expect([site.files(), site.stateText()]).toEqual(before);
  const { stdout } = await tfpx(["status", "--recursive", "--json", "--binary", "false"], {
    cwd: site.cwd,
    env: site.env,
  });
  expect(JSON.parse(stdout).roots.map(({ directory }) => directory)).toEqual([".terragrunt-stack/a", "b"]);
});
