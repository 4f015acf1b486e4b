import { existsSync } from "node:fs";
import { backendBlockOf } from "../../hcl/configuration/requirements.ts";
import { Clusters } from "../../project/clusters.ts";
import { Project, type ProjectOptions } from "../../project/project.ts";
import { providerOf } from "../../providers/registry.ts";
import { attempt, UserError } from "../../support/errors.ts";
import { localStatePath } from "../../terraform/workspaces.ts";
import type { Report } from "../report/report.ts";
import type { Selected } from "../selection.ts";
import { probe } from "./probe.ts";

export interface Patience {
  /** Waits as long as any other command would, and takes a failure for an error. */
  readonly isRequired: boolean;
  readonly seconds: number;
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

function namesCluster(project: Project): boolean {
  return [...project.configuration.instances.values()].some((instance) => {
    const provider = providerOf(instance.block.labels[0] ?? "");
    return provider && !(attempt(() => project.connectionFor(provider, instance)) instanceof UserError);
  });
}

/** The root modules that are worth asking a cluster for. Before its first apply, only a run that insists asks for one. */
export function comparable(roots: readonly Selected[], isRequired = false): ProjectOptions[] {
  return roots.flatMap(({ project }) =>
    project instanceof Project &&
    mayHaveGuests(project) &&
    (mayHaveState(project) || (isRequired && namesCluster(project)))
      ? [project.options]
      : [],
  );
}

/** A report for each root module, in order. */
export async function checkDrift(
  roots: readonly ProjectOptions[],
  { isRequired, seconds }: Patience,
): Promise<Report[]> {
  const [first] = roots;
  if (!isRequired || !first) return probe(roots, seconds);
  const [{ checkNodes }, clusters] = [await import("./compare.ts"), new Clusters(first)];
  const reports: Report[] = [];
  for (const options of roots) reports.push(await checkNodes(options, clusters, true));
  return reports;
}
