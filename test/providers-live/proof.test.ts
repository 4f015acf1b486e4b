// Each case has a reader that an edit of the obvious place would harm, and ends on the real plan.
import { expect, test } from "vitest";
import { BPG, liveRoot, requirementsOf, vmAddress, vmResource } from "./support/index.ts";

const VM = vmAddress(BPG);
const variable = (name, value, more = "") => `variable "${name}" {\n  default = ${value}\n${more}}\n`;
const NODE = variable("node", '"alder"');
const vm = (node, extra) => vmResource(BPG, { node, extra });
const other = (node) => vmResource(BPG, { label: "other", vmid: 102, node });
const disk = (slot, size, header = "disk") =>
  `${header} {\n interface = ${slot}\n datastore_id = "ceph"\n file_format = "raw"\n size = ${size}\n }\n`;

async function applied(context, files, options) {
  const root = await liveRoot(context, BPG, { files, ...options });
  await root.apply();
  return root;
}

async function endsEmpty(root, argv) {
  const { status, output } = await root.tfpx(argv);
  expect(status, output).toBe(0);
  const { actions, text } = await root.plan();
  expect(actions, text).toEqual({});
}

test("P1: a program reads the same file", async (context) => {
  const root = await applied(context, {
    "hosts.json": '{ "node": "alder" }\n',
    "main.tf": `data "external" "pick" {\n  program = ["cat", "hosts.json"]\n}\n${vm('jsondecode(file("hosts.json")).node')}${other("data.external.pick.result.node")}`,
  });
  root.cluster.move(101, "birch");
  await endsEmpty(root, ["sync-nodes"]);
});

test("P2: another root reads the output", async (context) => {
  const root = await applied(context, {
    "main.tf": `${NODE}${vm("var.node")}output "node" {\n  value = var.node\n}\n`,
  });
  const remote =
    'data "terraform_remote_state" "up" {\n  backend = "local"\n  config = { path = "../terraform.tfstate" }\n}\n';
  root.write({ "app/main.tf": requirementsOf(BPG) + remote + other("data.terraform_remote_state.up.outputs.node") });
  await root.run("-chdir=app", "init");
  await root.run("-chdir=app", "apply", "-auto-approve");
  root.cluster.move(101, "birch");
  await endsEmpty(root, ["sync-nodes"]);
  await root.apply();
  expect((await root.attempt("-chdir=app", "plan", "-detailed-exitcode")).exitCode).toBe(0);
});

test("P3: backup.tfvars and prod.vars are deployments", async (context) => {
  const main =
    NODE + variable("id", 101) + vmResource(BPG, { node: "var.node", vmid: "var.id", name: '"vm${var.id}"' });
  const files = {
    "main.tf": main,
    "own.tfvars": "id = 101\n",
    "backup.tfvars": "id = 102\n",
    "prod.vars": "id = 103\n",
  };
  const root = await applied(context, files);
  const others = ["backup.tfvars", "prod.vars"].map((name) => [`-var-file=${name}`, `-state=${name}.state`]);
  for (const flags of others) await root.run("apply", "-auto-approve", ...flags);
  root.cluster.move(101, "birch");
  expect((await root.tfpx(["sync-nodes", "--var-file", "own.tfvars"])).status).toBe(0);
  for (const flags of [["-var-file=own.tfvars"], ...others]) expect((await root.plan(...flags)).actions).toEqual({});
});

test("P4: the node chooses the provider", async (context) => {
  const top = `locals {\n  vms = { a = { node = "alder" } }\n}\nprovider "proxmox" {\n  alias = "n"\n  for_each = toset(["alder"])\n}\n`;
  const main = top + vm("each.value.node", "for_each = local.vms\n  provider = proxmox.n[each.value.node]");
  const root = await applied(context, { "main.tf": main });
  root.cluster.move(101, "birch");
  await endsEmpty(root, ["sync-nodes"]);
});

