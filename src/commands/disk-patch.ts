import { DISKS } from "../drift/disks/adopt.ts";
import { ONLY_DISKS } from "../drift/disks/explain.ts";
import { destinationOf } from "../project/project.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS, WRITER_FLAGS } from "./shared/flags.ts";
import { ADDRESSES, forEachRoot, observeOptions, SURVEY_FLAGS } from "./shared/roots.ts";
import { type Sync, syncFields } from "./shared/sync-root.ts";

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
      .example("$0 disk patch module.db --out disks.json", "Save the change for one module, for review"),

  run(flags, io, argv) {
    const sync: Sync = {
      kinds: [DISKS],
      options: {
        prefersCluster: flags.prefer === "cluster",
        stateOnly: flags.stateOnly,
        adoptsForeign: flags.adoptForeign,
      },
      key: "adopted",
      nothingToDo: (checked) => `Nothing to adopt: ${checked} checked. ${ONLY_DISKS}`,
    };
    return forEachRoot(flags, io, argv, (options, terminal, clusters) =>
      syncFields(
        { flags, options, terminal, destination: destinationOf(options) },
        clusters,
        observeOptions(flags, io),
        sync,
      ),
    );
  },
});
