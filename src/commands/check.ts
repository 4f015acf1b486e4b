import { relative, sep } from "node:path";
import { checkDrift, comparable, type Patience } from "../checks/drift/drift.ts";
import { PROBE_FLAG, serveProbe } from "../checks/drift/probe.ts";
import type { GuestImpact } from "../checks/impact/impact.ts";
import type { ReviewOptions } from "../checks/impact/review.ts";
import { checkOffline } from "../checks/offline.ts";
import { asAnnotations } from "../checks/report/github.ts";
import { type Paths, type Report, type Sections, sectionsOf } from "../checks/report/report.ts";
import { asSarif } from "../checks/report/sarif.ts";
import { selectRoots } from "../checks/selection.ts";
import type { ProjectOptions } from "../project/project.ts";
import { nextStepOf } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import { gitTop } from "../support/files.ts";
import { EXIT, type Io } from "../support/io.ts";
import { shortenPaths } from "../support/location.ts";
import { counted, printable } from "../support/text.ts";
import { parseTarget } from "../terraform/address.ts";
import { defineCommand } from "./command.ts";
import { exitStatusOf } from "./shared/diagnostics.ts";
import { printFindings, printRemarks, reportAsJson } from "./shared/findings.ts";
import { COMMON_FLAGS, repeatableFlag, textFlag } from "./shared/flags.ts";
import { optionsOutsideGit, PATIENCE_FLAGS, patienceOf } from "./shared/hooks.ts";
import { impactAsJson, impactAsMarkdown, printImpact, RESTART_FLAG } from "./shared/impact.ts";
import { Terminal } from "./shared/terminal.ts";

interface Checked {
  readonly report: Report;
  readonly roots: readonly string[];
  /** Completes "No findings in …". */
  readonly subject: string;
  /** What that claim covers, and what it does not. */
  readonly checked: readonly string[];
  readonly unchecked: readonly string[];
  /** Of a plan. */
  readonly impact?: readonly GuestImpact[];
}

async function checkRoots(options: ProjectOptions, paths: readonly string[], patience?: Patience): Promise<Checked> {
  const selected = selectRoots(options, paths);
  // The comparison is under way while the rules run.
  const asked = patience ? comparable(selected, patience.isRequired) : [];
  const drift = patience ? checkDrift(asked, patience) : [];
  const [offline, comparisons] = [checkOffline(selected), await drift];
  const roots = selected.map((root) => root.options.directory);
  const compared = comparisons.filter((each) => !each.some(({ code }) => code === "not-compared")).length;
  // The stale pin of a renamed guest moves it back, and the comparison finds that. That of a removed guest can wait.
  const isSound = (report: Report): boolean =>
    report.every(({ code }) => ["state-behind", "not-configured", "setting-drift", "settings-unread"].includes(code));
  const sound = new Set(
    asked.filter((_, index) => isSound(comparisons[index] as Report)).map(({ directory }) => directory),
  );
  const rules = offline.map((each) =>
    each.code === "stale-pin" && sound.has(each.root) ? { ...each, severity: "warning" as const } : each,
  );
  const nodes = (count: number): string[] =>
    count === 0
      ? []
      : [
          `the guests' nodes and VMIDs on the cluster${count < roots.length ? ` for ${counted(count, "root module")}` : ""}`,
        ];
  const hasSettings =
    compared > 0 && compared === roots.length && !comparisons.flat().some(({ code }) => code === "settings-unread");
  return {
    report: [...rules, ...comparisons.flat()],
    roots,
    subject: counted(roots.length, "root module"),
    checked: ["the configuration's rules", ...nodes(compared), ...(hasSettings ? ["their settings"] : [])],
    unchecked: [
      ...nodes(roots.length - compared),
      hasSettings ? "disks on the cluster" : "disks and other settings on the cluster",
      "what a plan would do",
    ],
  };
}

async function checkPlanFile(options: ProjectOptions, file: string, guard: ReviewOptions): Promise<Checked> {
  const { guardSavedPlan } = await import("../checks/saved-plan.ts");
  return {
    ...(await guardSavedPlan(options, file, guard)),
    roots: [options.directory],
    subject: "the plan",
    checked: [
      "that it loses no guest or volume unasked",
      ...(guard.forbidsRestarts ? ["that it takes no running guest down"] : []),
    ],
    unchecked: ["whether PVE accepts each change", "other providers' resources that no guest's drift replaces"],
  };
}

function pathsFrom({ directory, cwd }: ProjectOptions): Paths {
  const top = gitTop(directory) ?? cwd;
  return {
    inRepository: (path) => relative(top, path).replaceAll(sep, "/") || ".",
    shorten: (text) => shortenPaths(text, top),
  };
}

function summaryOf({ findings, errors }: Sections, subject: string): string {
  const problems = findings.filter(({ severity }) => severity === "problem").length;
  const counts = [
    problems > 0 ? counted(problems, "finding") : "No findings",
    ...(findings.length > problems ? [counted(findings.length - problems, "warning")] : []),
    ...(errors.length > 0 ? [counted(errors.length, "error")] : []),
  ];
  return `${counts.join(", ")} in ${subject}.`;
}

