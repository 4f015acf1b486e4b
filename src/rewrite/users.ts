import type { Configuration } from "../hcl/configuration/configuration.ts";
import { type Place, placesOn, type Vacancy } from "../hcl/origins.ts";
import type { Value } from "../hcl/values.ts";
import { remember } from "../support/collections.ts";
import type { Subject } from "./goal.ts";

export type Spot = Place | Vacancy;

/** A list of one, such as `[var.host]`, is changed through its item. */
export function traced(value: Value): Value {
  return (value.kind === "list" && value.items.length === 1 && value.items[0]) || value;
}

export function spotsOf(value: Value): Spot[] {
  return [...placesOn(value.trail), ...(value.bypassed ?? [])];
}

/**
 * Which arguments take their value unchanged from each of some spots. It rules out most shared edits without an
 * evaluation; uses that transform the value are left to the proof.
 */
export class Users {
  private readonly bySpot = new Map<object, Map<string, Subject[]>>();

  constructor({ instances }: Configuration, spots: Iterable<Spot>) {
    for (const spot of spots) remember(this.tableOf(spot) ?? this.addTable(spot), nameOf(spot), () => []);
    for (const [address, instance] of instances) {
      if (instance.child()) continue;
      for (const [argument, value] of instance.arguments()) {
        for (const spot of new Set(spotsOf(traced(value))))
          this.tableOf(spot)?.get(nameOf(spot))?.push({ address, argument });
      }
    }
  }

  /** The same list for the same spot, so it also serves as the spot's identity. */
  of(spot: Spot): readonly Subject[] {
    return this.tableOf(spot)?.get(nameOf(spot)) ?? [];
  }

  private tableOf(spot: Spot): Map<string, Subject[]> | undefined {
    return this.bySpot.get(placeOf(spot));
  }

  private addTable(spot: Spot): Map<string, Subject[]> {
    return remember(this.bySpot, placeOf(spot), () => new Map());
  }
}

export function placeOf(spot: Spot): Vacancy["container"] {
  return spot.kind === "vacancy" ? spot.container : spot;
}

function nameOf(spot: Spot): string {
  return spot.kind === "vacancy" ? `.${spot.key}` : "";
}
