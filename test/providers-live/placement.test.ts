import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { pathWithTfpx } from "../placement/path.ts";
import { readTree } from "../support/tree.ts";
import { BPG, containerResource, liveRoot, TELMATE, vmAddress } from "./support/index.ts";

const TEMPLATES = readTree(fileURLToPath(new URL("../../templates/placement", import.meta.url)));

/** The provider's example as it is shipped, but in the root directory. */
function exampleFor({ name }) {
  const modules = Object.entries(TEMPLATES).filter(([path]) => path.startsWith("modules/"));
  return {
    ...Object.fromEntries(modules),
    "main.tf": TEMPLATES[`examples/tfpx-${name}/main.tf`].replaceAll("../../", "./"),
  };
}

function variablesFor(count) {
  const vms = Array.from({ length: count }, (_, index) => [`vm${index + 1}`, { vmid: 101 + index, memory_mb: 2048 }]);
  return { "terraform.tfvars.json": JSON.stringify({ vms: Object.fromEntries(vms) }) };
}

async function statusesOf(root) {
  return [(await root.tfpx(["status"])).status, (await root.tfpx(["check", "--require-cluster"])).status];
}

async function expectEmptyPlan(root) {
  const plan = await root.plan();
  expect(plan.actions, plan.text).toEqual({});
}

