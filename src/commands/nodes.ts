import { askNodes } from "../placement/ask.ts";
import { shortlist, type Verdict } from "../placement/eligibility.ts";
import { soleConnection } from "../project/sole-connection.ts";
import { PveClient } from "../pve/client.ts";
import { type Cluster, splitList } from "../pve/cluster.ts";
import { UserError } from "../support/errors.ts";
import { MIB } from "../support/files.ts";
import { EXIT } from "../support/io.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS, projectOptions, repeatableFlag, textFlag } from "./shared/flags.ts";
import { type Cell, Terminal } from "./shared/terminal.ts";

const FILTERS = "Filters:";

/** Templates do not count, since they never run. */
function guestsOn({ guests }: Cluster, name: string): number {
  return [...guests.values()].filter(({ node, template }) => node === name && !template).length;
}

function asRow(cluster: Cluster, { node, freeMb, objection }: Verdict, best: string | undefined): Cell[] {
  const gib = (mib: number): string => (mib / 1024).toFixed(1);
  return [
    node.name,
    node.load === undefined ? "-" : `${Math.round(node.load * 100)}%`,
    node.memory && freeMb !== undefined ? `${gib(freeMb)} of ${gib(node.memory.total / MIB)} GiB` : "-",
    String(guestsOn(cluster, node.name)),
    objection
      ? { text: `no: ${objection}`, style: "yellow" }
      : { text: node.name === best ? "yes, best" : "yes", style: "green" },
  ];
}

function asJson(cluster: Cluster, { node, freeMb, priority, objection }: Verdict): object {
  return {
    name: node.name,
    online: node.online,
    maintenance: node.maintenance,
    load: node.load ?? null,
    freeMemoryMb: freeMb ?? null,
    totalMemoryMb: node.memory ? Math.floor(node.memory.total / MIB) : null,
    guests: guestsOn(cluster, node.name),
    priority: priority ?? null,
    eligible: !objection,
    reason: objection ?? null,
  };
}

function listOf(flag: string, values: readonly string[] | undefined): string[] | undefined {
  const items = values?.flatMap(splitList);
  if (items?.length === 0) throw new UserError(`--${flag} is empty`, "Give it a value, or leave it out.");
  return items;
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .options({
        best: { type: "boolean", describe: "Print only the best node's name", conflicts: "json" },
        candidates: repeatableFlag("Only these nodes, separated by commas", FILTERS),
        group: textFlag("Follow this HA group or node-affinity rule", FILTERS),
        storage: repeatableFlag("Only nodes that have this storage active", FILTERS),
        "min-free-memory-mb": {
          type: "number",
          requiresArg: true,
          describe: "Only nodes with this many MiB free",
          group: FILTERS,
        },
        ...COMMON_FLAGS,
      })
      .example("$0 nodes --storage ceph", "See which nodes could take a guest on ceph")
      .example("node=$($0 nodes --best --group fast)", "Pick one in a script"),

  async run(flags, io, argv) {
    const { group, minFreeMemoryMb } = flags;
    const [candidates, storage] = [listOf("candidates", flags.candidates), listOf("storage", flags.storage)];
    if (minFreeMemoryMb !== undefined && !(minFreeMemoryMb >= 0)) {
      throw new UserError("--min-free-memory-mb takes a number of MiB", "For 4 GiB, give 4096.");
    }
    const client = new PveClient(soleConnection(projectOptions(flags, io, argv)), { env: io.env });
    const { cluster, verdicts } = await askNodes(client, { candidates, group, storage, minFreeMemoryMb });
    const terminal = new Terminal(io, flags.json);
    if (flags.best) {
      terminal.print(shortlist(verdicts)[0].node.name);
      return EXIT.done;
    }
    const best = verdicts.some(({ objection }) => !objection) ? shortlist(verdicts)[0].node.name : undefined;
    if (terminal.isJson) terminal.json({ best: best ?? null, nodes: verdicts.map((each) => asJson(cluster, each)) });
    else
      terminal.table(
        ["NODE", "LOAD", "FREE MEMORY", "GUESTS", "ELIGIBLE"],
        verdicts.map((each) => asRow(cluster, each, best)),
      );
    return best === undefined ? EXIT.needsPerson : EXIT.done;
  },
});
