import { stripVTControlCharacters } from "node:util";
import { type Advice, command, cure, mention } from "../support/cure.ts";
import { type ErrorDetails, UserError } from "../support/errors.ts";
import type { Environment } from "../support/io.ts";
import { printable } from "../support/text.ts";
import type { VariableArgument } from "./arguments.ts";
import { HIDDEN, looksSecret, withoutUrlSecrets } from "./secrets.ts";

const MOST_LINES = 25;
/** Hiding a shorter value would blank out parts of ordinary words. */
const SHORTEST_SECRET = 4;

/** Diagnostics quote lines of configuration and the values in them. Either may be a secret. */
const QUOTED_SOURCE = /^\s*(?:\d+:(?: |$)|[├│])/;
const TERRAGRUNT_PREFIX = /^\d\d:\d\d:\d\d\.\d+ \w+ +(?:\S+: )?/;

const NEXT_STEPS: readonly (readonly [RegExp, (binary: string) => Advice, ErrorDetails?])[] = [
  [
    /acquiring the state lock|Error locking/i,
    (binary) =>
      `Another run holds the state's lock. Wait for it to end, then run tfpx again. If that run is dead, release the lock with ${mention(command(binary, "force-unlock", "ID"))}.`,
  ],
  [/serial|unrelated state|lineage/i, () => "Another run wrote the state meanwhile. Run tfpx again."],
  [
    // OpenTofu may lack a passphrase in this way, which has its own advice below.
    /^(?!.*(?:encrypt|key.provider|passphrase)).*No value for required variable/i,
    () => "Pass the variables that `plan` gets, with --var-file, --var or TF_VAR_….",
  ],
  [
    /(?:tofu|terraform) init|initialization required|not installed/i,
    (binary) => cure`Run ${command(binary, "init")} in that directory, or name a state file with --state.`,
    { code: "not-initialised" },
  ],
  [
    /encrypt|decrypt|passphrase|key.provider|required variable|for variable|does not have a "version"/i,
    () =>
      "If the state is encrypted, use OpenTofu and give tfpx the passphrase as you give it to `plan`: with TF_VAR_…, --var-file or TF_ENCRYPTION.",
  ],
];

/** The values that tfpx hands to the binary and that must not come back in a message. */
export function secretsGiven(env: Environment, variables: readonly VariableArgument[]): string[] {
  const fromEnvironment = Object.entries(env)
    .filter(([name]) => name.startsWith("TF_VAR_") || (looksSecret(name) && !name.endsWith("PWD")))
    .map(([, value = ""]) => value);
  const fromArguments = variables.filter(({ kind }) => kind === "var").map(({ value }) => value.replace(/^.*?=/, ""));
  return [...fromEnvironment, ...fromArguments]
    .filter((value) => value.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
}

function quotable(stderr: string, secrets: readonly string[]): string[] {
  const text = secrets.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), stripVTControlCharacters(stderr));
  return withoutUrlSecrets(text)
    .split(/\r?\n/)
    .map((line) => line.replace(TERRAGRUNT_PREFIX, "").replace(/^\s*[╷│╵] ?/, ""))
    .filter((line) => line.trim() !== "" && !QUOTED_SOURCE.test(line))
    .map((line) => `  ${printable(line.trimEnd())}`);
}

export interface Failure {
  readonly binary: string;
  readonly subcommand: string;
  readonly directory: string;
  /** An exit status or a signal. */
  readonly ending: number | string;
  readonly stderr: string;
}

export function explainFailure(failure: Failure, secrets: readonly string[]): UserError {
  const { binary, subcommand, directory, ending, stderr } = failure;
  const lines = quotable(stderr, secrets);
  const unwrapped = lines.join(" ").replace(/\s+/g, " ");
  const [, adviceFor, details] = NEXT_STEPS.find(([pattern]) => pattern.test(unwrapped)) ?? [];
  const run = mention(command(binary, ...subcommand.split(" ")));
  const firstError = Math.max(
    0,
    lines.findIndex((line) => /^\s*Error\b/.test(line)),
  );
  const how = typeof ending === "number" ? `failed with status ${ending}` : `was ended by ${ending}`;
  return new UserError(
    [`${run} ${how} in ${directory}`, ...lines.slice(firstError).slice(0, MOST_LINES)].join("\n"),
    adviceFor?.(binary) ?? `Put that right, so that ${run} works there, and run tfpx again.`,
    details,
  );
}
