import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { estate } from "../support/estate.ts";
import { tfpx } from "../support/run.ts";
import { BPG_VM } from "../support/states.ts";
import { temporaryTree, writeTree } from "../support/tree.ts";
import { checked, FAULTY, vm } from "./support.ts";

const call = (name, source, more = "") => `module "${name}" {\n  source = "${source}"\n${more}}\n`;
const TWO = `variable "id" { default = 101 }\n${vm("a", "vm_id = 100")}${vm("b", "vm_id = var.id")}`;

describe("which root modules a path means", () => {
  const files = {
    "modules/vm/main.tf": FAULTY,
    "envs/a/main.tf": call("vm", "../../modules/vm"),
    "envs/b/main.tf": call("vm", "../../modules/vm"),
    "envs/c/main.tf": TWO,
    "envs/c/vars/prod.tfvars": "id = 100\n",
    "envs/d/main.tf": vm("a", 'vm_id = yamldecode(file("../../data.yaml")).id'),
    "live/root.hcl": "inputs = { id = 100 }\n",
    "live/unit/terragrunt.hcl": 'include { path = find_in_parent_folders("root.hcl") }\n',
    "live/unit/main.tf": TWO,
    "data.yaml": "id: 100\n",
    "notes.txt": "",
  };

  test.each(
    [
      [
        ["modules/vm/main.tf"],
        ["envs/a", "envs/b"],
        ["clone-source-node modules/vm/main.tf:3", "clone-source-node modules/vm/main.tf:3"],
      ],
      [["modules"], ["envs/a", "envs/b"]],
      [["envs/a/main.tf", "envs/a"], ["envs/a"]],
      [["envs"], ["envs/a", "envs/b", "envs/c", "envs/d"]],
      [["envs/c/main.tf"], ["envs/c"], []],
      [["envs/c/vars/prod.tfvars"], ["envs/c"], ["duplicate-vmid envs/c/vars/prod.tfvars:1"]],
      [["live/root.hcl"], ["live/unit"], ["duplicate-vmid live/root.hcl:1"]],
      [["data.yaml"], ["envs/d"], []],
      [["notes.txt"], [], []],
      [[], ["envs/a", "envs/b", "envs/c", "envs/d", "live/unit"]],
    ].map(([paths, roots, found]) => ({ paths, roots, found })),
  )("$paths", async ({ paths, roots, found }) => {
    expect(await checked(files, paths)).toMatchObject({ roots, errors: [], ...(found && { found }) });
  });

  test("a path that does not exist, no root module, and one state for several are errors", async () => {
    expect((await checked(files, ["nope.tf"])).error.message).toBe("nope.tf: no such file or directory");
    expect((await checked({})).error.message).toContain("no root module");
    expect((await checked(files, ["--state", "x", "envs"])).error.message).toContain("one root module");
  });
});

describe("what cannot be read", () => {
  test("a syntax error is a finding, and the other files are still checked", async () => {
    const { status, found } = await checked({ "main.tf": FAULTY, "bad.tf": "\nlocals {\n  a = = 1\n}\n" });
    expect([status, ...found]).toEqual([
      2,
      expect.stringMatching(/^unreadable-file bad.tf:[23]$/),
      "clone-source-node main.tf:3",
    ]);
  });

  test("an encrypted file, a module and a unit that are not fetched are notes", async () => {
    const { status, notes } = await checked({
      "a/main.tf": call("far", "git::https://example.invalid/m.git"),
      "a/secret.auto.tfvars": Buffer.from([0, 0x47, 0xff, 0xfe]),
      "b/terragrunt.hcl": 'terraform { source = "git::https://example.invalid/m.git" }\n',
    });
    expect([status, ...notes.map(({ message }) => message)]).toEqual([
      0,
      expect.stringContaining("not UTF-8"),
      expect.stringContaining("module.far"),
      expect.stringContaining("not fetched"),
    ]);
  });

  test("a root module that cannot be loaded is an error, and stops no other", async () => {
    const { status, errors, found } = await checked({ "a/main.tf": FAULTY + FAULTY, "b/main.tf": FAULTY });
    expect([status, errors[0].root, found]).toEqual([1, "a", ["clone-source-node b/main.tf:3"]]);
  });
});

