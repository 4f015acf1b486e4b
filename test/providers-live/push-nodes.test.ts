import { execa } from "execa";
import { expect, test } from "vitest";
import { httpBackend } from "../support/http-backend.ts";
import { BIN, cleanEnvironment } from "../support/run.ts";
import { BPG, containerResource, liveRoot, TELMATE, vmResource } from "./support/index.ts";

const BOTH = [BPG, TELMATE];
const PUSH = ["push-nodes", "--yes"];
const NODE = 'locals {\n  node = "alder"\n}\n';

const pair = (provider, options) => `${vmResource(provider, options)}\n${containerResource(provider, options)}`;
const nodesOf = ({ cluster }) => [101, 201].map((vmid) => cluster.guest(vmid).node);

async function applied(context, provider, text, options) {
  const root = await liveRoot(context, provider, { files: { "main.tf": text }, ...options });
  await root.apply("-parallelism=1");
  root.cluster.clearRecord();
  return root;
}

async function succeeds(root, argv) {
  const { status, output } = await root.tfpx(argv);
  expect(status, output).toBe(0);
}

async function plansNothing(root, ...flags) {
  const { exitCode, all } = await root.attempt("plan", "-no-color", "-detailed-exitcode", ...flags);
  expect(exitCode, all).toBe(0);
}

async function isSettled(root) {
  await plansNothing(root, "-refresh=false");
  await plansNothing(root);
}