/** A later tfpx may have a rule that this one lacks, so an unknown code is only worth a warning. */
async function knownCodes(skipped: readonly string[], io: Io): Promise<string[]> {
  if (skipped.length === 0) return [];
  const { lookUp } = await import("../explain/pages.ts");
  const found = skipped.map(lookUp);
  for (const error of found.filter((each) => each instanceof UserError))
    new Terminal(io, true).print(
      { text: "Warning:", style: "yellow" },
      ` --skip: ${error.message}. ${nextStepOf(error)}`,
    );
  return found.flatMap((each) => (each instanceof UserError ? [] : each.code));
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
          ...textFlag("Show the impact of a saved plan or its JSON, and apply the guard of `tfpx apply` to it"),
          conflicts: ["offline", "timeout"],
        },
        allow: {
          ...repeatableFlag("Let pass what the guard would refuse for this guest or module"),
          implies: "plan",
        },
        "refresh-only": { type: "boolean", describe: "The plan was made with -refresh-only", implies: "plan" },
        restart: RESTART_FLAG,
        skip: repeatableFlag("Leave out the findings with this code"),
        format: {
          choices: ["text", "github", "sarif", "markdown"],
          requiresArg: true,
          describe:
            "Print GitHub's annotations, a SARIF log, or a plan's impact as Markdown; the summary then goes to stderr",
          conflicts: "json",
        },
        ...COMMON_FLAGS,
      })
      .example("$0 check", "Check every root module at or below this directory")
      .example("$0 check --offline modules/vm/main.tf", "Apply the rules to the root modules that use this file")
      .example("$0 check --require-cluster --format github", "In a workflow, annotate the pull request")
      .example("$0 check --plan tfplan", "Refuse a plan that would destroy or duplicate a guest")
      .epilogue("A comment `# tfpx:ignore CODE` on a finding's line, above it or above its block silences it."),

  runDirectly: (args, io) => (args.join() === PROBE_FLAG ? serveProbe(io) : undefined),

  async run(flags, io, argv) {
    const options = optionsOutsideGit(flags, io, argv);
    const { plan, paths = [], offline } = flags;
    if (plan !== undefined && paths.length > 0)
      throw new UserError("--plan checks one plan, and takes no paths", "Name the plan's root module with --chdir.");
    const format = flags.json ? "json" : ([flags.format].flat().at(-1) ?? "text");
    if (plan === undefined && (format === "markdown" || flags.restart === false))
      throw new UserError(
        `${format === "markdown" ? "--format markdown" : "--no-restart"} is about a plan`,
        "Name a saved one with --plan.",
        { code: "usage" },
      );
    const skipped = flags.skip?.flatMap((rules) => rules.split(",")) ?? [];
    const known = await knownCodes(skipped, io);
    const {
      roots,
      subject,
      checked,
      unchecked: left,
      report: whole,
      impact,
    } = await (plan === undefined
      ? checkRoots(options, paths, offline ? undefined : patienceOf(flags))
      : checkPlanFile(options, plan, {
          allowed: flags.allow?.map((address) => parseTarget(address)),
          isRefreshOnly: flags.refreshOnly,
          forbidsRestarts: flags.restart === false,
        }));
    const terminal = new Terminal(io, format !== "text");
    const sections = sectionsOf(whole.map((each) => terminal.runnable(each, each.root)));
    const report = { ...sections, findings: sections.findings.filter(({ code }) => !skipped.includes(code)) };
    const unchecked = [...known.map((rule) => `the rule ${rule}`), ...left];
    if (format === "github") io.stdout.write(asAnnotations(report, pathsFrom(options)));
    if (format === "sarif")
      io.stdout.write(printable(`${JSON.stringify(asSarif(report, pathsFrom(options)), null, 2)}\n`));
    if (format === "json")
      terminal.json({
        roots: roots.map((root) => terminal.nameOf(root)),
        ...reportAsJson(terminal, report),
        ...(impact && { impact: impactAsJson(impact) }),
        checked,
        unchecked,
      });
    if (impact && format === "markdown")
      io.stdout.write(
        impactAsMarkdown(
          terminal,
          impact,
          whole.filter(({ code }) => !skipped.includes(code)),
        ),
      );
    else if (impact && format !== "json") printImpact(terminal, impact);
    if (format === "text") printFindings(terminal, report);
    if (format !== "github") printRemarks(terminal, report);
    if (format === "text") terminal.remindOfFlags(report.findings);
    const status = exitStatusOf([...report.findings, ...report.errors]);
    const scope = ` Checked: ${checked.join("; ")}. Not checked: ${unchecked.join("; ")}.`;
    // An error may have kept any of these checks from running.
    terminal.print(summaryOf(report, subject), status === EXIT.done ? scope : "");
    return status;
  },
});
