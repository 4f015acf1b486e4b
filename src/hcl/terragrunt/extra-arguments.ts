import { resolve } from "node:path";
import { asString } from "../convert.ts";
import type { Files } from "../source.ts";
import { childrenOf, findUnknown, list, map, type Unknown, type Value } from "../values.ts";
import { attributeOf } from "./config.ts";
import { exists } from "./functions.ts";

const VARIABLE_PREFIX = "TF_VAR_";

/** The variables that `extra_arguments` blocks give to a plan. */
export interface ExtraVariables {
  /** Absolute paths, weakest first. */
  readonly varFiles: readonly string[];
  /** The `name=value` of each `-var`. */
  readonly vars: readonly string[];
  /** A map for each block, from the `TF_VAR_` entries of its `env_vars`. */
  readonly environments: readonly Value[];
  /** A path or an argument that could not be evaluated, and so might set any variable. */
  readonly blocker: Unknown | undefined;
}

function textsOf(block: Value, name: string): string[] {
  return childrenOf(attributeOf(block, name))
    .map(asString)
    .map((item) => (item.kind === "string" ? item.value : ""));
}

/** The values of a flag, written as `-flag=value` or as `-flag` and then `value`. */
function valuesOf(flag: string, args: readonly string[]): string[] {
  return args.flatMap((arg, index) => {
    const [, name, value] = /^--?([\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    return name === flag ? [value ?? args[index + 1] ?? ""] : [];
  });
}

function environmentOf(block: Value): Value {
  const variables = attributeOf(block, "env_vars");
  const entries = variables.kind === "map" ? [...variables.entries] : [];
  return map(
    entries.flatMap(([name, value]): [string, Value][] =>
      name.startsWith(VARIABLE_PREFIX) ? [[name.slice(VARIABLE_PREFIX.length), value]] : [],
    ),
  );
}

/** Terragrunt runs in a copy of the module with the unit's files on top, so a relative path may be in either. */
export function extraVariables(blocks: Iterable<Value>, directories: readonly string[], files: Files): ExtraVariables {
  const forPlan = [...blocks].filter((block) => textsOf(block, "commands").includes("plan"));
  const candidates = (path: string): string[] => directories.map((directory) => resolve(directory, path));
  const existing = (path: string): string[] => candidates(path).filter((each) => exists(files, each));
  const varFiles = forPlan.flatMap((block) => {
    const required = [...valuesOf("var-file", textsOf(block, "arguments")), ...textsOf(block, "required_var_files")];
    const optional = textsOf(block, "optional_var_files");
    return [
      ...required.filter(Boolean).flatMap((path) => [...existing(path), ...candidates(path)].slice(0, 1)),
      ...optional.filter(Boolean).flatMap((path) => existing(path).slice(0, 1)),
    ];
  });
  const paths = forPlan.flatMap((block) =>
    ["arguments", "required_var_files", "optional_var_files"].map((name) => attributeOf(block, name)),
  );
  return {
    varFiles,
    vars: forPlan.flatMap((block) => valuesOf("var", textsOf(block, "arguments"))),
    environments: forPlan.map(environmentOf),
    blocker: findUnknown(list(paths)),
  };
}
