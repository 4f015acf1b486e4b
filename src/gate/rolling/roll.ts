// Carries out a schedule. Each step is a plan of its own, which is applied only if the approved plan held all of it.
import { groupBy, unique } from "../../support/collections.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { EXIT } from "../../support/io.ts";
import { counted, listed } from "../../support/text.ts";
import type { Plan, ResourceChange } from "../../terraform/plan.ts";
import type { SavedPlan, Steps } from "../apply/steps.ts";
import type { Down, Look } from "./fleet.ts";
import { awaitReturn, type Health, patiently } from "./health.ts";
import { changesOf, isFleeting, whyNotHeld } from "./held.ts";
import type { RollingRecord } from "./record.ts";
import { type Batch, Dependencies, type Outlook, type Schedule } from "./schedule.ts";

/** What a new look at a step's plan has found. */
export interface Verdict {
  /** The guard's. */
  readonly problems: readonly Diagnostic[];
  /** The running guests that it takes down. */
  readonly interrupted: readonly string[];
  /** It does a harm that the approved impact did not show. */
  readonly isWorse: boolean;
}

export interface RollRequest {
  readonly steps: Steps;
  readonly outlook: Outlook;
  readonly schedule: Schedule;
  readonly limit: number;
  readonly health: Health;
  readonly record: RollingRecord;
  /** The addresses that `-replace` names. */
  readonly requested: readonly string[];
  /** The user's `-target` or `-exclude` leaves out a part of the root module. */
  readonly isPartial: boolean;
  readonly look: Look;
  /** A configuration file that has changed since the approved plan was made. */
  editedFile(): string | undefined;
  review(plan: Plan): Promise<Verdict>;
  /** Makes `look` and `review` use the state that an apply has written. */
  reload(): Promise<void>;
  say(message: string): void;
}

export interface Outcome {
  readonly status: number;
  readonly diagnostics: readonly Diagnostic[];
}

interface Stray {
  readonly address: string;
  readonly why: string;
}

/** A target with a key that no instance has keeps a whole block out of a plan, though other targets depend on it. */
const NO_INSTANCE = '["tfpx: no instance"]';

function stopFor(...diagnostics: readonly Diagnostic[]): Outcome {
  return { status: EXIT.needsPerson, diagnostics };
}

function planChanged(message: string): Outcome {
  const advice = "This step was not applied. Run the same command again to see the plan as it is now, and to go on.";
  return stopFor(problem("plan-changed", undefined, message, advice));
}

export class Roll {
  /** The approved changes that are still to be applied, by address. */
  private readonly pending: Map<string, ResourceChange[]>;
  private readonly applied = new Set<string>();
  /** The guests that ought to run whenever it is not their turn. */
  private readonly watched: Set<string>;

  constructor(private readonly request: RollRequest) {
    const { outlook, schedule } = request;
    this.pending = groupBy(changesOf(outlook.plan), ({ address }) => address);
    const guests = schedule.batches.flatMap((batch) => batch.guests);
    this.watched = new Set(guests.filter((address) => outlook.passages.get(address) === "returns"));
  }

  async run(): Promise<Outcome> {
    const { schedule, steps, record, isPartial } = this.request;
    if (schedule.batches.length > 0) this.recordReplacements();
    for (const [turn, batch] of schedule.batches.entries()) {
      this.announce(turn);
      const stop = (await this.change(batch)) ?? (await this.awaitGuests(batch, turn));
      if (stop) return stop;
    }
    const outcome =
      schedule.batches.length === 0
        ? await this.apply(steps.approved)
        : schedule.isWhole
          ? undefined
          : await this.finish();
    if (!outcome?.status) record.finish(isPartial);
    return outcome ?? { status: EXIT.done, diagnostics: [] };
  }

  private recordReplacements(): void {
    const { outlook, record, requested } = this.request;
    const dependencies = new Dependencies(outlook);
    for (const change of changesOf(outlook.plan).filter(({ actions }) => actions.includes("create"))) {
      const { address } = change;
      if (requested.includes(address)) record.expect(address);
      else if (isFleeting(change)) {
        const read = outlook.reads(address).filter((each) => this.pending.has(each));
        const causes =
          read.length > 0 ? read : [...this.pending.keys()].filter((each) => dependencies.isBehind(each, address));
        // With no cause among the changes, such as timestamp(), the next plan finds the replacement by itself.
        if (causes.length > 0) record.expect(address, causes);
      }
    }
  }

