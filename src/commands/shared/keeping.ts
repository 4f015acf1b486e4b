// Joins `--keep-data` to `plan` and `apply`.
import type { ArgumentsCamelCase, InferredOptionTypes, Options } from "yargs";
import { type Review, type ReviewOptions, reviewPlan } from "../../checks/impact/review.ts";
import { isAllowedBy } from "../../checks/plan/check-plan.ts";
import { type ApplyArguments, isSet, optionValue } from "../../gate/apply/arguments.ts";
import type { AroundApply } from "../../gate/apply/around.ts";
import { KeepJournal } from "../../project/keeping/journal.ts";
import { destinationOf, type Project } from "../../project/project.ts";
import { KeepingApply } from "../../push/keeping/apply.ts";
import type { Reporter } from "../../push/keeping/rebuild.ts";
import { settleEarlier } from "../../push/keeping/settle.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { UserError } from "../../support/errors.ts";
import { EXIT, type Io } from "../../support/io.ts";
import { parseTarget } from "../../terraform/address.ts";
import type { Plan } from "../../terraform/plan.ts";
import { printJsonLines } from "./applying.ts";
import { printDiagnostics } from "./diagnostics.ts";
import { beside } from "./gate.ts";

export const KEEP_FLAGS = {
  "keep-data": { type: "boolean", describe: "Give each replaced guest its old data volumes back" },
} satisfies Record<string, Options>;

type KeepFlags = ArgumentsCamelCase<InferredOptionTypes<typeof KEEP_FLAGS>> & {
  readonly allow?: readonly string[];
  readonly restart?: boolean;
};

export interface Keeping {
  review(project: Project, plan: Plan, options: ReviewOptions): Promise<Review>;
  /** Finishes what an interrupted run has left, so that the plan sees whole guests. Resolves to whether there was any. */
  settle(project: Project): Promise<boolean>;
  around(project: Project): AroundApply;
}

function refuseOptions(given: ApplyArguments): void {
  if (optionValue(given, "state-out") !== undefined)
    throw new UserError(
      "with -state-out, --keep-data would not find the new guests in state",
      "Leave out -state-out.",
      { code: "usage" },
    );
  if (isSet(given, "destroy"))
    throw new UserError(
      "--keep-data keeps the volumes of guests that are replaced, and a destroy would free them all",
      "Leave out --keep-data to free them. To keep a volume, first reassign it to another guest in PVE.",
      { code: "usage" },
    );
}

export function keeping(flags: KeepFlags, given: ApplyArguments, io: Io): Keeping {
  const keepsData = flags.keepData === true;
  if (keepsData) refuseOptions(given);
  const { terminal, say } = beside(io);
  /** The last look at each plan is the one that let it pass. */
  const reviews = new WeakMap<Plan, Review>();
  const tell = (project: Project, diagnostics: readonly Diagnostic[]): void => {
    if (diagnostics.length > 0) printDiagnostics(terminal, diagnostics);
    printJsonLines(diagnostics, given, project.options.directory, io);
  };
  const reporterFor = (project: Project): Reporter => ({ say, warn: (diagnostic) => tell(project, [diagnostic]) });

  return {
    async review(project, plan, options): Promise<Review> {
      const review = await reviewPlan(project, plan, { ...options, keepsData });
      reviews.set(plan, review);
      return review;
    },

    async settle(project): Promise<boolean> {
      const allowed = (flags.allow ?? []).map((address) => parseTarget(address));
      const mayTakeOver = (address: string): boolean => isAllowedBy({ allowed }, address);
      const mayRestart = (address: string): boolean => flags.restart !== false || mayTakeOver(address);
      return keepsData && settleEarlier(project, { mayTakeOver, mayRestart }, reporterFor(project));
    },

    around:
      (project) =>
      async ({ plan, gate, interrupted, apply }) => {
        const orders = keepsData ? reviews.get(plan)?.keepOrders : [];
        if (!orders) throw new Error("A plan is applied that was not reviewed");
        if (orders.length === 0) return apply();
        const run = new KeepingApply(orders, new KeepJournal(project.options.directory), reporterFor(project));
        const failure = await run.prepare(interrupted);
        if (failure) tell(project, [failure]);
        else gate.before((request) => run.before(request));
        let [status, unfinished] = [EXIT.error as number, [] as Diagnostic[]];
        try {
          if (!failure && !interrupted.aborted) status = await apply();
        } finally {
          unfinished = await run.conclude(() => destinationOf(project.options).store.read(), status === 0);
          tell(project, unfinished);
        }
        return status || (unfinished.length > 0 ? EXIT.error : EXIT.done);
      },
  };
}
