// Whether a later plan does only what the approved one held.
import { actionOf } from "../../providers/planned.ts";
import { unique } from "../../support/collections.ts";
import { type AttributePath, valueAt } from "../../terraform/attribute-path.ts";
import { isUnknownAt, type Plan, type ResourceChange } from "../../terraform/plan.ts";
import { isObject, type Json } from "../../terraform/state.ts";

/** All that an apply would do to managed resources, if only to their addresses. */
export function changesOf({ changes }: Plan): ResourceChange[] {
  return changes.filter(
    (change) =>
      change.mode === "managed" && (actionOf(change) !== "none" || change.isImporting || change.previousAddress),
  );
}

/**
 * Whether a later plan needs `-replace` to hold this replacement. A trigger fires only in the plan that changes it, and
 * an unknown value may turn out to be the old one, as the id of a rewritten snippet does.
 */
export function isFleeting(change: ResourceChange): boolean {
  if (change.reason === "replace_by_request") return true;
  const hasLastingCause = change.replacePaths.some((path) => !isUnknownAt(change, path));
  return actionOf(change) === "replace" && (change.reason === "replace_by_triggers" || !hasLastingCause);
}

/** One place in a change. */
interface Place {
  readonly before: Json | undefined;
  readonly after: Json | undefined;
  readonly unknown: Json | undefined;
}

function within({ before, after, unknown }: Place, step: string | number): Place {
  return { before: valueAt(before, [step]), after: valueAt(after, [step]), unknown: valueAt(unknown, [step]) };
}

function stepsIn(...values: readonly (Json | undefined)[]): AttributePath {
  return unique(
    values.flatMap(
      (value): AttributePath => (Array.isArray(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : []),
    ),
  );
}

function hasUnknown(unknown: Json | undefined): boolean {
  return unknown === true || stepsIn(unknown).some((step) => hasUnknown(valueAt(unknown, [step])));
}

/** A refresh may turn one way of writing "unset" into another. */
function primitiveOf(value: Json | undefined): Json {
  return typeof value === "object" ? "" : (value ?? "");
}

/** The first path at which `now` does something that `approved` did not. */
function departure(approved: Place, now: Place, isUpdate: boolean): AttributePath | undefined {
  if (approved.unknown === true) return undefined;
  if (now.unknown === true) return [];
  const steps = stepsIn(approved.before, approved.after, approved.unknown, now.before, now.after, now.unknown);
  if (steps.length === 0) {
    const [was, willBe] = [primitiveOf(now.before), primitiveOf(now.after)];
    const isApproved = willBe === primitiveOf(approved.after);
    if (!isUpdate) return isApproved ? undefined : [];
    // To set again what was not to change would undo what someone has done since.
    return was === willBe || (isApproved && primitiveOf(approved.before) !== willBe) ? undefined : [];
  }
  for (const step of steps) {
    const path = departure(within(approved, step), within(now, step), isUpdate);
    if (path) return isReordered(approved, now) ? undefined : [step, ...path];
  }
  return undefined;
}

/** A set is listed in the order of its values, which changes when they become known. */
function isReordered(approved: Place, now: Place): boolean {
  if (!Array.isArray(approved.after) || !Array.isArray(now.after) || !hasUnknown(approved.unknown)) return false;
  const elements = (place: Place): Place[] =>
    stepsIn(place.after).map((step) => ({ ...within(place, step), before: undefined }));
  // An element that was known must not be used up by one that could be anything.
  const wanted = elements(approved).sort((a, b) => Number(hasUnknown(a.unknown)) - Number(hasUnknown(b.unknown)));
  const left = elements(now);
  for (const element of wanted) {
    const match = left.findIndex((other) => !departure(element, other, false));
    if (match < 0) return false;
    left.splice(match, 1);
  }
  return left.length === 0;
}

const VERBS: Readonly<Record<string, string>> = {
  none: "moved or imported",
  create: "created",
  update: "updated",
  delete: "destroyed",
  forget: "forgotten",
  replace: "replaced",
  rebuild: "replaced",
};

/** Why a change is not among those approved, as a clause. It names no value, since that may be a secret. */
export function whyNotHeld(approved: readonly ResourceChange[], now: ResourceChange): string | undefined {
  const verb = VERBS[actionOf(now)] ?? "changed";
  const same = approved.find(
    (each) =>
      each.address === now.address &&
      each.isDeposed === now.isDeposed &&
      each.actions.join() === now.actions.join() &&
      (!now.isImporting || each.isImporting) &&
      (!now.previousAddress || each.previousAddress === now.previousAddress) &&
      (!now.isDeposed || each.before?.id === now.before?.id),
  );
  if (!same) return `${now.address} would be ${verb}`;
  const isUpdate = !now.actions.includes("create");
  const placeOf = ({ before, after, afterUnknown }: ResourceChange): Place => ({
    before: isUpdate ? before : undefined,
    after,
    unknown: afterUnknown,
  });
  // The keys of a map may be secrets too, so only the argument is named.
  const [argument] = (now.after && departure(placeOf(same), placeOf(now), isUpdate)) ?? [];
  return argument === undefined ? undefined : `${now.address} would be ${verb} with another value of ${argument}`;
}
