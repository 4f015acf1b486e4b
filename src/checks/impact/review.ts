import type { KeepOrder } from "../../project/keeping/order.ts";
import type { Project } from "../../project/project.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import type { Plan } from "../../terraform/plan.ts";
import { type KeepingOptions, reviewKeeping } from "../keeping/review.ts";
import { isAllowedBy, verdictOn, withEvidence } from "../plan/check-plan.ts";
import { forecast, isReached } from "./forecast.ts";
import { type GuestImpact, interruptions } from "./impact.ts";
import { GuestReader } from "./observe.ts";

export interface ReviewOptions extends KeepingOptions {
  /** Also refuse to stop or restart a running guest that is not allowed. */
  readonly forbidsRestarts?: boolean;
}

export interface Review {
  /** The guard's problems and warnings. */
  readonly diagnostics: readonly Diagnostic[];
  readonly impact: readonly GuestImpact[];
  /** For each guest whose data volumes are kept. */
  readonly keepOrders: readonly KeepOrder[];
}

function refuseInterruption(guest: GuestImpact): Diagnostic[] {
  const { address, name, effects, unknown } = guest;
  const [first] = interruptions(guest);
  if (!first) return [];
  const reverted = effects.find(({ kind }) => kind === "revert")?.settings ?? [];
  const isOnlyDrift = !!first.settings?.length && first.settings.every((setting) => reverted.includes(setting));
  const message = `${name || "it"} ${first.message}${unknown.map((each) => `: ${each}`).join("")}, and --no-restart forbids that`;
  return [
    problem("restarts-guest", address, message, [
      isOnlyDrift && cure`To keep what was changed on the cluster, run ${tfpx("sync", address)}, and plan again.`,
      "When the guest may go down, pass --allow with its address, or leave out --no-restart.",
    ]),
  ];
}

/** The guard's verdict on a plan, and what applying it does. It only reads. */
export function reviewPlan(given: Project, plan: Plan, options: ReviewOptions = {}): Promise<Review> {
  return withEvidence(given, plan, options, async (evidence, observer, project) => {
    const readings = await new GuestReader(project, observer).of(evidence.guests.filter(isReached));
    const keeping = await reviewKeeping({ project, evidence, observer, readings }, options);
    const verdict = [...verdictOn(evidence, options), ...keeping.diagnostics];
    const impact = forecast(evidence, readings, keeping.keeps);
    // The cure of another refusal changes the plan that this one would be about.
    const refused = new Set(verdict.flatMap(({ severity, address }) => (severity === "problem" ? address : [])));
    const open = impact.filter(({ address }) => !isAllowedBy(options, address) && !refused.has(address));
    const diagnostics = [...verdict, ...(options.forbidsRestarts ? open.flatMap(refuseInterruption) : [])];
    return { impact, diagnostics, keepOrders: keeping.orders };
  });
}
