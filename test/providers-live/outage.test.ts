import { describe, expect, test } from "vitest";
import { pathWithTfpx } from "../placement/path.ts";
import {
  BPG,
  BPG_OLD,
  containerAddress,
  containerResource,
  liveRoot,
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

  test("Telmate: a cloud-init disk and a mount point follow", async (context) => {
    const root = await applied(context, TELMATE, pair(TELMATE) + TELMATE_PARTS);
    root.cluster.failOver("alder", { to: "birch" });
    expect((await root.attempt("plan")).all).toContain("595");
    await root.succeeds("sync-nodes");
    await root.plansNothing();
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
