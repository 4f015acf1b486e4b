import { text } from "node:stream/consumers";
import { askLocate, askNodes, askPlace } from "../placement/ask.ts";
import { shortlist } from "../placement/eligibility.ts";
import { parseLocateQuery, parseNodesQuery, parsePlaceQuery } from "../placement/query.ts";
import type { ProjectOptions } from "../project/project.ts";
import {
  type ConnectionFlags,
  MissingSettingError,
  type ResolvedConnection,
  resolveConnection,
} from "../providers/connection/resolve.ts";
import { PveClient } from "../pve/client.ts";
import { EXIT, type Io } from "../support/io.ts";
import { oneLine, printableJson } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS, projectOptions } from "./shared/flags.ts";

type Connect = (fromQuery: ConnectionFlags) => Promise<PveClient>;
type Program = (input: string, connect: Connect, io: Io) => Promise<Record<string, string>>;

const PROGRAMS: Readonly<Record<string, Program>> = {
  async nodes(input: string, connect: Connect): Promise<Record<string, string>> {
    const { connection, question } = parseNodesQuery(input);
    const { verdicts } = await askNodes(await connect(connection), question);
    const names = verdicts.filter(({ objection }) => !objection).map(({ node }) => node.name);
    return { nodes: JSON.stringify(names), best: shortlist(verdicts)[0].node.name, count: String(names.length) };
  },
  async place(input: string, connect: Connect, io: Io): Promise<Record<string, string>> {
    const { connection, question, waitSeconds, warningsKey } = parsePlaceQuery(input);
    const { nodes, warnings } = await askPlace(await connect(connection), question, waitSeconds);
    for (const warning of warnings) io.stderr.write(`Warning: ${oneLine(warning)}\n`);
    return Object.fromEntries(warningsKey === undefined ? nodes : [...nodes, [warningsKey, warnings.join("\n")]]);
  },
  async locate(input: string, connect: Connect): Promise<Record<string, string>> {
    const { connection, question } = parseLocateQuery(input);
    const { vmid, node, name = "", type } = await askLocate(await connect(connection), question);
    return { vmid: String(vmid), node, name, type };
  },
};

/** This runs on every plan, so the HCL parser is loaded only if the provider block is needed. */
async function connectionFor(options: ProjectOptions): Promise<ResolvedConnection> {
  try {
    return resolveConnection({ flags: options.connection, env: options.env, cwd: options.cwd });
  } catch (error) {
    if (!(error instanceof MissingSettingError)) throw error;
    return (await import("../project/sole-connection.ts")).soleConnection(options, { isInsidePlan: true });
  }
}

async function answer(program: Program, options: ProjectOptions, io: Io): Promise<number> {
  const connect: Connect = async (fromQuery) => {
    const given = Object.entries(fromQuery).filter(([, value]) => value !== undefined);
    const connection = { ...options.connection, ...Object.fromEntries(given) };
    return new PveClient(await connectionFor({ ...options, connection }), { env: io.env });
  };
  const result = await program(io.stdin.isTTY ? "" : await text(io.stdin), connect, io);
  io.stdout.write(`${printableJson(result)}\n`);
  return EXIT.done;
}

const { json: _json, ...FLAGS } = COMMON_FLAGS;

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("program", {
        choices: Object.keys(PROGRAMS),
        demandOption: true,
        describe: "Reads its query as JSON on stdin",
      })
      .options(FLAGS)
      .example(`echo '{"storage":"ceph"}' | $0 external nodes`, "List the eligible nodes")
      .example(`echo '{"name":"debian"}' | $0 external locate`, "Find a clone source")
      .example("$0 init placement", "Copy the modules that call place and locate"),

  run: (flags, io, argv) => answer(PROGRAMS[flags.program] as Program, projectOptions(flags, io, argv), io),

  runDirectly([name = "", ...rest]: readonly string[], io: Io): Promise<number> | undefined {
    const program = rest.length === 0 && Object.hasOwn(PROGRAMS, name) ? PROGRAMS[name] : undefined;
    return program && answer(program, projectOptions({}, io, []), io);
  },
});
