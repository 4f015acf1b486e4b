// A trigger on a guest's id asks for a new run when the guest is rebuilt. A move is no rebuild, so where the id contains
// the node, the trigger's copy in state follows it.
import type { Instance } from "../../hcl/configuration/instance.ts";
import { unknownsBehind } from "../../hcl/evaluate/fingerprint.ts";
import { NULL } from "../../hcl/values.ts";
import { groupBy } from "../../support/collections.ts";
import type { AttributePath } from "../../terraform/attribute-path.ts";
import type { Json, StateInstance } from "../../terraform/state.ts";
import type { LoadedModule } from "../engine.ts";

const TRIGGERS = new Map([
  ["terraform_data", "triggers_replace"],
  ["null_resource", "triggers"],
]);

/** One string in a trigger's state. Its neighbours may be secrets, so it is repaired alone. */
export interface StoredTrigger {
  readonly state: StateInstance;
  readonly instance: Instance;
  readonly name: string;
  readonly path: AttributePath;
  readonly value: string;
}

function stringsIn(value: Json | undefined, path: AttributePath): Pick<StoredTrigger, "path" | "value">[] {
  if (typeof value === "string") return [{ path, value }];
  if (typeof value !== "object" || !value) return [];
  const steps = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return steps.flatMap(([step, inner]) => stringsIn(inner, [...path, step]));
}

/** Gives the strings in triggers that equal a guest's stored id, and that the configuration takes from that guest. */
export function triggerFinder(root: LoadedModule): (guest: StateInstance) => StoredTrigger[] {
  const stored = (root.state?.instances ?? []).flatMap((state): StoredTrigger[] => {
    const name = TRIGGERS.get(state.type);
    const instance = name && root.instanceOf(state.address);
    if (!instance || instance.ignores(name)) return [];
    return stringsIn(state.attributes[name], [name]).map((each) => ({ ...each, state, instance, name }));
  });
  const byValue = groupBy(stored, ({ value }): Json | undefined => value);
  return ({ address, attributes }) =>
    (byValue.get(attributes.id) ?? []).filter(({ instance, name }) =>
      unknownsBehind(instance.argument(name) ?? NULL).some(
        ({ label }) => label === `${root.instanceOf(address)?.address}.id`,
      ),
    );
}
