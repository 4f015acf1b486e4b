import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startCluster } from "../simulator/index.ts";
import { testWith } from "../support/binaries.ts";
import { estate } from "../support/estate.ts";
import { tfpx } from "../support/run.ts";
import { BPG_VM, describeGuests, stateOf } from "../support/states.ts";
import { readTree, temporaryTree, writeTree } from "../support/tree.ts";

const vm = (name, node = '"alder"') => `resource "${BPG_VM}" "${name}" {\n  node_name = ${node}\n}\n`;
const [A, B] = [`${BPG_VM}.a`, `${BPG_VM}.b`];

async function moved(files = { "main.tf": vm("a") + vm("b") }) {
  const site = await estate({ files, guests: { [A]: "alder", [B]: "alder" } });
  site.move({ [A]: "birch", [B]: "cedar" });
  return site;
}

test("status is a table, coloured only on a terminal", async () => {
  const site = await moved();
  site.cluster.setOffline("alder");
  expect(
    (await site.run(["status"])).stdout,
  ).toBe(`GUEST                             VMID  CONFIG  STATE  CLUSTER  PLAN WOULD
${A}  100   alder   alder  birch    destroy and recreate
${B}  101   alder   alder  cedar    destroy and recreate
This table has only nodes. \`tfpx diff\` shows disks and settings too.

2 guests moved. Run \`tfpx sync-nodes\` before you apply.
`);
  const onTerminal = (env) => site.run(["status"], { terminal: true, env: { TERM: "xterm", NO_COLOR: "", ...env } });
  expect((await onTerminal()).stdout).toContain("\u001b[31mdestroy and recreate");
  expect((await onTerminal({ NO_COLOR: "1" })).stdout).not.toContain("\u001b");
});

test("text from the cluster cannot drive the terminal", async () => {
  const site = await moved();
  site.cluster.removeGuest(100);
  site.cluster.addGuest({ vmid: 100, node: "birch", name: "x\u001b[2J" });
  expect((await site.run(["status"])).stdout).toContain('named "x\\u001b[2J"');
});

test("an address limits the run, and one that matches nothing is an error", async () => {
  const site = await moved();
  expect(await site.json(["sync-nodes", B])).toMatchObject({ status: 0, fixes: [{ address: B }] });
  expect(await site.json(["sync-nodes", "module.none"])).toMatchObject({
    status: 1,
    error: { message: "module.none matches no guest in state" },
  });
});

test("flags may be spelt and placed as for plan, and the last variable wins", async () => {
  const site = await moved({
    "root/main.tf": `variable "n" {}\n${vm("a", "var.n")}${vm("b")}`,
    "root/x.tfvars": 'n = "file"',
  });
  const nodeWith = async (argv, env) => (await site.json(argv, { env })).guests[0].configuration;
  expect(await nodeWith(["-chdir=root", "status", "-var", "n=flag", "-var-file=x.tfvars"])).toBe("file");
  expect(await nodeWith(["--chdir", "root", "status", "--var-file", "x.tfvars", "--var=n=flag"])).toBe("flag");
  expect(await nodeWith(["status", "-chdir=root"], { TF_CLI_ARGS_plan: "-var 'n=a b'", TF_VAR_n: "env" })).toBe("a b");
});

test.each([
  [["status", "--bogus"], "Unknown argument: bogus"],
  [["sync-node"], "Did you mean sync-nodes?"],
  [["sync-nodes", "--wait", "soon"], "--wait takes a number"],
  [["sync-nodes", "--dry-run", "--verify"], "mutually exclusive"],
  [["status", "--chdir", "absent"], "absent: no such directory"],
  [["status", "--var-file", "absent.tfvars"], "absent.tfvars: no such variable file"],
  [["status", "--var", "s3cr3t"], "--var NAME=VALUE"],
])("%j is an error that says why", async (argv, message) => {
  const { status, stdout, stderr } = await (await moved()).run(argv);
  expect([status, stdout, stderr]).toEqual([1, "", expect.stringContaining(message)]);
  expect(stderr).not.toMatch(/s3cr3t|\n\s+at /);
});

