import { type ChangeSet, isEmptyChange } from "../../changes/change-set.ts";
import { listChanges, planUndo } from "../../changes/undo.ts";
import { type Written, writeChange } from "../../changes/write.ts";
import { remainingIn } from "../../checks/remaining.ts";
import { watchClusters } from "../../project/meanwhile.ts";
import { Project } from "../../project/project.ts";
import { planner, verify } from "../../project/verify.ts";
import { afterWriting, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import type { Plan } from "../../terraform/plan.ts";
import type { State } from "../../terraform/state.ts";
import { LockLeft } from "../../terraform/write-faults.ts";
import { assertUndoIsSafe } from "./undo-proof.ts";
import type { WriteResult, Writer } from "./writer.ts";

type Planned = Plan | UserError;

const GUARDED = `Read the plan, and apply it only with ${mention(tfpx("apply"))}, which refuses to lose a guest unasked.`;
const KEPT = "The change was kept.";

/** `--verify`: a plan, the change, and another plan. The change is undone only if it is what made the plan worse. */
export function writeVerified(change: ChangeSet, writer: Writer): Promise<WriteResult> {
  return new Verification(change, writer).run();
}

class Verification {
  readonly #planner: () => Promise<Planned>;
  /** What is true of the change at this moment, for whatever ends the run. */
  #outcome: WriteResult["outcome"] = "nothing";

  constructor(
    private readonly change: ChangeSet,
    private readonly writer: Writer,
  ) {
    this.#planner = planner(new Project(writer.options));
  }

  async run(): Promise<WriteResult> {
    const { options, destination, terminal } = this.writer;
    const hasChange = !isEmptyChange(this.change);
    terminal.print({ text: hasChange ? "Planning before and after the change…" : "Planning…", style: "dim" });
    const state = await destination.store.read();
    const meanwhile = await watchClusters(new Project(options, state));
    const before = await this.#plan();
    try {
      const written = await this.#write(this.change, "written");
      const diagnostics = await this.#judge(state, before, written, meanwhile);
      return { outcome: this.#outcome, diagnostics };
    } catch (thrown) {
      const error = orUserError(thrown);
      if (this.#outcome === "nothing" || error.code === "unfinished-change") throw error;
      const message = `the change is ${this.#outcome}, but --verify could not finish: ${error.message}`;
      const cures = afterWriting(error.cures);
      const diagnostic = { ...error.diagnostic, severity: "problem", message, cures } as const;
      return { outcome: this.#outcome, diagnostics: [diagnostic] };
    }
  }

  async #plan(): Promise<Planned> {
    const plan = await this.#planner();
    if (plan instanceof LockLeft) throw plan;
    return plan;
  }

  async #write(change: ChangeSet, outcome: WriteResult["outcome"]): Promise<Written | undefined> {
    const written = await writeChange(change, this.writer.destination);
    if (written) this.#outcome = outcome;
    if (written?.lockLeft) throw written.lockLeft;
    return written;
  }

  async #judge(
    state: State | undefined,
    before: Planned,
    written: Written | undefined,
    meanwhile: () => Promise<Diagnostic[]>,
  ): Promise<Diagnostic[]> {
    const { intents, undoes } = this.change;
    let after = written ? await this.#plan() : before;
    const isNewFailure = after instanceof UserError && !(before instanceof UserError);
    // An endpoint that was away for a moment has left no trace.
    if (isNewFailure && (await meanwhile()).length === 0) after = await this.#plan();
    const { faults, others } = await this.#faultsOf(state, before, after);
    if (faults.length === 0) return this.#sayVerified(others);
    const events = await meanwhile();
    const { isWorse, worse } = verify(intents, before, after);
    const isExplained =
      after instanceof UserError
        ? events.length > 0
        : worse.every((address) => events.some((each) => each.address === address));
    const advice =
      written && isWorse && !isExplained && !undoes
        ? await this.#undoIfToBlame(written, after)
        : `${written ? `${KEPT} ` : ""}${GUARDED}`;
    return [...faults.map((fault) => problem("verify-failed", undefined, fault, advice)), ...events];
  }

  async #faultsOf(
    state: State | undefined,
    before: Planned,
    after: Planned,
  ): Promise<{ faults: readonly string[]; others: readonly string[] }> {
    const [{ intents }, { options, inspect }] = [this.change, this.writer];
    const { faults } = verify(intents, before, after);
    if (after instanceof UserError) return { faults, others: [] };
    const { fromDrift, others } = remainingIn(new Project(options, state), after, intents);
    const traced = fromDrift.map((clause) => `the plan would ${clause}`);
    const direct = faults.filter((fault) => !traced.some((each) => each.startsWith(`${fault},`)));
    return { faults: [...direct, ...((await inspect?.(after)) ?? []), ...traced], others };
  }

  /** Says what a plan holds that is no fault of the change, so that "Verified" claims no more than was seen. */
  #sayVerified(others: readonly string[]): Diagnostic[] {
    const scope =
      others.length === 0
        ? "It changes no resource."
        : "Nothing in it was traced to the drift, but it holds other changes, which were not judged.";
    this.writer.terminal.print(`Verified with a real plan. ${scope}`);
    if (others.length === 0) return [];
    return [warning("other-changes", undefined, `the plan would also ${listed(others, 10)}`, GUARDED)];
  }

  /** Anything may have changed between the two plans, so only a plan without the change shows its part. Gives the advice. */
  async #undoIfToBlame({ number }: Written, after: Planned): Promise<string> {
    const { options, destination, terminal } = this.writer;
    terminal.print({ text: "The plan got worse. Planning without the change, to see why…", style: "dim" });
    destination.store.forget();
    if (listChanges(destination.directory).some((each) => each.number === number && each.undone)) {
      this.#outcome = "undone";
      return "Another run has undone the change meanwhile. Run tfpx again.";
    }
    const undo = await planUndo(destination, number);
    if (!undo) return `${KEPT} ${GUARDED}`;
    await assertUndoIsSafe(undo.change, options);
    await this.#write(undo.change, "undone");
    const without = await this.#plan();
    if (without instanceof UserError && !(after instanceof UserError))
      return "The plan got worse, so the change was undone. A plan without it then failed, so the cause is unknown. Run tfpx again.";
    if (verify(this.change.intents, without, after).isWorse)
      return "The change made the plan worse, so it was undone. Make it by hand, and read the plan.";
    destination.store.forget();
    await this.#write(this.change, "written");
    return `${KEPT} The plan is no better without it: a file, the state or the cluster changed while tfpx was planning. ${GUARDED}`;
  }
}
