import { basename, dirname } from "node:path";
import { callsTo } from "../hcl/configuration/configuration.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import type { Module } from "../hcl/configuration/module.ts";
import { type Place, placesOn } from "../hcl/origins.ts";
import type { Span } from "../hcl/source.ts";
import { namesIn, pathOf } from "../hcl/syntax/walk.ts";
import type { Value } from "../hcl/values.ts";
import { isInside } from "./context.ts";
import { pinLookupOf, VALUES_FILE } from "./pins/wrapper.ts";
import { type PlaceOrKey, placeOf } from "./users.ts";

/** The spots behind a value, by what editing them means to the owner. */
export interface Ranking {
  /** The literal that the value comes from, if the owner would change it. */
  readonly source?: Place | undefined;
  /** Keys and arguments that exist to override the source for this instance. */
  readonly overrides: readonly PlaceOrKey[];
  /** Settings that are private to the deployment, and then references that a literal could replace. */
  readonly detours: readonly PlaceOrKey[];
  /** References inside a called module. Its next caller would inherit a literal written there. */
  readonly lastResorts: readonly PlaceOrKey[];
}

/** Any other name is an iterator or a resource, and a literal in its place would be wrong for the next instance. */
const SETTINGS = new Set(["var", "local", "include", "terraform", "path"]);

export function encloses(outer: Span, inner: Span): boolean {
  return outer.file === inner.file && outer.start <= inner.start && inner.end <= outer.end;
}

export function isWritten(place: Place): boolean {
  const isHeredoc = place.kind === "template" && place.parts.every((part) => typeof part === "string");
  return isHeredoc || ["datum", "literal", "tuple"].includes(place.kind);
}

/** Under Terragrunt the root module is one too, unless it is in the unit's directory. */
export function isCalledModule({ call, definition }: Module, unitDirectory: string | undefined): boolean {
  return !!call || (!!unitDirectory && definition.directory !== unitDirectory);
}

/** `local.hosts.alder.name` picks an entry by that very name, so the reference must change and not the entry. */
function isNamedAfter(value: Value, places: readonly Place[]): boolean {
  if (value.kind !== "string") return false;
  return places.some((place) => {
    const keys = place.kind === "datum" ? place.path.slice(1).slice(-2) : (pathOf(place)?.slice(2) ?? []);
    return keys.includes(value.value);
  });
}

/**
 * @param unitDirectory Set under Terragrunt, where the root module is called by the unit.
 * @param mayBeNamedAfter Whether an entry is edited even if its key is the value, as a guest's is its name.
 */
export function rank(
  instance: Instance,
  value: Value,
  unitDirectory: string | undefined,
  { mayBeNamedAfter = false } = {},
): Ranking {
  const modules = [...callsTo(instance.module).map((call) => call.module), instance.module];
  const called = modules.filter((module) => isCalledModule(module, unitDirectory));
  const isCalled = (place: Span): boolean =>
    /\.(tf|tofu)(\.json)?$/.test(place.file.path) &&
    called.some(({ definition }) => dirname(place.file.path) === definition.directory);
  const isModuleDefault = (place: Span): boolean =>
    called.some(({ definition }) =>
      [...definition.blocks.values()].some((block) => block.type === "variable" && encloses(block, place)),
    );
  const isParentOfUnit = (place: Span): boolean =>
    !!unitDirectory && place.file.path.endsWith(".hcl") && !isInside(unitDirectory, place.file.path);

  const places = placesOn(value.trail).filter((place) => !pinLookupOf(place));
  const last = places.at(-1);
  const isChosen = !mayBeNamedAfter && isNamedAfter(value, places);
  const source = last && isWritten(last) && !isModuleDefault(last) && !isChosen ? last : undefined;
  // A literal in place of what a data source chooses would hide that choice; a pin says what it overrides.
  const references = (value.kind === "unknown" ? [] : places)
    .filter((place) =>
      place.kind === "datum"
        ? place.shape === "alias"
        : !isWritten(place) && namesIn(place).every((name) => SETTINGS.has(name)),
    )
    .filter((place) => !isModuleDefault(place) && !isParentOfUnit(place))
    .reverse();
  const bypassed = (value.bypassed ?? []).filter(
    (spot) => spot.kind === "unset-key" || (isWritten(spot) && !isModuleDefault(spot)),
  );
  // A whole variable file, unlike an entry or a module call, speaks for every instance.
  const isGeneral = (spot: PlaceOrKey): boolean =>
    spot.kind === "unset-key" && spot.container.kind === "body" && spot.container.start === 0;
  const isSecondChoice = !!source && isParentOfUnit(source);
  return {
    source: isSecondChoice ? undefined : source,
    overrides: bypassed.filter((spot) => !isGeneral(spot)),
    detours: [
      ...bypassed.filter((spot) => isGeneral(spot) && basename(placeOf(spot).file.path) !== VALUES_FILE),
      ...references.filter((place) => !isCalled(place)),
      ...(isSecondChoice ? [source] : []),
    ],
    lastResorts: references.filter(isCalled),
  };
}
