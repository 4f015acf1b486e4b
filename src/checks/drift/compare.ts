import { observe } from "../../drift/engine.ts";
import type { Drift } from "../../drift/nodes/assess.ts";
import { nodeStatus } from "../../drift/nodes/compare.ts";
import { describeForecast, whereConfigured } from "../../drift/nodes/explain.ts";
import { findAbsent } from "../../project/absent.ts";
import type { Clusters } from "../../project/clusters.ts";
import { Project, type ProjectOptions } from "../../project/project.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, note, problem, warning } from "../../support/diagnostic.ts";
import { UserError } from "../../support/errors.ts";
import { findingsFrom } from "../findings.ts";
import type { Report } from "../report/report.ts";
import { checkNewNodes } from "./new-guests.ts";

/** The problems that a commit can cause or cure. A node that is down, say, must not stop one. */
const ABOUT_THE_TEXT = new Set([
  "node-drift",
  "conflict",
  "deliberate-move",
  "node-unknown",
  "file-replaces-guests",
  "no-such-node",
  "vmid-taken",
  "moved-before-import",
]);

/** Once the configuration is right, all that is left is state, which has to wait for the merge. */
function explainMove(drift: Drift): Diagnostic {
  const { guest, live, forecast, side } = drift;
  const moved =
    guest.stored.node === live?.node ? "state is out of date" : `it moved from ${guest.stored.node} to ${live?.node}`;
  const message = `${moved}, and the plan would ${describeForecast(forecast)}`;
  const at = whereConfigured(drift);
  return side === "cluster"
    ? problem("node-drift", guest.address, message, cure`Run ${tfpx("sync-nodes")}.`, at)
    : warning(
        "state-behind",
        guest.address,
        message,
        cure`The configuration needs no change. Run ${tfpx("sync-nodes")} before the next apply.`,
        at,
      );
}

async function compare(options: ProjectOptions, clusters: Clusters, isRequired: boolean): Promise<Report> {
  const project = await Project.open(options);
  const { repairable, diagnostics } = await nodeStatus(await observe(project, clusters));
  const ranked = [
    ...repairable.map(explainMove),
    ...diagnostics,
    ...(await checkNewNodes(project, clusters)),
    ...(await findAbsent(project, clusters)).diagnostics,
  ]
    .filter(({ code }) => code !== "unreadable-file" && code !== "unchecked-type")
    .map((each) =>
      isRequired || each.severity !== "problem" || ABOUT_THE_TEXT.has(each.code)
        ? each
        : { ...each, severity: "warning" as const },
    );
  return findingsFrom(project, ranked);
}

/** One root module's nodes against its cluster. Unless that is required, failing to compare them is only noted. */
export function compareNodes(options: ProjectOptions, clusters: Clusters, isRequired: boolean): Promise<Report> {
  return compare(options, clusters, isRequired).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    const skipped = note("not-compared", undefined, `nodes were not compared: ${error.message}`, error.cures);
    return [{ ...skipped, root: options.directory, severity: isRequired ? "error" : "note" }];
  });
}
