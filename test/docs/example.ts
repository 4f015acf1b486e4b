import { readFileSync } from "node:fs";
import { join } from "node:path";
import { addExampleGuests, exampleFiles } from "../demo/example.ts";
import { gatedEnvironment } from "../providers-live/support/batches.ts";
import { BPG, connectionEnvironment, liveRoot } from "../providers-live/support/index.ts";
import { startCluster } from "../simulator/index.ts";
import { temporaryTree, writeTree } from "../support/tree.ts";

async function withoutProvider({ onTestFinished }, files) {
  const cwd = temporaryTree(files);
  const cluster = await startCluster();
  onTestFinished(() => cluster.close());
  return { cwd, cluster, env: connectionEnvironment(BPG, cluster), statePath: join(cwd, "terraform.tfstate") };
}

async function withProvider(context, provider, files) {
  const root = await liveRoot(context, provider, { files, cluster: { guests: [] } });
  return { ...root, cwd: root.directory };
}

/** The `start` of a scene in the demo's root module, applied. `arrange(site)` brings about the trouble. */
export const example = (arrange) => async (context, provider) => {
  const files = exampleFiles();
  const site = await (provider ? withProvider(context, provider, files) : withoutProvider(context, files));
  addExampleGuests(site.cluster);
  await arrange?.(site);
  return site;
};

export function edit({ cwd }, before, after, path = "main.tf") {
  const text = readFileSync(join(cwd, path), "utf8");
  if (text === text.replace(before, after)) throw new Error(`${path} does not contain ${before}`);
  writeTree(cwd, { [path]: text.replace(before, after) });
}

export const failOver = ({ cluster }) => void cluster.failOver("alder", { to: "birch" });

/** Gives the endpoint a name, as a real cluster has, so that `tfpx apply` does not warn of the loopback address. */
export function behindGate(site) {
  site.env = { ...site.env, ...gatedEnvironment(site.provider, site.cluster) };
}

/** The reverse, for the binary on its own. */
export function direct(site) {
  site.env = { ...site.env, ...connectionEnvironment(site.provider, site.cluster) };
}

export async function mustRun(run, line) {
  const { status, output } = await run(line);
  if (status !== 0) throw new Error(`${line}\n${output}`);
}

export const commitAll = (_site, run) =>
  mustRun(
    run,
    "git init -q -b main && printf '.terraform*\\n*.tfstate*\\n' >.gitignore && git add -A && git commit -qm Start",
  );
