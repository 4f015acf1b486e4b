import { readShipped } from "../support/installation.ts";
import { EXIT } from "../support/io.ts";
import { defineCommand } from "./command.ts";

export const command = defineCommand({
  flags: (parser) => parser.example("$0 licenses > LICENSES.md", "Save them, to pass on with a copy of tfpx"),

  async run(_flags, io) {
    io.stdout.write(`# tfpx\n\n${readShipped("LICENSE")}\n\n${readShipped("dist/LICENSES.md")}\n`);
    return EXIT.done;
  },
});