describe("silencing", () => {
  const COMMENT = "# tfpx:ignore disk-order, clone-source-node because there is one host";
  test.each([
    ["on the line", FAULTY.replace("9000 }", `9000 } ${COMMENT}`), 0],
    ["above it", FAULTY.replace("  clone", `  ${COMMENT}\n  // more\n  clone`), 0],
    ["above the block, with a BOM and CRLF", `\uFEFF${COMMENT}\n${FAULTY}`.replaceAll("\n", "\r\n"), 0],
    ["another rule", `# tfpx:ignore clone-source\n${FAULTY}`, 2],
    ["apart from the block", `${COMMENT}\n\n${FAULTY}`, 2],
    ["at the end of the line before", FAULTY.replace('"alder"', `"alder" ${COMMENT}`), 2],
  ])("%s", async (_name, text, status) => {
    expect((await checked(text)).status).toBe(status);
  });

  test("--skip", async () => {
    expect((await checked(FAULTY, ["--skip", "disk-order,clone-source-node"])).status).toBe(0);
  });

  test("a fault in a fetched module is shown at the call, and silenced there", async () => {
    const files = (comment) => ({
      "main.tf": `${comment}\n${call("far", "example/vm/proxmox")}`,
      ".terraform/modules/modules.json": JSON.stringify({
        Modules: [{ Key: "far", Source: "example/vm/proxmox", Dir: ".terraform/modules/far" }],
      }),
      ".terraform/modules/far/main.tf": FAULTY,
    });
    expect((await checked(files(""))).found).toEqual(["clone-source-node main.tf:2"]);
    expect((await checked(files(COMMENT))).found).toEqual([]);
  });
});

describe("formats", () => {
  const AWKWARD = {
    ".git/HEAD": "",
    "infra/a, b: 100%.tf": FAULTY.replace("  node", '  for_each = toset(["{0}%0A"])\n  node'),
  };
  const run = (...args) => tfpx(["check", "--offline", ...args], { cwd: `${temporaryTree(AWKWARD)}/infra` });

  test("text gives the place, the rule, the consequence and the cure, once for all instances", async () => {
    const cwd = temporaryTree({ "main.tf": FAULTY.replace("  node", "  count = 5\n  node") });
    const { status, stdout } = await tfpx(["check"], { cwd });
    expect([status, ...stdout.trimEnd().split("\n")]).toEqual([
      2,
      expect.stringMatching(/^main\.tf:4: clone-source-node: \S+\[0\], .* and 2 more: .*rebuild fails/),
      expect.stringMatching(/^ {2}Set node_name/),
      "1 finding in 1 root module.",
    ]);
  });

  test("an annotation is one line, with its path from the top of the repository", async () => {
    const { status, stdout } = await run("--format", "github");
    expect(status).toBe(2);
    expect(stdout).toMatch(
      /^::error file=infra\/a%2C b%3A 100%25\.tf,line=4,title=tfpx clone-source-node::.*\{0\}%250A.*%0ASet .*\n$/,
    );
  });

  test("SARIF escapes its URIs and its messages", async () => {
    const [{ results, tool }] = JSON.parse((await run("--format", "sarif")).stdout).runs;
    const [{ locations, message, ruleIndex, level }] = results;
    expect(locations[0].physicalLocation).toMatchObject({
      artifactLocation: { uri: "infra/a%2C%20b%3A%20100%25.tf" },
      region: { startLine: 4 },
    });
    expect(message.text).toContain('a\\["{{0}}%0A"\\]');
    expect([level, tool.driver.rules[ruleIndex].id]).toEqual(["error", "clone-source-node"]);
  });
});

describe("--plan", () => {
  const recorded = (name) =>
    readFileSync(new URL(`../recordings/lifecycle/bpg-0.111.1/${name}`, import.meta.url), "utf8");
  const open = () =>
    estate({
      files: {
        "main.tf": recorded("main.tf").replace(/^resource/gm, "# tfpx:ignore duplicate-guest\n$&"),
        "plan.json": `\uFEFF${recorded("plan-moved.json")}`,
      },
      guests: {
        [`${BPG_VM}.vm`]: { node: "birch", vmid: 101, name: "vm" },
        "proxmox_virtual_environment_container.ct": { node: "birch", vmid: 201, name: "ct" },
      },
    });

  test("refuses a real plan that follows a move, whatever a comment says", async () => {
    const { json } = await open();
    const { status, findings } = await json(["check", "--plan", "plan.json"]);
    expect([status, ...findings.map(({ rule, path }) => `${rule} ${path}`)]).toEqual([
      2,
      "migrates-guest main.tf",
      "duplicate-guest main.tf",
    ]);
    expect((await json(["check", "--plan", "plan.json", "--allow", findings[1].addresses[0]])).status).toBe(0);
  });

  test("passes an empty plan, and takes nothing else for one", async () => {
    const { run, top } = await open();
    const empty = { format_version: "1.2", planned_values: {} };
    writeTree(top, {
      empty: JSON.stringify(empty),
      failed: JSON.stringify({ ...empty, errored: true }),
      state: recorded("state.json"),
      blank: "",
    });
    const statuses = [];
    for (const file of ["empty", "failed", "state", "blank", "absent"])
      statuses.push((await run(["check", "--plan", file])).status);
    expect(statuses).toEqual([0, 1, 1, 1, 1]);
  });
});
