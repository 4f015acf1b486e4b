import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkPlan } from "../../../src/checks/plan/check-plan.ts";
import { PLAN_RULES } from "../../../src/checks/plan/judge.ts";
import { Project } from "../../../src/project/project.ts";
import { parseTarget } from "../../../src/terraform/address.ts";
import { parsePlan } from "../../../src/terraform/plan.ts";
import { clusterWith } from "../../gate/support.ts";
import {
  BPG,
  connectionEnvironment,
  requirementsOf,
  TELMATE,
  TELMATE_RC6,
} from "../../providers-live/support/providers.ts";
import { temporaryTree } from "../../support/tree.ts";
import { SCENARIOS } from "./scenarios.ts";

const recorded = (name, { label }, file) =>
  readFileSync(new URL(`../../recordings/guard/${name}/${label}/${file}`, import.meta.url), "utf8");

/** The plan that the real provider made, and the cluster as it then stood. */
async function replay(name, provider) {
  const { guests, offline } = JSON.parse(recorded(name, provider, "cluster.json"));
  const cluster = await clusterWith({ guests });
  for (const node of offline) cluster.setOffline(node);
  return { cluster, plan: parsePlan(recorded(name, provider, "plan.json"), name) };
}

function projectOf(provider, cluster, main = "", env = {}) {
  const directory = temporaryTree({ "versions.tf": requirementsOf(provider), "main.tf": main });
  const all = { ...connectionEnvironment(provider, cluster), ...env };
  return new Project({ directory, cwd: directory, env: all, variables: [], connection: {} });
}

function creating(type, after, address = `${type}.new`) {
  const change = { address, mode: "managed", type, actions: ["create"], after, replacePaths: [] };
  return { changes: [change], drift: [], variables: {} };
}

test.each(SCENARIOS.map((each) => [each.name, each.provider.label, each]))("%s, %s", async (name, _label, scenario) => {
  const { provider, flags = [], rules, says = /^/ } = scenario;
  const { cluster, plan } = await replay(name, provider);
  const findings = await checkPlan(projectOf(provider, cluster), plan, {
    isRefreshOnly: flags.includes("-refresh-only"),
  });
  expect(findings.map(({ rule }) => rule)).toEqual(rules);
  expect(findings.map(({ cause, cure }) => `${cause}. ${cure}`).join(" ")).toMatch(says);
});

test("every rule has a scenario", () => {
  expect(new Set(SCENARIOS.flatMap(({ rules }) => rules))).toEqual(new Set(PLAN_RULES.map(({ id }) => id)));
});

test("an allowed guest is not even looked up, and allowing another changes nothing", async () => {
  const { cluster, plan } = await replay("vm-moved", BPG);
  const check = (address) => checkPlan(projectOf(BPG, cluster), plan, { allowed: [parseTarget(address)] });
  expect(await check("proxmox_virtual_environment_vm.vm")).toEqual([]);
  expect(cluster.requests).toEqual([]);
  expect(await check("proxmox_virtual_environment_vm.v")).toHaveLength(1);
});

test("a guest that the credentials cannot see is not taken for gone", async () => {
  const { cluster, plan } = await replay("container-moved", BPG);
  const project = projectOf(BPG, cluster, "", { PROXMOX_VE_API_TOKEN: cluster.addToken({ hidden: [201] }) });
  expect(await checkPlan(project, plan)).toMatchObject([
    { rule: "duplicate-guest", cure: "Grant them VM.Audit on /vms/201." },
  ]);
});

test("a namesake with a VMID of its own passes, unless this Telmate would take it over", async () => {
  const cluster = await clusterWith({ guests: [{ vmid: 100, name: "web" }] });
  const plan = creating(
    "proxmox_vm_qemu",
    { name: "web", vmid: 101, target_node: "alder" },
    `proxmox_vm_qemu.new["it's"]`,
  );
  expect(await checkPlan(projectOf(TELMATE, cluster), plan)).toEqual([]);
  const [{ cure }] = await checkPlan(projectOf(TELMATE_RC6, cluster), plan);
  expect(cure).toContain(`tfpx import --vmid 100 --to 'proxmox_vm_qemu.new["it'"'"'s"]'`);
});

test("asks the cluster that the plan's variables and the resource's alias name", async () => {
  const [usual, planned] = [await clusterWith(), await clusterWith({ guests: [{ vmid: 100 }] })];
  const main = `variable "lab" { default = { url = "${usual.endpoint}" } }
provider "proxmox" {}
provider "proxmox" {
  alias    = "lab"
  endpoint = var.lab.url
}
resource "proxmox_virtual_environment_vm" "new" {
  provider = proxmox.lab
  for_each = data.external.names.result
}
data "external" "names" {}
`;
  const plan = creating("proxmox_virtual_environment_vm", { vm_id: 100 }, 'proxmox_virtual_environment_vm.new["a"]');
  const findings = await checkPlan(projectOf(BPG, usual, main), {
    ...plan,
    variables: { lab: { url: planned.endpoint } },
  });
  expect(findings).toMatchObject([{ rule: "duplicate-guest" }]);
  expect(usual.requests).toEqual([]);
});

const WEB = { id: "alder/qemu/100", name: "web", vmid: 100, target_node: "alder" };
const telmateVm = (name, actions, before, after, reason) => ({
  ...creating("proxmox_vm_qemu", after, `proxmox_vm_qemu.${name}`).changes[0],
  ...{ actions, before, reason },
});
const SECOND = { ...WEB, id: "alder/qemu/101", vmid: 101 };
const CREATED = telmateVm("new", ["create"], undefined, SECOND);

test.each([
  ["a VM of another resource", {}, [CREATED, telmateVm("old", ["no-op"], WEB, WEB)], 1],
  ["a template", { template: true }, [CREATED], 1],
  ["a container", { type: "lxc" }, [CREATED], 1],
  ["another VM, after -replace", {}, [telmateVm("new", ["delete", "create"], SECOND, SECOND, "replace_by_request")], 1],
  ["itself, after -replace", {}, [telmateVm("old", ["delete", "create"], WEB, WEB, "replace_by_request")], 0],
  ["a VM that the plan destroys", {}, [CREATED, telmateVm("old", ["delete"], WEB, undefined)], 0],
])("an old Telmate creates a VM with the name of %s", async (_name, guest, changes, refusals) => {
  const cluster = await clusterWith({ guests: [{ vmid: 100, name: "web", ...guest }] });
  const plan = { changes, drift: [], variables: {} };
  const causes = (await checkPlan(projectOf(TELMATE_RC6, cluster), plan)).map(({ cause }) => cause);
  expect(causes).toEqual(Array(refusals).fill(expect.stringMatching(/VMID 100 .* overwrite its config/)));
  expect(await checkPlan(projectOf(TELMATE, cluster), plan)).toEqual([]);
});

test("a template is duplicated only by a block that makes a template", async () => {
  const cluster = await clusterWith({ guests: [{ vmid: 9000, name: "debian", template: true }] });
  const check = (template) =>
    checkPlan(projectOf(BPG, cluster), creating("proxmox_virtual_environment_vm", { name: "debian", template }));
  expect([await check(false), await check(true)]).toMatchObject([[], [{ rule: "duplicate-guest" }]]);
});
