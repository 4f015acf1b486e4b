import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { lockFile, THRIFT } from "../advice/world.ts";
import { connectionEnvironment } from "../providers-live/support/providers.ts";
import { cleanEnvironment, tfpx } from "../support/run.ts";
import { readTree, writeTree } from "../support/tree.ts";

export const EXTERNAL = { source: "hashicorp/external", version: "2.4.0" };

const variableFlags = ({ variableFile }) => (variableFile ? [`-var-file=../${variableFile}`] : []);

/** A Git repository that holds a configuration, with a cluster that it closes when it is removed. */
export async function createWorld(provider, { files, links, deployments }, cluster) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "tfpx-sharing-")));
  const [top, scratch] = [join(home, "repository"), join(home, "tmp")];
  const directories = [...new Set(deployments.map(({ directory }) => directory))];
  const env = { ...connectionEnvironment(provider, cluster), ...THRIFT, TMPDIR: scratch, TFPX_BINARY: "tofu" };
  const write = (more) => writeTree(top, more);
  mkdirSync(scratch);
  write(files);
  for (const directory of directories)
    write({ [`${directory}/.terraform.lock.hcl`]: lockFile(provider) + lockFile(EXTERNAL) });
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(top, path));
  await execa("git", ["init", "--quiet", "--template="], { cwd: top, env: cleanEnvironment(), extendEnv: false });

  const tofu = ({ directory, workspace }, args) =>
    execa("tofu", args, {
      cwd: join(top, directory),
      env: cleanEnvironment({ ...env, ...(workspace && { TF_WORKSPACE: workspace }) }),
      extendEnv: false,
      stdin: "ignore",
      all: true,
      reject: false,
    });
  const flagsOf = (deployment) => [
    "-input=false",
    "-no-color",
    ...variableFlags(deployment),
    ...(deployment.flags ?? []),
  ];

  return {
    cluster,
    top,
    write,
    files: () =>
      Object.fromEntries(Object.entries(readTree(top)).filter(([path]) => !/\.(backup|lock\.hcl)$/.test(path))),

    /** Does the work of `init`. `plugins` is the `.terraform/providers` of an initialised root module. */
    async install(plugins) {
      for (const directory of directories) {
        mkdirSync(join(top, directory, ".terraform"));
        symlinkSync(plugins, join(top, directory, ".terraform/providers"));
        if (/^module /m.test(files[`${directory}/main.tf`])) await tofu({ directory }, ["get"]);
      }
    },

    async apply(deployment) {
      const { failed, all } = await tofu(deployment, ["apply", "-auto-approve", ...flagsOf(deployment)]);
      if (failed) throw new Error(`the apply in ${deployment.directory} failed:\n${all}`);
    },

    /** What a plan would do to resources or why it fails, and whether it changes an output. A pending import is no change. */
    async plan(deployment) {
      const { failed, stdout, stderr } = await tofu(deployment, ["plan", "-json", ...flagsOf(deployment)]);
      const messages = stdout.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
      const ofType = (wanted) => messages.filter(({ type }) => type === wanted);
      const errors = ofType("diagnostic").flatMap(({ diagnostic: { severity, summary, detail } }) =>
        severity === "error" ? `${summary} ${detail}` : [],
      );
      const changes = ofType("planned_change").flatMap(({ change: { action, resource } }) =>
        ["read", "import", "noop"].includes(action) ? [] : `${action} ${resource.addr}`,
      );
      const isWhole = !failed && ofType("change_summary").length > 0;
      return {
        changes: isWhole ? changes : [`fails: ${errors.join("; ")}${stderr}`],
        changesOutputs: ofType("outputs").some(({ outputs }) =>
          Object.values(outputs).some(({ action }) => action !== "noop"),
        ),
      };
    },

    syncNodes: (...flags) =>
      tfpx(["sync-nodes", "--json", ...variableFlags(deployments[0]).map((flag) => `-${flag}`), ...flags], {
        cwd: join(top, "main"),
        env,
      }),

    async remove() {
      await cluster.close();
      rmSync(home, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
