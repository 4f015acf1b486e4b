import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkPlan } from "../../../src/checks/plan/check-plan.ts";

import { Project } from "../../../src/project/project.ts";
import { nextStepOf } from "../../../src/support/cure.ts";
import { parseTarget } from "../../../src/terraform/address.ts";
import { parsePlan } from "../../../src/terraform/plan.ts";
import { parseState } from "../../../src/terraform/state.ts";
import { clusterWith } from "../../gate/support.ts";
import {
  BPG,
  connectionEnvironment,
  requirementsOf,
  TELMATE,
  TELMATE_RC6,
} from "../../providers-live/support/providers.ts";
import { temporaryTree } from "../../support/tree.ts";
import { SCENARIOS } from "./scenarios/index.ts";

function recorded(name, { label }, file) {
  const url = new URL(`../../recordings/guard/${name}/${label}/${file}`, import.meta.url);
  return existsSync(url) ? readFileSync(url, "utf8") : "";
}

/** The plan that the real provider made, and the cluster as it then stood. */
async function replay(name, provider) {
  const { guests, offline } = JSON.parse(recorded(name, provider, "cluster.json"));
  const cluster = await clusterWith({ guests });
  for (const node of offline) cluster.setOffline(node);
  return { cluster, plan: parsePlan(recorded(name, provider, "plan.json"), name) };
}

function projectOf(provider, cluster, main = "", env = {}, state = undefined) {
  const directory = temporaryTree({ "versions.tf": requirementsOf(provider), "main.tf": main });
  const all = { ...connectionEnvironment(provider, cluster), ...env };
  return new Project({ directory, cwd: directory, env: all, variables: [], connection: {} }, state);
}

const planOf = (...changes) => ({ changes, drift: [], data: new Map(), variables: {} });

function creating(type, after, address = `${type}.new`) {
  const change = { address, mode: "managed", type, actions: ["create"], after, replacePaths: [] };
  return planOf(change);
}

const REPLAYED = SCENARIOS.filter(({ liveOnly }) => !liveOnly);

test.each(REPLAYED.map((each) => [each.name, each.provider.label, each]))("%s, %s", async (name, _label, scenario) => {
  const { provider, flags = [], rules, warnings = [], says = /^/ } = scenario;
  const { cluster, plan } = await replay(name, provider);
  const state = parseState(recorded(name, provider, "state.json"), name);
  const project = projectOf(provider, cluster, recorded(name, provider, "main.tf"), {}, state);
  const found = await checkPlan(project, plan, { isRefreshOnly: flags.includes("-refresh-only") });
  const codes = (wanted) => found.filter(({ severity }) => severity === wanted).map(({ code }) => code);
  expect([codes("problem"), codes("warning")]).toEqual([rules, warnings]);
  expect(
    found
      .map((each) => `${each.message}. ${nextStepOf(each)}`)
      .join(" ")
      .replace(/\n */g, " "),
  ).toMatch(says);
});

// No binary at hand has `lifecycle { destroy = false }`, so these are a real plan with only its actions changed.
test.each([
  [["forget", "create"], "replaced-by-node", /would be left outside state, and another created/],
  [["create", "forget"], "replaced-by-node", /would be left outside state, and another created/],
  [["recycle"], "unknown-action", /"recycle"/],
])("H11: a moved VM with the actions %j is refused", async (actions, code, message) => {
  const { cluster, plan } = await replay("vm-moved", BPG);
  const changes = plan.changes.map((change) => ({ ...change, actions }));
  expect(await checkPlan(projectOf(BPG, cluster), { ...plan, changes })).toMatchObject([
    { code, message: expect.stringMatching(message) },
  ]);
});

test.each([
  [["delete", "create"], "replace_because_cannot_update", "problem"],
  [["delete"], "delete_because_no_resource_config", "problem"],
  [["delete", "create"], "replace_by_request", "warning"],
  [["delete"], undefined, "warning"],
  [["update"], undefined, "problem"],
  [["create"], undefined, "warning"],
])("H13: a type that tfpx does not know, with %j for %s, is a %s", async (actions, reason, severity) => {
  const [change] = creating("proxmox_future_vm", actions.join() === "delete" ? undefined : {}).changes;
  const plan = planOf({ ...change, actions, reason, before: actions[0] === "create" ? undefined : { id: "101" } });
  const found = await checkPlan(projectOf(BPG, await clusterWith()), plan);
  expect(found).toMatchObject([
    { code: "unchecked-type", severity, message: expect.stringContaining("proxmox_future_vm") },
  ]);
});

