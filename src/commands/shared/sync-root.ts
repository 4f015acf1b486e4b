import { ONLY_NODES } from "../../drift/nodes/explain.ts";
import { selectImports, survey } from "../../drift/nodes/survey.ts";
import { type Fix, planSync, type Sync } from "../../drift/nodes/sync.ts";
import { planUnpin } from "../../drift/nodes/unpin.ts";
import type { Clusters } from "../../project/clusters.ts";
import { destinationOf, Project, type ProjectOptions } from "../../project/project.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { locationOf } from "../../support/location.ts";
import { counted } from "../../support/text.ts";
import { diagnosticsAsJson, exitStatusOf, printDiagnostics } from "./diagnostics.ts";
import type { RootResult } from "./roots.ts";
import type { Terminal } from "./terminal.ts";
import { previewAndWrite, settleInterrupted, type Writer } from "./writing.ts";

export type SyncFlags = Writer["flags"] & {
  readonly addresses?: readonly string[] | undefined;
  readonly unpin?: readonly string[] | undefined;
  readonly prefer?: string | undefined;
  readonly configOnly?: boolean | undefined;
  readonly pins?: boolean | undefined;
  readonly allowSideEffects?: boolean | undefined;
  readonly wait?: number | undefined;
};

const EDITS = {
  value: "value changed",
  key: "key added",
  expression: "expression replaced",
  pin: "pinned",
  unpin: "pin removed",
};

function describeFix({ address, from, to, edit, changesState }: Fix): string {
  const how = edit ? `${EDITS[edit.kind]} at ${locationOf(edit.at)}` : changesState ? "state only" : "import id";
  return `${address}: ${from === to ? `stays on ${to}` : `${from} -> ${to}`} (${how})`;
}

function printFixes(terminal: Terminal, { fixes, droppedPins }: Sync): void {
  const lines = [...fixes.map(describeFix), ...droppedPins.map((address) => `${address}: pin removed`)];
  if (lines.length > 0) terminal.print(`${lines.join("\n")}\n`);
}

function fixAsJson(terminal: Terminal, { address, from, to, edit, changesState }: Fix): object {
  return {
    address,
    from,
    to,
    edit: edit?.kind ?? null,
    location: edit ? terminal.shorten(locationOf(edit.at)) : null,
    state: changesState,
  };
}

/** `sync-nodes` in one root module. */
export async function syncRoot(
  options: ProjectOptions,
  flags: SyncFlags,
  clusters: Clusters,
  terminal: Terminal,
): Promise<RootResult> {
  const writer = { flags, options, terminal, destination: destinationOf(options) };
  await settleInterrupted(writer);
  const project = await Project.open(options, writer.destination);
  const addresses = flags.unpin ?? flags.addresses ?? [];
  const { imports, inState } = await selectImports(project, clusters, addresses);
  const found = inState
    ? await survey(project, clusters, { addresses: inState, waitSeconds: flags.wait })
    : { drifts: [], files: [], notices: [] };
  const { configOnly = false, pins = true, allowSideEffects: allowsSideEffects = false } = flags;
  const sync = flags.unpin
    ? await planUnpin(project, found, allowsSideEffects)
    : await planSync(project, found, imports, {
        prefersCluster: flags.prefer === "cluster",
        configOnly,
        pins,
        addresses: flags.addresses ?? [],
        allowsSideEffects,
      });

  printFixes(terminal, sync);
  const delivery = await previewAndWrite(sync.change, writer);
  const notices = [...sync.notices, ...delivery.notices];
  const status = exitStatusOf(notices);
  const isStateBehind =
    configOnly && found.drifts.some(({ guest, live, problem }) => !problem && live?.node !== guest.stored.node);
  if (isStateBehind)
    terminal.print(
      `State was left alone. Run ${mention(tfpx("sync-nodes"))} after the merge, and before the next apply.`,
    );
  else if (delivery.outcome === "nothing")
    terminal.print(
      status
        ? "Nothing was changed."
        : `Nothing to do: ${counted(found.drifts.length, "guest")} checked. ${ONLY_NODES}`,
    );
  printDiagnostics(terminal, notices);
  const fixes = sync.fixes.map((fix) => fixAsJson(terminal, fix));
  return {
    status,
    json: {
      ...delivery.json,
      compared: ["node"],
      fixes,
      unpinned: sync.droppedPins,
      ...diagnosticsAsJson(terminal, notices),
    },
  };
}
