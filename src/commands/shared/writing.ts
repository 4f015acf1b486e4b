import { relative, resolve } from "node:path";
import { type ChangeSet, type Destination, isEmptyChange } from "../../changes/change-set.ts";
import { previewChange } from "../../changes/preview.ts";
import type { PreviewLine } from "../../changes/preview-file.ts";
import { pendingEntry, type Recovery, recoverInterrupted } from "../../changes/recover.ts";
import { saveChange } from "../../changes/saved.ts";
import { planUndo } from "../../changes/undo.ts";
import { checkChange, writeChange } from "../../changes/write.ts";
import { Project, type ProjectOptions } from "../../project/project.ts";
import { planner, verify } from "../../project/verify.ts";
import { cure, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import type { Plan } from "../../terraform/plan.ts";
import type { WriterFlags } from "./flags.ts";
import type { Style, Terminal } from "./terminal.ts";

export interface Writer {
  readonly flags: Partial<Pick<WriterFlags, "dryRun" | "out" | "verify">>;
  readonly options: ProjectOptions;
  readonly destination: Destination;
  readonly terminal: Terminal;
  /** More faults for `--verify` to look for in the plan that follows the change. */
  readonly inspect?: (plan: Plan) => readonly string[] | Promise<readonly string[]>;
}

interface Result {
  readonly outcome: "nothing" | "dry-run" | "saved" | "written" | "undone";
  readonly diagnostics: readonly Diagnostic[];
}

export interface Delivery extends Result {
  /** For `--json`. */
  readonly json: { readonly outcome: Result["outcome"]; readonly files: readonly string[]; readonly diff: string };
}

const STYLES: Readonly<Record<PreviewLine["kind"], Style>> = {
  header: "bold",
  hunk: "cyan",
  added: "green",
  removed: "red",
  note: "dim",
};

/** For commands that do not write. */
export function mentionInterrupted(directory: string, terminal: Terminal): void {
  const pending = pendingEntry(directory);
  if (pending)
    terminal.print({
      text: `"${pending.summary}" is unfinished. The next tfpx command that writes will finish or reverse it.`,
      style: "yellow",
    });
}

/** Every writer starts with this, before it reads the configuration. */
export async function settleInterrupted({
  flags,
  destination,
  terminal,
}: Writer): Promise<Recovery["outcome"] | undefined> {
  if (flags.dryRun || flags.out) {
    mentionInterrupted(destination.directory, terminal);
    return undefined;
  }
  const recovery = await recoverInterrupted(destination);
  if (recovery)
    terminal.print({
      text: `"${recovery.record.summary}" was interrupted, and has now been ${recovery.outcome}.`,
      style: "yellow",
    });
  return recovery?.outcome;
}

/** Says what a plan holds that is no fault of the change, so that "Verified" claims no more than was seen. */
function sayVerified(terminal: Terminal, others: readonly string[]): void {
  const scope =
    others.length === 0
      ? "It changes no resource."
      : "Nothing in it was traced to the drift, but it holds other changes, which were not judged.";
  terminal.print(`Verified with a real plan. ${scope}`);
}

async function writeVerified(change: ChangeSet, { options, destination, terminal, inspect }: Writer): Promise<Result> {
  const [plan, hasChange] = [planner(new Project(options)), !isEmptyChange(change)];
  terminal.print({ text: hasChange ? "Planning before and after the change…" : "Planning…", style: "dim" });
  const [state, before] = [await destination.store.read(), await plan()];
  if (hasChange) await writeChange(change, destination);
  const after = hasChange ? await plan() : before;
  const { faults: direct, isWorse } = verify(change.intents, before, after);
  const { remainingIn } = await import("../../checks/remaining.ts");
  const { fromDrift = [], others = [] } =
    after instanceof UserError ? {} : remainingIn(new Project(options, state), after, change.intents);
  const traced = fromDrift.map((clause) => `the plan would ${clause}`);
  const faults = [
    ...direct.filter((fault) => !traced.some((each) => each.startsWith(`${fault},`))),
    ...(after instanceof UserError ? [] : ((await inspect?.(after)) ?? [])),
    ...traced,
  ];
  const undo = isWorse && !change.undoes ? await planUndo(destination) : undefined;
  if (undo) await writeChange(undo.change, destination);
  if (faults.length === 0) sayVerified(terminal, others);
  const guarded = `Read the plan, and apply it only with ${mention(tfpx("apply"))}, which refuses to lose a guest unasked.`;
  const advice = undo
    ? "The change made the plan worse, so it was undone. Make it by hand, and read the plan."
    : `${hasChange ? "The change was kept. " : ""}${guarded}`;
  const pending = warning("other-changes", undefined, `the plan would also ${listed(others, 10)}`, guarded);
  return {
    outcome: undo ? "undone" : hasChange ? "written" : "nothing",
    diagnostics: [
      ...faults.map((fault) => problem("verify-failed", undefined, fault, advice)),
      ...(faults.length === 0 && others.length > 0 ? [pending] : []),
    ],
  };
}

async function carryOut(change: ChangeSet, writer: Writer): Promise<Result> {
  const { flags, destination, terminal } = writer;
  if (flags.dryRun) {
    await checkChange(change, destination);
    terminal.print("Dry run: nothing was written.");
    return { outcome: "dry-run", diagnostics: [] };
  }
  if (flags.out) {
    await saveChange(change, resolve(destination.directory, flags.out), destination);
    terminal.print(
      terminal.words(
        cure`Saved to ${flags.out}; nothing else was written. ${tfpx("apply-patch", flags.out)} makes the change.`,
      ),
    );
    return { outcome: "saved", diagnostics: [] };
  }
  if (flags.verify) return writeVerified(change, writer);
  await writeChange(change, destination);
  return { outcome: "written", diagnostics: [] };
}

/** Shows a change, and then checks, saves or writes it as the flags ask. */
export async function previewAndWrite(change: ChangeSet, writer: Writer): Promise<Delivery> {
  const { options, terminal } = writer;
  if (isEmptyChange(change)) {
    const { diagnostics } = writer.flags.verify ? await writeVerified(change, writer) : { diagnostics: [] };
    return { outcome: "nothing", diagnostics, json: { outcome: "nothing", files: [], diff: "" } };
  }
  const preview = previewChange(change, { relativeTo: options.cwd });
  const files = change.files.map(({ path }) => relative(options.cwd, path));
  terminal.verbatim([...preview.map(({ kind, text }) => ({ text, style: STYLES[kind] })), ""]);
  const { outcome, diagnostics } = await carryOut(change, writer);
  if (outcome === "written" && !change.undoes) {
    terminal.print(terminal.words(cure`Written. ${tfpx("undo")} reverses it.`));
    const why = change.state.length > 0 ? ": state is shared, and other checkouts lack this edit until then" : "";
    if (files.length > 0) terminal.print(`Commit ${listed(files, 10)}${why}.`);
  }
  return {
    outcome,
    diagnostics,
    json: { outcome, files, diff: preview.map(({ text }) => `${text}\n`).join("") },
  };
}
