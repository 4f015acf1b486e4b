// Without its variable file, a root module falls back on defaults, and that looks like the owner's removal or edit.
import { type Configuration, loadConfiguration } from "../../hcl/configuration/configuration.ts";
import { readVariableFile } from "../../hcl/configuration/root-inputs.ts";
import { same } from "../../hcl/evaluate/fingerprint.ts";
import { findUnknown } from "../../hcl/values.ts";
import { neighboursOf, repositoryOf } from "../../project/neighbours.ts";
import type { Project } from "../../project/project.ts";
import { attempt, UserError } from "../../support/errors.ts";

/**
 * By path, the configuration with each variable file that the plan was made without, if it was given none at all.
 * @param planned The same configuration with the plan's variables, which show whether a file was in use.
 */
export function withUnusedVariableFiles(project: Project, planned: Configuration): Map<string, Configuration> {
  const { files, configuration } = project;
  const { deployment } = configuration;
  if (deployment.variables.some(({ kind }) => kind === "var-file")) return new Map();
  const isAsWithout = (name: string): boolean => {
    const without = configuration.root.named(`var.${name}`);
    return !!findUnknown(without) || same(without, planned.root.named(`var.${name}`));
  };
  const found = attempt(() =>
    neighboursOf(files, { ...repositoryOf(project), roots: [] }, configuration, []).flatMap((neighbour) => {
      const file = neighbour.deployment.variables.find(({ kind }) => kind === "var-file");
      if (!file || ![...readVariableFile(files, file.value).attributes.keys()].every(isAsWithout)) return [];
      const loaded = attempt(() =>
        loadConfiguration(files, { ...deployment, variables: [file, ...deployment.variables] }),
      );
      return loaded instanceof UserError ? [] : [[file.value, loaded] as const];
    }),
  );
  return new Map(found instanceof UserError ? [] : found);
}
