import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { connectionEnvironment } from "../providers-live/support/providers.ts";
import { startCluster } from "../simulator/index.ts";
import { cleanEnvironment, tfpx } from "../support/run.ts";
import { readTree, writeTree } from "../support/tree.ts";
import { render, TEMPLATES } from "./configuration.ts";

/** These halve the processor time of a plan. */
export const THRIFT = { TF_DISABLE_PLUGIN_TLS: "1", GOGC: "400", GOMAXPROCS: "1" };

/** `tofu`, but it keeps the last plan that it showed, so that a refused plan need not be made twice. */
const WRAPPER = `#!/bin/sh
PATH=$ADVICE_PATH
if [ "$1" = show ]; then tofu "$@" > "$ADVICE_PLAN" && exec cat "$ADVICE_PLAN"; else exec tofu "$@"; fi
`;

/** Without hashes, the binary does not read the whole provider each time that it starts. */
export const lockFile = ({ source, version }) =>
  `provider "registry.opentofu.org/${source}" {\n  version     = "${version}"\n  constraints = "${version}"\n}\n`;

function ownersIn(path, text) {
  const workspace = /^terraform\.tfstate\.d\/([^/]+)/.exec(path)?.[1] ?? "default";
  return (text ? JSON.parse(text).resources : []).flatMap(({ module, type, name, instances }) =>
    instances.map(({ index_key: key, attributes }) => ({
      workspace,
      address: [module, type, name].filter(Boolean).join(".") + (key === undefined ? "" : `[${JSON.stringify(key)}]`),
      vmid: Number(/\d+$/.exec(attributes.id)),
    })),
  );
}

/** A root module and a cluster of its own: empty, or a copy of the world `from`. */
export async function createWorld(provider, from) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "tfpx-advice-")));
  const [directory, scratch, bin] = ["repository", "tmp", "bin"].map((name) => join(home, name));
  for (const path of [directory, scratch, bin]) mkdirSync(path);
  writeFileSync(join(bin, "tofu"), WRAPPER, { mode: 0o755 });
  if (from) cpSync(from.directory, directory, { recursive: true, verbatimSymlinks: true });
  const cluster = await startCluster(from ? { snapshot: from.cluster.snapshot() } : { guests: TEMPLATES });
  const env = {
    ...connectionEnvironment(provider, cluster),
    ...THRIFT,
    TMPDIR: scratch,
    TFPX_BINARY: "tofu",
    PATH: bin + delimiter + process.env.PATH,
    ADVICE_PATH: process.env.PATH,
    ADVICE_PLAN: join(scratch, "plan.json"),
  };
  const attempt = (...args) =>
    execa("tofu", args, {
      cwd: directory,
      env: cleanEnvironment(env),
      extendEnv: false,
      stdin: "ignore",
      all: true,
      reject: false,
    });
  const selection = join(directory, ".terraform/environment");
  const workspace = () => (existsSync(selection) ? readFileSync(selection, "utf8").trim() : "default");
  const files = () =>
    Object.fromEntries(Object.entries(readTree(directory)).filter(([path]) => !path.endsWith(".backup")));

  return {
    provider,
    cluster,
    home,
    directory,
    env,
    attempt,
    workspace,
    files,
    async run(...args) {
      const { failed, all } = await attempt(...args);
      if (failed) throw new Error(`tofu ${args.join(" ")} failed:\n${all}`);
    },
    tfpx: (argv, options) => tfpx(argv, { ...options, cwd: directory, env: { ...env, ...options?.env } }),
    write: (changed) => writeTree(directory, changed),

    /** `{workspace, address, vmid}` for each guest in each state. */
    owners: () =>
      Object.entries(files()).flatMap(([path, text]) => (path.endsWith(".tfstate") ? ownersIn(path, text) : [])),

    /** Equal for two moments between which nothing happened that matters. */
    digest() {
      const texts = Object.entries(files()).map(([path, text]) => [path, text.replace(/"serial": ?\d+/, "")]);
      const guests = cluster
        .guests()
        .map(({ vmid, node, status, config, pending }) => [vmid, node, status, config, pending]);
      const online = cluster.nodes.map((name) => cluster.node(name).online);
      return createHash("sha1")
        .update(JSON.stringify([texts, workspace(), guests, online]))
        .digest("hex");
    },

    async remove() {
      await cluster.close();
      rmSync(home, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

/** Writes a configuration and applies it. `plugins` is the `.terraform/providers` of an initialised root module. */
export async function deploy(world, configuration, plugins) {
  const { provider, directory } = world;
  world.write({ ...render(provider, configuration), ".terraform.lock.hcl": lockFile(provider) });
  const providers = join(directory, ".terraform/providers");
  if (plugins) symlinkSync(plugins, providers);
  else mkdirSync(join(providers, "registry.opentofu.org", provider.source, provider.version), { recursive: true });
  if (configuration.inGit) {
    world.write({ ".gitignore": ".terraform/\n*.tfstate*\n" });
    const git = (...args) => execFileSync("git", args, { cwd: directory, env: cleanEnvironment() });
    git("init", "--quiet", "--template=", "--initial-branch=main");
    git("add", ".");
    git(
      "-c",
      "user.name=Owner",
      "-c",
      "user.email=owner@example.com",
      "commit",
      "--quiet",
      "--no-gpg-sign",
      "-m",
      "Add",
    );
  }
  await world.run("apply", "-no-color", "-auto-approve", "-parallelism=1");
}
