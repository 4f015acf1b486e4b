// Whether an update restarts, stops or starts its guest, and why.
import type { Conduct, Reason } from "../../providers/updates.ts";
import { groupBy, unique } from "../../support/collections.ts";
import { listed } from "../../support/text.ts";
import type { Discretion } from "./discretion.ts";
import type { Effect } from "./impact.ts";

/** Doubts are left out beside a certainty. */
function weightiest(reasons: readonly Reason[]): readonly Reason[] {
  const certain = reasons.filter(({ isDoubtful }) => !isDoubtful);
  return certain.length > 0 ? certain : reasons;
}

function describe(reasons: readonly Reason[], discretion: Discretion): string {
  const causes = [...groupBy(reasons, ({ setting }) => setting)].map(([setting, group]) => {
    const [only] = group.filter(({ edit }) => edit);
    const options = unique(group.flatMap(({ edit }) => edit?.option ?? []));
    const values = only?.edit && options.length < 2 ? discretion.values(only.edit) : undefined;
    const detail = only ? [options.join(", "), values].filter(Boolean).join(" ") : group[0]?.remark;
    return detail ? `${setting} (${detail})` : setting;
  });
  return listed(causes, causes.length);
}

function effectOf(
  kind: "restart" | "stop" | "start",
  all: readonly Reason[],
  manner: string,
  discretion: Discretion,
): Effect[] {
  const reasons = weightiest(all);
  if (reasons.length === 0) return [];
  const isDoubtful = reasons.some((reason) => reason.isDoubtful);
  const message = `${isDoubtful ? `may ${kind}` : `${kind}s`}${manner}, for ${describe(reasons, discretion)}`;
  return [{ kind, message, isDoubtful, settings: unique(reasons.map(({ setting }) => setting.replace(/ = .*/, ""))) }];
}

export function powerEffects(conduct: Conduct, isRunning: boolean, discretion: Discretion): Effect[] {
  if (!isRunning) return effectOf("start", conduct.starts, "", discretion);
  const manner = conduct.isHard ? " with no clean shutdown" : "";
  const stop = effectOf("stop", conduct.stops, manner, discretion);
  const staysDown = stop.some(({ isDoubtful }) => !isDoubtful);
  return staysDown ? stop : [...stop, ...effectOf("restart", conduct.restarts, manner, discretion)];
}

/** A restart that a flag forbids leaves the change pending, or fails the apply. */
export function withheldNotes({ withheld }: Conduct, isRunning: boolean, discretion: Discretion): string[] {
  if (!isRunning || !withheld?.reasons.length) return [];
  const causes = describe(weightiest(withheld.reasons), discretion);
  return [
    `needs a restart for ${causes}, which ${withheld.flag} = false forbids; the change waits, or the apply fails`,
  ];
}
