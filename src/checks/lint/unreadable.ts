import { join } from "node:path";
import { isAutoLoaded, readVariableFile } from "../../hcl/configuration/root-inputs.ts";
import { fileNamesIn } from "../../hcl/files.ts";
import type { Project } from "../../project/project.ts";
import { unique } from "../../support/collections.ts";
import { attempt, UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import { combine, type Report, reportOf } from "../finding.ts";

function failures({ configuration: { modules, working } }: Project): UserError[] {
  const { files, directory } = working;
  return [
    ...unique(modules.map(({ definition }) => definition)).flatMap(({ unreadable }) =>
      unreadable.map(({ error }) => error),
    ),
    ...fileNamesIn(files, directory)
      .filter(isAutoLoaded)
      .map((name) => attempt(() => readVariableFile(files, join(directory, name))))
      .filter((result) => result instanceof UserError),
  ];
}

/** What the rules could not see. A mistake at a line is a finding; a file that is encrypted, say, is only noted. */
export function unreadableParts(project: Project): Report {
  const root = project.options.directory;
  const files = failures(project).map(({ message: whole, nextStep }) => {
    const [, path, line, cause] = /^(.*?):(\d+): (.*)$/s.exec(whole) ?? [];
    if (!path) return reportOf({ notes: [{ root, message: `${whole}, so the file was left out`, nextStep }] });
    const [location, message] = [{ path, line: Number(line) }, `${cause}, so the file was left out`];
    return reportOf({
      findings: [{ rule: "unreadable-file", severity: "problem", root, addresses: [], location, message, nextStep }],
    });
  });
  const absent = [...project.configuration.instances.values()].filter(
    (call) => call.block.type === "module" && !call.child(),
  );
  const message = `not installed, and so not checked: ${listed(unique(absent.map(({ name }) => name)))}`;
  const notes = absent.length > 0 ? [{ root, message, nextStep: `Run \`${project.binary.name} init\` there.` }] : [];
  return combine([...files, reportOf({ notes })]);
}
