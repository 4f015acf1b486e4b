import { openState } from "../terraform/open-state.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS, PINS_FLAG, repeatableFlag, WRITER_FLAGS } from "./shared/flags.ts";
import { ADDRESSES, forEachRoot, observeOptions, SURVEY_FLAGS } from "./shared/roots.ts";

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({
        only: repeatableFlag("Only these, separated by commas: node, disks, or PVE's keys such as memory and net0"),
        prefer: {
          choices: ["cluster"],
          requiresArg: true,
          describe: "Follow the cluster even where the configuration changed",
        },
        "config-only": { type: "boolean", describe: "Leave state alone, for an edit that awaits review" },
        pins: PINS_FLAG,
        "allow-side-effects": { type: "boolean", describe: "Go ahead even if another resource reads what changes" },
        ...SURVEY_FLAGS,
        ...WRITER_FLAGS,
        ...COMMON_FLAGS,
      })
      .example("$0 sync --dry-run", "Show what would change")
      .example("$0 sync --verify", "Adopt all that changed on the cluster, and check with a plan")
      .example("$0 sync module.web --only memory,cores", "Adopt two settings in one module"),

  run(flags, io, argv) {
    return forEachRoot(flags, io, argv, async (options, terminal, clusters) => {
      // The binary pulls while the rest of tfpx loads.
      const store = openState(options).pullEarly();
      const [{ syncAll }] = await Promise.all([import("./shared/sync-all.ts"), import("../pve/transport/pool.ts")]);
      return syncAll({ flags, options, terminal }, store, clusters, observeOptions(flags, io));
    });
  },
});
