import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { type ApplyArguments, isSet, optionValue, parseApplyArguments } from "../../gate/apply/arguments.ts";
import { refuseDryRun } from "../../gate/apply/dry-run.ts";
import { destinationOf, type ProjectOptions } from "../../project/project.ts";
import { writing } from "../../support/atomic-file.ts";
import { nextStepOf } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { ifPossible, UserError } from "../../support/errors.ts";
import type { Io } from "../../support/io.ts";
import { printable } from "../../support/text.ts";
import type { Command } from "../command.ts";
import { diagnosticsAsJson } from "./diagnostics.ts";
import type { CommonFlags } from "./flags.ts";
import { aroundSeparator, beside } from "./gate.ts";
import { asUserError, JSON_VERSION } from "./report-error.ts";
import type { Terminal } from "./terminal.ts";
import { settleInterrupted } from "./writing.ts";

/** A `diagnostic` of the binary's machine-readable output, so that whatever reads that output shows it too. */
function lineOf(diagnostic: Diagnostic, terminal: Terminal): string {
  const { problems, warnings } = diagnosticsAsJson(terminal, [diagnostic]);
  const [severity, level, label] = problems.length > 0 ? ["error", "error", "Error"] : ["warning", "warn", "Warning"];
  const { address } = diagnostic;
  const summary = terminal.shorten(diagnostic.message);
  const detail = terminal.shorten(nextStepOf(terminal.runnable(diagnostic)));
  const line = {
    "@level": level,
    "@message": `${label}: ${address ? `${address}: ` : ""}${summary}`,
    "@module": "tfpx",
    "@timestamp": new Date().toISOString(),
    type: "diagnostic",
    diagnostic: { severity, summary, detail, address },
    tfpx: { version: JSON_VERSION, ...problems[0], ...warnings[0] },
  };
  return `${printable(JSON.stringify(line))}\n`;
}

/** Adds diagnostics to the binary's JSON lines, wherever `-json` and `-json-into` send those. */
export function printJsonLines(
  diagnostics: readonly Diagnostic[],
  given: ApplyArguments,
  directory: string,
  io: Io,
): void {
  const { terminal } = beside(io);
  const lines = diagnostics.map((each) => lineOf(each, terminal)).join("");
  const file = optionValue(given, "json-into");
  if (isSet(given, "json")) io.stdout.write(lines);
  if (file && lines) writing(file, () => appendFileSync(resolve(directory, file), lines));
}

/** An apply would write over the state by which an unfinished change is settled. */
export async function settleBeforeApply(given: ApplyArguments, options: ProjectOptions, io: Io): Promise<void> {
  const writer = { flags: {}, options, terminal: beside(io).terminal, destination: destinationOf(options) };
  if ((await settleInterrupted(writer)) === "reversed" && given.savedPlan)
    throw new UserError("the saved plan may hold the change that has just been reversed", "Plan again.");
}

/** Defines a command that takes the options of `apply`. An error that ends it is one of its JSON lines too. */
export function defineApplyCommand<Flags extends Pick<CommonFlags, "chdir">>(command: Command<Flags>): Command<Flags> {
  return {
    ...command,
    async run(flags, io, argv): Promise<number> {
      const [, foreign] = aroundSeparator(argv);
      const { chdir } = flags as Pick<CommonFlags, "chdir">;
      try {
        refuseDryRun(parseApplyArguments(foreign, io.env));
        return await command.run(flags, io, argv);
      } catch (error) {
        // The other options may be what is wrong.
        const output = foreign.filter((word) => /^--?json(=|-into=|$)/.test(word));
        const given = ifPossible(() => parseApplyArguments(foreign, io.env)) ?? parseApplyArguments(output, {});
        const directory = resolve(io.cwd, chdir ?? ".");
        ifPossible(() => printJsonLines([asUserError(error).diagnostic], given, directory, io));
        throw error;
      }
    },
  };
}
