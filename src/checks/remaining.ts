import type { Intent } from "../changes/change-set.ts";
import type { Configuration } from "../hcl/configuration/configuration.ts";
import { unknownsBehind } from "../hcl/evaluate/fingerprint.ts";
import type { Project } from "../project/project.ts";
import { actionOf, historiesOf } from "../providers/planned.ts";
import { isUnknownType, providerOf } from "../providers/registry.ts";
import type { Plan } from "../terraform/plan.ts";
import { type Cause, Causes, describeCauses } from "./plan/causes.ts";
import { evaluationsOf } from "./plan/evaluations.ts";

/** What a plan still does after tfpx's change. Each item is a clause such as "replace ADDRESS". */
export interface Remaining {
  readonly fromDrift: readonly string[];
  /** The owner's pending edits, side effects that were allowed, and whatever has another cause. */
  readonly others: readonly string[];
}

/** What the arguments of the change read, such as the data source that gives a placed guest its node. */
function inputsOf({ instances }: Configuration, intents: readonly Intent[]): string[] {
  return intents.flatMap(({ address, argument }) => {
    const value = argument && instances.get(address)?.arguments().get(argument);
    return value ? unknownsBehind(value).map(({ label }) => label) : [];
  });
}

/** @param project Its text is that after the change, and its state that from before, which still shows the drift. */
export function remainingIn(
  { files, configuration, state }: Project,
  plan: Plan,
  intents: readonly Intent[],
): Remaining {
  const resources = historiesOf(plan, state);
  const concerned = intents.filter(({ follows }) => !follows);
  const addresses = new Set(concerned.map(({ address }) => address));
  for (const { address, attributes } of state?.instances ?? []) {
    const history = addresses.has(address) && resources.get(address);
    if (history) resources.set(address, { ...history, stored: attributes });
  }
  const allowed = new Set(intents.flatMap(({ address }) => (addresses.has(address) ? [] : address)));
  const evaluations = evaluationsOf(files, configuration.deployment, resources, true);
  const causes = new Causes(resources, evaluations, (address) => allowed.has(address));
  const inputs = inputsOf(configuration, concerned);
  const isDrift = ({ kind, source }: Cause): boolean => {
    if (kind === "input") return inputs.some((label) => label.startsWith(`${source}.`));
    const type = resources.get(source)?.change.type ?? "";
    return kind !== "provider" && (!!providerOf(type) || isUnknownType(type));
  };
  const [fromDrift, others]: [string[], string[]] = [[], []];
  for (const [address, resource] of resources) {
    const action = actionOf(resource.change);
    if (action === "none" || resource.change.mode !== "managed") continue;
    const clause = `${action === "unknown" ? "change" : action} ${address}`;
    const drift = causes.ofChange(resource).filter(isDrift);
    if (drift.length > 0) fromDrift.push(`${clause}, because ${describeCauses(drift)}`);
    else others.push(clause);
  }
  return { fromDrift, others };
}
