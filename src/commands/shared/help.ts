import manifest from "../../../package.json" with { type: "json" };
import { groupBy } from "../../support/collections.ts";
import type { CommandEntry } from "../command.ts";
import { nameOf } from "./declared.ts";

const FOOTER = `\`tfpx COMMAND --help\` lists the flags of a command, with examples.
Exit status: 0 nothing is left to do, 1 error, 2 something needs a person.`;

/** What `tfpx --help` prints: the commands under their situations, in the order of the table. */
export function overview(commands: readonly CommandEntry[]): string {
  const width = Math.max(...commands.map((entry) => nameOf(entry).length));
  const sections = [...groupBy(commands, ({ situation }) => situation)].map(([situation, entries]) =>
    [`${situation}:`, ...entries.map((entry) => `  ${nameOf(entry).padEnd(width)}  ${entry.summary}`)].join("\n"),
  );
  return [`${manifest.description}.`, "Usage: tfpx COMMAND [FLAGS]", ...sections, FOOTER].join("\n\n");
}
