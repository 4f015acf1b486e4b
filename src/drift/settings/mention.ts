import { isOnline } from "../../pve/cluster.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import type { Observation } from "../engine.ts";
import { compareSettings } from "./compare.ts";
import { mentionDrift, settingsUnread } from "./explain.ts";

/** Warnings and notes for `status` and `check`. They have a word of their own for a guest that is lost or whose node is down. */
export async function mentionSettings(observed: Observation): Promise<Diagnostic[]> {
  const { guests, unread } = await compareSettings(observed);
  const sound = observed.guests.filter(
    ({ problem, live, cluster }) => !problem && live && isOnline(cluster, live.node),
  );
  const addresses = new Set(sound.map(({ guest }) => guest.address));
  const missed = unread.flatMap(({ address = "" }) => (addresses.has(address) ? address : []));
  return [
    ...guests.flatMap(mentionDrift),
    ...(missed.length > 0 ? [settingsUnread(`${listed(missed)} could not be read`)] : []),
  ];
}
