import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { AUDITOR, GIB } from "../simulator/index.ts";
import { A, B, block, boundForBirch, CT, codes, FLOATS, labelOf, nodeEstate, PUSH, yesAfter } from "./support.ts";

const HOME = [...PUSH, "--home"];
const POST = { method: "POST", path: /migrate$/ };
const together = { rule: "pair", type: "resource-affinity", affinity: "positive", resources: [100, 101] };
const apart = { ...together, affinity: "negative" };

test("it shows the steps, and moves nothing without a yes", async () => {
  const site = await boundForBirch();
  for (const [argv, stdin, status] of [
    [["--dry-run"], "yes\n", 0],
    [[], "y\n", 2],
    [[], "", 2],
  ]) {
    const result = await site.run(["push-nodes", ...argv], { stdin });
    expect(result).toMatchObject({ status, stdout: expect.stringContaining("migrate from alder to birch, live") });
  }
  expect([site.writes(), site.hasJournal()]).toEqual([[], false]);
  expect(await site.json(["push-nodes"], { stdin: "yes\n" })).toMatchObject({
    status: 0,
    outcome: "pushed",
    steps: [{ address: A, vmid: 100, from: "alder", to: "birch", kind: "live", ha: false, done: true }],
  });
  expect(site.writes().map(({ params }) => params)).toEqual([{ target: "birch", online: "1" }]);
  expect([site.nodes(), site.stored("a").node_name, site.cluster.record.stops]).toEqual([["birch"], "birch", []]);
  expect(await site.json(PUSH)).toMatchObject({ status: 0, outcome: "nothing" });
  expect((await site.run(["undo"])).stdout).toContain("The cluster is not reverted");
});

test("local disks go along, and a stopped guest stays stopped", async () => {
  const site = await boundForBirch([A, CT]);
  site.remake(100, { config: { scsi0: "local-lvm:8", ide2: "local-lvm:cloudinit", serial0: "socket" } });
  site.remake(101, { status: "stopped" });
  expect((await site.run(PUSH)).stdout).toContain("live, copying 8G of local disks");
  expect(site.cluster.volumes("local-lvm", "birch")).toHaveLength(2);
  expect([site.nodes(), site.cluster.record]).toMatchObject([["birch", "birch"], { stops: [], starts: [] }]);
});

test("a running container needs --restart, and without it nothing moves", async () => {
  const site = await boundForBirch([A, CT]);
  const refused = await site.json(PUSH);
  expect([refused.status, codes(refused), site.writes()]).toEqual([2, ["needs-restart"], []]);
  expect(await site.json([...PUSH, "--restart"])).toMatchObject({ status: 0 });
  expect([site.cluster.record.restarts, site.stored("ct").node_name]).toEqual([[101], "birch"]);
});

test("a guest that is written to be beside another goes with it", async () => {
  const text = block(A, "birch") + block(B, `${A}.node_name`) + block(CT, `${B}.node_name`);
  const site = await nodeEstate(text, { [A]: "alder", [B]: "alder", [CT]: "alder" });
  expect(await site.json([...PUSH, "--restart"])).toMatchObject({ status: 0, files: [], warnings: [] });
  expect([site.nodes(), site.stored("ct").node_name]).toEqual([["birch", "birch", "birch"], "birch"]);
});

test("the home of a pinned guest that reads another's node is where that one goes", async () => {
  const text = block(A, "alder") + block(B, `${A}.node_name`);
  const site = await nodeEstate(text, { [A]: "alder", [B]: "alder" });
  site.cluster.move(101, "cedar");
  expect(await site.json(["sync-nodes"])).toMatchObject({ fixes: [{ edit: "pin" }] });
  site.edit('"alder"', '"birch"');
  expect(await site.json(HOME)).toMatchObject({ status: 0, unpinned: [B] });
  expect([site.nodes(), site.files()]).toEqual([["birch", "birch"], { "main.tf": text.replace("alder", "birch") }]);
});

test("what reads a guest's new node is named, since the plan will not be empty", async () => {
  const reader = (name, more = "") =>
    `resource "terraform_data" "${name}" {\n  triggers_replace = ${A}.node_name\n${more}}\n`;
  const text = block(A, "birch") + reader("boot") + reader("calm", FLOATS.replace("node_name", "triggers_replace"));
  const site = await nodeEstate(text, { [A]: "alder" });
  const warnings = [{ code: "side-effects", message: expect.stringContaining("boot.triggers_replace, which") }];
  expect(await site.json(["push-nodes", "--dry-run"])).toMatchObject({ status: 0, warnings });
  expect(await site.json(PUSH)).toMatchObject({ status: 0, outcome: "pushed", warnings });
});

