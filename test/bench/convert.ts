import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CONVERT } from "../importer/convert/roots.ts";
import { TEMPLATES, vmResource } from "../providers-live/support/examples.ts";
import { connectionEnvironment, requirementsOf, TELMATE } from "../providers-live/support/providers.ts";
import { startCluster } from "../simulator/index.ts";
import { stateOf } from "../support/states.ts";
import { measureTfpx, median, target } from "./measure.ts";

const SIZES = [125, 250, 500];
const RUNS = 3;

async function convert(cluster, guests) {
  const cwd = mkdtempSync(join(tmpdir(), "tfpx-bench-"));
  try {
    const blocks = guests.map(({ name, vmid }) => vmResource(TELMATE, { label: name, vmid }));
    const entries = guests.map(({ name, vmid }) => ({
      address: `proxmox_vm_qemu.${name}`,
      attributes: { id: `alder/qemu/${vmid}`, target_node: "alder", name },
    }));
    writeFileSync(join(cwd, "main.tf"), [requirementsOf(TELMATE), ...blocks].join("\n"));
    writeFileSync(join(cwd, "state.json"), stateOf(entries));
    const env = connectionEnvironment(TELMATE, cluster);
    const result = await measureTfpx([...CONVERT, "--state", "state.json"], { cwd, env });
    const { resources } = JSON.parse(readFileSync(join(cwd, "state.json"), "utf8"));
    if (resources.filter(({ type }) => type === "proxmox_virtual_environment_vm").length !== guests.length)
      throw new Error("A guest was left out");
    return result;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Converts a block and an entry of state for each guest. With `--state`, the time of bpg's own plan is left out. */
export async function benchmarkConvert() {
  const cases = await Promise.all(
    SIZES.map(async (size) => {
      const guests = Array.from({ length: size }, (_, index) => ({ vmid: 1000 + index, name: `vm-${index}` }));
      return { size, guests, cluster: await startCluster({ guests: [...TEMPLATES, ...guests] }), runs: [] };
    }),
  );
  // In turns, so that a change in the machine's load falls on every size alike.
  for (let round = 0; round < RUNS; round++)
    for (const { cluster, guests, runs } of cases) runs.push(await convert(cluster, guests));
  const times = new Map();
  for (const { size, cluster, runs } of cases) {
    times.set(size, median(runs.map(({ seconds }) => seconds)));
    const requests = cluster.requests.length / RUNS;
    console.log(
      `${size} guests: ${times.get(size).toFixed(2)} s, ${runs[0].megabytes.toFixed(0)} MB, ${requests} requests`,
    );
    await cluster.close();
  }
  target("time for 500 guests / time for 125", times.get(500) / times.get(125), { atMost: 4.4 });
  target("time for 500 guests / time for 250", times.get(500) / times.get(250), { atMost: 2.2 });
}
