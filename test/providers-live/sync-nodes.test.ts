import { dirname } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { isInstalled } from "../support/binaries.ts";
import { describeCluster, predictedPlan } from "../support/recorded-cluster.ts";
import { cleanEnvironment, tfpx } from "../support/run.ts";
import { writeTree } from "../support/tree.ts";
import {
  BPG,
  BPG_OLD,
  containerResource,
  liveRoot,
  PROVIDERS,
  requirementsOf,
  TELMATE,
  TELMATE_2,
  TELMATE_RC6,
  vmResource,
} from "./support/index.ts";

async function applied(context, provider, files, options = {}) {
  const root = await liveRoot(context, provider, { files, ...options });
  await root.run("fmt", "-recursive");
  await root.apply("-parallelism=1");
  expect((await root.plan()).actions).toEqual({});
  return root;
}

const json = async (root, argv) => {
  const { status, stdout } = await root.tfpx([...argv, "--json"]);
  return { status, ...JSON.parse(stdout) };
};

/** Checks the forecast against the real plan, runs `sync-nodes`, and ends on a real plan that must be empty. */
async function follow(root, recordAs) {
  const before = { ...root.configuration(), "terraform.tfstate": await root.state() };
  const { guests } = await json(root, ["status"]);
  const actions = await root.plan().then(
    (plan) => plan.actions,
    () => "fails",
  );
  const ofGuests = ([address]) => guests.some((guest) => guest.address === address);
  const plan = actions === "fails" ? actions : Object.fromEntries(Object.entries(actions).filter(ofGuests));
  expect(predictedPlan(guests)).toEqual(plan);
  const result = await json(root, ["sync-nodes"]);
  expect(result).toMatchObject({ status: 0, outcome: "written" });
  expect((await root.plan()).actions).toEqual({});
  await root.run("validate");
  await root.run("fmt", "-check", "-recursive");
  expect(root.cluster.record.destroyed).toEqual([]);
  if (recordAs)
    root.record(`sync/${recordAs}`, {
      ...before,
      "run.json": { cluster: describeCluster(root.cluster), plan, diff: result.diff },
    });
  return result;
}

function failBack({ cluster }) {
  cluster.setOnline("alder");
  for (const { vmid } of cluster.guests()) cluster.move(vmid, "alder");
}

const onBoth = [BPG, TELMATE].map((provider) => ({ provider, binary: "terraform" }));

test.concurrent.for([...PROVIDERS.map((provider) => ({ provider, binary: "tofu" })), ...onBoth])(
  "$provider.label under $binary: a VM and a container fail over and back, and both changes are undone",
  async ({ provider, binary }, context) => {
    const root = await applied(
      context,
      provider,
      { "main.tf": `${vmResource(provider)}\n${containerResource(provider)}` },
      { binary },
    );
    const [files, { resources }] = [root.configuration(), await root.state()];
    root.cluster.failOver("alder", { to: "birch" });
    await follow(root, binary === "tofu" && "failover");
    failBack(root);
    await follow(root);
    expect(root.configuration()).toEqual(files);
    for (const node of ["birch", "alder"]) {
      expect((await root.tfpx(["undo"])).status).toBe(0);
      expect(root.read("main.tf")).toMatch(new RegExp(`(node_name|target_node) += "${node}"\\n +(vm_id|vmid) += 201`));
    }
    expect([root.configuration(), (await root.state()).resources]).toEqual([files, resources]);
  },
);

const download = (node, storage, extra = "") => `resource "proxmox_virtual_environment_download_file" "os" {
  ${extra}
  node_name = ${node}
  datastore_id = "${storage}"
  content_type = "vztmpl"
  url = "https://images.invalid/debian-12.tar.zst"
}
`;

const fromDownload = (options, reference = "os") =>
  containerResource(BPG, options).replace(
    '"local:vztmpl/debian-12.tar.zst"',
    `proxmox_virtual_environment_download_file.${reference}.id`,
  );
const NODE = 'variable "node" {\n  default = "alder"\n}\n';
const counted = (node, count) => ({
  name: '"guest-${count.index}"',
  node,
  vmid: "101 + count.index",
  extra: `count = ${count}`,
});
const keyed = (node, forEach) => ({ name: "each.key", node, vmid: "each.value.id", extra: `for_each = ${forEach}` });

