import { existsElsewhere } from "../checks/drift/elsewhere.ts";
import { allDifferences, type Difference } from "../drift/differences.ts";
import { observe } from "../drift/engine.ts";
import { NOT_COMPARED } from "../drift/settings/explain.ts";
import { Project } from "../project/project.ts";
import { unique } from "../support/collections.ts";
import { cure, tfpx } from "../support/cure.ts";
import { EXIT } from "../support/io.ts";
import { locationOf } from "../support/location.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { curesAsJson } from "./shared/cures.ts";
import { diagnosticsAsJson, exitStatusOf, printDiagnostics } from "./shared/diagnostics.ts";
import { COMMON_FLAGS } from "./shared/flags.ts";
import { ADDRESSES, forEachRoot, observeOptions, SURVEY_FLAGS } from "./shared/roots.ts";
import type { Cell, Terminal } from "./shared/terminal.ts";
import { mentionInterrupted } from "./shared/writing.ts";

const SIDES: Readonly<Record<Difference["side"], Cell>> = {
  cluster: { text: "cluster", style: "red" },
  configuration: { text: "configuration", style: "green" },
  state: { text: "state is behind", style: "yellow" },
  conflict: { text: "both: conflict", style: "red" },
  unknown: { text: "(unknown)", style: "yellow" },
};

function locationIn(terminal: Terminal, { at }: Difference): string | null {
  return at ? terminal.shorten(locationOf(at)) : null;
}

function rowOf(terminal: Terminal, each: Difference): Cell[] {
  const { guest, name, configuration, state, cluster, isPending, inForce, side } = each;
  const live = cluster.text + (isPending ? ` (pending${inForce ? `; now ${inForce.text}` : ""})` : "");
  return [guest.address, name, configuration.text, state.text, live, SIDES[side], locationIn(terminal, each) ?? ""];
}

function asJson(terminal: Terminal, each: Difference): object {
  const { guest, setting, name, side, configuration, state, cluster, isPending, inForce } = each;
  return {
    address: guest.address,
    vmid: guest.stored.vmid,
    setting,
    name,
    side,
    configuration: configuration.value,
    state: state.value,
    cluster: cluster.value,
    pending: isPending,
    inForce: (isPending ? inForce?.value : cluster.value) ?? null,
    location: locationIn(terminal, each),
  };
}

function print(terminal: Terminal, differences: readonly Difference[], checked: number): void {
  const header = ["GUEST", "SETTING", "CONFIG", "STATE", "CLUSTER", "CHANGED IN", "WRITTEN AT"];
  if (differences.length > 0)
    terminal.table(
      header,
      differences.map((each) => rowOf(terminal, each)),
    );
  const guests = unique(differences.map(({ guest }) => guest)).length;
  const found =
    guests === 0 ? "no difference" : `${counted(differences.length, "difference")} in ${counted(guests, "guest")}`;
  terminal.print(`${counted(checked, "guest")} checked: ${found}.`);
  terminal.print({ text: NOT_COMPARED, style: "dim" });
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({ ...SURVEY_FLAGS, ...COMMON_FLAGS })
      .example("$0 diff", "Show what differs, and whether the cluster or the configuration changed")
      .example("$0 diff module.web --json", "The same for one module, for a script"),

  run(flags, io, argv) {
    return forEachRoot(flags, io, argv, async (options, terminal, clusters) => {
      mentionInterrupted(options.directory, terminal);
      const project = await Project.open(options);
      const observed = await observe(project, clusters, observeOptions(flags, io));
      const { differences, diagnostics } = await allDifferences(observed, existsElsewhere(project));
      const isForSync = differences.some(({ side }) => side === "cluster" || side === "state");
      const sync = cure`Run ${tfpx("sync", ...(flags.addresses ?? []))} to keep what changed on the cluster.`;
      if (!terminal.isJson) {
        print(terminal, differences, (await observed.configs()).reached.length);
        printDiagnostics(terminal, diagnostics);
        if (isForSync) terminal.print(`\n${terminal.words(sync)}`);
      }
      return {
        status: exitStatusOf(diagnostics) || (differences.length > 0 ? EXIT.needsPerson : EXIT.done),
        json: {
          compared: ["node", "disks", "settings"],
          differences: differences.map((each) => asJson(terminal, each)),
          cures: curesAsJson(terminal.runnable({ cures: isForSync ? [sync] : [] }).cures, options.cwd).cures,
          ...diagnosticsAsJson(terminal, diagnostics),
        },
      };
    });
  },
});
