import { type Configuration, callsTo } from "../hcl/configuration/configuration.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import { type Place, placesOn, type UnsetKey } from "../hcl/origins.ts";
import type { Value } from "../hcl/values.ts";
import { remember } from "../support/collections.ts";
import { keyOf, type Subject } from "./goal.ts";

export type PlaceOrKey = Place | UnsetKey;

/** A list of one, such as `[var.host]`, is changed through its item. */
export function traced(value: Value): Value {
  return (value.kind === "list" && value.items.length === 1 && value.items[0]) || value;
}

export function placesAndKeysOf(value: Value): PlaceOrKey[] {
  return [...placesOn(value.trail), ...(value.bypassed ?? [])];
}

/**
 * Which arguments take their value unchanged from each of some spots. It rules out most shared edits without an
 * evaluation; uses that transform the value are left to the proof.
 */
export class Users {
  private readonly bySpot = new Map<object, Map<string, Subject[]>>();
  private readonly byCall = new Map<readonly Subject[], Map<Instance, Subject[]>>();
  private readonly instances: Configuration["instances"];

  /** @param followers The keys of arguments that are allowed to change along, and so do not count. */
  constructor({ instances }: Configuration, spots: Iterable<PlaceOrKey>, followers: ReadonlySet<string>) {
    this.instances = instances;
    for (const spot of spots) remember(this.bySpot, placeOf(spot), () => new Map()).set(nameOf(spot), []);
    for (const [address, instance] of instances) {
      for (const [argument, value] of instance.child() ? [] : instance.arguments()) {
        const lists = placesAndKeysOf(traced(value)).map((spot) => this.listOf(spot));
        if (!lists.some(Boolean) || followers.has(keyOf({ address, argument }))) continue;
        for (const list of new Set(lists)) list?.push({ address, argument });
      }
    }
  }

  /** Records a use that no trail shows, as of an operand. */
  add(subject: Subject, spots: readonly PlaceOrKey[]): void {
    for (const list of new Set(spots.map((spot) => this.listOf(spot)))) list?.push(subject);
  }

  /** The users of a spot inside one instance of a module call. */
  within(spot: PlaceOrKey, call: Instance): readonly Subject[] {
    const users = this.of(spot);
    const groups = remember(this.byCall, users, () => {
      const byCall = new Map<Instance, Subject[]>();
      for (const user of users) {
        const { module } = this.instances.get(user.address) as Instance;
        for (const each of callsTo(module)) remember(byCall, each, () => []).push(user);
      }
      return byCall;
    });
    return groups.get(call) ?? [];
  }

  /** The same list for the same spot, so it also serves as the spot's identity. */
  of(spot: PlaceOrKey): readonly Subject[] {
    return this.listOf(spot) ?? [];
  }

  private listOf(spot: PlaceOrKey): Subject[] | undefined {
    return this.bySpot.get(placeOf(spot))?.get(nameOf(spot));
  }
}

export function placeOf(spot: PlaceOrKey): UnsetKey["container"] {
  return spot.kind === "unset-key" ? spot.container : spot;
}

function nameOf(spot: PlaceOrKey): string {
  return spot.kind === "unset-key" ? `.${spot.key}` : "";
}
