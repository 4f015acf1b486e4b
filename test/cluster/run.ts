// `npm run test:cluster -- [--simulator] [SCENARIO…]`. docs/versions.md describes it.
import build from "../support/build.ts";
import { runSuite } from "./suite.ts";

const words = process.argv.slice(2);
const names = words.filter((word) => word !== "--simulator");
const print = (text) => process.stdout.write(`${text}\n`);

const interrupt = new AbortController();
for (const name of ["SIGINT", "SIGTERM"]) {
  process.on(name, () => {
    if (!interrupt.signal.aborted) print("Interrupted. The suite cleans up once the step in hand has ended.");
    interrupt.abort();
  });
}

const run = (env) => runSuite({ env, names, print, signal: interrupt.signal });

async function runSimulated() {
  const { simulatedCluster } = await import("./simulated.ts");
  const { env, strayWrites, close } = await simulatedCluster();
  print("This cluster is the simulator.");
  const { TFPX_TEST_PROVIDERS, TFPX_TEST_BINARY } = process.env;
  const status = await run({ ...env, TFPX_TEST_PROVIDERS, TFPX_TEST_BINARY }).finally(close);
  const stray = strayWrites();
  for (const write of stray) print(`FAILED: a write outside the VMIDs and the pool: ${write}`);
  return stray.length > 0 ? 1 : status;
}

build();
process.exitCode = await (words.includes("--simulator") ? runSimulated() : run(process.env));
