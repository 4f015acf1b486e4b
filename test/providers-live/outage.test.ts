import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { NODE_TYPES } from "../../src/providers/bpg/attached.ts";
import { pathWithTfpx } from "../placement/path.ts";
import { cleanEnvironment } from "../support/run.ts";
import { gitModule } from "../terraform/git-module.ts";
import { gatedEnvironment } from "./support/batches.ts";
import {
  BPG,
  BPG_OLD,
  containerAddress,
  containerResource,
  liveRoot,
  requirementsOf,
  TELMATE,
  vmAddress,
  vmResource,
} from "./support/index.ts";

const [VM, CT] = [vmAddress(BPG), containerAddress(BPG)];
const PVE = "proxmox_virtual_environment";
const NODE = 'locals {\n  node = "alder"\n}\n';

/** Each of the four names its node in another way. */
const FIREWALLS = `resource "${PVE}_firewall_options" "vm" {
  node_name = ${VM}.node_name
  vm_id     = ${VM}.vm_id
  enabled   = true
}
resource "${PVE}_firewall_rules" "vm" {
  node_name = local.node
  vm_id     = ${VM}.vm_id
  rule {
    type   = "in"
    action = "ACCEPT"
    dport  = "22"
  }
}
resource "${PVE}_firewall_alias" "ct" {
  node_name    = "alder"
  container_id = ${CT}.vm_id
  name         = "gateway"
  cidr         = "192.0.2.1"
}
resource "${PVE}_firewall_ipset" "ct" {
  node_name    = ${CT}.node_name
  container_id = ${CT}.vm_id
  name         = "admins"
  cidr {
    name = "192.0.2.0/24"
  }
}
resource "${PVE}_haresource" "vm" {
  resource_id = "vm:\${${VM}.vm_id}"
}
`;

const REPLICATION = `resource "proxmox_replication" "vm" {
  id     = "\${${VM}.vm_id}-0"
  type   = "local"
  target = "birch"
}
`;

const pair = (provider) =>
  NODE + vmResource(provider, { node: "local.node" }) + containerResource(provider, { node: "local.node" });

async function applied(context, provider, main, options = {}) {
  const root = await liveRoot(context, provider, { ...options, files: { "main.tf": main, ...options.files } });
  await root.apply("-parallelism=1");
  root.cluster.clearRecord();
  return {
    ...root,
    async succeeds(...argv) {
      const { status, output } = await root.tfpx(argv);
      expect(status, output).toBe(0);
      return output;
    },
    async plansNothing(...flags) {
      const { exitCode, all } = await root.attempt("plan", "-no-color", "-detailed-exitcode", ...flags);
      expect(exitCode, all).toBe(0);
    },
  };
}

