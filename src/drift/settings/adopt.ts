import { type Pair, pairWithGuest } from "../../providers/compare.ts";
import { groupBy } from "../../support/collections.ts";
import { cure, tfpx } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { locationOf } from "../../support/location.ts";
import { counted } from "../../support/text.ts";
import type { ChangeDraft } from "../change.ts";
import { editSettings, type SettingEdit, type SettingRequest } from "../edit-settings.ts";
import type { Adoption, AdoptOptions, FieldKind, Fix } from "../engine.ts";
import { followsCluster } from "../three-way.ts";
import {
  compareSettings,
  type GuestSettings,
  type KeyFilter,
  liveOf,
  type SettingDifference,
  type SettingsComparison,
} from "./compare.ts";
import { carryOut, editsFor } from "./edits.ts";
import {
  explainInexpressible,
  explainLeft,
  explainPending,
  explainUnadoptable,
  notAdopted,
  shown,
  valuesOf,
} from "./explain.ts";
import { intentFor, plannedSettingFaults, recheckSettings } from "./recheck.ts";
import { argumentEdits, canExpress, inGroups } from "./requests.ts";
import { shownValue } from "./shown.ts";

interface GroupRequest extends SettingRequest {
  readonly settings: GuestSettings;
  readonly group: readonly SettingDifference[];
}

/** A difference that the change settles. */
interface Settled {
  readonly settings: GuestSettings;
  readonly difference: SettingDifference;
  /** Absent where only state changes. */
  readonly edit?: SettingEdit | undefined;
}

function requestFor(
  settings: GuestSettings,
  group: readonly SettingDifference[],
  options: AdoptOptions,
): GroupRequest | Diagnostic[] {
  const { instance, address } = settings.guest;
  const refusals = group.flatMap((each) => explainUnadoptable(settings, each) ?? []);
  if (refusals.length > 0) return refusals;
  if (!canExpress(settings, group)) return group.slice(0, 1).map((each) => explainInexpressible(settings, each));
  // No refresh would bring state along.
  const fatal =
    options.configOnly &&
    group.find(({ configured: { change, field } }) => change === "create-only" && field?.isUnreadIfUnset);
  if (fatal) {
    const advice = cure`Run ${tfpx("sync", address)}, which changes state too.`;
    return [notAdopted(settings, fatal, "the edit alone would make the plan replace the guest", advice)];
  }
  // Messages name a request by its device, or else by its first setting.
  const { configured } = (group.find((each) => each.configured.kind !== "value") ?? group[0]) as SettingDifference;
  const value = configured.live === null ? "none" : shownValue(configured.live);
  const edits = argumentEdits(group);
  return { address: instance?.address ?? address, setting: configured.name, shown: value, edits, settings, group };
}

/** What to ask of one guest's block, and what is left for a person. */
function needsOf(settings: GuestSettings, options: AdoptOptions): (GroupRequest | Diagnostic)[] {
  const follows = ({ side }: SettingDifference): boolean => followsCluster(side, options.prefersCluster);
  // A device that stays as the owner wrote it keeps its addresses too.
  const kept = settings.differences.filter(
    (each) => each.configured.kind !== "value" && !follows(each) && each.side !== "state",
  );
  const isAdopted = (each: SettingDifference): boolean =>
    follows(each) && !kept.some(({ configured }) => configured.key === each.configured.key);
  return [
    ...inGroups(settings.differences.filter(isAdopted)).flatMap<GroupRequest | Diagnostic>((group) =>
      requestFor(settings, group, options),
    ),
    ...settings.differences.flatMap((each) => (isAdopted(each) ? [] : explainLeft(settings, each))),
  ];
}

/**
 * State is the common ancestor for the next comparison, and a provider reads some settings only once state has them.
 * It gets them under the names that the block uses.
 */
function repairState(settings: GuestSettings, names: readonly string[], change: ChangeDraft): void {
  const { guest, version, configured, differences } = settings;
  const devices = differences.map((each) => each.configured.key);
  const pairs = pairWithGuest(guest.type, version, guest.state.attributes, liveOf(settings), {
    spelledAs: configured,
    devices,
  });
  const isBehind = ({ name, matches, left, place }: Pair): boolean =>
    names.includes(name) && (!matches || (!!left && !!place && !place.values));
  carryOut(editsFor(pairs.filter(isBehind)), change.stateOf(guest.state), configured);
}

function fixOf({ settings: { guest }, difference, edit }: Settled): Fix {
  const { name, key } = difference.configured;
  const { configuration, state, cluster: to, inForce } = valuesOf(difference);
  const [from, isPending] = [edit ? configuration : state, inForce !== undefined];
  const how = edit ? `${edit.how} at ${locationOf(edit.at)}` : "state only";
  return {
    address: guest.address,
    text: `${guest.address} ${name}: ${shown(difference, from)} -> ${shown(difference, to)}${isPending ? ", pending" : ""} (${how})`,
    at: edit?.at,
    details: { setting: key, name, from, to, pending: isPending, edit: edit?.kind ?? null },
  };
}

/** The state of a setting whose edit is declined stays as it is: repaired alone, it would make the change look deliberate. */
async function adoptSettings(
  compared: SettingsComparison,
  change: ChangeDraft,
  options: AdoptOptions,
): Promise<Adoption> {
  const { guests, observed, unread, warnings } = compared;
  const needs = guests.flatMap((settings) => needsOf(settings, options));
  const [requests, diagnostics] = [needs.filter((need) => "edits" in need), needs.filter((need) => "severity" in need)];
  const rerun = tfpx("sync", ...(observed.addresses ?? []));
  const outcomes = requests.length > 0 ? await editSettings(change, requests, { ...options, rerun }) : undefined;
  const edited = requests.flatMap((request): Settled[] => {
    const { settings, group } = request;
    const outcome = outcomes?.get(request) ?? [];
    if ("severity" in outcome) diagnostics.push(outcome);
    return "severity" in outcome
      ? []
      : group.map((difference, index) => ({ settings, difference, edit: outcome[index] ?? outcome.at(-1) }));
  });
  const behind = guests.flatMap((settings) =>
    settings.differences.flatMap((difference) =>
      difference.side === "state" && !options.configOnly ? { settings, difference } : [],
    ),
  );
  const byGuest = groupBy<Settled, GuestSettings>([...edited, ...behind], ({ settings }) => settings);
  const adopted = new Map(
    [...byGuest].map(([settings, own]) => [settings, own.map(({ difference }) => difference.configured.name)]),
  );
  if (!options.configOnly) for (const [settings, names] of adopted) repairState(settings, names, change);
  const settled = [...byGuest.values()].flat();
  for (const { settings, difference } of settled) change.intents.push(intentFor(settings, difference.configured));
  return {
    summary: `sync: adopt ${counted(settled.length, "setting")} of ${counted(byGuest.size, "guest")}`,
    fixes: settled.map(fixOf),
    diagnostics: [...unread, ...warnings, ...guests.flatMap(explainPending), ...diagnostics],
    inspect: (plan) => plannedSettingFaults(adopted, plan),
  };
}

/** All that the descriptions compare beside the node and the disks, or those keys that pass the filter. */
export function settingsKind(selects?: KeyFilter): FieldKind<SettingsComparison> {
  return {
    name: "settings",
    compare: (observed) => compareSettings(observed, selects),
    adopt: adoptSettings,
    recheck: recheckSettings,
  };
}
