// A guest that takes its node from another does not move when that one does. A pin keeps it where it is.
import { subjectOf } from "../../hcl/configuration/snapshot.ts";
import { fromPlain } from "../../hcl/values.ts";
import { EditContext, evaluateDeployment } from "../../rewrite/context.ts";
import { type Draft, draftOf } from "../../rewrite/draft.ts";
import { type Goal, isHere, keyOf, type Reader } from "../../rewrite/goal.ts";
import { findPins } from "../../rewrite/pins/find.ts";
import type { Pin } from "../../rewrite/pins/pin.ts";
import { newPins } from "../../rewrite/pins/routes.ts";
import { pinEdits } from "../../rewrite/pins/write.ts";
import { prove, readersOf } from "../../rewrite/proof.ts";
import { rewrite } from "../../rewrite/rewrite.ts";
import { Users } from "../../rewrite/users.ts";
import { locationOf } from "../../support/location.ts";
import type { ChangeDraft } from "../change.ts";
import type { Fix } from "../engine.ts";
import { type ArgumentOptions, explainReaders } from "../set-arguments.ts";
import type { Drift } from "./assess.ts";

function withPins(context: EditContext, added: readonly Pin[]): Draft | undefined {
  const { pins, idle, foreign } = findPins(context.configuration);
  const draft = draftOf(context.files, pinEdits(context, [...pins.values(), ...added], [...foreign, ...idle], false));
  return draft && prove(context, draft, { goals: added }).length === 0 ? draft : undefined;
}

/** The ways to pin a guest where it is, in place of the node that it is about to be given. */
function pinsFor(context: EditContext, { subject, guest, configured }: Drift, moved: Goal): Pin[] {
  const instance = context.configuration.instances.get(subject.address);
  if (!instance) return [];
  const value = fromPlain(configured.kind === "known" && configured.isList ? configured.nodes : guest.stored.node);
  const goal = { ...subject, value, sensitive: guest.state.sensitive.includes(subject.argument) };
  const options = [...newPins(context, instance, goal, moved.value, new Users(context.configuration, [], new Set()))];
  return options.flatMap((option) => (option.kind === "pin" && option.pin) || []);
}

/** The draft that pins the followers, if the guests that they follow can then be given their nodes. */
function holding(
  context: EditContext,
  followers: ReadonlyMap<Drift, Goal>,
  goals: readonly Goal[],
  options: ArgumentOptions,
): Draft | undefined {
  const chosen: Pin[] = [];
  for (const [drift, moved] of followers) {
    const pin = pinsFor(context, drift, moved).find((each) => withPins(context, [...chosen, each]));
    if (!pin) return undefined;
    chosen.push(pin);
  }
  const draft = withPins(context, chosen);
  if (!draft) return undefined;
  const held = new EditContext(draft.files, evaluateDeployment(draft.files, context.deployment), context.surroundings);
  const readers = readersOf(held, goals);
  const attempted = goals
    .map((goal) => ({ ...goal, readers: readers.get(keyOf(goal)) }))
    .filter((goal) => !explainReaders(goal.address, goal.readers ?? [], options));
  const reached = new Set([...rewrite(held, attempted, { keepsPins: true }).reached.keys()].map(keyOf));
  return [...followers.values()].every((moved) => reached.has(keyOf(moved))) ? draft : undefined;
}

/** Pins the guests that stayed behind those of the goals, all or none. The run must then keep pins that seem to hold nothing. */
export async function holdFollowers(
  change: ChangeDraft,
  goals: readonly Goal[],
  drifts: readonly Drift[],
  options: ArgumentOptions,
): Promise<Fix[]> {
  if (goals.length === 0) return [];
  const revision = await change.files();
  const { context } = revision;
  const staying = new Map(
    drifts.flatMap((drift) => (drift.side === "none" && !drift.isIgnored ? [[keyOf(drift.subject), drift]] : [])),
  );
  const stayingAs = (reader: Reader): Drift | undefined =>
    isHere(reader) ? staying.get(subjectOf(reader)) : undefined;
  const readers = readersOf(context, goals);
  const followers = new Map(
    goals.flatMap((goal) =>
      (readers.get(keyOf(goal)) ?? [])
        .flatMap((reader) => stayingAs(reader) ?? [])
        .map((drift) => [drift, goal] as const),
    ),
  );
  const draft = followers.size > 0 && holding(context, followers, goals, options);
  if (!draft) return [];
  revision.advance(draft.changes);
  return [...followers].map(([{ guest, subject }, moved]) => {
    const [{ address, stored }, at] = [guest, guest.instance?.body.attributes.get(subject.argument)];
    const text = `${address}: stays on ${stored.node}, apart from ${moved.address} (pinned at ${at && locationOf(at)})`;
    return { address, text, at, details: { from: stored.node, to: stored.node, edit: "pin", state: false } };
  });
}
