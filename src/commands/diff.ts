import { openState } from "../terraform/open-state.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS } from "./shared/flags.ts";
import { ADDRESSES, forEachRoot, observeOptions, SURVEY_FLAGS } from "./shared/roots.ts";

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({ ...SURVEY_FLAGS, ...COMMON_FLAGS })
      .example("$0 diff", "Show what differs, and whether the cluster or the configuration changed")
      .example("$0 diff module.web --json", "The same for one module, for a script"),

  run(flags, io, argv) {
    return forEachRoot(flags, io, argv, async (options, terminal, clusters) => {
      // The binary pulls while the rest of tfpx loads.
      const store = openState(options).pullEarly();
      const [{ diffRoot }] = await Promise.all([import("./shared/diff-root.ts"), import("../pve/transport/pool.ts")]);
      return diffRoot({ options, terminal }, store, clusters, observeOptions(flags, io));
    });
  },
});
