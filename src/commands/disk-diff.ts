import { meant, UNKNOWN } from "../drift/disks/attributes.ts";
import { type Comparison, compareDisks, type SlotComparison } from "../drift/disks/compare.ts";
import { cureOf, differencesIn, explainAll, ONLY_DISKS, type SlotDifference } from "../drift/disks/explain.ts";
import { forecastOf } from "../drift/disks/forecast.ts";
import { observe } from "../drift/engine.ts";
import { Project } from "../project/project.ts";
import { bytesOf } from "../providers/disk-fields.ts";
import type { DeclaredDisk } from "../providers/schema.ts";
import { type Drive, formatDrive, notedSize, storageOf } from "../pve/drives.ts";
import { formatSize } from "../pve/sizes.ts";
import { commandLine } from "../support/cure.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { diagnosticsAsJson, exitStatusOf, printDiagnostics } from "./shared/diagnostics.ts";
import { COMMON_FLAGS } from "./shared/flags.ts";
import { ADDRESSES, forEachRoot, observeOptions, SURVEY_FLAGS } from "./shared/roots.ts";
import type { Cell, Terminal } from "./shared/terminal.ts";
import { mentionInterrupted } from "./shared/writing.ts";

interface Summary {
  readonly storage: string | null;
  readonly bytes: number | null;
}

/** With the provider's defaults for what is unset. */
function ofDeclared({ schema }: SlotComparison, disk: DeclaredDisk | undefined): Summary | null {
  if (!disk) return null;
  const [place, size] = ["placement", "size"].map((role) => {
    const field = schema.fields.find((each) => each.role === role);
    return field && meant(disk, field);
  });
  return { storage: disk.storage ?? (place && place !== UNKNOWN ? String(place) : null), bytes: bytesOf(size) ?? null };
}

function ofDrive(drive: Drive | undefined): (Summary & { readonly drive: string }) | null {
  if (!drive) return null;
  return { storage: storageOf(drive.volume) ?? null, bytes: notedSize(drive) ?? null, drive: formatDrive(drive) };
}

function brief(summary: Summary | null): string {
  return summary ? [summary.storage ?? "?", ...(summary.bytes ? [formatSize(summary.bytes)] : [])].join(" ") : "-";
}

function rowOf(comparison: Comparison, slot: SlotComparison): Cell[] {
  const { live, attached, trueBytes, differences } = slot;
  const effects = differences.flatMap((difference) => {
    const { effect = "?", alsoRestarts } = forecastOf({ comparison, slot, ...difference }) ?? {};
    return difference.side === "ignored" ? "(ignored)" : [effect, ...(alsoRestarts ? ["restart"] : [])];
  });
  return [
    comparison.guest.address,
    slot.slot || "?",
    comparison.unknownReason ? "?" : brief(ofDeclared(slot, slot.configured)),
    brief(ofDeclared(slot, slot.stored)),
    brief(ofDrive(live?.inForce)),
    live?.isPendingRemoval ? "removal" : brief(ofDrive(live?.pending)),
    trueBytes ? formatSize(trueBytes) : attached ? "?" : "-",
    effects.length > 0 ? { text: [...new Set(effects)].join(", "), style: "red" } : { text: "nothing", style: "green" },
  ];
}

/** Scripts compare this with the two plain commands. `--prefer` is never right for all guests at once. */
function cureAsJson(each: SlotDifference): string | null {
  const step = cureOf(each);
  return step ? commandLine(each.side === "conflict" ? step : { ...step, argv: step.argv.slice(0, -1) }) : null;
}

function guestAsJson(comparison: Comparison): object {
  const disks = comparison.slots.map((slot) => ({
    slot: slot.slot,
    configuration: ofDeclared(slot, slot.configured),
    state: ofDeclared(slot, slot.stored),
    inForce: ofDrive(slot.live?.inForce),
    pending: ofDrive(slot.live?.pending),
    pendingRemoval: !!slot.live?.isPendingRemoval,
    trueBytes: slot.trueBytes ?? null,
    differences: slot.differences.map((difference) => ({
      kind: difference.kind,
      argument: difference.field?.name ?? null,
      side: difference.side,
      apply: forecastOf({ comparison, slot, ...difference })?.effect ?? null,
      ...(forecastOf({ comparison, slot, ...difference })?.alsoRestarts && { alsoRestarts: true }),
      cure: cureAsJson({ comparison, slot, ...difference }),
      argv: cureOf({ comparison, slot, ...difference })?.argv ?? null,
    })),
  }));
  const { guest, live, unknownReason } = comparison;
  return { address: guest.address, vmid: live.vmid, node: live.node, configurationKnown: !unknownReason, disks };
}

/** Past this many disks, those that agree would bury the rest. */
const MOST_ROWS = 40;

function print(terminal: Terminal, comparisons: readonly Comparison[], showsAll: boolean): void {
  const all = comparisons.flatMap((comparison) => comparison.slots.map((slot) => ({ comparison, slot })));
  const differing = all.filter(({ slot }) => slot.differences.length > 0);
  const shown = showsAll || all.length <= MOST_ROWS ? all : differing;
  const header = ["GUEST", "SLOT", "CONFIG", "STATE", "IN FORCE", "PENDING", "VOLUME", "APPLY"];
  if (shown.length > 0)
    terminal.table(
      header,
      shown.map(({ comparison, slot }) => rowOf(comparison, slot)),
    );
  const verdict =
    differing.length === 0 ? "none differs" : `${differing.length} ${differing.length === 1 ? "differs" : "differ"}`;
  const hint = shown.length < all.length ? " --all lists the rest." : "";
  terminal.print(
    `${counted(all.length, "disk")} of ${counted(comparisons.length, "guest")} checked: ${verdict}.${hint}`,
  );
  terminal.print({ text: ONLY_DISKS, style: "dim" });
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({
        all: { type: "boolean", describe: `List the disks that agree even when there are more than ${MOST_ROWS}` },
        ...SURVEY_FLAGS,
        ...COMMON_FLAGS,
      })
      .example("$0 disk diff", "Compare every guest's disks, and say what the next apply would do to them")
      .example("$0 disk diff module.db --json", "The same for one module, for a script"),

  run(flags, io, argv) {
    return forEachRoot(flags, io, argv, async (options, terminal, clusters) => {
      mentionInterrupted(options.directory, terminal);
      const observed = await observe(await Project.open(options), clusters, observeOptions(flags, io));
      const { comparisons, unread, warnings } = await compareDisks(observed);
      const diagnostics = [
        ...observed.unchecked,
        ...warnings,
        ...unread,
        ...explainAll(comparisons.flatMap(differencesIn)),
      ];
      if (terminal.isJson) {
        const json = {
          compared: ["disks"],
          guests: comparisons.map(guestAsJson),
          unread: unread.map(({ address }) => address),
        };
        return { status: exitStatusOf(diagnostics), json: { ...json, ...diagnosticsAsJson(terminal, diagnostics) } };
      }
      print(terminal, comparisons, !!flags.all);
      printDiagnostics(terminal, diagnostics);
      return { status: exitStatusOf(diagnostics), json: {} };
    });
  },
});
