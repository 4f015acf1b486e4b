// What `plan`, `apply` and `destroy` share: their command line, their root module and the guard.
import type { ArgumentsCamelCase, InferredOptionTypes, Options } from "yargs";
import { type GuestImpact, isWorse } from "../../checks/impact/impact.ts";
import type { Review } from "../../checks/impact/review.ts";
import { applyBehindGate, type Guard } from "../../gate/apply/apply.ts";
import {
  type ApplyArguments,
  isNarrowed,
  isSet,
  optionValue,
  parseApplyArguments,
  splitOption,
  takesValue,
} from "../../gate/apply/arguments.ts";
import { refuseOptions } from "../../gate/rolling/obstacles.ts";
import { parseCopies } from "../../gate/scheduling/copies.ts";
import { Clusters } from "../../project/clusters.ts";
import { Project, type ProjectOptions } from "../../project/project.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { UserError } from "../../support/errors.ts";
import type { Io } from "../../support/io.ts";
import { parseTarget } from "../../terraform/address.ts";
import { splitWords } from "../../terraform/arguments.ts";
import type { Plan } from "../../terraform/plan.ts";
import type { Command } from "../command.ts";
import { printJsonLines, settleBeforeApply } from "./applying.ts";
import { printDiagnostics } from "./diagnostics.ts";
import { projectOptions, repeatableFlag } from "./flags.ts";
import { aroundSeparator, beside, GATE_FLAGS } from "./gate.ts";
import { printImpact, RESTART_FLAG } from "./impact.ts";
import { KEEP_FLAGS, type Keeping, keeping } from "./keeping.ts";
import { mentionUnfinished, type OrderedReview, printOrder, type Reviewer, Rolling } from "./rolling.ts";
import { HEALTH_FLAGS, ROLLING_FLAG, rollingSettings } from "./rolling-flags.ts";

const { copies, ...common } = GATE_FLAGS;

export const PLAN_FLAGS = {
  allow: repeatableFlag("Let pass what the guard would refuse for this guest or module"),
  restart: RESTART_FLAG,
  ...KEEP_FLAGS,
  rolling: ROLLING_FLAG,
  ...common,
} satisfies Record<string, Options>;

export const APPLY_FLAGS = {
  sync: { type: "boolean", describe: "Run sync-nodes first" },
  yes: { type: "boolean", describe: "Do not ask; the same as -auto-approve" },
  copies,
  ...PLAN_FLAGS,
  ...HEALTH_FLAGS,
} satisfies Record<string, Options>;

type PlanFlags = ArgumentsCamelCase<InferredOptionTypes<typeof PLAN_FLAGS>>;
type ApplyFlags = ArgumentsCamelCase<InferredOptionTypes<typeof APPLY_FLAGS>>;

/** Moves all that is meant for the binary behind a `--`, where the parser leaves it alone. */
export function separated(flags: Record<string, Options>, args: readonly string[]): string[] {
  const [words, last] = aroundSeparator(args);
  const [own, foreign] = [[] as string[], [] as string[]];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [name = "", value] = splitOption(word) ?? [];
    const flag = Object.entries(flags).find(([key]) => key === name.replace(/^no-/, "") && !takesValue(key))?.[1];
    const hasNext = value === undefined && (flag ? flag.type === "string" : takesValue(name));
    (flag || name === "help" || name === "h" ? own : foreign).push(word, ...words.splice(0, Number(hasNext)));
  }
  return [...own, "--", ...foreign, ...last];
}

/** Gives a command the environment's arguments for its own subcommand, in place of those for `apply`. */
export function withArgumentsOf<Flags>(subcommand: "plan" | "destroy", command: Command<Flags>): Command<Flags> {
  const name = `TF_CLI_ARGS_${subcommand}`;
  return {
    ...command,
    run(flags, io, argv): Promise<number> {
      // A fault in it is reported under its own name.
      splitWords(io.env[name] ?? "", name);
      return command.run(flags, { ...io, env: { ...io.env, TF_CLI_ARGS_apply: io.env[name] } }, argv);
    },
  };
}

export function rootOptions(
  flags: PlanFlags,
  given: ApplyArguments,
  io: Io,
  foreign: readonly string[],
): ProjectOptions & { readonly mayCreate: true } {
  // The configuration is evaluated as for a plan, and this plan takes the arguments of apply.
  const env = { ...io.env, TF_CLI_ARGS_plan: io.env.TF_CLI_ARGS_apply };
  // A first apply creates the file that -state names.
  return {
    ...projectOptions({ ...flags, state: optionValue(given, "state") }, { ...io, env }, foreign),
    mayCreate: true,
  };
}

