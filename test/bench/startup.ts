// The programs of data "external" run on every plan, so most of their cost is starting up.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { startCluster } from "../simulator/index.ts";
import { buildExecutable } from "../support/executable.ts";
import { BIN } from "../support/run.ts";
import { median, target } from "./measure.ts";

const GUESTS = 1000;
const ROUNDS = 21;

function placeQuery(count, firstVmid) {
  const guests = Array.from({ length: count }, (_, index) => [
    `vm${index}`,
    { vmid: firstVmid + index, memory_mb: 2048, spread: `app${index % 50}` },
  ]);
  return { guests: JSON.stringify(Object.fromEntries(guests)), storage: "ceph" };
}

/** Takes turns, so that a busy moment slows all alike. Gives each one's median time and its number of requests. */
async function race(cluster, runs) {
  const times = Object.fromEntries(Object.keys(runs).map((name) => [name, []]));
  const requests = {};
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, run] of Object.entries(runs)) {
      cluster.clearRecord();
      times[name].push((await run()).durationMs);
      requests[name] = cluster.requests.length;
    }
  }
  return Object.fromEntries(
    Object.keys(runs).map((name) => [name, { ms: median(times[name]), requests: requests[name] }]),
  );
}

export async function benchmarkStartup() {
  const cluster = await startCluster();
  for (let index = 0; index < GUESTS; index++) cluster.addGuest({ vmid: 1000 + index, node: cluster.nodes[index % 3] });
  const cwd = mkdtempSync(join(tmpdir(), "tfpx-bench-"));
  writeFileSync(join(cwd, "ca.pem"), cluster.caPem);
  const env = { TFPX_ENDPOINT: cluster.endpoint, TFPX_API_TOKEN: cluster.token, TFPX_CA_FILE: "ca.pem" };
  const start = (program, args, query) => () =>
    execa(program, args, { cwd, env, extendEnv: false, input: JSON.stringify(query) });
  const node = (args, query) => start(process.execPath, args, query);
  try {
    const executable = await buildExecutable(cwd);
    const results = await race(cluster, {
      "node -e 0": node(["-e", "0"]),
      nodes: node([BIN, "external", "nodes"], {}),
      "nodes, single file": start(executable, ["external", "nodes"], {}),
      "place, 10 existing": node([BIN, "external", "place"], placeQuery(10, 1000)),
      "place, 1,000 existing": node([BIN, "external", "place"], placeQuery(GUESTS, 1000)),
      "place, 990 existing and 10 new": node([BIN, "external", "place"], placeQuery(GUESTS, 1010)),
      "place, 1,000 new": node([BIN, "external", "place"], placeQuery(GUESTS, 5000)),
    });
    const ratio = (name) => results[name].ms / results["node -e 0"].ms;
    for (const [name, { ms, requests }] of Object.entries(results)) {
      console.log(`${name}: ${ms.toFixed(0)} ms, ${ratio(name).toFixed(1)} times, ${requests} requests`);
    }
    target("external nodes / node -e 0", ratio("nodes"), { atMost: 8 });
    target("external nodes, single file / package", ratio("nodes, single file") / ratio("nodes"), { atMost: 1 });
    target("external place, 1,000 existing / node -e 0", ratio("place, 1,000 existing"), { atMost: 9 });
    target("external place, 10 of them new / node -e 0", ratio("place, 990 existing and 10 new"), { atMost: 9 });
    target("requests for 1,000 existing guests", results["place, 1,000 existing"].requests, {
      atMost: results["place, 10 existing"].requests,
    });
  } finally {
    await cluster.close();
    rmSync(cwd, { recursive: true });
  }
}
