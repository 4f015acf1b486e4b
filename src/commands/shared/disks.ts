import { type Case, explain, isWorthTelling } from "../../drift/disks/explain.ts";
import type { Adoption } from "../../drift/disks/patch.ts";
import type { Progress } from "../../drift/disks/readings.ts";
import { type DiskSurvey, surveyDisks } from "../../drift/disks/survey.ts";
import type { Clusters } from "../../project/clusters.ts";
import type { Project } from "../../project/project.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import type { Io } from "../../support/io.ts";
import { locationOf } from "../../support/location.ts";
import type { Terminal } from "./terminal.ts";

const BAR = 30;

export const ADDRESSES = { type: "string", array: true, describe: "Only these guests or modules" } as const;

/** Drawn only on a terminal, and wiped when it is full. */
function progressBar({ stderr, env }: Io): Progress | undefined {
  if (!stderr.isTTY || env.TERM === "dumb") return undefined;
  return (done, total) => {
    const bar = "#".repeat(Math.floor((done / total) * BAR)).padEnd(BAR, ".");
    stderr.write(`\rReading guests [${bar}] ${done}/${total}${done === total ? "\r\u001b[K" : ""}`);
  };
}

export function survey(
  project: Project,
  clusters: Clusters,
  flags: { readonly addresses?: readonly string[] | undefined; readonly wait?: number | undefined },
  io: Io,
): Promise<DiskSurvey> {
  return surveyDisks(project, clusters, {
    addresses: flags.addresses,
    waitSeconds: flags.wait,
    progress: progressBar(io),
  });
}

export function noticesOf(cases: readonly Case[], isTolerant = false): Diagnostic[] {
  return cases.filter(isWorthTelling).map((each) => explain(each, isTolerant));
}

export function describeAdoption({ address, slot, action, at }: Adoption): string {
  return `${address} ${slot || "disk"}: ${action}${at ? ` at ${locationOf(at)}` : ""}`;
}

export function adoptionAsJson(terminal: Terminal, { address, slot, action, at }: Adoption): object {
  return { address, slot, action, location: at ? terminal.shorten(locationOf(at)) : null };
}
