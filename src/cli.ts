import { COMMANDS, GROUPS } from "./commands/index.ts";
import { reportError } from "./commands/shared/report-error.ts";
import type { Io } from "./support/io.ts";

/** The flags that may stand before the command's name with their value as a word of its own. */
const TAKES_VALUE =
  /^--?(chdir|var|var-file|state|binary|endpoint|ca-file|fingerprint|copies|allow|rolling|health-check|health-timeout)$/;

/** Their stdout belongs to a child, or to a protocol. */
const WITHOUT_JSON = /^(apply|exec|external)$/;

function positionOfCommand(argv: readonly string[]): number {
  return argv.findIndex((word, index) => !word.startsWith("-") && !TAKES_VALUE.test(argv[index - 1] ?? ""));
}

function wantsJson(argv: readonly string[]): boolean {
  return argv.some((word) => /^--?json(=true)?$/.test(word)) && !WITHOUT_JSON.test(argv[positionOfCommand(argv)] ?? "");
}

async function run(argv: readonly string[], io: Io): Promise<number> {
  const position = positionOfCommand(argv);
  if (argv[position] === "help") return run([...argv.toSpliced(position, 1), "--help"], io);
  const entry = COMMANDS.find(({ usage }) => usage.split(" ")[0] === argv[position]);
  const [command, args] = [(await entry?.load())?.command, argv.toSpliced(position, 1)];
  const direct = command?.runDirectly?.(args, io);
  if (direct) return direct;
  const words = command?.prepare ? [argv[position] ?? "", ...command.prepare(args)] : argv;
  return (await import("./commands/shared/parser.ts")).parseAndRun(words, io, { commands: COMMANDS, groups: GROUPS });
}

/** Runs tfpx, and resolves to its exit status. */
export function main(argv: readonly string[], io: Io): Promise<number> {
  // A copy would open standard input, which most commands never read.
  Object.assign(io, { argv });
  return run(argv, io).catch((error) => reportError(error, wantsJson(argv), io));
}
