import { UserError } from "../support/errors.ts";
import type { Environment } from "../support/io.ts";

/** A `-var NAME=VALUE` or a `-var-file PATH`. Of two that set one variable, the later wins. */
export interface VariableArgument {
  readonly kind: "var" | "var-file";
  readonly value: string;
}

const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs;
const QUOTING = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;

/** Splits as Terraform splits `TF_CLI_ARGS`: quotes and backslashes work, and nothing is expanded. */
export function splitWords(text: string, name: string): string[] {
  if (text.replace(WORD, "").trim() !== "") {
    throw new UserError(`${name} has an unclosed quote or ends in a backslash`, "Correct its quoting.");
  }
  return (text.match(WORD) ?? []).map((word) =>
    word.replace(QUOTING, (_, escaped, single, double) => escaped ?? single ?? double.replace(/\\(.)/gs, "$1")),
  );
}

export function quoteWord(word: string): string {
  return `'${word.replaceAll("'", `'"'"'`)}'`;
}

/** The `-var` and `-var-file` arguments in one environment variable. */
export function variablesIn(env: Environment, name: string): VariableArgument[] {
  return variablesAmong(splitWords(env[name] ?? "", name), name);
}

/** The same among the words of a command line, which messages call `name`. */
export function variablesAmong(words: readonly string[], name: string): VariableArgument[] {
  const variables: VariableArgument[] = [];
  for (let index = 0; index < words.length; index++) {
    const [, kind, attached] = /^--?(var|var-file)(?:=(.*))?$/s.exec(words[index] ?? "") ?? [];
    if (kind !== "var" && kind !== "var-file") continue;
    const value = attached ?? words[++index];
    if (value === undefined) throw new UserError(`${name} ends in -${kind} without a value`, "Add the value.");
    variables.push({ kind, value });
  }
  return variables;
}

/** What the environment adds to `plan`, weakest first. Arguments on the command line come after these. */
export function planArguments(env: Environment): VariableArgument[] {
  return [...variablesIn(env, "TF_CLI_ARGS_plan"), ...variablesIn(env, "TF_CLI_ARGS")];
}
