import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { BPG, connectionEnvironment, requirementsOf } from "../providers-live/support/providers.ts";
import { testWith } from "../support/binaries.ts";
import { cleanEnvironment, tfpx } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";
import { clusterWith, HOST } from "./support.ts";

const MAIN = `variable "word" { default = "default" }
resource "terraform_data" "a" { input = var.word }
resource "terraform_data" "b" {}
output "word" { value = terraform_data.a.output }
`;

describe.each(["tofu", "terraform"])("with %s", (binary) => {
  function root(files = {}) {
    const [cwd, TMPDIR] = [temporaryTree({ "main.tf": MAIN, ...files }), temporaryTree()];
    const apply = (argv, { env, ...rest } = {}) =>
      tfpx(["apply", "--binary", binary, "-no-color", ...argv], { cwd, env: { TMPDIR, ...env }, ...rest });
    const inState = () =>
      JSON.parse(readFileSync(join(cwd, "terraform.tfstate"), "utf8")).resources.map(({ name }) => name);
    return { cwd, apply, inState };
  }

  testWith(binary)("shows the plan and applies it only on yes", async () => {
    const { cwd, apply, inState } = root();
    for (const stdin of ["y\n", ""]) {
      const refused = await apply([], { stdin });
      expect([refused.status, existsSync(join(cwd, "terraform.tfstate"))]).toEqual([1, false]);
      expect(refused.stdout).toMatch(/Plan: 2 to add.*Only 'yes' will be accepted.*Apply cancelled/s);
      expect(refused.stdout).not.toContain("Saved the plan");
    }
    expect((await apply([], { stdin: "yes\r\n" })).status).toBe(0);
    expect(await apply([])).toMatchObject({ status: 0, stdout: expect.stringContaining("No changes"), stderr: "" });
    expect((await apply(["-destroy"], { stdin: "yes\n" })).stdout).toContain("really want to destroy");
    expect(inState()).toEqual([]);
  });

  testWith(binary)("takes the options of apply, from its variables too, and not those of plan", async () => {
    const { apply, inState } = root({ "a.auto.tfvars": 'word = "auto"' });
    const env = { TF_CLI_ARGS_apply: "-auto-approve -var 'word=from env'", TF_CLI_ARGS_plan: "-destroy" };
    expect((await apply(["-target", "terraform_data.a", "-parallelism", "3"], { env })).stdout).toContain(
      'word = "from env"',
    );
    expect(inState()).toEqual(["a"]);
    expect((await apply(["--var", "word=--sync"], { env })).stdout).toContain('word = "--sync"');
  });

  testWith(binary)("applies a saved plan without asking, and passes on the status of a stale one", async () => {
    const { cwd, apply } = root();
    await execa(binary, ["plan", "-out=saved", "-var=word=saved"], { cwd, env: cleanEnvironment(), extendEnv: false });
    expect(await apply(["saved"])).toMatchObject({ status: 0, stdout: expect.stringContaining('word = "saved"') });
    expect(await apply(["saved"])).toMatchObject({ status: 1, stderr: expect.stringContaining("stale") });
  });

  testWith(binary)("creates the file that -state names", async () => {
    const { cwd, apply } = root();
    const { status } = await apply(["-state=new.tfstate", "--yes"]);
    expect([status, existsSync(join(cwd, "new.tfstate"))]).toEqual([0, true]);
  });

  testWith(binary)("keeps stdout to JSON lines with -json", async () => {
    const { status, stdout } = await root().apply(["-json", "--yes"]);
    expect(status).toBe(0);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).type),
    ).toContain("apply_complete");
  });
});

testWith("tofu")("gives a passphrase and an ephemeral variable to every step that needs them", async () => {
  const main = `variable "passphrase" {}
variable "token" { ephemeral = true }
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "aes" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.aes }
    plan { method = method.aes_gcm.aes }
  }
}
resource "terraform_data" "a" {}
`;
  const cwd = temporaryTree({ "main.tofu": main });
  const { status, output } = await tfpx(["apply", "--yes", "-var=passphrase=correct horse battery", "-var=token=t"], {
    cwd,
  });
  expect([status, output]).toEqual([0, expect.stringContaining("1 added")]);
  expect(output).not.toContain("correct horse");
});

