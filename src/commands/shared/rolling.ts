// Joins the guard and its forecast to the steps of a rolling apply.
import { type GuestImpact, interruptions, isWorse } from "../../checks/impact/impact.ts";
import type { Review } from "../../checks/impact/review.ts";
import { isAllowedBy } from "../../checks/plan/check-plan.ts";
import { readsOf } from "../../checks/plan/reads.ts";
import { type ApplyArguments, isNarrowed, type Option, repeated } from "../../gate/apply/arguments.ts";
import type { Steps } from "../../gate/apply/steps.ts";
import { watchEdits } from "../../gate/rolling/edits.ts";
import { type Look, lookAt } from "../../gate/rolling/fleet.ts";
import { obstaclesTo } from "../../gate/rolling/obstacles.ts";
import { RollingRecord, recordPathOf } from "../../gate/rolling/record.ts";
import { Roll, type Verdict } from "../../gate/rolling/roll.ts";
import { type Outlook, type Passage, type Schedule, scheduleOf } from "../../gate/rolling/schedule.ts";
import { withPlanVariables } from "../../project/planned.ts";
import { Project } from "../../project/project.ts";
import { guestsIn, type PlannedGuest } from "../../providers/planned.ts";
import { isCreatedStopped } from "../../providers/power.ts";
import { warning } from "../../support/diagnostic.ts";
import { ifPossible } from "../../support/errors.ts";
import type { Io } from "../../support/io.ts";
import { counted, listed, oneLine } from "../../support/text.ts";
import { formatAddress, parseAddress, parseTarget } from "../../terraform/address.ts";
import type { Plan } from "../../terraform/plan.ts";
import { printJsonLines } from "./applying.ts";
import { printDiagnostics } from "./diagnostics.ts";
import { beside } from "./gate.ts";
import type { RollingSettings } from "./rolling-flags.ts";
import type { Terminal } from "./terminal.ts";

export type Reviewer = (project: Project, plan: Plan, isGated: boolean) => Promise<Review>;

export interface OrderedReview extends Review {
  /** The steps of a rolling apply, for people: a headline, and then a line for each. */
  readonly order?: readonly string[];
}

export interface RollingRequest {
  readonly project: Project;
  readonly given: ApplyArguments;
  readonly settings: RollingSettings;
  readonly allowed: readonly string[];
  readonly review: Reviewer;
  readonly io: Io;
}

/** @param guest Undefined for a resource that only acts on a guest, or whose type tfpx does not know. */
function passageOf(impact: GuestImpact, guest: PlannedGuest | undefined): Passage | undefined {
  const has = (kind: string): boolean => impact.effects.some((each) => each.kind === kind && !each.isDoubtful);
  const isBuilt = has("create") || has("replace");
  const willRun = !!guest && !has("destroy") && !has("stop") && !(isBuilt && isCreatedStopped(guest));
  if (interruptions(impact).length > 0) return willRun ? "returns" : "leaves";
  return willRun && (isBuilt || has("start")) ? "arrives" : undefined;
}

/** A guest that `--allow` lets go down for good is not counted. */
function passagesOf(plan: Plan, impact: readonly GuestImpact[], allow: readonly string[]): Map<string, Passage> {
  const allowed = allow.map((address) => parseTarget(address));
  const guests = new Map(guestsIn(plan).flatMap((guest) => (guest.change.isDeposed ? [] : [[guest.address, guest]])));
  const passages = new Map<string, Passage>();
  for (const each of impact) {
    const passage = passageOf(each, guests.get(each.address));
    if (!passage || (passage === "leaves" && isAllowedBy({ allowed }, each.address))) continue;
    // A deposed guest has the address of its successor, and goes in the same step.
    passages.set(
      each.address,
      passages.has(each.address) && guests.get(each.address)?.change.after ? "returns" : passage,
    );
  }
  return passages;
}

function orderOf({ batches, leaving, isWhole }: Schedule, impact: readonly GuestImpact[], limit: number): string[] {
  if (batches.length === 0) return ["no running guest goes down and comes back, so the plan is applied in one step."];
  const names = new Map(impact.map(({ address, name }) => [address, name]));
  const named = (address: string): string => [address, names.get(address)].filter(Boolean).join(": ");
  const steps = batches.map(({ guests, targets }) => {
    const followers = targets.filter((address) => !guests.includes(address));
    return [
      ...guests.map((address) => (targets.length > 0 ? named(address) : `check ${address}, which has not passed yet`)),
      ...(followers.length > 0 ? [`with ${listed(followers, 10)}`] : []),
    ];
  });
  const rest = `the rest of the plan${leaving.length > 0 ? `, which takes down ${listed(leaving, 10)}` : ""}`;
  const lines = [...steps, ...(isWhole ? [] : [[rest]])].flatMap((step, turn) =>
    step.map((line, index) => `${index === 0 ? `${turn + 1}.` : ""}`.padEnd(String(turn + 1).length + 2) + line),
  );
  return [`at most ${counted(limit, "running guest")} down at a time, in this order.`, ...lines];
}

export function printOrder(terminal: Terminal, [headline, ...lines]: readonly string[] = []): void {
  if (headline === undefined) return;
  terminal.print();
  terminal.print({ text: "Rolling:", style: "bold" }, ` ${headline}`);
  for (const line of lines) terminal.print(`  ${oneLine(line)}`);
}

/** As an indented block, in which a name from the cluster cannot add markup. */
export function orderAsMarkdown([headline, ...lines]: readonly string[] = []): string {
  if (headline === undefined) return "";
  const block = lines.map((line) => `    ${oneLine(line)}\n`).join("");
  return `\n### Rolling: ${headline}\n${block && `\n${block}`}`;
}

