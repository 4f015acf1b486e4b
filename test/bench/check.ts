// The hook runs on every commit, so a root module of the usual size must cost little more than starting Node.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { containerResource, vmResource } from "../providers-live/support/examples.ts";
import { BPG } from "../providers-live/support/providers.ts";
import { startCluster } from "../simulator/index.ts";
import { BIN } from "../support/run.ts";
import { BPG_VM, describeGuests, stateOf } from "../support/states.ts";
import { median, target } from "./measure.ts";

const ROUNDS = 15;
const MODULE_GUESTS = 20;

/** Twenty VMs from a variable file through a module, and five containers written out. */
function usualRoot() {
  const vms = Array.from(
    { length: MODULE_GUESTS },
    (_, index) => `  vm${index} = { vmid = ${100 + index}, node = "alder" }\n`,
  );
  const containers = Array.from({ length: 5 }, (_, index) =>
    containerResource(BPG, { label: `ct${index}`, vmid: 200 + index }),
  );
  return {
    "main.tf": `variable "vms" {}\n\nmodule "vm" {\n  source   = "./vm"\n  for_each = var.vms\n  name     = each.key\n  vm       = each.value\n}\n`,
    "containers.tf": containers.join("\n"),
    "terraform.tfvars": `vms = {\n${vms.join("")}}\n`,
    "vm/main.tf": `variable "name" {}\nvariable "vm" {}\n\n${vmResource(BPG, { name: "var.name", node: "var.vm.node", vmid: "var.vm.vmid" })}`,
    "state.json": stateOf(describeGuests({ [`module.vm["vm0"].${BPG_VM}.vm`]: "alder" })),
  };
}

export async function benchmarkCheck() {
  const cwd = mkdtempSync(join(tmpdir(), "tfpx-bench-"));
  for (const [path, text] of Object.entries(usualRoot())) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  const cluster = await startCluster();
  cluster.inject({ path: /./, hang: true });
  // Nothing else, since a variable such as NODE_EXTRA_CA_CERTS would slow the baseline down.
  const env = { TFPX_ENDPOINT: cluster.endpoint, TFPX_API_TOKEN: cluster.token, TFPX_INSECURE: "1" };
  const ms = async (...args) => (await execa(process.execPath, args, { cwd, env, extendEnv: false })).durationMs;
  try {
    const [bare, offline, away] = [[], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      bare.push(await ms("-e", "0"));
      offline.push(await ms(BIN, "check", "--offline", "main.tf"));
      if (round < 3) away.push(await ms(BIN, "check", "--state", "state.json", "main.tf"));
    }
    console.log(`node -e 0: ${median(bare).toFixed(0)} ms; check --offline: ${median(offline).toFixed(0)} ms`);
    target("check --offline / node -e 0", median(offline) / median(bare), { atMost: 12 });
    target("seconds for check, when the cluster never answers", median(away) / 1000, { atMost: 2 });
  } finally {
    await cluster.close();
    rmSync(cwd, { recursive: true });
  }
}
