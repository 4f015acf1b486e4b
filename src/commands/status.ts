import { existsElsewhere } from "../checks/drift/elsewhere.ts";
import { observe } from "../drift/engine.ts";
import { type Drift, homeOf, isAway, isFloating } from "../drift/nodes/assess.ts";
import { type NodeStatus, nodeStatus } from "../drift/nodes/compare.ts";
import type { Configured } from "../drift/nodes/configured.ts";
import { describeForecast, describeNodes, HARMLESS } from "../drift/nodes/explain.ts";
import { mentionSettings } from "../drift/settings/mention.ts";
import { findAbsent, type Match } from "../project/absent.ts";
import { explainHeld, findHeldIn } from "../project/keeping/held.ts";
import { Project } from "../project/project.ts";
import { isOnline } from "../pve/cluster.ts";
import { cure, mention, tfpx } from "../support/cure.ts";
import { EXIT } from "../support/io.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { curesAsJson } from "./shared/cures.ts";
import { diagnosticsAsJson, exitStatusOf, printDiagnostics } from "./shared/diagnostics.ts";
import { COMMON_FLAGS } from "./shared/flags.ts";
import { ADDRESSES, forEachRoot, SURVEY_FLAGS } from "./shared/roots.ts";
import type { Cell, Terminal } from "./shared/terminal.ts";
import { mentionInterrupted } from "./shared/writing.ts";

function rowOf(drift: Drift): Cell[] {
  const { guest, configured, live, cluster, problem, forecast, condition, pinning, isIgnored } = drift;
  const node = (name: string): Cell => (isOnline(cluster, name) ? name : { text: `${name} (down)`, style: "red" });
  const mark = pinning ? " (pinned)" : isFloating(drift) ? " (floating)" : isIgnored ? " (ignored)" : "";
  const plan =
    describeForecast(forecast, condition === "deliberate") +
    (guest.state.tainted && forecast === "replace" ? " (tainted)" : "") +
    (forecast === "nothing" && configured.kind === "unknown" && !isIgnored ? ", if that value is unchanged" : "");
  return [
    guest.address,
    String(guest.stored.vmid),
    describeNodes(configured) + mark,
    guest.stored.node,
    live && !problem ? node(live.node) : { text: `(${problem?.code.replace("-", " ")})`, style: "yellow" },
    { text: plan, style: forecast === "nothing" ? "green" : HARMLESS.has(forecast) ? "yellow" : "red" },
  ];
}

function nodesAsJson(configured: Configured): string | readonly string[] | null {
  if (configured.kind !== "known") return null;
  return configured.isList ? configured.nodes : (configured.nodes[0] ?? null);
}

function guestAsJson(drift: Drift): object {
  const { guest, configured, live, problem, condition, forecast, pinning, isIgnored } = drift;
  return {
    address: guest.address,
    vmid: guest.stored.vmid,
    name: guest.stored.name ?? null,
    configuration: nodesAsJson(configured),
    state: guest.stored.node,
    cluster: live?.node ?? null,
    condition: condition ?? problem?.code,
    plan: forecast,
    ignored: isIgnored,
    home: nodesAsJson(homeOf(drift)),
    away: isAway(drift),
    pin: pinning ? { underneath: nodesAsJson(pinning.underneath), hidesChange: pinning.isHiding } : null,
  };
}

function missingAsJson({ instance, guest }: Match): object {
  return { address: instance.address, vmid: guest.vmid, name: guest.name ?? null, cluster: guest.node };
}

const TABLE_SCOPE = `This table has only nodes. ${mention(tfpx("diff"))} shows disks and settings too.`;
const SYNC = cure`Run ${tfpx("sync-nodes")} before you apply.`;

function printAway(terminal: Terminal, away: readonly Drift[]): void {
  if (away.length === 0) return;
  terminal.print(`\n${counted(away.length, "guest")} away from home:`);
  for (const drift of away)
    terminal.print(`  ${drift.guest.address} is on ${drift.live?.node}; its home is ${describeNodes(homeOf(drift))}`);
  terminal.print(`${mention(tfpx("push-nodes", "--home"))} brings guests back once their homes are up.`);
}

function print(terminal: Terminal, { drifts, repairable, diagnostics }: NodeStatus, isSurveyed: boolean): void {
  if (drifts.length === 0)
    terminal.print(
      isSurveyed ? "The state holds no guest of a type that tfpx knows." : "The state holds none of these.",
    );
  else terminal.table(["GUEST", "VMID", "CONFIG", "STATE", "CLUSTER", "PLAN WOULD"], drifts.map(rowOf));
  if (drifts.length > 0) terminal.print({ text: TABLE_SCOPE, style: "dim" });
  printAway(terminal, drifts.filter(isAway));
  printDiagnostics(terminal, diagnostics);
  if (repairable.length > 0) terminal.print(`\n${counted(repairable.length, "guest")} moved. ${terminal.words(SYNC)}`);
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("addresses", ADDRESSES)
      .options({ ...SURVEY_FLAGS, ...COMMON_FLAGS })
      .example("$0 status", "Compare this root module with its cluster")
      .example("$0 status --recursive --json", "The same for every root module below, for a script"),

  run(flags, io, argv) {
    return forEachRoot(flags, io, argv, async (options, terminal, clusters) => {
      mentionInterrupted(options.directory, terminal);
      const project = await Project.open(options);
      const held = explainHeld(await findHeldIn(project, clusters));
      const missing = await findAbsent(project, clusters, flags.addresses ?? []);
      const addresses = missing.addressesInState;
      const observed = addresses && (await observe(project, clusters, { addresses, waitSeconds: flags.wait }));
      const found = observed && (await nodeStatus(observed, existsElsewhere(project)));
      const settings = observed ? await mentionSettings(observed) : [];
      const status = {
        drifts: [],
        repairable: [],
        ...found,
        diagnostics: [...(found?.diagnostics ?? []), ...missing.diagnostics, ...settings, ...held],
      };
      if (!terminal.isJson) print(terminal, status, !!found);
      return {
        status: status.repairable.length > 0 ? EXIT.needsPerson : exitStatusOf(status.diagnostics),
        json: {
          compared: ["node"],
          guests: status.drifts.map(guestAsJson),
          cures: curesAsJson(
            terminal.runnable({ cures: status.repairable.length > 0 ? [SYNC] : [] }).cures,
            options.cwd,
          ).cures,
          missing: missing.matches.map(missingAsJson),
          ...diagnosticsAsJson(terminal, status.diagnostics),
        },
      };
    });
  },
});
