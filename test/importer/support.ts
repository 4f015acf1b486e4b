import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { requirementsOf } from "../providers-live/support/providers.ts";
import { startCluster } from "../simulator/index.ts";
import { tfpx } from "../support/run.ts";
import { stateOf } from "../support/states.ts";
import { readTree, temporaryTree } from "../support/tree.ts";

/** A root module, an empty state file outside it, and a cluster with guests that nothing manages. */
export async function site({ provider, files = {}, guests = [], state = stateOf([]), env: extra = {} }) {
  const cwd = temporaryTree({ ...(provider && { "versions.tf": requirementsOf(provider) }), ...files });
  const statePath = join(temporaryTree({ "state.json": state }), "state.json");
  const cluster = await startCluster({ guests });
  onTestFinished(() => cluster.close());
  const env = {
    TFPX_ENDPOINT: cluster.endpoint,
    TFPX_INSECURE: "1",
    TFPX_API_TOKEN: cluster.token,
    TFPX_BINARY: "tofu",
    ...extra,
  };
  const run = (argv, options = {}) => tfpx([...argv, "--state", statePath], { cwd, env, ...options });
  return {
    cwd,
    env,
    cluster,
    statePath,
    run,
    async json(argv, options) {
      const { status, stdout } = await run([...argv, "--json"], options);
      return { status, ...JSON.parse(stdout) };
    },
    files: () => readTree(cwd),
    journal: () => (existsSync(join(cwd, ".tfpx")) ? JSON.stringify(readTree(join(cwd, ".tfpx"))) : ""),
    resources: () => JSON.parse(readFileSync(statePath, "utf8")).resources,
  };
}

export const codesOf = (notices) => notices.map(({ code }) => code);
export const vmidsOf = (guests) => guests.map(({ vmid }) => vmid);
