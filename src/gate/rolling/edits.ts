import { join } from "node:path";
import { GENERATED } from "../../changes/sources.ts";
import { isConfigurationFile } from "../../hcl/configuration/definition.ts";
import { diskFiles, fileNamesIn } from "../../hcl/files.ts";
import type { Project } from "../../project/project.ts";
import { unique } from "../../support/collections.ts";
import { ifPossible } from "../../support/errors.ts";

function textsIn(directories: readonly string[]): Map<string, string | undefined> {
  const files = diskFiles();
  const paths = directories.flatMap((directory) =>
    fileNamesIn(files, directory)
      .filter(isConfigurationFile)
      .map((name) => join(directory, name)),
  );
  const texts = paths.map((path) => [path, ifPossible(() => files.read(path))?.text] as const);
  // Terragrunt writes its own anew for each command.
  return new Map(texts.filter(([, text = ""]) => !GENERATED.test(text)));
}

/**
 * Gives a function that names a configuration file which has changed since now. No plan shows what a provisioner
 * runs, so to compare plans is not enough.
 */
export function watchEdits({ configuration }: Project): () => string | undefined {
  const directories = unique(configuration.modules.map(({ definition }) => definition.directory));
  const before = textsIn(directories);
  return () => {
    const now = textsIn(directories);
    return [...before.keys(), ...now.keys()].find((path) => before.get(path) !== now.get(path));
  };
}
