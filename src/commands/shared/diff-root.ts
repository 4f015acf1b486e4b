import { existsElsewhere } from "../../checks/drift/elsewhere.ts";
import { allDifferences, type Difference } from "../../drift/differences.ts";
import { type ObserveOptions, observe } from "../../drift/engine.ts";
import { NOT_COMPARED } from "../../drift/settings/explain.ts";
import type { Clusters } from "../../project/clusters.ts";
import { destinationOf, Project, type ProjectOptions } from "../../project/project.ts";
import { unique } from "../../support/collections.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { EXIT } from "../../support/io.ts";
import { locationOf } from "../../support/location.ts";
import { counted } from "../../support/text.ts";
import type { StateStore } from "../../terraform/state-store.ts";
import { curesAsJson } from "./cures.ts";
import { diagnosticsAsJson, exitStatusOf, printDiagnostics } from "./diagnostics.ts";
import type { RootResult } from "./roots.ts";
import type { Cell, Terminal } from "./terminal.ts";
import { mentionInterrupted } from "./writing.ts";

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

/** `diff` in one root module. */
export async function diffRoot(
  { options, terminal }: { readonly options: ProjectOptions; readonly terminal: Terminal },
  store: StateStore,
  clusters: Clusters,
  selection: ObserveOptions,
): Promise<RootResult> {
  mentionInterrupted(options.directory, terminal);
  const project = await Project.open(options, destinationOf(options, store));
  const observed = await observe(project, clusters, selection);
  const { differences, diagnostics } = await allDifferences(observed, existsElsewhere(project));
  const isForSync = differences.some(({ side }) => side === "cluster" || side === "state");
  const sync = cure`Run ${tfpx("sync", ...(selection.addresses ?? []))} to keep what changed on the cluster.`;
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
}
