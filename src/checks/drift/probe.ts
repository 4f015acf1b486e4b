// A comparison with a time limit runs in a process of its own, which can be ended whatever it is waiting for: the
// cluster, a state backend, or a name lookup, which Node can neither cancel nor exit without.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { Subprocess } from "execa";
import { Clusters } from "../../project/clusters.ts";
import type { ProjectOptions } from "../../project/project.ts";
import { mapConcurrently } from "../../support/collections.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { note } from "../../support/diagnostic.ts";
import { EXIT, type Io } from "../../support/io.ts";
import type { Report } from "../report/report.ts";

/** Defined by the build, whose output is nearer to the package's root. */
declare const BUNDLED: true | undefined;

const BIN = fileURLToPath(
  new URL(typeof BUNDLED === "undefined" ? "../../../bin/tfpx.js" : "../bin/tfpx.js", import.meta.url),
);
const HAS_PROCESS_GROUPS = process.platform !== "win32";
const ROOTS_AT_ONCE = 4;
/** The most of the time that starting the process may use up. A busy machine is not a cluster out of reach. */
const START_SHARE = 1 / 3;

/** `tfpx check` with this alone is the other process. */
export const PROBE_FLAG = "--serve-probe";

/** Reads root modules from standard input, then prints an empty line, and a line for each as soon as it is compared. */
export async function serveProbe(io: Io): Promise<number> {
  // A line and not the input's end, which a parent that is busy with the rules would not signal yet.
  const [[line], { checkNodes }] = await Promise.all([once(createInterface(io.stdin), "line"), import("./compare.ts")]);
  io.stdout.write("\n");
  const clusters = new Clusters(io);
  await mapConcurrently(JSON.parse(line) as ProjectOptions[], ROOTS_AT_ONCE, async (sent) => {
    const options = { ...sent, env: io.env };
    io.stdout.write(`${JSON.stringify([options.directory, await checkNodes(options, clusters, false)])}\n`);
  });
  return EXIT.done;
}

/** Pulling state takes no lock and writes nothing, so it is safe to end at any moment. */
function endWithChildren(child: Subprocess): void {
  try {
    if (HAS_PROCESS_GROUPS && child.pid) process.kill(-child.pid, "SIGKILL");
    else child.kill();
  } catch {
    // It has just ended by itself.
  }
}

function gaveUp(root: string, isLate: boolean, seconds: number): Report {
  const cause = isLate ? `the state or the cluster did not answer within ${seconds} s` : "the comparison failed";
  const advice = isLate
    ? "--timeout SECONDS waits longer, and --offline does not try."
    : `${mention(tfpx("status"))} there says why.`;
  return [{ ...note("not-compared", undefined, `nodes were not compared: ${cause}`, advice), root }];
}

/** A report for each root module, in order, within the time. */
export async function probe(roots: readonly ProjectOptions[], seconds: number): Promise<Report[]> {
  const [first] = roots;
  if (!first) return [];
  const { launch } = await import("../../support/launch.ts");
  const child = launch(process.execPath, [BIN, "check", PROBE_FLAG], {
    // An `init` that Terragrunt began by itself could be cut short half-way.
    env: { ...first.env, TG_NO_AUTO_INIT: "true" },
    input: `${JSON.stringify(roots.map(({ env: _, ...options }) => options))}\n`,
    stderr: "ignore",
    detached: HAS_PROCESS_GROUPS,
  });
  const [started, limitMs] = [performance.now(), seconds * 1000];
  let [isLate, timer]: [boolean, NodeJS.Timeout?] = [false];
  child.stdout.once("data", () => {
    timer = setTimeout(
      () => {
        isLate = true;
        endWithChildren(child);
      },
      limitMs - Math.min(performance.now() - started, limitMs * START_SHARE),
    );
  });
  const { stdout = "" } = await child;
  clearTimeout(timer);
  const wholeLines = stdout.split("\n").slice(1, -1);
  const reports = new Map(wholeLines.map((line) => JSON.parse(line) as [string, Report]));
  return roots.map(({ directory }) => reports.get(directory) ?? gaveUp(directory, isLate, seconds));
}
