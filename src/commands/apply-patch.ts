import { resolve } from "node:path";
import type { ChangeSet } from "../changes/change-set.ts";
import { loadChange } from "../changes/saved.ts";
import { DISKS } from "../drift/disks/adopt.ts";
import { recheck } from "../drift/engine.ts";
import { NODES } from "../drift/nodes/adopt.ts";
import { settingsKind } from "../drift/settings/adopt.ts";
import { isRelink, recheckLinks } from "../importer/relink/recheck.ts";
import { Clusters } from "../project/clusters.ts";
import { editContextOf } from "../project/neighbours.ts";
import { destinationOf, Project } from "../project/project.ts";
import { describeHarm, proveChange } from "../rewrite/proof.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { EXIT } from "../support/io.ts";
import type { StateStore } from "../terraform/state-store.ts";
import { defineCommand } from "./command.ts";
import { conclude, exitStatusOf } from "./shared/diagnostics.ts";
import { COMMON_FLAGS, projectOptions, WRITER_FLAGS } from "./shared/flags.ts";
import { Terminal } from "./shared/terminal.ts";
import { assertUndoIsSafe } from "./shared/undo-proof.ts";
import { previewAndWrite, settleInterrupted } from "./shared/writing.ts";

/** The files that a change edits are as it expects by now, but any other may have changed, and so may the cluster. */
async function objectionsTo(
  change: ChangeSet,
  project: Project,
  clusters: Clusters,
  store: StateStore,
): Promise<Diagnostic[]> {
  if (change.undoes) return [];
  const harms = change.files.length > 0 ? proveChange(await editContextOf(project), change) : [];
  if (harms.length === 0 && isRelink(change)) return recheckLinks(project, await store.document(), clusters, change);
  if (harms.length === 0) return recheck(project, clusters, change, [NODES, DISKS, settingsKind()]);
  const nextStep = "Pass the variables that it was saved with, or run the command that saved it again.";
  return [problem("proof-failed", undefined, `the saved change is no longer safe: ${describeHarm(harms)}`, nextStep)];
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("file", { type: "string", demandOption: true, describe: "A change saved with --out" })
      .options({ ...WRITER_FLAGS, ...COMMON_FLAGS })
      .example("$0 apply-patch moves.json", "Prove the change again, and make it")
      .example("$0 apply-patch moves.json --dry-run", "Read it as a diff"),

  async run(flags, io, argv) {
    const options = projectOptions(flags, io, argv);
    const terminal = new Terminal(io, flags.json);
    const writer = { flags, options, terminal, destination: destinationOf(options) };
    await settleInterrupted(writer);
    const change = await loadChange(resolve(options.directory, flags.file), writer.destination);
    if (change.undoes) await assertUndoIsSafe(change, options);
    const project = await Project.open(options, writer.destination);
    const objections = await objectionsTo(change, project, new Clusters(io), writer.destination.store);
    const isRefused = exitStatusOf(objections) !== EXIT.done;
    const delivery = await previewAndWrite(isRefused ? { ...change, files: [], state: [] } : change, writer);
    const diagnostics = [...objections, ...delivery.diagnostics];
    if (isRefused) terminal.print("Nothing was changed.");
    return conclude(terminal, diagnostics, delivery.json);
  },
});
