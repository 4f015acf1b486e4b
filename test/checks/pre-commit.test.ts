import { cpSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect } from "vitest";
import { stringify } from "yaml";
import { testWith } from "../support/binaries.ts";
import { estate } from "../support/estate.ts";
import { cleanEnvironment } from "../support/run.ts";
import { BPG_VM } from "../support/states.ts";
import { temporaryTree, writeTree } from "../support/tree.ts";
import { FAULTY, vm } from "./support.ts";

const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
const SOURCES = [
  "bin",
  "scripts",
  "src",
  "templates",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  ".gitignore",
  ".pre-commit-hooks.yaml",
];
const COMMIT = "git -c user.name=a -c user.email=a@invalid commit -qm change";

// npm installs the build's dependencies from its registry, and builds the bundle.
testWith("pre-commit", "git", "npm")(
  "both hooks work when pre-commit installs them from a git URL",
  { timeout: 600_000 },
  async () => {
    const A = `module.vm.${BPG_VM}.a`;
    const module = `variable "node" {}\n\n${vm("a", "  node_name = var.node")}`;
    const { top, env, move, cluster, statePath, files } = await estate({
      files: { "prod/main.tf": 'module "vm" {\n  source = "../vm"\n  node   = "alder"\n}\n', "vm/main.tf": module },
      guests: { [A]: "alder" },
    });
    const [source, home] = [temporaryTree(), temporaryTree()];
    const options = {
      env: cleanEnvironment({ ...env, PRE_COMMIT_HOME: home }),
      extendEnv: false,
      all: true,
      reject: false,
    };
    // npm needs the proxy, if there is one; tfpx uses none for loopback.
    for (const [name, value] of Object.entries(process.env)) if (/_proxy$/i.test(name)) options.env[name] = value;
    const sh = (text, cwd = top) => execa("sh", ["-ec", text], { ...options, cwd });
    for (const path of SOURCES) cpSync(join(PROJECT, path), join(source, path), { recursive: true });
    const { stdout: rev } = await sh(`git init -q . && git add -A && ${COMMIT} && git rev-parse HEAD`, source);
    const args = ["--state", statePath, "--timeout", "60"];
    const hooks = ["tfpx-sync-nodes", "tfpx-check"].map((id) => ({ id, args }));
    writeTree(top, {
      ".pre-commit-config.yaml": stringify({ repos: [{ repo: pathToFileURL(source).href, rev, hooks }] }),
    });
    const commit = async (changed, exitCode) => {
      writeTree(top, changed);
      const { all, exitCode: actual } = await sh(`git add -A && ${COMMIT}`);
      expect(actual, all).toBe(exitCode);
      return all;
    };
    await sh("git init -q . && pre-commit install");

    expect(await commit({}, 0)).toContain("No findings in 1 root module");
    expect(await commit({ "vm/more.tf": FAULTY.replace('"a"', '"b"') }, 1)).toContain(
      "vm/more.tf:3: clone-source-node",
    );

    move({ [A]: "birch" });
    expect(await commit({ "vm/more.tf": "" }, 1)).toContain("files were modified by this hook");
    expect(files()["prod/main.tf"]).toContain('node   = "birch"');
    expect(await commit({}, 0)).toContain("state-behind");

    move({ [A]: "alder" });
    cluster.setOffline("cedar");
    expect(await commit({ "vm/more.tf": "# away\n" }, 0)).toContain("nodes were not compared");
  },
);