testWith("terragrunt", "tofu")("applies a Terragrunt unit", async () => {
  const cwd = temporaryTree({ "unit/main.tf": MAIN, "unit/terragrunt.hcl": "", "unit/own.tfvars": 'word = "unit"' });
  const { status, output } = await tfpx(["--chdir", "unit", "apply", "-no-color", "-var-file=own.tfvars"], {
    cwd,
    stdin: "yes\n",
  });
  expect([status, output]).toEqual([0, expect.stringContaining('word = "unit"')]);
});

test.each([
  [["-input=false"], "nobody can be asked"],
  [["one", "two"], "one saved plan"],
  [["-target"], "-target has no value"],
  [["--sync", "saved"], "stale"],
  [["--copies", "many"], "not a number of copies"],
  [["--allow", "vm["], "vm["],
])("refuses %j before it plans", async (argv, message) => {
  const result = await tfpx(["apply", ...argv], { cwd: temporaryTree({ "main.tf": MAIN }) });
  expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(message) });
});

describe("with a plan that replaces a moved VM", () => {
  const PLAN = fileURLToPath(new URL("../recordings/guard/vm-moved/bpg-0.111.1/plan.json", import.meta.url));
  /** Stands in for a binary that has the real provider. It notes its arguments, and the mode of the plan's directory. */
  const BINARY = `echo "$@" >> calls
case $1 in
  show) cat '${PLAN}' ;;
  plan) for last; do :; done; ls -ld "$(dirname "\${last#-out=}")" > mode; exit 2 ;;
  apply) exit 7 ;;
esac`;

  async function run(argv, endpoint = `https://${HOST}`) {
    const cluster = await clusterWith({ guests: [{ vmid: 101, node: "birch" }] });
    const cwd = temporaryTree({ "main.tf": `${requirementsOf(BPG)}provider "proxmox" {}\n`, "fake.sh": BINARY });
    const env = {
      ...connectionEnvironment(BPG, cluster, endpoint),
      TFPX_ENDPOINT: cluster.endpoint,
      TFPX_BINARY: "sh fake.sh",
    };
    const result = await tfpx(["apply", "-auto-approve", ...argv], { cwd, env });
    const calls = readFileSync(join(cwd, "calls"), "utf8");
    expect(readFileSync(join(cwd, "mode"), "utf8")).toMatch(/^drwx------/);
    expect(() => readdirSync(/-out=(.*)\/plan/.exec(calls)[1])).toThrow("ENOENT");
    return { ...result, applied: /^apply .*/m.exec(calls)?.[0] };
  }

  test("exits 2 with the guest, the cause and the cure, and applies nothing", async () => {
    const { status, stderr, applied } = await run([]);
    expect([status, applied]).toEqual([2, undefined]);
    expect(stderr).toMatch(
      /Problem: proxmox_virtual_environment_vm.vm.*moved from alder to birch.*tfpx sync-nodes.*--allow/s,
    );
  });

  test("--allow lets it through, and the child's status is passed on", async () => {
    const { status, applied } = await run(["--allow", "proxmox_virtual_environment_vm.vm", "-parallelism=5"]);
    expect([status, applied]).toEqual([7, expect.stringContaining("-parallelism=5")]);
  });

  test("falls back to -parallelism=1 where the gate cannot intercept", async () => {
    const { stderr, applied } = await run(
      ["--allow=proxmox_virtual_environment_vm.vm", "-parallelism=5"],
      "https://localhost:8006",
    );
    expect(applied).toMatch(/^apply -auto-approve -parallelism=1 \//);
    expect(stderr).toMatch(/cannot intercept.*no proxy for localhost.*any other name/);
  });
});
