import { execBehindGate } from "../gate/exec.ts";
import { parseCopies } from "../gate/scheduling/copies.ts";
import { mention, tfpx } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import { defineCommand } from "./command.ts";
import { projectOptions } from "./shared/flags.ts";
import { aroundSeparator, beside, GATE_FLAGS } from "./shared/gate.ts";

function noCommand(): UserError {
  return new UserError(
    "exec was given no command after --",
    `Write it as ${mention(tfpx("exec", "--", "tofu", "apply"))}.`,
  );
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .usage("$0 exec [FLAGS] -- COMMAND...\n\nRuns a command behind the clone gate, without the guard of `apply`.")
      .options(GATE_FLAGS)
      .example("$0 exec -- terragrunt run --all apply", "One queue for the clones of every unit"),

  runDirectly(args) {
    if (args.some((word) => /^(--|-h|--?help)$/.test(word))) return undefined;
    throw noCommand();
  },

  run(flags, io, argv) {
    const [own, [program, ...rest]] = aroundSeparator(argv);
    if (!program) throw noCommand();
    const [options, copies] = [projectOptions(flags, io, own), parseCopies(flags.copies ?? [])];
    return execBehindGate({ options, command: [program, ...rest], copies, io, say: beside(io).say });
  },
});
