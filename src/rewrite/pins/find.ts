import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import { type Place, placesOn } from "../../hcl/origins.ts";
import { unique } from "../../support/collections.ts";
import { keyOf } from "../goal.ts";
import { existingTables, type Pin, type PinEntry } from "./pin.ts";
import { routesTo } from "./routes.ts";
import { entriesOf } from "./table.ts";

export interface FoundPins {
  /** The pins in force, by `keyOf` their subject. */
  readonly pins: ReadonlyMap<string, Pin>;
  /** This workspace's entries that reach nothing, as when their instance has left the configuration. */
  readonly idle: readonly PinEntry[];
  /** Entries that must stay: other workspaces', and idle ones while the instances are not all known. */
  readonly foreign: readonly PinEntry[];
}

export function findPins(configuration: Configuration): FoundPins {
  const { root, instances, modules, deployment } = configuration;
  const unmatched = new Map<Place, PinEntry>();
  for (const home of existingTables(configuration)) {
    for (const { keys, entry, replaces } of home.table ? entriesOf(home.table) : []) {
      unmatched.set(entry.value, { home, keys, replaces, value: evaluate(entry.value, root.scope) });
    }
  }
  const pins = new Map<string, Pin>();
  for (const [address, instance] of unmatched.size > 0 ? instances : []) {
    if (instance.block.type !== "resource") continue;
    const values = instance.arguments();
    for (const argument of unique([...instance.body.attributes.keys(), ...values.keys()])) {
      const value = values.get(argument);
      const source = placesOn(value?.trail).find((place) => unmatched.has(place));
      const entry = source && unmatched.get(source);
      if (!value || !entry) continue;
      const steps = routesTo(instance, argument, value).find(
        (route) => route.length === entry.keys.length && route.every(({ key }, depth) => key === entry.keys[depth]),
      );
      if (!steps) continue;
      pins.set(keyOf({ address, argument }), { ...entry, address, argument, steps });
      unmatched.delete(source);
    }
  }
  const isComplete = unmatched.size === 0 || modules.every((module) => module.isFullyKnown());
  const isIdle = ({ keys: [first = ""] }: PinEntry): boolean =>
    isComplete && [undefined, deployment.workspace].includes(/^([^[/]+)\//.exec(first)?.[1]);
  const rest = [...unmatched.values()];
  return { pins, idle: rest.filter(isIdle), foreign: rest.filter((entry) => !isIdle(entry)) };
}
