import type { Instance } from "../hcl/configuration/instance.ts";
import { subjectOf } from "../hcl/configuration/snapshot.ts";
import { whereWritten } from "../hcl/terragrunt/generated.ts";
import { NULL, type Value } from "../hcl/values.ts";
import { remember, unique } from "../support/collections.ts";
import { listed } from "../support/text.ts";
import type { EditContext } from "./context.ts";
import { argumentOf, type Goal, isHere, keyOf, type Obstacle, obstacle, type Subject } from "./goal.ts";
import { addIndirectUsers } from "./indirect-users.ts";
import { isHiding, type Pin } from "./pins/pin.ts";
import { newPins } from "./pins/routes.ts";
import { reaches } from "./proof.ts";
import { isWritten } from "./ranking.ts";
import type { Candidate, Option } from "./search.ts";
import { type PlaceOrKey, placeOf, placesAndKeysOf, traced, Users } from "./users.ts";
import { editsOf, type Way, WayFinder, type Ways, type Write } from "./ways.ts";

function kindOf(spot: PlaceOrKey): Candidate["kind"] {
  if (spot.kind === "unset-key") return "key";
  return isWritten(spot) ? "value" : "expression";
}

function writtenAt(spot: PlaceOrKey): PlaceOrKey {
  return spot.kind === "unset-key" ? spot : whereWritten(spot);
}

/** Providers convert between 8 and "8". */
function wishOf({ wanted }: Write): string {
  return JSON.stringify(typeof wanted === "object" ? wanted : String(wanted));
}

/** What is known of one spot. */
interface Site {
  readonly users: readonly Subject[];
  /** For each value, the keys of the goals that it would reach if it were written here. */
  readonly wishes: Map<string, Set<string>>;
  readonly options: Map<string, Option>;
  shared?: Obstacle;
}

/** Lists the edits that may reach each goal, in the order in which a careful owner would try them. */
export class Candidates {
  private readonly goals: ReadonlyMap<string, Goal>;
  private readonly ways = new Map<Goal, Ways>();
  private readonly users: Users;
  private readonly sites = new Map<object, Site>();

  /** @param goals Include one for each pinned subject, so that a shared value can take the place of pins. */
  constructor(
    private readonly context: EditContext,
    goals: readonly Goal[],
    private readonly pins: ReadonlyMap<string, Pin>,
  ) {
    const { unpinned } = context;
    this.goals = new Map(goals.map((goal) => [keyOf(goal), goal]));
    for (const goal of goals) {
      const instance = unpinned.instances.get(goal.address);
      const finder = instance && new WayFinder(instance, context.unitDirectory);
      if (finder) this.ways.set(goal, finder.toGoal(goal, argumentOf(unpinned.instances, goal)));
    }
    const ways = [...this.ways].map(
      ([goal, { preferred, lastResorts }]) => [goal, [...preferred, ...lastResorts]] as const,
    );
    const followers = new Set(goals.flatMap(({ readers = [] }) => readers.filter(isHere).map(subjectOf)));
    const spots = [
      ...goals.flatMap((goal) => placesAndKeysOf(traced(this.underneath(goal)))),
      ...ways.flatMap(([, own]) => own.flat().map(({ spot }) => spot)),
    ];
    this.users = new Users(unpinned, spots, followers);
    addIndirectUsers(
      this.users,
      unpinned,
      goals.filter(({ isSetting }) => isSetting),
    );
    for (const [goal, own] of ways) this.noteWishes(goal, own);
  }

  *to(goal: Goal): Generator<Option> {
    const { context } = this;
    const [instance, ways] = [context.unpinned.instances.get(goal.address) as Instance, this.ways.get(goal)];
    if (!ways) return;
    const old = this.underneath(goal);
    const pin = this.pins.get(keyOf(goal));
    const at = pin?.steps.at(-1)?.instance === instance ? (pin.steps.at(-1)?.wraps ?? instance.block) : instance.block;
    const own = instance.body.attributes.get(goal.argument) ?? at;
    if (pin && reaches(context, old, goal)) {
      yield { kind: "unpin", at: own, goals: [goal], edits: [], claim: pin };
      return;
    }
    const atSource = ways.source && this.optionFor(ways.source, goal);
    const servesMany = !goal.isSetting && atSource?.kind !== "obstacle" && (atSource?.goals.length ?? 0) > 1;
    if (atSource && (servesMany || pin)) yield atSource;
    if (pin) {
      const moved = { ...pin, value: goal.value, sensitive: goal.sensitive };
      yield { kind: "pin", at: own, goals: [goal], edits: [], pin: moved, claim: pin };
      return;
    }
    for (const way of ways.preferred) if (way !== ways.source || !servesMany) yield this.optionFor(way, goal);
    if (goal.mayPin) yield* newPins(context, instance, goal, old, this.users);
    for (const way of ways.lastResorts) yield this.optionFor(way, goal);
  }

  private underneath(goal: Goal): Value {
    return argumentOf(this.context.unpinned.instances, goal) ?? NULL;
  }

  private siteOf(spot: PlaceOrKey): Site {
    const users = this.users.of(spot);
    return remember(this.sites, users, () => ({ users, wishes: new Map(), options: new Map() }));
  }

  /** A value that the owner has changed underneath a pin is theirs, and is never overwritten. */
  private noteWishes(goal: Goal, ways: readonly Way[]): void {
    const pin = this.pins.get(keyOf(goal));
    if (pin && isHiding(pin, this.underneath(goal))) return;
    for (const [write, ...more] of ways) {
      if (!write || more.length > 0) continue;
      for (const spot of goal.isSetting ? [write.spot] : placesAndKeysOf(write.old))
        remember(this.siteOf(spot).wishes, wishOf(write), () => new Set()).add(keyOf(goal));
    }
  }

  /** A way of one write also serves the other goals that want the same there. A longer one is for its goal alone. */
  private optionFor(way: Way, goal: Goal): Option {
    const [first] = way as [Write];
    if (way.length > 1) return this.option(way, new Set([keyOf(goal)]), goal);
    const { wishes, options } = this.siteOf(first.spot);
    return remember(options, wishOf(first), () => this.option(way, wishes.get(wishOf(first)) ?? new Set(), goal));
  }

  private option(way: Way, served: ReadonlySet<string>, goal: Goal): Option {
    const results = way.map((write) => {
      const [site, spot] = [this.siteOf(write.spot), writtenAt(write.spot)];
      const at = placeOf(spot);
      const isSpared = ({ address }: Subject): boolean => !!write.isWhole && address === goal.address;
      if (site.users.some((user) => !served.has(keyOf(user)) && !isSpared(user))) {
        site.shared ??= obstacle(at, `the value is shared by ${listed(unique(site.users.map(keyOf)))}`);
        return site.shared;
      }
      const protection = this.context.protects(at.file);
      const edits = protection ? undefined : editsOf({ ...write, spot }, goal);
      return edits ?? obstacle(at, `the value cannot be edited, because ${protection ?? "of the way it is written"}`);
    });
    const [{ spot }] = way as [Write];
    return (
      results.find((result) => "reason" in result) ?? {
        kind: kindOf(spot),
        at: placeOf(writtenAt(spot)),
        goals: [...served].flatMap((key) => this.goals.get(key) ?? []),
        edits: results.flatMap((result) => ("reason" in result ? [] : result)),
        claim: this.siteOf(spot),
      }
    );
  }
}
