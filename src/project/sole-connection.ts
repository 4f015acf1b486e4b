import { holdsConfiguration } from "../hcl/configuration/working-directory.ts";
import { diskFiles } from "../hcl/files.ts";
import type { ProviderBlock } from "../providers/connection/names.ts";
import {
  givenEndpoints,
  providerEndpoints,
  type ResolvedConnection,
  resolveConnection,
} from "../providers/connection/resolve.ts";
import { unique } from "../support/collections.ts";
import { ifPossible, UserError } from "../support/errors.ts";
import { listed } from "../support/text.ts";
import { neighboursOf } from "./neighbours.ts";
import { Project, type ProjectOptions } from "./project.ts";
import { settingsOf } from "./provider-blocks.ts";
import { scanRepository } from "./repository.ts";

/**
 * The connection for a command that is about a cluster and not about a resource. Where the configuration has several
 * clusters, the endpoint must be given, and then picks the provider block.
 * @param isInsidePlan A program that a plan starts is not told the plan's variable files, so any of them may be in use.
 */
export function soleConnection(options: ProjectOptions, { isInsidePlan = false } = {}): ResolvedConnection {
  const { connection: flags, env, cwd, directory } = options;
  const inputs = { flags, env, cwd };
  const isRoot = holdsConfiguration(diskFiles(), directory);
  if (!isRoot) return resolveConnection(inputs);

  const project = new Project(options);
  const blocks = [project, ...(isInsidePlan ? withOtherVariableFiles(project) : [])].flatMap(blocksOf);
  const endpointOf = (block: ProviderBlock): string | undefined =>
    ifPossible(() => providerEndpoints(block, env))?.urls[0];
  const given = givenEndpoints(inputs)?.urls ?? [];
  const named = blocks.filter((block) => given.includes(endpointOf(block) ?? ""));
  const candidates = named.length > 0 ? named : blocks;
  const usable = candidates.flatMap((block) => ifPossible(() => resolveConnection({ ...inputs, block })) ?? []);

  // Another node's address leaves no doubt about the cluster, but may leave one about whose credentials to send it.
  const isSettled = named.length > 0 || (given.length > 0 && unique(usable.map(({ key }) => key)).length <= 1);
  const clusters = unique(candidates.map((block) => endpointOf(block) ?? `an unknown one at ${block.location}`));
  if (!isSettled && clusters.length > 1 && usable.length > 0) {
    throw new UserError(
      `the provider blocks${isInsidePlan ? " and variable files" : ""} name several clusters: ${listed(clusters)}`,
      isInsidePlan ? "Put the endpoint of one of them in the query." : "Pass one of them as --endpoint.",
    );
  }
  return usable[0] ?? resolveConnection({ ...inputs, block: candidates[0] });
}

/** The default block first. */
function blocksOf(project: Project): ProviderBlock[] {
  return project.providers
    .toSorted((a, b) => Number(a.alias !== undefined) - Number(b.alias !== undefined))
    .map((block) =>
      settingsOf(block.provider, project.versionOf(block.provider).version, block, project.options.directory),
    );
}

function withOtherVariableFiles({ files, options, configuration }: Project): Project[] {
  return neighboursOf(files, scanRepository(files, options.directory, options.env), configuration, [])
    .filter(({ deployment }) => deployment.directory === options.directory)
    .flatMap(({ deployment: { variables } }) => ifPossible(() => new Project({ ...options, variables })) ?? []);
}