test("a clone's source node follows a new home, also for a floating guest that was away", async () => {
  const text = block(A, "birch", `  clone {\n    node_name = "birch"\n  }\n${FLOATS}`);
  const site = await nodeEstate(text, { [A]: "cedar" });
  const state = JSON.parse(readFileSync(site.statePath, "utf8"));
  state.resources[0].instances[0].attributes.clone = [{ node_name: "alder" }];
  writeFileSync(site.statePath, JSON.stringify(state));
  expect(await site.json(HOME)).toMatchObject({ status: 0 });
  expect(site.stored("a")).toMatchObject({ node_name: "birch", clone: [{ node_name: "birch" }] });
});

test("a node that only a plan knows is named, and its guest stays", async () => {
  const site = await nodeEstate(`data "external" "d" {}\n${block(A, "data.external.d.result.node")}`, { [A]: "alder" });
  expect(await site.json(PUSH)).toMatchObject({ status: 0, steps: [], warnings: [{ code: "node-unknown" }] });
});

const withConfig = (config, spec) => (site) => site.remake(100, { config, ...spec });
const underHa =
  (arrange, ha = true) =>
  (site) => {
    site.remake(100, { ha });
    arrange(site.cluster);
  };
const onLocal = (arrange) => (site) => {
  site.remake(100, { config: { scsi0: "local-lvm:8" } });
  arrange(site.cluster);
};

test.for([
  ["birch is offline", ({ cluster }) => cluster.setOffline("birch")],
  ["birch is in maintenance", ({ cluster }) => cluster.setMaintenance("birch")],
  ["its own node alder is offline", ({ cluster }) => cluster.setOffline("alder")],
  ["has no node brich", (site) => site.edit("birch", "brich")],
  ["it is locked (backup)", ({ cluster }) => cluster.setLock(100, "backup")],
  ["birch has no storage ceph", ({ cluster }) => Object.assign(cluster.storage("ceph"), { nodes: ["alder"] })],
  ["ceph is not active on birch", ({ cluster }) => cluster.storage("ceph").inactiveOn.push("birch")],
  ["need 8192 MiB of local-lvm", onLocal((cluster) => Object.assign(cluster.storage("local-lvm"), { total: GIB }))],
  ["has snapshots", onLocal((cluster) => Object.assign(cluster.guest(100), { snapshots: ["before"] }))],
  ["not replicated to birch", onLocal((cluster) => cluster.addReplication({ vmid: 100, target: "cedar" }))],
  ["linked clone", withConfig({ scsi0: "local:9000/base-9000-disk-0.raw/100/vm-100-disk-0.qcow2,size=8G" })],
  ["birch has no bridge vmbr0", ({ cluster }) => Object.assign(cluster.node("birch"), { bridges: ["vmbr1"] })],
  ["needs 2048 MiB of memory", ({ cluster }) => Object.assign(cluster.node("birch"), { mem: 63 * GIB })],
  ["hostpci0 passes a device", withConfig({ hostpci0: "0000:01:00.0" })],
  ["no mapping for usb0 on birch", withConfig({ usb0: "mapping=key" }, { status: "stopped" })],
  ["scsi1 passes /dev/sdb through", withConfig({ scsi1: "/dev/sdb" })],
  ["ide2 holds local:iso/a.iso", withConfig({ ide2: "local:iso/a.iso,media=cdrom" })],
  ["keeps it off birch", underHa((c) => c.addHaRule({ rule: "r", nodes: "alder", strict: true, resources: 100 }))],
  [
    "prefers alder and cedar",
    underHa((c) => c.addHaRule({ rule: "r", nodes: "birch", affinity: "negative", resources: 100 })),
  ],
  ["g prefers alder,", underHa((c) => c.addHaGroup({ group: "g", nodes: "alder:2,birch" }), { group: "g" })],
  ["apart from guest 101", underHa((c) => c.addGuest({ vmid: 101, node: "birch", ha: true }) && c.addHaRule(apart))],
  ["take guest 101 along", underHa((c) => c.addGuest({ vmid: 101, ha: true }) && c.addHaRule(together))],
])("it refuses, and writes nothing: %s", async ([reason, arrange]) => {
  const site = await boundForBirch([A], { version: 9 });
  arrange(site);
  const before = site.stateText();
  expect(await site.json(PUSH)).toMatchObject({
    status: 2,
    outcome: "refused",
    problems: [{ code: "cannot-migrate", address: A, message: expect.stringContaining(reason) }],
  });
  expect([site.writes(), site.stateText(), site.hasJournal()]).toEqual([[], before, false]);
});

test("the privileges of the manual are enough, and each that is missing is named", async () => {
  const site = await boundForBirch();
  const run = (privileges) => site.json(PUSH, { env: { TFPX_API_TOKEN: site.cluster.addToken({ privileges }) } });
  expect((await run(AUDITOR)).problems[0].nextStep).toContain("VM.Migrate on /vms/100");
  const result = await run(["Sys.Audit", "VM.Audit", "Datastore.Audit", "VM.Migrate"]);
  expect(result).toMatchObject({ status: 0, outcome: "pushed", warnings: [{ code: "bridge-unchecked" }] });
});

