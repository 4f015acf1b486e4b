import { join } from "node:path";
import { isAutoLoaded, readVariableFile } from "../../hcl/configuration/root-inputs.ts";
import { fileNamesIn } from "../../hcl/files.ts";
import type { Project } from "../../project/project.ts";
import { isUnknownType } from "../../providers/registry.ts";
import { groupBy, unique } from "../../support/collections.ts";
import { command, cure } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { note, problem, warning } from "../../support/diagnostic.ts";
import { attempt, UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import { findingsFrom } from "../findings.ts";
import { inRoot, type Report } from "../report/report.ts";
import { cloneSourceNode } from "./rules/clone-source-node.ts";
import { diskFormat } from "./rules/disk-format.ts";
import { diskOrder } from "./rules/disk-order.ts";
import { duplicateVmid } from "./rules/duplicate-vmid.ts";
import { fileSharesNode } from "./rules/file-shares-node.ts";
import { haFixedNode } from "./rules/ha-fixed-node.ts";
import { ignoredNode } from "./rules/ignored-node.ts";
import { iothreadController } from "./rules/iothread-controller.ts";
import { querySecret } from "./rules/query-secret.ts";
import { stalePin } from "./rules/stale-pin.ts";
import { configuredGuests, type LintInput, type LintRule } from "./subject.ts";

const RULES: readonly LintRule[] = [
  duplicateVmid,
  iothreadController,
  haFixedNode,
  ignoredNode,
  fileSharesNode,
  cloneSourceNode,
  diskOrder,
  diskFormat,
  stalePin,
  querySecret,
];

/** An edit changes every instance of its block, so it is offered only if all of them need it. */
function withSafeEdits({ project, resources }: LintInput, diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const sizes = groupBy(resources, ({ block }) => block);
  const alike = groupBy(diagnostics, ({ code, cures }) => JSON.stringify([code, cures.map(({ steps }) => steps)]));
  return [...alike.values()].flatMap((group) =>
    group.map((diagnostic) => {
      const block = project.configuration.instances.get(diagnostic.address ?? "")?.block;
      const isForAll = group.length >= ((block && sizes.get(block)?.length) ?? 0);
      return isForAll
        ? diagnostic
        : { ...diagnostic, cures: diagnostic.cures.map(({ text }) => ({ text, steps: [] })) };
    }),
  );
}

/** Applies the rules that need neither state nor a cluster. What cannot be evaluated is never a fault. */
export function lint(project: Project, variants: LintInput["variants"]): Report {
  const resources = [...project.configuration.instances.values()].filter(({ block }) => block.type === "resource");
  const subject = { project, resources, guests: configuredGuests(project), variants };
  const found = withSafeEdits(
    subject,
    RULES.flatMap((rule) => rule(subject)),
  );
  return [
    ...findingsFrom(project, [...found, ...unknownTypes(project)]),
    ...inRoot(project.options.directory, [...unreadableFiles(project), ...absentModules(project)]),
  ];
}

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

function unknownTypes({ configuration }: Project): Diagnostic[] {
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
