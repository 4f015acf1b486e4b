import { ChangeDraft } from "../drift/change.ts";
import { compareDisks } from "../drift/disks/compare.ts";
import { explainAll, ONLY_DISKS, type SlotDifference } from "../drift/disks/explain.ts";
import { plannedDiskFaults } from "../drift/disks/recheck.ts";
import { observe } from "../drift/engine.ts";
import { Clusters } from "../project/clusters.ts";
import { destinationOf, Project, type ProjectOptions } from "../project/project.ts";
import { planner, verify } from "../project/verify.ts";
import { awaitsRestart, describeStep, type Step } from "../push/disk-steps.ts";
import { carryOut, type Patch, type Push, planPush, settle } from "../push/disks.ts";
import { answersYes } from "../support/answer.ts";
import { mention, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { UserError } from "../support/errors.ts";
import { EXIT, type Io } from "../support/io.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { diagnosticsAsJson, exitStatusOf, printDiagnostics } from "./shared/diagnostics.ts";
import { COMMON_FLAGS, projectOptions, WRITER_FLAGS } from "./shared/flags.ts";
import { ADDRESSES, observeOptions, SURVEY_FLAGS } from "./shared/roots.ts";
import { Terminal } from "./shared/terminal.ts";
import { previewAndWrite, settleInterrupted, type Writer } from "./shared/writing.ts";

interface Result {
  readonly outcome: "nothing" | "dry-run" | "declined" | "pushed";
  readonly done: readonly Step[];
  readonly diagnostics: readonly Diagnostic[];
}

function nameOf({ comparison, slot }: Step): string {
  return `${comparison.guest.address} ${slot.slot}`;
}

function printSteps(terminal: Terminal, { steps, preparation }: Push): void {
  const lines = [
    ...preparation.fixes.flatMap(({ at, text }) => (at ? text : [])),
    ...steps.map(
      (step) => `${nameOf(step)}: ${describeStep(step)}${awaitsRestart(step) ? " (a restart is needed)" : ""}`,
    ),
  ];
  if (lines.length > 0) terminal.print(`${lines.join("\n")}\n`);
}

/** The end of the input counts as no. */
async function isApproved(terminal: Terminal, { stdin }: Io, steps: readonly Step[]): Promise<boolean> {
  terminal.print(`Carry out ${counted(steps.length, "step")} on the cluster? Only "yes" goes ahead.`);
  return answersYes(stdin);
}

/** The differences that are left, apart from those in slots that have a refusal of their own. */
function leftOver({ refused }: Push, found: readonly SlotDifference[]): Diagnostic[] {
  return explainAll(found.filter(({ comparison, slot }) => !refused.has(`${comparison.guest.address} ${slot.slot}`)));
}

/** What a run that succeeds would leave. */
function foreseen(push: Push): Diagnostic[] {
  const stepped = new Set(push.steps.map(({ slot }) => slot));
  const isCured = ({ slot, side, kind }: SlotDifference): boolean =>
    stepped.has(slot) && ["configuration", "note", "state"].includes(side) && kind !== "placement";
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

async function execute(push: Push, writer: Writer, verifies: boolean): Promise<Result> {
  const { options, destination, terminal } = writer;
  // Written first: with a true note and the old size, a plan would shrink the disk.
  if (push.preparation.change.files.length > 0) await previewAndWrite(push.preparation.change, writer);
  const { done, failures } = await carryOut(push.steps, (step) => terminal.print(`${nameOf(step)}: done.`));
  const settled = await settle(await Project.open(options, destination), push);
  const { outcome } = await previewAndWrite(settled.change, writer);
  if (done.length > 0) terminal.print(`${mention(tfpx("undo"))} does not revert the cluster.`);
  const faults = verifies ? await verifyPush(options, settled, push) : [];
  if (verifies && faults.length === 0)
    terminal.print(
      "Verified with a real plan. It leaves these guests' disks as they are; the rest of it was not judged.",
    );
  return {
    outcome: done.length > 0 || outcome === "written" ? "pushed" : "nothing",
    done,
    diagnostics: [...failures, ...settled.diagnostics, ...leftOver(push, settled.remaining), ...faults],
  };
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({
        yes: { type: "boolean", describe: "Do not ask" },
        wait: SURVEY_FLAGS.wait,
        "dry-run": { ...WRITER_FLAGS["dry-run"], describe: "Print the steps and change nothing" },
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
    printSteps(terminal, push);

    let result: Result;
    if (flags.dryRun) {
      const { outcome } = await previewAndWrite(push.preparation.change, writer);
      if (outcome === "nothing") terminal.print("Dry run: nothing was changed.");
      result = { outcome: "dry-run", done: [], diagnostics: foreseen(push) };
    } else if (push.steps.length === 0 || flags.yes || (await isApproved(terminal, io, push.steps))) {
      result = await execute(push, writer, !!flags.verify);
      if (result.outcome === "nothing")
        terminal.print(`Nothing was pushed: ${counted(comparisons.length, "guest")} checked. ${ONLY_DISKS}`);
    } else {
      const refusal = problem("not-approved", undefined, "nothing was changed", 'Answer "yes", or pass --yes.');
      result = { outcome: "declined", done: [], diagnostics: [refusal] };
    }

    const all = [...observed.unchecked, ...warnings, ...unread, ...push.refusals, ...result.diagnostics];
    // What was pending before the push is found again after it.
    const diagnostics = [
      ...new Map(all.map((diagnostic) => [`${diagnostic.address} ${diagnostic.message}`, diagnostic])).values(),
    ];
    printDiagnostics(terminal, diagnostics);
    const steps = push.steps.map((step) => ({
      address: step.comparison.guest.address,
      slot: step.slot.slot,
      kind: step.kind,
      description: describeStep(step),
      done: result.done.includes(step),
    }));
    terminal.json({ outcome: result.outcome, steps, ...diagnosticsAsJson(terminal, diagnostics) });
    return diagnostics.some(({ code }) => code === "push-failed") ? EXIT.error : exitStatusOf(diagnostics);
  },
});
