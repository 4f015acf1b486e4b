// Each case has a reader that an edit of the obvious place would harm, and ends on the real plan.
import { describe, expect, test } from "vitest";
import { BPG, liveRoot, requirementsOf, TELMATE, vmAddress, vmResource } from "./support/index.ts";

const variable = (name, value, more = "") => `variable "${name}" {\n  default = ${value}\n${more}}\n`;
const NODE = variable("node", '"alder"');

async function endsEmpty(root, argv) {
  const { status, output } = await root.tfpx(argv);
  expect(status, output).toBe(0);
  const { actions, text } = await root.plan();
  expect(actions, text).toEqual({});
}

describe.concurrent.for([BPG, TELMATE])("$label", (provider) => {
  const isBpg = provider === BPG;
  const [VM, argument, kind] = [vmAddress(provider), isBpg ? "node_name" : "target_node", isBpg ? "" : "qemu/"];
  const vm = (node, extra) => vmResource(provider, { node, extra });
  const other = (node) => vmResource(provider, { label: "other", vmid: 102, node });
  const disk = (size, header = "disk", slot = "scsi1") =>
    isBpg
      ? `${header} {\n interface = "${slot}"\n datastore_id = "ceph"\n file_format = "raw"\n size = ${size}\n }\n`
      : `${header} {\n slot = "${slot}"\n type = "disk"\n storage = "ceph"\n format = "raw"\n replicate = ${slot !== "scsi0"}\n size = ${size}\n }\n`;
  /** Telmate's `disk` blocks cannot stand beside its `disks` tree. */
  const withDisk = (node, text) => vm(node, text).replace(/ {2}disks \{.*?\n {2}\}\n/s, disk('"8G"', "disk", "scsi0"));
  const SIZE = isBpg ? 4 : '"4G"';

  async function applied(context, files) {
    const root = await liveRoot(context, provider, { files });
    await root.apply();
    return root;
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
    root.write({
      "app/main.tf": requirementsOf(provider) + remote + other("data.terraform_remote_state.up.outputs.node"),
    });
    await root.run("-chdir=app", "init");
    await root.run("-chdir=app", "apply", "-auto-approve");
    root.cluster.move(101, "birch");
    await endsEmpty(root, ["sync-nodes"]);
    await root.apply();
    expect((await root.attempt("-chdir=app", "plan", "-detailed-exitcode")).exitCode).toBe(0);
  });

  test("P3: backup.tfvars and prod.vars are deployments", async (context) => {
    const main =
      NODE + variable("id", 101) + vmResource(provider, { node: "var.node", vmid: "var.id", name: '"vm${var.id}"' });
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
    const main = vm('"alder"', `lifecycle {\n ignore_changes = [${argument}]\n }`) + other(`${VM}.${argument}`);
    const root = await applied(context, { "main.tf": main });
    root.cluster.move(101, "birch");
    const { status, output } = await root.tfpx(["sync-nodes"]);
    expect([status, output]).toEqual([2, expect.stringContaining("Give that guest a node of its own")]);
    root.edit("main.tf", `${VM}.${argument}`, '"alder"');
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
    const secrets = variable("size", SIZE, "  sensitive = true\n") + variable("nodes", "{}", "  sensitive = true\n");
    const reader = 'resource "terraform_data" "size" {\n  triggers_replace = var.size\n}\n';
    const main = secrets + reader + withDisk('try(var.nodes["vm"], "alder")', disk("var.size"));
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
    await root.run("state", "rm", vmAddress(provider, "other"));
    const block = `import {\n  to = ${vmAddress(provider, "other")}\n  id = "\${var.node}/${kind}102"\n}\n`;
    root.write({
      "other.tf": block + other('"alder"').replace(/\}\n$/, "lifecycle {\n ignore_changes = all\n }\n}\n"),
    });
    root.cluster.move(101, "birch");
    await endsEmpty(root, ["sync-nodes"]);
  });

  test("P9: a switch turns a disk on and off", async (context) => {
    const dynamic = `dynamic "disk" {\n for_each = var.data ? [1] : []\n ${disk(SIZE, "content")} }`;
    const main = variable("data", false) + withDisk('"alder"', dynamic);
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
      "versions.tf": requirementsOf(provider).replace("proxmox = {", "pve = {"),
      "main.tf": `removed {\n  from = ${vmAddress(provider, "web")}\n  lifecycle {\n    destroy = false\n  }\n}\n`,
      "imported.tofu": "# Nothing yet.\n",
    };
    const root = await liveRoot(context, provider, {
      binary,
      files,
      cluster: { guests: [{ vmid: 101, name: "web" }] },
    });
    const { status, output } = await root.tfpx(["import", "--vmid", "101", "--binary", binary]);
    expect(status, output).toBe(0);
    // A Telmate guest is imported into state at once, and a bpg guest by the next apply.
    const { json, actions } = await root.plan();
    expect([
      json.resource_changes.map(({ change }) => (isBpg ? change.importing : change.before)?.id),
      actions,
    ]).toEqual([[`alder/${kind}101`], {}]);
  });
});
