import { ChangeDraft } from "../../drift/change.ts";
import {
  type AdoptOptions,
  type FieldKind,
  type Fix,
  type ObserveOptions,
  observe,
  planChange,
} from "../../drift/engine.ts";
import { NODES } from "../../drift/nodes/adopt.ts";
import { ONLY_NODES } from "../../drift/nodes/explain.ts";
import { FLOAT } from "../../drift/nodes/float.ts";
import { UNPIN } from "../../drift/nodes/unpin.ts";
import type { Clusters } from "../../project/clusters.ts";
import type { LocatedGuest } from "../../project/locate-guests.ts";
import { destinationOf, Project, type ProjectOptions } from "../../project/project.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { locationOf } from "../../support/location.ts";
import { counted } from "../../support/text.ts";
import type { StateStore } from "../../terraform/state-store.ts";
import { diagnosticsAsJson, exitStatusOf, printDiagnostics } from "./diagnostics.ts";
import type { RootResult } from "./roots.ts";
import type { Terminal } from "./terminal.ts";
import { previewAndWrite, settleInterrupted, type Writer } from "./writing.ts";

export type SyncFlags = Writer["flags"] & {
  readonly addresses?: readonly string[] | undefined;
  readonly unpin?: readonly string[] | undefined;
  readonly float?: boolean | undefined;
  readonly prefer?: string | undefined;
  readonly configOnly?: boolean | undefined;
  readonly pins?: boolean | undefined;
  readonly allowSideEffects?: boolean | undefined;
  readonly wait?: number | undefined;
};

/** A command that follows the cluster is a selection of fields, and the words for its report. */
export interface Sync {
  /** The command that brings state along after `--config-only`. */
  readonly command?: string;
  readonly kinds: readonly FieldKind[];
  readonly options: AdoptOptions;
  /** The key of the fixes in its JSON. */
  readonly key: string;
  /** For the journal, in place of each kind's own. */
  summary?(fixes: readonly Fix[]): string;
  /** What it says if all is well, given the number of guests. */
  nothingToDo(checked: string): string;
}

/** One root module from top to bottom: load, observe, compare, plan edits, write and report. */
export async function syncFields(
  writer: Writer,
  clusters: Clusters,
  selection: ObserveOptions,
  sync: Sync,
): Promise<RootResult> {
  const { terminal } = writer;
  await settleInterrupted(writer);
  const project = await Project.open(writer.options, writer.destination);
  const observed = await observe(project, clusters, selection);
  const draft = new ChangeDraft(project);
  const planned = await planChange(observed, sync.kinds, draft, sync.options);

  const lines = [
    ...planned.fixes.map(({ text }) => text),
    ...draft.droppedPins.map((address) => `${address}: pin removed`),
  ];
  if (lines.length > 0) terminal.print(`${lines.join("\n")}\n`);
  const summary = sync.summary?.(planned.fixes) ?? planned.summary;
  const written = await previewAndWrite({ ...planned.change, summary }, { ...writer, inspect: planned.inspect });
  const diagnostics = [...planned.diagnostics, ...written.diagnostics];
  const status = exitStatusOf(diagnostics);
  const hasMoved = ({ guest, live, problem }: LocatedGuest): boolean => !problem && live?.node !== guest.stored.node;
  if (sync.options.configOnly && (planned.fixes.length > 0 || observed.guests.some(hasMoved)))
    terminal.print(
      `State was left alone. Run ${mention(tfpx(sync.command ?? "sync-nodes"))} after the merge, and before the next apply.`,
    );
  else if (written.outcome === "nothing")
    terminal.print(status ? "Nothing was changed." : sync.nothingToDo(counted(observed.guests.length, "guest")));
  printDiagnostics(terminal, diagnostics);
  const fixes = planned.fixes.map(({ address, details, at }) => ({
    address,
    ...details,
    location: at ? terminal.shorten(locationOf(at)) : null,
  }));
  const json = { compared: sync.kinds.map(({ name }) => name), [sync.key]: fixes, unpinned: draft.droppedPins };
  return { status, json: { ...written.json, ...json, ...diagnosticsAsJson(terminal, diagnostics) } };
}

export function adoptOptions({ prefer, configOnly, pins, allowSideEffects }: SyncFlags): AdoptOptions {
  return { prefersCluster: prefer === "cluster", configOnly, pins, allowsSideEffects: allowSideEffects };
}

/** `sync-nodes` in one root module. */
export function syncRoot(
  options: ProjectOptions,
  flags: SyncFlags,
  clusters: Clusters,
  terminal: Terminal,
  store?: StateStore,
): Promise<RootResult> {
  const writer = { flags, options, terminal, destination: destinationOf(options, store) };
  return syncFields(
    writer,
    clusters,
    { addresses: flags.unpin ?? flags.addresses, waitSeconds: flags.wait },
    {
      kinds: [flags.unpin ? UNPIN : flags.float ? FLOAT : NODES],
      options: adoptOptions(flags),
      key: "fixes",
      nothingToDo: (checked) => `Nothing to do: ${checked} checked. ${ONLY_NODES}`,
    },
  );
}
