import { subjectOf } from "../hcl/configuration/snapshot.ts";
import { same } from "../hcl/evaluate/fingerprint.ts";
import type { SpanEdit } from "../hcl/source.ts";
import { whereWritten } from "../hcl/terragrunt/generated.ts";
import { NULL, type Plain, toPlain, type Value } from "../hcl/values.ts";
import { remember } from "../support/collections.ts";
import { listed } from "../support/text.ts";
import type { EditContext } from "./context.ts";
import { argumentOf, type Goal, isHere, keyOf, obstacle } from "./goal.ts";
import { isHiding, type Pin } from "./pins/pin.ts";
import { newPins } from "./pins/routes.ts";
import { append, fill, overwrite } from "./place-edits.ts";
import { reaches } from "./proof.ts";
import { isWritten, rank } from "./ranking.ts";
import type { Candidate, Option } from "./search.ts";
import { type PlaceOrKey, placeOf, placesAndKeysOf, traced, Users } from "./users.ts";

function editsAt(spot: PlaceOrKey, old: Value, { value, sensitive }: Goal): SpanEdit[] | undefined {
  const byItem = traced(old) !== old;
  const wanted = toPlain(byItem ? traced(value) : value);
  if (wanted === undefined) return undefined;
  if (spot.kind === "unset-key") return fill(spot, wanted);
  const widens = !byItem && old.kind === "list" && Array.isArray(wanted) && wanted.length === old.items.length + 1;
  if (widens) return append(spot, wanted.at(-1) as Plain);
  return overwrite(spot, wanted, (sensitive ?? !!old.isSensitive) && spot.kind !== "literal");
}

function kindOf(spot: PlaceOrKey): Candidate["kind"] {
  if (spot.kind === "unset-key") return "key";
  return isWritten(spot) ? "value" : "expression";
}

/** Lists the edits that may reach each goal, in the order in which a careful owner would try them. */
export class Candidates {
  private readonly goals: ReadonlyMap<string, Goal>;
  private readonly users: Users;
  private readonly options = new Map<object, Option>();

  /** @param goals Include one for each pinned subject, so that a shared value can take the place of pins. */
  constructor(
    private readonly context: EditContext,
    goals: readonly Goal[],
    private readonly pins: ReadonlyMap<string, Pin>,
  ) {
    this.goals = new Map(goals.map((goal) => [keyOf(goal), goal]));
    const followers = new Set(goals.flatMap(({ readers = [] }) => readers.filter(isHere).map(subjectOf)));
    this.users = new Users(
      context.unpinned,
      goals.flatMap((goal) => placesAndKeysOf(traced(this.underneath(goal)))),
      followers,
    );
  }

  *to(goal: Goal): Generator<Option> {
    const { context } = this;
    const instance = context.unpinned.instances.get(goal.address);
    if (!instance) return;
    const old = this.underneath(goal);
    const pin = this.pins.get(keyOf(goal));
    const at = instance.body.attributes.get(goal.argument) ?? instance.block;
    if (pin && reaches(context, old, goal)) {
      yield { kind: "unpin", at, goals: [goal], edits: [], claim: pin };
      return;
    }
    const { source, overrides, detours, lastResorts } = rank(
      instance,
      traced(old),
      context.configuration.working.unit && context.deployment.directory,
    );
    const atSource = source && this.optionAt(source, goal);
    const servesMany = atSource && atSource.kind !== "obstacle" && atSource.goals.length > 1;
    if (atSource && (servesMany || pin)) yield atSource;
    if (pin) {
      yield {
        kind: "pin",
        at,
        goals: [goal],
        edits: [],
        pin: { ...pin, value: goal.value, sensitive: goal.sensitive },
        claim: pin,
      };
      return;
    }
    // A key in front of a sensitive fallback would lose the mark.
    for (const spot of goal.sensitive ? [] : overrides) yield this.optionAt(spot, goal);
    if (atSource && !servesMany) yield atSource;
    for (const spot of detours) yield this.optionAt(spot, goal);
    if (goal.mayPin) yield* newPins(context, instance, goal, old, this.users);
    for (const spot of lastResorts) yield this.optionAt(spot, goal);
  }

  private underneath(goal: Goal): Value {
    return argumentOf(this.context.unpinned.instances, goal) ?? NULL;
  }

  private optionAt(spot: PlaceOrKey, goal: Goal): Option {
    const users = this.users.of(spot);
    return remember(this.options, users, () => {
      const target = spot.kind === "unset-key" ? spot : whereWritten(spot);
      const at = placeOf(target);
      const concerned = users.map(keyOf);
      const others = concerned.filter((key) => !this.agrees(key, goal));
      if (others.length > 0) return obstacle(at, `the value is shared by ${listed(concerned)}`);
      const protection = this.context.protects(at.file);
      const edits = protection ? undefined : editsAt(target, this.underneath(goal), goal);
      if (!edits)
        return obstacle(at, `the value cannot be edited, because ${protection ?? "of the way it is written"}`);
      return {
        kind: kindOf(spot),
        at,
        goals: concerned.flatMap((key) => this.goals.get(key) ?? []),
        edits,
        claim: users,
      };
    });
  }

  /** A value that the owner has changed underneath a pin is theirs, and is never overwritten. */
  private agrees(key: string, goal: Goal): boolean {
    const [other, pin] = [this.goals.get(key), this.pins.get(key)];
    return !!other && same(traced(other.value), traced(goal.value)) && !(pin && isHiding(pin, this.underneath(other)));
  }
}
