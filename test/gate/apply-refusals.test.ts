import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { BPG, connectionEnvironment, requirementsOf } from "../providers-live/support/providers.ts";
import { testWith } from "../support/binaries.ts";
import { tfpx } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";
import { clusterWith, HOST } from "./support.ts";

const linesOf = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

describe("apply -json", () => {
  const PLAN = fileURLToPath(new URL("../recordings/guard/vm-moved/bpg-0.111.1/plan.json", import.meta.url));
  const BINARY = `case $1 in\n  show) cat '${PLAN}' ;;\n  plan) exit 2 ;;\n  apply) exit 7 ;;\nesac`;

  async function refused(argv, extra = {}) {
    const cluster = await clusterWith({ guests: [{ vmid: 101, node: "birch" }] });
    const cwd = temporaryTree({ "main.tf": `${requirementsOf(BPG)}provider "proxmox" {}\n`, "fake.sh": BINARY });
    const env = {
      ...connectionEnvironment(BPG, cluster, `https://${HOST}`),
      TFPX_ENDPOINT: cluster.endpoint,
      TFPX_BINARY: "sh fake.sh",
      ...extra,
    };
    return { cwd, ...(await tfpx(["apply", "-auto-approve", ...argv], { cwd, env })) };
  }

  const address = "proxmox_virtual_environment_vm.vm";
  const REFUSAL = {
    "@level": "error",
    "@module": "tfpx",
    type: "diagnostic",
    diagnostic: { severity: "error", address, detail: expect.stringContaining("tfpx sync-nodes") },
    tfpx: { version: 1, code: "replaced-by-node", address },
  };

  test.each([
    [["-json"], {}],
    [[], { TF_CLI_ARGS_apply: "-json" }],
  ])("gives the guard's refusal as a JSON line, with %j and %j", async (argv, env) => {
    const { status, stdout, stderr } = await refused(argv, env);
    expect([status, linesOf(stdout)]).toMatchObject([2, [REFUSAL]]);
    expect(linesOf(stdout)[0].tfpx.cures[0].steps[0].argv.slice(0, 2)).toEqual(["tfpx", "sync-nodes"]);
    expect(stderr).toContain("moved from alder to birch");
  });

  test("adds it to the file of -json-into", async () => {
    const { cwd, stdout } = await refused(["-json-into=log.json"]);
    expect([stdout, linesOf(readFileSync(join(cwd, "log.json"), "utf8"))]).toMatchObject(["", [REFUSAL]]);
  });

  test.each([
    [[], "nobody can be asked"],
    [["one", "two"], "one saved plan"],
    [["--yes", "--chdir", "missing"], "no such directory"],
    [["--dry-run"], "no --dry-run"],
  ])("gives the error for %j as a JSON line", async (argv, message) => {
    const { status, stdout } = await tfpx(["apply", "-json", ...argv], { cwd: temporaryTree({ "main.tf": "" }) });
    const diagnostic = { severity: "error", summary: expect.stringContaining(message) };
    expect([status, linesOf(stdout)]).toMatchObject([1, [{ type: "diagnostic", diagnostic }]]);
  });
});

describe("apply --dry-run", () => {
  const MAIN =
    'variable "word" {}\nresource "terraform_data" "a" { input = var.word }\nresource "terraform_data" "b" {}';

  for (const binary of ["tofu", "terraform"]) {
    testWith(binary)(`names a command that shows the plan and the guard's verdict, with ${binary}`, async () => {
      const cwd = temporaryTree({ "site/main.tf": MAIN, "site/prod.tfvars": 'word = "prod"' });
      const argv = ["--chdir=site", "--binary", binary, "-var-file=prod.tfvars", "-target", "terraform_data.a"];
      const { status, stdout } = await tfpx(["apply", "--dry-run", "-json", "--yes", ...argv], { cwd });
      const [[, ...plan]] = linesOf(stdout)[0].tfpx.cures[0].steps.map(({ argv }) => argv);
      const planned = await tfpx(plan, { cwd });
      expect([status, planned.status, planned.stdout]).toEqual([
        1,
        0,
        expect.stringMatching(/"prod".*1 to add.*Impact/s),
      ]);
      expect(existsSync(join(cwd, "site/terraform.tfstate"))).toBe(false);
    });
  }

  test.each([
    [["saved"], "`tfpx check --plan saved`"],
    [["-var=password=hunter22"], "the same -var"],
  ])("with %j says %s", async (argv, words) => {
    const { stderr } = await tfpx(["apply", "--dry-run", ...argv], { cwd: temporaryTree({ "main.tf": MAIN }) });
    expect(stderr).toContain(words);
    expect(stderr).not.toContain("hunter22");
  });
});
