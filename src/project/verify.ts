import { isDeepStrictEqual } from "node:util";
import type { Intent } from "../changes/change-set.ts";
import { terraformBlocks } from "../hcl/configuration/requirements.ts";
import { orUserError, UserError } from "../support/errors.ts";
import { valueAt } from "../terraform/attribute-path.ts";
import type { Plan, ResourceChange } from "../terraform/plan.ts";
import type { Project } from "./project.ts";

export interface Verification {
  /** What the plan still does to the instances concerned. */
  readonly faults: readonly string[];
  readonly isWorse: boolean;
  /** The instances to which the plan does more than before. */
  readonly worse: readonly string[];
}

/** Runs a real plan. One that fails is an answer too. */
export function planner({ options, configuration, binary }: Project): () => Promise<Plan | UserError> {
  const backends = terraformBlocks(configuration.root.definition, "backend").filter(
    ({ labels }) => labels[0] !== "local",
  );
  if (options.stateFile && (backends.length > 0 || configuration.working.unit)) {
    throw new UserError(
      "--verify cannot plan against --state here, because the plan would use the backend's state",
      "Leave out one of the two.",
    );
  }
  const argv = options.stateFile ? [`-state=${options.stateFile}`] : [];
  return () => binary.plan(argv).catch(orUserError);
}

/** 0 for no change, up to 3 for losing the object. */
function severityOf(change: ResourceChange | undefined): number {
  return Math.max(0, ...(change?.actions ?? []).map((action) => ["update", "create", "delete"].indexOf(action) + 1));
}

function faultOf({ address, argument }: Intent, change: ResourceChange | undefined): string[] {
  const severity = severityOf(change);
  if (severity > 1)
    return [`the plan would ${change?.actions.length === 1 ? change.actions[0] : "replace"} ${address}`];
  const differs = !argument || !isDeepStrictEqual(valueAt(change?.before, argument), valueAt(change?.after, argument));
  return severity === 1 && differs
    ? [`the plan would still change ${[address, argument].filter(Boolean).join(".")}`]
    : [];
}

function byAddress({ changes }: Plan): Map<string, ResourceChange> {
  return new Map(changes.filter(({ isDeposed }) => !isDeposed).map((change) => [change.address, change]));
}

/** Judges the plan after a change. A plan that failed before it gives nothing to compare with, so nothing counts as worse. */
export function verify(intents: readonly Intent[], before: Plan | UserError, after: Plan | UserError): Verification {
  if (after instanceof UserError)
    return { faults: [`the plan fails: ${after.message}`], isWorse: !(before instanceof UserError), worse: [] };
  const [old, current] = [before instanceof UserError ? undefined : byAddress(before), byAddress(after)];
  const concerned = intents.filter(({ follows }) => !follows);
  const followers = new Set(intents.filter(({ follows }) => follows).map(({ address }) => address));
  const worse = [...current].filter(
    ([address, change]) => old && !followers.has(address) && severityOf(change) > severityOf(old.get(address)),
  );
  const faults = [...concerned, ...worse.map(([address]) => ({ address }))].flatMap((intent) =>
    faultOf(intent, current.get(intent.address)),
  );
  return { faults: [...new Set(faults)], isWorse: worse.length > 0, worse: worse.map(([address]) => address) };
}
