import type { ArgumentsCamelCase, InferredOptionTypes, Options } from "yargs";
import { type Import, planAttach } from "../importer/attach.ts";
import { assertCanRequire, chooseProviderBlock, openProject, providersAtHand } from "../importer/chosen-provider.ts";
import { planGenerate } from "../importer/generate.ts";
import { planInto } from "../importer/into/into.ts";
import { matchNamed } from "../importer/named-match.ts";
import { importFile } from "../importer/new-files.ts";
import { parseSelection, type Selection } from "../importer/selection.ts";
import { updatesIn } from "../importer/temporary-module.ts";
import { findUnmanaged, type Skipped } from "../importer/unmanaged.ts";
import { matchAbsent } from "../project/absent.ts";
import { Clusters } from "../project/clusters.ts";
import { destinationOf, Project } from "../project/project.ts";
import { attachment } from "../project/reattach.ts";
import { soleConnection } from "../project/sole-connection.ts";
import { PROVIDERS } from "../providers/registry.ts";
import { mention, command as program, tfpx } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import type { Io } from "../support/io.ts";
import { Binary } from "../terraform/binary.ts";
import { defineCommand } from "./command.ts";
import { conclude, diagnosticsAsJson, exitStatusOf, printDiagnostics } from "./shared/diagnostics.ts";
import {
  COMMON_FLAGS,
  PINS_FLAG,
  projectOptions,
  repeatableFlag,
  textFlag,
  WRITER_FLAGS,
  type WriterFlags,
} from "./shared/flags.ts";
import {
  guestAsJson,
  importedAsJson,
  printImported,
  printSkipped,
  printUnmanaged,
  skippedAsJson,
} from "./shared/import-report.ts";
import { progressBar, Terminal } from "./shared/terminal.ts";
import { mentionInterrupted, previewAndWrite, settleInterrupted, type Writer } from "./shared/writing.ts";

const [SELECTING, NEW, EXISTING] = ["Selecting guests:", "Writing new blocks:", "Attaching to blocks that exist:"];
const ENTRIES = "Adding entries to a block that exists:";
const ONLY_FOR_NEW = ["name", "tag", "pool", "node", "all", "templates", "provider", "alias", "file"];

const FLAGS = {
  vmid: repeatableFlag("VMIDs and ranges, such as 101,200-210", SELECTING),
  name: repeatableFlag("A name, with * and ? as wildcards", SELECTING),
  tag: repeatableFlag("Guests with this tag", SELECTING),
  pool: repeatableFlag("Guests in this pool", SELECTING),
  node: repeatableFlag("Guests on this node", SELECTING),
  all: { type: "boolean", describe: "Every guest that this state does not manage", group: SELECTING },
  templates: { type: "boolean", describe: "Include templates", group: SELECTING },
  provider: {
    ...textFlag("The provider, where the directory does not tell", NEW),
    get choices(): string[] {
      return PROVIDERS.map(({ name }) => name);
    },
  },
  alias: textFlag("Use the provider block with this alias", NEW),
  file: textFlag("Add the blocks to this file instead of imported.tf", NEW),
  into: {
    ...textFlag("Add the guests to the for_each of this resource or module call", ENTRIES),
    conflicts: ["provider", "alias", "file", "to", "missing"],
  },
  like: { ...textFlag("Copy what the cluster cannot tell from the entry with this key", ENTRIES), implies: "into" },
  "allow-changes": {
    type: "boolean",
    describe: "Import even if the next apply updates settings that the block cannot express",
    group: ENTRIES,
    implies: "into",
  },
  pins: { ...PINS_FLAG, describe: "Pin what an entry cannot express; --no-pins declines instead", group: ENTRIES },
  to: { ...textFlag("Attach the guest of --vmid to this address", EXISTING), conflicts: ONLY_FOR_NEW },
  missing: {
    type: "boolean",
    describe: "Attach every instance that is in the configuration and on the cluster, but not in state",
    group: EXISTING,
    conflicts: [...ONLY_FOR_NEW, "vmid", "to"],
  },
  "allow-side-effects": {
    type: "boolean",
    describe: "Go ahead even if the edit changes or creates other resources",
    group: EXISTING,
  },
} satisfies Record<string, Options>;

type Flags = ArgumentsCamelCase<InferredOptionTypes<typeof FLAGS>> & WriterFlags;

interface Planned extends Import {
  readonly skipped?: readonly Skipped[];
  readonly needsInit?: boolean;
}

async function list(flags: Flags, { options, destination, terminal }: Writer, clusters: Clusters): Promise<number> {
  mentionInterrupted(options.directory, terminal);
  const project = openProject(options, await destination.store.read());
  const target = (flags.provider || providersAtHand(project).length === 1) && chooseProviderBlock(project, flags);
  const where = await clusters.read(
    target ? project.connectionOf(target.provider, target.block) : soleConnection(options),
  );
  const { guests, skipped, diagnostics } = await findUnmanaged(project, clusters, where, undefined, !!flags.templates);
  if (!terminal.isJson) {
    printUnmanaged(terminal, guests);
    printSkipped(terminal, skipped);
    printDiagnostics(terminal, diagnostics);
  }
  terminal.json({
    guests: guests.map(guestAsJson),
    skipped: skipped.map(skippedAsJson),
    ...diagnosticsAsJson(terminal, diagnostics),
  });
  return exitStatusOf(diagnostics);
}

