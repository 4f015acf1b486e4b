import { execFileSync } from "node:child_process";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { diskFiles } from "../../../src/hcl/files.ts";
import { placesOn } from "../../../src/hcl/origins.ts";
import { textOf } from "../../../src/hcl/source.ts";
import { loadUnit } from "../../../src/hcl/terragrunt/unit.ts";
import { toPlain } from "../../../src/hcl/values.ts";
import { testWith } from "../../support/binaries.ts";
import { temporaryTree } from "../../support/tree.ts";

const PATHS = `{
  own = get_terragrunt_dir(), original = get_original_terragrunt_dir(), repo = get_repo_root()
  from_repo = get_path_from_repo_root(), to_repo = get_path_to_repo_root(), note = file("note.txt")
  parent = try(get_parent_terragrunt_dir(), "ambiguous"), to = try(path_relative_to_include(), "ambiguous")
  from = try(path_relative_from_include(), "ambiguous"), found = find_in_parent_folders("note.txt", "none")
}`;

const SITE = {
  "note.txt": "top",
  "site/note.txt": "site",
  "site/wiki/note.txt": "wiki",
  "modules/guest/main.tf": "",
  "common.tfvars": 'pool = "fast"\n',
  "root.hcl": `
    locals { cores = 2 }
    terraform { source = "\${get_parent_terragrunt_dir()}/modules//guest" }
    generate "provider" {
      path      = "provider.tf"
      if_exists = "overwrite"
      contents  = "# \${path_relative_to_include()}"
    }
    inputs = {
      host = "alder", tags = ["root"], net = { bridge = "vmbr0", vlan = 5, mtu = 1500, on = true, name = "a" }
      root_paths = ${PATHS}
    }`,
  "extra.hcl": 'inputs = { host = "cedar", tags = ["extra"], extra = true }',
  "site/site.hcl": `locals {\n host = "birch"\n paths = ${PATHS}\n}`,
};

const OWN = `
  locals {
    host = local.site.locals.host
    site = read_terragrunt_config(find_in_parent_folders("site.hcl"))
  }
  inputs = merge(jsondecode(read_tfvars_file("../../common.tfvars")), {
    name = local.host, tags = ["unit"], net = { vlan = 0, mtu = null, on = false, name = "" }
    paths = ${PATHS}
    site_paths = local.site.locals.paths
    env = [get_env("TFPX_SET"), get_env("TFPX_UNSET", "default"), try(get_env("TFPX_UNSET"), "caught")]
    optional = read_terragrunt_config("absent.hcl", { inputs = {} }).inputs
    commands = [get_terraform_commands_that_need_vars(), get_terraform_commands_that_need_locking(),
      get_terraform_commands_that_need_input(), get_terraform_commands_that_need_parallelism(), get_platform()]
    exposed = EXPOSED
  })`;

function include(label, name, more = "") {
  return `include ${label} {\n path = find_in_parent_folders("${name}")\n ${more}\n}\n`;
}

function load(unit, files = {}, env = {}) {
  const root = temporaryTree({ ...SITE, "site/wiki/terragrunt.hcl": unit, ...files });
  execFileSync("git", ["init", "--quiet"], { cwd: root });
  const directory = join(root, "site/wiki");
  return { root, directory, unit: loadUnit(directory, diskFiles(), env) };
}

testWith("terragrunt").for([
  ["a bare include", include("", "root.hcl", "expose = true"), "include.locals.cores"],
  [
    "a deep merge",
    include('"root"', "root.hcl", 'expose = true\n merge_strategy = "deep"'),
    "include.root.inputs.host",
  ],
  ["two includes", include('"root"', "root.hcl") + include('"extra"', "extra.hcl"), 'path_relative_to_include("root")'],
  [
    "mixed strategies",
    include('"root"', "root.hcl", 'merge_strategy = "deep"') +
      include('"x"', "extra.hcl", 'merge_strategy = "no_merge"'),
    "1",
  ],
])("a unit with %s has the inputs that Terragrunt renders", ([, includes, exposed]) => {
  const env = { TFPX_SET: "given" };
  const { root, directory, unit } = load(includes + OWN.replace("EXPOSED", exposed), {}, env);
  const options = { cwd: directory, env: { ...process.env, ...env }, stdio: "pipe" };
  const rendered = JSON.parse(execFileSync("terragrunt", ["render", "--json"], options));
  expect(toPlain(unit.inputs)).toEqual(rendered.inputs);
  expect(unit.moduleDirectory).toBe(join(root, "modules/guest"));
  expect(unit.generated).toMatchObject([
    { name: "provider.tf", contents: { value: rendered.generate.provider.contents } },
  ]);
});

