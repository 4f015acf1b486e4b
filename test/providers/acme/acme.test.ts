// All that tfpx knows of this provider is in this folder.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { register } from "../../../src/providers/registry.ts";
import { requirementsOf } from "../../providers-live/support/providers.ts";
import { startCluster } from "../../simulator/index.ts";
import { tfpx } from "../../support/run.ts";
import { stateOf } from "../../support/states.ts";
import { temporaryTree } from "../../support/tree.ts";
import { acme } from "./provider.ts";

register(acme);

const [TYPE, WEB] = ["proxmox_acme_machine", "proxmox_acme_machine.web"];
const STORED = {
  id: "m-101",
  number: 101,
  host: "alder",
  title: "web",
  drive: [{ bay: "scsi0", store: "ceph", gib: 8, saved: true }],
};
const BLOCK = `resource "${TYPE}" "web" {
  title  = "web"
  host   = "alder"
  number = 101
  drive {
    bay   = "scsi0"
    store = "ceph"
    gib   = 8
  }
}
`;

/** The cluster is named only by the provider's own argument and variable. */
async function site(guests = []) {
  const cluster = await startCluster({ guests: [{ vmid: 101, name: "web" }, ...guests] });
  onTestFinished(() => cluster.close());
  const cwd = temporaryTree({
    "versions.tf": requirementsOf({ source: "acme/proxmox", version: "1.2.0" }),
    "provider.tf": `provider "proxmox" {\n  url      = "${cluster.endpoint}"\n  trusting = true\n}\n`,
    "main.tf": BLOCK,
    "state.json": stateOf([{ address: WEB, attributes: STORED }]).replace("/bpg/", "/acme/"),
  });
  const read = (name) => readFileSync(join(cwd, name), "utf8");
  async function run(...argv) {
    const env = { ACME_KEY: cluster.token, TFPX_BINARY: "tofu" };
    const { status, stdout } = await tfpx([...argv, "--json", "--state", "state.json"], { cwd, env });
    return { status, ...JSON.parse(stdout) };
  }
  function check(change) {
    const resource = { address: WEB, mode: "managed", type: TYPE, name: "web", change };
    const plan = { format_version: "1.2", planned_values: {}, resource_changes: [resource] };
    writeFileSync(join(cwd, "plan.json"), JSON.stringify(plan));
    return run("check", "--plan", "plan.json");
  }
  return {
    cluster,
    read,
    run,
    check,
    stored: () => JSON.parse(read("state.json")).resources[0].instances[0].attributes,
  };
}

test("status sees a move, and sync-nodes follows it", async () => {
  const { cluster, run, read, stored } = await site();
  expect(await run("status")).toMatchObject({ status: 0, guests: [{ address: WEB, plan: "nothing" }] });
  cluster.move(101, "birch");
  expect(await run("status")).toMatchObject({ status: 2, guests: [{ address: WEB, plan: "replace" }] });
  expect(await run("sync-nodes")).toMatchObject({ status: 0 });
  expect([read("main.tf"), stored().host]).toEqual([BLOCK.replace("alder", "birch"), "birch"]);
  expect(await run("status")).toMatchObject({ status: 0 });
});

test("disk diff compares its disks, and disk patch adopts them", async () => {
  const { cluster, run, read, stored } = await site();
  await cluster.gui.resize(101, "scsi0", "20G");
  await cluster.gui.set(101, { scsi1: "nas:3,backup=0" });
  const disks = [
    { slot: "scsi0", differences: [{ kind: "smaller", argument: "gib", side: "cluster", apply: "fail" }] },
    { slot: "scsi1", differences: [{ kind: "undeclared", apply: "detach" }] },
  ];
  expect(await run("disk", "diff")).toMatchObject({ status: 2, guests: [{ disks }] });
  expect(await run("disk", "patch")).toMatchObject({ status: 0 });
  expect(read("main.tf")).toMatch(
    /gib += 20\n {2}\}\s+drive \{\n +bay += "scsi1"\n +store = "nas"\n +gib += 3\n +saved = false/,
  );
  expect(stored().drive[1]).toEqual({ bay: "scsi1", store: "nas", gib: 3, saved: false });
  expect(await run("disk", "diff")).toMatchObject({ status: 0 });
});

test("import writes its blocks", async () => {
  const { run, read } = await site([{ vmid: 102, name: "db", status: "stopped", config: { memory: 4096 } }]);
  const imported = [{ address: `${TYPE}.db`, omitted: expect.arrayContaining(["net0"]) }];
  expect(await run("import", "--all", "--provider", "acme")).toMatchObject({ status: 0, imported });
  expect(read("imported.tf")).toContain('id = "m-102"');
  expect(read("imported.tf")).toContain(`resource "${TYPE}" "db" {
  title   = "db"
  host    = "alder"
  number  = 102
  powered = false
  ram_mib = 4096

  drive {
    bay   = "scsi0"
    store = "ceph"
    gib   = 8
  }
}`);
});

test("the guard passes an edit, and refuses to lose the guest or a disk", async () => {
  const { cluster, check } = await site();
  const edit = { actions: ["update"], before: STORED, after: { ...STORED, ram_mib: 4096 } };
  expect(await check(edit)).toMatchObject({ status: 0, findings: [] });
  await cluster.gui.set(101, { scsi1: "nas:3" });
  expect(await check(edit)).toMatchObject({ status: 2, findings: [{ rule: "detached-disk", addresses: [WEB] }] });
  await cluster.gui.remove(101, "scsi1");
  cluster.move(101, "birch");
  const replacement = {
    actions: ["delete", "create"],
    before: { ...STORED, host: "birch" },
    after: STORED,
    replace_paths: [["host"]],
  };
  expect(await check(replacement)).toMatchObject({
    status: 2,
    findings: [{ rule: "replaced-by-node", addresses: [WEB] }],
  });
});
