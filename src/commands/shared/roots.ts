import type { Options } from "yargs";
import type { ObserveOptions } from "../../drift/engine.ts";
import { Clusters } from "../../project/clusters.ts";
import type { ProjectOptions } from "../../project/project.ts";
import { UserError } from "../../support/errors.ts";
import type { Io } from "../../support/io.ts";
import { EXIT } from "../../support/io.ts";
import { type CommonFlags, projectOptions } from "./flags.ts";
import { describeFailure } from "./report-error.ts";
import { progressBar, Terminal } from "./terminal.ts";

export const SURVEY_FLAGS = {
  recursive: {
    type: "boolean",
    describe: "Handle every root module and Terragrunt unit below the directory",
    conflicts: "state",
  },
  wait: {
    type: "number",
    requiresArg: true,
    describe: "Wait up to this many seconds for guests in transit",
    coerce(seconds: number): number {
      if (!(seconds >= 0)) throw new Error("--wait takes a number of seconds");
      return seconds;
    },
  },
} satisfies Record<string, Options>;

type RootFlags = CommonFlags & {
  readonly recursive?: boolean;
  readonly out?: string;
  readonly addresses?: readonly string[];
};

export interface RootResult {
  readonly status: number;
  readonly json: object;
}

/** An error outranks a problem. */
function worstOf(statuses: readonly number[]): number {
  return statuses.includes(EXIT.error) ? EXIT.error : Math.max(EXIT.done, ...statuses);
}

/** Handles the one root module, or with `--recursive` each in turn, so that one that fails does not stop the rest. */
export async function forEachRoot(
  flags: RootFlags,
  io: Io,
  argv: readonly string[],
  handle: (options: ProjectOptions, terminal: Terminal, clusters: Clusters) => Promise<RootResult>,
): Promise<number> {
  if (flags.recursive && flags.out)
    throw new UserError("--out saves the change of one root module", "Leave out --recursive, or use --dry-run.");
  const [options, terminal, clusters] = [
    projectOptions(flags, io, argv),
    new Terminal(io, flags.json),
    new Clusters(io),
  ];
  if (!flags.recursive) {
    const { status, json } = await handle(options, terminal, clusters);
    terminal.json(json);
    return status;
  }
  if (flags.addresses?.length)
    throw new UserError(
      "an address belongs to one root module",
      "Leave out --recursive, and name that module with --chdir.",
    );
  const { directory: top, cwd, env } = options;
  // Loaded only now, so that a run in one root module can start its pull before the parser loads.
  const { rootsBelow } = await import("../../project/repository.ts");
  const roots = rootsBelow(top, env);
  if (roots.length === 0)
    throw new UserError(
      `${top}: no root module or Terragrunt unit is below this directory`,
      "Name another with --chdir.",
    );
  const results: RootResult[] = [];
  for (const directory of roots) {
    const name = terminal.nameOf(directory);
    terminal.root = directory;
    terminal.print({ text: `${results.length > 0 ? "\n" : ""}== ${name}`, style: "bold" });
    const { status, json } = await handle({ ...options, directory }, terminal, clusters).catch((cause) => {
      const error = describeFailure(cause, cwd);
      terminal.print({ text: "Error: ", style: "red" }, `${error.message}\n${error.nextStep}`);
      return { status: EXIT.error, json: { error } };
    });
    results.push({ status, json: { directory: name, ...json } });
  }
  terminal.json({ roots: results.map(({ json }) => json) });
  return worstOf(results.map(({ status }) => status));
}

export const ADDRESSES = { type: "string", array: true, describe: "Only these guests or modules" } as const;

export function observeOptions(
  flags: { readonly addresses?: readonly string[] | undefined; readonly wait?: number | undefined },
  io: Io,
): ObserveOptions {
  return { addresses: flags.addresses, waitSeconds: flags.wait, progress: progressBar(io, "Reading guests") };
}
