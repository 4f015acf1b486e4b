import yargs from "yargs";
import manifest from "../../../package.json" with { type: "json" };
import { UserError } from "../../support/errors.ts";
import { EXIT, type Io } from "../../support/io.ts";
import { COMMANDS } from "../index.ts";

/** Terraform spells its flags with one dash, which yargs would read as a run of letters. */
function withDoubleDashes(argv: readonly string[]): string[] {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  return argv.map((word, index) => (index < end && /^-[a-z][a-z-]+(=|$)/.test(word) ? `-${word}` : word));
}

function rejectUsage(message: string, error?: unknown): never {
  if (error instanceof Error && error.name !== "YError") throw error;
  throw new UserError(message, "`tfpx --help` lists the commands, and `tfpx COMMAND --help` their flags.");
}

export async function parseAndRun(words: readonly string[], io: Io): Promise<number> {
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
  for (const { usage, summary, load } of COMMANDS) {
    parser.command(
      usage,
      summary,
      async (own) => (await load()).command.flags(own),
      (flags) => {
        run = async (): Promise<number> => (await load()).command.run(flags, io, argv);
      },
    );
  }
  await parser
    .parseAsync(argv, {}, (_error: unknown, _flags: unknown, output: string) => {
      if (output) io.stdout.write(`${output}\n`);
    })
    .catch((error) => rejectUsage(error?.message, error));
  return run();
}