  private announce(turn: number): void {
    const { batches, isWhole } = this.request.schedule;
    const [batch, next] = [batches[turn], batches[turn + 1]];
    const what = batch ? `${batch.targets.length > 0 ? "" : "check "}${listed(batch.guests)}` : "the rest of the plan";
    this.request.say(
      `Step ${turn + 1} of ${batches.length + Number(!isWhole)}: ${what}.${next ? ` Next: ${listed(next.guests)}.` : ""}`,
    );
  }

  /** This and the other steps resolve to undefined if the run may go on. */
  private async change({ guests, targets }: Batch): Promise<Outcome | undefined> {
    const { schedule, steps, record } = this.request;
    if (targets.length === 0) return undefined;
    const saved = schedule.isWhole ? steps.approved : await this.planFor(targets, guests);
    if ("status" in saved) return saved;
    const stop = await this.clear(saved.plan, guests);
    if (stop) return stop;
    record.begin(guests);
    return this.apply(saved);
  }

  /** What is left, and the outputs. A change that has appeared meanwhile is left for another run. */
  private async finish(): Promise<Outcome | undefined> {
    const { schedule } = this.request;
    this.announce(schedule.batches.length);
    const applyLast = async (saved: SavedPlan | Outcome): Promise<Outcome | undefined> =>
      "status" in saved ? saved : ((await this.clear(saved.plan, schedule.leaving)) ?? this.apply(saved));
    const whole = await this.plan(undefined);
    if ("status" in whole) return whole;
    const strays = this.straysIn(whole.plan, schedule.leaving);
    if (strays.length === 0) return applyLast(whole);
    const left = unique(changesOf(whole.plan).map(({ address }) => address)).filter((address) =>
      this.pending.has(address),
    );
    const stop = left.length > 0 ? await applyLast(await this.planFor(left, schedule.leaving)) : undefined;
    const message = `the approved plan has been applied, but a new one is not empty: ${listed(strays.map(({ why }) => why))}`;
    const advice = "That was not applied, and outputs may be out of date. Plan again to see it.";
    return stop ?? { status: EXIT.done, diagnostics: [warning("plan-changed", undefined, message, advice)] };
  }

  private async plan(targets: readonly string[] | undefined): Promise<SavedPlan | Outcome> {
    const { steps } = this.request;
    if (steps.interrupted.aborted) return { status: EXIT.error, diagnostics: [] };
    const replace = [...this.pending].flatMap(([address, changes]) => (changes.some(isFleeting) ? address : []));
    const saved = await steps.plan({ targets, replace });
    const edited = this.request.editedFile();
    return edited ? planChanged(`${edited} has been edited since the plan was made`) : saved;
  }