const SHAPES = {
  "shared-literal": [TELMATE, { "main.tf": vmResource(TELMATE, counted('"alder"', 2)) }, "pin"],
  fallback: [
    BPG,
    {
      "main.tf": `${NODE}variable "cts" {\n  type = map(object({ id = number, node = optional(string) }))\n}\n${containerResource(BPG, keyed("coalesce(each.value.node, var.node)", "var.cts"))}`,
      "terraform.tfvars": "cts = {\n  a = { id = 101 }\n  b = { id = 102 }\n}\n",
    },
    "key",
  ],
  "feeds-file": [
    BPG,
    { "main.tf": NODE + download("var.node", "local") + fromDownload({ node: "var.node", vmid: 101 }) },
    "expression",
  ],
  "per-node-file-set": [
    BPG,
    {
      "main.tf": `locals {\n  cts = { a = { id = 101, node = "alder" }, b = { id = 102, node = "alder" } }\n}\n${download("each.key", "local", "for_each = toset(values(local.cts)[*].node)")}${fromDownload(keyed("each.value.node", "local.cts"), "os[each.value.node]")}`,
    },
    "pin",
  ],
  "feeds-clone": [
    BPG,
    { "main.tf": NODE + vmResource(BPG, { node: "var.node" }).replace('node_name = "alder"', "node_name = var.node") },
    "expression",
  ],
  "round-robin": [BPG, { "main.tf": vmResource(BPG, counted('element(["alder", "cedar"], count.index)', 2)) }, "pin"],
  sensitive: [
    BPG,
    { "main.tf": NODE.replace("}", "  sensitive = true\n}") + containerResource(BPG, counted("var.node", 2)) },
    "pin",
  ],
  "nested-modules": [
    BPG,
    {
      "main.tf": 'module "site" {\n  source = "./site"\n  for_each = toset(["east"])\n}\n',
      "site/main.tf": 'module "pool" {\n  source = "../pool"\n  count = 1\n}\n',
      "pool/main.tf": requirementsOf(BPG) + containerResource(BPG, counted('"alder"', 2)),
    },
    "pin",
  ],
};

test.concurrent.for(Object.keys(SHAPES))(
  "the shape %s ends on an empty plan, there and back",
  async (name, context) => {
    const [provider, files, edit] = SHAPES[name];
    const root = await applied(context, provider, files);
    const original = root.configuration();
    root.cluster.move(101, "birch");
    expect((await follow(root, name)).fixes).toMatchObject([{ edit }]);
    root.cluster.move(101, "alder");
    await follow(root);
    if (edit === "pin") expect(root.configuration()).toEqual(original);
  },
);

const FRAMEWORK_VMS = `resource "proxmox_virtual_environment_vm2" "next" {
  node_name = "alder"
  id = 302
  name = "next"
}
resource "proxmox_cloned_vm" "cloned" {
  node_name = "alder"
  id = 301
  name = "cloned"
  clone = {
    source_vm_id = 9000
    source_node_name = "alder"
  }
}
`;

const withDisk = (
  provider,
) => `${containerResource(provider, { extra: "lifecycle {\n ignore_changes = [mountpoint]\n }" })}
resource "proxmox_lxc_disk" "data" {
  container = proxmox_lxc.ct.id
  slot = 0
  storage = "ceph"
  mp = "/data"
  size = "4G"
  lifecycle {
    ignore_changes = [mountoptions]
  }
}
`;

const LXC_GUEST = `resource "proxmox_lxc_guest" "guest" {
  name = "guest"
  target_node = "alder"
  guest_id = 203
  password = "container-password"
  unprivileged = true
  template {
    file = "debian-12.tar.zst"
    storage = "local"
  }
  cpu {}
  mounts {}
  networks {}
  startup_shutdown {}
  root_mount {
    storage = "ceph"
    size = "8G"
  }
}
`;

const choosing = (provider, label, vmid, nodes) =>
  vmResource(provider, { label, vmid }).replace(/target_node +=.*/, `target_nodes = ${nodes}`);
const onDownload = (storage) => NODE + download("var.node", storage) + fromDownload({ node: "var.node" });

test.concurrent.for([
  { name: "framework-vms", provider: BPG, main: FRAMEWORK_VMS },
  { name: "lxc-disk", provider: TELMATE, main: withDisk(TELMATE) + LXC_GUEST },
  { name: "lxc-disk", provider: TELMATE_2, main: withDisk(TELMATE_2) },
  { name: "shared-download", provider: BPG, main: onDownload("nas") },
  { name: "shared-download", provider: BPG_OLD, main: onDownload("nas") },
  { name: "target-nodes", provider: TELMATE_RC6, main: choosing(TELMATE_RC6, "one", 101, '["alder"]') },
])("$name of $provider.label survives a failover and a failback", async ({ name, provider, main }, context) => {
  const root = await applied(context, provider, { "main.tf": main });
  root.cluster.failOver("alder", { to: "birch" });
  await follow(root, name);
  failBack(root);
  await follow(root);
});

