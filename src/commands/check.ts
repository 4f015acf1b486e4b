import { relative, sep } from "node:path";
import { checkDrift, comparable, type Patience } from "../checks/drift/drift.ts";
import { PROBE_FLAG, serveProbe } from "../checks/drift/probe.ts";
import { combine, type Report } from "../checks/finding.ts";
import { checkOffline } from "../checks/offline.ts";
import type { PlanCheckOptions } from "../checks/plan/check-plan.ts";
import { asAnnotations } from "../checks/report/github.ts";
import { asSarif } from "../checks/report/sarif.ts";
import type { Paths } from "../checks/report/wording.ts";
import { selectRoots } from "../checks/selection.ts";
import type { ProjectOptions } from "../project/project.ts";
import { gitTop } from "../project/repository.ts";
import { UserError } from "../support/errors.ts";
import { counted } from "../support/text.ts";
import { parseTarget } from "../terraform/address.ts";
import { defineCommand } from "./command.ts";
import { printFindings, printRemarks, reportAsJson, statusOfReport } from "./shared/findings.ts";
import { COMMON_FLAGS, repeatableFlag, textFlag } from "./shared/flags.ts";
import { optionsOutsideGit, PATIENCE_FLAGS, patienceOf } from "./shared/hooks.ts";
import { shortenPaths } from "./shared/paths.ts";
import { Terminal } from "./shared/terminal.ts";

interface Checked {
  readonly report: Report;
  readonly roots: readonly string[];
  /** Completes "No findings in …". */
  readonly subject: string;
}

async function checkRoots(options: ProjectOptions, paths: readonly string[], patience?: Patience): Promise<Checked> {
  const selected = selectRoots(options, paths);
  // The comparison is under way while the rules run.
  const drift = patience ? checkDrift(comparable(selected), patience) : [];
  const report = combine([checkOffline(selected), ...(await drift)]);
  const roots = selected.map((root) => root.options.directory);
  return { report, roots, subject: counted(roots.length, "root module") };
}

async function checkPlanFile(options: ProjectOptions, file: string, guard: PlanCheckOptions): Promise<Checked> {
  const { guardSavedPlan } = await import("../checks/saved-plan.ts");
  return { report: await guardSavedPlan(options, file, guard), roots: [options.directory], subject: "the plan" };
}

function pathsFrom({ directory, cwd }: ProjectOptions): Paths {
  const top = gitTop(directory) ?? cwd;
  return {
    inRepository: (path) => relative(top, path).replaceAll(sep, "/") || ".",
    shorten: (text) => shortenPaths(text, top),
  };
}

function summaryOf({ findings, errors }: Report, subject: string): string {
  const problems = findings.filter(({ severity }) => severity === "problem").length;
  const counts = [
    problems > 0 ? counted(problems, "finding") : "No findings",
    ...(findings.length > problems ? [counted(findings.length - problems, "warning")] : []),
    ...(errors.length > 0 ? [counted(errors.length, "error")] : []),
  ];
  return `${counts.join(", ")} in ${subject}.`;
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("paths", {
        type: "string",
        array: true,
        describe: "Check the root modules that use these files or directories",
      })
      .options({
        offline: {
          type: "boolean",
          describe: "Apply the rules alone: read no state and ask no cluster",
          conflicts: ["require-cluster", "timeout"],
        },
        ...PATIENCE_FLAGS,
        plan: {
          ...textFlag("Apply the guard of `tfpx apply` to a saved plan or its JSON, and nothing else"),
          conflicts: ["offline", "timeout"],
        },
        allow: {
          ...repeatableFlag("Let the plan do what the guard would refuse to this guest or module"),
          implies: "plan",
        },
        "refresh-only": { type: "boolean", describe: "The plan was made with -refresh-only", implies: "plan" },
        skip: repeatableFlag("Leave out the findings of this rule"),
        format: {
          choices: ["text", "github", "sarif"],
          requiresArg: true,
          describe: "Print GitHub's annotations or a SARIF log; the summary then goes to stderr",
          conflicts: "json",
        },
        ...COMMON_FLAGS,
      })
      .example("$0 check", "Check every root module at or below this directory")
      .example("$0 check --offline modules/vm/main.tf", "Apply the rules to the root modules that use this file")
      .example("$0 check --require-cluster --format github", "In a workflow, annotate the pull request")
      .example("$0 check --plan tfplan", "Refuse a plan that would destroy or duplicate a guest")
      .epilogue("A comment `# tfpx:ignore RULE` on a finding's line, above it or above its block silences it."),

  runDirectly: (args, io) => (args.join() === PROBE_FLAG ? serveProbe(io) : undefined),

  async run(flags, io, argv) {
    const options = optionsOutsideGit(flags, io, argv);
    const { plan, paths = [], offline } = flags;
    if (plan !== undefined && paths.length > 0)
      throw new UserError("--plan checks one plan, and takes no paths", "Name the plan's root module with --chdir.");
    const skipped = flags.skip?.flatMap((rules) => rules.split(",")) ?? [];
    const { roots, subject, ...checked } = await (plan === undefined
      ? checkRoots(options, paths, offline ? undefined : patienceOf(flags))
      : checkPlanFile(options, plan, {
          allowed: flags.allow?.map((address) => parseTarget(address)),
          isRefreshOnly: flags.refreshOnly,
        }));
    const report = {
      ...checked.report,
      findings: checked.report.findings.filter(({ rule }) => !skipped.includes(rule)),
    };
    const format = flags.json ? "json" : ([flags.format].flat().at(-1) ?? "text");
    const terminal = new Terminal(io, format !== "text");
    if (format === "github") io.stdout.write(asAnnotations(report, pathsFrom(options)));
    if (format === "sarif") io.stdout.write(`${JSON.stringify(asSarif(report, pathsFrom(options)), null, 2)}\n`);
    if (format === "json")
      terminal.json({
        roots: roots.map((root) => relative(io.cwd, root) || "."),
        ...reportAsJson(terminal, report, io.cwd),
      });
    if (format === "text") printFindings(terminal, report.findings, io.cwd);
    if (format !== "github") printRemarks(terminal, report, io.cwd);
    terminal.print(summaryOf(report, subject));
    return statusOfReport(report);
  },
});
