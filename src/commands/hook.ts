import { checkDrift, comparable } from "../checks/drift/drift.ts";
import { type Report, type RootDiagnostic, sectionsOf } from "../checks/report/report.ts";
import { selectRoots } from "../checks/selection.ts";
import { Clusters } from "../project/clusters.ts";
import { EXIT } from "../support/io.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { exitStatusOf } from "./shared/diagnostics.ts";
import { printRemarks, reportAsJson } from "./shared/findings.ts";
import { COMMON_FLAGS, PINS_FLAG, WRITER_FLAGS } from "./shared/flags.ts";
import { optionsOutsideGit, PATIENCE_FLAGS, patienceOf } from "./shared/hooks.ts";
import { asUserError } from "./shared/report-error.ts";
import { syncRoot } from "./shared/sync-root.ts";
import { Terminal } from "./shared/terminal.ts";
import { mentionInterrupted } from "./shared/writing.ts";

function needsEdit(report: Report): boolean {
  return report.some(({ severity, code }) => severity === "problem" || code === "file-node-down");
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("name", {
        choices: ["sync-nodes"],
        demandOption: true,
        describe: "Runs as `sync-nodes --config-only`",
      })
      .positional("paths", { type: "string", array: true, describe: "Work in the root modules that use these files" })
      .options({
        pins: PINS_FLAG,
        ...PATIENCE_FLAGS,
        "dry-run": WRITER_FLAGS["dry-run"],
        ...COMMON_FLAGS,
      })
      .example("$0 hook sync-nodes main.tf", "Follow moved guests in the configuration, if the cluster is within reach")
      .epilogue("It exits 2 after an edit, so that the commit stops and the edit can be added to it."),

  async run(flags, io, argv) {
    const terminal = new Terminal(io, flags.json);
    const options = optionsOutsideGit(flags, io, argv);
    const roots = comparable(selectRoots(options, flags.paths ?? []));
    // Only the look is timed. Once the cluster has answered, a write is never cut short.
    const looks = await checkDrift(roots, patienceOf(flags));
    // A root module that needs no edit is not written to, so nothing would settle it before the commit.
    for (const { directory } of roots.filter((_, index) => !needsEdit(looks[index] as Report)))
      mentionInterrupted(directory, terminal);
    const clusters = new Clusters(options);
    const results: { directory: string; needsPerson: boolean; json: object }[] = [];
    const failures: RootDiagnostic[] = [];
    for (const root of roots.filter((_, index) => needsEdit(looks[index] as Report))) {
      const directory = terminal.nameOf(root.directory);
      terminal.root = root.directory;
      if (directory !== ".") terminal.print({ text: `== ${directory}`, style: "bold" });
      try {
        const { status, json } = await syncRoot(
          root,
          { pins: flags.pins, dryRun: flags.dryRun, configOnly: true },
          clusters,
          terminal,
        );
        results.push({
          directory,
          needsPerson: status !== EXIT.done || ("outcome" in json && json.outcome !== "nothing"),
          json,
        });
      } catch (error) {
        failures.push({ ...asUserError(error).diagnostic, root: root.directory });
      }
    }
    const remarks = sectionsOf([...looks.flat(), ...failures].map((each) => terminal.runnable(each, each.root)));
    printRemarks(terminal, remarks);
    if (results.length + remarks.notes.length + remarks.errors.length === 0)
      terminal.print(
        `Nothing to change in ${counted(roots.length, "root module")} with guests. Only their nodes were compared.`,
      );
    const { notes, errors } = reportAsJson(terminal, remarks);
    terminal.json({ roots: results.map(({ directory, json }) => ({ directory, ...json })), notes, errors });
    return (
      exitStatusOf(remarks.errors) || (results.some(({ needsPerson }) => needsPerson) ? EXIT.needsPerson : EXIT.done)
    );
  },
});