  private async planFor(targets: readonly string[], guests: readonly string[]): Promise<SavedPlan | Outcome> {
    const wanted = targets.filter((address) => this.pending.has(address) || guests.includes(address));
    let saved = await this.plan(wanted);
    if ("status" in saved) return saved;
    // Some resources differ in every plan. They have had their one approved change.
    const repeated = this.straysIn(saved.plan, guests).filter(({ address }) => this.applied.has(address));
    const blocks = repeated.map(({ address }) => address.replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]$/, ""));
    if (blocks.length > 0) saved = await this.plan([...wanted, ...unique(blocks).map((block) => block + NO_INSTANCE)]);
    if ("status" in saved) return saved;
    const strays = this.straysIn(saved.plan, guests);
    if (strays.length === 0) return saved;
    return planChanged(`this step would do what was not approved for it: ${listed(strays.map(({ why }) => why))}`);
  }

  /** @param guests Those that may go down. */
  private straysIn(plan: Plan, guests: readonly string[]): Stray[] {
    return changesOf(plan).flatMap((change) => {
      const { address } = change;
      const passage = this.request.outlook.passages.get(address);
      const isOutOfTurn = (passage === "returns" || passage === "leaves") && !guests.includes(address);
      const why =
        whyNotHeld(this.pending.get(address) ?? [], change) ?? (isOutOfTurn && `${address} would go down out of turn`);
      return why ? { address, why } : [];
    });
  }

  /** The last look before an apply: at the other guests, and then at the plan. */
  private async clear(plan: Plan, guests: readonly string[]): Promise<Outcome | undefined> {
    const { outlook, review } = this.request;
    const going = guests.filter((address) => ["returns", "leaves"].includes(outlook.passages.get(address) ?? ""));
    const stop = going.length > 0 ? await this.awaitRoom(going) : undefined;
    if (stop) return stop;
    const { problems, interrupted, isWorse } = await review(plan);
    if (problems.length > 0) return stopFor(...problems);
    const unforeseen = interrupted.filter((address) => !going.includes(address));
    if (unforeseen.length > 0)
      return planChanged(`the cluster has changed, and this step would now also take down ${listed(unforeseen)}`);
    return isWorse
      ? planChanged("the cluster has changed, and this step would now do more than was approved")
      : undefined;
  }

  /** A guest that has failed by itself counts against the limit too. */
  private async awaitRoom(going: readonly string[]): Promise<Outcome | undefined> {
    const { health, limit, look, say, steps } = this.request;
    const others = [...this.watched].filter((address) => !going.includes(address));
    if (others.length === 0) return undefined;
    const fault = await patiently<Down & { address: string }>(health, steps.interrupted, async (_over, last) => {
      const down = (await look(others)).flatMap((each, index) =>
        "why" in each ? { ...each, address: others[index] ?? "" } : [],
      );
      const [first] = down.length + going.length > limit ? down : [];
      if (first && !last) say(`Waiting for ${first.address}: ${first.why}.`);
      return first;
    });
    if (!fault) return undefined;
    if (steps.interrupted.aborted) return { status: EXIT.error, diagnostics: [] };
    const message = `${fault.why}, so with ${listed(going)} more than ${counted(limit, "guest")} would be down`;
    return stopFor(problem("guest-down", fault.address, message, "Bring it back, and run the same command again."));
  }

  private async apply(saved: SavedPlan): Promise<Outcome | undefined> {
    const { steps, record, schedule } = this.request;
    const changes = changesOf(saved.plan);
    const addressesOf = (some: readonly ResourceChange[]): Set<string> => new Set(some.map(({ address }) => address));
    const status = await steps.apply(saved, () => {
      const created = changes.filter(({ actions }) => actions.includes("create"));
      if (schedule.batches.length > 0 || record.isUnfinished)
        record.applied(addressesOf(changes), addressesOf(created));
    });
    for (const address of addressesOf(changes)) {
      this.pending.delete(address);
      this.applied.add(address);
    }
    return status === 0 ? undefined : { status, diagnostics: [] };
  }

  private async awaitGuests({ guests, targets }: Batch, turn: number): Promise<Outcome | undefined> {
    const { health, look, record, reload, say, schedule, steps } = this.request;
    if (targets.length > 0) await reload();
    const later = unique(schedule.batches.slice(turn + 1).flatMap((batch) => batch.guests)).filter(
      (each) => !guests.includes(each),
    );
    const advice = [
      later.length > 0 && `This run has not changed ${listed(later)}.`,
      "Put it right, and run the same command again. It goes on from this guest.",
    ];
    const failures = await Promise.all(
      guests.map(async (address) => {
        const found = await awaitReturn(address, look, health, steps.interrupted);
        if ("why" in found) {
          if (found.output) say(`The health check of ${address} printed:\n${found.output.replace(/^/gm, "  ")}`);
          const message = `it is not back${found.isFinal ? "" : ` after ${health.timeoutSeconds} s`}: ${found.why}`;
          return [problem("guest-down", address, message, advice)];
        }
        record.passed(address);
        this.watched.add(address);
        say(
          `${address} runs on ${found.node}${health.command === undefined ? "" : ", and has passed the health check"}.`,
        );
        return [];
      }),
    );
    if (steps.interrupted.aborted) return { status: EXIT.error, diagnostics: [] };
    return failures.flat().length > 0 ? stopFor(...failures.flat()) : undefined;
  }
}