describe("a saved change", () => {
  async function saved(files) {
    const site = await moved(files);
    const before = site.files();
    expect(await site.json(["sync-nodes", "--out", "moves.json"])).toMatchObject({ status: 0, outcome: "saved" });
    expect([site.files()["main.tf"], site.hasJournal()]).toEqual([before["main.tf"], false]);
    return site;
  }

  test("is made by apply-patch, once, and listed and reversed by undo", async () => {
    const site = await saved();
    expect(await site.json(["apply-patch", "moves.json"])).toMatchObject({ status: 0, outcome: "written" });
    expect((await site.run(["status"])).status).toBe(0);
    expect((await site.run(["apply-patch", "moves.json"])).status).toBe(1);
    expect(await site.json(["undo", "--dry-run"])).toMatchObject({ status: 0, outcome: "dry-run" });
    expect(await site.json(["undo"])).toMatchObject({ status: 0, outcome: "written", number: 1 });
    expect((await site.json(["undo", "--list"])).changes).toMatchObject([
      { number: 1, undone: true, files: ["main.tf"] },
    ]);
    expect((await site.run(["undo"])).stdout).toBe("There is nothing to undo.\n");
  });

  test("is proved again", async () => {
    const site = await saved({ "main.tf": `locals {\n  n = "alder"\n}\n${vm("a", "local.n")}${vm("b")}` });
    writeTree(site.top, { "new.tf": vm("c", "local.n") });
    expect(await site.json(["apply-patch", "moves.json"])).toMatchObject({
      status: 2,
      outcome: "nothing",
      problems: [{ code: "proof-failed" }],
    });
  });

  test("is refused once a guest has moved again", async () => {
    const site = await saved();
    site.move({ [A]: "alder" });
    expect(await site.json(["apply-patch", "moves.json"])).toMatchObject({
      status: 2,
      outcome: "nothing",
      problems: [{ code: "moved-again" }],
    });
  });

  test("can be made away from the cluster", async () => {
    const site = await saved();
    const result = await site.json(["apply-patch", "moves.json"], { env: { TFPX_ENDPOINT: "" } });
    expect(result).toMatchObject({ status: 0, outcome: "written", warnings: [{ code: "cluster-not-asked" }] });
  });
});

describe.each(["tofu", "terraform"])("through %s", (binary) => {
  testWith(binary)(
    "--recursive handles each root module, asks the cluster once, and goes on after an error",
    async ({ onTestFinished }) => {
      const guests = describeGuests({ [`module.m.${A}`]: "alder", [B]: "alder" });
      const cluster = await startCluster({ guests: guests.map(({ vmid, name }) => ({ vmid, name, node: "birch" })) });
      onTestFinished(() => cluster.close());
      const top = temporaryTree({
        "broken/main.tf": vm("x") + vm("x"),
        "one/main.tf": 'module "m" {\n  source = "../parts"\n}\n',
        "one/.terraform/modules/modules.json": JSON.stringify({
          Modules: [{ Key: "m", Source: "../parts", Dir: "../parts" }],
        }),
        "one/terraform.tfstate": stateOf([guests[0]]),
        "parts/main.tf": vm("a"),
        "two/main.tf": vm("b"),
        "two/terraform.tfstate": stateOf([guests[1]]),
      });
      const env = {
        TFPX_ENDPOINT: cluster.endpoint,
        TFPX_INSECURE: "1",
        TFPX_API_TOKEN: cluster.token,
        TFPX_BINARY: binary,
      };
      const { status, stdout } = await tfpx(["sync-nodes", "--recursive", "--json"], { cwd: top, env });
      expect([status, JSON.parse(stdout).roots]).toMatchObject([
        1,
        [
          { directory: "broken", error: {} },
          { directory: "one", outcome: "written" },
          { directory: "two", outcome: "written" },
        ],
      ]);
      expect(cluster.requests.filter(({ path }) => path === "/cluster/resources")).toHaveLength(1);
      expect(readTree(top)["parts/main.tf"]).toBe(vm("a", '"birch"'));
      expect(readFileSync(join(top, "two/terraform.tfstate"), "utf8")).toMatch(/"node_name": ?"birch"/);
    },
  );
});
