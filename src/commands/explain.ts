import { AREAS, ENTRIES, lookUp } from "../explain/pages.ts";
import { wrapped } from "../explain/wrap.ts";
import { UserError } from "../support/errors.ts";
import { EXIT } from "../support/io.ts";
import { defineCommand } from "./command.ts";
import { COMMON_FLAGS } from "./shared/flags.ts";
import { Terminal } from "./shared/terminal.ts";

const WIDEST = 100;

function printList(terminal: Terminal): void {
  const width = Math.max(...ENTRIES.map(({ code }) => code.length));
  for (const { heading, pages } of AREAS) {
    terminal.print({ text: `${heading}:`, style: "bold" });
    for (const [code, { title }] of Object.entries(pages)) terminal.print(`  ${code.padEnd(width)}  ${title}`);
    terminal.print();
  }
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .positional("code", { type: "string", describe: "The code of a finding, a problem, a warning or an error" })
      .options({ json: COMMON_FLAGS.json })
      .example("$0 explain node-drift", "Say what this code means, and what to do")
      .example("$0 explain", "List every code"),

  async run({ code, json }, io) {
    const terminal = new Terminal(io, json);
    if (code === undefined) {
      if (!json) printList(terminal);
      terminal.json({ codes: ENTRIES });
      return EXIT.done;
    }
    const entry = lookUp(code);
    if (entry instanceof UserError) throw entry;
    const width = Math.min(io.stdout.columns || WIDEST, WIDEST);
    if (!json) {
      terminal.print({ text: wrapped(`${code}: ${entry.title}`, width), style: "bold" });
      for (const paragraph of [entry.meaning, entry.cure, `The manual has more in ${entry.manual}.`])
        terminal.print(`\n${wrapped(paragraph, width)}`);
    }
    terminal.json(entry);
    return EXIT.done;
  },
});
