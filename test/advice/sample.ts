// A few runs for which everything that the binary did is on tape. tfpx, the driver and the oracle run for real.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { brotliCompressSync, brotliDecompressSync } from "node:zlib";
import { execa } from "execa";
import { readTree, writeTree } from "../support/tree.ts";
import { drawConfiguration } from "./configuration.ts";
import { runSeed } from "./run.ts";
import { layoutOf } from "./scenario.ts";
import { createWorld, deploy } from "./world.ts";

/**
 * Between them: a re-key, a native import, a reorder, a restore, a reused VMID, a workspace, a dead node, and requests.
 * A run that loses its state cannot be replayed, since tfpx gives the new state a random lineage.
 */
export const SAMPLE = [1, 2, 3, 6, 17, 24];

const RECORD_AGAIN = "RECORD=1 npm run test:providers -- advice -t records";
const SELECTION = ".terraform/environment";

const tapePath = ({ label }) => fileURLToPath(new URL(`../recordings/advice/${label}.json.br`, import.meta.url));

export const readTape = (provider) => JSON.parse(brotliDecompressSync(readFileSync(tapePath(provider))));

const filesOf = (world) => ({ ...world.files(), [SELECTION]: world.workspace() });

/** Runs the real binary, and notes its output, the files that it changed and what it wrote to the cluster. */
async function perform(world, { argv, cwd, env, input }) {
  const [files, logged] = [filesOf(world), world.cluster.requests.length];
  const { exitCode, stdout, stderr } = await execa("tofu", argv, {
    cwd,
    env: { ...env, PATH: process.env.PATH },
    extendEnv: false,
    input,
    reject: false,
    stripFinalNewline: false,
  });
  const after = filesOf(world);
  const changed = Object.keys({ ...files, ...after }).filter((path) => files[path] !== after[path]);
  return {
    status: exitCode,
    stdout: stdout.replaceAll(world.home, ""),
    stderr: stderr.replaceAll(world.home, ""),
    files: Object.fromEntries(changed.map((path) => [path, after[path] ?? null])),
    writes: world.cluster.requests.slice(logged).filter(({ method, status }) => method !== "GET" && status === 200),
  };
}

async function imitate(world, answer) {
  for (const request of answer.writes) await world.cluster.repeat(request);
  for (const [path, text] of Object.entries(answer.files)) {
    if (text === null) rmSync(join(world.directory, path));
    else world.write({ [path]: text });
  }
  return answer;
}

/** Puts `answer(key, call)` in the place of the binary. A key stands for a call and all that its result depends on. */
async function standIn(world, answer) {
  let lastPlan = "";
  const server = createServer(async (request, response) => {
    const call = await json(request);
    const words = call.argv.map((word) => word.replace(/(^|=)\/.*/, "$1FILE")).join(" ");
    const takesPlan = call.argv.at(-1).startsWith("/");
    // An import plans in a temporary root module, whose state has a random lineage and whose lock file `init` rewrites.
    const files = Object.entries(call.cwd === world.directory ? world.files() : readTree(call.cwd))
      .filter(([path]) => path !== ".terraform.lock.hcl")
      .map(([path, text]) => [path, text.replace(/"lineage": ?"[^"]*"/, "")]);
    const given = [world.digest(), files, call.input, call.env.TF_WORKSPACE, takesPlan && lastPlan];
    const key = `${words} ${createHash("sha1").update(JSON.stringify(given)).digest("hex").slice(0, 12)}`;
    if (call.argv[0] === "plan") lastPlan = key;
    response.end(JSON.stringify(await answer(key, call)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const directory = join(world.home, "stand-in");
  writeTree(directory, { tofu: readFileSync(new URL("stand-in.cjs", import.meta.url)) });
  chmodSync(join(directory, "tofu"), 0o755);
  world.env.ADVICE_PATH = [directory, dirname(process.execPath), process.env.PATH].join(delimiter);
  world.env.ADVICE_PORT = String(server.address().port);
  return server;
}

async function runWith(provider, seed, answer, plugins) {
  const world = await createWorld(provider);
  const server = await standIn(world, (key, call) => answer(world, key, call));
  try {
    await deploy(world, drawConfiguration(layoutOf(seed)), plugins);
    return await runSeed(seed, world);
  } finally {
    server.close();
    await world.remove();
  }
}

export const summaryOf = ({ events, refusals, outcome, detail }) => ({ events, refusals, outcome, detail });

export async function recordSample(provider, plugins) {
  const tape = {};
  async function record(seed) {
    const answers = {};
    const answer = async (world, key, call) => (answers[key] = await perform(world, call));
    const result = await runWith(provider, seed, answer, plugins);
    tape[seed] = { summary: summaryOf(result), answers };
    return result;
  }
  const results = await Promise.all(SAMPLE.map(record));
  mkdirSync(dirname(tapePath(provider)), { recursive: true });
  writeFileSync(tapePath(provider), brotliCompressSync(JSON.stringify(tape)));
  return results;
}

/** Fails if tfpx asks the binary for something that it did not ask for when the tape was made. */
export async function replay(provider, seed, { answers }) {
  const missing = [];
  const answer = (world, key) => {
    if (answers[key]) return imitate(world, answers[key]);
    missing.push(key);
    return { status: 1, stdout: "", stderr: "Error: not on the tape\n" };
  };
  const result = await runWith(provider, seed, answer).catch((error) => ({ story: error.message }));
  if (missing.length === 0) return result;
  throw new Error(
    `${result.story}\n\n"tofu ${missing[0]}" was not recorded. If the change is meant, run: ${RECORD_AGAIN}`,
  );
}