export function reviewer({ allow = [], restart }: PlanFlags, given: ApplyArguments, kept: Keeping): Reviewer {
  const allowed = allow.map((address) => parseTarget(address));
  const options = { allowed, isRefreshOnly: isSet(given, "refresh-only"), forbidsRestarts: restart === false };
  return (project, plan, isGated) => {
    const all = { ...options, isGated };
    return kept.review(project, plan, all);
  };
}

export function isRefused({ diagnostics }: Review): boolean {
  return diagnostics.some(({ severity }) => severity === "problem");
}

/** `--allow` does not lift these refusals, or their own advice says where it does. */
const NOT_FOR_ALLOW: readonly string[] = ["cannot-roll", "cannot-keep-data", "volumes-held"];

/** It looks before the question and after it, and says each thing once. */
function guardOfApply(
  review: (plan: Plan, isGated: boolean) => Promise<OrderedReview>,
  given: ApplyArguments,
  directory: string,
  io: Io,
): Guard {
  const { terminal } = beside(io);
  const told = new Set<string>();
  let shown: readonly GuestImpact[] | undefined;
  let order: string | undefined;
  return async (plan, isGated) => {
    const found = await review(plan, isGated);
    const hasWorsened = !!shown && isWorse(found.impact, shown);
    if (found.impact.length > 0 && (!shown || hasWorsened)) {
      terminal.print();
      printImpact(terminal, found.impact);
    }
    shown = found.impact;
    if (!hasWorsened && found.order?.join() !== order) printOrder(terminal, found.order);
    order = found.order?.join();
    const news = found.diagnostics.filter(({ message }) => !told.has(message));
    printDiagnostics(terminal, news);
    printJsonLines(news, given, directory, io);
    for (const { message } of news) told.add(message);
    const problems = found.diagnostics.filter(({ severity }) => severity === "problem");
    if (isRefused(found) && problems.every(({ code }) => NOT_FOR_ALLOW.includes(code)))
      terminal.print("\nThe plan was not applied.");
    else if (isRefused(found))
      terminal.print("\nThe plan was not applied. If a change above is meant, pass --allow ADDRESS for that resource.");
    else if (hasWorsened)
      terminal.print(
        "\nThe plan was not applied: the cluster has changed, and it would now do more than you approved. Run this again.",
      );
    return !isRefused(found) && !hasWorsened;
  };
}

/** @param implied Options that the command stands for. */
export async function runApply(
  flags: ApplyFlags,
  io: Io,
  argv: readonly string[],
  implied: readonly string[] = [],
): Promise<number> {
  const [, foreign] = aroundSeparator(argv);
  const given = parseApplyArguments([...(flags.yes ? ["-auto-approve"] : []), ...foreign, ...implied], io.env);
  if (optionValue(given, "out") !== undefined)
    throw new UserError(
      "apply has no -out",
      `Save a plan with the -out of plan, then run ${mention(tfpx("apply", "FILE"))}.`,
    );
  const settings = rollingSettings(flags);
  if (settings) refuseOptions(given);
  const kept = keeping(flags, given, io);
  const [limits, review] = [parseCopies(flags.copies ?? []), reviewer(flags, given, kept)];
  const options = rootOptions(flags, given, io, foreign);
  const { terminal, say } = beside(io);
  await settleBeforeApply(given, options, io);
  if (flags.sync) {
    if (given.savedPlan)
      throw new UserError(
        "--sync would make the saved plan stale",
        `Run ${mention(tfpx("sync-nodes"))}, and plan again.`,
      );
    // A guest that it declines is the guard's to judge.
    await (await import("./sync-root.ts")).syncRoot(options, {}, new Clusters(io), terminal);
  }
  const project = await Project.open(options);
  await kept.settle(project);
  const request = { project, copies: limits, io, say, around: kept.around(project) };
  if (settings) {
    const rolling = new Rolling({ project, given, settings, allowed: flags.allow ?? [], review, io });
    const guard = guardOfApply((plan, isGated) => rolling.review(plan, isGated), given, options.directory, io);
    return applyBehindGate({ ...request, given: rolling.given, guard, inSteps: (steps) => rolling.apply(steps) });
  }
  // A refresh changes no guest, and a rolling apply may have asked for it.
  const unfinished = isSet(given, "refresh-only") ? undefined : mentionUnfinished(project, io);
  const guard = guardOfApply((plan, isGated) => review(project, plan, isGated), given, options.directory, io);
  const status = await applyBehindGate({ ...request, given, guard });
  // A saved plan does not tell whether it had targets.
  if (status === 0 && !isNarrowed(given) && !given.savedPlan) unfinished?.finish();
  return status;
}
