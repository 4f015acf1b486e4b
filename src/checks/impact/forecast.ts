// The impact of a plan, from the plan and from what was seen of its guests.
import { type PlannedGuest, replacedBy } from "../../providers/planned.ts";
import { byteOrder, listed } from "../../support/text.ts";
import { isUnknownAt } from "../../terraform/plan.ts";
import { type Evidence, isCreated, isDestroyed } from "../plan/evidence.ts";
import { isMigrated, plannedNodes } from "../plan/placement.ts";
import { Discretion } from "./discretion.ts";
import { updateOf } from "./edits.ts";
import type { Effect, GuestImpact } from "./impact.ts";
import { impactOfOther, replacedThrough } from "./others.ts";
import { powerEffects, withheldNotes } from "./power.ts";
import type { GuestReading, Keeps, SeenGuest, StoredVolumes } from "./reading.ts";
import { revertEffects } from "./reverts.ts";
import { detachedVolumes, freedVolumes } from "./volumes.ts";

type Outcome = Pick<GuestImpact, "effects"> & Partial<Pick<GuestImpact, "notes" | "unknown">>;

const MAY_RESTART: Effect = { kind: "restart", message: "may restart or stop", isDoubtful: true };

/** Whether an apply does anything to a guest that exists. */
export function isReached(guest: PlannedGuest): boolean {
  return guest.action === "update" || guest.action === "unknown" || isDestroyed(guest);
}

function migration(guest: SeenGuest, discretion: Discretion): Effect[] {
  const [{ type, live, change }, nodes] = [guest, plannedNodes(guest)];
  const isDoubtful = type.nodeArguments.some((name) => isUnknownAt(change, [name]));
  if ((nodes.length === 0 && !isDoubtful) || !isMigrated(guest, live.node, nodes)) return [];
  const route = `from ${live.node} to ${isDoubtful ? "a node that is known only after apply" : nodes.join(" or ")}`;
  return [
    {
      kind: "migrate",
      message: `${isDoubtful ? "may migrate" : "migrates"} ${discretion.text(route)}`,
      isDoubtful,
      settings: ["node"],
    },
  ];
}

function ofUpdate(guest: SeenGuest, volumes: StoredVolumes, discretion: Discretion): Outcome {
  const { type, isRunning, change } = guest;
  const update = updateOf(guest);
  const conduct = type.updates?.conduct(update);
  const power = conduct ? powerEffects(conduct, isRunning, discretion) : isRunning ? [MAY_RESTART] : [];
  const moves = [...migration(guest, discretion), ...power];
  return {
    effects: [
      ...moves,
      ...revertEffects(guest, update, moves, discretion),
      ...detachedVolumes(guest, volumes, discretion),
    ],
    notes: conduct ? withheldNotes(conduct, isRunning, discretion) : [],
    unknown: conduct ? [] : [`tfpx does not know what an update of a ${change.type} does`],
  };
}

function lossOf(guest: PlannedGuest): Effect {
  if (!isCreated(guest)) return { kind: "destroy", message: "is destroyed" };
  const settings = replacedBy(guest.change);
  const asked = guest.action === "rebuild" ? ", as was asked" : "";
  const why = settings.length > 0 ? `, for ${listed(settings, settings.length)}` : asked;
  return { kind: "replace", message: `is destroyed and created again${why}`, settings };
}

function outcomeOf(
  planned: PlannedGuest,
  reading: GuestReading | undefined,
  discretion: Discretion,
  keeps: Keeps | undefined,
): Outcome {
  if (!reading) return { effects: [{ kind: "create", message: "is created" }, ...(keeps?.effects ?? [])] };
  if (planned.action === "unknown")
    return {
      effects: [MAY_RESTART],
      unknown: [`tfpx does not know the action "${planned.change.actions.join(", ")}"`],
    };
  if ("whyUnread" in reading) {
    const what = isDestroyed(planned) ? "which volumes are freed" : "what the update does";
    const effects = [isDestroyed(planned) ? lossOf(planned) : MAY_RESTART];
    return { effects, unknown: [`${what} is not known, because ${discretion.text(reading.whyUnread)}`] };
  }
  const { guest, volumes } = reading;
  if (!isDestroyed(guest)) return ofUpdate(guest, volumes, discretion);
  const unlisted = discretion.text(listed(volumes.unread));
  return {
    effects: [lossOf(guest), ...(keeps?.effects ?? []), ...freedVolumes(guest, volumes, discretion, keeps)],
    unknown: unlisted ? [`the volumes on ${unlisted} could not be listed, so its config alone tells of them`] : [],
  };
}

/** In order of address. */
export function forecast(
  evidence: Evidence,
  readings: ReadonlyMap<PlannedGuest, GuestReading>,
  keeps?: ReadonlyMap<PlannedGuest, Keeps>,
): GuestImpact[] {
  const touched = evidence.guests.filter((guest) => isReached(guest) || isCreated(guest));
  const replaced = touched.length > 0 ? replacedThrough(evidence) : undefined;
  const ofGuests = touched.map((guest): GuestImpact => {
    const [reading, discretion] = [readings.get(guest), new Discretion(guest.change)];
    const subject = reading ? guest : { ...guest, stored: undefined, found: undefined };
    const { vmid } = subject.stored ?? subject.found ?? subject.planned;
    return {
      address: guest.address,
      vmid: discretion.hides(vmid) ? undefined : vmid,
      name: discretion.name(subject),
      isRunning: reading && "guest" in reading ? reading.guest.isRunning : undefined,
      notes: [],
      unknown: [],
      ...outcomeOf(guest, reading, discretion, keeps?.get(guest)),
      replaces: replaced?.get(guest.address) ?? [],
    };
  });
  const ofOthers = [...evidence.resources.values()].flatMap(impactOfOther);
  return [...ofGuests, ...ofOthers].sort((a, b) => byteOrder(a.address, b.address));
}