test("the memory of the guests that go first is counted", async () => {
  const site = await boundForBirch([A, B]);
  site.cluster.node("birch").mem = 61 * GIB;
  const { status, stdout } = await site.run(PUSH);
  expect([status, site.writes()]).toEqual([2, []]);
  expect(stdout).toContain(`\`tfpx push-nodes ${A}\` leaves out`);
});

describe("under HA", () => {
  test("it waits until the guests have arrived, and asks once for two that go together", async () => {
    const site = await boundForBirch([A, B], { version: 9, haRoundMs: 400 });
    for (const vmid of [100, 101]) site.remake(vmid, { ha: true });
    site.cluster.addHaRule(together);
    expect(await site.json(PUSH)).toMatchObject({ status: 0, steps: [{ ha: true, done: true }, { done: true }] });
    expect([site.nodes(), site.writes().length, site.stored("b").node_name]).toEqual([["birch", "birch"], 1, "birch"]);
  });

  test("a guest goes after the one that must make way for it", async () => {
    const text = block(A, "birch") + block(B, "cedar");
    const site = await nodeEstate(text, { [A]: "alder", [B]: "birch" }, { version: 9 });
    for (const vmid of [100, 101]) site.remake(vmid, { ha: true });
    site.cluster.addHaRule(apart);
    expect(await site.json(PUSH)).toMatchObject({ status: 0, steps: [{ address: B }, { address: A }] });
  });

  test("a preference is no obstacle without failback", async () => {
    const site = await boundForBirch([A], { version: 9 });
    site.remake(100, { ha: { failback: 0 } });
    site.cluster.addHaRule({ rule: "r", nodes: "alder", resources: 100 });
    expect(await site.json(PUSH)).toMatchObject({ status: 0, outcome: "pushed" });
  });
});

describe("--home", () => {
  async function pinned(more = "") {
    const text = `locals {\n  node = "alder"\n}\n${block(A, "local.node", `  count = 2\n${more}`)}`;
    const site = await nodeEstate(text, { [`${A}[0]`]: "alder", [`${A}[1]`]: "alder" });
    const before = site.files();
    site.cluster.move(100, "birch");
    expect(await site.json(["sync-nodes"])).toMatchObject({ fixes: [{ edit: "pin" }] });
    return { ...site, before };
  }

  test("brings a pinned guest back and removes its pin, and without the flag it stays", async () => {
    const site = await pinned();
    expect(await site.json(PUSH)).toMatchObject({ status: 0, outcome: "nothing" });
    expect(await site.json(HOME)).toMatchObject({ status: 0, unpinned: [`${A}[0]`] });
    expect([site.nodes(), site.files(), site.stored("a").node_name]).toEqual([
      ["alder", "alder"],
      site.before,
      "alder",
    ]);
  });

  test("keeps the pin while home is down", async () => {
    const site = await pinned();
    const files = site.files();
    site.cluster.setOffline("alder");
    expect([codes(await site.json(HOME)), site.files()]).toEqual([["cannot-migrate"], files]);
  });

  test.for(["cedar", "birch"])("takes a pinned guest to the new value that its pin hid: %s", async (node) => {
    const site = await pinned();
    site.edit('node = "alder"', `node = "${node}"`);
    expect(await site.json(HOME)).toMatchObject({ status: 0, warnings: [] });
    expect([site.nodes(), Object.keys(site.files())]).toEqual([[node, node], ["main.tf"]]);
  });

  test("only removes the pin of a guest that is home already", async () => {
    const site = await pinned();
    site.cluster.move(100, "alder");
    expect(await site.json(HOME)).toMatchObject({ status: 0, steps: [] });
    expect([site.files(), site.stored("a").node_name]).toEqual([site.before, "alder"]);
  });

  test("does not set out if the pin could not be removed afterwards", async () => {
    const site = await pinned();
    site.edit(/$/, `resource "terraform_data" "t" {\n  triggers_replace = ${A}[0].node_name\n}\n`);
    expect([codes(await site.json(HOME)), site.writes()]).toEqual([["side-effects"], []]);
    expect(await site.json([...HOME, "--allow-side-effects"])).toMatchObject({ status: 0 });
  });

  test("brings a floating guest back, and changes no file", async () => {
    const site = await nodeEstate(block(A, "alder", FLOATS), { [A]: "birch" });
    const files = site.files();
    expect(await site.json(PUSH)).toMatchObject({ status: 0, outcome: "nothing" });
    expect(await site.json(HOME)).toMatchObject({ status: 0, outcome: "pushed" });
    expect([site.nodes(), site.stored("a").node_name, site.files()]).toEqual([["alder"], "alder", files]);
  });

  test("is needed for a guest that the cluster has moved", async () => {
    const site = await nodeEstate(block(A, "alder"), { [A]: "alder" });
    site.cluster.move(100, "birch");
    expect([codes(await site.json(PUSH)), site.writes()]).toEqual([["node-drift"], []]);
    expect([(await site.json(HOME)).status, site.nodes()]).toEqual([0, ["alder"]]);
  });
});

