import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { connectionEnvironment, requirementsOf } from "./providers.ts";

/** The binary or the provider is not to be had here. */
export class Unavailable extends Error {}

const NOT_FOUND = /Failed to (query available provider packages|resolve provider packages|install provider)/;
const FOREIGN = /^(TF_(?!CLI_CONFIG_FILE|PLUGIN_CACHE_DIR)|TFPX_|PROXMOX_|PM_)|_PROXY$/i;

/** `{address: "create" | "update" | "delete" | "replace"}` for all that a plan would change. */
export function actionsOf(plan) {
  const changes = (plan.resource_changes ?? []).map(({ address, change: { actions } }) => [
    address,
    actions.length > 1 ? "replace" : actions[0],
  ]);
  return Object.fromEntries(changes.filter(([, action]) => action !== "no-op" && action !== "read"));
}

/** An initialised root module in a temporary directory. Free of vitest, so that benchmarks can use it. */
export async function createRoot({ provider, cluster, files = {}, binary = "tofu", endpoint, env: extra = {} }) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "tfpx-live-")));
  const [directory, scratch] = [join(base, "root"), join(base, "tmp")];
  mkdirSync(scratch);
  // bpg keeps the last VMID that it handed out in the temporary directory, which tests must not share.
  const env = {
    ...connectionEnvironment(provider, cluster, endpoint),
    TMPDIR: scratch,
    CHECKPOINT_DISABLE: "1",
    ...extra,
  };
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !FOREIGN.test(name)));
  const stopped = new AbortController();

  /** Never throws: returns `{exitCode, stdout, stderr, all}`. */
  const attempt = (...args) =>
    execa(binary, args, {
      cwd: directory,
      env: { ...inherited, ...env },
      extendEnv: false,
      stdin: "ignore",
      all: true,
      reject: false,
      cancelSignal: stopped.signal,
    });

  async function run(...args) {
    const result = await attempt(...args);
    if (result.failed) throw new Error(`${binary} ${args.join(" ")} failed:\n${result.all || result.shortMessage}`);
    return result.stdout;
  }

  function write(changed) {
    for (const [path, content] of Object.entries(changed)) {
      mkdirSync(dirname(join(directory, path)), { recursive: true });
      writeFileSync(join(directory, path), content);
    }
  }

  const read = (path) => readFileSync(join(directory, path), "utf8");

  function edit(path, before, after) {
    const edited = read(path).replace(before, after);
    if (edited === read(path)) throw new Error(`${path} does not contain ${before}`);
    write({ [path]: edited });
  }

  async function plan(...args) {
    const file = join(scratch, "saved.tfplan");
    const text = await run("plan", "-no-color", "-input=false", `-out=${file}`, ...args);
    const json = JSON.parse(await run("show", "-json", file));
    return { json, actions: actionsOf(json), text };
  }

  function remove() {
    stopped.abort();
    rmSync(base, { recursive: true, force: true, maxRetries: 3 });
  }

  const declared = Object.entries(files).some(([path, text]) => !path.includes("/") && /required_providers/.test(text));
  write({ ...(!declared && { "versions.tf": requirementsOf(provider) }), ...files });
  const init = await attempt("init", "-no-color", "-input=false");
  if (init.failed) {
    remove();
    if (init.code === "ENOENT") throw new Unavailable(`${binary} is not on PATH`);
    if (NOT_FOUND.test(init.all))
      throw new Unavailable(`${binary} init cannot find ${provider.source} ${provider.version}`);
    throw new Error(`${binary} init failed:\n${init.all}`);
  }

  return {
    provider,
    cluster,
    binary,
    directory,
    env,
    run,
    attempt,
    write,
    read,
    edit,
    plan,
    apply: (...args) => run("apply", "-no-color", "-auto-approve", ...args),
    destroy: (...args) => run("destroy", "-no-color", "-auto-approve", ...args),
    state: async () => JSON.parse(await run("state", "pull")),
    remove,
  };
}