test.concurrent("target_nodes is replaced, widened or left, as each guest needs", async (context) => {
  const lists = ['["alder"]', '["alder", "birch"]', '["alder", "cedar"]'];
  const root = await applied(context, TELMATE, {
    "main.tf": lists.map((nodes, index) => choosing(TELMATE, `vm${index}`, 101 + index, nodes)).join(""),
  });
  for (const vmid of [101, 102, 103]) root.cluster.move(vmid, "cedar");
  await follow(root, "target-nodes");
  expect(root.read("main.tf").match(/\[".*"\]/g)).toEqual(['["cedar"]', '["alder", "birch", "cedar"]', lists[2]]);
});

test.concurrent.for([BPG, TELMATE])(
  "$label cannot plan while a guest is on a node that is down",
  async (provider, context) => {
    const root = await applied(context, provider, { "main.tf": vmResource(provider) });
    root.cluster.setOffline("alder");
    expect(await json(root, ["status"])).toMatchObject({ status: 2, guests: [{ plan: "fail-node-down" }] });
    await expect(root.plan()).rejects.toThrow("595");
  },
);

describe("--verify", () => {
  test.concurrent("passes when the plan is empty, although it failed before", async (context) => {
    const root = await applied(context, BPG, { "main.tf": containerResource(BPG) });
    root.cluster.failOver("alder");
    expect(await root.tfpx(["sync-nodes", "--verify"])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("Verified"),
    });
  });

  test.concurrent("confirms that a local download on the dead node costs the guest, and keeps the fix", async (context) => {
    const root = await applied(context, BPG, { "main.tf": onDownload("local") });
    root.cluster.failOver("alder");
    const problems = [
      { code: "file-replaces-guests" },
      { code: "verify-failed", message: expect.stringContaining("would replace") },
    ];
    expect(await json(root, ["sync-nodes", "--verify"])).toMatchObject({ status: 2, outcome: "written", problems });
  });

  test.concurrent("undoes a change that makes the plan worse", async (context) => {
    const root = await applied(context, BPG, { "main.tf": vmResource(BPG) });
    root.cluster.move(101, "birch");
    await follow(root);
    const files = root.configuration();
    await root.tfpx(["undo", "--out", "back.json"]);
    const { undoes: _, ...change } = JSON.parse(root.read("back.json"));
    const intents = [{ address: "proxmox_virtual_environment_vm.vm", argument: "node_name" }];
    root.write({ "back.json": JSON.stringify({ ...change, state: [], intents }) });
    expect(await json(root, ["apply-patch", "back.json", "--verify"])).toMatchObject({ status: 2, outcome: "undone" });
    expect(root.configuration()).toMatchObject(files);
  });
});

test.concurrent("a Terragrunt unit is pinned through its inputs, and its sibling is untouched", async (context) => {
  if (!isInstalled("terragrunt")) context.skip("needs terragrunt");
  const root = await liveRoot(context, BPG);
  const top = `${dirname(root.directory)}/repository`;
  const unit = (first) =>
    `include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n\ninputs = {\n  first = ${first}\n}\n`;
  writeTree(top, {
    "root.hcl": `terraform {\n  source = "../module"\n}\n\nremote_state {\n  backend  = "local"\n  generate = { path = "backend.tf", if_exists = "overwrite" }\n  config   = { path = "\${get_terragrunt_dir()}/unit.tfstate" }\n}\n\ninputs = {\n  node = "alder"\n}\n`,
    "module/main.tf": `${requirementsOf(BPG)}variable "node" {}\nvariable "first" {}\n${containerResource(BPG, { ...counted("var.node", 2), vmid: "var.first + count.index" })}`,
    "web/terragrunt.hcl": unit(101),
    "db/terragrunt.hcl": unit(111),
  });
  const terragrunt = (name, ...args) =>
    execa("terragrunt", ["run", "--", ...args], {
      cwd: `${top}/${name}`,
      env: cleanEnvironment(root.env),
      extendEnv: false,
    });
  for (const name of ["web", "db"]) await terragrunt(name, "apply", "-auto-approve", "-parallelism=1");
  for (const [node, edit] of [
    ["birch", "pin"],
    ["alder", "unpin"],
  ]) {
    root.cluster.move(102, node);
    const { status, stdout } = await tfpx(["sync-nodes", "--recursive", "--json"], { cwd: top, env: root.env });
    expect([status, JSON.parse(stdout).roots]).toMatchObject([
      0,
      [{ outcome: "nothing" }, { directory: "web", fixes: [{ edit }] }],
    ]);
    for (const name of ["web", "db"]) expect((await terragrunt(name, "plan", "-detailed-exitcode")).exitCode).toBe(0);
  }
});
