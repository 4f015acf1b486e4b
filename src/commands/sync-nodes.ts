import { UserError } from "../support/errors.ts";
import { openState } from "../terraform/open-state.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS, PINS_FLAG, repeatableFlag, WRITER_FLAGS } from "./shared/flags.ts";
import { ADDRESSES, forEachRoot, SURVEY_FLAGS } from "./shared/roots.ts";

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({
        prefer: {
          choices: ["cluster"],
          requiresArg: true,
          describe: "Follow the cluster even where the configuration names another node",
        },
        "config-only": { type: "boolean", describe: "Leave state alone, for an edit that awaits review" },
        float: {
          type: "boolean",
          describe: "Let the cluster place these guests from now on, so that a move changes no file",
          conflicts: ["prefer", "unpin"],
        },
        pins: PINS_FLAG,
        unpin: {
          ...repeatableFlag("Remove this guest's pin, and do nothing else"),
          conflicts: ["prefer", "recursive"],
        },
        "allow-side-effects": { type: "boolean", describe: "Go ahead even if another resource reads the guest's node" },
        ...SURVEY_FLAGS,
        ...WRITER_FLAGS,
        ...COMMON_FLAGS,
      })
      .example("$0 sync-nodes --dry-run", "Show what would change")
      .example("$0 sync-nodes --wait 180 --verify", "Wait for a failover to end, follow it, and check with a plan")
      .example("$0 sync-nodes --float module.web", "Let one module's guests move without a commit")
      .example("$0 sync-nodes module.web --out moves.json", "Save the change for one module, for review"),

  run(flags, io, argv) {
    if (flags.unpin && flags.addresses?.length)
      throw new UserError("--unpin does nothing else", "Repeat --unpin for each address.");

    return forEachRoot(flags, io, argv, async (options, terminal, clusters) => {
      // The binary pulls while the rest of tfpx loads.
      const store = openState(options).pullEarly();
      const [{ syncRoot }] = await Promise.all([import("./shared/sync-root.ts"), import("../pve/transport/pool.ts")]);
      return syncRoot(options, flags, clusters, terminal, store);
    });
  },
});
