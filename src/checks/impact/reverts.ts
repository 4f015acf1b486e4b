// The changes made on the cluster that an update undoes: the guest differs from the last apply's state, and is rewritten.
import type { Pair } from "../../providers/compare.ts";
import { POWER } from "../../providers/guest-fields.ts";
import type { Edit, Update } from "../../providers/updates.ts";
import { groupBy } from "../../support/collections.ts";
import { listed } from "../../support/text.ts";
import { differAt } from "../plan/causes.ts";
import { slotsOf } from "../plan/losses/slots.ts";
import { isDetached, whyBlank } from "../plan/losses/volumes.ts";
import type { Discretion } from "./discretion.ts";
import { differingOptions, pairsOf } from "./edits.ts";
import type { Effect } from "./impact.ts";
import type { SeenGuest } from "./reading.ts";

interface Reverted {
  readonly setting: string;
  readonly values?: Pick<Edit, "path" | "before" | "after">;
}

function revertedSettings(guest: SeenGuest, update: Update, changesPower: boolean): Reverted[] {
  const { history, withPending, type } = guest;
  // Where the refresh found nothing new, an unset argument may be one for which the block uses another, and a computed
  // one is the provider's word for a key that the guest lacks.
  const isOtherSpelling = ({ kind, given, key, path, field, isFound }: Pair): boolean =>
    kind === "value" &&
    ((given ?? "") === "" || (!!field?.isComputed && !isFound)) &&
    guest.current[key] === withPending[key] &&
    !differAt(history.stored, update.before, path.slice(0, 1));
  const drifted = pairsOf(guest, history.stored ?? {}, withPending).filter(
    (pair) => !pair.agrees && !isOtherSpelling(pair),
  );
  return pairsOf(guest, update.after, withPending).flatMap((pair): Reverted | [] => {
    const { path, key, name, live, meant } = pair;
    if (pair.agrees || !drifted.some((each) => each.name === name)) return [];
    if (key === POWER.setting) return changesPower ? { setting: key } : [];
    const edits = update.edits.filter((edit) => edit.path[0] === path[0]);
    const isOpen = edits.some((edit) => edit.isUnknown && edit.path.every((step, depth) => step === path[depth]));
    if (edits.length === 0 && !type.updates?.rewrites?.(update, path)) return [];
    return { setting: key, values: isOpen || name !== key ? undefined : { path, before: live, after: meant } };
  });
}

function revertedDisks(guest: SeenGuest, update: Update): Reverted[] {
  return slotsOf(guest).flatMap((each): Reverted | [] => {
    const { slot, live, stored, planned } = each;
    const isWritten = (path = planned?.path ?? []): boolean =>
      update.edits.some((edit) => edit.path[0] === path[0]) || !!guest.type.updates?.rewrites?.(update, path);
    const options = (disk = stored): string[] =>
      disk ? differingOptions(guest, disk, "drive").map(({ option = "" }) => option) : [];
    const wasAdded = !stored && isDetached(each);
    const wasRemoved = !guest.disks.slots.has(slot) && stored?.kind === "volume" && !!planned && isWritten();
    const wasGrown = !!live && !!whyBlank(each, guest) && !!stored?.bytes && stored.bytes === planned?.bytes;
    const wasMoved =
      !!live &&
      !!planned?.storage &&
      planned.storage === stored?.storage &&
      !live.volume.startsWith(`${planned.storage}:`);
    const wasChanged = !!planned && options(planned).some((option) => options().includes(option));
    return wasAdded || wasRemoved || wasGrown || ((wasMoved || wasChanged) && isWritten()) ? { setting: slot } : [];
  });
}

/** @param others What else the update does, since a migration or a start can be the undoing. */
export function revertEffects(
  guest: SeenGuest,
  update: Update,
  others: readonly Effect[],
  discretion: Discretion,
): Effect[] {
  const has = (...kinds: Effect["kind"][]): boolean => others.some(({ kind }) => kinds.includes(kind));
  const hasMoved = has("migrate") && guest.stored?.node !== guest.live.node;
  const reverted: Reverted[] = [
    ...(hasMoved ? [{ setting: "node" }] : []),
    ...revertedSettings(guest, update, has("start", "stop")),
    ...revertedDisks(guest, update),
  ];
  const bySetting = groupBy(reverted, ({ setting }) => setting);
  const texts = [...bySetting].map(([setting, [first]]) => {
    const values = first?.values && discretion.values(first.values);
    const detail = [guest.current[setting] !== guest.withPending[setting] && "pending", values].filter(Boolean);
    return detail.length > 0 ? `${setting} (${detail.join(", ")})` : setting;
  });
  const message = `reverts what was changed on the cluster: ${listed(texts, texts.length)}`;
  return texts.length > 0 ? [{ kind: "revert", message, settings: [...bySetting.keys()] }] : [];
}
