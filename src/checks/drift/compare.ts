import { observe } from "../../drift/engine.ts";
import type { Drift } from "../../drift/nodes/assess.ts";
import { nodeStatus } from "../../drift/nodes/compare.ts";
import { configuredNode } from "../../drift/nodes/configured.ts";
import { describeForecast, HARMLESS, whereConfigured } from "../../drift/nodes/explain.ts";
import { settingsUnread } from "../../drift/settings/explain.ts";
import { mentionSettings } from "../../drift/settings/mention.ts";
import { absentInstances, clusterOf, findAbsent } from "../../project/absent.ts";
import type { Clusters } from "../../project/clusters.ts";
import { Project, type ProjectOptions } from "../../project/project.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, note, problem, warning } from "../../support/diagnostic.ts";
import { attempt, orUserError, UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import { findingsFrom } from "../findings.ts";
import { sourceOf } from "../lint/subject.ts";
import type { Report } from "../report/report.ts";
import { connectionsOf } from "./connections.ts";
import { existsElsewhere } from "./elsewhere.ts";

/** The problems that a commit can cause or cure. A node that is down, say, must not stop one. */
const ABOUT_THE_TEXT = new Set([
  "node-drift",
  "conflict",
  "deliberate-move",
  "node-unknown",
  "file-replaces-guests",
  "no-such-node",
  "state-unreadable",
  "vmid-taken",
  "moved-before-import",
]);

/**
 * Once the configuration is right, all that is left is state, which has to wait for the merge.
 * A move of a placed or floating guest has no merge to wait for.
 */
function explainMove(drift: Drift): Diagnostic {
  const { guest, live, forecast, side, configured, isIgnored } = drift;
  const isDue = (configured.kind === "placed" || isIgnored) && !HARMLESS.has(forecast);
  const moved =
    guest.stored.node === live?.node ? "state is out of date" : `it moved from ${guest.stored.node} to ${live?.node}`;
  const message = `${moved}, and the plan would ${describeForecast(forecast)}`;
  const at = whereConfigured(drift);
  return side === "cluster"
    ? problem("node-drift", guest.address, message, cure`Run ${tfpx("sync-nodes")}.`, at)
    : (isDue ? problem : warning)(
        "state-behind",
        guest.address,
        message,
        cure`The configuration needs no change. Run ${tfpx("sync-nodes")} before the next apply.`,
        at,
      );
}

/** Takes the report as it stands once the nodes are compared, in case there is no time for the settings. */
type Interim = (report: Report) => void;

async function compare(
  options: ProjectOptions,
  clusters: Clusters,
  isRequired: boolean,
  interim?: Interim,
): Promise<Report> {
  const project = await Project.open(options);
  const observed = await observe(project, clusters);
  const { repairable, diagnostics } = await nodeStatus(observed, existsElsewhere(project));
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
  interim?.(findingsFrom(project, [...ranked, settingsUnread("the time ran out")]));
  const settings = await mentionSettings(observed).catch((error) => [settingsUnread(orUserError(error).message)]);
  return findingsFrom(project, [...ranked, ...settings]);
}

/** One root module against its cluster. Unless that is required, failing to compare them is only noted. */
export function checkNodes(
  options: ProjectOptions,
  clusters: Clusters,
  isRequired: boolean,
  interim?: Interim,
): Promise<Report> {
  return compare(options, clusters, isRequired, interim).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    const skipped = note("not-compared", undefined, `nodes were not compared: ${error.message}`, error.cures);
    return [{ ...skipped, root: options.directory, severity: isRequired ? "error" : "note" }];
  });
}

/** Whether the clusters that the configuration names answer. It needs no state, and the comparison reuses the answers. */
export async function isInReach(options: ProjectOptions, clusters: Clusters): Promise<boolean> {
  const project = attempt(() => new Project(options));
  if (project instanceof UserError) return false;
  const answers = await Promise.allSettled(connectionsOf(project).map((connection) => clusters.read(connection)));
  return answers.length > 0 && answers.every(({ status }) => status === "fulfilled");
}

/** The guests that the plan would create on a node that the cluster lacks, or that is down. */
async function checkNewNodes(project: Project, clusters: Clusters): Promise<Diagnostic[]> {
  const found: Diagnostic[] = [];
  for (const absent of absentInstances(project)) {
    const { instance, provider, importBlock } = absent;
    const isKeyed = project.providers.some((block) => block.provider === provider && block.instance.key !== undefined);
    // The matching of blocks to guests says so where the cluster is not known.
    if (importBlock || isKeyed || attempt(() => project.connectionFor(provider, instance)) instanceof UserError)
      continue;
    const { nodes } = (await clusterOf(project, clusters, absent)).cluster;
    const { argument, configured } = configuredNode(absent, project.configuration);
    if (configured.kind !== "known" || configured.nodes.some((node) => nodes.get(node)?.online)) continue;
    const online = [...nodes.values()].flatMap(({ name, online }) => (online ? name : []));
    const isDown = configured.nodes.some((node) => nodes.has(node));
    const why = isDown ? "is down" : "is not a node of this cluster";
    const message = `it is to be created on ${listed(configured.nodes)}, which ${why}, so the apply fails`;
    const advice = `Set its ${argument} to a node that is up: ${online.join(", ")}.`;
    found.push(
      problem(isDown ? "node-down" : "no-such-node", instance.address, message, advice, sourceOf(instance, argument)),
    );
  }
  return found;
}
