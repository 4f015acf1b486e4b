import { Clusters } from "../project/clusters.ts";
import { destinationOf, Project } from "../project/project.ts";
import { carryOut, type Watch } from "../push/nodes/migrate.ts";
import { commandFor, type NodePush, type PushOptions, planPush, settle } from "../push/nodes/push.ts";
import { describeStep, kindOfStep, type Step } from "../push/nodes/steps.ts";
import { explainResult, explainUnrecorded, runAgain } from "../push/outcome.ts";
import { mention } from "../support/cure.ts";
import { orUserError } from "../support/errors.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS, projectOptions } from "./shared/flags.ts";
import { DECLINED, isApproved, outcomeOf, PUSH_FLAGS, type PushResult, reportPush } from "./shared/pushing.ts";
import { ADDRESSES, SURVEY_FLAGS } from "./shared/roots.ts";
import { Terminal } from "./shared/terminal.ts";
import { previewAndWrite, settleInterrupted, type Writer } from "./shared/writing.ts";

const WAIT_SECONDS = 3600;

type Result = PushResult<Step> & { readonly unpinned?: readonly string[] };

function printSteps(terminal: Terminal, { steps, arrived, rehearsal }: NodePush): void {
  const lines = [
    ...steps.map((step) => `${step.target.guest.address}: ${describeStep(step)}`),
    ...arrived.map(({ guest, live }) => `${guest.address}: is on ${live.node} already`),
    ...rehearsal.unpinned.map((address) => `${address}: remove its pin`),
  ];
  if (lines.length > 0) terminal.print(`${lines.join("\n")}\n`);
}

function refuse(terminal: Terminal, { steps, refusals }: NodePush, wanted: PushOptions): Result {
  const addresses = steps
    .map(({ target }) => target.guest.address)
    .filter((address) => refusals.every((each) => each.address !== address));
  terminal.print("Nothing was changed.");
  if (addresses.length > 0 && refusals.every(({ code }) => code === "cannot-migrate" || code === "needs-restart"))
    terminal.print(`${mention(commandFor({ ...wanted, addresses }))} leaves out the guests that cannot go.`);
  return { outcome: "refused", diagnostics: refusals };
}

async function execute(
  push: NodePush,
  wanted: PushOptions,
  writer: Writer,
  clusters: Clusters,
  watch: Watch,
): Promise<Result> {
  const results = await carryOut(push.steps, watch);
  const ended = [...results.values()];
  const again = runAgain(commandFor(wanted));
  const failures = [...results].flatMap(([{ target, to }, result]) =>
    explainResult(target.guest.address, `its move to ${to}`, result, again),
  );
  const done = push.steps.filter((step) => results.get(step)?.status === "done");
  if (done.length + push.arrived.length === 0) return { outcome: outcomeOf(ended, []), results, diagnostics: failures };
  try {
    if (ended.length > 0) writer.destination.store.forget();
    const { change, diagnostics, unpinned } =
      ended.length > 0
        ? await settle(await Project.open(writer.options, writer.destination), clusters, wanted, push, done)
        : push.rehearsal;
    const written = [await previewAndWrite(change, writer)];
    return {
      outcome: outcomeOf(ended, written),
      results,
      written,
      unpinned,
      diagnostics: [...failures, ...diagnostics],
    };
  } catch (error) {
    if (ended.length === 0) throw error;
    const diagnostics = [...failures, explainUnrecorded(orUserError(error), ended, again)];
    return { outcome: outcomeOf(ended, []), results, diagnostics };
  }
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({
        home: { type: "boolean", describe: "Also bring back the guests that the cluster moved, and remove their pins" },
        restart: { type: "boolean", describe: "Allow running containers to be shut down and started again" },
        "allow-side-effects": { type: "boolean", describe: "Remove a pin even if another resource reads that node" },
        wait: { ...SURVEY_FLAGS.wait, describe: `Wait up to this many seconds for each migration (${WAIT_SECONDS})` },
        ...PUSH_FLAGS,
        ...COMMON_FLAGS,
      })
      .example("$0 push-nodes", "Show the migrations, ask, carry them out and record them in state")
      .example("$0 push-nodes --home --restart", "After an outage, bring back VMs and containers"),

  async run(flags, io, argv) {
    const options = projectOptions(flags, io, argv);
    const terminal = new Terminal(io, flags.json);
    const writer = { flags: { dryRun: flags.dryRun }, options, terminal, destination: destinationOf(options) };
    const { addresses, home, restart, allowSideEffects: allowsSideEffects } = flags;
    const wanted = { addresses, home, restart, allowsSideEffects };
    const watch: Watch = {
      timeoutMs: (flags.wait ?? (flags.dryRun ? 0 : WAIT_SECONDS)) * 1000,
      report: (address, news) => terminal.print(`${address}: ${news}`),
    };
    await settleInterrupted(writer);
    const clusters = new Clusters(io);
    const push = await planPush(await Project.open(options, writer.destination), clusters, wanted, watch);

    let result: Result;
    if (push.refusals.length > 0) result = refuse(terminal, push, wanted);
    else {
      printSteps(terminal, push);
      if (flags.dryRun) {
        const written = await previewAndWrite(push.rehearsal.change, writer);
        if (written.outcome === "nothing") terminal.print("Dry run: nothing was changed.");
        result = { outcome: "dry-run", written: [written], unpinned: push.rehearsal.unpinned, diagnostics: [] };
      } else if (await isApproved(push.steps.length, writer, io, flags.yes)) {
        result = await execute(push, wanted, writer, clusters, watch);
      } else result = DECLINED;
    }
    if (result.outcome === "nothing" && push.steps.length === 0) {
      const hint = home ? "" : " Pinned and floating guests move only with --home.";
      terminal.print(`Nothing was moved: ${counted(push.checked, "guest")} checked.${hint}`);
    }
    const describe = (step: Step): object => ({
      address: step.target.guest.address,
      vmid: step.guest.vmid,
      from: step.guest.node,
      to: step.to,
      kind: kindOfStep(step),
      ha: !!step.ha,
      description: describeStep(step),
    });
    const diagnostics = [...push.left, ...push.warnings, ...result.diagnostics];
    return reportPush(terminal, push.steps, describe, { ...result, diagnostics }, { unpinned: result.unpinned ?? [] });
  },
});
