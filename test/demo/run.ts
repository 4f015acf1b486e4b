// `npm run demo`: a failover on the simulated cluster, followed by the built CLI.
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { restoreCluster } from "../support/recorded-cluster.ts";
import { BIN, cleanEnvironment } from "../support/run.ts";

/** A VM and a container, with the state that the real bpg provider wrote for them. */
const EXAMPLE = fileURLToPath(new URL("../recordings/sync/failover/bpg-0.111.1", import.meta.url));

const directory = mkdtempSync(join(tmpdir(), "tfpx-demo-"));
cpSync(EXAMPLE, directory, { recursive: true });
const { guests } = JSON.parse(readFileSync(join(EXAMPLE, "run.json"), "utf8")).cluster;
const cluster = await restoreCluster({ guests: guests.map((guest) => ({ ...guest, node: "alder" })), offline: [] });
cluster.addVolume("local:vztmpl/debian-12.tar.zst", { node: "birch" });
const env = cleanEnvironment({
  TFPX_ENDPOINT: cluster.endpoint,
  TFPX_API_TOKEN: cluster.token,
  TFPX_FINGERPRINT: cluster.fingerprintOf("cedar"),
});

async function show(command, expected) {
  console.log(`\n$ tfpx ${command}`);
  const options = { cwd: directory, env, extendEnv: false, stdio: "inherit", reject: false };
  const { exitCode } = await execa(process.execPath, [BIN, command, "--state", "terraform.tfstate"], options);
  if (exitCode !== expected) throw new Error(`tfpx ${command} exited with ${exitCode}, not ${expected}`);
}

try {
  console.log("A simulated cluster has three nodes. Terraform has put a VM and a container on alder.");
  cluster.failOver("alder", { to: "birch" });
  console.log("Now alder dies, and HA recovers both onto birch.");
  await show("status", 2);
  await show("sync-nodes", 0);
  await show("status", 0);
} finally {
  await cluster.close();
  rmSync(directory, { recursive: true });
}

console.log(`
To try it on your own cluster, with commands that write nothing:

  npm install --global "$(npm pack --silent)"
  cd YOUR_ROOT_MODULE
  tfpx status
  tfpx sync-nodes --dry-run

tfpx takes the endpoint and the credentials from your provider block or its environment variables.`);