async function generate(
  flags: Flags,
  selection: Selection,
  writer: Writer,
  clusters: Clusters,
  io: Io,
): Promise<Planned> {
  const project = openProject(writer.options, await writer.destination.store.read());
  const [target, file] = [chooseProviderBlock(project, flags), importFile(project, flags.file)];
  const [unreadable] = project.configuration.root.definition.unreadable;
  // It may hold a block for any guest, under any name.
  if (unreadable) throw unreadable.error;
  if (!target.isRequired) assertCanRequire(project, target);
  if (!target.isRequired && (flags.verify || flags.out))
    throw new UserError(
      `--${flags.out ? "out" : "verify"} needs a root module that already requires the provider`,
      "Leave it out, or use --dry-run.",
    );
  const where = await clusters.read(project.connectionOf(target.provider, target.block));
  const { guests, skipped, diagnostics } = await findUnmanaged(project, clusters, where, selection, !!flags.templates);
  const planned = await planGenerate(
    { project, target, where, file, onProgress: progressBar(io, "Reading guests") },
    guests,
  );
  return { ...planned, skipped, diagnostics: [...diagnostics, ...planned.diagnostics], needsInit: !target.isRequired };
}

async function attach(flags: Flags, { options, destination }: Writer, clusters: Clusters): Promise<Planned> {
  const vmid = flags.vmid?.join() ?? "";
  if (flags.to !== undefined && !/^\d+$/.test(vmid))
    throw new UserError("--to attaches one guest", "Name it with --vmid N.");
  const project = await Project.open(options, destination);
  const found =
    flags.to === undefined
      ? await matchAbsent(project, clusters)
      : await matchNamed(project, clusters, Number(vmid), flags.to);
  const rerun = flags.to === undefined ? tfpx("import", "--missing") : attachment(Number(vmid), flags.to);
  const planned = await planAttach(project, found.matches, !!flags.allowSideEffects, rerun);
  // What `status` only mentions is here a guest that may have been left behind.
  return {
    ...planned,
    diagnostics: [
      ...found.diagnostics.map((each) =>
        each.code === "cluster-not-asked" ? { ...each, severity: "problem" as const } : each,
      ),
      ...planned.diagnostics,
    ],
  };
}

async function carryOut(
  { change, imported, skipped = [], diagnostics: found, needsInit }: Planned,
  writer: Writer,
): Promise<number> {
  const { terminal } = writer;
  printImported(terminal, imported);
  const delivery = await previewAndWrite(change, { ...writer, inspect: (plan) => updatesIn(plan, imported) });
  const diagnostics = [...found, ...delivery.diagnostics];
  printSkipped(terminal, skipped);
  if (delivery.outcome === "nothing")
    terminal.print(exitStatusOf(diagnostics) ? "Nothing was changed." : "Nothing to import.");
  if (delivery.outcome === "written") {
    const [init, apply] = ["init", "apply"].map((word) => mention(program(new Binary(writer.options).name, word)));
    if (needsInit) terminal.print(`Run ${init}, with the provider's credentials in the environment.`);
    if (imported.some(({ method, memberships }) => method === "import-block" || memberships?.length))
      terminal.print(`${apply} carries out the import blocks. It writes nothing to the cluster for them.`);
  }
  return conclude(terminal, diagnostics, {
    ...delivery.json,
    imported: imported.map(importedAsJson),
    skipped: skipped.map(skippedAsJson),
  });
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .options({ ...FLAGS, ...WRITER_FLAGS, ...COMMON_FLAGS })
      .example("$0 import", "List the guests that this state does not manage")
      .example("$0 import --tag web --verify", "Write blocks for some of them, and check with a plan")
      .example(`$0 import --all --provider ${PROVIDERS[0]?.name}`, "Start a root module in an empty directory")
      .example("$0 import --vmid 105 --into module.vms", "Add a guest to a for_each map or an inventory file")
      .example("$0 import --vmid 201 --to module.dns.TYPE.NAME", "Attach a guest to its block")
      .example("$0 import --missing", "Rebuild a lost state"),

  async run(flags, io, argv) {
    const [options, selection] = [projectOptions(flags, io, argv), parseSelection(flags)];
    const [terminal, clusters] = [new Terminal(io, flags.json), new Clusters(io)];
    const isAttaching = flags.missing || flags.to !== undefined;
    const writer = {
      flags,
      options,
      terminal,
      destination: destinationOf({ ...options, mayCreate: isAttaching || !!selection }),
    };
    const { into } = flags;
    if (into !== undefined && !selection)
      throw new UserError("--into needs guests", "Select them with --vmid, --name, --tag, --pool, --node or --all.");
    if (!selection && !isAttaching) return list(flags, writer, clusters);
    await settleInterrupted(writer);
    if (into !== undefined && selection) {
      const project = await Project.open(options, writer.destination);
      return carryOut(await planInto(project, clusters, selection, { ...flags, into }), writer);
    }
    const planned =
      selection && !isAttaching ? generate(flags, selection, writer, clusters, io) : attach(flags, writer, clusters);
    return carryOut(await planned, writer);
  },
});
