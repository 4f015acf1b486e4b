import { Clusters } from "../project/clusters.ts";
import { UserError } from "../support/errors.ts";
import { openState } from "../terraform/open-state.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS, projectOptions, repeatableFlag, WRITER_FLAGS } from "./shared/flags.ts";
import { forEachRoot, SURVEY_FLAGS } from "./shared/roots.ts";
import { Terminal } from "./shared/terminal.ts";

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", { type: "string", array: true, describe: "Only these guests or modules" })
      .options({
        prefer: {
          choices: ["cluster"],
          requiresArg: true,
          describe: "Follow the cluster even where the configuration names another node",
        },
        "config-only": { type: "boolean", describe: "Leave state alone, for an edit that awaits review" },
        pins: {
          type: "boolean",
          default: true,
          describe: "Pin a guest that has no value of its own; --no-pins declines instead",
        },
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
      .example("$0 sync-nodes module.web --out moves.json", "Save the change for one module, for review"),

  run(flags, io, argv) {
    if (flags.recursive && flags.out)
      throw new UserError("--out saves the change of one root module", "Leave out --recursive, or use --dry-run.");
    if (flags.unpin && flags.addresses?.length)
      throw new UserError("--unpin does nothing else", "Repeat --unpin for each address.");
    const terminal = new Terminal(io, flags.json);
    const clusters = new Clusters(io);
    return forEachRoot(projectOptions(flags, io, argv), flags, terminal, async (options) => {
      // The binary pulls while the rest of tfpx loads.
      const store = openState(options).pullEarly();
      const [{ syncRoot }] = await Promise.all([import("./shared/sync-root.ts"), import("../pve/transport/pool.ts")]);
      return syncRoot(options, flags, clusters, terminal, store);
    });
  },
});
