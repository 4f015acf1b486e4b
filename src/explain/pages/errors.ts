import type { Area } from "../page.ts";

export const ERRORS: Area = {
  heading: "Errors",
  manual: "cli.md",
  pages: {
    usage: {
      title: "The command line is wrong.",
      meaning: "A command, a flag or a value is not known, or two flags do not go together.",
      cure: "`tfpx --help` lists the commands, and `tfpx COMMAND --help` their flags.",
    },
    error: {
      title: "The command could not go on.",
      meaning: "This is the code of every error that has no code of its own. The exit status is 1.",
      cure: "The message names the cause, and its last line says what to do.",
    },
    bug: {
      title: "tfpx failed in a way that it did not foresee.",
      meaning:
        "The message shows only the kind of failure and its place in the code, since the rest might quote a secret.",
      cure: "Run the command again with `TFPX_DEBUG=1`, check the output for secrets, and report it.",
    },
  },
};
