import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { startCluster } from "../simulator/index.ts";
import { quoted, writeLauncher } from "../support/launcher.ts";
import { servePrograms } from "../support/programs.ts";
import { cleanEnvironment } from "../support/run.ts";
import { addExampleGuests, exampleFiles } from "./example.ts";
import { simFor } from "./sim.ts";

const providerBlock = ({ endpoint, token }) => `provider "proxmox" {
  endpoint  = "${endpoint}"
  api_token = "${token}"
  insecure  = true
}
`;

/** The example on its cluster, with `tfpx` and `sim` on the `PATH` of `env`. */
export async function startPlayground() {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "tfpx-demo-")));
  const [cwd, bin] = [join(base, "infra"), join(base, "bin")];
  for (const directory of [cwd, bin]) mkdirSync(directory);
  const cluster = await startCluster();
  addExampleGuests(cluster);
  const files = { ...exampleFiles(), "provider.tf": providerBlock(cluster) };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  writeLauncher(bin, join(cwd, "terraform.tfstate"), `[ "$(pwd -P)" = ${quoted(cwd)} ] && [ ! -d .terraform ]`);
  const stopServing = await servePrograms(bin, { sim: simFor(cluster) });
  return {
    cwd,
    cluster,
    // The endpoint is in the provider block and not here, so that no other root module meets this cluster.
    env: cleanEnvironment({ PATH: bin + delimiter + process.env.PATH }),
    async close() {
      stopServing();
      await cluster.close();
      rmSync(base, { recursive: true, force: true });
    },
  };
}
