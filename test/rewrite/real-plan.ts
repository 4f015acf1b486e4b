import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanEnvironment } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

export const Q = "proxmox_vm_qemu";
/** A guest block. `target_node` and `desc` become terraform_data's two arguments in `realPlan`. */
export const vm = (name, ...lines) => `resource "${Q}" "${name}" {\n${lines.map((l) => `  ${l}\n`).join("")}}\n`;

const tofu = (cwd, args, env = {}, binary = "tofu") =>
  spawnSync(binary, args, { cwd, encoding: "utf8", env: cleanEnvironment(env) });

/** What real tofu evaluates every instance to, with terraform_data standing in for guests. */
export function realPlan(top, { directory = ".", args = [], workspace, binary = "tofu" } = {}) {
  const copy = temporaryTree();
  cpSync(top, copy, { recursive: true, verbatimSymlinks: true, filter: (p) => !/\.tfpx/.test(p) });
  for (const e of readdirSync(copy, { recursive: true, withFileTypes: true })) {
    if (!e.isFile() || !/\.(tf|tofu|tfvars|hcl)(\.json)?$/.test(e.name)) continue;
    const p = join(e.parentPath, e.name);
    writeFileSync(
      p,
      readFileSync(p, "utf8")
        .replaceAll(Q, "terraform_data")
        .replace(/\btarget_nodes?\b/g, "input")
        .replace(/\bdesc\b/g, "triggers_replace"),
    );
  }
  const cwd = join(copy, directory);
  const env = workspace ? { TF_WORKSPACE: workspace } : {};
  if (workspace) mkdirSync(join(cwd, "terraform.tfstate.d", workspace), { recursive: true });
  if (binary === "tofu") tofu(cwd, ["get"], env);
  const out = join(copy, "p.out");
  const plan = tofu(cwd, ["plan", "-no-color", "-input=false", `-out=${out}`, ...args], env, binary);
  if (plan.status) return { error: plan.stderr.replace(/\s+/g, " ").slice(0, 500) };
  const { resource_changes = [] } = JSON.parse(tofu(cwd, ["show", "-json", out], env, binary).stdout);
  return Object.fromEntries(
    resource_changes.map(({ address, change: c }) => [
      address.replaceAll("terraform_data", Q),
      JSON.stringify([c.after.input, c.after.triggers_replace, c.after_sensitive.input === true || undefined]),
    ]),
  );
}
export const changed = (a, b) =>
  [...new Set([...Object.keys(a), ...Object.keys(b)])]
    .filter((k) => a[k] !== b[k])
    .map((k) => `${k}: ${a[k]} -> ${b[k]}`);
