import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { estate } from "../support/estate.ts";
import { tfpx } from "../support/run.ts";
import { BPG_CONTAINER, BPG_VM } from "../support/states.ts";
import { temporaryTree, writeTree } from "../support/tree.ts";
import { block, vm } from "./support.ts";

const A = `${BPG_VM}.a`;
const MAIN = vm("a", '  node_name = "alder"');
/** Enough for a machine that is busy with other tests. */
const PATIENT = ["--timeout", "60"];

const open = () => estate({ files: { "main.tf": MAIN }, guests: { [A]: "alder" } });

test("a move stops a commit until the fixer has followed it, and state is left alone", async () => {
  const { json, run, move, files, stateText, cluster } = await open();
  move({ [A]: "birch" });
  expect((await run(["check", "--offline"])).status).toBe(0);
  expect(cluster.requests).toEqual([]);
  expect(await json(["check", ...PATIENT])).toMatchObject({
    status: 2,
    findings: [
      { rule: "node-drift", path: "main.tf", line: 2, addresses: [A], message: expect.stringContaining("destroy") },
    ],
  });
  const before = stateText();
  expect((await run(["hook", "sync-nodes", "main.tf", ...PATIENT])).status).toBe(2);
  expect([files()["main.tf"], stateText()]).toEqual([MAIN.replace("alder", "birch"), before]);
  expect((await run(["hook", "sync-nodes", "main.tf", "--require-cluster"])).status).toBe(0);
  expect(await json(["check", "--require-cluster"])).toMatchObject({
    status: 0,
    findings: [{ rule: "state-behind", severity: "warning" }],
  });
});

test("a node that is down stops no commit, unless the cluster is required", async () => {
  const { json, cluster } = await open();
  cluster.setOffline("alder");
  expect(await json(["check", ...PATIENT])).toMatchObject({
    status: 0,
    findings: [{ rule: "node-down", severity: "warning" }],
  });
  expect((await json(["check", "--require-cluster"])).status).toBe(2);
});

test("away from the cluster, both hooks pass with a note", async () => {
  const { json, run, cluster, move, files } = await open();
  move({ [A]: "birch" });
  const remove = cluster.inject({ path: /./, hang: true });
  const passed = { status: 0, notes: [{ message: expect.stringContaining("did not answer within 1.2 s") }] };
  expect(await json(["check"])).toMatchObject(passed);
  expect(await json(["hook", "sync-nodes", "main.tf"])).toMatchObject(passed);
  expect(files()["main.tf"]).toBe(MAIN);
  remove();
  cluster.setOffline("cedar");
  expect((await run(["check", "--require-cluster"])).status).toBe(1);
});

test("a backend that hangs is ended with its children, and never sees Git's location", async () => {
  const cwd = temporaryTree({
    "main.tf": `terraform {\n  backend "http" {}\n}\n${MAIN}`,
    tofu: '#!/bin/sh\nsleep 60 &\necho "$! $GIT_DIR$GIT_INDEX_FILE$GIT_SSH_COMMAND" > seen\nwait\n',
  });
  chmodSync(join(cwd, "tofu"), 0o755);
  const env = { GIT_DIR: "/x/.git", GIT_INDEX_FILE: "/x/index", GIT_SSH_COMMAND: "ssh" };
  const { status, stdout } = await tfpx(["check", "--binary", "./tofu", "--timeout", "6"], { cwd, env });
  expect([status, stdout]).toEqual([0, expect.stringContaining("did not answer within 6 s")]);
  const [pid, seen] = readFileSync(join(cwd, "seen"), "utf8").trim().split(" ");
  expect(seen).toBe("ssh");
  // Where nothing reaps an orphan, it stays as a zombie.
  await vi.waitFor(async () =>
    expect((await execa("ps", ["-o", "stat=", "-p", pid], { reject: false })).stdout).toMatch(/^\s*(Z.*)?$/),
  );
});

test("O13: a slow state is waited for once the cluster has answered, unless --timeout limits the whole", async () => {
  const { cwd, env, move, statePath, files } = await open();
  const tofu = join(temporaryTree({ tofu: `#!/bin/sh\n[ "$1" = state ] && sleep 3 && cat "${statePath}"\n` }), "tofu");
  chmodSync(tofu, 0o755);
  writeTree(cwd, { "backend.tf": 'terraform {\n  backend "http" {}\n}\n' });
  move({ [A]: "birch" });
  const run = (...argv) => tfpx([...argv, "--binary", tofu], { cwd, env });
  // On a busy machine the cluster itself may miss the 1.2 s.
  const checked = await vi.waitUntil(() => run("check").then((each) => !each.stdout.includes("1.2 s") && each), 20_000);
  expect([checked.status, checked.stdout]).toEqual([2, expect.stringContaining("node-drift")]);
  const limited = await run("check", "--timeout", "2");
  expect([limited.status, limited.stdout]).toEqual([0, expect.stringMatching(/not compared: .* 2 s/)]);
  await vi.waitUntil(async () => (await run("hook", "sync-nodes", "main.tf")).status === 2, 20_000);
  expect(files()["main.tf"]).toBe(MAIN.replace("alder", "birch"));
}, 90_000);

test("without state or without guests, no binary is run", async () => {
  const cwd = temporaryTree({ "a/main.tf": MAIN, "b/main.tf": 'terraform {\n  backend "http" {}\n}\n' });
  const { status, stdout } = await tfpx(["check", "--binary", "absent", "--require-cluster"], { cwd });
  expect([status, stdout]).toEqual([
    0,
    expect.stringContaining("No findings in 2 root modules. Checked: the configuration's rules."),
  ]);
});

