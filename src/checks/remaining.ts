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
  const changes = [...resources].flatMap(([address, resource]) => {
    const action = actionOf(resource.change);
    if (action === "none" || resource.change.mode !== "managed") return [];
    const clause = `${action === "unknown" ? "change" : action} ${address}`;
    return { address, action, clause, drift: causes.ofChange(resource).filter(isDrift) };
  });
  // A file that has vanished needs no line of its own once it is named as another's cause.
  const named = new Set(
    changes.flatMap(({ address, drift }) => drift.flatMap(({ source }) => (source === address ? [] : source))),
  );
  return {
    fromDrift: changes
      .filter(({ address, action, drift }) => drift.length > 0 && !(action === "create" && named.has(address)))
      .map(({ clause, drift }) => `${clause}, because ${describeCauses(drift)}`),
    others: changes.filter(({ drift }) => drift.length === 0).map(({ clause }) => clause),
  };
}
