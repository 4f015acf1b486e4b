import { existsSync } from "node:fs";
import { join } from "node:path";
import { filesJustWritten } from "../changes/undo.ts";
import { UNIT_FILE } from "../hcl/configuration/working-directory.ts";
import { diskFiles } from "../hcl/files.ts";
import { loadUnit } from "../hcl/terragrunt/unit.ts";
import type { Project, ProjectOptions } from "../project/project.ts";
import { attempt, LimitError, UserError } from "../support/errors.ts";
import { lint } from "./lint/lint.ts";
import type { Report } from "./report/report.ts";
import type { Selected } from "./selection.ts";

/** As in any fresh checkout, where it is no fault of the text. */
function isUnfetchedUnit({ directory, env }: ProjectOptions, error: UserError): boolean {
  // A second evaluation would use up a second budget.
  if (error instanceof LimitError) return false;
  const unit = existsSync(join(directory, UNIT_FILE)) && attempt(() => loadUnit(directory, diskFiles(), env));
  return !!unit && !(unit instanceof UserError) && !!unit.problem;
}

function lintOrExplain(
  project: Project | UserError,
  { options, variants }: Selected,
  isExcusable: (error: UserError) => boolean,
): Report {
  const report = project instanceof UserError ? project : attempt(() => lint(project, variants));
  if (!(report instanceof UserError)) return report;
  return [{ ...report.diagnostic, root: options.directory, severity: isExcusable(report) ? "note" : "error" }];
}

/** These warn of what the next move would cost. Following the last one is more urgent. */
const ABOUT_THE_NEXT_MOVE = new Set(["ignored-node", "file-shares-node", "clone-source-node"]);

/** A hook is given the files of the commit, so it can tell the commit that tfpx has asked for. */
function sparingOwnCommit(report: Report, { options, paths }: Selected): Report {
  if (!report.some(({ code }) => ABOUT_THE_NEXT_MOVE.has(code))) return report;
  const written = attempt(() => filesJustWritten(options.directory));
  if (written instanceof UserError || !written.some((path) => paths.includes(path))) return report;
  return report.map((each) => (ABOUT_THE_NEXT_MOVE.has(each.code) ? { ...each, severity: "warning" } : each));
}

/** A root module that cannot be loaded is reported, and does not stop the rest. */
export function checkOffline(roots: readonly Selected[]): Report {
  return roots.flatMap((root) =>
    sparingOwnCommit(
      [
        ...lintOrExplain(root.project, root, (error) => isUnfetchedUnit(root.options, error)),
        // Such a file may be encrypted, or a template, and nothing says that `plan` is given it as it is.
        ...(root.project instanceof UserError ? [] : root.named).flatMap((project) =>
          lintOrExplain(project, root, () => true),
        ),
      ],
      root,
    ),
  );
}
