import { unknownsBehind } from "../../hcl/evaluate/fingerprint.ts";
import type { Project } from "../../project/project.ts";
import { historiesOf } from "../../providers/planned.ts";
import { remember, unique } from "../../support/collections.ts";
import type { Plan } from "../../terraform/plan.ts";
import { instanceAt, split, triggersOf } from "./causes.ts";
import { evaluationsOf } from "./evaluations.ts";

/**
 * Gives the instances whose computed attributes an instance reads, or that trigger its replacement. The binary records
 * dependencies between whole blocks, so it cannot tell that `join[0]` belongs to `worker[0]`.
 */
export function readsOf({ files, configuration, state }: Project, plan: Plan): (address: string) => string[] {
  const resources = historiesOf(plan, state);
  const evaluations = evaluationsOf(files, configuration.deployment, resources, !!state);
  const known = new Map<string, string[]>();
  return (address) =>
    remember(known, address, () => {
      const instance = instanceAt(evaluations.symbolic(), address);
      const unknowns = [...(instance?.arguments().values() ?? [])].flatMap(unknownsBehind);
      const read = unknowns.map(({ label }) => split(label, resources)?.[0]);
      const triggers = triggersOf(instance, resources).map(([resource]) => resource);
      return unique([...read, ...triggers].flatMap((each) => each?.change.address ?? [])).filter(
        (each) => each !== address,
      );
    });
}