describe.for([BPG, TELMATE])("$name $version", (provider) => {
  test("VMs start on the nodes that are up, and the plan stays empty whatever moves", async (context) => {
    const files = { ...exampleFor(provider), ...variablesFor(6) };
    const root = await liveRoot(context, provider, { files, env: { PATH: pathWithTfpx() } });
    const { cluster } = root;
    const nodes = () => [101, 102, 103, 104, 105, 106].map((vmid) => cluster.guest(vmid).node);
    cluster.setOffline("birch");
    await root.apply();
    expect(nodes().sort()).toEqual(["alder", "alder", "alder", "cedar", "cedar", "cedar"]);
    await expectEmptyPlan(root);

    cluster.setOnline("birch");
    cluster.move(101, "birch");
    cluster.move(102, "birch");
    await expectEmptyPlan(root);
    cluster.setMaintenance("birch");
    await expectEmptyPlan(root);
    cluster.move(9000, "cedar");
    await expectEmptyPlan(root);

    const before = nodes();
    root.write(variablesFor(7));
    expect((await root.plan()).actions).toEqual({ [`${vmAddress(provider)}["vm7"]`]: "create" });
    await root.apply();
    expect(nodes()).toEqual(before);
    expect(cluster.guest(107).node).not.toBe("birch");

    // The template stays on the dead node, where it loses its name.
    cluster.move(9000, "alder");
    cluster.failOver("alder", { to: "cedar" });
    cluster.expireBroadcast("alder");
    await expectEmptyPlan(root);
    expect(cluster.record.destroyed).toEqual([]);
  });

  test("O4, O10, O11, O12: plans go on while a guest is between nodes, and say what is amiss", async (context) => {
    const example = exampleFor(provider);
    const main = example["main.tf"].replace("guests  = var.vms", "$&\n  wait_seconds = 1\n  min_free_memory_mb = 1024");
    const web = (vmid) => ({ vmid, memory_mb: 2048, spread: "web" });
    const variables = (more) => ({
      "terraform.tfvars.json": JSON.stringify({ vms: { a: web(101), b: web(102), ...more } }),
    });
    const files = { ...example, "main.tf": main, ...variables() };
    const root = await liveRoot(context, provider, { files, env: { PATH: pathWithTfpx() } });
    const { cluster } = root;
    const plan = async (...args) => {
      const { actions, text } = await root.plan(...args);
      return [actions, text.replace(/\s+/g, " ")];
    };
    await root.apply();
    expect(await plan()).toEqual([{}, expect.not.stringContaining("Check block")]);

    for (const vmid of [101, 102]) cluster.move(vmid, "birch");
    cluster.setMaintenance("birch");
    const both = /birch is in maintenance, and a rebuild .* All 2 guests with spread = "web" have the node birch/;
    expect(await plan()).toEqual([{}, expect.stringMatching(both)]);
    cluster.setMaintenance("birch", false);
    expect(await statusesOf(root)).toEqual([0, 0]);
    root.write(variables({ b: undefined }));
    expect([(await root.plan()).actions, await statusesOf(root)]).toEqual([
      { [`${vmAddress(provider)}["b"]`]: "delete" },
      [0, 0],
    ]);

    root.write(variables({ c: { vmid: 103, memory_mb: 400_000 } }));
    await expect(root.plan()).rejects.toThrow(/less\s+than\s+the\s+guest's\s+400000/);

    root.write(variables({ c: { vmid: 103, memory_mb: 2048 } }));
    const fresh = `${vmAddress(provider)}["c"]`;
    cluster.setLock(101, "migrate");
    expect(await plan()).toEqual([{ [fresh]: "create" }, expect.stringContaining('guests["a"] is between nodes')]);
    cluster.setLock(101, undefined);

    cluster.move(102, "cedar");
    cluster.setOffline("birch");
    cluster.setHaState(101, "recovery");
    const others = await root.plan(`-target=${fresh}`, `-target=${vmAddress(provider)}["b"]`);
    expect(others.actions).toEqual({ [fresh]: "create" });
  });

  test("O3: a new VM avoids the nodes of a negative rule", async (context) => {
    const example = exampleFor(provider);
    const main = example["main.tf"].replace("guests  = var.vms", '$&\n  group = "away"');
    const files = { ...example, "main.tf": main, ...variablesFor(2) };
    const root = await liveRoot(context, provider, { files, cluster: { version: 9 }, env: { PATH: pathWithTfpx() } });
    const { cluster } = root;
    cluster.addGuest({ vmid: 100, node: "cedar" });
    cluster.addHaRule({ rule: "away", nodes: ["alder", "birch"], affinity: "negative", resources: [100] });
    await root.apply();
    expect([101, 102].map((vmid) => cluster.guest(vmid).node)).toEqual(["cedar", "cedar"]);
    await expectEmptyPlan(root);
  });

  test("containers need only sync-nodes, which edits no file", async (context) => {
    const container = containerResource(provider, {
      name: "each.key",
      node: "module.place.nodes[each.key]",
      vmid: "each.value.vmid",
      extra: "for_each = local.containers",
    });
    const main = `locals {
  containers = { dns = { vmid = 201, spread = "dns" }, dns2 = { vmid = 202, spread = "dns" } }
}

module "place" {
  source = "./modules/tfpx-place"
  guests = local.containers
}

${container}`;
    const root = await liveRoot(context, provider, {
      files: { ...exampleFor(provider), "main.tf": main },
      env: { PATH: pathWithTfpx() },
    });
    const { cluster } = root;
    cluster.setOffline("birch");
    await root.apply();
    expect([201, 202].map((vmid) => cluster.guest(vmid).node).sort()).toEqual(["alder", "cedar"]);

    const configuration = root.configuration();
    cluster.setOnline("birch");
    cluster.failOver("alder", { to: "birch" });
    const status = provider === BPG ? 2 : 0;
    expect(await statusesOf(root)).toEqual([status, status]);
    if (status === 0) await expectEmptyPlan(root);
    const synced = await root.tfpx(["sync-nodes"]);
    expect(synced.status, synced.output).toBe(0);
    expect(root.configuration()).toEqual(configuration);
    await expectEmptyPlan(root);
  });
});

test("O4: tfpx apply refuses the plan of a guest that arrives between place and the provider", async (context) => {
  const example = exampleFor(BPG);
  const main = example["main.tf"].replace("guests  = var.vms", "$&\n  wait_seconds = 0");
  const files = { ...example, "main.tf": main, ...variablesFor(1) };
  const root = await liveRoot(context, BPG, { files, env: { PATH: pathWithTfpx() } });
  const { cluster } = root;
  await root.apply();
  cluster.move(101, "birch");
  cluster.setLock(101, "migrate");
  const arrive = () => {
    cluster.setLock(101, undefined);
    cluster.move(101, "cedar");
  };
  // Only the provider asks for the guests alone.
  cluster.inject({ path: "/cluster/resources", when: ({ params }) => params.type === "vm", times: 1, before: arrive });
  const { status, output } = await root.tfpx(["apply", "-auto-approve"]);
  expect([status, cluster.guest(101).node, cluster.record.destroyed], output).toEqual([2, "cedar", []]);
  await expectEmptyPlan(root);
});