test("H17: no standing finding stops the commit that sync-nodes asked for", async () => {
  const ha = block("proxmox_virtual_environment_haresource", "a", '  resource_id = "vm:100"');
  const main = vm("a", '  node_name = "alder"\n  vm_id = 100\n  clone { vm_id = 9000 }') + ha;
  const { json, run, cluster, files, top } = await estate({ files: { "main.tf": main }, guests: { [A]: "alder" } });
  cluster.failOver("alder", { to: "birch" });
  await run(["sync-nodes"]);
  const hook = () => json(["check", "main.tf", ...PATIENT]);
  const { status, findings } = await hook();
  expect([status, findings.map(({ rule }) => rule)]).toEqual([0, ["ha-fixed-node", "clone-source-node"]]);
  expect(findings[0].nextStep).not.toContain("migrate");
  writeTree(top, { "main.tf": `${files()["main.tf"]}# The owner's next edit.\n` });
  expect((await hook()).status).toBe(2);
});

test("H18: a new guest on an unknown node, or with a VMID that is taken, is a finding even before the first apply", async () => {
  const guest = (name, node, vmid) => vm(name, `  name = "${name}"\n  node_name = "${node}"\n  vm_id = ${vmid}`);
  const { json, cwd, env, cluster } = await estate({
    files: { "main.tf": guest("a", "brich", 300) + guest("b", "birch", 200) + guest("c", "birch", 301) },
    guests: {},
    cluster: { guests: [{ vmid: 200, name: "payroll-db" }] },
  });
  const findings = [
    { rule: "no-such-node", line: 3, addresses: [A] },
    { rule: "vmid-taken", addresses: [`${BPG_VM}.b`] },
  ];
  expect(await json(["check", "--require-cluster"])).toMatchObject({ status: 2, findings });
  const stateless = () => tfpx(["check", "--require-cluster", "--json"], { cwd, env });
  expect(JSON.parse((await stateless()).stdout)).toMatchObject({ findings });
  cluster.setOffline("cedar");
  expect((await stateless()).status).toBe(1);
});

test("H16: a guest that moves between its import and the apply is a finding", async () => {
  const main = `${vm("a", '  name = "web"\n  node_name = "alder"\n  vm_id = 200')}import {\n  to = ${A}\n  id = "alder/200"\n}\n`;
  const { json, cluster } = await estate({
    files: { "main.tf": main },
    guests: {},
    cluster: { guests: [{ vmid: 200, name: "web" }] },
  });
  expect(await json(["check", "--require-cluster"])).toMatchObject({ status: 0, findings: [] });
  cluster.move(200, "birch");
  expect(await json(["check", ...PATIENT])).toMatchObject({ status: 2, findings: [{ rule: "moved-before-import" }] });
});

const statusesOf = async ({ run }) => [
  (await run(["status"])).status,
  (await run(["check", "--require-cluster"])).status,
];

test.each([
  [BPG_VM, 0],
  [BPG_CONTAINER, 2],
])("O12: a placed %s that moved makes both status and check exit %i", async (type, status) => {
  const placer = 'data "external" "place" {\n  program = ["tfpx", "external", "place"]\n}\n';
  const main = placer + block(type, "a", '  node_name = data.external.place.result["a"]');
  const site = await estate({ files: { "main.tf": main }, guests: { [`${type}.a`]: "alder" } });
  site.move({ [`${type}.a`]: "birch" });
  expect(await statusesOf(site)).toEqual([status, status]);
  expect((await site.run(["check", ...PATIENT])).status).toBe(0);
});

async function withMovedY(type) {
  const main = `variable "keys" {}\n${block(type, "a", '  for_each = toset(var.keys)\n  node_name = "alder"')}`;
  const site = await estate({
    files: { "main.tf": main, "terraform.tfvars": 'keys = ["x", "y"]\n' },
    guests: { [`${type}.a["x"]`]: "alder", [`${type}.a["y"]`]: "alder" },
  });
  site.move({ [`${type}.a["y"]`]: "birch" });
  return site;
}
const WITHOUT_Y = { "terraform.tfvars": 'keys = ["x"]\n' };

test.each([
  ["a VM, which the plan destroys", BPG_VM, {}, 0],
  ["a container, which the plan would lose", BPG_CONTAINER, {}, 2],
  ["a VM that a variable file still has", BPG_VM, { "prod.tfvars": 'keys = ["x", "y"]\n' }, 2],
])("O12: status and check agree on a moved guest that left its map: %s", async (_name, type, files, status) => {
  const site = await withMovedY(type);
  writeTree(site.top, { ...WITHOUT_Y, ...files });
  expect(await statusesOf(site)).toEqual([status, status]);
});

test("O12: the pin of a removed guest is a warning, and that of a renamed one a finding", async () => {
  const site = await withMovedY(BPG_VM);
  await site.run(["sync-nodes"]);
  writeTree(site.top, WITHOUT_Y);
  expect(await statusesOf(site)).toEqual([0, 0]);
  expect((await site.json(["check", ...PATIENT])).findings).toMatchObject([{ rule: "stale-pin", severity: "warning" }]);
  writeTree(site.top, {
    "terraform.tfvars": 'keys = ["x", "z"]\n',
    "moved.tf": `moved {\n  from = ${A}["y"]\n  to = ${A}["z"]\n}\n`,
  });
  expect(await statusesOf(site)).toEqual([2, 2]);
});
