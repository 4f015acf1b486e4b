import { join } from "node:path";
import { UserError } from "../../support/errors.ts";
import { spendOnParsing, withinSome } from "../budget.ts";
import { asString, convert } from "../convert.ts";
import { merge } from "../functions/maps.ts";
import { type Files, type SourceFile, textOf } from "../source.ts";
import type { Expression } from "../syntax/ast.ts";
import { parseFile } from "../syntax/parse.ts";
import { list, string, toPlain, type Unknown, unknown, type Value } from "../values.ts";
import { attributeOf, type Config } from "./config.ts";
import { extraVariables } from "./extra-arguments.ts";
import { type Loading, TerragruntFile } from "./file.ts";
import { type CallingFile, exists } from "./functions.ts";
import { locateModule, type ModuleLocation } from "./source.ts";

/** A file that Terragrunt writes into the module before each run. */
export interface GeneratedFile {
  readonly name: string;
  readonly contents: Value;
  readonly expression: Expression;
}

export interface Unit extends ModuleLocation {
  /** The unit's terragrunt.hcl. */
  readonly file: SourceFile;
  /** A map. If a layer is unknown, an unknown whose `members` still give what the later layers set. */
  readonly inputs: Value;
  readonly generated: readonly GeneratedFile[];
  readonly varFiles: readonly string[];
  /** The `name=value` of each `-var` that Terragrunt passes to a plan. */
  readonly vars: readonly string[];
  readonly encrypted: boolean;
  /** From `remote_state`. The path is that of a local state, and empty if it cannot be evaluated. */
  readonly backend: { readonly type: string; readonly path: string | undefined } | undefined;
  readonly remoteState: Value;
  /** What decides how the unit runs, apart from its inputs: its source, its state, its hooks and its dependencies. */
  readonly settings: Value;
  /** Why there is no `moduleDirectory`, or why `varFiles` and `vars` may be incomplete. */
  readonly problem: Unknown | undefined;
}

function generatedFile(
  block: Value,
  contents: Value,
  from: Value,
  isPresent: (name: string) => boolean,
): GeneratedFile[] {
  const name = attributeOf(block, "path");
  const expression = from.trail?.place;
  if (name.kind !== "string" || !expression || expression.kind === "datum") return [];
  const isDisabled = toPlain(convert(attributeOf(block, "disable"), { kind: "bool" })) === true;
  const isSkipped = toPlain(attributeOf(block, "if_exists")) === "skip" && isPresent(name.value);
  return isDisabled || isSkipped ? [] : [{ name: name.value, contents, expression }];
}

function generatedFiles({ generate, remoteState }: Config, isPresent: (name: string) => boolean): GeneratedFile[] {
  const files = [...generate.values()].flatMap((block) => {
    const contents = attributeOf(block, "contents");
    return generatedFile(block, asString(contents), contents, isPresent);
  });
  const backend = attributeOf(remoteState, "backend");
  if (backend.kind !== "string") return files;
  // The backend's settings are left out: state is reached through Terragrunt, and they may be secret.
  const contents = string(`terraform {\n  backend ${JSON.stringify(backend.value)} {}\n}\n`);
  return [...files, ...generatedFile(attributeOf(remoteState, "generate"), contents, backend, isPresent)];
}

function backendOf({ remoteState }: Config): Unit["backend"] {
  const [type, path] = [attributeOf(remoteState, "backend"), attributeOf(attributeOf(remoteState, "config"), "path")];
  if (type.kind !== "string") return undefined;
  return { type: type.value, path: path.kind === "null" ? undefined : path.kind === "string" ? path.value : "" };
}

function locate(source: Value, directory: string, files: Files): ModuleLocation & { problem?: Unknown } {
  const address = source.kind === "null" ? string(".") : asString(source);
  if (address.kind === "unknown") return { moduleDirectory: undefined, problem: address };
  const location = locateModule(address.value, directory, files);
  if (location.moduleDirectory) return location;
  return { ...location, problem: unknown("missing", "Terragrunt has not fetched the unit's module") };
}

/** Evaluates a unit as `terragrunt plan` would, without running anything. Throws if its own file is unreadable. */
export function loadUnit(
  directory: string,
  files: Files,
  env: CallingFile["env"],
  dependency?: Loading["dependency"],
): Unit {
  return withinSome(env, () => evaluateUnit(directory, files, env, dependency));
}

function evaluateUnit(
  directory: string,
  files: Files,
  env: CallingFile["env"],
  dependency: Loading["dependency"],
): Unit {
  const path = join(directory, "terragrunt.hcl");
  const file = files.read(path);
  if (!file) throw new UserError(`${path}: no such file`, "Run tfpx in the directory of a Terragrunt unit.");
  spendOnParsing(file);
  const loading = { files, env, dependency, unitDirectory: directory, configs: new Map(), depth: 0 };
  const config = new TerragruntFile(loading, path, parseFile(file)).config();
  const location = locate(env.TG_SOURCE ? string(env.TG_SOURCE) : config.source, directory, files);
  const directories = [directory, location.moduleDirectory ?? directory];
  const { varFiles, vars, environments, blocker } = extraVariables(config.extraArguments.values(), directories, files);
  const generated = generatedFiles(config, (name) => directories.some((each) => exists(files, join(each, name))));
  const encrypted =
    attributeOf(config.remoteState, "encryption").kind !== "null" ||
    generated.some(({ contents, expression }) =>
      /^\s*encryption\s*\{/m.test(contents.kind === "string" ? contents.value : textOf(expression)),
    );
  const settings = list([config.source, config.remoteState, ...config.rest]);
  const inputs = merge([config.inputs, ...environments]);
  return {
    ...location,
    file,
    inputs,
    generated,
    varFiles,
    vars,
    encrypted,
    backend: backendOf(config),
    remoteState: config.remoteState,
    settings,
    problem: location.problem ?? blocker,
  };
}