test("an input's trail leads from the unit to the file that holds it", () => {
  const { unit } = load(OWN.replace("EXPOSED", "1"));
  const trail = (name) => placesOn(unit.inputs.entries.get(name).trail).map(textOf);
  expect(trail("name")).toEqual(["local.host", "local.site.locals.host", '"birch"']);
  expect(trail("pool")).toEqual(['"fast"']);
});

test("an inherited input could be overridden in the unit's own inputs", () => {
  const { unit } = load(`${include("", "root.hcl")}inputs = { name = "wiki" }`);
  const [{ container, key }] = unit.inputs.entries.get("host").bypassed;
  expect([container.file, textOf(container), key]).toEqual([unit.file, '{ name = "wiki" }', "host"]);
});

test("secrets, commands and dependencies are never fetched, and hide only what they might set", () => {
  const root = 'inputs = merge(yamldecode(sops_decrypt_file("secrets.yaml")), { pool = "fast" })';
  const inputs = 'inputs = { host = "alder", id = dependency.net.outputs.id, user = run_cmd("whoami") }';
  const { members } = load(include("", "root.hcl") + inputs, { "root.hcl": root }).unit.inputs;
  expect(["host", "pool"].map((name) => members.get(name).value)).toEqual(["alder", "fast"]);
  expect(["id", "user", "other"].map((name) => members.get(name).cause)).toEqual(Array(3).fill("deferred"));
});

test("an include that is absent leaves the unit's own inputs usable", () => {
  const { unit } = load(`${include("", "absent.hcl")}inputs = { host = "alder" }`);
  expect(unit.inputs.members.get("host").value).toBe("alder");
  expect(unit).toMatchObject({ moduleDirectory: undefined, problem: { cause: "missing" } });
});

test("files and locals that read themselves are errors, not loops", () => {
  const { unit } = load('locals { a = local.a }\ninputs = { a = local.a, b = read_terragrunt_config(".").inputs.b }');
  expect([...unit.inputs.entries.values()].map(({ cause }) => cause)).toEqual(["error", "error"]);
});

test("a remote module is the newest copy in the cache", () => {
  const source = 'terraform { source = "git::https://example.invalid/infra.git//guest?ref=v1" }';
  expect(load(source).unit).toMatchObject({ moduleDirectory: undefined, problem: { cause: "missing" } });
  const copy = (name) => `site/wiki/.terragrunt-cache/x/${name}`;
  const files = ["a", "b"].flatMap((name) => [
    `${copy(name)}/guest/main.tf`,
    `${copy(name)}/.terragrunt-source-version`,
  ]);
  const { root, directory } = load(source, Object.fromEntries(files.map((path) => [path, ""])));
  utimesSync(join(root, files[1]), 1, 1);
  expect(loadUnit(directory, diskFiles(), {}).moduleDirectory).toBe(join(root, copy("b"), "guest"));
});

test("extra arguments of a plan give variables", () => {
  const { root, directory, unit } = load(
    `terraform {
      extra_arguments "variables" {
        commands           = get_terraform_commands_that_need_vars()
        arguments          = ["-var", "cores=2", "-var-file=own.tfvars"]
        optional_var_files = ["absent.tfvars", find_in_parent_folders("common.tfvars")]
        env_vars           = { TF_VAR_host = "cedar", OTHER = "1" }
      }
      extra_arguments "destroy" {
        commands           = ["destroy"]
        required_var_files = ["never.tfvars"]
      }
    }
    inputs = { host = "alder" }`,
  );
  const varFiles = [join(directory, "own.tfvars"), join(root, "common.tfvars")];
  expect(unit).toMatchObject({ moduleDirectory: directory, varFiles, vars: ["cores=2"] });
  expect(toPlain(unit.inputs)).toEqual({ host: "cedar" });
});

test("remote state generates a backend and may be encrypted", () => {
  const { unit } = load(
    `remote_state {
      backend    = "s3"
      generate   = { path = "backend.tf", if_exists = "overwrite" }
      encryption = { key_provider = "pbkdf2", passphrase = get_env("PASSPHRASE") }
    }
    generate "kept" {
      path      = "note.txt"
      if_exists = "skip"
      contents  = ""
    }`,
  );
  expect(unit.encrypted).toBe(true);
  expect(unit.generated).toMatchObject([{ name: "backend.tf", contents: { value: expect.stringContaining('"s3"') } }]);
});
