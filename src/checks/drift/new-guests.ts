import { configuredNode } from "../../drift/nodes/configured.ts";
import { absentInstances, clusterOf } from "../../project/absent.ts";
import type { Clusters } from "../../project/clusters.ts";
import type { Project } from "../../project/project.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { attempt, UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import { sourceOf } from "../lint/subject.ts";

/** The guests that the plan would create on a node that the cluster lacks, or that is down. */
export async function checkNewNodes(project: Project, clusters: Clusters): Promise<Diagnostic[]> {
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