describe("O2", () => {
  test.for([BPG, BPG_OLD])(
    "$label: all that hangs on a guest follows it off a dead node, and back",
    async (provider, context) => {
      const root = await applied(context, provider, pair(provider) + FIREWALLS + (provider === BPG ? REPLICATION : ""));
      const { cluster } = root;
      const files = root.configuration();
      if (provider === BPG) root.record("outage", { "main.tf": files["main.tf"], "state.json": await root.state() });
      cluster.failOver("alder", { to: "birch" });
      await root.succeeds("sync-nodes", "--out", "../moves.json");
      await root.succeeds("apply-patch", "../moves.json");
      await root.plansNothing();
      await root.succeeds("status");

      root.edit("main.tf", "enabled   = true", "enabled   = false");
      await root.apply();
      expect(cluster.guest(101).firewall.options.enable).toBe(0);
      root.edit("main.tf", "enabled   = false", "enabled   = true");
      await root.apply();

      cluster.setOnline("alder");
      for (const vmid of [101, 201]) cluster.move(vmid, "alder");
      await root.succeeds("undo");
      expect(root.configuration()).toEqual(files);
      await root.plansNothing();

      for (const vmid of [101, 201]) cluster.move(vmid, "birch");
      expect(await root.succeeds("sync-nodes", "--verify")).toContain("It changes no resource.");
    },
  );

  test("it floats with the guest, and comes home with it", async (context) => {
    const root = await applied(context, BPG, pair(BPG) + FIREWALLS + REPLICATION, { cluster: { haRoundMs: 50 } });
    const { cluster } = root;
    await root.succeeds("sync-nodes", "--float");
    const files = root.configuration();
    for (const [from, to] of [
      ["alder", "birch"],
      ["birch", "cedar"],
    ]) {
      cluster.failOver(from, { to });
      await root.succeeds("sync-nodes");
      await root.plansNothing();
      cluster.setOnline(from);
    }
    await root.succeeds("push-nodes", "--home", "--restart", "--yes");
    await root.plansNothing();
    expect([cluster.guest(101).node, root.configuration()]).toEqual(["alder", files]);
  });

  const TELMATE_PARTS = `resource "proxmox_cloud_init_disk" "vm" {
  name      = "vm"
  pve_node  = local.node
  storage   = "nas"
  user_data = "#cloud-config"
}
resource "proxmox_lxc_disk" "data" {
  container = proxmox_lxc.ct.id
  slot      = 0
  storage   = "ceph"
  mp        = "/data"
  size      = "4G"
  lifecycle {
    ignore_changes = [mountoptions] # a standing diff of the provider
  }
}
`;

  test("Telmate: a cloud-init disk, an ISO and a mount point follow", async (context) => {
    // The provider itself fetches the ISO.
    const server = createServer((_, response) => response.end("image")).listen(0, "127.0.0.1");
    context.onTestFinished(() => void server.close());
    await once(server, "listening");
    const iso = `resource "proxmox_storage_iso" "os" {
  pve_node = local.node
  storage  = "nas"
  filename = "os.iso"
  url      = "http://127.0.0.1:${server.address().port}/os.iso"
}
`;
    const root = await applied(context, TELMATE, pair(TELMATE) + TELMATE_PARTS + iso);
    root.cluster.failOver("alder", { to: "birch" });
    expect((await root.attempt("plan")).all).toContain("595");
    await root.succeeds("sync-nodes");
    await root.plansNothing();
  });

  test("each type that is said to need its node fails the plan without it", async (context) => {
    const root = await liveRoot(context, BPG);
    const [schemas] = Object.values(JSON.parse(await root.run("providers", "schema", "-json")).provider_schemas);
    const VALUES = {
      vm_id: 101,
      id: 101,
      content_type: "iso",
      handle: "no-subscription",
      file_path: "/etc/apt/a.list",
      index: 0,
    };
    const [resources, blocks, addresses] = [[], [], []];
    for (const [name, argument] of NODE_TYPES) {
      const type = name.replace("data.", "");
      const schema = schemas[type === name ? "resource_schemas" : "data_source_schemas"][type];
      if (!schema) continue;
      const required = Object.entries(schema.block.attributes).filter(([, { required }]) => required);
      const given = required.map(([key, { type }]) => [key, VALUES[key] ?? (type === "number" ? 1 : "name")]);
      const attributes = { ...Object.fromEntries(given), [argument]: "alder" };
      addresses.push(`${name}.it`);
      if (type !== name) blocks.push([type, { it: attributes }]);
      else {
        const instances = [
          {
            schema_version: schema.version,
            attributes: {
              id: "alder:name",
              [argument]: "alder",
              ...Object.fromEntries(
                given.filter(([key]) => key !== argument && schema.block.attributes[key].type === "string"),
              ),
            },
          },
        ];
        resources.push({
          mode: "managed",
          type,
          name: "it",
          provider: 'provider["registry.opentofu.org/bpg/proxmox"]',
          instances,
        });
      }
    }
    root.write({
      "main.tf.json": JSON.stringify({ data: Object.fromEntries(blocks) }),
      "terraform.tfstate": JSON.stringify({ version: 4, serial: 1, lineage: "a", resources }),
    });
    // The simulator lacks most of these routes, all of which PVE hands on to the node.
    root.cluster.inject({ path: /^\/nodes\/alder\//, status: 595, reason: "No route to host" });
    const { stdout } = await root.attempt("plan", "-json", "-parallelism=50");
    const events = stdout.split("\n").map((line) => JSON.parse(line));
    const errors = events.flatMap(({ diagnostic }) => (diagnostic?.severity === "error" ? diagnostic : []));
    const refused = errors.filter(({ summary, detail }) => (summary + detail).includes("595"));
    expect([errors.length, refused.length], JSON.stringify(errors, null, 1)).toEqual([
      addresses.length,
      addresses.length,
    ]);
    expect(addresses.length).toBeGreaterThan(35);
  });

  test("what belongs to the dead node itself is named, and is all that fails the plan", async (context) => {
    const stores = `data "${PVE}_datastores" "all" {\n  node_name = local.node\n}\n`;
    const root = await applied(context, BPG, NODE + vmResource(BPG, { node: "local.node" }) + stores);
    root.cluster.failOver("alder", { to: "birch" });
    const { status, stdout } = await root.tfpx(["sync-nodes", "--json"]);
    const address = `data.${PVE}_datastores.all`;
    expect([status, JSON.parse(stdout).problems]).toMatchObject([2, [{ code: "needs-node", address }]]);
    expect((await root.attempt("plan")).all).toContain("595");
    await root.plansNothing(`-exclude=${address}`);
  });
});

test.for([BPG, TELMATE])(
  "O9, $label: the reader of a placed guest's node is named, and not verified",
  async (provider, context) => {
    const main = `data "external" "place" {
  program = ["tfpx", "external", "place"]
  query   = { guests = jsonencode({ vm = { vmid = 101 }, other = { vmid = 102 } }) }
}
${vmResource(provider, { node: "data.external.place.result.vm" })}
${vmResource(provider, { label: "other", vmid: 102, node: "data.external.place.result.other" })}
resource "terraform_data" "bootstrap" {
  for_each         = toset(["vm", "other"])
  triggers_replace = [data.external.place.result[each.key]]
}
`;
    const root = await applied(context, provider, main, { env: { PATH: pathWithTfpx() } });
    const { cluster } = root;
    cluster.move(
      101,
      cluster.nodes.find((node) => node !== cluster.guest(101).node),
    );
    const reader = 'terraform_data.bootstrap["vm"]';
    // The second run has nothing left to write.
    for (const outcome of ["written", "nothing"]) {
      const { status, stdout, stderr } = await root.tfpx(["sync-nodes", "--verify", "--json"]);
      expect([status, stderr.includes("Verified"), JSON.parse(stdout)]).toMatchObject([
        2,
        false,
        { outcome, warnings: [{ code: "reads-placed-node", address: reader }] },
      ]);
    }
    expect((await root.plan()).actions).toEqual({ [reader]: "replace" });
  },
);

test.for([BPG, TELMATE])("O7, $label: Terraform's const variables reach every call", async (provider, context) => {
  const files = {
    "main.tf":
      'variable "source_path" {\n  type  = string\n  const = true\n}\nmodule "m" {\n  source = var.source_path\n}\n',
    "vm/main.tf": requirementsOf(provider) + vmResource(provider),
    "prod.tfvars": 'source_path = "./vm"\n',
  };
  const flag = "-var-file=prod.tfvars";
  const root = await liveRoot(context, provider, { files, binary: "terraform", env: { TF_CLI_ARGS_init: flag } });
  const succeeds = async (argv, env) => {
    const { status, output } = await root.tfpx(argv, { env });
    expect(status, output).toBe(0);
    return output;
  };
  await succeeds(["apply", "--yes", flag], gatedEnvironment(provider, root.cluster));
  root.cluster.failOver("alder", { to: "birch" });
  expect(await root.tfpx(["sync-nodes"])).toMatchObject({ status: 1, output: expect.stringContaining("--var-file") });
  expect(await succeeds(["sync-nodes", "--verify", flag])).toContain(
    "Verified with a real plan. It changes no resource.",
  );
});

test.for([BPG, TELMATE])("O8, $label: a guest in a remote module of a unit is followed", async (provider, context) => {
  const remote = gitModule(
    `${requirementsOf(provider)}variable "node" {}\n${vmResource(provider, { node: "var.node" })}`,
  );
  const root = await liveRoot(context, provider);
  const files = {
    "code/main.tf": `${requirementsOf(provider)}variable "node" {}\nmodule "m" {\n  source = "${remote}"\n  node   = var.node\n}\n`,
    "unit/terragrunt.hcl": 'terraform {\n  source = "../code"\n}\ninputs = {\n  node = "alder"\n}\n',
  };
  root.write(files);
  const [cwd, env] = [join(root.directory, "unit"), cleanEnvironment(root.env)];
  const terragrunt = (...argv) => execa("terragrunt", ["run", "--", ...argv], { cwd, env, extendEnv: false });
  await terragrunt("apply", "-auto-approve");
  root.cluster.failOver("alder", { to: "birch" });
  const { status, output } = await root.tfpx(["sync-nodes"], { cwd });
  expect([status, root.read("unit/terragrunt.hcl")], output).toEqual([
    0,
    files["unit/terragrunt.hcl"].replace("alder", "birch"),
  ]);
  await terragrunt("plan", "-detailed-exitcode");
});
