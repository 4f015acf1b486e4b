import yargs, { type Argv } from "yargs";
import manifest from "../../../package.json" with { type: "json" };
import { groupBy } from "../../support/collections.ts";
import { EXIT, type Io } from "../../support/io.ts";
import { printable } from "../../support/text.ts";
import type { CommandEntry, CommandTable } from "../command.ts";
import { nameOf } from "./declared.ts";
import { overview } from "./help.ts";
import { notesOnPassedFlags, type Reached, usageError } from "./misspelt.ts";

function endOfFlags(argv: readonly string[]): number {
  return argv.includes("--") ? argv.indexOf("--") : argv.length;
}

/** Terraform spells its flags with one dash, which yargs would read as a run of letters. */
function withDoubleDashes(argv: readonly string[]): string[] {
  const end = endOfFlags(argv);
  return argv.map((word, index) => (index < end && /^-[a-z][a-z-]+(=|$)/.test(word) ? `-${word}` : word));
}

/** The parser's complaint about the command line, as opposed to a failure in a command's own code. */
class Complaint extends Error {}

function complain(message: string, error?: unknown): never {
  if (error instanceof Error && error.name !== "YError") throw error;
  throw new Complaint(message);
}

export async function parseAndRun(
  words: readonly string[],
  io: Io,
  { commands, groups }: CommandTable,
): Promise<number> {
  const argv = withDoubleDashes(words);
  const reached: Reached = {};
  let run = async (): Promise<number> => EXIT.done;
  const parser = yargs()
    .scriptName("tfpx")
    .locale("en")
    .updateStrings({ "Options:": "Flags:", "Positionals:": "Arguments:" })
    .epilogue("Exit status: 0 nothing is left to do, 1 error, 2 something needs a person.")
    .parserConfiguration({ "greedy-arrays": false, "dot-notation": false, "parse-positional-numbers": false })
    .version(manifest.version)
    .alias("help", "h")
    // yargs lays out the help on every run, and wrapping it is slow.
    .wrap(argv.some((word) => /^(-h|--help|help)$/.test(word)) ? Math.min(io.stdout.columns ?? 100, 120) : null)
    .strict()
    .demandCommand(1, "no command was given")
    .fail(complain);
  const add = (to: Argv, entry: CommandEntry, group = ""): Argv =>
    to.command(
      entry.usage.slice(group.length).trim(),
      entry.summary,
      async (own) => {
        reached.entry = entry;
        return (await entry.load()).command.flags(own);
      },
      (flags) => {
        run = async (): Promise<number> => {
          const { command } = await entry.load();
          const passed = command.prepare ? argv.slice(endOfFlags(argv) + 1) : [];
          if (passed.length > 0)
            for (const note of await notesOnPassedFlags(entry, passed)) io.stderr.write(`${printable(note)}\n`);
          return command.run(flags, io, argv);
        };
      },
    );
  for (const [name, entries] of groupBy(commands, ({ usage }) => usage.split(" ")[0] ?? "")) {
    const summary = groups.get(name);
    if (!summary) for (const entry of entries) add(parser, entry);
    else {
      parser.command(name, summary, (group) => {
        reached.group = name;
        return entries
          .reduce((own, entry) => add(own, entry, name), group)
          .demandCommand(1, `${name} needs a second word`)
          .example(`$0 ${nameOf(entries[0] as CommandEntry)} --help`, "Show the flags of one of them");
      });
    }
  }
  try {
    await parser.parseAsync(argv, {}, (_error: unknown, _flags: unknown, output: string) => {
      const isOverview = !reached.entry && !reached.group && output !== manifest.version;
      if (output) io.stdout.write(`${isOverview ? overview(commands) : output}\n`);
    });
  } catch (error) {
    if (!(error instanceof Complaint || (error instanceof Error && error.name === "YError"))) throw error;
    throw await usageError(error.message, argv.slice(0, endOfFlags(argv)), reached, commands);
  }
  return run();
}
