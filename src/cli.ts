import { COMMANDS } from "./commands/index.ts";
import { reportError } from "./commands/shared/report-error.ts";
import type { Io } from "./support/io.ts";

/** The flags that may stand before the command's name with their value as a word of its own. */
const TAKES_VALUE = /^--?(chdir|var|var-file|state|binary|endpoint|ca-file|fingerprint|copies|allow)$/;

async function run(argv: readonly string[], io: Io): Promise<number> {
  const position = argv.findIndex((word, index) => !word.startsWith("-") && !TAKES_VALUE.test(argv[index - 1] ?? ""));
  const entry = COMMANDS.find(({ usage }) => usage.split(" ")[0] === argv[position]);
  const direct = entry && (await entry.load()).command.runDirectly?.(argv.toSpliced(position, 1), io);
  return direct ?? (await import("./commands/shared/parser.ts")).parseAndRun(argv, io);
}

/** Runs tfpx, and resolves to its exit status. */
export function main(argv: readonly string[], io: Io): Promise<number> {
  return run(argv, io).catch((error) => reportError(error, argv, io));
}
