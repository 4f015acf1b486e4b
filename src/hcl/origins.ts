import { COST, spend } from "./budget.ts";
import type { Span } from "./source.ts";
import type { Body, Expression } from "./syntax/ast.ts";

/** A node of a file that was read with `yamldecode`, `jsondecode` or `csvdecode`. */
export interface Datum extends Span {
  readonly kind: "datum";
  readonly format: "yaml" | "json" | "csv";
  readonly shape: "scalar" | "alias" | "list" | "map";
  /** The keys and indexes that lead to it from the top of the file. */
  readonly path: readonly (string | number)[];
}

/** Text that can be replaced to change a value. */
export type Place = Expression | Datum;

/** A key that is not written, but would supply the value if it were. */
export interface UnsetKey {
  readonly kind: "unset-key";
  readonly container: Place | Body;
  readonly key: string;
}

/**
 * For a primitive: every place that gave this very value, from its last use back to where it is written.
 * For a collection: the literals it was built from, the one that wins a `merge` first.
 */
export interface Trail {
  readonly place: Place;
  /** The `Scope` of an expression, in which its operands can be evaluated again. To name that type would make a cycle. */
  readonly scope?: object | undefined;
  readonly next?: Trail | undefined;
}

export interface Origins {
  /** Terraform's mark. It is followed only to keep it as it is: any value may be a secret, marked or not. */
  readonly isSensitive?: boolean;
  readonly trail?: Trail | undefined;
  /** For a short list: the references and operations that gave it, from its last use back. */
  readonly route?: Trail | undefined;
  /** What would have won over this value had it been set, such as the `null` that `coalesce` passed over. */
  readonly bypassed?: readonly (Place | UnsetKey)[] | undefined;
}

export function placesOn(trail: Trail | undefined): Place[] {
  const places: Place[] = [];
  for (let link = trail; link; link = link.next) places.push(link.place);
  spend(places.length * COST.visit);
  return places;
}

export function trailOf(places: readonly Place[]): Trail | undefined {
  spend(places.length * COST.element);
  return places.reduceRight<Trail | undefined>((next, place) => ({ place, next }), undefined);
}

export function passThrough<Traced extends Origins>(value: Traced, place: Place, scope?: object): Traced {
  return { ...value, trail: { place, scope, next: value.trail } };
}

/** Where `key` could be added to a map that lacks it. */
export function unsetKeysIn(map: Origins, key: string): UnsetKey[] {
  return placesOn(map.trail).map((container) => ({ kind: "unset-key", container, key }));
}

/** Records that `value` is a fallback, which any of `bypassed` would override. */
export function asFallback<Traced extends Origins>(value: Traced, bypassed: readonly (Place | UnsetKey)[]): Traced {
  if (bypassed.length === 0) return value;
  spend((bypassed.length + (value.bypassed?.length ?? 0)) * COST.visit);
  return { ...value, bypassed: [...bypassed, ...(value.bypassed ?? [])] };
}

/** The places where a null, empty or missing value could be given. */
export function waysToSet(skipped: Origins): (Place | UnsetKey)[] {
  spend((skipped.bypassed?.length ?? 0) * COST.visit);
  return [...(skipped.bypassed ?? []), ...placesOn(skipped.trail).slice(-1)];
}
