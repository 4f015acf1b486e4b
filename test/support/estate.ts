import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { startCluster } from "../simulator/index.ts";
import { tfpx } from "./run.ts";
import { describeGuests, stateOf } from "./states.ts";
import { readTree, temporaryTree } from "./tree.ts";

/**
 * A repository, a state file outside it, and a simulated cluster that has the guests where state says.
 * `guests` maps each address to its node, or to `{node, vmid, name, attributes, provider, sensitive}`.
 */
export async function estate({ files, guests, directory = ".", resources = [], cluster: options = {}, env = {} }) {
  const top = temporaryTree(files);
  mkdirSync(join(top, ".git"), { recursive: true });
  const described = describeGuests(guests);
  const cluster = await startCluster({
    ...options,
    guests: [
      ...(options.guests ?? []),
      ...described.map(({ vmid, kind, node, name }) => ({ vmid, type: kind, node, name })),
    ],
  });
  onTestFinished(() => cluster.close());
  const statePath = join(temporaryTree(), "state.json");
  writeFileSync(statePath, stateOf([...described, ...resources]));
  const cwd = join(top, directory);
  const environment = { TFPX_ENDPOINT: cluster.endpoint, TFPX_INSECURE: "1", TFPX_API_TOKEN: cluster.token, ...env };
  const vmidOf = (address) => described.find((guest) => guest.address === address).vmid;
  const run = (argv, { env: extra, ...rest } = {}) =>
    tfpx([...argv, "--state", statePath], { cwd, env: { ...environment, ...extra }, ...rest });

  return {
    top,
    cwd,
    cluster,
    statePath,
    env: environment,
    vmidOf,
    run,
    /** Runs with `--json`, and gives the document with the exit status. */
    async json(argv, rest) {
      const { status, stdout } = await run([...argv, "--json"], rest);
      return { status, ...JSON.parse(stdout) };
    },
    move(moves) {
      for (const [address, node] of Object.entries(moves)) cluster.move(vmidOf(address), node);
    },
    files: () => readTree(top),
    stateText: () => readFileSync(statePath, "utf8"),
    /** The attributes of the one resource with this name. */
    stored(name) {
      const { resources: all } = JSON.parse(readFileSync(statePath, "utf8"));
      return all.find((resource) => resource.name === name).instances[0].attributes;
    },
    hasJournal: () => existsSync(join(cwd, ".tfpx")),
  };
}