test.for(BOTH)(
  "$label: floating guests move three times, once with a node down, and come home",
  async (provider, context) => {
    const root = await applied(context, provider, pair(provider));
    const { cluster } = root;
    await root.run("fmt");
    await succeeds(root, ["sync-nodes", "--float", "--verify"]);
    await root.run("fmt", "-check");
    await succeeds(root, ["check", "--require-cluster"]);
    await plansNothing(root);
    const files = root.configuration();
    const moveTo = (node) => [101, 201].map((vmid) => cluster.move(vmid, node));
    for (const move of [
      () => moveTo("birch"),
      () => cluster.failOver("birch", { to: "alder" }),
      () => moveTo("cedar"),
    ]) {
      move();
      await succeeds(root, ["sync-nodes"]);
      await plansNothing(root);
      cluster.setOnline("birch");
    }
    root.edit("main.tf", /^resource .*\{$/gm, '$&\n  description = "edited"');
    expect(Object.values((await root.plan()).actions)).toEqual(["update", "update"]);
    root.write(files);
    await succeeds(root, PUSH);
    expect((await root.tfpx([...PUSH, "--home"])).status).toBe(2);
    expect([nodesOf(root), cluster.record.stops]).toEqual([["cedar", "cedar"], []]);
    await succeeds(root, [...PUSH, "--home", "--restart"]);
    await isSettled(root);
    expect([nodesOf(root), root.configuration()]).toEqual([["alder", "alder"], files]);
    expect(cluster.record).toMatchObject({ stops: [201], restarts: [201], destroyed: [] });
  },
);

test.for(BOTH)(
  "$label: a push of guests with local disks is killed half-way, and finished",
  async (provider, context) => {
    const text = pair(provider, { node: "local.node" }).replaceAll('"ceph"', '"local-lvm"');
    // The clone's source shares the guests' node, as it often does.
    const root = await applied(context, provider, NODE + text.replace('node_name = "alder"', "node_name = local.node"));
    const { cluster } = root;
    root.edit("main.tf", 'node = "alder"', 'node = "birch"');
    const argv = [...PUSH, "--restart"];
    const env = cleanEnvironment(root.env);
    const child = execa("node", [BIN, ...argv], { cwd: root.directory, env, extendEnv: false, reject: false });
    const held = [];
    let begun = 0;
    cluster.duringMigration(
      () => ++begun === 2 && child.kill("SIGKILL") && new Promise((resolve) => held.push(resolve)),
    );
    expect(await child).toMatchObject({ signal: "SIGKILL" });
    expect(nodesOf(root).toSorted()).toEqual(["alder", "birch"]);
    let looks = 0;
    cluster.inject({ path: "/cluster/tasks", before: () => ++looks === 3 && held[0]() });
    await succeeds(root, argv);
    await isSettled(root);
    expect([nodesOf(root), begun]).toEqual([["birch", "birch"], 2]);
    expect(cluster.record).toMatchObject({ stops: [201], restarts: [201], destroyed: [], failedTasks: [] });
  },
);

test.for(BOTH)("$label: pinned guests come home through HA, and lose their pins", async (provider, context) => {
  const counted = (vmid) => ({
    node: "local.node",
    name: `"g${vmid}-\${count.index}"`,
    vmid: `${vmid} + count.index`,
    extra: "count = 2",
  });
  const text = NODE + vmResource(provider, counted(101)) + containerResource(provider, counted(201));
  const root = await applied(context, provider, text, { cluster: { haRoundMs: 1500 } });
  const { cluster } = root;
  const files = root.configuration();
  for (const vmid of [101, 201]) cluster.move(vmid, "birch");
  await succeeds(root, ["sync-nodes"]);
  expect(root.read("tfpx_pins.tf")).toContain("birch");
  for (const vmid of [101, 201]) cluster.setHaState(vmid, "started");
  await succeeds(root, [...PUSH, "--home", "--restart"]);
  expect([nodesOf(root), root.configuration()]).toEqual([["alder", "alder"], files]);
  // Telmate's refresh would show that HA was turned on behind its back.
  await (provider === BPG ? isSettled(root) : plansNothing(root, "-refresh=false"));
  expect(cluster.record).toMatchObject({ stops: [201], destroyed: [] });
});

test.for(["tofu", "terraform"])(
  "R3, under %s: neither push touches the cluster while a backend is locked",
  async (binary, context) => {
    const backend = await httpBackend();
    const root = await applied(context, BPG, backend.block + vmResource(BPG), { binary });
    root.edit("main.tf", 'node_name = "alder"', 'node_name = "birch"');
    root.edit("main.tf", "size         = 8", "size         = 9");
    const { state } = backend;
    backend.lock = JSON.stringify({ ID: "held" });
    const both = [["disk", "push", "--yes"], PUSH];
    for (const argv of both)
      expect(await root.tfpx(argv)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("holds the state's lock"),
      });
    expect([root.cluster.requests.filter(({ method }) => method !== "GET"), backend.state]).toEqual([[], state]);
    backend.lock = "";
    for (const argv of both) await succeeds(root, argv);
    await plansNothing(root, "-refresh=false");
    expect(backend.lock).toBe("");
  },
);

test("bpg: a template file that shares the node follows on shared storage, and on local storage stops the push", async (context) => {
  const DOWNLOAD = "proxmox_virtual_environment_download_file";
  const withFile = (label, vmid, storage) =>
    `variable "${label}" {\n  default = "alder"\n}
resource "${DOWNLOAD}" "${label}" {
  node_name    = var.${label}
  datastore_id = "${storage}"
  content_type = "vztmpl"
  url          = "https://images.invalid/debian-12.tar.zst"
}
${containerResource(BPG, { label, vmid, node: `var.${label}` }).replace(/"local:vztmpl.*"/, `${DOWNLOAD}.${label}.id`)}`;
  const root = await applied(context, BPG, withFile("near", 201, "local") + withFile("far", 202, "nas"));
  root.write({ "terraform.tfvars": 'near = "birch"\n' });
  const refused = await root.tfpx([...PUSH, "--restart"]);
  expect([refused.status, refused.stdout]).toEqual([2, expect.stringContaining("destroy and recreate")]);
  root.write({ "terraform.tfvars": 'far = "birch"\n' });
  await succeeds(root, [...PUSH, "--restart"]);
  await isSettled(root);
  expect([201, 202].map((vmid) => root.cluster.guest(vmid).node)).toEqual(["alder", "birch"]);
});
