import { resolve } from "node:path";
import { UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import { quoteWord, splitWords } from "../../terraform/arguments.ts";
import type { Plan } from "../../terraform/plan.ts";
import type { Selection } from "./steps.ts";

/** One of `apply`'s own options, as `-name` or `-name=value`. */
export interface Option {
  readonly name: string;
  readonly value: string | undefined;
  /** Where it came from is where it goes: unlike a command line, the environment is hidden from other users. */
  readonly isFromEnvironment: boolean;
}

export interface ApplyArguments {
  /** Weakest first. */
  readonly options: readonly Option[];
  readonly savedPlan: string | undefined;
}

const VARIABLES = ["var", "var-file"];
const NARROWING = ["target", "target-file", "exclude", "exclude-file", "invoke"];
const TARGETS = [...NARROWING, "replace"];
const PLAN_ONLY = [...TARGETS, "destroy", "refresh", "refresh-only"];
const APPLY_ONLY = ["auto-approve", "backup", "state-out"];
const WITH_VALUE = [
  ...VARIABLES,
  ...TARGETS,
  "backup",
  "deprecation",
  "generate-config-out",
  "json-into",
  "lock-timeout",
  "out",
  "parallelism",
  "state",
  "state-out",
];

export function takesValue(name: string): boolean {
  return WITH_VALUE.includes(name);
}

export function splitOption(word: string): [name: string, value: string | undefined] | undefined {
  const [, name, value] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  return name === undefined ? undefined : [name, value];
}

/** Reads the arguments as `apply` would, with those that the environment adds. */
export function parseApplyArguments(argv: readonly string[], env: Environment): ApplyArguments {
  const inherited = ["TF_CLI_ARGS_apply", "TF_CLI_ARGS"].flatMap((name) => splitWords(env[name] ?? "", name));
  const words = [...inherited, ...argv];
  const [options, plans] = [[] as Option[], [] as string[]];
  for (let index = 0; index < words.length; index++) {
    const [word = "", isFromEnvironment] = [words[index], index < inherited.length];
    const [name, attached] = splitOption(word) ?? [];
    if (name === undefined) {
      if (word !== "--") plans.push(word);
      continue;
    }
    const value = attached ?? (takesValue(name) ? words[++index] : undefined);
    if (takesValue(name) && value === undefined) throw new UserError(`-${name} has no value`, `Write -${name}=VALUE.`);
    options.push({ name, value, isFromEnvironment });
  }
  if (plans.length > 1) {
    throw new UserError(
      `apply takes one saved plan, but was given ${plans.length}`,
      "Join each option to its value with =.",
    );
  }
  return { options, savedPlan: plans[0] };
}

export function optionValue({ options }: ApplyArguments, name: string): string | undefined {
  const option = options.findLast((each) => each.name === name);
  return option && (option.value ?? "true");
}

export function isSet(given: ApplyArguments, name: string, byDefault = false): boolean {
  const value = optionValue(given, name);
  return value === undefined ? byDefault : /^(1|t|true)$/i.test(value);
}

export function hasVariables({ options }: ApplyArguments): boolean {
  return options.some(({ name }) => VARIABLES.includes(name));
}

export function optionsForPlan({ options }: ApplyArguments): Option[] {
  return options.filter(({ name }) => !APPLY_ONLY.includes(name));
}

/** Whether the plan covers only a part of the root module. */
export function isNarrowed({ options }: ApplyArguments): boolean {
  return options.some(({ name }) => NARROWING.includes(name));
}

export function repeated(name: string, values: readonly string[]): Option[] {
  return values.map((value) => ({ name, value, isFromEnvironment: false }));
}

/** For a further plan, which nobody reads. */
export function optionsForStep(given: ApplyArguments, { targets, replace }: Selection): Option[] {
  const dropped = ["replace", "json", "json-into", "detailed-exitcode", ...(targets ? NARROWING : [])];
  return [
    ...optionsForPlan(given).filter(({ name }) => !dropped.includes(name)),
    ...repeated("target", targets ?? []),
    ...repeated("replace", replace),
  ];
}

/** Answers again what was typed at the prompts of a plan. Every other source of a variable outranks these. */
export function variablesForStep({ variables, requiredVariables = [] }: Plan): Environment {
  const textOf = (value: unknown): string =>
    typeof value === "object" ? JSON.stringify(value).replace(/([$%])\{/g, "$1$1{") : String(value);
  const known = requiredVariables.filter((name) => variables[name] !== null && variables[name] !== undefined);
  return Object.fromEntries(known.map((name) => [`TF_VAR_${name}`, textOf(variables[name])]));
}

/** For the plan that tfpx has just made, which holds what the planning options decided. */
export function optionsForApply({ options }: ApplyArguments, { withVariables }: { withVariables: boolean }): Option[] {
  return options.filter(({ name }) => !PLAN_ONLY.includes(name) && (withVariables || !VARIABLES.includes(name)));
}

/** The words and variables that give a subcommand these options and no others. */
export function invocation(
  subcommand: "plan" | "apply",
  options: readonly Option[],
  directory: string,
): { argv: string[]; env: Environment } {
  // Terragrunt runs the binary in another directory.
  const wordFor = ({ name, value }: Option): string =>
    value === undefined ? `-${name}` : `-${name}=${name === "var-file" ? resolve(directory, value) : value}`;
  const hidden = options
    .filter(({ isFromEnvironment }) => isFromEnvironment)
    .map((option) => quoteWord(wordFor(option)));
  return {
    argv: [subcommand, ...options.filter(({ isFromEnvironment }) => !isFromEnvironment).map(wordFor)],
    env: { TF_CLI_ARGS: undefined, [`TF_CLI_ARGS_${subcommand}`]: hidden.join(" ") || undefined },
  };
}
