import { join } from "node:path";
import { isAutoLoaded, readVariableFile } from "../../hcl/configuration/root-inputs.ts";
import { fileNamesIn } from "../../hcl/files.ts";
import type { Project } from "../../project/project.ts";
import { isUnknownType } from "../../providers/registry.ts";
import { unique } from "../../support/collections.ts";
import { command, cure } from "../../support/cure.ts";
import { type Diagnostic, note, problem, warning } from "../../support/diagnostic.ts";
import { attempt, UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";

/** A mistake at a line is a finding; a file that is encrypted, say, is only noted. */
function unreadableFiles({ configuration: { modules, working } }: Project): Diagnostic[] {
  const { files, directory } = working;
  return [
    ...unique(modules.map(({ definition }) => definition)).flatMap(({ unreadable }) =>
      unreadable.map(({ error }) => error),
    ),
    ...fileNamesIn(files, directory)
      .filter(isAutoLoaded)
      .map((name) => attempt(() => readVariableFile(files, join(directory, name))))
      .filter((result) => result instanceof UserError),
  ].map(({ problem: cause, cures, location }) =>
    (location ? problem : note)("unreadable-file", undefined, `${cause}, so the file was left out`, cures, location),
  );
}

function absentModules({ configuration, binary }: Project): Diagnostic[] {
  const absent = [...configuration.instances.values()].filter((call) => call.block.type === "module" && !call.child());
  if (absent.length === 0) return [];
  const message = `not installed, and so not checked: ${listed(unique(absent.map(({ name }) => name)))}`;
  return [note("module-not-installed", undefined, message, cure`Run ${command(binary.name, "init")} there.`)];
}

export function unknownTypes({ configuration }: Project): Diagnostic[] {
  return [...configuration.instances.values()]
    .filter(({ resourceType }) => isUnknownType(resourceType))
    .map(({ address, block }) =>
      warning(
        "unchecked-type",
        address,
        `tfpx does not know the type ${block.labels[0]}, so no rule was applied to it and its node was not compared`,
        "If it is a guest, read each plan for it yourself, or use a tfpx that knows the type.",
        block,
      ),
    );
}

/** The text that the rules could not see. */
export function unreadParts(project: Project): Diagnostic[] {
  return [...unreadableFiles(project), ...absentModules(project)];
}
