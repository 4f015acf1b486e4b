import { describeThrottle, type Survey } from "../../project/gating.ts";
import { guestsIn, type PlannedGuest } from "../../providers/planned.ts";
import { groupBy } from "../../support/collections.ts";
import type { Plan } from "../../terraform/plan.ts";
import type { Gate } from "../gate.ts";

/** Tells the gate what a plan is about to ask of it. */
export function prepareGate(gate: Gate, plan: Plan): void {
  const created = guestsIn(plan).filter(({ change }) => change.actions.includes("create"));
  gate.reserve(created.flatMap(({ planned }) => planned.vmid ?? []));
  for (const group of groupBy(created, ({ provider, type }) => `${provider.name} ${type.kind}`).values()) {
    const { provider, type } = group[0] as PlannedGuest;
    const deadlines = group.flatMap(({ change }) => type.deadlineMs?.(change.after ?? {}) ?? []);
    if (deadlines.length > 0) gate.setDeadlines(provider.name, { [type.kind]: Math.min(...deadlines) });
  }
}

/** The provider blocks whose own limit, and not the gate or `-parallelism`, will set the pace. */
export function bindingThrottles({ throttles }: Survey, plan: Plan, parallelism: number): string[] {
  const changing = guestsIn(plan).filter(({ action }) => action !== "none");
  return throttles.flatMap((throttle) => {
    const guests = changing.filter(({ provider }) => provider.name === throttle.provider).length;
    return throttle.limit < Math.min(guests, parallelism) ? [describeThrottle(throttle, parallelism)] : [];
  });
}
