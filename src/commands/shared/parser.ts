import yargs, { type Argv } from "yargs";
import manifest from "../../../package.json" with { type: "json" };
import { groupBy } from "../../support/collections.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { UserError } from "../../support/errors.ts";
import { EXIT, type Io } from "../../support/io.ts";
import type { CommandEntry, CommandTable } from "../command.ts";

/** Terraform spells its flags with one dash, which yargs would read as a run of letters. */
function withDoubleDashes(argv: readonly string[]): string[] {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  return argv.map((word, index) => (index < end && /^-[a-z][a-z-]+(=|$)/.test(word) ? `-${word}` : word));
}

function rejectUsage(message: string, error?: unknown): never {
  if (error instanceof Error && error.name !== "YError") throw error;
  throw new UserError(
    message,
    `${mention(tfpx("--help"))} lists the commands, and ${mention(tfpx("COMMAND", "--help"))} their flags.`,
    { code: "usage" },
  );
}

export async function parseAndRun(
  words: readonly string[],
  io: Io,
  { commands, groups }: CommandTable,
): Promise<number> {
  const argv = withDoubleDashes(words);
  let run = async (): Promise<number> => EXIT.done;
  const parser = yargs()
    .scriptName("tfpx")
    .locale("en")
    .usage(`${manifest.description}.\n\nUsage: $0 COMMAND [FLAGS]`)
    .epilogue("Exit status: 0 nothing is left to do, 1 error, 2 something needs a person.")
    .parserConfiguration({ "greedy-arrays": false, "dot-notation": false, "parse-positional-numbers": false })
    .version(manifest.version)
    .alias("help", "h")
    // yargs lays out the help on every run, and wrapping it is slow.
    .wrap(argv.some((word) => /^(-h|--help|help)$/.test(word)) ? Math.min(io.stdout.columns ?? 100, 120) : null)
    .strict()
    .recommendCommands()
    .demandCommand(1, "no command was given")
    .fail(rejectUsage);
  const add = (to: Argv, { usage, summary, load }: CommandEntry, group = ""): Argv =>
    to.command(
      usage.slice(group.length).trim(),
      summary,
      async (own) => (await load()).command.flags(own),
      (flags) => {
        run = async (): Promise<number> => (await load()).command.run(flags, io, argv);
      },
    );
  for (const [name, entries] of groupBy(commands, ({ usage }) => usage.split(" ")[0] ?? "")) {
    const summary = groups.get(name);
    if (!summary) for (const entry of entries) add(parser, entry);
    else {
      parser.command(name, summary, (group) =>
        entries
          .reduce((own, entry) => add(own, entry, name), group)
          .demandCommand(1, `${name} needs a second word`)
          .example(`$0 ${entries[0]?.usage.replace(/ [[<].*/, "")} --help`, "Show the flags of one of them"),
      );
    }
  }
  await parser
    .parseAsync(argv, {}, (_error: unknown, _flags: unknown, output: string) => {
      if (output) io.stdout.write(`${output}\n`);
    })
    .catch((error) => rejectUsage(error?.message, error));
  return run();
}