test("P5: a guest that ignores its node is read by another, and the advice works", async (context) => {
  const main = vm('"alder"', "lifecycle {\n ignore_changes = [node_name]\n }") + other(`${VM}.node_name`);
  const root = await applied(context, { "main.tf": main });
  root.cluster.move(101, "birch");
  const { status, output } = await root.tfpx(["sync-nodes"]);
  expect([status, output]).toEqual([2, expect.stringContaining("Give that guest a node of its own")]);
  root.edit("main.tf", `${VM}.node_name`, '"alder"');
  await endsEmpty(root, ["sync-nodes"]);
});

test("P6: undo after a new guest and a failback", async (context) => {
  const root = await applied(context, { "main.tf": NODE + vm("var.node") });
  root.cluster.move(101, "birch");
  expect((await root.tfpx(["sync-nodes"])).status).toBe(0);
  root.write({ "other.tf": other("var.node") });
  await root.apply();
  root.cluster.move(101, "alder");
  expect((await root.tfpx(["undo"])).status).toBe(1);
  await endsEmpty(root, ["sync-nodes"]);
});

test("P7: a sensitive size, and a sensitive map of nodes", async (context) => {
  const secrets = variable("size", 4, "  sensitive = true\n") + variable("nodes", "{}", "  sensitive = true\n");
  const reader = 'resource "terraform_data" "size" {\n  triggers_replace = var.size\n}\n';
  const main = secrets + reader + vm('try(var.nodes["vm"], "alder")', disk('"scsi1"', "var.size"));
  const root = await applied(context, { "main.tf": main });
  await root.cluster.gui.resize(101, "scsi1", "20G");
  await endsEmpty(root, ["disk", "patch"]);
  root.cluster.move(101, "birch");
  await endsEmpty(root, ["sync-nodes"]);
});

test("P8: a pending import's id reads the variable", async (context) => {
  const root = await applied(context, { "main.tf": NODE + vm("var.node") });
  root.write({ "other.tf": other('"alder"') });
  await root.apply();
  await root.run("state", "rm", vmAddress(BPG, "other"));
  const block = `import {\n  to = ${vmAddress(BPG, "other")}\n  id = "\${var.node}/102"\n}\n`;
  root.write({ "other.tf": block + other('"alder"').replace(/\}\n$/, "lifecycle {\n ignore_changes = all\n }\n}\n") });
  root.cluster.move(101, "birch");
  await endsEmpty(root, ["sync-nodes"]);
});

test("P9: a switch turns a disk on and off", async (context) => {
  const dynamic = `dynamic "disk" {\n for_each = var.data ? [1] : []\n ${disk('"scsi1"', 4, "content")} }`;
  const main = variable("data", false) + vm('"alder"', dynamic);
  const root = await applied(context, { "main.tf": main });
  await root.cluster.gui.set(101, { scsi1: "ceph:4" });
  await endsEmpty(root, ["disk", "patch"]);
  expect(root.read("main.tf")).toBe(main.replace("false", "true"));
  await root.cluster.gui.detach(101, "scsi1");
  await endsEmpty(root, ["disk", "patch"]);
  expect(root.read("main.tf")).toBe(main);
});

test.for(["tofu", "terraform"])("P10, %s: a removed name, a local name and a .tofu file", async (binary, context) => {
  const files = {
    "versions.tf": requirementsOf(BPG).replace("proxmox = {", "pve = {"),
    "main.tf": `removed {\n  from = ${vmAddress(BPG, "web")}\n  lifecycle {\n    destroy = false\n  }\n}\n`,
    "imported.tofu": "# Nothing yet.\n",
  };
  const root = await liveRoot(context, BPG, { binary, files, cluster: { guests: [{ vmid: 101, name: "web" }] } });
  const { status, output } = await root.tfpx(["import", "--vmid", "101", "--binary", binary]);
  expect(status, output).toBe(0);
  const { json, actions } = await root.plan();
  expect([json.resource_changes.map(({ change }) => change.importing?.id), actions]).toEqual([["alder/101"], {}]);
});
