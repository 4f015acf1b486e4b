// What belongs to a node itself cannot follow a guest. All that tfpx can do is name it while that node is down.
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { nodeTypeOf } from "../../providers/registry.ts";
import { isOnline } from "../../pve/cluster.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import type { Observation } from "../engine.ts";
import { nodeFrom } from "./configured.ts";
import { describeAway } from "./explain.ts";

async function ofResources({ root, clusterOf }: Observation): Promise<Diagnostic[]> {
  const found: Diagnostic[] = [];
  for (const state of root.state?.instances ?? []) {
    const type = state.mode === "managed" ? nodeTypeOf(state.type) : undefined;
    const node = type && state.attributes[type.nodeArgument];
    if (!type || typeof node !== "string") continue;
    const instance = root.instanceOf(state.address);
    const { cluster } = await clusterOf(type.provider, instance, state);
    if (!cluster.quorate || isOnline(cluster, node)) continue;
    const advice = cluster.nodes.has(node)
      ? `Bring ${node} back. Until then, leave this out of the plan with -target, or with OpenTofu's -exclude.`
      : "Take it out of the configuration, and out of state with `state rm`.";
    const message = `it belongs to ${describeAway(cluster, node)}, so the plan fails`;
    found.push(problem("needs-node", state.address, message, advice, instance?.block));
  }
  return found;
}

async function ofDataSources({ root, clusterOf }: Observation, afterMoves: () => Configuration): Promise<Diagnostic[]> {
  const found: Diagnostic[] = [];
  for (const state of root.state?.instances ?? []) {
    const type = state.mode === "data" ? nodeTypeOf(`data.${state.type}`) : undefined;
    const instance = type && afterMoves().instances.get(state.address);
    if (!type || !instance) continue;
    const configured = nodeFrom(instance.argument(type.nodeArgument), instance, afterMoves());
    const [node] = configured.kind === "known" ? configured.nodes : [];
    if (!node) continue;
    const { cluster } = await clusterOf(type.provider, root.instanceOf(state.address), state);
    if (!cluster.quorate || isOnline(cluster, node)) continue;
    const message = `it asks ${describeAway(cluster, node)}, so the plan fails`;
    const advice = `Set its ${type.nodeArgument} to a node that is up, and read in the plan what its new answer changes.`;
    found.push(problem("needs-node", state.address, message, advice, instance.block));
  }
  return found;
}

/** The resources and data sources that fail a plan even when every guest has been followed. */
export async function explainNodeBound(observed: Observation, afterMoves: () => Configuration): Promise<Diagnostic[]> {
  if (observed.addresses?.length) return [];
  return [...(await ofResources(observed)), ...(await ofDataSources(observed, afterMoves))];
}
