import { ChangeDraft } from "../drift/change.ts";
import { compareDisks } from "../drift/disks/compare.ts";
import { commandFor, explainAll, ONLY_DISKS, type SlotDifference } from "../drift/disks/explain.ts";
import { plannedDiskFaults } from "../drift/disks/recheck.ts";
import { observe } from "../drift/engine.ts";
import { Clusters } from "../project/clusters.ts";
import { destinationOf, Project, type ProjectOptions } from "../project/project.ts";
import { planner, verify } from "../project/verify.ts";
import { awaitsRestart, describeStep, kindOfStep, nameOf, type Step } from "../push/disk-steps.ts";
import { carryOut, type Patch, type Push, type PushAgain, planPush, settle } from "../push/disks.ts";
import { explainResult, explainUnrecorded, runAgain, type StepResult } from "../push/outcome.ts";
import { tfpx } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { orUserError, UserError } from "../support/errors.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS, projectOptions, WRITER_FLAGS } from "./shared/flags.ts";
import { DECLINED, isApproved, outcomeOf, PUSH_FLAGS, type PushResult, reportPush } from "./shared/pushing.ts";
import { ADDRESSES, observeOptions, SURVEY_FLAGS } from "./shared/roots.ts";
import { Terminal } from "./shared/terminal.ts";
import { previewAndWrite, settleInterrupted, type Writer } from "./shared/writing.ts";

function printSteps(terminal: Terminal, { steps, preparation }: Push, deletesSource: boolean): void {
  const lines = [
    ...preparation.fixes.flatMap(({ at, text }) => (at ? text : [])),
    ...steps.map(
      (step) =>
        `${nameOf(step)}: ${describeStep(step, deletesSource)}${awaitsRestart(step) ? " (a restart is needed)" : ""}`,
    ),
  ];
  if (lines.length > 0) terminal.print(`${lines.join("\n")}\n`);
}

/** The differences that are left, apart from those in slots that have a refusal of their own. */
function leftOver({ refused }: Push, found: readonly SlotDifference[]): Diagnostic[] {
  return explainAll(found.filter(({ comparison, slot }) => !refused.has(`${comparison.guest.address} ${slot.slot}`)));
}

/** What a run that succeeds would leave. */
function foreseen(push: Push): Diagnostic[] {
  const stepped = new Set(push.steps.map(({ slot }) => slot));
  const isCured = (each: SlotDifference): boolean =>
    stepped.has(each.slot) && (each.side === "state" || commandFor(each) === "push");
  return leftOver(
    push,
    push.preparation.remaining.filter((each) => !isCured(each)),
  );
}

/** Nothing is undone here, because the cluster would stay as it is. */
async function verifyPush(
  options: ProjectOptions,
  { comparisons, change }: Patch,
  { steps }: Push,
): Promise<Diagnostic[]> {
  const plan = await planner(new Project(options))();
  const concerned = new Set([
    ...change.intents.map(({ address }) => address),
    ...steps.map((step) => step.comparison.guest.address),
  ]);
  const checked = comparisons.filter(({ guest }) => concerned.has(guest.address));
  const intents = checked.flatMap(({ guest, schemas }) =>
    schemas.blocks.map((argument) => ({ address: guest.address, argument })),
  );
  const faults = [
    ...verify(intents, plan, plan).faults,
    ...(plan instanceof UserError ? [] : plannedDiskFaults(checked, plan)),
  ];
  return faults.map((fault) => problem("verify-failed", undefined, fault, "Read the plan before you apply it."));
}

function explainResults(results: ReadonlyMap<Step, StepResult>, pushAgain: PushAgain): Diagnostic[] {
  return [...results].flatMap(([{ comparison, slot }, result]) => {
    const { address } = comparison.guest;
    return explainResult(address, `the step for ${slot.slot}`, result, pushAgain([address]));
  });
}

interface Wishes {
  readonly addresses: readonly string[];
  readonly verifies: boolean;
  readonly deletesSource: boolean;
}

