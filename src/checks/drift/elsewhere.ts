import type { Configuration } from "../../hcl/configuration/configuration.ts";
import type { Project } from "../../project/project.ts";
import { withUnusedVariableFiles } from "../plan/variable-files.ts";

/** Says whether an address exists with a variable file that this run was not given. The files are read on first use. */
export function existsElsewhere(project: Project): (address: string) => boolean {
  let others: Configuration[] | undefined;
  return (address) => {
    others ??= [...withUnusedVariableFiles(project, project.configuration).values()];
    return others.some(({ instances }) => instances.has(address));
  };
}
