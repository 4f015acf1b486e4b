import type { Options } from "yargs";
import { planBehindGate } from "../gate/apply/apply.ts";
import { isSet, optionValue, parseApplyArguments } from "../gate/apply/arguments.ts";
import { refuseOptions } from "../gate/rolling/obstacles.ts";
import { parseCopies } from "../gate/scheduling/copies.ts";
import { Project } from "../project/project.ts";
import { mention, tfpx } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import type { Plan } from "../terraform/plan.ts";
import { defineApplyCommand, printJsonLines } from "./shared/applying.ts";
import { printDiagnostics } from "./shared/diagnostics.ts";
import { aroundSeparator, beside } from "./shared/gate.ts";
import { impactAsMarkdown, printImpact } from "./shared/impact.ts";
import { keeping } from "./shared/keeping.ts";
import { isRefused, PLAN_FLAGS, reviewer, rootOptions, separated, withArgumentsOf } from "./shared/planning.ts";
import { mentionUnfinished, type OrderedReview, orderAsMarkdown, printOrder, Rolling } from "./shared/rolling.ts";
import { rollingSettings } from "./shared/rolling-flags.ts";
import { Terminal } from "./shared/terminal.ts";
import { mentionInterrupted } from "./shared/writing.ts";

const FLAGS = {
  format: {
    type: "string",
    choices: ["text", "markdown"],
    requiresArg: true,
    describe: "Print the impact as Markdown for a pull request; the plan then goes to stderr",
  },
  ...PLAN_FLAGS,
} as const satisfies Record<string, Options>;

const plan = defineApplyCommand({
  flags: (parser) =>
    parser
      .usage(
        "$0 plan [FLAGS] [OPTIONS OF PLAN]\n\nPlans, and shows what an apply would do to each guest and whether the guard would let it.",
      )
      .options(FLAGS)
      .example("$0 plan -var-file=prod.tfvars", "In place of `tofu plan` or `terraform plan`")
      .example("$0 plan --no-restart -out=tfplan", "Exit with 2 if a running guest would go down")
      .example("$0 plan --rolling 1", "Also show the order in which guests would go down")
      .example("$0 plan --format markdown > impact.md", "For a comment on a pull request"),

  prepare: (args) => separated(FLAGS, args),

  async run(flags, io, argv) {
    const [, foreign] = aroundSeparator(argv);
    const given = parseApplyArguments(foreign, io.env);
    if (given.savedPlan !== undefined)
      throw new UserError(
        "plan takes no address and no saved plan",
        `Name a resource with -target=ADDRESS, or run ${mention(tfpx("check", "--plan", "FILE"))} for a saved plan.`,
        { code: "usage" },
      );
    const settings = rollingSettings(flags);
    if (settings) refuseOptions(given);
    const options = rootOptions(flags, given, io, foreign);
    const review = reviewer(flags, given, keeping(flags, given, io));
    const isMarkdown = [flags.format].flat().at(-1) === "markdown";
    const childIo = isMarkdown ? { ...io, stdout: io.stderr } : io;
    const { terminal, say } = beside(io);
    mentionInterrupted(options.directory, terminal);
    const project = await Project.open(options);
    const rolling = settings && new Rolling({ project, given, settings, allowed: flags.allow ?? [], review, io });
    if (!rolling) mentionUnfinished(project, io);
    else if (optionValue(given, "out")) say("A saved plan is applied whole: --rolling is not saved with it.");
    const guard = async (made: Plan, isGated: boolean): Promise<boolean> => {
      const found: OrderedReview = await (rolling?.review(made, isGated) ?? review(project, made, isGated));
      if (isMarkdown)
        io.stdout.write(impactAsMarkdown(terminal, found.impact, found.diagnostics) + orderAsMarkdown(found.order));
      else {
        const report = new Terminal(io, isSet(given, "json"));
        report.print();
        printImpact(report, found.impact);
        printOrder(report, found.order);
      }
      printDiagnostics(terminal, found.diagnostics);
      printJsonLines(found.diagnostics, given, options.directory, childIo);
      if (isRefused(found)) terminal.print(`\n${mention(tfpx("apply"))} would refuse this plan.`);
      return !isRefused(found);
    };
    return planBehindGate({
      project,
      given: rolling?.given ?? given,
      copies: parseCopies([]),
      io: childIo,
      say,
      guard,
    });
  },
});

export const command = withArgumentsOf("plan", plan);
