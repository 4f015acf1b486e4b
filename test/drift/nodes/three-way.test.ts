import { describe, expect, test } from "vitest";
import { estate } from "../../support/estate.ts";
import { BPG_CONTAINER, BPG_VM } from "../../support/states.ts";

const block = (type, body) => `resource "${type}" "g" {\n  ${body}\n}\n`;
const nodeArgument = (type) => (/qemu|lxc/.test(type) ? "target_node" : "node_name");

function lockFile(type, version) {
  const namespace = nodeArgument(type) === "node_name" ? "bpg" : "telmate";
  return version
    ? {
        ".terraform.lock.hcl": `provider "registry.opentofu.org/${namespace}/proxmox" {\n  version = "${version}"\n}\n`,
      }
    : {};
}

async function guest({ type = BPG_VM, configured, stored, live, extra = "", version, attributes, files }) {
  const address = `${type}.g`;
  const main = block(type, `${nodeArgument(type)} = ${configured}\n  ${extra}`);
  const site = await estate({
    files: { "main.tf": main, ...lockFile(type, version), ...files },
    guests: { [address]: { node: stored, attributes } },
  });
  site.move({ [address]: live });
  return {
    ...site,
    main,
    nodes: async () =>
      (await site.json(["status"])).guests.map(({ configuration, state }) => [configuration, state])[0],
  };
}

describe("the three-way rule", () => {
  test.each([
    ["C = S ≠ L", "alder", "alder", "birch", [], 0, ["birch", "birch"]],
    ["C = L ≠ S", "birch", "alder", "birch", [], 0, ["birch", "birch"]],
    ["C ≠ S = L", "birch", "alder", "alder", [], 2, ["birch", "alder"]],
    ["all differ", "cedar", "alder", "birch", [], 2, ["cedar", "alder"]],
    ["C ≠ S = L, preferring the cluster", "birch", "alder", "alder", ["--prefer", "cluster"], 0, ["alder", "alder"]],
    ["all differ, preferring the cluster", "cedar", "alder", "birch", ["--prefer=cluster"], 0, ["birch", "birch"]],
    ["C = S ≠ L, configuration only", "alder", "alder", "birch", ["--config-only"], 0, ["birch", "alder"]],
  ])("%s", async (_, configured, stored, live, flags, status, after) => {
    const site = await guest({ configured: `"${configured}"`, stored, live });
    expect((await site.run(["sync-nodes", "--dry-run", ...flags])).status).toBe(status);
    expect(site.hasJournal()).toBe(false);
    expect((await site.run(["sync-nodes", ...flags])).status).toBe(status);
    expect(await site.nodes()).toEqual(after);
    expect(site.hasJournal()).toBe(status === 0);
  });

  test("a deliberate move that the plan carries out is left, with exit status 0", async () => {
    const site = await guest({ configured: '"birch"', stored: "alder", live: "alder", extra: "migrate = true" });
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, outcome: "nothing" });
    expect((await site.run(["status"])).stdout).toMatch(/birch +alder +alder +migrate\n/);
  });

  test("a node from `tfpx external place` needs only its state repaired", async () => {
    const files = { "place.tf": 'data "external" "place" {\n  program = ["tfpx", "external", "place"]\n}\n' };
    const site = await guest({
      type: BPG_CONTAINER,
      configured: 'data.external.place.result["g"]',
      stored: "alder",
      live: "birch",
      files,
    });
    expect(await site.json(["sync-nodes"])).toMatchObject({
      status: 0,
      files: [],
      fixes: [{ edit: null, state: true }],
    });
  });

  test("a node from another data source is declined without pins, and its state is left", async () => {
    const files = { "data.tf": 'data "external" "pick" {\n  program = ["pick"]\n}\n' };
    const site = await guest({ configured: "data.external.pick.result.node", stored: "alder", live: "birch", files });
    expect(await site.json(["sync-nodes", "--no-pins"])).toMatchObject({ status: 2, outcome: "nothing" });
  });

  test("a node from an unset variable is declined, naming the variable", async () => {
    const site = await guest({
      configured: "var.node",
      stored: "alder",
      live: "birch",
      files: { "v.tf": '\nvariable "node" {}\n' },
    });
    const { status, problems } = await site.json(["sync-nodes"]);
    expect([status, problems[0].location, problems[0].message]).toEqual([
      2,
      "v.tf:2",
      expect.stringContaining("var.node has no value"),
    ]);
  });
});

describe("what the plan would do after a move", () => {
  test.each([
    [BPG_VM, "0.111.1", "", "replace"],
    [BPG_VM, "0.111.1", "migrate = true", "migrate"],
    [BPG_VM, "0.111.1", "lifecycle { ignore_changes = [node_name] }", "nothing"],
    [BPG_VM, "0.29.0", "migrate = true", "replace"],
    [BPG_VM, "0.22.0", "", "duplicate"],
    [BPG_CONTAINER, "0.111.1", "lifecycle { ignore_changes = all }", "duplicate"],
    ["proxmox_cloned_vm", "0.111.1", "", "duplicate"],
    ["proxmox_virtual_environment_vm2", "0.111.1", "", "duplicate"],
    ["proxmox_vm_qemu", "2.9.14", "", "migrate"],
    ["proxmox_vm_qemu", "3.0.1-rc6", "", "nothing"],
    ["proxmox_vm_qemu", "3.0.1-rc10", "", "migrate"],
    ["proxmox_lxc", "3.0.1-rc6", "", "replace"],
    ["proxmox_lxc", "3.0.2-rc07", "", "stuck"],
    ["proxmox_lxc_guest", "3.0.2-rc07", "", "stuck"],
  ])("%s %s with %j: %s", async (type, version, extra, plan) => {
    const site = await guest({ type, version, extra, configured: '"alder"', stored: "alder", live: "birch" });
    expect(await site.json(["status"])).toMatchObject({ status: 2, guests: [{ plan }] });
    await site.run(["sync-nodes"]);
    expect(await site.json(["status"])).toMatchObject({ status: 0, guests: [{ plan: "nothing", state: "birch" }] });
  });

  test.each([
    [
      "an exact constraint",
      'terraform {\n  required_providers {\n    p = { source = "Telmate/proxmox", version = "2.9.14" }\n  }\n}\n',
      {},
    ],
    ["the state's shape", "", { rootfs: [] }],
  ])("without a lock file, the version comes from %s", async (_, versions, attributes) => {
    const site = await guest({
      type: "proxmox_lxc",
      configured: '"alder"',
      stored: "alder",
      live: "birch",
      attributes,
      files: { "v.tf": versions },
    });
    expect((await site.json(["status"])).guests[0].plan).toBe("replace");
  });

  test("Telmate 3.0.1-rc6 is followed after a refresh, which corrects only the id", async () => {
    const attributes = { id: "birch/qemu/100" };
    const site = await guest({
      type: "proxmox_vm_qemu",
      version: "3.0.1-rc6",
      configured: '"alder"',
      stored: "alder",
      live: "birch",
      attributes,
    });
    await site.run(["sync-nodes"]);
    expect(await site.nodes()).toEqual(["birch", "birch"]);
  });

  test("a container whose old node is down fails the plan", async () => {
    const site = await guest({ type: BPG_CONTAINER, configured: '"alder"', stored: "alder", live: "birch" });
    site.cluster.setOffline("alder");
    expect((await site.run(["status"])).stdout).toContain("fail: node down");
    expect((await site.run(["sync-nodes"])).status).toBe(0);
  });
});
