import { ONLY_DISKS } from "../drift/disks/explain.ts";
import { isAdoptable, planPatch } from "../drift/disks/patch.ts";
import { plannedDiskFaults } from "../drift/disks/planned.ts";
import { Clusters } from "../project/clusters.ts";
import { destinationOf, Project } from "../project/project.ts";
import { UserError } from "../support/errors.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { diagnosticsAsJson, exitStatusOf, printDiagnostics } from "./shared/diagnostics.ts";
import { ADDRESSES, adoptionAsJson, describeAdoption, noticesOf, survey } from "./shared/disks.ts";
import { COMMON_FLAGS, projectOptions, WRITER_FLAGS } from "./shared/flags.ts";
import { forEachRoot, SURVEY_FLAGS } from "./shared/roots.ts";
import { Terminal } from "./shared/terminal.ts";
import { previewAndWrite, settleInterrupted } from "./shared/writing.ts";

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({
        "state-only": { type: "boolean", describe: "Edit no file, because the blocks are written already" },
        prefer: {
          choices: ["cluster"],
          requiresArg: true,
          conflicts: "state-only",
          describe: "Follow the cluster even where the configuration changed too",
        },
        "adopt-foreign": {
          type: "boolean",
          conflicts: "state-only",
          describe: "Also adopt volumes that another VMID owns, such as a CSI driver's",
        },
        ...SURVEY_FLAGS,
        ...WRITER_FLAGS,
        ...COMMON_FLAGS,
      })
      .example("$0 disk patch --dry-run", "Show the blocks and state entries that would be written")
      .example("$0 disk patch --verify", "Write them, and check with a plan")
      .example("$0 disk patch module.db --out disks.json", "Save the patch for one module, for review"),

  run(flags, io, argv) {
    if (flags.recursive && flags.out)
      throw new UserError("--out saves the change of one root module", "Leave out --recursive, or use --dry-run.");
    const terminal = new Terminal(io, flags.json);
    const clusters = new Clusters(io);
    const preferences = { prefersCluster: flags.prefer === "cluster", adoptsForeign: !!flags.adoptForeign };
    return forEachRoot(projectOptions(flags, io, argv), flags, terminal, async (options) => {
      const writer = { flags, options, terminal, destination: destinationOf(options) };
      await settleInterrupted(writer);
      const project = await Project.open(options, writer.destination);
      const { comparisons, unread, warnings } = await survey(project, clusters, flags, io);
      const patch = await planPatch(project, comparisons, (each) => !flags.stateOnly && isAdoptable(each, preferences));

      if (patch.adoptions.length > 0) terminal.print(`${patch.adoptions.map(describeAdoption).join("\n")}\n`);
      const concerned = new Set(patch.adoptions.map(({ address }) => address));
      const checked = patch.comparisons.filter(({ guest }) => concerned.has(guest.address));
      const delivery = await previewAndWrite(patch.change, {
        ...writer,
        inspect: (plan) => plannedDiskFaults(checked, plan),
      });
      const notices = [
        ...warnings,
        ...unread,
        ...patch.refusals,
        ...noticesOf(patch.remaining, true),
        ...delivery.notices,
      ];
      const status = exitStatusOf(notices);
      if (delivery.outcome === "nothing")
        terminal.print(
          status
            ? "Nothing was changed."
            : `Nothing to adopt: ${counted(comparisons.length, "guest")} checked. ${ONLY_DISKS}`,
        );
      printDiagnostics(terminal, notices);
      const adopted = patch.adoptions.map((adoption) => adoptionAsJson(terminal, adoption));
      return {
        status,
        json: { ...delivery.json, compared: ["disks"], adopted, ...diagnosticsAsJson(terminal, notices) },
      };
    });
  },
});
