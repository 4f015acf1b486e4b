import type { Options } from "yargs";
import { checkPlan } from "../checks/plan/check-plan.ts";

import { applyBehindGate } from "../gate/apply/apply.ts";
import { isSet, optionValue, parseApplyArguments, splitOption, takesValue } from "../gate/apply/arguments.ts";
import { parseCopies } from "../gate/scheduling/copies.ts";
import { Clusters } from "../project/clusters.ts";
import { Project } from "../project/project.ts";

import { mention, tfpx } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import { parseTarget } from "../terraform/address.ts";
import type { Plan } from "../terraform/plan.ts";
import { defineApplyCommand, printJsonLines, settleBeforeApply } from "./shared/applying.ts";
import { printDiagnostics } from "./shared/diagnostics.ts";
import { projectOptions, repeatableFlag } from "./shared/flags.ts";
import { aroundSeparator, beside, GATE_FLAGS } from "./shared/gate.ts";

const FLAGS = {
  allow: repeatableFlag("Apply what the guard would refuse for this guest or module"),
  sync: { type: "boolean", describe: "Run sync-nodes first" },
  yes: { type: "boolean", describe: "Do not ask; the same as -auto-approve" },
  ...GATE_FLAGS,
} satisfies Record<string, Options>;

/** Moves all that is meant for the binary behind a `--`, where the parser leaves it alone. */
function separated(args: readonly string[]): string[] {
  const [words, last] = aroundSeparator(args);
  const [own, foreign] = [[] as string[], [] as string[]];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [name = "", value] = splitOption(word) ?? [];
    const flag = Object.entries(FLAGS).find(([key]) => key === name.replace(/^no-/, "") && !takesValue(key))?.[1];
    const hasNext = value === undefined && (flag ? flag.type === "string" : takesValue(name));
    (flag || name === "help" || name === "h" ? own : foreign).push(word, ...words.splice(0, Number(hasNext)));
  }
  return [...own, "--", ...foreign, ...last];
}

export const command = defineApplyCommand({
  flags: (parser) =>
    parser
      .usage(
        "$0 apply [FLAGS] [OPTIONS OF APPLY] [PLAN]\n\nPlans, checks the plan against the live guests, asks, and applies behind the clone gate.",
      )
      .options(FLAGS)
      .example("$0 apply -var-file=prod.tfvars", "In place of `tofu apply` or `terraform apply`")
      .example("$0 apply --sync -auto-approve", "Follow guests that moved, then apply")
      .example("$0 apply --copies nvme=3 saved.tfplan", "Three copies at once onto a fast storage"),

  prepare: separated,

  async run(flags, io, argv) {
    const [, foreign] = aroundSeparator(argv);
    const given = parseApplyArguments([...(flags.yes ? ["-auto-approve"] : []), ...foreign], io.env);
    const copies = parseCopies(flags.copies ?? []);
    const allowed = (flags.allow ?? []).map((address) => parseTarget(address));
    // The configuration is evaluated as for a plan, and this plan takes the arguments of apply.
    const env = { ...io.env, TF_CLI_ARGS_plan: io.env.TF_CLI_ARGS_apply };
    const located = projectOptions({ ...flags, state: optionValue(given, "state") }, { ...io, env }, foreign);
    // A first apply creates the file that -state names.
    const options = { ...located, mayCreate: true };
    const { terminal, say } = beside(io);
    await settleBeforeApply(given, options, io);
    if (flags.sync) {
      if (given.savedPlan)
        throw new UserError(
          "--sync would make the saved plan stale",
          `Run ${mention(tfpx("sync-nodes"))}, and plan again.`,
        );
      // A guest that it declines is the guard's to judge.
      await (await import("./shared/sync-root.ts")).syncRoot(options, {}, new Clusters(io), terminal);
    }
    const project = await Project.open(options);
    const told = new Set<string>();
    const guard = async (plan: Plan): Promise<boolean> => {
      const found = await checkPlan(project, plan, { allowed, isRefreshOnly: isSet(given, "refresh-only") });
      // The guard looks twice, and a warning needs saying once.
      const news = found.filter(({ message }) => !told.has(message));
      printDiagnostics(terminal, news);
      printJsonLines(news, given, options.directory, io);
      for (const { message } of found) told.add(message);
      const isRefused = found.some(({ severity }) => severity === "problem");
      if (isRefused)
        terminal.print(
          "\nThe plan was not applied. If a change above is meant, pass --allow ADDRESS for that resource.",
        );
      return !isRefused;
    };
    return applyBehindGate({ project, given, copies, io, say, guard });
  },
});