test("an allowed guest is not even looked up, and allowing another changes nothing", async () => {
  const { cluster, plan } = await replay("vm-moved", BPG);
  const check = (address) => checkPlan(projectOf(BPG, cluster), plan, { allowed: [parseTarget(address)] });
  expect(await check("proxmox_virtual_environment_vm.vm")).toEqual([]);
  expect(cluster.requests).toEqual([]);
  const codes = (await check("proxmox_virtual_environment_vm.v")).map(({ code }) => code);
  expect(codes).toEqual(["replaced-by-node", "unmatched-allow"]);
});

test("a guest that the credentials cannot see is not taken for gone", async () => {
  const { cluster, plan } = await replay("container-moved", BPG);
  const project = projectOf(BPG, cluster, "", { PROXMOX_VE_API_TOKEN: cluster.addToken({ hidden: [201] }) });
  expect(await checkPlan(project, plan)).toMatchObject([
    { code: "duplicate-guest", cures: [{ text: "Grant them VM.Audit on /vms/201." }] },
  ]);
});

test("a namesake with a VMID of its own passes, unless this Telmate would take it over", async () => {
  const cluster = await clusterWith({ guests: [{ vmid: 100, name: "web" }] });
  const plan = creating("proxmox_vm_qemu", { name: "web", vmid: 101, target_node: "alder" });
  expect(await checkPlan(projectOf(TELMATE, cluster), plan)).toMatchObject([{ code: "namesake", severity: "warning" }]);
  const [found] = await checkPlan(projectOf(TELMATE_RC6, cluster), plan);
  expect(found.message).toMatch(/VMID 100 on alder is named web too/);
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
  expect(findings).toMatchObject([{ code: "duplicate-guest" }]);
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
])("an old Telmate creates a VM with the name of %s", async (_name, guest, changes, refusals) => {
  const replaced = changes.some(({ before }) => before === SECOND) ? [{ vmid: 101, name: "web" }] : [];
  const cluster = await clusterWith({ guests: [{ vmid: 100, name: "web", ...guest }, ...replaced] });
  const plan = planOf(...changes);
  const causes = (await checkPlan(projectOf(TELMATE_RC6, cluster), plan)).map(({ message }) => message);
  expect(causes).toEqual(Array(refusals).fill(expect.stringMatching(/VMID 100 .* overwrite its config/)));
  expect(await checkPlan(projectOf(TELMATE, cluster), plan)).toEqual([]);
});

test("a template is duplicated only by a block that makes a template", async () => {
  const cluster = await clusterWith({ guests: [{ vmid: 9000, name: "debian", template: true }] });
  const check = (template) =>
    checkPlan(projectOf(BPG, cluster), creating("proxmox_virtual_environment_vm", { name: "debian", template }));
  expect([await check(false), await check(true)]).toMatchObject([[], [{ code: "duplicate-guest" }]]);
});

test("a VM that takes the name of one that is destroyed, under another VMID, may be that same guest", async () => {
  const cluster = await clusterWith({ guests: [{ vmid: 100, name: "web" }] });
  const plan = planOf(CREATED, telmateVm("old", ["delete"], WEB, undefined, "delete_because_no_resource_config"));
  const project = projectOf(TELMATE, cluster, 'resource "proxmox_vm_qemu" "new" {\n  vmid = 101\n}\n');
  expect(await checkPlan(project, plan)).toMatchObject([
    {
      code: "address-changed",
      cures: [{ text: expect.stringContaining("give proxmox_vm_qemu.new the VMID 100"), steps: [] }],
    },
  ]);
  expect(await checkPlan(project, plan, { allowed: [parseTarget("proxmox_vm_qemu.old")] })).toEqual([]);
});
