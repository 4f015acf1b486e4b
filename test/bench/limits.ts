// What it costs to refuse an input that would take without end, and how much of the budget a large fleet uses.
import { chmodSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadConfiguration } from "../../src/hcl/configuration/configuration.ts";
import { takeSnapshot } from "../../src/hcl/configuration/snapshot.ts";
import { diskFiles } from "../../src/hcl/files.ts";
import { RUNAWAYS } from "../hcl/runaway.ts";
import { writeTree } from "../support/tree.ts";
import { createFleet, LAYOUTS } from "./fleet.ts";
import { measureTfpx, target } from "./measure.ts";

async function inDirectory(files, use) {
  const directory = mkdtempSync(join(tmpdir(), "tfpx-bench-"));
  try {
    writeTree(directory, files);
    await use(directory);
  } finally {
    chmodSync(directory, 0o700);
    rmSync(directory, { recursive: true });
  }
}

async function measureRefusal(name, argv, options, patterns) {
  const { cpuSeconds, megabytes, stdout, stderr } = await measureTfpx(argv, { ...options, status: 1 });
  const lacking = patterns.find((pattern) => !pattern.test(stdout + stderr));
  if (lacking) throw new Error(`${name}: the message lacks ${lacking}:\n${stdout}\n${stderr}`);
  target(`${name}, seconds of CPU`, cpuSeconds, { atMost: 10 });
  target(`${name}, peak memory in MB`, megabytes, { atMost: 2000 });
}

async function measureUnwritable(name, spoil, cause) {
  const { cluster, files, moveTenth } = await createFleet("tfvars", 10);
  const env = { TFPX_ENDPOINT: cluster.endpoint, TFPX_INSECURE: "1", TFPX_API_TOKEN: cluster.token };
  moveTenth("birch");
  await inDirectory(files, (cwd) => {
    spoil(cwd);
    return measureRefusal(name, ["sync-nodes", "--state", "terraform.tfstate"], { cwd, env }, [cause]);
  }).finally(() => cluster.close());
}

function measureFleet(layout) {
  return inDirectory(LAYOUTS[layout](10_000).files, (directory) => {
    const deployment = { directory, workspace: "default", variables: [], env: {}, dialect: "tofu" };
    const configuration = loadConfiguration(diskFiles(), deployment);
    takeSnapshot(configuration);
    const { spent, limit } = configuration.root.evaluation.budget;
    target(`10,000 guests in the layout ${layout}, percent of the budget`, (100 * spent) / limit, { atMost: 50 });
  });
}

export async function benchmarkLimits() {
  await measureUnwritable("a dangling .tfpx", (cwd) => symlinkSync("absent", join(cwd, ".tfpx")), /\.tfpx: is a link/);
  if (process.getuid?.() === 0) console.log("skipped a read-only root module, since permissions do not stop root");
  else await measureUnwritable("a read-only root module", (cwd) => chmodSync(cwd, 0o500), /\.tfpx: cannot be written/);
  for (const [name, [files, place]] of Object.entries(RUNAWAYS))
    await inDirectory(files(), (cwd) => measureRefusal(name, ["check", "--offline"], { cwd }, [/the limit of/, place]));
  for (const layout of Object.keys(LAYOUTS)) await measureFleet(layout);
}
