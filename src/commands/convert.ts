import type { Options } from "yargs";
import { planConversion } from "../importer/convert/convert.ts";
import type { Target } from "../importer/convert/text.ts";
import { Clusters } from "../project/clusters.ts";
import { destinationOf } from "../project/project.ts";
import { CONVERSIONS } from "../providers/conversion/registry.ts";
import type { Conversion } from "../providers/conversion/schema.ts";
import { isBefore, parseVersion } from "../providers/version.ts";
import { mention, command as program, tfpx } from "../support/cure.ts";
import { type Diagnostic, note } from "../support/diagnostic.ts";
import { UserError } from "../support/errors.ts";
import { counted } from "../support/text.ts";
import { Binary } from "../terraform/binary.ts";
import { defineCommand } from "./command.ts";
import { conclude, exitStatusOf } from "./shared/diagnostics.ts";
import { COMMON_FLAGS, projectOptions, textFlag, WRITER_FLAGS } from "./shared/flags.ts";
import { progressBar, Terminal } from "./shared/terminal.ts";
import { previewAndWrite, settleInterrupted } from "./shared/writing.ts";

const GROUP = "Converting:";
const NAMES = CONVERSIONS.map(({ to }) => to.name);

const FLAGS = {
  to: { ...textFlag("The provider to convert to", GROUP), choices: NAMES, demandOption: true },
  "provider-version": textFlag("Require exactly this version of it", GROUP),
  "config-only": {
    type: "boolean",
    describe: "Leave state alone; no cluster, variable values or init is needed",
    group: GROUP,
  },
} satisfies Record<string, Options>;

function targetOf(name: string, given: string | undefined): Target {
  const conversion = CONVERSIONS.find(({ to }) => to.name === name) as Conversion;
  const { recommended } = conversion.to.importer;
  const version = /^\d+\.\d+\.\d+$/.test(given ?? recommended.version) && parseVersion(given ?? recommended.version);
  if (!version)
    throw new UserError(`--provider-version ${given} is not a version`, `Give one such as ${recommended.version}.`);
  if (isBefore(version, conversion.oldest))
    throw new UserError(
      `tfpx converts to ${name} ${conversion.oldest} or later`,
      "Name a later version, or leave --provider-version out.",
    );
  return { conversion, version, constraint: given ?? recommended.constraint };
}

function environmentNote({ environment, to }: Conversion): Diagnostic {
  return note(
    "convert-environment",
    undefined,
    `${to.name} reads other environment variables: ${environment.join("; ")}`,
    "Change those that you set, in CI too.",
  );
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .options({ ...FLAGS, ...WRITER_FLAGS, ...COMMON_FLAGS })
      .example(`$0 convert --to ${NAMES[0]} --dry-run`, "Show the change, and try it with the new provider")
      .example(`$0 convert --to ${NAMES[0]}`, "Rewrite the configuration, and hand the guests over in state")
      .example(`$0 convert --to ${NAMES[0]} --config-only`, "Rewrite the configuration alone"),

  async run(flags, io, argv) {
    const [options, target] = [projectOptions(flags, io, argv), targetOf(flags.to, flags.providerVersion)];
    const { conversion } = target;
    if (flags.out)
      throw new UserError(
        "a conversion cannot be saved with --out, since apply-patch could not prove it again",
        "Read it with --dry-run, and then run convert itself.",
      );
    if (flags.verify && (flags.configOnly || flags.state))
      throw new UserError(
        `--verify needs a plan, and ${flags.configOnly ? "--config-only" : "--state"} runs none`,
        "Leave one of the two out.",
      );
    const [terminal, destination] = [new Terminal(io, flags.json), destinationOf(options)];
    // The root module cannot be planned until `init -upgrade`. The plan that verifies is the one made before every write.
    const writer = { flags: { dryRun: flags.dryRun }, options, terminal, destination };
    await settleInterrupted(writer);
    const {
      change,
      copies,
      blocks,
      converted,
      diagnostics: found,
    } = await planConversion({
      options,
      destination,
      target,
      clusters: flags.configOnly ? undefined : new Clusters(io),
      progress: (label) => progressBar(io, label),
      announce: (step) => io.stderr.write(`${step}\n`),
    });
    const delivery = await previewAndWrite(change, writer);
    const isEmpty = delivery.outcome === "nothing";
    if (isEmpty)
      terminal.print(
        exitStatusOf(found)
          ? "Nothing was changed."
          : `Nothing to convert: no module here requires ${conversion.from.importer.source}.`,
      );
    for (const { from, to, sharedWith } of copies)
      terminal.print(`${from} is also used by ${sharedWith}, so its converted copy is ${to}.`);
    if (delivery.outcome === "written") {
      const binary = new Binary(options).name;
      terminal.print(
        `Converted ${counted(blocks, "block")}, and handed over ${counted(converted.length, "resource")} in state.`,
      );
      terminal.print(
        `Run ${mention(program(binary, "init", "-upgrade"))}, and then ${mention(program(binary, "plan"))}.`,
      );
      if (flags.configOnly)
        terminal.print(
          `State was left alone, so a plan would replace any guest that exists. If there are some, run ${mention(tfpx("undo"))} and convert without --config-only.`,
        );
    }
    return conclude(terminal, [...found, ...delivery.diagnostics, ...(isEmpty ? [] : [environmentNote(conversion)])], {
      ...delivery.json,
      converted,
      copies: copies.map(({ from, to }) => ({ from, to })),
    });
  },
});