async function execute(push: Push, writer: Writer, wishes: Wishes): Promise<PushResult<Step>> {
  const [{ options, destination, terminal }, { verifies, deletesSource }] = [writer, wishes];
  const pushAgain: PushAgain = (addresses) =>
    runAgain(tfpx("disk", "push", ...addresses, ...(deletesSource ? ["--delete-source"] : [])));
  // Written first: with a true note and the old size, a plan would shrink the disk.
  const written =
    push.preparation.change.files.length > 0 ? [await previewAndWrite(push.preparation.change, writer)] : [];
  // With the state's lock left behind, the steps could not be recorded.
  if (written.some(({ diagnostics }) => diagnostics.length > 0)) return { outcome: "pushed", written, diagnostics: [] };
  let results = await carryOut(push, {
    directory: options.directory,
    deletesSource,
    report: (step, news) => terminal.print(`${nameOf(step)}: ${news}`),
  });
  const conclude = (diagnostics: readonly Diagnostic[]): PushResult<Step> => ({
    outcome: outcomeOf([...results.values()], written),
    results,
    written,
    diagnostics: [...explainResults(results, pushAgain), ...diagnostics],
  });
  let settled: Patch;
  try {
    if (results.size > 0) destination.store.forget();
    ({ results, ...settled } = await settle(await Project.open(options, destination), push, results, pushAgain));
    written.push(await previewAndWrite(settled.change, writer));
  } catch (error) {
    if (results.size === 0) throw error;
    const again = pushAgain(wishes.addresses);
    return conclude([explainUnrecorded(orUserError(error), [...results.values()], again)]);
  }
  const faults = verifies ? await verifyPush(options, settled, push) : [];
  const hasEnded =
    [...results.values()].every(({ status }) => status === "done") &&
    !settled.diagnostics.some(({ code }) => code === "push-unrecorded");
  if (verifies && faults.length === 0 && hasEnded)
    terminal.print(
      "Verified with a real plan. It leaves these guests' disks as they are; the rest of it was not judged.",
    );
  return conclude([...settled.diagnostics, ...leftOver(push, settled.remaining), ...faults]);
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({
        ...PUSH_FLAGS,
        "delete-source": { type: "boolean", describe: "Delete the old volume of each disk that has been moved" },
        wait: SURVEY_FLAGS.wait,
        verify: { ...WRITER_FLAGS.verify, conflicts: "dry-run" },
        ...COMMON_FLAGS,
      })
      .example("$0 disk push", "Show the steps, ask, carry them out and record them in state")
      .example("$0 disk push module.db --yes --verify", "The same for one module, unasked, and check with a plan"),

  async run(flags, io, argv) {
    const options = projectOptions(flags, io, argv);
    const terminal = new Terminal(io, flags.json);
    const writer = { flags: { dryRun: flags.dryRun }, options, terminal, destination: destinationOf(options) };
    await settleInterrupted(writer);
    const project = await Project.open(options, writer.destination);
    // A plan that cannot be run is refused before the cluster is touched.
    if (flags.verify) planner(project);
    const observed = await observe(project, new Clusters(io), observeOptions(flags, io));
    const compared = await compareDisks(observed);
    const { comparisons, unread, warnings } = compared;
    const push = await planPush(compared, new ChangeDraft(project));
    const wishes = { addresses: flags.addresses ?? [], verifies: !!flags.verify, deletesSource: !!flags.deleteSource };
    printSteps(terminal, push, wishes.deletesSource);

    let result: PushResult<Step>;
    if (flags.dryRun) {
      const written = await previewAndWrite(push.preparation.change, writer);
      if (written.outcome === "nothing") terminal.print("Dry run: nothing was changed.");
      result = { outcome: "dry-run", written: [written], diagnostics: foreseen(push) };
    } else if (await isApproved(push.steps.length, writer, io, flags.yes)) {
      result = await execute(push, writer, wishes);
      if (result.outcome === "nothing")
        terminal.print(`Nothing was pushed: ${counted(comparisons.length, "guest")} checked. ${ONLY_DISKS}`);
    } else result = DECLINED;

    const diagnostics = [...observed.unchecked, ...warnings, ...unread, ...push.refusals, ...result.diagnostics];
    const describe = (step: Step): object => ({
      address: step.comparison.guest.address,
      slot: step.slot.slot,
      kind: kindOfStep(step),
      description: describeStep(step, wishes.deletesSource),
    });
    return reportPush(terminal, push.steps, describe, { ...result, diagnostics });
  },
});
