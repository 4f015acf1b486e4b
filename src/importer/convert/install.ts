// Installs the new provider away from the root module, so that it can plan the converted blocks before anything is written.
import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dataDirectoryOf } from "../../hcl/configuration/configuration.ts";
import type { Project } from "../../project/project.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import { type Environment, without } from "../../support/io.ts";
import { Binary } from "../../terraform/binary.ts";
import { withPrivateDirectory } from "../../terraform/child.ts";
import { LOCK_FILE } from "../installed.ts";
import { requirementLines } from "../new-files.ts";
import type { Target } from "./text.ts";

/** What makes the root module look as it will after `init -upgrade`. */
export interface Installation {
  readonly lockFile: string;
  readonly env: Environment;
}

export function withNewProvider<Result>(
  { options, configuration }: Project,
  { conversion, constraint }: Target,
  use: (installation: Installation | undefined) => Promise<Result>,
): Promise<Result> {
  if (options.stateFile) return use(undefined);
  return withPrivateDirectory(async (directory) => {
    const { source } = conversion.to.importer;
    writeFileSync(join(directory, "provider.tf"), requirementLines(source, constraint).join("\n"));
    const env = without(options.env, /^TF_(CLI_ARGS.*|WORKSPACE|DATA_DIR|ENCRYPTION)$/);
    const failure = await new Binary({ ...options, directory, env, variables: [] }).init().catch(orUserError);
    if (failure) {
      throw new UserError(
        `${source} ${constraint} could not be installed to try the converted blocks: ${failure.message}`,
        "Nothing was changed. Make it available to `init`, or name another version with --provider-version.",
      );
    }
    const [data, modules] = [join(directory, ".terraform"), join(dataDirectoryOf(configuration.deployment), "modules")];
    if (existsSync(modules)) symlinkSync(modules, join(data, "modules"), "junction");
    return use({
      lockFile: readFileSync(join(directory, LOCK_FILE), "utf8"),
      env: { ...options.env, TF_DATA_DIR: data, TF_WORKSPACE: configuration.deployment.workspace },
    });
  });
}