function replacedBy({ name, value = "" }: Option): string | undefined {
  return name === "replace" ? ifPossible(() => formatAddress(parseAddress(value))) : undefined;
}

/** For an apply without `--rolling`. Gives the record of the unfinished run, if there is one. */
export function mentionUnfinished(project: Project, io: Io): RollingRecord | undefined {
  const record = ifPossible(() => new RollingRecord(recordPathOf(project), project.state));
  if (!record?.isUnfinished) return undefined;
  const { unchecked, owed } = record;
  const facts = [
    unchecked.length > 0 && `; it still waits for ${listed(unchecked)}`,
    owed.length > 0 && `; it has yet to replace ${listed(owed)}, which a plan without --rolling may not show`,
  ];
  const message = `a rolling apply is unfinished here${facts.filter(Boolean).join("")}`;
  const advice =
    "To go on with it, run its command again. An apply of the whole root module without --rolling gives it up.";
  printDiagnostics(beside(io).terminal, [warning("rolling-unfinished", undefined, message, advice)]);
  return record;
}

export class Rolling {
  /** The user's arguments, with the replacements that an unfinished run has made taken out, and those it owes put in. */
  readonly given: ApplyArguments;
  private readonly record: RollingRecord;
  private editedFile?: () => string | undefined;
  private latest?: { outlook: Outlook; schedule: Schedule; impact: readonly GuestImpact[] };

  constructor(private readonly request: RollingRequest) {
    const { project, given, io } = request;
    const { say } = beside(io);
    this.record = new RollingRecord(recordPathOf(project), project.state);
    const { replaced, owed, isUnfinished, path } = this.record;
    const done = given.options.filter((option) => replaced.includes(replacedBy(option) ?? ""));
    this.given = {
      ...given,
      options: [...given.options.filter((option) => !done.includes(option)), ...repeated("replace", owed)],
    };
    if (isUnfinished) say(`Going on with the rolling apply that ${path} records.`);
    if (done.length > 0)
      say(`It has replaced ${listed(done.flatMap((option) => replacedBy(option) ?? []))}, and does not do so again.`);
    if (owed.length > 0) say(`It has yet to replace ${listed(owed)}, so this plan does.`);
  }

  async review(plan: Plan, isGated: boolean): Promise<OrderedReview> {
    const { project, settings, allowed, review } = this.request;
    this.editedFile ??= watchEdits(project);
    const found = await review(project, plan, isGated);
    // The cure of a refusal changes the plan that the order would be about.
    if (found.diagnostics.some(({ severity }) => severity === "problem")) return found;
    const { impact } = found;
    const reads = await withPlanVariables(project, plan, async (evaluated) => readsOf(evaluated, plan));
    const outlook = { plan, passages: passagesOf(plan, impact, allowed), reads };
    const schedule = scheduleOf(outlook, settings.limit, this.uncheckedIn(plan, impact));
    this.latest = { outlook, schedule, impact };
    const freed = impact.map(
      ({ address, effects }) =>
        [address, effects.flatMap(({ kind, volume }) => (kind === "free-volume" && volume) || [])] as const,
    );
    const obstacles = obstaclesTo(outlook, schedule, settings.limit, new Map(freed));
    const diagnostics = [...found.diagnostics, ...obstacles];
    return obstacles.length > 0
      ? { ...found, diagnostics }
      : { ...found, order: orderOf(schedule, impact, settings.limit) };
  }

  /** Resolves to the exit status. */
  async apply(steps: Steps): Promise<number> {
    const { request, record, latest, editedFile } = this;
    if (!latest || !editedFile) throw new Error("a rolling apply began without a review");
    const { settings, given, io } = request;
    const { terminal, say } = beside(io);
    const { directory } = request.project.options;
    let { project } = request;
    const newLook = (): Promise<Look> => withPlanVariables(project, steps.approved.plan, async (each) => lookAt(each));
    let look = await newLook();
    const { status, diagnostics } = await new Roll({
      steps,
      ...latest,
      limit: settings.limit,
      health: { ...settings, cwd: directory, env: io.env },
      record,
      editedFile,
      requested: given.options.flatMap((option) => replacedBy(option) ?? []),
      isPartial: isNarrowed(given),
      look: (addresses) => look(addresses),
      review: async (plan) => this.verdictOn(plan, await request.review(project, plan, steps.isGated), latest.impact),
      async reload(): Promise<void> {
        project = await Project.open(project.options);
        look = await newLook();
      },
      say,
    }).run();
    printDiagnostics(terminal, diagnostics);
    printJsonLines(diagnostics, given, directory, io);
    if (status !== 0 && diagnostics.length === 0)
      say("The rolling apply has stopped. The same command goes on from here.");
    return status;
  }

  private verdictOn(plan: Plan, { diagnostics, impact }: Review, approved: readonly GuestImpact[]): Verdict {
    const passages = [...passagesOf(plan, impact, this.request.allowed)];
    return {
      problems: diagnostics.filter(({ severity }) => severity === "problem"),
      interrupted: passages.flatMap(([address, passage]) => (passage === "arrives" ? [] : address)),
      isWorse: isWorse(impact, approved),
    };
  }

  /** By their addresses of today, and without those that the owner has since removed or stopped. */
  private uncheckedIn(plan: Plan, impact: readonly GuestImpact[]): string[] {
    const { project } = this.request;
    const guests = guestsIn(plan).filter(({ change }) => !change.isDeposed);
    return this.record.unchecked.flatMap((old) => {
      const guest = guests.find(({ address, change }) => (change.previousAddress ?? address) === old);
      if (!guest) return project.instanceOf(old)?.address ?? [];
      const isStopped = impact.some((each) => each.address === guest.address && passageOf(each, guest) === "leaves");
      return !guest.change.after || isStopped ? [] : guest.address;
    });
  }
}
