import type { ArgumentsCamelCase, InferredOptionTypes, Options } from "yargs";
import { type Review, type ReviewOptions, reviewPlan } from "../../checks/impact/review.ts";
import type { ApplyArguments } from "../../gate/apply/arguments.ts";
import type { AroundApply } from "../../gate/apply/around.ts";
import type { Project } from "../../project/project.ts";
import type { Io } from "../../support/io.ts";
import type { Plan } from "../../terraform/plan.ts";

export const KEEP_FLAGS = {} satisfies Record<string, Options>;

type KeepFlags = ArgumentsCamelCase<InferredOptionTypes<typeof KEEP_FLAGS>>;

export interface Keeping {
  review(project: Project, plan: Plan, options: ReviewOptions): Promise<Review>;
  around(project: Project): AroundApply;
}

export function keeping(_flags: KeepFlags, _given: ApplyArguments, _io: Io): Keeping {
  return {
    review: reviewPlan,
    around: () => (applying) => applying.apply(),
  };
}
