import { execa } from "execa";
import { BIN, cleanEnvironment } from "../support/run.ts";

const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>process.stderr.write("\\nusage "+JSON.stringify(process.resourceUsage())))';

export async function seconds(action) {
  const start = performance.now();
  await action();
  return (performance.now() - start) / 1000;
}

export function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
}

/** Runs the built CLI as a process, without extra authorities for Node to load at start.
 * The memory is its own peak, without that of the binary it calls. */
export async function measureTfpx(argv, { cwd, env, status = 0 }) {
  const options = {
    cwd,
    env: cleanEnvironment({ ...env, NODE_EXTRA_CA_CERTS: undefined }),
    extendEnv: false,
    reject: false,
    stdin: "ignore",
  };
  const result = await execa(process.execPath, ["--import", REPORT_USAGE, BIN, ...argv], options);
  if (result.exitCode !== status)
    throw new Error(`tfpx ${argv.join(" ")} exited ${result.exitCode}:\n${result.stdout}\n${result.stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(/^usage (\{.*)/m.exec(result.stderr)[1]);
  const [megabytes, cpuSeconds] = [(maxRSS * 1024) / 1e6, (userCPUTime + systemCPUTime) / 1e6];
  return { seconds: result.durationMs / 1000, cpuSeconds, megabytes, stdout: result.stdout, stderr: result.stderr };
}

/** Prints a figure beside its target, and fails the run if it misses. */
export function target(label, value, { atMost = Number.POSITIVE_INFINITY, atLeast = 0 }) {
  const isMet = value <= atMost && value >= atLeast;
  const goal = atLeast > 0 ? `at least ${atLeast}` : `at most ${atMost}`;
  console.log(`${isMet ? "ok    " : "MISSED"} ${label}: ${Number(value.toPrecision(3))} (${goal})`);
  if (!isMet) process.exitCode = 1;
}
