import { relative, resolve } from "node:path";
import { type ChangeSet, isEmptyChange } from "../../changes/change-set.ts";
import { previewChange } from "../../changes/preview.ts";
import type { PreviewLine } from "../../changes/preview-file.ts";
import { pendingEntry, type Recovery, recoverInterrupted } from "../../changes/recover.ts";
import { saveChange } from "../../changes/saved.ts";
import { checkChange, writeChange } from "../../changes/write.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { listed } from "../../support/text.ts";
import type { Style, Terminal } from "./terminal.ts";
import type { WriteResult, Writer } from "./writer.ts";

export type { Writer };

export interface Delivery extends WriteResult {
  /** For `--json`. */
  readonly json: { readonly outcome: WriteResult["outcome"]; readonly files: readonly string[]; readonly diff: string };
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
  if (recovery?.lockLeft) throw recovery.lockLeft;
  return recovery?.outcome;
}

async function writeVerified(change: ChangeSet, writer: Writer): Promise<WriteResult> {
  return (await import("./verifying.ts")).writeVerified(change, writer);
}

async function carryOut(change: ChangeSet, writer: Writer): Promise<WriteResult> {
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
  const lockLeft = (await writeChange(change, destination))?.lockLeft;
  return { outcome: "written", diagnostics: lockLeft ? [lockLeft.asProblem] : [] };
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