describe("while the question stands", () => {
  test.for([
    ["has become another guest", (site) => site.remake(100, {})],
    ["has moved to cedar meanwhile", ({ cluster }) => cluster.move(100, "cedar")],
    ["birch is offline", ({ cluster }) => cluster.setOffline("birch")],
    ["locked by a run", (site) => writeFileSync(labelOf(site), "")],
    [
      "written by another run",
      (site) => writeFileSync(site.statePath, site.stateText().replace(/"serial": 1/, '"serial": 2')),
    ],
  ])("nothing is sent if: %s", async ([reason, action]) => {
    const site = await boundForBirch();
    const { status, output } = await site.run(["push-nodes"], { stdin: yesAfter(() => action(site)) });
    expect([status, output, site.writes()]).toEqual([1, expect.stringContaining(reason), []]);
    expect(site.stored("a").node_name).toBe("alder");
  });

  test("a container that is started is not restarted unasked", async () => {
    const site = await boundForBirch([CT]);
    site.remake(100, { status: "stopped" });
    const { status } = await site.run(["push-nodes"], { stdin: yesAfter(() => site.cluster.gui.start(100)) });
    expect([status, site.cluster.record.stops, site.nodes()]).toEqual([1, [], ["alder"]]);
  });
});

describe("after a failure", () => {
  const statuses = ({ steps }) => steps.map(({ status }) => status);

  test.for([false, true])("the others go on, and only what arrived is recorded (HA: %s)", async (ha) => {
    const site = await boundForBirch([A, B]);
    site.remake(100, { ha });
    site.cluster.duringMigration(({ vmid }) => vmid === 100 && Promise.reject(new Error("migration problems")));
    const result = await site.json(PUSH);
    expect([result.status, statuses(result)]).toEqual([1, ["failed", "done"]]);
    expect(result.problems[0].message).toMatch(/failed: it is on alder; .*migration problems/);
    expect([site.stored("a").node_name, site.stored("b").node_name]).toEqual(["alder", "birch"]);
  });

  test("a lost reply and a failed poll are not taken for no", async () => {
    const site = await boundForBirch([A, B]);
    site.cluster.inject({ ...POST, reset: true, carriedOut: true, times: 1 });
    site.cluster.inject({ path: /tasks.*status$/, status: 500, reason: "busy", times: 2 });
    const result = await site.json(PUSH);
    expect([result.status, statuses(result), site.writes().length]).toEqual([0, ["done", "done"], 2]);
  });

  test("a move that outlasts --wait is unknown, and the next run waits for it and goes on", async () => {
    const site = await boundForBirch([A, B]);
    const held = [];
    site.cluster.duringMigration(({ vmid }) => vmid === 100 && new Promise((resolve) => held.push(resolve)));
    const result = await site.json([...PUSH, "--wait", "0.2"]);
    expect([result.status, result.outcome, statuses(result)]).toEqual([1, "unknown", ["unknown", "not-started"]]);
    let looks = 0;
    site.cluster.inject({ path: "/cluster/tasks", before: () => ++looks === 2 && held[0]() });
    expect(await site.run(PUSH)).toMatchObject({ status: 0, stdout: expect.stringContaining("under way") });
    expect([site.stored("a").node_name, site.stored("b").node_name, site.writes().length]).toEqual([
      "birch",
      "birch",
      2,
    ]);
  });

  test("state that cannot be written is said to be behind, and the next run records it", async () => {
    const site = await boundForBirch();
    site.cluster.duringMigration(() => writeFileSync(labelOf(site), ""));
    const { status, output } = await site.run(PUSH);
    expect([status, output]).toEqual([1, expect.stringContaining("has taken 1 step, but recording")]);
    expect(output).not.toContain("Nothing was changed");
    rmSync(labelOf(site));
    expect(await site.json(PUSH)).toMatchObject({ status: 0, outcome: "pushed", steps: [] });
  });

  test("a node that the owner changes during the move is left as written", async () => {
    const site = await boundForBirch();
    site.cluster.duringMigration(() => site.edit("birch", "cedar"));
    expect([codes(await site.json(PUSH)), site.files()["main.tf"]]).toEqual([["push-unrecorded"], block(A, "cedar")]);
  });
});
