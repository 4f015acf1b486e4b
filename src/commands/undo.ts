import { listChanges, planUndo } from "../changes/undo.ts";
import { destinationOf } from "../project/project.ts";
import { mention, tfpx } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import { EXIT } from "../support/io.ts";
import { listed } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { conclude } from "./shared/diagnostics.ts";
import { COMMON_FLAGS, projectOptions, WRITER_FLAGS } from "./shared/flags.ts";
import { Terminal } from "./shared/terminal.ts";
import { assertUndoIsSafe } from "./shared/undo-proof.ts";
import { mentionInterrupted, previewAndWrite, settleInterrupted } from "./shared/writing.ts";

function list(directory: string, terminal: Terminal): number {
  mentionInterrupted(directory, terminal);
  const changes = listChanges(directory).map(({ number, time, summary, location, files, addresses, undone }) => {
    return { number, time, summary, location, files, addresses, undone };
  });
  const rows = changes.map(({ number, time, summary, location, undone }) => [
    String(number),
    time,
    location,
    summary + (undone ? " (undone)" : ""),
  ]);
  if (terminal.isJson) terminal.json({ changes });
  else if (rows.length > 0) terminal.table(["NUMBER", "TIME", "STATE", "CHANGE"], rows);
  else terminal.print("tfpx has changed nothing here.");
  return EXIT.done;
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("number", { type: "number", describe: "Reverse this change instead of the last" })
      .options({
        list: { type: "boolean", describe: "List the changes, newest first" },
        ...WRITER_FLAGS,
        ...COMMON_FLAGS,
      })
      .example("$0 undo", "Put files and state back as they were")
      .example("$0 undo --list", "See what can be reversed"),

  async run(flags, io, argv) {
    const options = projectOptions(flags, io, argv);
    const terminal = new Terminal(io, flags.json);
    if (flags.list) return list(options.directory, terminal);
    const writer = { flags, options, terminal, destination: destinationOf(options) };
    // An interrupted change that has just been reversed was the last one, so the one before it must stay.
    const isDone = (await settleInterrupted(writer)) === "reversed" && flags.number === undefined;
    const undo = isDone ? undefined : await planUndo(writer.destination, flags.number);
    if (!undo && flags.number !== undefined) {
      throw new UserError(
        `there is no change ${flags.number} left to undo`,
        `${mention(tfpx("undo", "--list"))} shows the numbers.`,
      );
    }
    if (undo) await assertUndoIsSafe(undo.change, options);
    const { outcome, diagnostics, json } = await previewAndWrite(
      undo?.change ?? { summary: "", files: [], state: [], intents: [] },
      writer,
    );
    if (!undo && !isDone) terminal.print("There is nothing to undo.");
    if (undo && outcome === "written") {
      terminal.print(`Undid "${undo.record.summary}". ${undo.record.undoNote ?? ""}`.trimEnd());
      if (undo.lacking.length > 0)
        terminal.print(`That change was not in ${listed(undo.lacking)}. If another branch has it, run undo there too.`);
    }
    return conclude(terminal, diagnostics, {
      ...json,
      number: undo?.record.number ?? null,
      note: undo?.record.undoNote ?? null,
    });
  },
});
