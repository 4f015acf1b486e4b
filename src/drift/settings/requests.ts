// From a guest's differences to the edits that are asked of its block.
import { isDeepStrictEqual } from "node:util";
import type { Plain } from "../../hcl/values.ts";
import { byDefault, type Pair, type Place, pairWithGuest, sameValue } from "../../providers/compare.ts";
import type { ArgumentEdit } from "../../rewrite/reshape.ts";
import { unique } from "../../support/collections.ts";
import { formatPath, valueAt } from "../../terraform/attribute-path.ts";
import { StateDraft } from "../change.ts";
import { type GuestSettings, liveOf, type SettingDifference } from "./compare.ts";
import { bodyOf, carryOut, type Edit, editFor, editsFor, finalPath, flattened, listOf } from "./edits.ts";
import { hasPassword } from "./shown.ts";

/** Differences that are adopted together or not at all: those of one key, and those that change one list of blocks. */
export function inGroups(differences: readonly SettingDifference[]): SettingDifference[][] {
  let groups: { readonly shared: readonly string[]; readonly members: SettingDifference[] }[] = [];
  for (const each of differences) {
    const edit = editFor(each.configured);
    // One element of a list often gives both a card and its address.
    const card = each.configured.key.replace(/^ipconfig/, "net");
    const hasCard = differences.some(({ configured }) => configured.name === card && configured.kind !== "value");
    const own = [
      hasCard ? card : each.configured.key,
      ...(edit.kind === "set" ? [] : [`${formatPath(listOf(edit.place))}[]`]),
    ];
    const joined = groups.filter(({ shared }) => shared.some((name) => own.includes(name)));
    const shared = unique([...joined.flatMap((group) => group.shared), ...own]);
    const members = [...joined.flatMap((group) => group.members), each];
    groups = [...groups.filter((group) => !joined.includes(group)), { shared, members }];
  }
  return groups.map(({ members }) => members);
}

/**
 * Tries a group's edits on a copy of the block's arguments. They must make its settings match, and leave alone those that
 * match already and those that the owner has changed. A list with a gap in its keys fails here.
 */
export function canExpress(settings: GuestSettings, group: readonly SettingDifference[]): boolean {
  const { guest, version, configured, sides } = settings;
  const isListed = ({ place }: Pair): boolean => !place?.values || valueAt(configured, place.path) === place.values;
  const pairs = group.map((each) => each.configured);
  if (!pairs.every((pair) => pair.isExpressible && isListed(pair))) return false;
  const edits = editsFor(pairs);
  const shortened = edits.flatMap((edit) => (edit.kind === "remove" ? formatPath(listOf(edit.place)) : []));
  // The journal would keep the password of a block that is removed.
  if (shortened.some((list) => [configured, guest.state.attributes].some((side) => hasPassword(valueAt(side, list)))))
    return false;
  const copy = new StateDraft({ ...guest.state, attributes: configured });
  const paired = (): Pair[] =>
    pairWithGuest(guest.type, version, copy.values, liveOf(settings), { stored: guest.state.attributes });
  const before = new Map(paired().map((pair) => [pair.name, pair]));
  carryOut(edits, copy);
  const after = paired();
  // An empty block that kept the place of a removed one would stay in every plan.
  if (
    after
      .map(editFor)
      .some(
        (edit) =>
          edit.kind === "remove" && edit.place.block.vanishes && shortened.includes(formatPath(listOf(edit.place))),
      )
  )
    return false;
  return after.every(({ name, matches, agrees, meant, kind, isExpressible }) => {
    const old = before.get(name);
    if (pairs.some((pair) => pair.name === name)) return matches;
    if (!old) return agrees && isExpressible;
    if (old.agrees) return agrees;
    return sides.get(name) === "cluster" || kind !== "value" || isDeepStrictEqual(meant, old.meant);
  });
}

/** Null takes the default, and does for a value that the provider leaves to the guest only if PVE makes that one up. */
function accepts({ field, live }: Pair, given: Plain): boolean {
  if (!field) return false;
  if (given !== null) return sameValue(field, given, live);
  return (
    !!field.type.isGenerated || ((!field.isComputed || !!field.rejectsZero) && sameValue(field, byDefault(field), live))
  );
}

/** Where the order of a list is free, the owner's items stay first. */
function wanted({ field, live, given }: Pair): Plain {
  if (field?.rejectsZero && sameValue(field, live, field.type.zero)) return null;
  if (!field || !Array.isArray(live) || !Array.isArray(given)) return live;
  const reordered = unique([...given.filter((item) => live.includes(item)), ...live]);
  return sameValue(field, reordered, live) ? reordered : live;
}

function addition(place: Place, edits: readonly Edit[]): ArgumentEdit {
  const pairs = new Map(place.pairs().map((pair) => [formatPath(pair.path.slice(place.path.length)), pair]));
  const values = new Map(flattened(bodyOf(place)).filter(([name]) => !pairs.get(name)?.field?.type.isGenerated));
  const others = [...pairs].filter(([name, { kind }]) => kind === "value" && !values.has(name));
  return {
    kind: "add",
    path: formatPath(finalPath(place, edits)),
    values,
    defaults: new Map(others.map(([name, pair]) => [name, wanted(pair)])),
    accepts(name, given): boolean {
      const pair = pairs.get(name);
      // What PVE does not know, such as a timeout, may be anything.
      return pair ? accepts(pair, given) : !values.has(name) || String(given) === String(values.get(name));
    },
  };
}

export function argumentEdits(group: readonly Pick<SettingDifference, "configured">[]): ArgumentEdit[] {
  const edits = editsFor(group.map(({ configured }) => configured));
  return edits.map((edit): ArgumentEdit => {
    if (edit.kind !== "set")
      return edit.kind === "add" ? addition(edit.place, edits) : { kind: "remove", path: formatPath(edit.place.path) };
    const { pair } = edit;
    // A null that leaves the setting to the template would not hold the value.
    const holds = (given: Plain): boolean =>
      accepts(pair, given) && (given !== null || !!pair.place || wanted(pair) === null);
    return { kind: "set", path: formatPath(pair.path), value: wanted(pair), accepts: holds };
  });
}
