import { existsSync } from "node:fs";
import { backendBlockOf } from "../../hcl/configuration/requirements.ts";
import { Clusters } from "../../project/clusters.ts";
import { Project, type ProjectOptions } from "../../project/project.ts";
import { providerOf } from "../../providers/registry.ts";
import { localStatePath } from "../../terraform/workspaces.ts";
import type { Report } from "../report/report.ts";
import type { Selected } from "../selection.ts";
import { connectionsOf } from "./connections.ts";
import { type Deadlines, probe } from "./probe.ts";

export interface Patience extends Deadlines {
  /** Waits as long as any other command would, and takes a failure for an error. */
  readonly isRequired: boolean;
}

function mayHaveGuests({ configuration, providers }: Project): boolean {
  return (
    providers.length > 0 ||
    [...configuration.instances.values()].some((instance) =>
      instance.block.type === "module" ? !instance.child() : providerOf(instance.block.labels[0] ?? ""),
    )
  );
}

function mayHaveState({ configuration: { root, working }, options }: Project): boolean {
  const isElsewhere = !!(options.stateFile || working.unit || backendBlockOf(root.definition));
  return isElsewhere || existsSync(localStatePath(options.directory, options.env));
}

/** The root modules that are worth asking a cluster for. Before its first apply, only a run that insists asks for one. */
export function comparable(roots: readonly Selected[], isRequired = false): ProjectOptions[] {
  return roots.flatMap(({ project }) =>
    project instanceof Project &&
    mayHaveGuests(project) &&
    (mayHaveState(project) || (isRequired && connectionsOf(project).length > 0))
      ? [project.options]
      : [],
  );
}

/** A report for each root module, in order. */
export async function checkDrift(roots: readonly ProjectOptions[], patience: Patience): Promise<Report[]> {
  const [first] = roots;
  if (!patience.isRequired || !first) return probe(roots, patience);
  const [{ checkNodes }, clusters] = [await import("./compare.ts"), new Clusters(first)];
  const reports: Report[] = [];
  for (const options of roots) reports.push(await checkNodes(options, clusters, true));
  return reports;
}
