// A comparison with a time limit runs in a process of its own, which can be ended whatever it is waiting for: the
// cluster, a state backend, or a name lookup, which Node can neither cancel nor exit without.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Clusters } from "../../project/clusters.ts";
import type { ProjectOptions } from "../../project/project.ts";
import { mapConcurrently } from "../../support/collections.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { note } from "../../support/diagnostic.ts";
import { ownCommand } from "../../support/installation.ts";
import { EXIT, type Io } from "../../support/io.ts";
import { parseJson } from "../../support/text.ts";
import type { Report } from "../report/report.ts";

const HAS_PROCESS_GROUPS = process.platform !== "win32";
const ROOTS_AT_ONCE = 4;
/** The most of the time that starting the process may use up. A busy machine is not a cluster out of reach. */
const START_SHARE = 1 / 3;

/** `tfpx check` with this alone is the other process. */
export const PROBE_FLAG = "--serve-probe";

/** What the other process says of a root module: that its clusters have answered, and later each report so far. */
type Message = readonly [directory: string, report?: Report, lacksSettings?: true];

export interface Deadlines {
  readonly seconds: number;
  /** For a root module whose clusters have answered within `seconds`, and whose state is slow. */
  readonly secondsInReach: number;
}

/** Reads root modules from standard input, then prints an empty line, and each message on a line as soon as it holds. */
export async function serveProbe(io: Io): Promise<number> {
  // Ctrl-C does not reach this process, which has a group of its own. But its input ends when the parent does, by any signal.
  io.stdin.once("end", () => endWithChildren(process.pid));
  try {
    await answer(io);
  } finally {
    io.stdin.destroy();
  }
  return EXIT.done;
}

async function answer(io: Io): Promise<void> {
  const [[line], { checkNodes, isInReach }] = await Promise.all([
    once(createInterface(io.stdin), "line"),
    import("./compare.ts"),
  ]);
  io.stdout.write("\n");
  const send = (...message: Message): boolean => io.stdout.write(`${JSON.stringify(message)}\n`);
  const clusters = new Clusters(io);
  const roots = (JSON.parse(line) as ProjectOptions[]).map((sent) => ({ ...sent, env: io.env }));
  const asking = Promise.all(
    roots.map(async (options) => (await isInReach(options, clusters)) && send(options.directory)),
  );
  await mapConcurrently(roots, ROOTS_AT_ONCE, async (options) =>
    send(
      options.directory,
      await checkNodes(options, clusters, false, (report) => send(options.directory, report, true)),
    ),
  );
  await asking;
}

/** Pulling state takes no lock and writes nothing, so it is safe to end at any moment. */
function endWithChildren(pid: number | undefined): void {
  try {
    // Windows ends the children of a Node process with it.
    if (pid) process.kill(HAS_PROCESS_GROUPS ? -pid : pid, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}

function gaveUp(root: string, late: string | undefined): Report {
  const advice = late
    ? "--timeout SECONDS waits longer, and --offline does not try."
    : `${mention(tfpx("status"))} there says why.`;
  const message = `nodes were not compared: ${late ?? "the comparison failed"}`;
  return [{ ...note("not-compared", undefined, message, advice), root }];
}

/** A report for each root module, in order, within the time. */
export async function probe(
  roots: readonly ProjectOptions[],
  { seconds, secondsInReach }: Deadlines,
): Promise<Report[]> {
  const [first] = roots;
  if (!first) return [];
  const { launch } = await import("../../support/launch.ts");
  const child = launch(...ownCommand("check", PROBE_FLAG), {
    // An `init` that Terragrunt began by itself could be cut short half-way.
    env: { ...first.env, TG_NO_AUTO_INIT: "true" },
    stderr: "ignore",
    detached: HAS_PROCESS_GROUPS,
  });
  child.stdin.write(`${JSON.stringify(roots.map(({ env: _, ...options }) => options))}\n`);
  const started = performance.now();
  const [inReach, reports, timers] = [new Set<string>(), new Map<string, Report>(), [] as NodeJS.Timeout[]];
  const finished = new Set<string>();
  let [isDue, isLate] = [false, false];
  const end = (): void => {
    isLate = true;
    endWithChildren(child.pid);
  };
  const endUnlessInReach = (): void => {
    if (isDue && [...inReach].every((directory) => finished.has(directory))) end();
  };
  const finish = (directory: string): void => {
    finished.add(directory);
    endUnlessInReach();
  };
  const startTimers = (): void => {
    const usedMs = Math.min(performance.now() - started, seconds * 1000 * START_SHARE);
    const due = (): void => {
      isDue = true;
      endUnlessInReach();
    };
    timers.push(setTimeout(due, seconds * 1000 - usedMs), setTimeout(end, secondsInReach * 1000 - usedMs));
  };
  createInterface(child.stdout).on("line", (line) => {
    if (line === "") return startTimers();
    // The last line of a process that was ended may be cut short.
    const [directory, report, lacksSettings] = (parseJson(line) ?? []) as Partial<Message>;
    if (directory === undefined) return;
    if (report) reports.set(directory, report);
    else inReach.add(directory);
    // A slow state must not use up the time for the settings, nor a node that hangs hold up the commit.
    if (lacksSettings) timers.push(setTimeout(finish, seconds * 1000, directory));
    else if (report) finish(directory);
  });
  await child;
  timers.forEach(clearTimeout);
  const whyLate = (directory: string): string =>
    inReach.has(directory)
      ? `the cluster answered, but reading the state and comparing it took over ${secondsInReach} s`
      : `the state or the cluster did not answer within ${seconds} s`;
  return roots.map(
    ({ directory }) => reports.get(directory) ?? gaveUp(directory, isLate ? whyLate(directory) : undefined),
  );
}
